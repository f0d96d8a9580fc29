/*
 * The released ABI. This compiles only against a header that keeps it, and succeeds only on a
 * library that does:
 *
 *     abi_baseline LIBRARY
 *
 * A line here never changes. A release adds lines for what is new in it.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pglzx.h>
#include <stdio.h>

#define SONAME "libpglzx.so.0"

#define SAME_TYPE(expression, type) __builtin_types_compatible_p(__typeof__(expression), type)
#define CONSTANT(name, value) _Static_assert((name) == (value), #name " changed")
#define FIELD(parent, name, type, offset) \
    _Static_assert(SAME_TYPE(((parent *)0)->name, type) && offsetof(parent, name) == (offset), \
                   #parent "." #name " changed")

CONSTANT(PGLZX_LEVEL_STOCK, 0);
CONSTANT(PGLZX_LEVEL_FAST, 1);
CONSTANT(PGLZX_LEVEL_BALANCED, 2);
CONSTANT(PGLZX_LEVEL_MAX, 3);
CONSTANT(PGLZX_MAX_OUTPUT(100), 104);
CONSTANT(PGLZX_DELTA_MAX_LEN, 65535);
CONSTANT(PGLZX_DELTA_OVERHEAD, 6);
CONSTANT(PGLZX_DELTA_CHECKED_OVERHEAD, 15);

CONSTANT(sizeof(pglzx_strategy), 24);
FIELD(pglzx_strategy, min_input_size, int32_t, 0);
FIELD(pglzx_strategy, max_input_size, int32_t, 4);
FIELD(pglzx_strategy, min_comp_rate, int32_t, 8);
FIELD(pglzx_strategy, first_success_by, int32_t, 12);
FIELD(pglzx_strategy, match_size_good, int32_t, 16);
FIELD(pglzx_strategy, match_size_drop, int32_t, 20);

CONSTANT(sizeof(pglzx_hole), 4);
FIELD(pglzx_hole, offset, uint16_t, 0);
FIELD(pglzx_hole, length, uint16_t, 2);

CONSTANT(sizeof(pglzx_page), 2 * sizeof(char *));
FIELD(pglzx_page, data, const char *, 0);
FIELD(pglzx_page, standard, bool, sizeof(char *));

CONSTANT(PGLZX_CHECKED, 1);
CONSTANT(PGLZX_PARTIAL, 2);
CONSTANT(PGLZX_MAX_PAGE_SIZE, 65536);
CONSTANT(PGLZX_DIFF_OVERHEAD, 20);
CONSTANT(PGLZX_ERROR_REFUSED, -2);
CONSTANT(PGLZX_ERROR_BAD_ARGUMENT, -3);
CONSTANT(PGLZX_ERROR_BAD_OPTIONS, -4);
CONSTANT(PGLZX_ERROR_OVERLAP, -5);
CONSTANT(PGLZX_ERROR_TOO_LARGE, -6);
CONSTANT(PGLZX_ERROR_DST_TOO_SMALL, -7);
CONSTANT(PGLZX_ERROR_WORKSPACE_TOO_SMALL, -8);
CONSTANT(PGLZX_ERROR_TRUNCATED, -9);
CONSTANT(PGLZX_ERROR_CORRUPT, -10);
CONSTANT(PGLZX_ERROR_UNKNOWN_FORMAT, -11);
CONSTANT(PGLZX_ERROR_NOT_CHECKED, -12);
CONSTANT(PGLZX_ERROR_WRONG_BASE, -13);
CONSTANT(PGLZX_ERROR_ALREADY_APPLIED, -14);

/* Fields may follow these, but the library must then still take this size. */
FIELD(pglzx_options, size, size_t, 0);
FIELD(pglzx_options, level, int, sizeof(size_t));
FIELD(pglzx_options, flags, uint32_t, sizeof(size_t) + 4);
FIELD(pglzx_options, strategy, const pglzx_strategy *, sizeof(size_t) + 8);
FIELD(pglzx_options, workspace, void *, 2 * sizeof(size_t) + 8);
FIELD(pglzx_options, workspace_size, size_t, 3 * sizeof(size_t) + 8);

CONSTANT(sizeof(pglzx_stream), 4608);
CONSTANT(_Alignof(pglzx_stream), _Alignof(uint64_t));

typedef const char *in;
typedef char *out;
typedef int32_t i32;
typedef const pglzx_strategy *strategy;

static void *library;
static int failures;

static void find(const char *name, const char *version)
{
    if (!dlvsym(library, name, version) || !dlsym(library, name)) {
        fprintf(stderr, "%s@@%s is gone\n", name, version);
        failures++;
    }
}

#define SYMBOL(name, ...) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), __VA_ARGS__), #name " changed"); \
    find(#name, version)

static void release_0_1(const char *version)
{
    SYMBOL(pglzx_strategy_default, pglzx_strategy);
    SYMBOL(pglzx_strategy_always, pglzx_strategy);
    SYMBOL(pglzx_compress, i32(in, i32, out, strategy, int));
    SYMBOL(pglzx_decompress, i32(in, i32, out, i32, bool));
    SYMBOL(pglzx_maximum_compressed_size, i32(i32, i32));
    SYMBOL(pglzx_workspace_size, i32(i32, int));
    SYMBOL(pglzx_compress_with_workspace, i32(in, i32, out, strategy, int, void *, size_t));

    SYMBOL(pglzx_delta_encode, i32(in, i32, in, i32, out, i32));
    SYMBOL(pglzx_delta_decode, i32(in, i32, in, i32, out, i32));
    SYMBOL(pglzx_delta_encode_checked, i32(in, i32, in, i32, out, i32));
    SYMBOL(pglzx_delta_decode_checked, i32(in, i32, in, i32, out, i32));
    SYMBOL(pglzx_delta_target_len, i32(in, i32));

    SYMBOL(pglzx_page_compress, i32(in, i32, bool, out, pglzx_hole *, bool *, strategy, int));
    SYMBOL(pglzx_page_restore, i32(in, i32, const pglzx_hole *, bool, out, i32));
    SYMBOL(pglzx_pages_workspace_size, i32(i32, i32, int));
    SYMBOL(pglzx_pages_compress, i32(const pglzx_page *, i32, i32, out, pglzx_hole *, bool *,
                                     strategy, int, void *, size_t));
    SYMBOL(pglzx_pages_restore, i32(in, i32, const pglzx_hole *, bool, out, i32, i32));

    SYMBOL(pglzx_version, const char *(void));
    SYMBOL(pglzx_version_number, i32(void));
    SYMBOL(pglzx_backend, const char *(void));
}

static void release_0_2(const char *version)
{
    typedef const void *from;
    typedef void *to;
    typedef const pglzx_options *options;

    SYMBOL(pglzx_error_name, const char *(ptrdiff_t));
    SYMBOL(pglzx_workspace_bound, ptrdiff_t(size_t, int));

    SYMBOL(pglzx_encode, ptrdiff_t(from, size_t, to, size_t, options));
    SYMBOL(pglzx_decode, ptrdiff_t(from, size_t, to, size_t, options));
    SYMBOL(pglzx_maximum_raw_size, size_t(size_t));

    SYMBOL(pglzx_standard_hole, pglzx_hole(from, size_t));
    SYMBOL(pglzx_image_encode, ptrdiff_t(from, size_t, pglzx_hole, to, size_t, options));
    SYMBOL(pglzx_image_decode, ptrdiff_t(from, size_t, pglzx_hole, to, size_t, options));

    SYMBOL(pglzx_diff, ptrdiff_t(from, size_t, from, size_t, to, size_t, options));
    SYMBOL(pglzx_patch, ptrdiff_t(from, size_t, from, size_t, to, size_t, options));
    SYMBOL(pglzx_patch_size, ptrdiff_t(from, size_t));

    SYMBOL(pglzx_stream_init, ptrdiff_t(pglzx_stream *, size_t, options));
    SYMBOL(pglzx_stream_decode, ptrdiff_t(pglzx_stream *, from, size_t, size_t *, to, size_t));
    SYMBOL(pglzx_stream_finish, ptrdiff_t(const pglzx_stream *));

    SYMBOL(pglzx_columnar_encode, i32(in, i32, out, i32, int));
    SYMBOL(pglzx_columnar_decode, i32(in, i32, out, i32));
}

int main(int argc, char **argv)
{
    if (argc != 2 || !(library = dlopen(argv[1], RTLD_NOW))) {
        fprintf(stderr, "%s\n", argc != 2 ? "usage: abi_baseline LIBRARY" : dlerror());
        return 2;
    }
    /* The loader knows a library that it has loaded by its soname. */
    if (dlopen(SONAME, RTLD_NOW | RTLD_NOLOAD) != library) {
        fprintf(stderr, "the soname " SONAME " is gone\n");
        failures++;
    }
    release_0_1("PGLZX_0.1");
    release_0_2("PGLZX_0.2");
    return failures != 0;
}
