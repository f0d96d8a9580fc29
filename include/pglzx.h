/*
 * pglzx: PostgreSQL's pglz compression format, at SIMD speed. MIT licence.
 *
 *     cc app.c $(pkg-config --cflags --libs pglzx)
 *
 * PostgreSQL decodes every pglz stream that this library writes, and this library decodes every one
 * that PostgreSQL writes. A stream holds neither its raw size nor a checksum. Deltas and columnar
 * images are formats of this library's own, which stock PostgreSQL cannot read.
 *
 * There are two sets of calls. Where both write a format, the second has tighter limits:
 *
 * - Those that return ptrdiff_t are for any engine. They give the bytes written, or a negative
 *   pglzx_error that names the cause. They take pglzx_options, and NULL for an empty buffer.
 * - Those that return int32_t have PostgreSQL's conventions. They give the bytes written, or -1 for
 *   every failure: a negative length, a NULL buffer (even an empty one) and an unknown level too.
 *
 * Unless its own comment says otherwise, each function keeps these rules:
 *
 * - It touches nothing outside the buffers that it is given, and they need no slack. Byte buffers
 *   and workspaces need no alignment; a pointer to a struct needs that struct's, as usual in C.
 * - It fails if a byte buffer or workspace that it writes overlaps another. Nothing else that it
 *   writes may overlap an argument, and no struct may lie in a buffer that it writes.
 * - Output buffers may be uninitialised. Their bytes after the result, and all of them after a
 *   failure, may have been overwritten.
 * - It allocates nothing, never aborts, and uses at most 64 KiB of stack: 12 KiB if it decodes only
 *   pglz, as a stream or a page image, or has a workspace of pglzx_workspace_bound() bytes.
 * - It needs no set-up, and any number of threads may call it at once.
 * - Its output depends on its arguments alone, never on the CPU's features.
 */

#ifndef PGLZX_H
#define PGLZX_H

/* Generated from src/ffi by `make header`. Edit those files, not this one. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The version of this header. pglzx_version() has that of the library. */
#define PGLZX_VERSION "0.1.0"
#define PGLZX_VERSION_NUMBER (0 * 10000 + 1 * 100 + 0)

/* The size of pglzx_compress's `dst` for `slen` bytes of input: PostgreSQL's PGLZ_MAX_OUTPUT. */
#define PGLZX_MAX_OUTPUT(slen) ((size_t)(slen) + 4)

/* The first value of a pglzx_options. */
#define PGLZX_OPTIONS_INIT {sizeof(pglzx_options), PGLZX_LEVEL_BALANCED, 0, NULL, NULL, 0}

/**
 * The very bytes and refusals of PostgreSQL's compressor on this platform.
 */
#define PGLZX_LEVEL_STOCK 0

/**
 * About LZ4's speed and size: 5 to 15% larger than stock on most pages and documents, and up to
 * three times as large on data of few distinct values. Gives up early on input that does not
 * compress.
 */
#define PGLZX_LEVEL_FAST 1

/**
 * Within 3% of stock over a set of like values, and smaller on most pages and documents. About one
 * value in a hundred is over that, by up to a fifth. Much faster, except on data of few distinct
 * values.
 */
#define PGLZX_LEVEL_BALANCED 2

/**
 * The smallest stream that the format allows. The only level that needs working memory.
 */
#define PGLZX_LEVEL_MAX 3

/**
 * The longest base and the longest target of a delta.
 */
#define PGLZX_DELTA_MAX_LEN 65535

/**
 * A plain delta is at most this much longer than its target.
 */
#define PGLZX_DELTA_OVERHEAD 6

/**
 * A checked delta is at most this much longer than its target.
 */
#define PGLZX_DELTA_CHECKED_OVERHEAD 15

/**
 * What pglzx_diff writes is at most this much longer than its target.
 */
#define PGLZX_DIFF_OVERHEAD 20

/**
 * The largest page of an image, and the longest base and target of pglzx_diff.
 */
#define PGLZX_MAX_PAGE_SIZE 65536

/**
 * A flag: pglzx_diff adds the CRC-32C of the base and of the target, and pglzx_patch refuses a
 * delta that has none. Checksums that are there are always verified.
 *
 * CRC-32C cannot see a change to a page or a sector that ends in its own CRC-32C. If yours do, make
 * the delta before you fill those fields in.
 */
#define PGLZX_CHECKED 1

/**
 * A flag: in pglzx_decode and pglzx_stream_init, either the stream or the output may end first.
 * That is how a prefix of a value is read.
 */
#define PGLZX_PARTIAL 2

/**
 * What a call that returns `ptrdiff_t` gives in place of a length. The numbers never change, and
 * later versions may add more. None is -1, which the other calls give for every failure.
 */
typedef enum pglzx_error {
    /**
     * Not a fault: the strategy turned the input down, so store it as it is.
     */
    PGLZX_ERROR_REFUSED = -2,
    /**
     * NULL for a buffer that is not empty, or a hole that ends outside its page.
     */
    PGLZX_ERROR_BAD_ARGUMENT = -3,
    /**
     * The options have an unknown level, flag or size.
     */
    PGLZX_ERROR_BAD_OPTIONS = -4,
    /**
     * A buffer that the call writes overlaps another.
     */
    PGLZX_ERROR_OVERLAP = -5,
    /**
     * A length is over the call's limit.
     */
    PGLZX_ERROR_TOO_LARGE = -6,
    /**
     * The result does not fit `dst_cap`.
     */
    PGLZX_ERROR_DST_TOO_SMALL = -7,
    /**
     * The workspace is too small, or the call needs one and has none.
     */
    PGLZX_ERROR_WORKSPACE_TOO_SMALL = -8,
    /**
     * The stream, image or delta ends too soon: it is cut short, or damaged.
     */
    PGLZX_ERROR_TRUNCATED = -9,
    /**
     * The stream, image or delta is damaged, or goes on after its end.
     */
    PGLZX_ERROR_CORRUPT = -10,
    /**
     * The input is not a delta, or is one of a later version.
     */
    PGLZX_ERROR_UNKNOWN_FORMAT = -11,
    /**
     * PGLZX_CHECKED is set, and the delta has no checksums.
     */
    PGLZX_ERROR_NOT_CHECKED = -12,
    /**
     * The base is not the one that the delta names, by its length or its checksum. A plain delta
     * that is cut short or extended can give this too.
     */
    PGLZX_ERROR_WRONG_BASE = -13,
    /**
     * The base already is the target of this checked delta, so recovery may skip the record.
     */
    PGLZX_ERROR_ALREADY_APPLIED = -14,
} pglzx_error;

/**
 * When to compress and when to give up. It has the layout and meaning of PGLZ_Strategy, so a
 * pointer to one may be cast to the other.
 */
typedef struct pglzx_strategy {
    /**
     * Shorter input is refused.
     */
    int32_t min_input_size;
    /**
     * Longer input is refused.
     */
    int32_t max_input_size;
    /**
     * The result must save more than this percentage. Clamped to 0 to 99.
     */
    int32_t min_comp_rate;
    /**
     * The input is refused once this many bytes are written without a match.
     */
    int32_t first_success_by;
    /**
     * A match of this length ends a search. Clamped to 17 to 273; 0 or less refuses every input.
     */
    int32_t match_size_good;
    /**
     * The percentage by which match_size_good falls with each candidate. Clamped to 0 to 100.
     */
    int32_t match_size_drop;
} pglzx_strategy;

/**
 * The settings of a call. Start from PGLZX_OPTIONS_INIT, which NULL also stands for. Every call
 * checks all the fields and uses those that concern it, so one set can serve a whole thread.
 */
typedef struct pglzx_options {
    /**
     * sizeof(pglzx_options), so that later versions can add fields.
     */
    size_t size;
    /**
     * One of PGLZX_LEVEL_*. At first it is PGLZX_LEVEL_BALANCED.
     */
    int level;
    /**
     * Any of PGLZX_CHECKED and PGLZX_PARTIAL.
     */
    uint32_t flags;
    /**
     * NULL is pglzx_strategy_default, which stores input whole unless it shrinks by 25%. Outside
     * PostgreSQL, pglzx_strategy_always is mostly the better one.
     */
    const struct pglzx_strategy *strategy;
    /**
     * NULL, or working memory of pglzx_workspace_bound() bytes, with which a call takes at most
     * 12 KiB of stack. It needs no alignment and no clearing, and serves one call at a time.
     * PGLZX_LEVEL_MAX, the image of a page of over 8 KiB, and redo in place in over 32 KiB need
     * one. One that is too short is an error, even where none would do.
     */
    void *workspace;
    /**
     * The bytes at `workspace`: 0 if that is NULL.
     */
    size_t workspace_size;
} pglzx_options;

/**
 * The unused middle of a page, which is left out of its image and comes back as zeros. These are
 * WAL's hole_offset and hole_length. Both are 0 if there is no hole.
 */
typedef struct pglzx_hole {
    uint16_t offset;
    uint16_t length;
} pglzx_hole;

/**
 * One of the pages for pglzx_pages_compress.
 */
typedef struct pglzx_page {
    const char *data;
    /**
     * As for pglzx_page_compress.
     */
    bool standard;
} pglzx_page;

/**
 * The state of a stream that is decoded in pieces: its last 4 KiB of output, and a little more. It
 * holds no pointer and needs no freeing. It may be copied, but not stored for another process.
 */
typedef struct pglzx_stream {
    uint64_t opaque[576];
} pglzx_stream;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * What PostgreSQL uses for TOAST and WAL: takes 32 bytes or more, and must save over 25%.
 */
extern const struct pglzx_strategy pglzx_strategy_default;

/**
 * Accepts any result that is shorter than its input.
 */
extern const struct pglzx_strategy pglzx_strategy_always;

/**
 * Compresses `slen` bytes into `dst`, which holds PGLZX_MAX_OUTPUT(slen) bytes. A NULL `strategy`
 * is the default one.
 *
 * Returns the stream's length, which is less than `slen`. Returns -1 if the strategy refuses the
 * input as too short, too long or incompressible: store it as it is.
 *
 * PGLZX_LEVEL_MAX takes its working memory from malloc and frees it before it returns. If malloc
 * fails, the result is -1.
 */
int32_t pglzx_compress(const char *src,
                       int32_t slen,
                       char *dst,
                       const struct pglzx_strategy *strategy,
                       int level);

/**
 * Decodes the `slen` bytes of a stream into `dst`, which holds `rawsize` bytes.
 *
 * With `check_complete`, the stream must end just as `dst` is full. Without it either may end
 * first, which is how a prefix of a value is read.
 *
 * Returns the bytes decoded, or -1 for a corrupt stream. The verdict and the bytes are those of
 * PostgreSQL's pglz_decompress, and any input is safe to pass.
 */
int32_t pglzx_decompress(const char *src,
                         int32_t slen,
                         char *dst,
                         int32_t rawsize,
                         bool check_complete);

/**
 * How much of a stream of `total_compressed_size` bytes is enough to decode its first `rawsize`
 * bytes, with `check_complete` false.
 */
int32_t pglzx_maximum_compressed_size(int32_t rawsize, int32_t total_compressed_size);

/**
 * The bytes of working memory that `level` needs for any input of up to `slen` bytes: under
 * 16 MiB at PGLZX_LEVEL_MAX, and 0 at the other levels. It can change between versions.
 */
int32_t pglzx_workspace_size(int32_t slen, int level);

/**
 * Like pglzx_compress, with the same output, but no level allocates.
 *
 * `workspace` holds `workspace_size` bytes, or is NULL for none. If that is less than
 * pglzx_workspace_size(slen, level), the result is -1. A workspace needs no alignment and no
 * clearing, and serves one call at a time. With one of pglzx_workspace_bound(slen, level) bytes, the
 * call takes at most 12 KiB of stack.
 */
int32_t pglzx_compress_with_workspace(const char *src,
                                      int32_t slen,
                                      char *dst,
                                      const struct pglzx_strategy *strategy,
                                      int level,
                                      void *workspace,
                                      size_t workspace_size);

/**
 * Encodes `len` bytes by columns into `dst`, which holds `dst_cap` bytes. `image` is a PostgreSQL
 * page with its hole cut out, a whole page, or any other bytes. `level` is PGLZX_LEVEL_FAST or
 * PGLZX_LEVEL_BALANCED; the other two levels are taken for the second.
 *
 * The result is a columnar image, which starts with the bytes 1, 0, 0 and which PostgreSQL's own
 * decoder refuses. Where columns would not gain, and over 32 KiB, it is a plain pglz stream.
 *
 * Returns its length, or -1 if it does not fit or an argument is bad. `len + (len + 7) / 8` bytes
 * are always enough. The result does not depend on `dst_cap`, so a small one is the way to ask for
 * a minimum saving. It takes up to 64 KiB of stack.
 */
int32_t pglzx_columnar_encode(const char *image,
                              int32_t len,
                              char *dst,
                              int32_t dst_cap,
                              int level);

/**
 * Decodes the `slen` bytes of a columnar image or a plain pglz stream into `image`, which they
 * must fill exactly. It takes up to 64 KiB of stack.
 *
 * Returns `len`, or -1 if the input is malformed, of another length or of a later version. Any
 * input is safe to pass. There is no checksum, so a changed byte can give a wrong page and no
 * error.
 */
int32_t pglzx_columnar_decode(const char *src, int32_t slen, char *image, int32_t len);

/**
 * Writes the difference from `base` to `target` to `dst`, which holds `dst_cap` bytes. A delta is
 * in this library's own format, not pglz's.
 *
 * Returns the delta's length, or -1 if it does not fit or an input is over PGLZX_DELTA_MAX_LEN.
 * `target_len + PGLZX_DELTA_OVERHEAD` bytes are always enough. The delta does not depend on
 * `dst_cap`, so a small one is the way to ask for a minimum saving.
 */
int32_t pglzx_delta_encode(const char *base,
                           int32_t base_len,
                           const char *target,
                           int32_t target_len,
                           char *dst,
                           int32_t dst_cap);

/**
 * Writes the target of a plain or checked delta to `dst`, which holds `dst_cap` bytes.
 *
 * Returns the target's length, and writes nothing past it. Returns -1 if the target does not fit,
 * if the delta is malformed, cut short or extended, or if `base_len` is not the encoder's. Any
 * delta and base are safe to pass. `dst` may not be `base`: pglzx_patch works in place.
 *
 * A plain delta has no checksum: a wrong base of the right length, or a changed byte in the delta,
 * can give a wrong target and no error. Use the checked calls unless the container rules that out.
 */
int32_t pglzx_delta_decode(const char *base,
                           int32_t base_len,
                           const char *delta,
                           int32_t delta_len,
                           char *dst,
                           int32_t dst_cap);

/**
 * Like pglzx_delta_encode, and adds the CRC-32C of the base and of the target, which both decoders
 * verify. `target_len + PGLZX_DELTA_CHECKED_OVERHEAD` bytes are always enough.
 */
int32_t pglzx_delta_encode_checked(const char *base,
                                   int32_t base_len,
                                   const char *target,
                                   int32_t target_len,
                                   char *dst,
                                   int32_t dst_cap);

/**
 * Like pglzx_delta_decode, but refuses a plain delta, so success means that the checksums agreed.
 */
int32_t pglzx_delta_decode_checked(const char *base,
                                   int32_t base_len,
                                   const char *delta,
                                   int32_t delta_len,
                                   char *dst,
                                   int32_t dst_cap);

/**
 * The length of a delta's target, or -1. Only the header is read, so decoding may still fail.
 */
int32_t pglzx_delta_target_len(const char *delta, int32_t delta_len);

/**
 * Writes the delta from `base` to `target`, each of up to PGLZX_MAX_PAGE_SIZE bytes, and returns
 * its length. Set PGLZX_CHECKED unless something else rules out a wrong base and a changed byte.
 *
 * A `dst_cap` of `target_len + PGLZX_DIFF_OVERHEAD` is always enough. The delta does not depend on
 * it, so a small one is the way to ask for a minimum saving.
 */
ptrdiff_t pglzx_diff(const void *base,
                     size_t base_len,
                     const void *target,
                     size_t target_len,
                     void *dst,
                     size_t dst_cap,
                     const struct pglzx_options *options);

/**
 * Writes the target of a delta to `dst`, and returns its length. Nothing is written past that. Any
 * delta and base are safe to pass.
 *
 * For redo in place, pass `base` as `dst` too. The page is then left as it was after any failure,
 * and the time follows the bytes that change or move, apart from a checked delta's checksums. In
 * place, a `dst_cap` of over 32 KiB needs a workspace.
 *
 * With a checked delta, a base that already is the target gives PGLZX_ERROR_ALREADY_APPLIED, and
 * nothing is written. Any other base gives PGLZX_ERROR_WRONG_BASE, even a later version of the page.
 * Damage to the delta's header can give that too, or PGLZX_ERROR_DST_TOO_SMALL.
 *
 * A plain delta knows only the base's length: a wrong base of that length, a changed byte, or
 * applying it twice can give a wrong target and no error.
 */
ptrdiff_t pglzx_patch(const void *base,
                      size_t base_len,
                      const void *delta,
                      size_t delta_len,
                      void *dst,
                      size_t dst_cap,
                      const struct pglzx_options *options);

/**
 * The length of a delta's target. Only the header is read, so pglzx_patch may still fail.
 */
ptrdiff_t pglzx_patch_size(const void *delta, size_t delta_len);

/**
 * A few words for any call's result, such as "cut short". The string is static, and never NULL.
 */
const char *pglzx_error_name(ptrdiff_t result);

/**
 * The hole of a page that has PostgreSQL's header and whose bytes from pd_lower to pd_upper are
 * unused (REGBUF_STANDARD). There is none unless 24 <= pd_lower < pd_upper <= page_size. On any
 * other page, those bytes may be live.
 */
struct pglzx_hole pglzx_standard_hole(const void *page, size_t page_size);

/**
 * Writes the image of a page of up to PGLZX_MAX_PAGE_SIZE bytes, and returns its length. Store the
 * hole beside it. A `dst_cap` of `page_size` is always enough.
 *
 * The bytes in `hole` are never read, and come back as zeros: pass {0, 0} to keep every byte. The
 * rest becomes a pglz stream if the strategy accepts it, and is copied if not. So the image is
 * compressed just when it is shorter than `page_size - hole.length`.
 */
ptrdiff_t pglzx_image_encode(const void *page,
                             size_t page_size,
                             struct pglzx_hole hole,
                             void *dst,
                             size_t dst_cap,
                             const struct pglzx_options *options);

/**
 * Restores a page from its image, with the hole zeroed, and returns `page_size`. Any image and
 * hole are safe to pass. It also reads the images of pglzx_page_compress, and those of
 * PostgreSQL's WAL that are pglz or uncompressed.
 */
ptrdiff_t pglzx_image_decode(const void *image,
                             size_t image_len,
                             struct pglzx_hole hole,
                             void *page,
                             size_t page_size,
                             const struct pglzx_options *options);

/**
 * The size of a workspace that is enough for every call at `level`, on values or pages of up to
 * `len` bytes. It is 64 to 128 KiB, or up to 16 MiB at PGLZX_LEVEL_MAX. It can change
 * between versions.
 */
ptrdiff_t pglzx_workspace_bound(size_t len, int level);

/**
 * Writes the image of a page to `dst`, as PostgreSQL does for WAL: the page without its hole,
 * compressed if that pays. `page` and `dst` each hold `page_size` bytes.
 *
 * Pass `standard` only if the bytes from pd_lower to pd_upper are unused (REGBUF_STANDARD). They
 * are then cut out, provided that 24 <= pd_lower < pd_upper <= page_size. Visibility-map and
 * free-space-map pages have such a header and live data in between: pass false when in doubt.
 * A hole is never read, so it may be uninitialised.
 *
 * Returns the image's length, and sets `*hole` and `*compressed`: store all three. The image is
 * compressed if the strategy accepts it and it is then smaller, counting two bytes for a hole's
 * length. Otherwise it is the page's own bytes, so -1 always means a bad argument.
 *
 * `page_size` is 1024, 2048, 4096 or 8192. Larger pages and PGLZX_LEVEL_MAX give -1, because they
 * need a workspace: use pglzx_pages_compress with a count of 1.
 */
int32_t pglzx_page_compress(const char *page,
                            int32_t page_size,
                            bool standard,
                            char *dst,
                            struct pglzx_hole *hole,
                            bool *compressed,
                            const struct pglzx_strategy *strategy,
                            int level);

/**
 * Restores a page of `page_size` bytes from its image, with the hole zeroed. `page_size` is a
 * power of two from 1024 to 32768.
 *
 * Returns `page_size`, or -1 if the image is corrupt or does not agree with the hole. Any image
 * and hole are safe to pass.
 */
int32_t pglzx_page_restore(const char *image,
                           int32_t image_len,
                           const struct pglzx_hole *hole,
                           bool compressed,
                           char *page,
                           int32_t page_size);

/**
 * The bytes of working memory that pglzx_pages_compress needs for up to `count` pages. It can
 * change between versions.
 */
int32_t pglzx_pages_workspace_size(int32_t count, int32_t page_size, int level);

/**
 * Like pglzx_page_compress, but writes one image of `count` pages, so that a match can reach into
 * the page before. PostgreSQL's WAL has no record for an image of more than one.
 *
 * `page_size` is a power of two from 1024 to 32768, and any level will do. `dst` holds
 * `count * page_size` bytes, and `holes` gets an entry for each page. `workspace` is as for
 * pglzx_compress_with_workspace, sized by pglzx_pages_workspace_size. With
 * pglzx_workspace_bound(page_size, level) bytes more, the call takes at most 12 KiB of stack.
 *
 * The size of `dst` and that of the workspace are each at most INT32_MAX, so at PGLZX_LEVEL_MAX
 * the pages stop up to 16 MiB short of that. Beyond it, both functions give -1.
 */
int32_t pglzx_pages_compress(const struct pglzx_page *pages,
                             int32_t count,
                             int32_t page_size,
                             char *dst,
                             struct pglzx_hole *holes,
                             bool *compressed,
                             const struct pglzx_strategy *strategy,
                             int level,
                             void *workspace,
                             size_t workspace_size);

/**
 * Restores the `count` pages of an image from pglzx_pages_compress, end to end. `pages` holds
 * `count * page_size` bytes, and that is the result.
 */
int32_t pglzx_pages_restore(const char *image,
                            int32_t image_len,
                            const struct pglzx_hole *holes,
                            bool compressed,
                            char *pages,
                            int32_t count,
                            int32_t page_size);

/**
 * Starts on a pglz stream of `raw_size` raw bytes, and returns 0. The other two calls take only a
 * `stream` for which this has succeeded. However the input and the output are then split, the
 * bytes and the verdict are those of pglzx_decode.
 */
ptrdiff_t pglzx_stream_init(struct pglzx_stream *stream,
                            size_t raw_size,
                            const struct pglzx_options *options);

/**
 * Decodes until `src` is used up or `dst` is full. Returns the bytes written, and sets `*src_used`
 * to those read. Pass the rest of `src` again with fresh room: once all of it is used, all of its
 * output has been given. A call that has both input and room always reads, writes or fails.
 *
 * The bytes before a fault in the stream are given first, and every later call repeats the fault.
 */
ptrdiff_t pglzx_stream_decode(struct pglzx_stream *stream,
                              const void *src,
                              size_t src_len,
                              size_t *src_used,
                              void *dst,
                              size_t dst_cap);

/**
 * The verdict on a stream that ends with the bytes used so far: how many it decodes to, or why it
 * is bad. Always ask, since only this call can tell that a stream is cut short.
 */
ptrdiff_t pglzx_stream_finish(const struct pglzx_stream *stream);

/**
 * Compresses up to INT32_MAX bytes into `dst`, and returns the length of the pglz stream. That is
 * less than `src_len`, so a `dst_cap` of `src_len` is always enough. Any smaller one that the
 * stream fits will do too, and gives the same stream.
 *
 * Gives PGLZX_ERROR_REFUSED if the strategy finds the input too short, too long or incompressible.
 */
ptrdiff_t pglzx_encode(const void *src,
                       size_t src_len,
                       void *dst,
                       size_t dst_cap,
                       const struct pglzx_options *options);

/**
 * Decodes a pglz stream into `dst`, which holds `raw_size` bytes, and returns the bytes decoded.
 * The stream must end just as `dst` is full, unless PGLZX_PARTIAL is set.
 *
 * It accepts the streams that PostgreSQL's pglz_decompress does, and any input is safe to pass. Like
 * that, it lets the last match run past `raw_size`, so success does not prove the size right.
 */
ptrdiff_t pglzx_decode(const void *src,
                       size_t src_len,
                       void *dst,
                       size_t raw_size,
                       const struct pglzx_options *options);

/**
 * An upper bound on what a stream of `stream_len` bytes decodes to, or SIZE_MAX if that is more.
 * Check a stored raw size against it before you allocate.
 */
size_t pglzx_maximum_raw_size(size_t stream_len);

/**
 * The library's version, such as "0.1.0". The string is static.
 */
const char *pglzx_version(void);

/**
 * The library's version as major * 10000 + minor * 100 + patch, like PGLZX_VERSION_NUMBER.
 */
int32_t pglzx_version_number(void);

/**
 * The vector instructions in use on this CPU: "avx2", "neon" or "portable". The string is static.
 */
const char *pglzx_backend(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PGLZX_H */
