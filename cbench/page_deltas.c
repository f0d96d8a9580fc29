/* A changed page against the old one: pglzx's deltas beside XOR with LZ4, and zstd with a prefix. */
#include "lib/sqlite.h"

#define ZSTD_STATIC_LINKING_ONLY /* for frames without the magic number */

#include <lz4.h>
#include <pglzx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <zstd.h>

enum { ROOM = 2 * PGLZX_MAX_PAGE_SIZE, LINE = 64, BATCH_BYTES = 128 * 1024 };

/*
 * Turns `src`, a page or a delta, into the other, and returns its length or a negative number.
 * `setting` is the flags for pglzx, and the level for zstd.
 */
typedef ptrdiff_t transform(int setting, record base, record src, char *dst);

/* Every context is made once. */
static pglzx_options ours = PGLZX_OPTIONS_INIT;
static LZ4_stream_t lz4_stream;
static ZSTD_CCtx *zstd_encoder;
static ZSTD_DCtx *zstd_decoder;

static ptrdiff_t diff(int flags, record base, record page, char *dst)
{
    ours.flags = (uint32_t)flags;
    return pglzx_diff(base.data, (size_t)base.len, page.data, (size_t)page.len, dst, ROOM, &ours);
}

static ptrdiff_t patch(int flags, record base, record delta, char *dst)
{
    size_t size = (size_t)base.len;

    ours.flags = (uint32_t)flags;
    return pglzx_patch(base.data, size, delta.data, (size_t)delta.len, dst, size, &ours);
}

#if defined(__x86_64__)
#include <nmmintrin.h>
#define WITH_CRC __attribute__((target("sse4.2")))
#define ADD_WORD _mm_crc32_u64
#define WITH_WIDEST_VECTORS __attribute__((target_clones("avx2", "default")))
#elif defined(__aarch64__)
#include <arm_acle.h>
#define WITH_CRC __attribute__((target("+crc")))
#define ADD_WORD __crc32cd
#endif
#ifndef WITH_WIDEST_VECTORS
#define WITH_WIDEST_VECTORS
#endif

#ifdef WITH_CRC
/* CRC-32C as an engine would write it: the CPU's instruction, in one chain. */
WITH_CRC static uint32_t simple_crc(const char *page, int32_t size)
{
    uint64_t crc = UINT32_MAX, word;

    for (int32_t at = 0; at < size; at += sizeof word) {
        memcpy(&word, page + at, sizeof word);
        crc = ADD_WORD(crc, word);
    }
    return ~(uint32_t)crc;
}

static ptrdiff_t diff_with_crcs(int flags, record base, record page, char *dst)
{
    uint32_t sums[2] = {simple_crc(base.data, base.len), simple_crc(page.data, page.len)};
    ptrdiff_t len = diff(flags, base, page, dst);

    if (len < 0)
        return len;
    memcpy(dst + len, sums, sizeof sums);
    return len + (ptrdiff_t)sizeof sums;
}

static ptrdiff_t patch_with_crcs(int flags, record base, record delta, char *dst)
{
    uint32_t sums[2];

    delta.len -= sizeof sums;
    memcpy(sums, delta.data + delta.len, sizeof sums);
    if (sums[0] != simple_crc(base.data, base.len) || patch(flags, base, delta, dst) != base.len)
        return -1;
    return sums[1] == simple_crc(dst, base.len) ? base.len : -1;
}
#endif

WITH_WIDEST_VECTORS static void xor_pages(char *dst, const char *a, const char *b, int32_t size)
{
    typedef char vector __attribute__((vector_size(LINE / 2), aligned(1), may_alias));

    for (int32_t at = 0; at < size; at += sizeof(vector))
        *(vector *)(dst + at) = *(const vector *)(a + at) ^ *(const vector *)(b + at);
}

static ptrdiff_t lz4_encode(int acceleration, record base, record page, char *dst)
{
    static _Alignas(LINE) char changes[PGLZX_MAX_PAGE_SIZE];

    xor_pages(changes, base.data, page.data, page.len);
    /* Only on short input can LZ4 go on with a table that it has not cleared. */
    if (page.len >= 4096)
        return LZ4_compress_fast(changes, dst, page.len, ROOM, acceleration);
    LZ4_resetStream_fast(&lz4_stream);
    return LZ4_compress_fast_continue(&lz4_stream, changes, dst, page.len, ROOM, acceleration);
}

static ptrdiff_t lz4_decode(int acceleration, record base, record delta, char *dst)
{
    int len = LZ4_decompress_safe(delta.data, dst, delta.len, base.len);

    (void)acceleration;
    xor_pages(dst, dst, base.data, base.len);
    return len;
}

static ptrdiff_t zstd_length(size_t result)
{
    return ZSTD_isError(result) ? -1 : (ptrdiff_t)result;
}

static ptrdiff_t zstd_encode(int level, record base, record page, char *dst)
{
    ZSTD_CCtx_setParameter(zstd_encoder, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_refPrefix(zstd_encoder, base.data, (size_t)base.len);
    return zstd_length(ZSTD_compress2(zstd_encoder, dst, ROOM, page.data, (size_t)page.len));
}

static ptrdiff_t zstd_decode(int level, record base, record delta, char *dst)
{
    (void)level;
    ZSTD_DCtx_refPrefix(zstd_decoder, base.data, (size_t)base.len);
    return zstd_length(ZSTD_decompressDCtx(zstd_decoder, dst, ROOM, delta.data, (size_t)delta.len));
}

static void set_up(void)
{
    ours.workspace_size = (size_t)pglzx_workspace_bound(PGLZX_MAX_PAGE_SIZE, ours.level);
    ours.workspace = allocate(ours.workspace_size);
    zstd_encoder = ZSTD_createCCtx();
    zstd_decoder = ZSTD_createDCtx();
    /* A log knows what its records are, and how long a page is: zstd need store neither. */
    if (!zstd_encoder || !zstd_decoder || !LZ4_initStream(&lz4_stream, sizeof lz4_stream) ||
        ZSTD_isError(ZSTD_CCtx_setParameter(zstd_encoder, ZSTD_c_contentSizeFlag, 0)) ||
        ZSTD_isError(ZSTD_CCtx_setParameter(zstd_encoder, ZSTD_c_format, ZSTD_f_zstd1_magicless)) ||
        ZSTD_isError(ZSTD_DCtx_setParameter(zstd_decoder, ZSTD_d_format, ZSTD_f_zstd1_magicless)))
        fail("cannot set the peers up");
}

typedef struct {
    const char *name;
    transform *encode, *decode;
    int setting;
    bool in_place; /* `decode` takes the base as `dst` too */
} page_codec;

static const page_codec page_codecs[] = {
    {"pglzx", diff, patch, 0, true},
    {"pglzx, checked", diff, patch, PGLZX_CHECKED, true},
#ifdef WITH_CRC
    {"pglzx, simple CRCs", diff_with_crcs, patch_with_crcs, 0, false},
#endif
    {"XOR, LZ4", lz4_encode, lz4_decode, 1, false},
    {"zstd 1, prefix", zstd_encode, zstd_decode, 1, false},
    {"zstd 3, prefix", zstd_encode, zstd_decode, 3, false},
};

enum { CODECS = sizeof page_codecs / sizeof *page_codecs };

typedef enum { ENCODE, DECODE, IN_PLACE, TASKS } task;

/* One codec on `count` pairs. pages[2 * i] is an old page, and the next one its new page. */
typedef struct {
    const page_codec *codec;
    const record *pages;
    size_t count;
    record *deltas;
    record *copies; /* of the old pages, for redo in place */
    char *out;
    double size, nanoseconds[TASKS]; /* for each page */
} trial;

static ptrdiff_t perform(const trial *t, task what, size_t i)
{
    const page_codec *codec = t->codec;

    if (what == ENCODE)
        return codec->encode(codec->setting, t->pages[2 * i], t->pages[2 * i + 1], t->out);
    if (what == DECODE)
        return codec->decode(codec->setting, t->pages[2 * i], t->deltas[i], t->out);
    return codec->decode(codec->setting, t->copies[i], t->deltas[i], t->copies[i].data);
}

/* Brings a pair into the cache, where an engine has it, and copies the old page for redo in place. */
static void prepare(const trial *t, size_t i)
{
    memcpy(t->out, t->pages[2 * i + 1].data, (size_t)t->copies[i].len);
    memcpy(t->copies[i].data, t->pages[2 * i].data, (size_t)t->copies[i].len);
}

static bool restores(const trial *t, task what, size_t i, const char *result)
{
    record new = t->pages[2 * i + 1];

    return perform(t, what, i) == new.len && memcmp(result, new.data, (size_t)new.len) == 0;
}

/* Keeps each delta and their mean size, and checks that each gives the new page back. */
static void verify(trial *t)
{
    for (size_t i = 0; i < t->count; i++) {
        prepare(t, i);

        ptrdiff_t len = perform(t, ENCODE, i);

        if (len <= 0)
            fail("%s refuses pair %zu", t->codec->name, i);
        t->deltas[i] = (record){memcpy(allocate((size_t)len), t->out, (size_t)len), (int32_t)len};
        t->size += (double)len / (double)t->count;
        memset(t->out, 0xee, (size_t)t->copies[i].len);
        if (!restores(t, DECODE, i, t->out) ||
            (t->codec->in_place && !restores(t, IN_PLACE, i, t->copies[i].data)))
            fail("%s does not restore pair %zu", t->codec->name, i);
    }
}

/* A batch takes microseconds, which is too short for getrusage. */
static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* Times one pass over the pairs, and keeps the best time so far. */
static void time_pass(trial *t, task what)
{
    size_t batch = BATCH_BYTES / (size_t)t->pages->len;
    double each = 0;

    for (size_t first = 0; first < t->count; first += batch) {
        size_t end = first + batch < t->count ? first + batch : t->count;

        for (size_t i = first; i < end; i++)
            prepare(t, i);

        double start = now();

        for (size_t i = first; i < end; i++)
            perform(t, what, i);
        each += (now() - start) / (double)t->count;
    }
    if (t->nanoseconds[what] == 0 || each < t->nanoseconds[what])
        t->nanoseconds[what] = each;
}

static void print_trials(const char *name, const trial trials[CODECS])
{
    const trial *checked = &trials[1], *simple = &trials[2];

    printf("\n%s, %zu changed pages\n%-20s %8s %10s %10s %11s\n", name, trials->count, "", "bytes",
           "encode ns", "decode ns", "in place ns");
    for (const trial *t = trials; t < trials + CODECS; t++) {
        printf("%-20s %8.1f %10.0f %10.0f", t->codec->name, t->size, t->nanoseconds[ENCODE],
               t->nanoseconds[DECODE]);
        if (t->codec->in_place)
            printf(" %11.0f", t->nanoseconds[IN_PLACE]);
        printf("\n");
    }
#ifdef WITH_CRC
    printf("checked takes %.2f of the time of simple CRCs to encode, and %.2f to decode\n",
           checked->nanoseconds[ENCODE] / simple->nanoseconds[ENCODE],
           checked->nanoseconds[DECODE] / simple->nanoseconds[DECODE]);
#else
    (void)checked, (void)simple;
#endif
}

static void check_input(const records *input)
{
    int32_t size = input->items[0].len;
    bool fits = input->count % 2 == 0 && size % LINE == 0 && size <= PGLZX_MAX_PAGE_SIZE;

    for (size_t i = 0; i < input->count; i++)
        fits = fits && input->items[i].len == size;
    if (!fits)
        fail("%s: records must be pairs of pages of one size, a multiple of %d up to %d",
             input->name, LINE, PGLZX_MAX_PAGE_SIZE);
}

static void run(const options *opts, const records *input)
{
    check_input(input);

    size_t count = input->count / 2, size = (size_t)input->items[0].len;
    record *copies = allocate(count * sizeof(record));
    char *storage = allocate(count * size), *out = allocate(ROOM);
    trial trials[CODECS];

    for (size_t i = 0; i < count; i++)
        copies[i] = (record){storage + i * size, (int32_t)size};
    for (size_t c = 0; c < CODECS; c++) {
        record *deltas = allocate(count * sizeof(record));

        trials[c] = (trial){&page_codecs[c], input->items, count, deltas, copies, out, 0, {0}};
        verify(&trials[c]);
    }
    /* In turns, so that a drift in the machine's speed meets every codec. */
    for (size_t passes = passes_for(opts, count * size); passes > 0; passes--)
        for (task what = ENCODE; what < TASKS; what++)
            for (trial *t = trials; t < trials + CODECS; t++)
                if (what != IN_PLACE || t->codec->in_place)
                    time_pass(t, what);
    print_trials(input->name, trials);

    for (trial *t = trials; t < trials + CODECS; t++) {
        for (size_t i = 0; i < count; i++)
            free(t->deltas[i].data);
        free(t->deltas);
    }
    free(copies);
    free(storage);
    free(out);
}

static void run_on_sqlite(const options *opts)
{
    static const size_t sizes[] = {512, 4096, 8192, 65536};
    bool done = false;

    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        char name[32];

        snprintf(name, sizeof name, "sqlite-%zu", sizes[i]);
        if (opts->only && !strstr(name, opts->only))
            continue;

        records input = changed_sqlite_pages(name, sizes[i]);

        run(opts, &input);
        free(input.items);
        free(input.storage);
        done = true;
    }
    if (!done)
        fail("no seeded set has \"%s\" in its name", opts->only);
}

int main(int argc, char **argv)
{
    options opts = parse_options(argc, argv,
                                 "cbench/run page_deltas: changed pages against old ones. "
                                 "A FILE's records are old and new pages in turn.");

    set_up();
    printf("pglzx %s on %s, LZ4 %s, zstd %s: means for a cached page, in the best pass\n", pglzx_version(),
           pglzx_backend(), LZ4_versionString(), ZSTD_versionString());
    if (opts.file_count)
        for_each_input(&opts, NULL, 0, run);
    else
        run_on_sqlite(&opts);
    free(ours.workspace);
    ZSTD_freeCCtx(zstd_encoder);
    ZSTD_freeDCtx(zstd_decoder);
    return 0;
}
