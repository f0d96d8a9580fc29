/* Generated data, the same on every run. */
#ifndef CBENCH_SEEDED_H
#define CBENCH_SEEDED_H

#include "records.h"

typedef struct {
    uint64_t state;
} rng;

/* A number from 0 to `bound - 1`. */
uint32_t random_below(rng *random, uint32_t bound);

/* Each fills `len` bytes. */
typedef void generator(rng *random, char *out, size_t len);
generator fill_text, fill_json, fill_random, fill_runs, fill_periods;

/* Each fills whole blocks with standard pages, whose holes are zero. */
generator fill_heap_pages, fill_index_pages;

typedef struct {
    const char *name;
    generator *fill;
    size_t record_size;
} seeded_set;

/* Calls `run` on each file of the command line or, if there is none, on each of `sets`. */
void for_each_input(const options *opts, const seeded_set *sets, size_t count,
                    void (*run)(const options *opts, const records *input));

#endif
