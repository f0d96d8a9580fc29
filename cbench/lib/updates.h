/* Old and new rows of typical UPDATEs, of the same kinds as in testkit/src/updates.rs. */
#ifndef CBENCH_UPDATES_H
#define CBENCH_UPDATES_H

#include "records.h"

typedef struct workload workload;
typedef struct pair_builder pair_builder;

struct workload {
    const char *name;
    void (*make)(pair_builder *pair, const workload *kind);
    /* For tiny fields: how many, and what happens to each group of `run` in turn. */
    int fields, run;
    const char *edits; /* 'k' keeps a field, 'c' changes it, 'n' sets it to NULL */
};

/* The workloads of the server benchmark. */
extern const workload workloads[];
extern const size_t workload_count;

/* Two to four edits of 8 bytes in a row of 1 to 8 KB. */
extern const workload scattered_edits;

/* `count` pairs, the same on every run: an old row, then its new row. */
records generate_updates(const workload *kind, size_t count);

#endif
