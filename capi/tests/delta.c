/* Deltas: each buffer against a guard page, what the checked form catches, and bad arguments. */
#include "lib/support.h"

#include <string.h>

typedef int32_t delta_call(const char *, int32_t, const char *, int32_t, char *, int32_t);

enum { LONGEST = PGLZX_DELTA_MAX_LEN, ROOM = LONGEST + 64 };
static const int32_t lengths[] = {255, 256, 1000, BLOCK, LONGEST};

static char base[ROOM], target[ROOM], delta[ROOM], back[ROOM];

/* Makes the call on guarded copies of `base` and `in`, and copies its result to `out`. */
static int32_t guarded(delta_call *call, int32_t base_len, const char *in, int32_t in_len,
                       char *out, int32_t cap, placement where)
{
    buffer old = buffer_of(base, (size_t)base_len, where),
           src = buffer_of(in, (size_t)in_len, where);
    buffer dst = buffer_new((size_t)cap, where);
    int32_t len = call(old.data, base_len, src.data, in_len, dst.data, cap);

    CHECK(len >= -1 && len <= cap);
    if (len > 0)
        memcpy(out, dst.data, (size_t)len);
    buffer_free(old);
    buffer_free(src);
    buffer_free(dst);
    return len;
}

static void round_trip(int32_t base_len, int32_t len, bool checked, placement where)
{
    delta_call *encode = checked ? pglzx_delta_encode_checked : pglzx_delta_encode;
    delta_call *decode = checked ? pglzx_delta_decode_checked : pglzx_delta_decode;
    int32_t bound = len + (checked ? PGLZX_DELTA_CHECKED_OVERHEAD : PGLZX_DELTA_OVERHEAD);
    int32_t size = guarded(encode, base_len, target, len, delta, bound, where);

    CHECK(size > 0);
    CHECK_EQUAL(guarded(encode, base_len, target, len, back, size - 1, where), -1);
    CHECK_EQUAL(guarded(encode, base_len, target, len, delta, size, where), size);
    CHECK_EQUAL(pglzx_delta_target_len(delta, size), len);
    CHECK_EQUAL(guarded(decode, base_len, delta, size, back, len, where), len);
    CHECK(memcmp(back, target, (size_t)len) == 0);

    CHECK_EQUAL(guarded(decode, base_len, delta, size - 1, back, len, where), -1);
    CHECK_EQUAL(guarded(decode, base_len + 1, delta, size, back, len, where), -1);
    if (len > 0)
        CHECK_EQUAL(guarded(decode, base_len, delta, size, back, len - 1, where), -1);
    delta[size / 2] ^= 0x04;
    guarded(decode, base_len, delta, size, back, len, where);
}

/* The target is the base with its start cut off and some bytes changed, or has nothing of it. */
static void try_length(int32_t len)
{
    uint64_t seed = (uint64_t)len;

    for (shape kind = 0; kind < SHAPE_COUNT; kind++) {
        int32_t cut = (int32_t)(next_random(&seed) % 3) * (len / 8);

        fill(base, (size_t)len, kind, seed);
        memcpy(target, base + cut, (size_t)(len - cut));
        for (int32_t at = 0; at < len; at += 1 + (int32_t)(next_random(&seed) % 60))
            target[at]++;
        if (kind == NOISE && len % 2)
            fill(target, (size_t)len, NOISE, ~seed);
        for (placement where = 0; where < PLACEMENT_COUNT; where++)
            round_trip(len, len - cut, next_random(&seed) % 2, where);
    }
}

static void only_the_checked_form_notices_a_wrong_base(void)
{
    int32_t size = pglzx_delta_encode("row one", 7, "row two", 7, delta, ROOM);

    CHECK_EQUAL(pglzx_delta_decode("Row one", 7, delta, size, back, ROOM), 7);
    CHECK_EQUAL(pglzx_delta_decode_checked("row one", 7, delta, size, back, ROOM), -1);

    size = pglzx_delta_encode_checked("row one", 7, "row two", 7, delta, ROOM);
    CHECK_EQUAL(pglzx_delta_decode("row one", 7, delta, size, back, ROOM), 7);
    CHECK_EQUAL(pglzx_delta_decode("Row one", 7, delta, size, back, ROOM), -1);
    CHECK_EQUAL(pglzx_delta_decode_checked("Row one", 7, delta, size, back, ROOM), -1);
}

static void bad_arguments_fail(delta_call *call, const char *in, int32_t len)
{
    CHECK(call(base, 100, in, len, back, ROOM) > 0);
    CHECK_EQUAL(call(NULL, 100, in, len, back, ROOM), -1);
    CHECK_EQUAL(call(base, 100, NULL, len, back, ROOM), -1);
    CHECK_EQUAL(call(base, 100, in, len, NULL, ROOM), -1);
    CHECK_EQUAL(call(base, -1, in, len, back, ROOM), -1);
    CHECK_EQUAL(call(base, 100, in, -1, back, ROOM), -1);
    CHECK_EQUAL(call(base, 100, in, len, back, -1), -1);
    CHECK_EQUAL(call(base, LONGEST + 1, in, len, back, ROOM), -1);
    CHECK_EQUAL(call(base, 100, in, LONGEST + 1, back, ROOM), -1);
}

int main(void)
{
    for (int32_t len = 0; len <= 140; len++)
        try_length(len);
    for (size_t i = 0; i < COUNT(lengths); i++)
        try_length(lengths[i]);
    only_the_checked_form_notices_a_wrong_base();

    int32_t size = pglzx_delta_encode_checked(base, 100, target, 100, delta, ROOM);

    bad_arguments_fail(pglzx_delta_encode, target, 100);
    bad_arguments_fail(pglzx_delta_encode_checked, target, 100);
    bad_arguments_fail(pglzx_delta_decode, delta, size);
    bad_arguments_fail(pglzx_delta_decode_checked, delta, size);
    CHECK_EQUAL(pglzx_delta_target_len(NULL, size), -1);
    CHECK_EQUAL(pglzx_delta_target_len(delta, -1), -1);
    return 0;
}
