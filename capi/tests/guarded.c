/*
 * The calls that give a cause, with no slack: each buffer has its exact size, and lies against a
 * guard page on one side at a time.
 */
#include "lib/support.h"

#include <string.h>

static const size_t sizes[] = {1, 33, 512, 1500, 4096, BLOCK, PGLZX_MAX_PAGE_SIZE};
static char raw[PGLZX_MAX_PAGE_SIZE], edited[PGLZX_MAX_PAGE_SIZE];
static char packed[PGLZX_MAX_PAGE_SIZE + PGLZX_DIFF_OVERHEAD];
static pglzx_options options = PGLZX_OPTIONS_INIT;
static placement where;
static uint64_t seed;
static size_t streams;

static size_t below(size_t limit)
{
    return next_random(&seed) % limit;
}

/* Frees `b`, having checked that the call gave `len` and that `b` holds those bytes of `wanted`. */
static void expect(ptrdiff_t result, buffer b, const char *wanted, size_t len)
{
    CHECK_EQUAL(result, len);
    CHECK(memcmp(b.data, wanted, len) == 0);
    buffer_free(b);
}

/* Feeds `packed` in pieces, takes the output in others, and returns the verdict. */
static ptrdiff_t decode_in_pieces(size_t len, size_t size)
{
    buffer state = buffer_new(sizeof(pglzx_stream), where);
    pglzx_stream *stream = (void *)state.data;
    size_t done = 0, used;

    CHECK_EQUAL(pglzx_stream_init(stream, size, &options), 0);
    for (size_t at = 0; at < len; at += used) {
        size_t piece = 1 + below(len - at < 1996 ? len - at : 1996), room = below(3 + size / 2);
        buffer src = buffer_of(packed + at, piece, where), dst = buffer_new(room, where);
        ptrdiff_t got = pglzx_stream_decode(stream, src.data, piece, &used, dst.data, room);

        CHECK(got >= 0 && (size_t)got <= room && used <= piece);
        expect(got, dst, raw + done, (size_t)got);
        done += (size_t)got;
        buffer_free(src);
    }

    ptrdiff_t verdict = pglzx_stream_finish(stream);

    CHECK(verdict < 0 || (size_t)verdict == done);
    buffer_free(state);
    return verdict;
}

static void value(size_t size)
{
    buffer src = buffer_of(raw, size, where), dst;
    ptrdiff_t result = pglzx_encode(src.data, size, packed, size, &options);
    size_t len = (size_t)result;

    if (result == PGLZX_ERROR_REFUSED) {
        CHECK_EQUAL(pglzx_compress(raw, (int32_t)size, packed, options.strategy, options.level), -1);
        CHECK_EQUAL(pglzx_encode(src.data, size, NULL, 0, &options), PGLZX_ERROR_REFUSED);
        buffer_free(src);
        return;
    }
    streams++;
    dst = buffer_new(PGLZX_MAX_OUTPUT(size), where);
    expect(pglzx_compress(raw, (int32_t)size, dst.data, options.strategy, options.level), dst,
           packed, len);
    dst = buffer_new(len, where);
    expect(pglzx_encode(src.data, size, dst.data, len, &options), dst, packed, len);
    for (size_t cap = len - 1; cap > 0; cap = below(cap) / 4) {
        dst = buffer_new(cap, where);
        CHECK_EQUAL(pglzx_encode(src.data, size, dst.data, cap, &options),
                    PGLZX_ERROR_DST_TOO_SMALL);
        buffer_free(dst);
    }
    buffer_free(src);

    src = buffer_of(packed, len, where);
    dst = buffer_new(size, where);
    expect(pglzx_decode(src.data, len, dst.data, size, &options), dst, raw, size);
    buffer_free(src);
    CHECK(pglzx_maximum_raw_size(len) >= size);
    CHECK_EQUAL(decode_in_pieces(len, size), size);
    CHECK_EQUAL(decode_in_pieces(below(len), size), PGLZX_ERROR_TRUNCATED);
}

static void image(size_t size)
{
    size_t offset = below(3) ? below(size) : 0, room = size - offset - (size - offset > UINT16_MAX);
    pglzx_hole hole = {(uint16_t)offset, (uint16_t)(below(3) ? below(room + 1) : below(2) * room)};
    size_t end = offset + hole.length;
    buffer page = buffer_new(size, where), dst;

    /* The hole is left unwritten, so that valgrind would see it read. */
    memcpy(page.data, raw, offset);
    memcpy(page.data + end, raw + end, size - end);
    memcpy(edited, raw, size);
    memset(edited + offset, 0, hole.length);

    size_t len = (size_t)pglzx_image_encode(page.data, size, hole, packed, size, &options);

    CHECK(len <= size - hole.length);
    dst = buffer_new(len, where);
    CHECK(len == 0 || pglzx_image_encode(page.data, size, hole, dst.data + 1, len - 1, &options) ==
                          PGLZX_ERROR_DST_TOO_SMALL);
    expect(pglzx_image_encode(page.data, size, hole, dst.data, len, &options), dst, packed, len);

    buffer src = buffer_of(packed, len, where);

    expect(pglzx_image_decode(src.data, len, hole, page.data, size, &options), page, edited, size);
    buffer_free(src);
}

static void delta(size_t size)
{
    size_t target_len = below(2) ? size : below(size + 1);

    /* Edits in place, and content that moves either way. */
    memcpy(edited, raw, size);
    for (size_t edits = below(6); edits > 0; edits--) {
        size_t len = below(size / 4 + 1);

        memmove(edited + below(size - len), raw + below(size - len), len);
        edited[below(size)]++;
    }

    buffer base = buffer_of(raw, size, where), target = buffer_of(edited, target_len, where);
    size_t len = (size_t)pglzx_diff(base.data, size, target.data, target_len, packed,
                                    target_len + PGLZX_DIFF_OVERHEAD, &options);

    CHECK(len <= target_len + PGLZX_DIFF_OVERHEAD);

    buffer dst = buffer_new(len, where), patch = buffer_of(packed, len, where);

    CHECK_EQUAL(pglzx_diff(base.data, size, target.data, target_len, dst.data + 1, len - 1, &options),
                PGLZX_ERROR_DST_TOO_SMALL);
    expect(pglzx_diff(base.data, size, target.data, target_len, dst.data, len, &options), dst, packed,
           len);
    CHECK_EQUAL(pglzx_patch_size(patch.data, len), target_len);
    dst = buffer_new(target_len, where);
    expect(pglzx_patch(base.data, size, patch.data, len, dst.data, target_len, &options), dst, edited,
           target_len);
    dst = buffer_new(size, where);
    memcpy(dst.data, raw, size);
    CHECK(pglzx_patch(dst.data, size, patch.data, below(len), dst.data, size, &options) < 0);
    CHECK(memcmp(dst.data, raw, size) == 0);
    expect(pglzx_patch(dst.data, size, patch.data, len, dst.data, size, &options), dst, edited,
           target_len);
    buffer_free(base);
    buffer_free(target);
    buffer_free(patch);
}

static void postgres_images_are_read_too(void)
{
    pglzx_hole hole;
    bool compressed;

    make_hole(raw, 100, 3000);

    int32_t len = pglzx_page_compress(raw, BLOCK, true, packed, &hole, &compressed, NULL, 0);
    buffer header = buffer_of(raw, 24, where), page = buffer_new(BLOCK, where);

    CHECK_EQUAL(pglzx_standard_hole(header.data, BLOCK).offset, 100);
    CHECK_EQUAL(pglzx_standard_hole(header.data, BLOCK).length, 2900);
    CHECK_EQUAL(pglzx_standard_hole(header.data + 20, 4).length, 0);
    expect(pglzx_image_decode(packed, (size_t)len, hole, page.data, BLOCK, NULL), page, raw, BLOCK);
    buffer_free(header);
}

static void try_size(size_t size)
{
    bool needs_workspace = options.level == PGLZX_LEVEL_MAX || size > BLOCK;

    options.workspace_size =
        needs_workspace || below(2) ? (size_t)pglzx_workspace_bound(size, options.level) : 0;

    buffer workspace = buffer_new(options.workspace_size, where);

    options.workspace = options.workspace_size ? workspace.data : NULL;
    options.flags = below(2) ? PGLZX_CHECKED : 0;
    options.strategy = below(2) ? &pglzx_strategy_always : NULL;
    value(size);
    image(size);
    delta(size);
    buffer_free(workspace);
}

int main(void)
{
    for (shape kind = 0; kind < SHAPE_COUNT; kind++)
        for (where = 0; where < PLACEMENT_COUNT; where++) {
            fill(raw, sizeof raw, kind, where);
            for (options.level = 0; options.level < LEVEL_COUNT; options.level++)
                for (size_t i = 0; i < COUNT(sizes); i++)
                    try_size(sizes[i]);
            postgres_images_are_read_too();
        }
    /* A refusal reaches no decoder, so a good share of the inputs must have been accepted. */
    CHECK(streams > 200);
    return 0;
}
