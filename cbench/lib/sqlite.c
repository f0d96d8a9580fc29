#include "sqlite.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COMMITS = 100 };

/* The database after a commit. Its file is removed. */
static records take_database(const char *folder, int commit)
{
    char path[64];

    snprintf(path, sizeof path, "%s/%04d.db", folder, commit);

    records file = read_file(path, true);

    unlink(path);
    free(file.items);
    return (records){.bytes = file.bytes, .storage = file.storage};
}

static void append(records *pages, const char *page, size_t page_size)
{
    if (!(pages->storage = realloc(pages->storage, pages->bytes + page_size)))
        fail("%s: out of memory", pages->name);
    memcpy(pages->storage + pages->bytes, page, page_size);
    pages->bytes += page_size;
    pages->count++;
}

/* cbench/run puts the script's path in SQLITE_PAGES. */
records changed_sqlite_pages(const char *name, size_t page_size)
{
    char folder[] = "/tmp/cbench-XXXXXX", command[128];
    records pages = {.name = name}, old = {0};

    if (!mkdtemp(folder))
        fail("%s: %s", folder, strerror(errno));
    snprintf(command, sizeof command, "\"${SQLITE_PAGES:?use cbench/run}\" %zu %s --commits %d",
             page_size, folder, COMMITS);
    if (system(command) != 0) {
        rmdir(folder);
        fail("sqlite_pages.py failed");
    }
    for (int commit = 0; commit < COMMITS; commit++) {
        records new = take_database(folder, commit);

        for (size_t at = 0; at < old.bytes && at < new.bytes; at += page_size) {
            if (memcmp(old.storage + at, new.storage + at, page_size) != 0) {
                append(&pages, old.storage + at, page_size);
                append(&pages, new.storage + at, page_size);
            }
        }
        free(old.storage);
        old = new;
    }
    free(old.storage);
    rmdir(folder);

    pages.items = allocate(pages.count * sizeof(record));
    for (size_t i = 0; i < pages.count; i++)
        pages.items[i] = (record){pages.storage + i * page_size, (int32_t)page_size};
    return pages;
}
