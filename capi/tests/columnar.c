/* The columnar calls, with no slack in any buffer: round trips, damage and bad arguments. */
#include "lib/support.h"

#include <string.h>

#define BOUND(len) ((len) + ((len) + 7) / 8)

enum { LONGEST = MAX_BLOCK + 1, DAMAGES = 12 };

static char raw[LONGEST], image[BOUND(LONGEST)], other[BOUND(LONGEST)];
static placement where;
static uint64_t seed;
static int images_seen;

static int32_t below(int32_t limit)
{
    return (int32_t)(next_random(&seed) % (uint32_t)limit);
}

/* Encodes `raw` into exactly `cap` bytes, and copies the result to `to`. */
static int32_t encode(int32_t len, char *to, int32_t cap, int level)
{
    buffer src = buffer_of(raw, (size_t)len, where), dst = buffer_new((size_t)cap, where);
    int32_t result = pglzx_columnar_encode(src.data, len, dst.data, cap, level);

    CHECK(result >= -1 && result <= cap);
    if (result > 0)
        memcpy(to, dst.data, (size_t)result);
    buffer_free(src);
    buffer_free(dst);
    return result;
}

/* Decodes into exactly `len` bytes. A second buffer, with other contents, shows any stale byte. */
static int32_t decode(const char *from, int32_t slen, int32_t len, const char *expected)
{
    static char dirty[LONGEST];
    buffer src = buffer_of(from, (size_t)slen, where), dst = buffer_new((size_t)len, where);
    int32_t result = pglzx_columnar_decode(src.data, slen, dst.data, len);

    CHECK(result == len || result == -1);
    CHECK_EQUAL(pglzx_columnar_decode(src.data, slen, memset(dirty, 0xa5, (size_t)len), len), result);
    CHECK(result < 0 || memcmp(dst.data, dirty, (size_t)len) == 0);
    CHECK(result < 0 || !expected || memcmp(dst.data, expected, (size_t)len) == 0);
    buffer_free(src);
    buffer_free(dst);
    return result;
}

/* Returns whether the first `len` bytes of `raw` became a columnar image. */
static bool round_trip(int32_t len, int level)
{
    int32_t slen = encode(len, image, BOUND(len), level);

    CHECK(slen >= 0);
    CHECK_EQUAL(decode(image, slen, len, raw), len);
    CHECK_EQUAL(encode(len, other, slen, level), slen);
    CHECK(memcmp(other, image, (size_t)slen) == 0);
    if (slen == 0)
        return false;
    CHECK_EQUAL(encode(len, other, slen - 1, level), -1);
    CHECK_EQUAL(encode(len, other, below(slen), level), -1);
    CHECK_EQUAL(pglzx_decompress(image, slen, other, len, true), is_columnar(image, slen) ? -1 : len);

    /* Each of these gives an error or a wrong page, and nothing worse. */
    for (int i = 0; i < DAMAGES; i++) {
        memcpy(other, image, (size_t)slen);
        other[below(i % 2 && slen > 64 ? 64 : slen)] ^= (char)(1 + below(255));
        decode(other, slen, len, NULL);
    }
    decode(image, below(slen), len, NULL);

    int32_t wrong = below(LONGEST);
    CHECK(decode(image, slen, wrong, NULL) < 0 || wrong == len || !is_columnar(image, slen));
    return is_columnar(image, slen);
}

static void pages_and_other_bytes(shape kind, int level)
{
    static const int32_t lengths[] = {0, 1, 23, 24, 28, 1000, LONGEST};

    for (size_t size = MIN_BLOCK; size <= MAX_BLOCK; size *= 2) {
        int32_t len = fill_rows(raw, size, kind, next_random(&seed));

        images_seen += round_trip(len, level);
        /* Nonsense in the header and the line pointers. */
        for (int i = 0; i < 3; i++)
            raw[12 + below(60)] = (char)below(256);
        round_trip(len, level);
    }
    fill(raw, LONGEST, kind, seed);
    for (size_t i = 0; i < COUNT(lengths); i++)
        CHECK(!round_trip(lengths[i], level) || lengths[i] <= MAX_BLOCK);
}

static void levels_and_bad_arguments(void)
{
    enum { CAP = sizeof image, LEVEL = PGLZX_LEVEL_BALANCED };
    int32_t len = fill_rows(raw, BLOCK, MIXED, 1), slen = encode(len, image, CAP, LEVEL);

    CHECK(is_columnar(image, slen));
    for (int level = 0; level < LEVEL_COUNT; level++)
        CHECK(level == PGLZX_LEVEL_FAST ||
              (encode(len, other, CAP, level) == slen && memcmp(other, image, (size_t)slen) == 0));

    CHECK_EQUAL(pglzx_columnar_encode(raw, len, other, CAP, -1), -1);
    CHECK_EQUAL(pglzx_columnar_encode(raw, len, other, CAP, LEVEL_COUNT), -1);
    CHECK_EQUAL(pglzx_columnar_encode(NULL, 0, other, CAP, LEVEL), -1);
    CHECK_EQUAL(pglzx_columnar_encode(raw, 0, NULL, 0, LEVEL), -1);
    CHECK_EQUAL(pglzx_columnar_encode(raw, -1, other, CAP, LEVEL), -1);
    CHECK_EQUAL(pglzx_columnar_encode(raw, len, other, -1, LEVEL), -1);
    CHECK_EQUAL(pglzx_columnar_decode(NULL, 0, other, 0), -1);
    CHECK_EQUAL(pglzx_columnar_decode(image, 0, NULL, 0), -1);
    CHECK_EQUAL(pglzx_columnar_decode(image, -1, other, len), -1);
    CHECK_EQUAL(pglzx_columnar_decode(image, slen, other, -1), -1);

    /* Buffers may touch, but not share a byte. */
    CHECK_EQUAL(pglzx_columnar_encode(raw, len, raw + len - 1, BLOCK, LEVEL), -1);
    CHECK_EQUAL(pglzx_columnar_encode(raw, len, raw + len, BLOCK, LEVEL), slen);
    CHECK_EQUAL(pglzx_columnar_decode(raw + len, slen, raw + 1, len), -1);
    CHECK_EQUAL(pglzx_columnar_decode(raw + len, slen, raw, len), len);

    image[3]++; /* a later version */
    CHECK_EQUAL(decode(image, slen, len, NULL), -1);
}

int main(void)
{
    for (where = 0; where < PLACEMENT_COUNT; where++)
        for (shape kind = 0; kind < SHAPE_COUNT; kind++) {
            pages_and_other_bytes(kind, PGLZX_LEVEL_FAST);
            pages_and_other_bytes(kind, PGLZX_LEVEL_BALANCED);
        }
    /* A plain stream tests little that is new, so most of the 180 pages must have had columns. */
    CHECK(images_seen > 120);
    where = ON_HEAP;
    levels_and_bad_arguments();
    return 0;
}
