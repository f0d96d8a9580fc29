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

/* Reads a file of records, or of 8 KB blocks. Fails if it is empty or cut short. */
records records_read(const char *path, bool blocks);

/* Takes over `bytes` bytes from allocate(), as records of `each` bytes and a shorter last one. */
records records_cut(const char *name, char *storage, size_t bytes, size_t each);

void records_free(records *set);

#endif
