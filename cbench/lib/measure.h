/* A fixed amount of work, and the CPU time that it takes. */
#ifndef CBENCH_MEASURE_H
#define CBENCH_MEASURE_H

#include <stdbool.h>
#include <stddef.h>

/* The command line that every benchmark takes. */
typedef struct {
    size_t work;      /* bytes of raw data for each measurement */
    bool blocks;      /* the files are 8 KB blocks, not records */
    const char *only; /* measure only the seeded sets whose name holds this; NULL for all */
    char **files;
    int file_count;
} options;

/* Exits with the usage, under the line `about`, for --help or a bad option. */
options parse_options(int argc, char **argv, const char *about);

/* Seconds of CPU, from getrusage. Their sum is exact; the kernel samples how it divides. */
typedef struct {
    double user;
    double system;
} cpu_time;

/* How many passes over `bytes` bytes make up the work. At least one. */
size_t passes_for(const options *opts, size_t bytes);

/* Times `passes` calls of `pass`. Call it once before, to verify it and to fault its memory in. */
cpu_time measure(void (*pass)(void *context), void *context, size_t passes);

double megabytes_per_second(size_t bytes, cpu_time time);

/* Prints the message and exits with status 1. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed memory, or fail(). */
void *allocate(size_t size);

#endif
