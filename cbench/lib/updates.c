#include "updates.h"

#include "seeded.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_ROW = 8192, TEXT_SIZE = 1024, JSON_KEYS = 40 };

/* What a row's tiny fields hold. The rows of a set take each kind in turn. */
enum { NEGATED, INTEGERS, UNIFORM, WORDS, FIELD_KINDS };

typedef struct {
    char data[LONGEST_ROW];
    size_t len;
} row;

struct pair_builder {
    rng random;
    int field_kind;
    row old, new;
};

static void put(row *to, const void *bytes, size_t len)
{
    memcpy(to->data + to->len, bytes, len);
    to->len += len;
}

static void put_u32(row *to, size_t value)
{
    put(to, &(uint32_t){(uint32_t)value}, 4);
}

static void put_letters(row *to, rng *random, size_t len)
{
    while (len--)
        to->data[to->len++] = (char)('a' + random_below(random, 26));
}

static void put_noise(row *to, rng *random, size_t len)
{
    fill_random(random, to->data + to->len, len);
    to->len += len;
}

/* Writes a field's old value, or its new one. `number` is the same for both. */
static void put_field(pair_builder *pair, row *to, uint32_t number)
{
    bool is_new = to == &pair->new;

    if (pair->field_kind == NEGATED) {
        put_u32(to, is_new ? -number : number);
    } else if (pair->field_kind == INTEGERS) {
        put_u32(to, random_below(&pair->random, 1000));
    } else if (pair->field_kind == UNIFORM) {
        put_u32(to, number + is_new);
    } else {
        size_t len = 2 + random_below(&pair->random, 5);

        put(to, &(char){(char)((len + 1) << 1 | 1)}, 1);
        put_letters(to, &pair->random, len);
    }
}

static void tiny_fields(pair_builder *pair, const workload *kind)
{
    uint32_t number = random_below(&pair->random, 1000);

    for (int i = 0; i < kind->fields; i++) {
        char edit = kind->edits[(size_t)(i / kind->run) % strlen(kind->edits)];
        size_t start = pair->old.len;

        if (pair->field_kind == NEGATED)
            number = 1 + random_below(&pair->random, 999999);
        put_field(pair, &pair->old, number);
        if (edit == 'k')
            put(&pair->new, pair->old.data + start, pair->old.len - start);
        else if (edit == 'c')
            put_field(pair, &pair->new, number);
    }
}

/* Ends each row with an aligned timestamp. The new one is up to an hour later. */
static void put_timestamps(pair_builder *pair)
{
    uint64_t time = (uint64_t)random_below(&pair->random, 1u << 30) << 20;
    row *rows[] = {&pair->old, &pair->new};

    for (int i = 0; i < 2; i++) {
        put(rows[i], &(uint64_t){0}, -rows[i]->len % 8);
        put(rows[i], &time, 8);
        time += 1 + random_below(&pair->random, 3600000000u);
    }
}

/* A counter that goes up by `step`, and a text that stays. */
static void put_counter_and_text(pair_builder *pair, uint32_t step)
{
    uint32_t count = random_below(&pair->random, 100000);

    put_u32(&pair->old, count);
    put_u32(&pair->old, (TEXT_SIZE + 4) << 2);
    put_letters(&pair->old, &pair->random, TEXT_SIZE);
    put_u32(&pair->new, count + step);
    put(&pair->new, pair->old.data + 4, pair->old.len - 4);
}

static void unchanged_text(pair_builder *pair, const workload *kind)
{
    (void)kind;
    put_counter_and_text(pair, 0);
}

static void counter(pair_builder *pair, const workload *kind)
{
    (void)kind;
    put_counter_and_text(pair, 1);
    put_timestamps(pair);
}

/*
 * A jsonb object: an entry for each key and each value, then their bytes. An entry holds its item's
 * length, but every 32nd holds the offset of the item's end. A seed stands for each value.
 */
static void put_jsonb(row *to, const rng *seeds)
{
    row items = {.len = 0};
    size_t entries[2 * JSON_KEYS];

    for (int i = 0; i < 2 * JSON_KEYS; i++) {
        size_t start = items.len;

        if (i < JSON_KEYS) {
            items.len += (size_t)sprintf(items.data + start, "field_%02d", i);
        } else {
            rng value = seeds[i - JSON_KEYS];

            put_letters(&items, &value, 10 + random_below(&value, 25));
        }
        entries[i] = i % 32 ? items.len - start : items.len | 0x80000000u;
    }
    put_u32(to, (8 + 8 * JSON_KEYS + items.len) << 2);
    put_u32(to, 0x20000000 | JSON_KEYS);
    for (int i = 0; i < 2 * JSON_KEYS; i++)
        put_u32(to, entries[i]);
    put(to, items.data, items.len);
}

/* The third value changes, and mostly its length too. */
static void jsonb(pair_builder *pair, const workload *kind)
{
    rng seeds[JSON_KEYS];

    (void)kind;
    for (int i = 0; i < JSON_KEYS; i++)
        seeds[i].state = random_below(&pair->random, UINT32_MAX);
    put_jsonb(&pair->old, seeds);
    seeds[2].state = random_below(&pair->random, UINT32_MAX);
    put_jsonb(&pair->new, seeds);
    put_timestamps(pair);
}

static void new_content(pair_builder *pair, const workload *kind)
{
    (void)kind;
    put_noise(&pair->old, &pair->random, TEXT_SIZE);
    put_noise(&pair->new, &pair->random, TEXT_SIZE);
}

static void scattered(pair_builder *pair, const workload *kind)
{
    uint32_t len = 1024 + random_below(&pair->random, LONGEST_ROW - 1023);

    (void)kind;
    put_noise(&pair->old, &pair->random, len);
    pair->new = pair->old;
    for (uint32_t edits = 2 + random_below(&pair->random, 3); edits > 0; edits--)
        fill_random(&pair->random, pair->new.data + random_below(&pair->random, len - 7), 8);
}

const workload workloads[] = {
    {"two-none", tiny_fields, 2, 1, "k"},
    {"two-one", tiny_fields, 2, 1, "kc"},
    {"two-both", tiny_fields, 2, 1, "c"},
    {.name = "long-none", .make = unchanged_text},
    {"ten-all", tiny_fields, 10, 1, "c"},
    {"hundred-all", tiny_fields, 100, 1, "c"},
    {"hundred-half", tiny_fields, 100, 50, "ck"},
    {"hundred-null", tiny_fields, 100, 50, "nk"},
    {"hundred-other", tiny_fields, 100, 1, "ck"},
    {.name = "counter", .make = counter},
    {.name = "jsonb", .make = jsonb},
    {.name = "random", .make = new_content},
};
const size_t workload_count = sizeof workloads / sizeof *workloads;
const workload scattered_edits = {.name = "scattered", .make = scattered};

records generate_updates(const workload *kind, size_t count)
{
    pair_builder pair = {.random = {2013}};
    const row *rows[] = {&pair.old, &pair.new};
    records set = {
        .name = kind->name,
        .items = allocate(2 * count * sizeof(record)),
        .storage = allocate(2 * count * (LONGEST_ROW + 1)),
    };
    char *end = set.storage;

    for (size_t i = 0; i < count; i++) {
        pair.field_kind = (int)(i % FIELD_KINDS);
        pair.old.len = pair.new.len = 0;
        kind->make(&pair, kind);
        for (int side = 0; side < 2; side++) {
            size_t len = rows[side]->len;

            set.items[set.count++] = (record){memcpy(end, rows[side]->data, len), (int32_t)len};
            set.bytes += len;
            /* A gap, as a tuple's header makes: LZ4 takes another path where rows touch. */
            end += len + 1;
        }
    }
    return set;
}
