/* What the C tests share: checks, guarded buffers and seeded data. */
#ifndef PGLZX_TESTS_SUPPORT_H
#define PGLZX_TESTS_SUPPORT_H

#include <pglzx.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Ends the test with a message unless the condition holds. */
#define CHECK(condition) check_equal(!!(condition), 1, #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(got, wanted) check_equal(got, wanted, #got, __FILE__, __LINE__)
void check_equal(long long got, long long wanted, const char *what, const char *file, int line);

enum { LEVEL_COUNT = PGLZX_LEVEL_MAX + 1, BLOCK = 8192, MIN_BLOCK = 1024, MAX_BLOCK = 32768 };
extern const char *const level_names[LEVEL_COUNT];

/*
 * Where a buffer lies. The first two have an inaccessible page on each side, and touch one of them.
 * The last comes from malloc, so that valgrind sees both its ends and which bytes were written.
 */
typedef enum { AFTER_GUARD, BEFORE_GUARD, ON_HEAP, PLACEMENT_COUNT } placement;

typedef struct {
    char *data;
    char *mapping; /* NULL on the heap */
    size_t mapped;
} buffer;

buffer buffer_new(size_t size, placement where);
/* A copy of `bytes`, which is read-only unless it is on the heap. */
buffer buffer_of(const char *bytes, size_t size, placement where);
void buffer_free(buffer b);

uint32_t next_random(uint64_t *seed);

typedef enum { MIXED, ONE_BYTE, SHORT_PERIOD, FOUR_LETTERS, NOISE, SHAPE_COUNT } shape;
void fill(char *out, size_t len, shape kind, uint64_t seed);

/* Writes pd_lower and pd_upper, and zeroes what lies between them. */
void make_hole(char *page, uint16_t lower, uint16_t upper);

/*
 * Writes a page of `size` bytes whose rows have a few regular columns, and then bytes of `kind`. The
 * seed chooses how wide they are, and whether the hole is cut out. Returns the length.
 */
int32_t fill_rows(char *page, size_t size, shape kind, uint64_t seed);

bool is_columnar(const char *image, int32_t len);

#endif
