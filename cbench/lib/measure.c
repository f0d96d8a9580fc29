#include "measure.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { MEGABYTE = 1000 * 1000, DEFAULT_MEGABYTES = 16, MOST_MEGABYTES = 4000 };

static _Noreturn void usage(const char *about, int status)
{
    fprintf(status ? stderr : stdout,
            "%s\n\n"
            "  --megabytes N  raw data for each measurement, in whole passes (default %d)\n"
            "  --only TEXT    only the seeded sets whose name holds TEXT\n"
            "  --blocks       cut each FILE into 8 KB blocks, as for a table's or an index's file\n"
            "  FILE...        records: a little-endian uint32 length, then that many bytes.\n"
            "                 With no file, the data is seeded.\n",
            about, DEFAULT_MEGABYTES);
    exit(status);
}

static size_t parse_megabytes(const char *text)
{
    char *end;
    long megabytes = strtol(text, &end, 10);

    if (*end || megabytes < 1 || megabytes > MOST_MEGABYTES)
        fail("--megabytes takes a number from 1 to %d, not \"%s\"", MOST_MEGABYTES, text);
    return (size_t)megabytes * MEGABYTE;
}

options parse_options(int argc, char **argv, const char *about)
{
    static const struct option known[] = {
        {"megabytes", required_argument, NULL, 'm'},
        {"only", required_argument, NULL, 'o'},
        {"blocks", no_argument, NULL, 'b'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    options opts = {.work = DEFAULT_MEGABYTES * MEGABYTE};

    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option == 'm')
            opts.work = parse_megabytes(optarg);
        else if (option == 'o')
            opts.only = optarg;
        else if (option == 'b')
            opts.blocks = true;
        else
            usage(about, option == 'h' ? 0 : 2);
    }
    opts.files = argv + optind;
    opts.file_count = argc - optind;
    return opts;
}

size_t passes_for(const options *opts, size_t bytes)
{
    size_t passes = (opts->work + bytes / 2) / bytes;

    return passes ? passes : 1;
}

static double seconds_between(struct timeval start, struct timeval end)
{
    return (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_usec - start.tv_usec) / 1e6;
}

static struct rusage usage_so_far(void)
{
    struct rusage now;

    if (getrusage(RUSAGE_SELF, &now) != 0)
        fail("getrusage failed");
    return now;
}

cpu_time measure(void (*pass)(void *context), void *context, size_t passes)
{
    struct rusage start = usage_so_far();

    while (passes--)
        pass(context);

    struct rusage end = usage_so_far();

    return (cpu_time){seconds_between(start.ru_utime, end.ru_utime),
                      seconds_between(start.ru_stime, end.ru_stime)};
}

double megabytes_per_second(size_t bytes, cpu_time time)
{
    return (double)bytes / MEGABYTE / (time.user + time.system);
}

void fail(const char *format, ...)
{
    va_list args;

    fflush(stdout);
    fputs("cbench: ", stderr);
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
    exit(1);
}

void *allocate(size_t size)
{
    void *memory = calloc(size ? size : 1, 1);

    if (!memory)
        fail("out of memory for %zu bytes", size);
    return memory;
}
