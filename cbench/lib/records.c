#include "records.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LENGTH_SIZE = 4, LONGEST_RECORD = 1 << 30 };

static char *read_all(const char *name, FILE *file, size_t *size)
{
    char *bytes = NULL;

    *size = 0;
    for (size_t room = 1 << 20; !feof(file); room *= 2) {
        if (!(bytes = realloc(bytes, room)))
            fail("%s: out of memory", name);
        *size += fread(bytes + *size, 1, room - *size, file);
        if (ferror(file))
            fail("%s: %s", name, strerror(errno));
    }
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

static records split_blocks(const char *path, char *bytes, size_t size)
{
    records set = {path, NULL, (size + BLOCK_SIZE - 1) / BLOCK_SIZE, size, bytes};

    set.items = allocate(set.count * sizeof(record));
    for (size_t i = 0; i < set.count; i++) {
        size_t at = i * BLOCK_SIZE, rest = size - at;

        set.items[i] = (record){bytes + at, (int32_t)(rest < BLOCK_SIZE ? rest : BLOCK_SIZE)};
    }
    return set;
}

records read_file(const char *path, bool blocks)
{
    FILE *file = fopen(path, "rb");
    struct stat status;
    size_t size;

    if (!file || fstat(fileno(file), &status) != 0)
        fail("%s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        fail("%s: not a regular file", path);

    char *bytes = read_all(path, file, &size);

    fclose(file);
    return blocks ? split_blocks(path, bytes, size) : split_records(path, bytes, size);
}

/* cbench/run puts the program's path in DATAGEN. */
static records generate(const seeded_set *set)
{
    char command[256];
    size_t size;

    snprintf(command, sizeof command, "\"${DATAGEN:?use cbench/run}\" %s", set->datagen);

    FILE *output = popen(command, "r");
    char *bytes = output ? read_all(set->name, output, &size) : NULL;

    if (!output || pclose(output) != 0)
        fail("datagen %s failed", set->datagen);
    return split_records(set->name, bytes, size);
}

void for_each_input(const options *opts, const seeded_set *sets, size_t count,
                    void (*run)(const options *opts, const records *input))
{
    size_t inputs = opts->file_count ? (size_t)opts->file_count : count, done = 0;

    for (size_t i = 0; i < inputs; i++) {
        if (!opts->file_count && opts->only && !strstr(sets[i].name, opts->only))
            continue;

        records input =
            opts->file_count ? read_file(opts->files[i], opts->blocks) : generate(&sets[i]);

        if (input.bytes == 0)
            fail("%s: holds no data", input.name);
        run(opts, &input);
        free(input.items);
        free(input.storage);
        done++;
    }
    if (done == 0)
        fail("no seeded set has \"%s\" in its name", opts->only);
}
