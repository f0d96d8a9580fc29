/*-------------------------------------------------------------------------
 *
 * pglzx_level.h
 *	  The settings that choose a pglz level, and where they apply.
 *
 * Portions Copyright (c) 1996-2026, PostgreSQL Global Development Group
 *
 * src/include/access/pglzx_level.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef PGLZX_LEVEL_H
#define PGLZX_LEVEL_H

#include "common/pg_lzcompress.h"
#include "utils/guc.h"
#include "utils/relcache.h"

extern PGDLLIMPORT const struct config_enum_entry pglzx_toast_level_options[];
extern PGDLLIMPORT const struct config_enum_entry pglzx_wal_level_options[];

extern PGLZ_Level toast_pglz_level(Relation rel, int attribute, Datum value);

struct EState;
struct IndexInfo;
extern void index_shrink_keys(Relation index, Relation heap,
							  struct IndexInfo *indexInfo,
							  struct EState *estate,
							  Datum *values, const bool *isnull);

#endif							/* PGLZX_LEVEL_H */
