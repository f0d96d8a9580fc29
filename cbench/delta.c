/* A new row against the old one: pglzx's delta beside prefix and suffix, LZ4 and zstd. */
#include "lib/records.h"

#include <lz4.h>
#include <pglzx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define UPDATES(name) {name, "updates " name}

static const seeded_set sets[] = {
    UPDATES("two-none"),     UPDATES("two-one"),      UPDATES("two-both"),
    UPDATES("long-none"),    UPDATES("ten-all"),      UPDATES("hundred-all"),
    UPDATES("hundred-half"), UPDATES("hundred-null"), UPDATES("hundred-other"),
    UPDATES("counter"),      UPDATES("jsonb"),        UPDATES("random"),
    UPDATES("scattered"),
};

/* In the work that --megabytes sets, a call counts as this many more bytes. */
enum { CALL_BYTES = 2048 };
enum { ROOM = 2 * PGLZX_DELTA_MAX_LEN };

/* Both directions have the signature of pglzx_delta_encode. */
typedef int32_t transform(const char *base, int32_t base_len, const char *src, int32_t len,
                          char *dst, int32_t dst_cap);

/* The peers' contexts are made once. The old row differs in each call, so each call loads it. */
static LZ4_stream_t lz4_stream;
static ZSTD_CCtx *zstd_encoder;
static ZSTD_DCtx *zstd_decoder;

/* As PostgreSQL logs an UPDATE, except that both lengths are always written. */
static int32_t trim_encode(const char *base, int32_t base_len, const char *src, int32_t len,
                           char *dst, int32_t dst_cap)
{
    int32_t most = base_len < len ? base_len : len, prefix = 0, suffix = 0;

    while (prefix < most && base[prefix] == src[prefix])
        prefix++;
    while (suffix < most - prefix && base[base_len - 1 - suffix] == src[len - 1 - suffix])
        suffix++;

    uint16_t kept[2] = {(uint16_t)prefix, (uint16_t)suffix};
    int32_t changed = len - prefix - suffix;

    if (changed + 4 > dst_cap)
        return -1;
    memcpy(dst, kept, sizeof kept);
    memcpy(dst + 4, src + prefix, (size_t)changed);
    return changed + 4;
}

static int32_t trim_decode(const char *base, int32_t base_len, const char *src, int32_t len,
                           char *dst, int32_t dst_cap)
{
    uint16_t kept[2];
    int32_t changed = len - 4;

    memcpy(kept, src, sizeof kept);
    if (kept[0] + changed + kept[1] > dst_cap)
        return -1;
    memcpy(dst, base, kept[0]);
    memcpy(dst + kept[0], src + 4, (size_t)changed);
    memcpy(dst + kept[0] + changed, base + base_len - kept[1], kept[1]);
    return kept[0] + changed + kept[1];
}

static int32_t lz4_encode(const char *base, int32_t base_len, const char *src, int32_t len,
                          char *dst, int32_t dst_cap)
{
    LZ4_loadDict(&lz4_stream, base, base_len);
    return LZ4_compress_fast_continue(&lz4_stream, src, dst, len, dst_cap, 1);
}

static int32_t lz4_decode(const char *base, int32_t base_len, const char *src, int32_t len,
                          char *dst, int32_t dst_cap)
{
    return LZ4_decompress_safe_usingDict(src, dst, len, dst_cap, base, base_len);
}

static int32_t zstd_length(size_t result)
{
    return ZSTD_isError(result) ? -1 : (int32_t)result;
}

static int32_t zstd_encode(const char *base, int32_t base_len, const char *src, int32_t len,
                           char *dst, int32_t dst_cap)
{
    ZSTD_CCtx_refPrefix(zstd_encoder, base, (size_t)base_len);
    return zstd_length(ZSTD_compress2(zstd_encoder, dst, (size_t)dst_cap, src, (size_t)len));
}

static int32_t zstd_decode(const char *base, int32_t base_len, const char *src, int32_t len,
                           char *dst, int32_t dst_cap)
{
    ZSTD_DCtx_refPrefix(zstd_decoder, base, (size_t)base_len);
    return zstd_length(ZSTD_decompressDCtx(zstd_decoder, dst, (size_t)dst_cap, src, (size_t)len));
}

enum { PGLZX, TRIM, LZ4, ZSTD, CODECS };

static const struct {
    const char *name;
    transform *encode, *decode;
    size_t slowness; /* divides the passes, so that no codec takes most of the run */
} delta_codecs[CODECS] = {
    [PGLZX] = {"pglzx", pglzx_delta_encode, pglzx_delta_decode, 1},
    [TRIM] = {"trim", trim_encode, trim_decode, 2},
    [LZ4] = {"lz4", lz4_encode, lz4_decode, 2},
    [ZSTD] = {"zstd", zstd_encode, zstd_decode, 16},
};

/* One codec on `count` pairs. rows[2 * i] is an old row, and the next one its new row. */
typedef struct {
    int codec;
    const record *rows;
    size_t count;
    record *deltas;
    char *out;
} trial;

/* For each row: bytes, and nanoseconds of CPU. */
typedef struct {
    double size[CODECS], encode[CODECS], decode[CODECS];
} figures;

static int32_t encode(const trial *t, size_t i)
{
    record old = t->rows[2 * i], new = t->rows[2 * i + 1];

    return delta_codecs[t->codec].encode(old.data, old.len, new.data, new.len, t->out, ROOM);
}

static int32_t decode(const trial *t, size_t i)
{
    record old = t->rows[2 * i], delta = t->deltas[i];

    return delta_codecs[t->codec].decode(old.data, old.len, delta.data, delta.len, t->out, ROOM);
}

static void encode_pass(void *context)
{
    const trial *t = context;

    for (size_t i = 0; i < t->count; i++)
        encode(t, i);
}

static void decode_pass(void *context)
{
    const trial *t = context;

    for (size_t i = 0; i < t->count; i++)
        decode(t, i);
}

/* Keeps each delta, checks that it gives the new row back, and returns their size. */
static size_t verify(const trial *t)
{
    size_t size = 0;

    for (size_t i = 0; i < t->count; i++) {
        record new = t->rows[2 * i + 1];
        int32_t len = encode(t, i);

        if (len <= 0)
            fail("%s refuses pair %zu", delta_codecs[t->codec].name, i);
        free(t->deltas[i].data);
        t->deltas[i] = (record){memcpy(allocate((size_t)len), t->out, (size_t)len), len};
        memset(t->out, 0xee, (size_t)new.len);
        if (decode(t, i) != new.len || memcmp(t->out, new.data, (size_t)new.len) != 0)
            fail("%s does not restore pair %zu", delta_codecs[t->codec].name, i);
        size += (size_t)len;
    }
    return size;
}

static double nanoseconds_each(void (*pass)(void *), trial *t, size_t passes)
{
    cpu_time time = measure(pass, t, passes);

    return (time.user + time.system) * 1e9 / (double)(passes * t->count);
}

static void print_figures(const char *name, const figures *f)
{
    const double *columns[] = {f->size, f->encode, f->decode};

    printf("%-14s", name);
    for (size_t column = 0; column < 3; column++) {
        printf(" |");
        for (int codec = 0; codec < CODECS; codec++)
            printf(" %6.0f", columns[column][codec]);
    }
    printf("\n");
}

static void print_heading(void)
{
    printf("%-14s | %-27s | %-27s | %s\n%-14s", "", "bytes a row", "ns to encode", "ns to decode", "");
    for (int column = 0; column < 3; column++) {
        printf(" |");
        for (int codec = 0; codec < CODECS; codec++)
            printf(" %6s", delta_codecs[codec].name);
    }
    printf("\n");
}

/* The sum over the inputs so far. */
static figures total;

static void run(const options *opts, const records *input)
{
    if (input->count % 2)
        fail("%s: records must come in pairs, an old row and a new one", input->name);

    size_t count = input->count / 2;
    size_t passes = 8 * passes_for(opts, input->bytes + count * CALL_BYTES);
    trial t = {0, input->items, count, allocate(count * sizeof(record)), allocate(ROOM)};
    figures f;

    for (int codec = 0; codec < CODECS; codec++) {
        size_t own = (passes - 1) / delta_codecs[codec].slowness + 1;

        t.codec = codec;
        total.size[codec] += f.size[codec] = (double)verify(&t) / (double)count;
        total.encode[codec] += f.encode[codec] = nanoseconds_each(encode_pass, &t, own);
        total.decode[codec] += f.decode[codec] = nanoseconds_each(decode_pass, &t, own);
    }
    print_figures(input->name, &f);
    for (size_t i = 0; i < count; i++)
        free(t.deltas[i].data);
    free(t.deltas);
    free(t.out);
}

int main(int argc, char **argv)
{
    options opts = parse_options(argc, argv,
                                 "cbench/run delta: new rows against old ones. "
                                 "A FILE's records are old and new rows in turn.");

    zstd_encoder = ZSTD_createCCtx();
    zstd_decoder = ZSTD_createDCtx();
    if (!zstd_encoder || !zstd_decoder || !LZ4_initStream(&lz4_stream, sizeof lz4_stream))
        fail("cannot set the peers up");
    ZSTD_CCtx_setParameter(zstd_encoder, ZSTD_c_compressionLevel, 1);

    printf("pglzx %s on %s, LZ4 %s, zstd %s at level 1; trim is prefix and suffix\n\n",
           pglzx_version(), pglzx_backend(), LZ4_versionString(), ZSTD_versionString());
    print_heading();
    for_each_input(&opts, sets, sizeof sets / sizeof *sets, run);
    print_figures("total", &total);
    printf("\ntotal: %.0f%% of LZ4's size, encoded %.1f times as fast\n",
           100 * total.size[PGLZX] / total.size[LZ4], total.encode[LZ4] / total.encode[PGLZX]);
    ZSTD_freeCCtx(zstd_encoder);
    ZSTD_freeDCtx(zstd_decoder);
    return 0;
}
