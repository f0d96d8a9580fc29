#include "seeded.h"

#include <stdio.h>
#include <string.h>

/* More than a branch predictor can learn by heart. */
enum { SET_SIZE = 2 << 20 };

uint32_t random_below(rng *random, uint32_t bound)
{
    /* Knuth's 64-bit linear congruence, of which only the high half is used. */
    random->state = random->state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((random->state >> 32) * bound >> 32);
}

/* The part of a buffer that is still to fill. */
typedef struct {
    char *at;
    char *end;
} cursor;

static void put(cursor *out, const char *text)
{
    while (*text && out->at < out->end)
        *out->at++ = *text++;
}

/* A word from a vocabulary in which, as in prose, a few short words make up most of the text. */
static void put_word(rng *random, cursor *out)
{
    static const char letters[] = "eeetttaaooiinnsshrrdlcumwfgypb";
    uint32_t rarity = random_below(random, 11);
    rng spelling = {(1u << rarity) + random_below(random, 1u << rarity)};

    for (uint32_t n = 2 + rarity / 2 + random_below(&spelling, 4); n > 0; n--)
        put(out, (char[]){letters[random_below(&spelling, sizeof letters - 1)], 0});
}

void fill_text(rng *random, char *bytes, size_t len)
{
    for (cursor out = {bytes, bytes + len}; out.at < out.end;) {
        put_word(random, &out);
        put(&out, random_below(random, 12) ? " " : ".\n");
    }
}

void fill_json(rng *random, char *bytes, size_t len)
{
    static const char *const states[] = {"open", "paid", "shipped", "returned"};
    char head[128];

    for (cursor out = {bytes, bytes + len}; out.at < out.end;) {
        uint32_t id = random_below(random, 1000000), cents = random_below(random, 100000);

        snprintf(head, sizeof head,
                 "{\"id\": %u, \"total\": %u.%02u, \"state\": \"%s\", \"tags\": [", id, cents / 100,
                 cents % 100, states[random_below(random, 4)]);
        put(&out, head);
        for (uint32_t tags = 1 + random_below(random, 5); tags > 0; tags--) {
            put(&out, "\"");
            put_word(random, &out);
            put(&out, tags > 1 ? "\", " : "\"]},\n");
        }
    }
}

void fill_random(rng *random, char *out, size_t len)
{
    while (len--)
        *out++ = (char)random_below(random, 256);
}

/* Stretches of up to 1,000 bytes, each of which repeats its first 1 to `longest` bytes. */
static void fill_repeats(rng *random, char *out, size_t len, uint32_t longest)
{
    for (size_t at = 0; at < len;) {
        size_t period = 1 + random_below(random, longest);
        size_t stretch = 1 + random_below(random, 1000);

        for (size_t i = 0; i < stretch && at < len; i++, at++)
            out[at] = i < period ? (char)random_below(random, 256) : out[at - period];
    }
}

void fill_runs(rng *random, char *out, size_t len)
{
    fill_repeats(random, out, len, 1);
}

void fill_periods(rng *random, char *out, size_t len)
{
    fill_repeats(random, out, len, 32);
}

enum { PAGE_HEADER = 24, LINE_POINTER = 4 };

/* Writes a row of `size` zeroed bytes; `serial` counts the rows of the relation. */
typedef void row_writer(rng *random, char *row, uint32_t serial);

/* Pages that are 60% to 100% full: line pointers from the front, and rows from the back. */
static void fill_pages(rng *random, char *out, size_t len, uint16_t size, row_writer *write_row)
{
    uint32_t serial = 0, most = (BLOCK_SIZE - PAGE_HEADER) / (LINE_POINTER + size);

    memset(out, 0, len);
    for (char *page = out; page + BLOCK_SIZE <= out + len; page += BLOCK_SIZE) {
        uint16_t lower = PAGE_HEADER, upper = BLOCK_SIZE;

        for (uint32_t rows = most - random_below(random, most * 2 / 5); rows > 0; rows--) {
            upper -= size;
            write_row(random, page + upper, serial++);
            memcpy(page + lower, &(uint32_t){upper | 1u << 15 | (uint32_t)size << 17},
                   LINE_POINTER);
            lower += LINE_POINTER;
        }
        fill_random(random, page + 4, 6); /* the LSN's low half, and the checksum */
        memcpy(page + 12, (uint16_t[]){lower, upper, BLOCK_SIZE, BLOCK_SIZE | 4}, 8);
    }
}

/* A tuple header, a key, a balance, a uuid and a padded note. */
static void write_heap_row(rng *random, char *row, uint32_t serial)
{
    uint32_t xmin = 70000 + random_below(random, 4000), balance = random_below(random, 10000);
    uint32_t header[] = {xmin, 0, 0, serial / 64 << 16, 4 << 16 | serial % 64, 0x180902};

    memcpy(row, header, sizeof header);
    memcpy(row + 24, (uint32_t[]){serial, balance}, 8);
    fill_random(random, row + 32, 16);
    memset(row + 48, ' ', 56);
    fill_text(random, row + 48, random_below(random, 40));
}

/* A heap address, the tuple's size and a rising key. */
static void write_index_row(rng *random, char *row, uint32_t serial)
{
    uint32_t block = random_below(random, 2000), line = 1 + random_below(random, 64);

    memcpy(row, (uint32_t[]){block << 16, 16 << 16 | line, serial}, 12);
}

void fill_heap_pages(rng *random, char *out, size_t len)
{
    fill_pages(random, out, len, 104, write_heap_row);
}

void fill_index_pages(rng *random, char *out, size_t len)
{
    fill_pages(random, out, len, 16, write_index_row);
}

static records generate(const seeded_set *set)
{
    size_t bytes =
        set->record_size > SET_SIZE ? set->record_size : SET_SIZE - SET_SIZE % set->record_size;
    char *storage = allocate(bytes);

    set->fill(&(rng){1}, storage, bytes);
    return records_cut(set->name, storage, bytes, set->record_size);
}

void for_each_input(const options *opts, const seeded_set *sets, size_t count,
                    void (*run)(const options *opts, const records *input))
{
    size_t inputs = opts->file_count ? (size_t)opts->file_count : count, done = 0;

    for (size_t i = 0; i < inputs; i++) {
        if (!opts->file_count && opts->only && !strstr(sets[i].name, opts->only))
            continue;

        records input =
            opts->file_count ? records_read(opts->files[i], opts->blocks) : generate(&sets[i]);

        run(opts, &input);
        records_free(&input);
        done++;
    }
    if (done == 0)
        fail("no seeded set has \"%s\" in its name", opts->only);
}
