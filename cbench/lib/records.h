/* A benchmark's input: values that are each compressed on their own. */
#ifndef CBENCH_RECORDS_H
#define CBENCH_RECORDS_H

#include "measure.h"

#include <stdint.h>

enum { BLOCK_SIZE = 8192 };

typedef struct {
    char *data;
    int32_t len;
} record;

typedef struct {
    const char *name;
    record *items;
    size_t count;
    size_t bytes; /* in all the items; never 0 */
    char *storage;
} records;

/* The file's records, or its 8 KB blocks. The caller frees `items` and `storage`. */
records read_file(const char *path, bool blocks);

/* Generated data: its name, and the arguments for which datagen writes it as a record file. */
typedef struct {
    const char *name;
    const char *datagen;
} seeded_set;

/*
 * Calls `run` on each file of the command line or, if there is none, on each of `sets` that --only
 * leaves. Fails if that is none, or if an input is empty or cut short.
 */
void for_each_input(const options *opts, const seeded_set *sets, size_t count,
                    void (*run)(const options *opts, const records *input));

#endif
