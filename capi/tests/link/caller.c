/* Uses each symbol of pg_lzcompress.h, as a program or, with -Dmain=run, as a module. */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct PGLZ_Strategy PGLZ_Strategy;
extern const PGLZ_Strategy *const PGLZ_strategy_default, *const PGLZ_strategy_always;
int32_t pglz_compress(const char *, int32_t, char *, const PGLZ_Strategy *);
int32_t pglz_decompress(const char *, int32_t, char *, int32_t, bool);
int32_t pglz_maximum_compressed_size(int32_t, int32_t);

#ifdef BY_ADDRESS
/* A linker resolves a function's address by other rules than a call. */
static __typeof__(pglz_compress) *volatile compress = pglz_compress;
#else
#define compress pglz_compress
#endif

int main(void)
{
    char raw[20] = {0}, stream[24], back[20];

    /* Only one of the strategies takes so short a value. */
    return compress(raw, 20, stream, PGLZ_strategy_default) != -1 ||
           compress(raw, 20, stream, PGLZ_strategy_always) != 5 ||
           pglz_maximum_compressed_size(20, 5) != 5 ||
           pglz_decompress(stream, 5, back, 20, true) != 20 || memcmp(raw, back, 20) != 0;
}
