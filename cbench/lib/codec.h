/* pglzx's levels and its peers, behind one pair of calls. */
#ifndef CBENCH_CODEC_H
#define CBENCH_CODEC_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name;
    /* Returns the stream's length, or -1 for a refusal. `dst` holds codec_bound(len) bytes. */
    int32_t (*compress)(const char *src, int32_t len, char *dst, int level);
    /* Returns the bytes decoded, or a negative number. */
    int32_t (*decompress)(const char *src, int32_t len, char *dst, int32_t raw_len);
    int level;
} codec;

/* PostgreSQL's own pglz comes first, then pglzx's levels in order, then LZ4, Snappy and zstd. */
extern const codec codecs[];
extern const size_t codec_count;

/* Room for any codec's stream. */
size_t codec_bound(int32_t len);

#endif
