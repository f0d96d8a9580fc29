/*
 * The drop-in: every symbol of PostgreSQL's pg_lzcompress.o (12 and later), at level stock.
 *
 * They share one object file, so that a linker which takes one of them from here takes them all,
 * and never has a reason to load PostgreSQL's beside it.
 */
#include "pglzx.h"

/*
 * Marks the program or module that this object went into, for `readelf -n`. Unlike a symbol, an ELF
 * note survives strip, --gc-sections and a version script.
 */
#define NOTE_OWNER "pglzx-drop-in"
__attribute__((used, section(".note.pglzx"), aligned(4))) static const struct {
    uint32_t owner_size, description_size, type;
    char owner[sizeof(NOTE_OWNER)];
} note = {sizeof(NOTE_OWNER), 0, 1, NOTE_OWNER};

/* A module may get its host's strategies in place of these, which have the same values. */
const pglzx_strategy *const PGLZ_strategy_default = &pglzx_strategy_default;
const pglzx_strategy *const PGLZ_strategy_always = &pglzx_strategy_always;

/* Exported, but a module's own calls come here even if its host exports the same names. */
#pragma GCC visibility push(protected)

int32_t pglz_compress(const char *source, int32_t slen, char *dest, const pglzx_strategy *strategy)
{
    return pglzx_compress(source, slen, dest, strategy, PGLZX_LEVEL_STOCK);
}

int32_t pglz_decompress(const char *source, int32_t slen, char *dest, int32_t rawsize,
                        bool check_complete)
{
    /* PostgreSQL never looks at an empty buffer's pointer, so it takes NULL there. */
    char none[2] = {0};

    return pglzx_decompress(slen ? source : &none[0], slen, rawsize ? dest : &none[1], rawsize,
                            check_complete);
}

int32_t pglz_maximum_compressed_size(int32_t rawsize, int32_t total_compressed_size)
{
    return pglzx_maximum_compressed_size(rawsize, total_compressed_size);
}

#pragma GCC visibility pop
