/*
 * A program for PostgreSQL's pg_lzcompress.h, which knows nothing of pglzx. It prints every result,
 * so that installed.sh can compare two links of it.
 */
#include "postgres_fe.h"

#include "common/pg_lzcompress.h"

enum { LONGEST = 20000, ROUNDS = 1500 };

static char raw[LONGEST], stream[PGLZ_MAX_OUTPUT(LONGEST)], back[LONGEST];

static int32 below(int32 bound)
{
    return (int32)(random() % bound);
}

static void show(const char *bytes, int32 len)
{
    uint32 sum = 0;

    for (int32 i = 0; i < len; i++)
        sum = sum * 31 + (unsigned char)bytes[i];
    printf(" %d:%08x", len, sum);
}

static void show_strategy(const PGLZ_Strategy *s)
{
    printf("%d %d %d %d %d %d\n", s->min_input_size, s->max_input_size, s->min_comp_rate,
           s->first_success_by, s->match_size_good, s->match_size_drop);
}

static void one_value(const PGLZ_Strategy *strategy)
{
    int32 len = below(below(4) ? 1200 : LONGEST), letters = 1 << below(9), slice = below(len + 1);

    for (int32 i = 0; i < len; i++)
        raw[i] = i > 50 && below(3) ? raw[i - 50] : (char)(200 + below(letters));

    int32 size = pglz_compress(raw, len, stream, strategy);

    printf("%d", len);
    show(stream, size);
    if (size > 0) {
        int32 enough = pglz_maximum_compressed_size(slice, size);

        printf(" %d", enough);
        show(back, pglz_decompress(stream, size, back, len, true));
        show(back, pglz_decompress(stream, enough, back, slice, false));
        stream[below(size)] ^= 0x10;
        show(back, pglz_decompress(stream, size, back, len, below(2)));
    }
    printf("\n");
}

int main(void)
{
    show_strategy(PGLZ_strategy_default);
    show_strategy(PGLZ_strategy_always);
    printf("%d %d\n", pglz_decompress(NULL, 0, NULL, 0, true),
           pglz_decompress(NULL, 0, back, 9, false));
    printf("%d\n", pglz_maximum_compressed_size(PG_INT32_MAX, PG_INT32_MAX));

    for (int round = 0; round < ROUNDS; round++) {
        PGLZ_Strategy own = {below(64),   below(2 * LONGEST), below(60) - 5,
                             below(2000), below(300) - 5,     below(120) - 5};
        const PGLZ_Strategy *strategies[] = {NULL, PGLZ_strategy_default, PGLZ_strategy_always,
                                             &own};

        one_value(strategies[round % lengthof(strategies)]);
    }
    return 0;
}
