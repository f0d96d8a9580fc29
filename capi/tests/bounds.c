/* Compresses and decodes with no slack: each buffer against a guard page, on one side at a time. */
#include "lib/support.h"

#include <string.h>

enum { EVERY_LENGTH_TO = 100, LONGEST = 70000 };
static const int32_t lengths[] = {127,  128,  273,  274,  300,   1023,
                                  1024, 4095, 4096, 4100, BLOCK, LONGEST};

static char raw[LONGEST], stream[LONGEST];
static size_t round_trips;

/* Decodes the first `len` bytes of `stream`. With `intact`, checks the bytes that come out. */
static int32_t decode(int32_t len, int32_t rawsize, bool complete, bool intact, placement where)
{
    buffer src = buffer_of(stream, (size_t)len, where), dst = buffer_new((size_t)rawsize, where);
    int32_t got = pglzx_decompress(src.data, len, dst.data, rawsize, complete);

    CHECK(got >= -1 && got <= rawsize);
    if (intact && got > 0)
        CHECK(memcmp(dst.data, raw, (size_t)got) == 0);
    buffer_free(src);
    buffer_free(dst);
    return got;
}

static void decode_whole_sliced_cut_and_damaged(int32_t len, int32_t rawsize, placement where)
{
    uint64_t seed = round_trips++;
    int32_t slice = (int32_t)(next_random(&seed) % (uint32_t)rawsize);
    int32_t cut = (int32_t)(next_random(&seed) % (uint32_t)len);

    CHECK_EQUAL(decode(len, rawsize, true, true, where), rawsize);
    CHECK_EQUAL(decode(pglzx_maximum_compressed_size(slice, len), slice, false, true, where),
                slice);
    CHECK_EQUAL(decode(cut, rawsize, true, true, where), -1);
    CHECK(decode(cut, rawsize, false, true, where) < rawsize);
    stream[cut] ^= (char)(1 << next_random(&seed) % 8);
    decode(len, rawsize, false, false, where);
}

static void round_trip(int32_t len, int level, placement where)
{
    const pglzx_strategy *strategy = len % 2 ? NULL : &pglzx_strategy_always;
    size_t size = (size_t)pglzx_workspace_size(len, level);
    buffer src = buffer_of(raw, (size_t)len, where), dst = buffer_new(PGLZX_MAX_OUTPUT(len), where);
    buffer work = buffer_new(size, where);
    int32_t got =
        pglzx_compress_with_workspace(src.data, len, dst.data, strategy, level, work.data, size);

    CHECK(got == -1 || (got > 0 && got < len));
    if (got > 0) {
        memcpy(stream, dst.data, (size_t)got);
        decode_whole_sliced_cut_and_damaged(got, len, where);
    }
    buffer_free(src);
    buffer_free(dst);
    buffer_free(work);
}

static void try_length(int32_t len)
{
    for (shape kind = 0; kind < SHAPE_COUNT; kind++) {
        fill(raw, (size_t)len, kind, (uint64_t)len);
        for (int level = 0; level < LEVEL_COUNT; level++)
            for (placement where = 0; where < PLACEMENT_COUNT; where++)
                round_trip(len, level, where);
    }
}

int main(void)
{
    for (int32_t len = 0; len <= EVERY_LENGTH_TO; len++)
        try_length(len);
    for (size_t i = 0; i < COUNT(lengths); i++)
        try_length(lengths[i]);

    /* A refusal reaches no decoder, so a good share of the inputs must have been accepted. */
    CHECK(round_trips > 2000);
    return 0;
}
