#include "codec.h"

#include <lz4.h>
#include <pglzx.h>
#include <snappy-c.h>
#include <zstd.h>

/* From libpgcommon.a. Its header needs the whole of PostgreSQL's c.h. */
int32_t pglz_compress(const char *src, int32_t slen, char *dst, const pglzx_strategy *strategy);
int32_t pglz_decompress(const char *src, int32_t slen, char *dst, int32_t rawsize, bool complete);

size_t codec_bound(int32_t len)
{
    /* Snappy's bound, a sixth and 32 bytes more, is the largest but for zstd's on short input. */
    return (size_t)len + (size_t)len / 6 + 128;
}

static int32_t postgres_compress(const char *src, int32_t len, char *dst, int level)
{
    (void)level;
    return pglz_compress(src, len, dst, NULL);
}

static int32_t postgres_decompress(const char *src, int32_t len, char *dst, int32_t raw_len)
{
    return pglz_decompress(src, len, dst, raw_len, true);
}

static int32_t our_compress(const char *src, int32_t len, char *dst, int level)
{
    return pglzx_compress(src, len, dst, NULL, level);
}

static int32_t our_decompress(const char *src, int32_t len, char *dst, int32_t raw_len)
{
    return pglzx_decompress(src, len, dst, raw_len, true);
}

static int32_t lz4_compress(const char *src, int32_t len, char *dst, int level)
{
    int size = LZ4_compress_fast(src, dst, len, (int)codec_bound(len), level);

    return size > 0 ? size : -1;
}

static int32_t lz4_decompress(const char *src, int32_t len, char *dst, int32_t raw_len)
{
    return LZ4_decompress_safe(src, dst, len, raw_len);
}

static int32_t snap_compress(const char *src, int32_t len, char *dst, int level)
{
    size_t size = codec_bound(len);

    (void)level;
    return snappy_compress(src, (size_t)len, dst, &size) == SNAPPY_OK ? (int32_t)size : -1;
}

static int32_t snap_decompress(const char *src, int32_t len, char *dst, int32_t raw_len)
{
    size_t size = (size_t)raw_len;

    return snappy_uncompress(src, (size_t)len, dst, &size) == SNAPPY_OK ? (int32_t)size : -1;
}

/* zstd keeps its contexts from call to call, which is its best case. */
static int32_t zstd_compress(const char *src, int32_t len, char *dst, int level)
{
    static ZSTD_CCtx *context;

    if (!context && !(context = ZSTD_createCCtx()))
        return -1;

    size_t size = ZSTD_compressCCtx(context, dst, codec_bound(len), src, (size_t)len, level);

    return ZSTD_isError(size) ? -1 : (int32_t)size;
}

static int32_t zstd_decompress(const char *src, int32_t len, char *dst, int32_t raw_len)
{
    static ZSTD_DCtx *context;

    if (!context && !(context = ZSTD_createDCtx()))
        return -1;

    size_t size = ZSTD_decompressDCtx(context, dst, (size_t)raw_len, src, (size_t)len);

    return ZSTD_isError(size) ? -1 : (int32_t)size;
}

const codec codecs[] = {
    {"PostgreSQL", postgres_compress, postgres_decompress, 0},
    {"pglzx stock", our_compress, our_decompress, PGLZX_LEVEL_STOCK},
    {"pglzx fast", our_compress, our_decompress, PGLZX_LEVEL_FAST},
    {"pglzx balanced", our_compress, our_decompress, PGLZX_LEVEL_BALANCED},
    {"pglzx max", our_compress, our_decompress, PGLZX_LEVEL_MAX},
    {"LZ4", lz4_compress, lz4_decompress, 1},
    {"Snappy", snap_compress, snap_decompress, 0},
    {"zstd 1", zstd_compress, zstd_decompress, 1},
};
const size_t codec_count = sizeof codecs / sizeof *codecs;
