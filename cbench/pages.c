/* Page images: one stream a block, beside several blocks as one stream. */
#include "lib/records.h"

#include <pglzx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const seeded_set sets[] = {{"heap pages", "values heap"}, {"index pages", "values btree"}};
static const char *const level_names[] = {"stock", "fast", "balanced"};

/* The most blocks that one WAL record refers to. */
enum { MOST_BLOCKS = 32 };
static const int32_t group_sizes[] = {1, 2, 4, 8, MOST_BLOCKS};

typedef struct {
    int32_t len;
    bool compressed;
} image;

/* Each array has an entry for each block. A group's image is at the index of its first. */
typedef struct {
    int32_t count, group, workspace_size;
    int level;
    char *blocks, *image_bytes, *restored, *workspace;
    pglzx_page *pages;
    pglzx_hole *holes;
    image *images;
} trial;

static size_t offset_of(int32_t block)
{
    return (size_t)block * BLOCK_SIZE;
}

static int32_t group_at(const trial *t, int32_t first)
{
    return t->count - first < t->group ? t->count - first : t->group;
}

static void compress_pass(void *context)
{
    const trial *t = context;

    for (int32_t i = 0; i < t->count; i += t->group)
        t->images[i].len = pglzx_pages_compress(
            &t->pages[i], group_at(t, i), BLOCK_SIZE, t->image_bytes + offset_of(i), &t->holes[i],
            &t->images[i].compressed, NULL, t->level, t->workspace, (size_t)t->workspace_size);
}

static int32_t restore(const trial *t, int32_t first)
{
    return pglzx_pages_restore(t->image_bytes + offset_of(first), t->images[first].len,
                               &t->holes[first], t->images[first].compressed, t->restored,
                               group_at(t, first), BLOCK_SIZE);
}

static void restore_pass(void *context)
{
    const trial *t = context;

    for (int32_t i = 0; i < t->count; i += t->group)
        restore(t, i);
}

/* Checks that every block comes back, and returns the size of the images. */
static size_t verify(const trial *t)
{
    size_t size = 0;

    for (int32_t i = 0; i < t->count; i += t->group) {
        int32_t len = group_at(t, i) * BLOCK_SIZE;

        memset(t->restored, 0xee, (size_t)len);
        if (restore(t, i) != len || memcmp(t->restored, t->blocks + offset_of(i), (size_t)len) != 0)
            fail("block %d does not come back at level %s", i, level_names[t->level]);
        size += (size_t)t->images[i].len;
    }
    return size;
}

/*
 * Makes a block of a record, which is a whole page or one without its hole. A file does not say
 * which pages are standard, so a hole is cut only where that loses nothing: where it is all zero.
 */
static pglzx_page load_page(const records *input, size_t index, char *block)
{
    static const char zeros[BLOCK_SIZE];
    record page = input->items[index];
    uint16_t bounds[2] = {0, 0};

    if (page.len >= 16)
        memcpy(bounds, page.data + 12, sizeof bounds);

    size_t lower = bounds[0], upper = bounds[1];
    bool sane = lower < upper && upper <= BLOCK_SIZE;

    if (page.len == BLOCK_SIZE) {
        memcpy(block, page.data, BLOCK_SIZE);
    } else if (sane && (size_t)page.len == BLOCK_SIZE - (upper - lower)) {
        memcpy(block, page.data, lower);
        memcpy(block + upper, page.data + lower, BLOCK_SIZE - upper);
    } else {
        fail("%s: record %zu is no 8 KB page", input->name, index);
    }
    return (pglzx_page){block, sane && memcmp(block + lower, zeros, upper - lower) == 0};
}

static void print_time(size_t blocks, cpu_time time)
{
    double each = (time.user + time.system) * 1e6 / (double)blocks;

    printf(" | %7.3f %7.3f %8.2f", time.user, time.system, each);
}

static void run(const options *opts, const records *input)
{
    size_t count = input->count, bytes = count * BLOCK_SIZE, passes = passes_for(opts, bytes);
    trial t = {
        .count = (int32_t)count,
        .workspace_size = pglzx_pages_workspace_size(MOST_BLOCKS, BLOCK_SIZE, PGLZX_LEVEL_STOCK),
        .blocks = allocate(bytes),
        .image_bytes = allocate(bytes),
        .restored = allocate(offset_of(MOST_BLOCKS)),
        .pages = allocate(count * sizeof(pglzx_page)),
        .holes = allocate(count * sizeof(pglzx_hole)),
        .images = allocate(count * sizeof(image)),
    };

    t.workspace = allocate((size_t)t.workspace_size);
    for (int32_t i = 0; i < t.count; i++)
        t.pages[i] = load_page(input, (size_t)i, t.blocks + offset_of(i));

    printf("\n%s: %zu blocks, %zu passes\n", input->name, count, passes);
    printf("%10s %8s %8s | %-24s | %s\n", "", "blocks a", "bytes a", "compress", "restore");
    printf("%10s %8s %8s |  user s   sys s us/block |  user s   sys s us/block\n", "", "stream",
           "block");
    for (t.level = PGLZX_LEVEL_STOCK; t.level <= PGLZX_LEVEL_BALANCED; t.level++) {
        for (size_t i = 0; i < sizeof group_sizes / sizeof *group_sizes; i++) {
            t.group = group_sizes[i];
            compress_pass(&t);
            printf("%-10s %8d %8zu", level_names[t.level], t.group, verify(&t) / count);
            print_time(passes * count, measure(compress_pass, &t, passes));
            print_time(passes * count, measure(restore_pass, &t, passes));
            printf("\n");
        }
    }

    void *owned[] = {t.blocks, t.image_bytes, t.restored, t.workspace, t.pages, t.holes, t.images};

    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
}

int main(int argc, char **argv)
{
    options opts = parse_options(argc, argv, "cbench/run pages: blocks alone and in groups");

    printf("pglzx %s on %s\n", pglzx_version(), pglzx_backend());
    for_each_input(&opts, sets, sizeof sets / sizeof *sets, run);
    return 0;
}
