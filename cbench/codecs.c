/* Each level and the decoder beside PostgreSQL's pglz, LZ4, Snappy and zstd. */
#include "lib/codec.h"
#include "lib/records.h"

#include <pglzx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const seeded_set sets[] = {
    {"heap pages", "values heap"},
    {"index pages", "values btree"},
    {"text, 8 KB", "values text"},
    {"JSON, 32 B", "values json --size 32"},
    {"JSON, 256 B", "values json --size 256"},
    {"JSON, 2 KB", "values json --size 2048"},
    {"JSON, 64 KB", "values json --size 65536"},
    {"JSON, 1 MB", "values json --size 1000000"},
    {"JSON, 10 MB", "values json --size 10000000"},
    {"random, 8 KB", "values random"},
    {"runs, 8 KB", "values runs"},
    {"short periods, 8 KB", "values periods"},
};

/* One codec on one input. As in PostgreSQL, a record that does not shrink is stored as it is. */
typedef struct {
    const codec *codec;
    const records *input;
    record *streams; /* of length -1 where the record is stored */
    char *scratch;
} trial;

static void compress_pass(void *context)
{
    const trial *t = context;

    for (const record *raw = t->input->items; raw < t->input->items + t->input->count; raw++)
        t->codec->compress(raw->data, raw->len, t->scratch, t->codec->level);
}

static void decompress_pass(void *context)
{
    const trial *t = context;

    for (size_t i = 0; i < t->input->count; i++) {
        record raw = t->input->items[i], stream = t->streams[i];

        if (stream.len >= 0)
            t->codec->decompress(stream.data, stream.len, t->scratch, raw.len);
        else
            memcpy(t->scratch, raw.data, (size_t)raw.len);
    }
}

static void verify(const trial *t, const codec *decoder, size_t index)
{
    record raw = t->input->items[index], stream = t->streams[index];

    memset(t->scratch, ~raw.data[0], (size_t)raw.len);
    if (decoder->decompress(stream.data, stream.len, t->scratch, raw.len) != raw.len ||
        memcmp(t->scratch, raw.data, (size_t)raw.len) != 0)
        fail("%s, record %zu: %s does not decode what %s wrote", t->input->name, index,
             decoder->name, t->codec->name);
}

/* Compresses each record into `store`, and verifies it. Returns the size of the whole. */
static size_t compress_and_verify(const trial *t, char *store)
{
    const codec *postgres = &codecs[0];
    bool writes_pglz = t->codec->decompress == codecs[1].decompress;
    size_t size = 0;

    for (size_t i = 0; i < t->input->count; i++) {
        record raw = t->input->items[i];
        int32_t len = t->codec->compress(raw.data, raw.len, t->scratch, t->codec->level);

        if (len < 0 || len >= raw.len) {
            t->streams[i].len = -1;
            size += (size_t)raw.len;
            continue;
        }
        t->streams[i] = (record){memcpy(store + size, t->scratch, (size_t)len), len};
        size += (size_t)len;
        verify(t, t->codec, i);
        if (writes_pglz)
            verify(t, postgres, i);
    }
    return size;
}

static void print_time(size_t bytes, cpu_time time)
{
    printf(" | %7.3f %7.3f %7.0f", time.user, time.system, megabytes_per_second(bytes, time));
}

static void run(const options *opts, const records *input)
{
    size_t passes = passes_for(opts, input->bytes), work = passes * input->bytes;
    int32_t longest = 0;

    for (size_t i = 0; i < input->count; i++)
        longest = input->items[i].len > longest ? input->items[i].len : longest;

    trial t = {NULL, input, allocate(input->count * sizeof(record)),
               allocate(codec_bound(longest))};
    char *store = allocate(input->bytes);

    printf("\n%s: %zu records, %.1f MB of work\n", input->name, input->count, (double)work / 1e6);
    printf("%21s | %-23s | %s\n", "", "compress", "decompress");
    printf("%21s |  user s   sys s    MB/s |  user s   sys s    MB/s\n", "size");
    for (t.codec = codecs; t.codec < codecs + codec_count; t.codec++) {
        size_t size = compress_and_verify(&t, store);

        printf("%-14s %5.1f%%", t.codec->name, 100.0 * (double)size / (double)input->bytes);
        print_time(work, measure(compress_pass, &t, passes));
        if (size < input->bytes)
            print_time(work, measure(decompress_pass, &t, passes));
        else
            printf(" | nothing to decode");
        printf("\n");
    }
    free(store);
    free(t.scratch);
    free(t.streams);
}

int main(int argc, char **argv)
{
    options opts = parse_options(argc, argv, "cbench/run codecs: pglzx beside its peers");

    printf("pglzx %s on %s\n", pglzx_version(), pglzx_backend());
    for_each_input(&opts, sets, sizeof sets / sizeof *sets, run);
    return 0;
}
