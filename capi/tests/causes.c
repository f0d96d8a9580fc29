/* Each cause of failure, from each call that can give it. And overlap, which every call refuses. */
#include "lib/support.h"

#include <string.h>

#define GIVES(call, cause) CHECK_EQUAL(call, PGLZX_ERROR_##cause)

enum { LARGE = PGLZX_MAX_PAGE_SIZE + 1 };
static char raw[LARGE], edited[LARGE], out[2 * LARGE], back[LARGE], work[1 << 20];
static const pglzx_hole none;
static const pglzx_options init = PGLZX_OPTIONS_INIT;

static void every_cause_has_its_own_name(void)
{
    for (ptrdiff_t a = 0; a >= PGLZX_ERROR_ALREADY_APPLIED - 1; a--)
        for (ptrdiff_t b = 0; b > a; b--)
            CHECK(strcmp(pglzx_error_name(a), pglzx_error_name(b)) != 0);
    CHECK(strcmp(pglzx_error_name(PGLZX_ERROR_TRUNCATED), "cut short") == 0);
    CHECK(strcmp(pglzx_error_name(PTRDIFF_MAX), "no error") == 0);
    CHECK(strcmp(pglzx_error_name(PTRDIFF_MIN), "unknown error") == 0);
}

static void bad_options_are_never_taken_for_a_refusal(void)
{
    pglzx_options bad[5] = {init, init, init, init, init};
    pglzx_stream stream;

    bad[0].level = -1;
    bad[1].level = LEVEL_COUNT;
    bad[2].flags = 4;
    bad[3].size = 0;
    bad[4].size += 8;
    for (const pglzx_options *o = bad; o < bad + COUNT(bad); o++) {
        GIVES(pglzx_encode(raw, 1, out, 1, o), BAD_OPTIONS);
        GIVES(pglzx_decode(raw, 1, out, 1, o), BAD_OPTIONS);
        GIVES(pglzx_image_encode(raw, 512, none, out, 512, o), BAD_OPTIONS);
        GIVES(pglzx_image_decode(raw, 512, none, out, 512, o), BAD_OPTIONS);
        GIVES(pglzx_diff(raw, 1, raw, 1, out, 99, o), BAD_OPTIONS);
        GIVES(pglzx_patch(raw, 1, raw, 1, out, 1, o), BAD_OPTIONS);
        GIVES(pglzx_stream_init(&stream, 1, o), BAD_OPTIONS);
    }
    GIVES(pglzx_workspace_bound(1, LEVEL_COUNT), BAD_OPTIONS);
    GIVES(pglzx_encode(raw, 31, out, 31, NULL), REFUSED);
    CHECK_EQUAL(pglzx_encode(raw, BLOCK, out, BLOCK, NULL),
                pglzx_encode(raw, BLOCK, out, BLOCK, &init));
}

static void a_short_workspace_shows_whatever_the_input(void)
{
    pglzx_options o = init;

    o.level = PGLZX_LEVEL_MAX;
    GIVES(pglzx_encode(raw, 1, out, 1, &o), WORKSPACE_TOO_SMALL);
    GIVES(pglzx_image_encode(raw, 512, none, out, 512, &o), WORKSPACE_TOO_SMALL);
    GIVES(pglzx_image_encode(raw, BLOCK + 1, none, out, LARGE, NULL), WORKSPACE_TOO_SMALL);
    GIVES(pglzx_patch(back, 40000, raw, 1, back, 40000, NULL), WORKSPACE_TOO_SMALL);
    o.workspace = work;
    o.workspace_size = 100;
    for (o.level = 0; o.level < LEVEL_COUNT; o.level++) {
        GIVES(pglzx_encode(raw, 1, out, 1, &o), WORKSPACE_TOO_SMALL);
        GIVES(pglzx_image_encode(raw, 512, none, out, 512, &o), WORKSPACE_TOO_SMALL);
        CHECK(pglzx_workspace_bound(SIZE_MAX, o.level) <=
              (o.level == PGLZX_LEVEL_MAX ? 16 << 20 : 128 << 10));
    }
    o.level = 0;
    GIVES(pglzx_diff(raw, 512, raw, 512, out, 512, &o), WORKSPACE_TOO_SMALL);
    GIVES(pglzx_patch(back, 512, raw, 1, back, 512, &o), WORKSPACE_TOO_SMALL);
    o.workspace_size = 0;
    GIVES(pglzx_encode(raw, BLOCK, out, BLOCK, &o), WORKSPACE_TOO_SMALL);
}

static void null_is_an_empty_buffer_and_nothing_else(void)
{
    pglzx_options o = init;
    pglzx_stream stream;
    size_t used;
    ptrdiff_t len = pglzx_diff(NULL, 0, NULL, 0, out, PGLZX_DIFF_OVERHEAD, NULL);

    CHECK(len > 0);
    CHECK_EQUAL(pglzx_patch(NULL, 0, out, (size_t)len, NULL, 0, NULL), 0);
    GIVES(pglzx_encode(NULL, 0, NULL, 0, NULL), REFUSED);
    CHECK_EQUAL(pglzx_decode(NULL, 0, NULL, 0, NULL), 0);
    CHECK_EQUAL(pglzx_image_encode(raw, 512, (pglzx_hole){0, 512}, NULL, 0, NULL), 0);
    CHECK_EQUAL(pglzx_image_decode(NULL, 0, (pglzx_hole){0, 512}, back, 512, NULL), 512);
    CHECK_EQUAL(pglzx_stream_init(&stream, 0, NULL), 0);
    CHECK_EQUAL(pglzx_stream_decode(&stream, NULL, 0, &used, NULL, 0), 0);
    CHECK_EQUAL(pglzx_standard_hole(NULL, BLOCK).length, 0);

    GIVES(pglzx_encode(NULL, 99, out, 99, NULL), BAD_ARGUMENT);
    GIVES(pglzx_decode(raw, 99, NULL, 99, NULL), BAD_ARGUMENT);
    GIVES(pglzx_image_encode(NULL, 512, none, out, 512, NULL), BAD_ARGUMENT);
    GIVES(pglzx_image_decode(raw, 512, none, NULL, 512, NULL), BAD_ARGUMENT);
    GIVES(pglzx_diff(raw, 9, NULL, 9, out, 99, NULL), BAD_ARGUMENT);
    GIVES(pglzx_patch(NULL, 9, raw, 9, NULL, 9, NULL), BAD_ARGUMENT);
    GIVES(pglzx_stream_init(NULL, 9, NULL), BAD_ARGUMENT);
    GIVES(pglzx_stream_decode(NULL, raw, 9, &used, out, 9), BAD_ARGUMENT);
    GIVES(pglzx_stream_decode(&stream, raw, 9, NULL, out, 9), BAD_ARGUMENT);
    GIVES(pglzx_stream_finish(NULL), BAD_ARGUMENT);
    o.workspace_size = sizeof work;
    GIVES(pglzx_encode(raw, 99, out, 99, &o), BAD_ARGUMENT);
}

static void limits_hold(void)
{
    const pglzx_hole outside = {500, 13};
    pglzx_stream stream;

    GIVES(pglzx_encode(raw, (size_t)INT32_MAX + 1, out, 99, NULL), TOO_LARGE);
    GIVES(pglzx_decode(raw, (size_t)PGLZX_ERROR_REFUSED, out, 99, NULL), TOO_LARGE);
    GIVES(pglzx_image_encode(raw, LARGE, none, out, LARGE, NULL), TOO_LARGE);
    GIVES(pglzx_image_decode(raw, LARGE, none, out, LARGE, NULL), TOO_LARGE);
    GIVES(pglzx_diff(raw, LARGE, raw, 9, out, LARGE, NULL), TOO_LARGE);
    GIVES(pglzx_stream_init(&stream, SIZE_MAX, NULL), TOO_LARGE);
    GIVES(pglzx_image_encode(raw, 512, outside, out, 512, NULL), BAD_ARGUMENT);
    GIVES(pglzx_image_decode(raw, 499, outside, out, 512, NULL), BAD_ARGUMENT);
    CHECK_EQUAL(pglzx_maximum_raw_size(25), 8 * 273);
    CHECK(pglzx_maximum_raw_size(SIZE_MAX) == SIZE_MAX);
}

static void a_bad_stream_is_cut_short_or_damaged(void)
{
    pglzx_options partial = init;

    memset(back, 0, 2000);
    CHECK_EQUAL(pglzx_encode(back, 2000, out, 200, NULL), 27);
    GIVES(pglzx_decode(out, 26, back, 2000, NULL), TRUNCATED);
    GIVES(pglzx_decode(out, 27, back, 2001, NULL), TRUNCATED);
    GIVES(pglzx_decode(out, 27, back, 100, NULL), CORRUPT);
    GIVES(pglzx_decode("\1\0\0", 3, back, 100, NULL), CORRUPT);
    GIVES(pglzx_image_decode(out, 26, none, back, 2000, NULL), TRUNCATED);
    GIVES(pglzx_image_decode(raw, 513, none, back, 512, NULL), CORRUPT);
    partial.flags = PGLZX_PARTIAL;
    CHECK_EQUAL(pglzx_decode(out, 27, back, 100, &partial), 100);
    GIVES(pglzx_image_decode(out, 27, none, back, 2001, &partial), TRUNCATED);
}

/* Applies the delta in `out` to a copy of `base`: into another buffer, and in place. */
static void patch_gives(const char *base, size_t len, size_t cap, ptrdiff_t cause)
{
    pglzx_options checked = init;

    checked.flags = PGLZX_CHECKED;
    CHECK_EQUAL(pglzx_patch(base, BLOCK, out, len, back, cap, &checked), cause);
    memcpy(back, base, BLOCK);
    CHECK_EQUAL(pglzx_patch(back, BLOCK, out, len, back, cap, &checked), cause);
    CHECK(memcmp(back, base, BLOCK) == 0);
}

static void recovery_can_tell_what_to_skip_from_where_to_stop(void)
{
    pglzx_options checked = init;

    memcpy(edited, raw, BLOCK);
    /* The first edit makes a delta of the short form, and the second one of the long form. */
    for (int edits = 1; edits <= 2; edits++) {
        memcpy(edited + 3000 * edits, "a change", 8);
        patch_gives(raw, (size_t)pglzx_diff(raw, BLOCK, edited, BLOCK, out, 99, NULL), BLOCK,
                    PGLZX_ERROR_NOT_CHECKED);
        checked.flags = PGLZX_CHECKED;

        size_t len = (size_t)pglzx_diff(raw, BLOCK, edited, BLOCK, out, 99, &checked);

        patch_gives(edited, len, BLOCK, PGLZX_ERROR_ALREADY_APPLIED);
        patch_gives(raw + 1, len, BLOCK, PGLZX_ERROR_WRONG_BASE);
        patch_gives(raw, len, BLOCK - 1, PGLZX_ERROR_DST_TOO_SMALL);
        patch_gives(raw, len + 1, BLOCK, PGLZX_ERROR_CORRUPT);
        for (size_t cut = 0; cut < len; cut++) {
            patch_gives(raw, cut, BLOCK, PGLZX_ERROR_TRUNCATED);
            patch_gives(edited, cut, BLOCK, PGLZX_ERROR_TRUNCATED);
        }
        *(char *)memchr(out + 12, 'h', len - 12) = 'x';
        patch_gives(raw, len, BLOCK, PGLZX_ERROR_CORRUPT);
        out[0] = 0x20;
        patch_gives(raw, len, BLOCK, PGLZX_ERROR_UNKNOWN_FORMAT);
        GIVES(pglzx_patch_size(out, len), UNKNOWN_FORMAT);
        GIVES(pglzx_patch_size(NULL, 0), TRUNCATED);
    }
}

/* `dst` starts `shift` bytes after the input, and each call writes and reads `BLOCK` bytes. */
static void try_overlap(int shift)
{
    char *src = memcpy(out + LARGE, raw, BLOCK), *dst = src + shift;
    bool overlaps = shift > -BLOCK && shift < BLOCK, compressed;
    int32_t delta = pglzx_delta_encode_checked(raw, BLOCK, raw, BLOCK, back, 99);
    pglzx_options o = init;
    pglzx_hole hole;
    pglzx_page page = {src, false};
    pglzx_stream stream;
    size_t used;

    CHECK_EQUAL(pglzx_compress(src, BLOCK, dst, NULL, 0) == -1, overlaps);
    CHECK_EQUAL(pglzx_compress_with_workspace(src, BLOCK, dst, NULL, 0, NULL, 0) == -1, overlaps);
    CHECK_EQUAL(pglzx_compress_with_workspace(src, BLOCK, out, NULL, 0, dst, BLOCK) == -1, overlaps);
    CHECK_EQUAL(pglzx_page_compress(src, BLOCK, false, dst, &hole, &compressed, NULL, 0) == -1,
                overlaps);
    CHECK_EQUAL(pglzx_pages_compress(&page, 1, BLOCK, out, &hole, &compressed, NULL, 0, dst,
                                     BLOCK) == -1,
                overlaps);
    CHECK_EQUAL(pglzx_page_compress(src, BLOCK, false, out, &hole, (bool *)dst, NULL, 0) == -1,
                overlaps && shift >= 0);
    CHECK_EQUAL(pglzx_page_restore(src, BLOCK, &none, false, dst, BLOCK) == -1, overlaps);
    CHECK_EQUAL(pglzx_delta_encode(src, BLOCK, raw, BLOCK, dst, BLOCK) == -1, overlaps);
    CHECK_EQUAL(pglzx_delta_encode_checked(raw, BLOCK, src, BLOCK, dst, BLOCK) == -1, overlaps);
    CHECK_EQUAL(pglzx_delta_decode(src, BLOCK, back, delta, dst, BLOCK) == -1, overlaps);
    CHECK_EQUAL(pglzx_delta_decode_checked(src, BLOCK, back, delta, dst, BLOCK) == -1, overlaps);

#define OVERLAPS(call) ((call) == PGLZX_ERROR_OVERLAP)
    CHECK_EQUAL(OVERLAPS(pglzx_encode(src, BLOCK, dst, BLOCK, NULL)), overlaps);
    CHECK_EQUAL(OVERLAPS(pglzx_decode(src, BLOCK, dst, BLOCK, NULL)), overlaps);
    CHECK_EQUAL(OVERLAPS(pglzx_image_encode(src, BLOCK, none, dst, BLOCK, NULL)), overlaps);
    CHECK_EQUAL(OVERLAPS(pglzx_image_decode(src, BLOCK, none, dst, BLOCK, NULL)), overlaps);
    CHECK_EQUAL(OVERLAPS(pglzx_diff(raw, BLOCK, src, BLOCK, dst, BLOCK, NULL)), overlaps);
    CHECK_EQUAL(OVERLAPS(pglzx_patch(raw, BLOCK, src, BLOCK, dst, BLOCK, NULL)), overlaps);
    CHECK_EQUAL(OVERLAPS(pglzx_patch(src, BLOCK, back, (size_t)delta, dst, BLOCK, NULL)),
                overlaps && shift != 0);
    CHECK_EQUAL(pglzx_stream_init(&stream, BLOCK, NULL), 0);
    CHECK_EQUAL(OVERLAPS(pglzx_stream_decode(&stream, src, BLOCK, &used, dst, BLOCK)), overlaps);
    o.workspace = dst;
    o.workspace_size = BLOCK;
    CHECK_EQUAL(OVERLAPS(pglzx_patch(src, BLOCK, back, (size_t)delta, src, BLOCK, &o)), overlaps);

    /* Zeros are a stream of literals. */
    memset(src, 0, BLOCK);
    CHECK_EQUAL(pglzx_decompress(src, BLOCK, dst, BLOCK, false) == -1, overlaps);
}

int main(void)
{
    const int shifts[] = {-BLOCK, 1 - BLOCK, -1, 0, 1, BLOCK - 1, BLOCK};

    fill(raw, LARGE, MIXED, 0);
    every_cause_has_its_own_name();
    bad_options_are_never_taken_for_a_refusal();
    a_short_workspace_shows_whatever_the_input();
    null_is_an_empty_buffer_and_nothing_else();
    limits_hold();
    a_bad_stream_is_cut_short_or_damaged();
    recovery_can_tell_what_to_skip_from_where_to_stop();
    for (size_t i = 0; i < COUNT(shifts); i++)
        try_overlap(shifts[i]);
    return 0;
}
