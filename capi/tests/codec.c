/* What the header promises of whole values: known answers, and -1 for each bad argument. */
#include "lib/support.h"

#include <stdio.h>
#include <string.h>

#define STREAM(bytes) bytes, sizeof(bytes) - 1

static char src[BLOCK], dst[PGLZX_MAX_OUTPUT(BLOCK)], back[BLOCK];

static void decoder_gives_postgresqls_verdicts(void)
{
    static const struct {
        const char *stream;
        int32_t len, rawsize, complete, partial;
    } cases[] = {
        {STREAM(""), 0, 0, 0},
        {STREAM(""), 5, -1, 0},
        {STREAM("\x01"), 1024, -1, 0},
        {STREAM("\x01\xff"), 1024, -1, -1},
        {STREAM("\x01\x10\x01"), 1024, -1, -1},
        {STREAM("\x02\x61\x00\x00"), 4, -1, -1},
        {STREAM("\x02\x61\x00\x01"), 4, 4, 4},
        {STREAM("\x02\x61\x0f\x01\xff"), 10, 10, 10},
        {STREAM("\x02\x61\x0f\x01\xff"), 275, -1, 274},
        {STREAM("\x00\x61\x00"), 1, -1, 1},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        for (int complete = 0; complete < 2; complete++)
            CHECK_EQUAL(
                pglzx_decompress(cases[i].stream, cases[i].len, back, cases[i].rawsize, complete),
                complete ? cases[i].complete : cases[i].partial);
}

static void each_field_of_a_strategy_arrives(void)
{
    const pglzx_strategy standard = {32, INT32_MAX, 25, 1024, 128, 10};
    const pglzx_strategy always = {0, INT32_MAX, 0, INT32_MAX, 128, 6};
    const pglzx_strategy refusing[] = {
        {BLOCK + 1, INT32_MAX, 25, 1024, 128, 10}, {32, BLOCK - 1, 25, 1024, 128, 10},
        {32, INT32_MAX, 99, 1024, 128, 10},        {32, INT32_MAX, 25, 1, 128, 10},
        {32, INT32_MAX, 25, 1024, 0, 10},
    };
    const pglzx_strategy hasty = {32, INT32_MAX, 25, 1024, 128, 100};

    CHECK(memcmp(&pglzx_strategy_default, &standard, sizeof standard) == 0);
    CHECK(memcmp(&pglzx_strategy_always, &always, sizeof always) == 0);
    CHECK_EQUAL(pglzx_compress("aaaaa", 5, dst, NULL, PGLZX_LEVEL_STOCK), -1);
    CHECK_EQUAL(pglzx_compress("aaaaa", 5, dst, &pglzx_strategy_always, PGLZX_LEVEL_STOCK), 4);
    CHECK(memcmp(dst, "\x02\x61\x01\x01", 4) == 0);

    for (int level = 0; level < LEVEL_COUNT; level++) {
        CHECK(pglzx_compress(src, BLOCK, dst, &standard, level) > 0);
        for (size_t i = 0; i < COUNT(refusing); i++)
            CHECK_EQUAL(pglzx_compress(src, BLOCK, dst, &refusing[i], level), -1);
    }
    CHECK(pglzx_compress(src, BLOCK, dst, &hasty, PGLZX_LEVEL_STOCK) >
          pglzx_compress(src, BLOCK, dst, NULL, PGLZX_LEVEL_STOCK));
}

static void bad_arguments_fail(void)
{
    static const int32_t negative[] = {-1, INT32_MIN};
    static const int levels[] = {-1, LEVEL_COUNT, INT32_MIN, INT32_MAX};
    int32_t len = pglzx_compress(src, BLOCK, dst, NULL, 0);

    CHECK_EQUAL(pglzx_decompress(dst, len, back, BLOCK, true), BLOCK);
    for (int complete = 0; complete < 2; complete++) {
        CHECK_EQUAL(pglzx_decompress(NULL, len, back, BLOCK, complete), -1);
        CHECK_EQUAL(pglzx_decompress(dst, len, NULL, BLOCK, complete), -1);
        CHECK_EQUAL(pglzx_decompress(NULL, 0, NULL, 0, complete), -1);
    }
    CHECK_EQUAL(pglzx_compress(NULL, BLOCK, dst, NULL, 0), -1);
    CHECK_EQUAL(pglzx_compress(src, BLOCK, NULL, NULL, 0), -1);
    CHECK_EQUAL(pglzx_compress_with_workspace(NULL, BLOCK, dst, NULL, 0, NULL, 0), -1);
    CHECK_EQUAL(pglzx_compress_with_workspace(src, BLOCK, NULL, NULL, 0, NULL, 0), -1);

    for (size_t i = 0; i < COUNT(negative); i++) {
        CHECK_EQUAL(pglzx_compress(src, negative[i], dst, NULL, 0), -1);
        CHECK_EQUAL(pglzx_compress_with_workspace(src, negative[i], dst, NULL, 0, NULL, 0), -1);
        CHECK_EQUAL(pglzx_decompress(dst, negative[i], back, BLOCK, false), -1);
        CHECK_EQUAL(pglzx_decompress(dst, len, back, negative[i], false), -1);
        CHECK_EQUAL(pglzx_maximum_compressed_size(negative[i], 1), -1);
        CHECK_EQUAL(pglzx_maximum_compressed_size(1, negative[i]), -1);
        CHECK_EQUAL(pglzx_workspace_size(negative[i], 0), -1);
    }
    for (size_t i = 0; i < COUNT(levels); i++) {
        CHECK_EQUAL(pglzx_compress(src, BLOCK, dst, NULL, levels[i]), -1);
        CHECK_EQUAL(pglzx_compress_with_workspace(src, BLOCK, dst, NULL, levels[i], NULL, 0), -1);
        CHECK_EQUAL(pglzx_workspace_size(BLOCK, levels[i]), -1);
    }
}

static void sizes_do_not_overflow(void)
{
    CHECK_EQUAL(pglzx_maximum_compressed_size(100, 1000), 115);
    CHECK_EQUAL(pglzx_maximum_compressed_size(100, 50), 50);
    CHECK_EQUAL(pglzx_maximum_compressed_size(1 << 30, INT32_MAX), (1 << 30) + (1 << 27) + 2);
    CHECK_EQUAL(pglzx_maximum_compressed_size(INT32_MAX, INT32_MAX), INT32_MAX);
    CHECK_EQUAL(PGLZX_MAX_OUTPUT(INT32_MAX), INT32_MAX + 4LL);
    for (int level = 0; level < PGLZX_LEVEL_MAX; level++)
        CHECK_EQUAL(pglzx_workspace_size(INT32_MAX, level), 0);
    CHECK(pglzx_workspace_size(INT32_MAX, PGLZX_LEVEL_MAX) > 0);
    CHECK(pglzx_workspace_size(INT32_MAX, PGLZX_LEVEL_MAX) < 16 << 20);
}

static void a_workspace_changes_nothing_but_must_be_large_enough(void)
{
    const int max = PGLZX_LEVEL_MAX;
    size_t size = (size_t)pglzx_workspace_size(BLOCK, max);
    buffer work = buffer_new(size + 1, ON_HEAP);

    for (int level = 0; level < LEVEL_COUNT; level++) {
        int32_t len = pglzx_compress(src, BLOCK, dst, NULL, level);
        char *unaligned = level == max ? work.data + 1 : NULL;
        static char again[sizeof dst];

        CHECK_EQUAL(pglzx_compress_with_workspace(src, BLOCK, again, NULL, level, unaligned, size),
                    len);
        CHECK(memcmp(dst, again, (size_t)len) == 0);
    }
    CHECK_EQUAL(pglzx_compress_with_workspace(src, BLOCK, dst, NULL, max, work.data, size - 1), -1);
    CHECK_EQUAL(pglzx_compress_with_workspace(src, BLOCK, dst, NULL, max, NULL, size), -1);
    buffer_free(work);
}

static void the_library_names_itself(void)
{
    int32_t number = pglzx_version_number();
    const char *backend = pglzx_backend();
    char spelt[40];

    CHECK_EQUAL(number, PGLZX_VERSION_NUMBER);
    CHECK(strcmp(pglzx_version(), PGLZX_VERSION) == 0);
    snprintf(spelt, sizeof spelt, "%d.%d.%d", number / 10000, number / 100 % 100, number % 100);
    CHECK(strncmp(pglzx_version(), spelt, strlen(spelt)) == 0);
    CHECK(!strcmp(backend, "avx2") || !strcmp(backend, "neon") || !strcmp(backend, "portable"));
}

int main(void)
{
    fill(src, BLOCK, MIXED, 1);
    decoder_gives_postgresqls_verdicts();
    each_field_of_a_strategy_arrives();
    bad_arguments_fail();
    sizes_do_not_overflow();
    a_workspace_changes_nothing_but_must_be_large_enough();
    the_library_names_itself();
    return 0;
}
