/*
 * PostgreSQL 15.4's decoder refuses every columnar image, and reads the plain streams beside them.
 *
 * That release lets a match start before the output, so a stream that today's decoder refuses is not
 * safe for that alone. .ci/old-decoder links it, and gives the pages as records on standard input.
 */
#include "lib/support.h"

#include <stdio.h>
#include <string.h>

int32_t pglz_decompress(const char *src, int32_t slen, char *dst, int32_t rawsize, bool complete);

enum { MAX_OFFSET = 4095 };

static char page[MAX_BLOCK], image[2 * MAX_BLOCK], output[MAX_OFFSET + MAX_BLOCK];

int main(void)
{
    char *back = output + MAX_OFFSET;
    unsigned char word[4];
    long columnar = 0, plain = 0;

    /* A later decoder would refuse this. */
    CHECK_EQUAL(pglz_decompress("\1\0\1", 3, back, 3, true), 3);

    while (fread(word, sizeof word, 1, stdin) == 1) {
        int32_t len = word[0] | word[1] << 8;

        CHECK(len <= MAX_BLOCK && !word[2] && !word[3] && fread(page, (size_t)len, 1, stdin) == 1);
        for (int level = PGLZX_LEVEL_FAST; level <= PGLZX_LEVEL_BALANCED; level++) {
            int32_t slen = pglzx_columnar_encode(page, len, image, sizeof image, level);

            CHECK(slen > 0);
            if (!is_columnar(image, slen)) {
                CHECK_EQUAL(pglz_decompress(image, slen, memset(back, 1, (size_t)len), len, true), len);
                CHECK(memcmp(back, page, (size_t)len) == 0);
                plain++;
                continue;
            }
            for (int32_t rawsize = 0; rawsize <= MAX_BLOCK; rawsize++)
                CHECK_EQUAL(pglz_decompress(image, slen, back, rawsize, true), -1);
            columnar++;
        }
    }
    printf("PostgreSQL 15.4 refused %ld columnar images at every raw size, and read %ld streams\n",
           columnar, plain);
    CHECK(columnar > plain && plain > 0);
    return 0;
}
