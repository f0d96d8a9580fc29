#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char *const level_names[LEVEL_COUNT] = {"stock", "fast", "balanced", "max"};

void check_equal(long long got, long long wanted, const char *what, const char *file, int line)
{
    if (got == wanted)
        return;
    fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", file, line, what, got, wanted);
    exit(1);
}

static size_t guard_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void protect(buffer b, int access)
{
    size_t inner = b.mapped - 2 * guard_size();

    /* qemu-user refuses an empty range. */
    CHECK(inner == 0 || mprotect(b.mapping + guard_size(), inner, access) == 0);
}

buffer buffer_new(size_t size, placement where)
{
    size_t guard = guard_size(), inner = (size + guard - 1) / guard * guard;
    buffer b = {NULL, NULL, inner + 2 * guard};

    if (where == ON_HEAP) {
        CHECK(b.data = malloc(size ? size : 1));
        return b;
    }
    b.mapping = mmap(NULL, b.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(b.mapping != MAP_FAILED);
    protect(b, PROT_READ | PROT_WRITE);
    b.data = b.mapping + guard + (where == BEFORE_GUARD ? inner - size : 0);
    return b;
}

buffer buffer_of(const char *bytes, size_t size, placement where)
{
    buffer b = buffer_new(size, where);

    memcpy(b.data, bytes, size);
    if (b.mapping)
        protect(b, PROT_READ);
    return b;
}

void buffer_free(buffer b)
{
    if (b.mapping)
        CHECK(munmap(b.mapping, b.mapped) == 0);
    else
        free(b.data);
}

uint32_t next_random(uint64_t *seed)
{
    /* Knuth's 64-bit linear congruence, of which only the high half is used. */
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*seed >> 32);
}

/* A few literals, then a copy: near or far, and mostly short. */
static void fill_mixed(char *out, size_t len, uint64_t seed)
{
    for (size_t at = 0; at < len;) {
        for (uint32_t n = 1 + next_random(&seed) % 6; n > 0 && at < len; n--)
            out[at++] = (char)next_random(&seed);

        size_t reach = next_random(&seed) % 2 ? 40 : 4200;
        size_t offset = 1 + next_random(&seed) % (at < reach ? at : reach);
        uint32_t longest = next_random(&seed) % 16 ? 24 : 400;

        for (uint32_t n = next_random(&seed) % longest; n > 0 && at < len; n--, at++)
            out[at] = out[at - offset];
    }
}

void fill(char *out, size_t len, shape kind, uint64_t seed)
{
    size_t period = kind == ONE_BYTE ? 1 : kind == SHORT_PERIOD ? 2 + seed % 37 : len;
    uint32_t mask = kind == FOUR_LETTERS ? 3 : 255;

    if (kind == MIXED) {
        fill_mixed(out, len, seed);
        return;
    }
    for (size_t at = 0; at < len; at++)
        out[at] = at < period ? (char)(next_random(&seed) & mask) : out[at - period];
}

void make_hole(char *page, uint16_t lower, uint16_t upper)
{
    memcpy(page + 12, (uint16_t[]){lower, upper}, 4);
    memset(page + lower, 0, (size_t)(upper - lower));
}

int32_t fill_rows(char *page, size_t size, shape kind, uint64_t seed)
{
    enum { HEADER = 24 };
    /* As in an index, or in a table. */
    size_t regular = next_random(&seed) % 3 ? 32 : 16, lower = HEADER, upper = size;
    size_t spread = 1 + (size / 8 >> next_random(&seed) % 12), spare = next_random(&seed) % (size / 4);

    fill(page, size, kind, seed);
    for (uint32_t row = 1;; row++) {
        size_t len = regular + next_random(&seed) % spread, room = (len + 7) / 8 * 8;
        /* A table's row starts with xmin, xmax, its ctid, two masks and t_hoff. */
        uint32_t words[] = {700 + row / 9, 0, 0, 0, row | 3 << 16, 0x180902, 5000 + row, seed >> 60};

        if (lower + 4 + spare + room > upper)
            break;
        upper -= room;
        memcpy(page + upper, words + (32 - regular) / 4, regular);
        memset(page + upper + len, 0, room - len);
        memcpy(page + lower, &(uint32_t){(uint32_t)(upper | 1 << 15 | len << 17)}, 4);
        lower += 4;
    }
    memset(page, 0, HEADER);
    memcpy(page + 16, (uint16_t[]){(uint16_t)size, (uint16_t)(size | 4)}, 4);
    make_hole(page, (uint16_t)lower, (uint16_t)upper);
    if (next_random(&seed) % 3 == 0)
        return (int32_t)size;
    memmove(page + lower, page + upper, size - upper);
    return (int32_t)(size - (upper - lower));
}

bool is_columnar(const char *image, int32_t len)
{
    return len >= 3 && memcmp(image, "\1\0\0", 3) == 0;
}
