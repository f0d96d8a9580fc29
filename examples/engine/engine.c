/*
 * A write-ahead log of page images and page deltas, for an engine that is not PostgreSQL. The
 * engine here is a row of SQLite files, one for each commit. docs/engine.md explains it.
 *
 *     cc engine.c -o engine $(pkg-config --cflags --libs pglzx)
 *     engine log PAGE_SIZE LOG CHECKPOINT.db COMMIT.db...
 *     engine replay PAGE_SIZE LOG DATABASE.db [FIRST_RECORD]
 */
#include <errno.h>
#include <pglzx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PAGES = 1 << 20 };

/* What stands before each image or delta in the log, in this machine's byte order. */
typedef struct {
    uint32_t page_number;
    uint32_t is_delta;
    uint32_t length;
    pglzx_hole hole;
    uint32_t hash; /* of the fields above, and of an image: only a delta brings its own checksums */
} record;

static pglzx_options options = PGLZX_OPTIONS_INIT;
static size_t page_size;
static unsigned char page[PGLZX_MAX_PAGE_SIZE], old[PGLZX_MAX_PAGE_SIZE], body[PGLZX_MAX_PAGE_SIZE];

static void stop(const char *what, const char *cause)
{
    fprintf(stderr, "engine: %s: %s\n", what, cause);
    exit(1);
}

static FILE *open_file(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);

    if (!file)
        stop(path, strerror(errno));
    return file;
}

static bool seek_page(FILE *file, uint32_t number)
{
    return fseek(file, (long)(number * page_size), SEEK_SET) == 0;
}

static bool read_page(FILE *file, uint32_t number, unsigned char *to)
{
    return seek_page(file, number) && fread(to, page_size, 1, file) == 1;
}

/* FNV-1a. A real log would use a CRC. */
static uint32_t hash_of(const record *r)
{
    uint32_t hash = 2166136261u;

    for (size_t i = 0; i < offsetof(record, hash); i++)
        hash = (hash ^ ((const unsigned char *)r)[i]) * 16777619u;
    for (size_t i = 0; !r->is_delta && i < r->length; i++)
        hash = (hash ^ body[i]) * 16777619u;
    return hash;
}

/*
 * SQLite's free space follows the page's header and its cell pointers. A hole comes back as zeros,
 * so taking only zeros keeps every page exact, even one that is not of this kind.
 */
static pglzx_hole hole_of_page(void)
{
    size_t start = 12 + 2 * (size_t)(page[3] << 8 | page[4]), end = start;

    while (end < page_size && page[end] == 0)
        end++;
    return end > start ? (pglzx_hole){(uint16_t)start, (uint16_t)(end - start)} : (pglzx_hole){0, 0};
}

/* Logs `page`: as a delta from `old` if that is allowed and small, and else as an image. */
static void log_page(FILE *log, uint32_t number, bool may_be_delta)
{
    record r = {.page_number = number, .is_delta = may_be_delta};
    ptrdiff_t length = PGLZX_ERROR_DST_TOO_SMALL;

    if (may_be_delta)
        length = pglzx_diff(old, page_size, page, page_size, body, page_size / 2, &options);
    if (length == PGLZX_ERROR_DST_TOO_SMALL) {
        r.is_delta = false;
        r.hole = hole_of_page();
        length = pglzx_image_encode(page, page_size, r.hole, body, sizeof body, &options);
    }
    if (length < 0)
        stop("cannot log a page", pglzx_error_name(length));
    r.length = (uint32_t)length;
    r.hash = hash_of(&r);
    if (fwrite(&r, sizeof r, 1, log) != 1 || fwrite(body, 1, r.length, log) != r.length)
        stop("cannot write the log", strerror(errno));
}

/*
 * A crash can tear any page that was written since the checkpoint, and a delta cannot mend that.
 * So a page's first record after the checkpoint is an image. A file that shrinks would need a
 * record of its own, which this log lacks.
 */
static void log_commits(FILE *log, char **paths)
{
    static bool has_image[MAX_PAGES];

    for (; paths[1]; paths++) {
        FILE *before = open_file(paths[0], "rb"), *after = open_file(paths[1], "rb");

        for (uint32_t number = 0; read_page(after, number, page); number++) {
            bool existed = read_page(before, number, old);

            if (number == MAX_PAGES)
                stop(paths[1], "too many pages");
            if (existed && memcmp(old, page, page_size) == 0)
                continue;
            log_page(log, number, existed && has_image[number]);
            has_image[number] = true;
        }
        if (ferror(before) || ferror(after))
            stop(paths[ferror(after) != 0], "cannot be read");
        fclose(before);
        fclose(after);
    }
}

/* Leaves the record's page in `page`, or returns why not. */
static ptrdiff_t redo(const record *r, FILE *database)
{
    if (!r->is_delta)
        return pglzx_image_decode(body, r->length, r->hole, page, page_size, &options);
    if (!read_page(database, r->page_number, page))
        return PGLZX_ERROR_WRONG_BASE;
    return pglzx_patch(page, page_size, body, r->length, page, page_size, &options);
}

/* Applies the records from number `first` on. */
static void replay(FILE *log, FILE *database, long first)
{
    long counts[2] = {0, 0}, skipped = 0;
    size_t got;
    record r;

    for (long number = 0; (got = fread(&r, 1, sizeof r, log)) > 0 || ferror(log); number++) {
        char name[32];

        snprintf(name, sizeof name, "record %ld", number);
        if (got < sizeof r || r.length > page_size || fread(body, 1, r.length, log) < r.length)
            stop(name, "the log ends inside it");
        if (r.hash != hash_of(&r))
            stop(name, "its hash is wrong");
        if (number < first)
            continue;

        ptrdiff_t result = redo(&r, database);

        if (result == PGLZX_ERROR_ALREADY_APPLIED) {
            skipped++;
            continue;
        }
        if (result < 0)
            stop(name, pglzx_error_name(result));
        if (!seek_page(database, r.page_number) || fwrite(page, page_size, 1, database) != 1)
            stop("cannot write the database", strerror(errno));
        counts[r.is_delta != 0]++;
    }
    printf("%ld images, %ld deltas, %ld skipped\n", counts[0], counts[1], skipped);
}

int main(int argc, char **argv)
{
    if (argc < 5 || (strcmp(argv[1], "log") != 0 && strcmp(argv[1], "replay") != 0))
        stop("usage", "engine log|replay PAGE_SIZE LOG DATABASE.db ...");
    page_size = strtoul(argv[2], NULL, 10);
    if (page_size < 512 || page_size > PGLZX_MAX_PAGE_SIZE)
        stop(argv[2], "not a page size from 512 to 65536");

    /* Once for each thread. After this, no call allocates or takes much stack. */
    options.flags = PGLZX_CHECKED;
    options.strategy = &pglzx_strategy_always;
    options.workspace_size = (size_t)pglzx_workspace_bound(page_size, options.level);
    if (!(options.workspace = malloc(options.workspace_size)))
        stop("workspace", "out of memory");

    bool logs = strcmp(argv[1], "log") == 0;
    FILE *written = logs ? open_file(argv[3], "wb") : open_file(argv[4], "r+b");

    if (logs)
        log_commits(written, argv + 4);
    else
        replay(open_file(argv[3], "rb"), written, argc > 5 ? atol(argv[5]) : 0);
    /* An engine would call fsync here, and on the log before it writes any page. */
    if (fclose(written) != 0)
        stop(argv[logs ? 3 : 4], strerror(errno));
    free(options.workspace);
    return 0;
}
