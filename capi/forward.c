/*
 * Lets the archives' columnar members call the pglz codec in its own members, and hold no copy.
 *
 * No tool turns a definition into an undefined symbol. So the Makefile links this file ahead of the
 * library, where its definitions win, and then renames each outer_NAME to NAME.
 */
#include "pglzx.h"

#define FORWARD(name)                                                                              \
    __attribute__((visibility("protected"))) __typeof__(name) outer_##name;                        \
    ptrdiff_t name(const void *src, size_t src_len, void *dst, size_t dst_len,                     \
                   const pglzx_options *options)                                                   \
    {                                                                                              \
        return outer_##name(src, src_len, dst, dst_len, options);                                  \
    }

FORWARD(pglzx_encode)
FORWARD(pglzx_decode)
