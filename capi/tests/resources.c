/*
 * Measures the stack and the allocations of each call, on a thread with a small stack.
 *
 * It is linked with --wrap=malloc and --wrap=free. symbols.sh shows that the library has no other
 * way to get memory.
 */
#include "lib/support.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    PROMISED_STACK = 64 << 10,
    SMALL_STACK = 12 << 10,
    THREAD_OVERHEAD = 16 << 10, /* libc keeps the thread's own data on its stack */
    PAINT = 0xa5,
    PAGES = 4,
    LOWER = 0x818, /* With HOLE, it makes a page header that has no zero byte. */
    HOLE = 0x40,
    LONGEST = 300000,
};
static const int32_t lengths[] = {40, 200, 900, 3000, BLOCK, 40000, LONGEST};

static size_t allocations, frees;
static bool out_of_memory;

void *__real_malloc(size_t size);
void __real_free(void *block);

void *__wrap_malloc(size_t size)
{
    allocations++;
    return out_of_memory ? NULL : __real_malloc(size);
}

void __wrap_free(void *block)
{
    frees++;
    __real_free(block);
}

static char raw[LONGEST], out[PGLZX_MAX_OUTPUT(LONGEST)], back[LONGEST], workspace[16 << 20];
static pglzx_hole holes[PAGES];
static bool compressed;
static pglzx_strategy strategy;
static int level;
static int32_t raw_len, out_len;

static void compress(void)
{
    out_len = pglzx_compress(raw, raw_len, out, &strategy, level);
}

static void compress_with_workspace(void)
{
    out_len = pglzx_compress_with_workspace(raw, raw_len, out, &strategy, level, workspace,
                                            sizeof workspace);
}

static void decompress(void)
{
    out_len = pglzx_decompress(out, out_len, back, raw_len, true);
}

static void page_compress(void)
{
    out_len = pglzx_page_compress(raw, BLOCK, true, out, holes, &compressed, &strategy, level);
}

static void page_restore(void)
{
    out_len = pglzx_page_restore(out, out_len, holes, compressed, back, BLOCK);
}

static void pages_compress(void)
{
    pglzx_page pages[PAGES] = {{raw, true}, {raw, false}, {raw, true}, {raw, false}};

    out_len = pglzx_pages_compress(pages, PAGES, BLOCK, out, holes, &compressed, &strategy, level,
                                   workspace, sizeof workspace);
}

static void pages_restore(void)
{
    out_len = pglzx_pages_restore(out, out_len, holes, compressed, back, PAGES, BLOCK);
}

static int32_t row_len(void)
{
    return raw_len < PGLZX_DELTA_MAX_LEN ? raw_len : PGLZX_DELTA_MAX_LEN;
}

static void delta_encode(void)
{
    out_len = pglzx_delta_encode_checked(raw, row_len(), raw + 9, row_len(), out, LONGEST);
}

static void delta_decode(void)
{
    out_len = pglzx_delta_decode_checked(raw, row_len(), out, out_len, back, LONGEST);
}

static const pglzx_options *options_for(size_t len)
{
    static pglzx_options options = PGLZX_OPTIONS_INIT;

    options.level = level;
    options.flags = PGLZX_CHECKED;
    options.strategy = &strategy;
    options.workspace = workspace + 1;
    options.workspace_size = (size_t)pglzx_workspace_bound(len, level);
    return &options;
}

static void encode(void)
{
    size_t len = (size_t)raw_len;

    out_len = (int32_t)pglzx_encode(raw, len, out, len, options_for(len));
}

static void stream_decode(void)
{
    static pglzx_stream stream;
    size_t used, len = (size_t)out_len;

    pglzx_stream_init(&stream, (size_t)raw_len, NULL);
    pglzx_stream_decode(&stream, out, len / 2, &used, back, LONGEST);
    pglzx_stream_decode(&stream, out + used, len - used, &used, back, LONGEST);
    CHECK_EQUAL(pglzx_stream_finish(&stream), raw_len);
}

static void decode(void)
{
    out_len = (int32_t)pglzx_decode(out, (size_t)out_len, back, (size_t)raw_len, NULL);
}

static void image_encode(void)
{
    holes[0] = pglzx_standard_hole(raw, BLOCK);
    out_len = (int32_t)pglzx_image_encode(raw, BLOCK, holes[0], out, BLOCK, options_for(BLOCK));
}

static void image_decode(void)
{
    out_len = (int32_t)pglzx_image_decode(out, (size_t)out_len, holes[0], back, BLOCK, NULL);
}

static void diff(void)
{
    size_t len = (size_t)row_len();

    out_len = (int32_t)pglzx_diff(raw, len, raw + 9, len, out, LONGEST, options_for(len));
}

static void patch_in_place(void)
{
    size_t len = (size_t)row_len();

    memcpy(back, raw, len);
    CHECK_EQUAL(pglzx_patch(back, len, out, (size_t)out_len, back, len, options_for(len)), len);
}

static void patch_in_place_on_stack(void)
{
    size_t len = (size_t)row_len();

    memcpy(back, raw, len);
    CHECK_EQUAL(pglzx_patch(back, len, out, (size_t)out_len, back, len, NULL),
                len <= 32 << 10 ? (ptrdiff_t)len : PGLZX_ERROR_WORKSPACE_TOO_SMALL);
}

static void columnar_encode(void)
{
    out_len = pglzx_columnar_encode(raw, raw_len, out, sizeof out, level);
}

static void columnar_decode(void)
{
    CHECK_EQUAL(pglzx_columnar_decode(out, out_len, back, raw_len), raw_len);
}

typedef struct {
    const char *name;
    void (*call)(void);
    size_t promised;
    size_t deepest[LEVEL_COUNT];
} probe;

/* Each call that decodes reads what the call before it wrote. */
static probe probes[] = {
    {"pglzx_compress", compress, PROMISED_STACK, {0}},
    {"pglzx_compress_with_workspace", compress_with_workspace, SMALL_STACK, {0}},
    {"pglzx_decompress", decompress, SMALL_STACK, {0}},
    {"pglzx_page_compress", page_compress, PROMISED_STACK, {0}},
    {"pglzx_page_restore", page_restore, SMALL_STACK, {0}},
    {"pglzx_pages_compress", pages_compress, SMALL_STACK, {0}},
    {"pglzx_pages_restore", pages_restore, SMALL_STACK, {0}},
    {"pglzx_delta_encode_checked", delta_encode, PROMISED_STACK, {0}},
    {"pglzx_delta_decode_checked", delta_decode, SMALL_STACK, {0}},
    {"pglzx_encode", encode, SMALL_STACK, {0}},
    {"pglzx_stream_decode", stream_decode, SMALL_STACK, {0}},
    {"pglzx_decode", decode, SMALL_STACK, {0}},
    {"pglzx_image_encode", image_encode, SMALL_STACK, {0}},
    {"pglzx_image_decode", image_decode, SMALL_STACK, {0}},
    {"pglzx_diff", diff, SMALL_STACK, {0}},
    {"pglzx_patch", patch_in_place, SMALL_STACK, {0}},
    {"pglzx_patch, no workspace", patch_in_place_on_stack, PROMISED_STACK, {0}},
    /* measure_columnar takes the last two. */
    {"pglzx_columnar_encode", columnar_encode, PROMISED_STACK, {0}},
    {"pglzx_columnar_decode", columnar_decode, PROMISED_STACK, {0}},
};

static const char *stack_at_call;

static void *thread_main(void *argument)
{
    stack_at_call = __builtin_frame_address(0);
    ((const probe *)argument)->call();
    return NULL;
}

/* Runs the call on a painted stack that ends at a guard page, and returns how much was touched. */
static size_t stack_used(probe *p)
{
    size_t small = PROMISED_STACK + THREAD_OVERHEAD, least = (size_t)sysconf(_SC_THREAD_STACK_MIN);
    size_t size = small > least ? small : least;
    buffer stack = buffer_new(size, AFTER_GUARD);
    const char *lowest = memset(stack.data, PAINT, size);
    pthread_attr_t attributes;
    pthread_t thread;

    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstack(&attributes, stack.data, size) == 0);
    CHECK(pthread_create(&thread, &attributes, thread_main, p) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(pthread_attr_destroy(&attributes) == 0);
    while ((unsigned char)*lowest == PAINT)
        lowest++;

    size_t used = (size_t)(stack_at_call - lowest);

    buffer_free(stack);
    return used;
}

static void measure(probe *p)
{
    if (level == PGLZX_LEVEL_MAX && (p->call == page_compress || p->call == page_restore))
        return;
    allocations = frees = 0;

    size_t used = stack_used(p);

    CHECK(out_len > 0);
    CHECK_EQUAL(allocations, level == PGLZX_LEVEL_MAX && p->call == compress);
    CHECK_EQUAL(frees, allocations);
    if (used > p->deepest[level])
        p->deepest[level] = used;
}

/*
 * Measures level `from` on input that it hands over, and that level `to` compresses in the end. The
 * proof that it did is a stream of exactly that level's bytes.
 */
static void measure_hand_over(probe *p, int from, int to)
{
    static char expected[PAGES * BLOCK];
    int32_t total = p->call == pages_compress ? PAGES * BLOCK - 2 * HOLE
                    : p->call == page_compress || p->call == image_encode ? BLOCK - HOLE
                                                                          : BLOCK;

    raw_len = BLOCK;
    strategy = pglzx_strategy_always;
    level = to;
    p->call();
    CHECK(out_len > 0 && out_len < total * 3 / 4);
    memcpy(expected, out, (size_t)out_len);

    int32_t expected_len = out_len;

    /* `fast` hands over when it just misses the rate, so ask for what `to` only just saves. */
    level = from;
    if (from == PGLZX_LEVEL_FAST) {
        p->call();
        CHECK(out_len > expected_len);
        strategy.min_comp_rate = 99 - 100 * expected_len / total;
    }
    measure(p);
    CHECK_EQUAL(out_len, expected_len);
    CHECK(memcmp(out, expected, (size_t)out_len) == 0);
}

/* `balanced` hands four letters in random order to `stock`, unless it meets a zero early on. */
static void measure_hand_overs(probe *p)
{
    fill(raw, BLOCK, MIXED, 0);
    make_hole(raw, LOWER, LOWER + HOLE);
    measure_hand_over(p, PGLZX_LEVEL_FAST, PGLZX_LEVEL_BALANCED);

    fill(raw, BLOCK, FOUR_LETTERS, 0);
    for (int i = 0; i < BLOCK; i++)
        raw[i] = (char)('a' + raw[i]);
    make_hole(raw, LOWER, LOWER + HOLE);
    measure_hand_over(p, PGLZX_LEVEL_BALANCED, PGLZX_LEVEL_STOCK);
    measure_hand_over(p, PGLZX_LEVEL_FAST, PGLZX_LEVEL_STOCK); /* by way of `balanced` */
}

/* Pages of each BLCKSZ, with rows of many widths. */
static void measure_columnar(size_t size)
{
    int images = 0;

    for (int page = 0; page < 12 * SHAPE_COUNT; page++) {
        raw_len = fill_rows(raw, size, (shape)(page % SHAPE_COUNT), (uint64_t)page);
        for (level = 0; level < LEVEL_COUNT; level++) {
            measure(&probes[COUNT(probes) - 2]);
            measure(&probes[COUNT(probes) - 1]);
        }
        images += is_columnar(out, out_len);
    }
    CHECK(images > 6 * SHAPE_COUNT);
}

static void report_and_check_stack(void)
{
    printf("%-30s", "bytes of stack");
    for (level = 0; level < LEVEL_COUNT; level++)
        printf("%9s", level_names[level]);
    for (const probe *p = probes; p < probes + COUNT(probes); p++) {
        printf("\n%-30s", p->name);
        for (level = 0; level < LEVEL_COUNT; level++) {
            printf(p->deepest[level] ? "%9zu" : "        -", p->deepest[level]);
            CHECK(p->deepest[level] <= p->promised);
        }
    }
    printf("\n");
}

int main(void)
{
    strategy = pglzx_strategy_always;
    for (shape kind = 0; kind < NOISE; kind++) {
        fill(raw, LONGEST, kind, 0);
        make_hole(raw, 24, 100);
        for (size_t i = 0; i < COUNT(lengths); i++) {
            raw_len = lengths[i];
            for (level = 0; level < LEVEL_COUNT; level++)
                for (probe *p = probes; p < probes + COUNT(probes); p++)
                    measure(p);
        }
    }
    for (probe *p = probes; p < probes + COUNT(probes); p++)
        if (strstr(p->name, "_compress") || p->call == encode || p->call == image_encode)
            measure_hand_overs(p);
    for (size_t size = MIN_BLOCK; size <= MAX_BLOCK; size *= 2)
        measure_columnar(size);
    report_and_check_stack();

    out_of_memory = true;
    CHECK_EQUAL(pglzx_compress(raw, BLOCK, out, NULL, PGLZX_LEVEL_MAX), -1);
    return 0;
}
