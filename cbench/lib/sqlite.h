/* Real pages of another engine, from examples/sqlite_pages.py. */
#ifndef CBENCH_SQLITE_H
#define CBENCH_SQLITE_H

#include "records.h"

/*
 * Each page that one of a series of commits changed: as it was, and then as it became. A page that
 * a commit added has no earlier form, and is left out. The caller frees `items` and `storage`.
 */
records changed_sqlite_pages(const char *name, size_t page_size);

#endif
