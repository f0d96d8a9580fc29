/* Marks a program that holds the archives' decoder, as compat.c marks one that holds the drop-in. */
#include <stdint.h>

__attribute__((used, section(".note.pglzx"), aligned(4))) static const struct {
    uint32_t owner_size, description_size, type;
    char owner[sizeof("pglzx-decoder")];
} note = {sizeof(note.owner), 0, 1, "pglzx-decoder"};
