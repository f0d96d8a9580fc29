#include "records.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LENGTH_SIZE = 4, LONGEST_RECORD = 1 << 30 };

static char *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    struct stat status;

    if (!file || fstat(fileno(file), &status) != 0)
        fail("%s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        fail("%s: not a regular file", path);
    *size = (size_t)status.st_size;

    char *bytes = allocate(*size);

    if (fread(bytes, 1, *size, file) != *size)
        fail("%s: could not read it all", path);
    fclose(file);
    return bytes;
}

/* The record that starts at `*at`, which moves on to the next. */
static record next_record(const char *path, char *bytes, size_t size, size_t *at)
{
    const unsigned char *word = (const unsigned char *)bytes + *at;
    size_t rest = size - *at, len = 0;

    for (size_t i = 0; i < LENGTH_SIZE && i < rest; i++)
        len |= (size_t)word[i] << 8 * i;
    if (len > LONGEST_RECORD || LENGTH_SIZE + len > rest)
        fail("%s: no whole record at byte %zu (for a table's file, use --blocks)", path, *at);
    *at += LENGTH_SIZE + len;
    return (record){bytes + *at - len, (int32_t)len};
}

static records split_records(const char *path, char *bytes, size_t size)
{
    records set = {.name = path, .storage = bytes};

    for (size_t at = 0; at < size; set.count++)
        set.bytes += (size_t)next_record(path, bytes, size, &at).len;
    set.items = allocate(set.count * sizeof(record));
    for (size_t at = 0, i = 0; i < set.count; i++)
        set.items[i] = next_record(path, bytes, size, &at);
    return set;
}

records records_read(const char *path, bool blocks)
{
    size_t size;
    char *bytes = read_file(path, &size);
    records set =
        blocks ? records_cut(path, bytes, size, BLOCK_SIZE) : split_records(path, bytes, size);

    if (set.bytes == 0)
        fail("%s: holds no data", path);
    return set;
}

records records_cut(const char *name, char *storage, size_t bytes, size_t each)
{
    records set = {name, NULL, (bytes + each - 1) / each, bytes, storage};

    set.items = allocate(set.count * sizeof(record));
    for (size_t i = 0; i < set.count; i++) {
        size_t rest = bytes - i * each;

        set.items[i] = (record){storage + i * each, (int32_t)(rest < each ? rest : each)};
    }
    return set;
}

void records_free(records *set)
{
    free(set->items);
    free(set->storage);
}
