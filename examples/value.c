/*
 * Compresses a value, then reads it back whole and in part.
 *
 *     cc value.c $(pkg-config --cflags --libs pglzx)
 */
#include <pglzx.h>
#include <stdio.h>
#include <string.h>

int main(void)
{
    char value[4000], stream[PGLZX_MAX_OUTPUT(sizeof value)], back[sizeof value];
    int32_t len = 0;

    for (int id = 0; id < 100; id++)
        len += sprintf(value + len, "{\"id\": %d, \"state\": \"shipped\"}\n", id);

    int32_t size = pglzx_compress(value, len, stream, NULL, PGLZX_LEVEL_BALANCED);
    if (size < 0) {
        puts("refused: a real caller would store the value as it is");
        return 1;
    }
    printf("%d bytes became %d, with pglzx %s on %s\n", len, size, pglzx_version(),
           pglzx_backend());

    /* A stream does not hold its raw size, so keep `len` beside it. */
    if (pglzx_decompress(stream, size, back, len, true) != len || memcmp(back, value, len) != 0)
        return 1;

    /* A prefix of the value needs only a prefix of the stream. */
    int32_t enough = pglzx_maximum_compressed_size(29, size);
    if (pglzx_decompress(stream, enough, back, 29, false) != 29)
        return 1;
    printf("its first %d hold %.29s\n", enough, back);
    return 0;
}
