/* Eight threads at once, from the process's first call on, get the answers of one thread. */
#include "lib/support.h"

#include <pthread.h>
#include <string.h>

int32_t pglz_compress(const char *src, int32_t slen, char *dst, const pglzx_strategy *strategy);
int32_t pglz_decompress(const char *src, int32_t slen, char *dst, int32_t rawsize, bool complete);

enum { THREADS = 8, ROUNDS = 40 };

static pthread_barrier_t start;

static uint64_t digest(uint64_t sum, const char *bytes, int32_t len)
{
    CHECK(len > 0);
    for (int32_t i = 0; i < len; i++)
        sum = sum * 31 + (unsigned char)bytes[i];
    return sum;
}

/* Makes every kind of call on data of its own, and returns a digest of all that was written. */
static uint64_t work(uint64_t seed)
{
    char raw[BLOCK], out[PGLZX_MAX_OUTPUT(BLOCK)], back[BLOCK];
    uint64_t sum = 0;

    for (int round = 0; round < ROUNDS; round++) {
        pglzx_hole hole;
        bool compressed;
        int32_t len;

        fill(raw, BLOCK, MIXED, next_random(&seed));
        make_hole(raw, 200, 1000);

        len = pglz_compress(raw, BLOCK, out, NULL);
        sum = digest(sum, out, len);
        sum = digest(sum, back, pglz_decompress(out, len, back, BLOCK, true));

        len = pglzx_compress(raw, BLOCK, out, NULL, round % LEVEL_COUNT);
        sum = digest(sum, out, len);
        CHECK_EQUAL(pglzx_decompress(out, len, back, BLOCK, true), BLOCK);
        CHECK(memcmp(back, raw, BLOCK) == 0);

        len = pglzx_page_compress(raw, BLOCK, true, out, &hole, &compressed, NULL, round % 3);
        sum = digest(sum, out, len);
        sum = digest(sum, back, pglzx_page_restore(out, len, &hole, compressed, back, BLOCK));

        len = pglzx_delta_encode_checked(raw, 2000, raw + 150, 2000, out, BLOCK);
        sum = digest(sum, out, len);
        sum = digest(sum, back, pglzx_delta_decode(raw, 2000, out, len, back, BLOCK));

        int32_t raw_len = fill_rows(raw, BLOCK, MIXED, next_random(&seed));

        len = pglzx_columnar_encode(raw, raw_len, out, BLOCK, round % LEVEL_COUNT);
        sum = digest(sum, out, len);
        CHECK_EQUAL(pglzx_columnar_decode(out, len, back, raw_len), raw_len);
        CHECK(memcmp(back, raw, (size_t)raw_len) == 0);
    }
    return sum;
}

static void *thread_main(void *argument)
{
    uint64_t *seed_then_digest = argument;

    pthread_barrier_wait(&start);
    *seed_then_digest = work(*seed_then_digest);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    uint64_t slots[THREADS];

    CHECK(pthread_barrier_init(&start, NULL, THREADS) == 0);
    for (size_t i = 0; i < THREADS; i++) {
        slots[i] = i;
        CHECK(pthread_create(&threads[i], NULL, thread_main, &slots[i]) == 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    for (size_t i = 0; i < THREADS; i++)
        CHECK(slots[i] == work(i));
    return 0;
}
