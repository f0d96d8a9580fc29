/*
 * PostgreSQL's largest value and the API's longest, each buffer against a guard page. PostgreSQL's
 * own pglz is linked in as the oracle. It needs 6 GiB of memory.
 */
#include "lib/support.h"

#include <stdio.h>
#include <string.h>

int32_t pglz_compress(const char *src, int32_t slen, char *dst, const pglzx_strategy *strategy);
int32_t pglz_decompress(const char *src, int32_t slen, char *dst, int32_t rawsize, bool complete);

enum { LARGEST_VALUE = 1073741819, STRETCH = 1 << 20, VARIED = 30011, PERIOD = 1009 };

/* Each stretch starts with data of its own and goes on by repeating, which is quick to compress. */
static void fill_large(char *out, size_t len)
{
    for (size_t start = 0; start < len; start += STRETCH) {
        size_t end = len - start < STRETCH ? len - start : STRETCH;

        fill(out + start, end < VARIED ? end : VARIED, MIXED, start);
        for (size_t at = VARIED; at < end; at += PERIOD)
            memcpy(out + start + at, out + start + at - PERIOD,
                   end - at < PERIOD ? end - at : PERIOD);
    }
}

static void round_trip(const char *raw, int32_t len, int level, char *stream, char *back)
{
    int32_t size = pglzx_compress(raw, len, stream, NULL, level);

    CHECK(size > 0);
    memset(back, 0, (size_t)len);
    CHECK_EQUAL(pglzx_decompress(stream, size, back, len, true), len);
    CHECK(memcmp(back, raw, (size_t)len) == 0);
    CHECK_EQUAL(pglzx_decompress(stream, size, back + 1, len - 1, false), len - 1);

    if (level == PGLZX_LEVEL_STOCK) {
        CHECK_EQUAL(pglz_compress(raw, len, back, NULL), size);
        CHECK(memcmp(back, stream, (size_t)size) == 0);
    } else {
        CHECK_EQUAL(pglz_decompress(stream, size, back, len, true), len);
        CHECK(memcmp(back, raw, (size_t)len) == 0);
    }
    printf("%d bytes at level %s: %d\n", len, level_names[level], size);
    fflush(stdout);
}

/* A stream of INT32_MAX zeros is groups of a control byte and eight literals. */
static void decode_the_longest_stream(char *back)
{
    buffer zeros = buffer_new(INT32_MAX, BEFORE_GUARD);
    int32_t literals = INT32_MAX / 9 * 8;

    CHECK_EQUAL(pglzx_decompress(zeros.data, INT32_MAX, back, INT32_MAX, false), literals);
    CHECK(memcmp(back, zeros.data, (size_t)literals) == 0);
    CHECK_EQUAL(pglzx_decompress(zeros.data, INT32_MAX, back, INT32_MAX, true), -1);
    buffer_free(zeros);
}

static void try_length(int32_t len)
{
    buffer raw = buffer_new((size_t)len, BEFORE_GUARD),
           back = buffer_new((size_t)len, BEFORE_GUARD);
    buffer stream = buffer_new(PGLZX_MAX_OUTPUT(len), BEFORE_GUARD);

    fill_large(raw.data, (size_t)len);
    for (int level = 0; level < LEVEL_COUNT; level++)
        round_trip(raw.data, len, level, stream.data, back.data);
    if (len == INT32_MAX)
        decode_the_longest_stream(back.data);
    buffer_free(raw);
    buffer_free(back);
    buffer_free(stream);
}

int main(void)
{
    try_length(LARGEST_VALUE);
    try_length(INT32_MAX);
    return 0;
}
