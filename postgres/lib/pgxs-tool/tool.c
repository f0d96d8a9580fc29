/* Compresses and decodes a block with whichever pglz it was linked to. */
#include "postgres_fe.h"

#include "common/pg_lzcompress.h"

int main(void)
{
    static char block[BLCKSZ], packed[PGLZ_MAX_OUTPUT(BLCKSZ)], back[BLCKSZ];
    int32 size;

    for (int i = 0; i < BLCKSZ; i++)
        block[i] = (char) (i * i % 251);
    size = pglz_compress(block, BLCKSZ, packed, PGLZ_strategy_always);
    return size < 0 || pglz_decompress(packed, size, back, BLCKSZ, true) != BLCKSZ ||
           memcmp(block, back, BLCKSZ) != 0;
}
