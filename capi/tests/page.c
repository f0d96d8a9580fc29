/* Page images: what is cut and kept, each buffer against a guard page, and bad arguments. */
#include "lib/support.h"

#include <string.h>

enum { LARGEST = 32768, MOST = 3 };

static char blocks[MOST * LARGEST], image[MOST * LARGEST], back[MOST * LARGEST];
static pglzx_hole holes[MOST];
static bool compressed;

static int32_t compress_one(int32_t size, bool standard, int level)
{
    return pglzx_page_compress(blocks, size, standard, image, holes, &compressed, NULL, level);
}

static void only_the_caller_makes_a_page_standard(void)
{
    /* A visibility-map page: an empty page's header, and live bits behind it. */
    make_hole(blocks, 24, BLOCK);
    memset(blocks + 24, 0xff, BLOCK - 24);

    int32_t len = compress_one(BLOCK, false, PGLZX_LEVEL_FAST);

    CHECK(compressed && holes->offset == 0 && holes->length == 0);
    CHECK_EQUAL(pglzx_page_restore(image, len, holes, compressed, back, BLOCK), BLOCK);
    CHECK(memcmp(back, blocks, BLOCK) == 0);

    CHECK_EQUAL(compress_one(BLOCK, true, PGLZX_LEVEL_FAST), 24);
    CHECK(!compressed && holes->offset == 24 && holes->length == BLOCK - 24);
}

static void restore_guarded(int32_t len, int32_t count, int32_t size, placement where)
{
    size_t total = (size_t)(count * size);
    buffer src = buffer_of(image, (size_t)len, where), dst = buffer_new(total, where);
    buffer list = buffer_of((const char *)holes, (size_t)count * sizeof *holes, where);
    const pglzx_hole *listed = (const void *)list.data;

    CHECK_EQUAL(pglzx_pages_restore(src.data, len, listed, compressed, dst.data, count, size),
                total);
    CHECK(memcmp(dst.data, blocks, total) == 0);
    CHECK_EQUAL(pglzx_pages_restore(src.data, len - 1, listed, compressed, dst.data, count, size),
                -1);
    buffer_free(src);
    buffer_free(dst);
    buffer_free(list);
}

static void round_trip(int32_t count, int32_t size, int level, shape kind, placement where)
{
    static uint64_t seed;
    size_t needed = (size_t)pglzx_pages_workspace_size(count, size, level);
    buffer dst = buffer_new((size_t)(count * size), where), work = buffer_new(needed, where);
    buffer copies[MOST];
    pglzx_page pages[MOST];

    fill(blocks, (size_t)(count * size), kind, seed);
    for (int32_t i = 0; i < count; i++) {
        uint16_t lower = (uint16_t)(24 + next_random(&seed) % 200);

        make_hole(blocks + i * size, lower, (uint16_t)(next_random(&seed) % 4 ? size / 2 : size));
        copies[i] = buffer_of(blocks + i * size, (size_t)size, where);
        pages[i] = (pglzx_page){copies[i].data, next_random(&seed) % 4 != 0};
    }

    int32_t len = pglzx_pages_compress(pages, count, size, dst.data, holes, &compressed, NULL,
                                       level, work.data, needed);

    CHECK(len > 0 && (compressed || kind == NOISE || len < 256 * count));
    for (int32_t i = 0; i < count; i++)
        CHECK_EQUAL(holes[i].length != 0, pages[i].standard);
    if (count == 1 && needed == 0) {
        CHECK_EQUAL(compress_one(size, pages->standard, level), len);
        CHECK(memcmp(image, dst.data, (size_t)len) == 0);
    }
    memcpy(image, dst.data, (size_t)len);
    restore_guarded(len, count, size, where);

    if (needed > 0)
        CHECK_EQUAL(pglzx_pages_compress(pages, count, size, dst.data, holes, &compressed, NULL,
                                         level, work.data, needed - 1),
                    -1);
    for (int32_t i = 0; i < count; i++)
        buffer_free(copies[i]);
    buffer_free(dst);
    buffer_free(work);
}

static void bad_arguments_fail(void)
{
    static const int32_t sizes[] = {INT32_MIN, -BLOCK, 0, 512, BLOCK - 1, 2 * LARGEST};
    static const int32_t counts[] = {INT32_MIN, -1, 0, INT32_MAX / BLOCK + 1, INT32_MAX};
    const pglzx_page page = {blocks, true};
    const pglzx_hole none = {0, 0}, outside = {BLOCK - 10, 11};

    for (size_t i = 0; i < COUNT(sizes); i++) {
        CHECK_EQUAL(compress_one(sizes[i], true, 0), -1);
        CHECK_EQUAL(pglzx_page_restore(image, sizes[i], &none, false, back, sizes[i]), -1);
        CHECK_EQUAL(pglzx_pages_workspace_size(1, sizes[i], 0), -1);
    }
    for (size_t i = 0; i < COUNT(counts); i++) {
        CHECK_EQUAL(pglzx_pages_compress(&page, counts[i], BLOCK, image, holes, &compressed, NULL,
                                         0, NULL, 0),
                    -1);
        CHECK_EQUAL(pglzx_pages_restore(image, 0, &none, false, back, counts[i], BLOCK), -1);
        CHECK_EQUAL(pglzx_pages_workspace_size(counts[i], BLOCK, 0), -1);
    }
    CHECK_EQUAL(
        pglzx_pages_compress(&page, -1, -BLOCK, image, holes, &compressed, NULL, 0, NULL, 0), -1);
    CHECK_EQUAL(pglzx_pages_restore(image, BLOCK, &none, false, back, -1, -BLOCK), -1);
    CHECK(pglzx_pages_workspace_size(INT32_MAX / BLOCK, BLOCK, PGLZX_LEVEL_FAST) > 0);
    CHECK_EQUAL(pglzx_pages_workspace_size(INT32_MAX / BLOCK, BLOCK, PGLZX_LEVEL_MAX), -1);
    CHECK(pglzx_pages_workspace_size((INT32_MAX - (16 << 20)) / BLOCK, BLOCK, PGLZX_LEVEL_MAX) > 0);
    CHECK_EQUAL(compress_one(2 * BLOCK, true, 0), -1);
    CHECK_EQUAL(compress_one(BLOCK, true, PGLZX_LEVEL_MAX), -1);
    CHECK_EQUAL(compress_one(BLOCK, true, LEVEL_COUNT), -1);
    CHECK_EQUAL(pglzx_page_compress(NULL, BLOCK, true, image, holes, &compressed, NULL, 0), -1);
    CHECK_EQUAL(pglzx_page_compress(blocks, BLOCK, true, NULL, holes, &compressed, NULL, 0), -1);
    CHECK_EQUAL(pglzx_page_compress(blocks, BLOCK, true, image, NULL, &compressed, NULL, 0), -1);
    CHECK_EQUAL(pglzx_page_compress(blocks, BLOCK, true, image, holes, NULL, NULL, 0), -1);
    CHECK_EQUAL(pglzx_pages_compress(NULL, 1, BLOCK, image, holes, &compressed, NULL, 0, NULL, 0),
                -1);

    CHECK_EQUAL(pglzx_page_restore(image, BLOCK, &none, false, back, BLOCK), BLOCK);
    CHECK_EQUAL(pglzx_page_restore(NULL, BLOCK, &none, false, back, BLOCK), -1);
    CHECK_EQUAL(pglzx_page_restore(image, -1, &none, false, back, BLOCK), -1);
    CHECK_EQUAL(pglzx_page_restore(image, BLOCK, NULL, false, back, BLOCK), -1);
    CHECK_EQUAL(pglzx_page_restore(image, BLOCK, &none, false, NULL, BLOCK), -1);
    CHECK_EQUAL(pglzx_page_restore(image, BLOCK - 11, &outside, false, back, BLOCK), -1);
}

int main(void)
{
    only_the_caller_makes_a_page_standard();
    bad_arguments_fail();
    for (int32_t size = 1024; size <= LARGEST; size *= 2)
        for (int level = 0; level < LEVEL_COUNT; level++)
            for (placement where = 0; where < PLACEMENT_COUNT; where++) {
                round_trip(1, size, level, MIXED, where);
                round_trip(1, size, level, NOISE, where);
                round_trip(MOST, size, level, level % 2 ? MIXED : NOISE, where);
            }
    return 0;
}
