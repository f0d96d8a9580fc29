/*-------------------------------------------------------------------------
 *
 * pglzx_level.c
 *	  The settings that choose a pglz level, and where they apply.
 *
 * Portions Copyright (c) 1996-2026, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/access/common/pglzx_level.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/pglzx_level.h"
#include "catalog/catalog.h"
#include "utils/rel.h"

/* GUC parameters */
int			pglzx_toast_compression_level = PGLZ_LEVEL_STOCK;
int			pglzx_wal_compression_level = PGLZ_LEVEL_BALANCED;

const struct config_enum_entry pglzx_toast_level_options[] = {
	{"stock", PGLZ_LEVEL_STOCK, false},
	{"fast", PGLZ_LEVEL_FAST, false},
	{"balanced", PGLZ_LEVEL_BALANCED, false},
	{"max", PGLZ_LEVEL_MAX, false},
	{NULL, 0, false}
};

/* No "max": it allocates, and pages are compressed in a critical section. */
const struct config_enum_entry pglzx_wal_level_options[] = {
	{"stock", PGLZ_LEVEL_STOCK, false},
	{"fast", PGLZ_LEVEL_FAST, false},
	{"balanced", PGLZ_LEVEL_BALANCED, false},
	{NULL, 0, false}
};

/*
 * Choose the pglz level for the values of a relation.
 *
 * Some catalogs have no TOAST table, so the compressed size decides whether a
 * row is accepted.  That must not depend on a setting, or a dump might fail
 * to restore.  The same goes for the transient heap of a catalog that is
 * being rewritten.
 */
PGLZ_Level
toast_pglz_level(Relation rel)
{
	Oid			rewritten = rel->rd_rel->relrewrite;

	if (IsCatalogRelation(rel) ||
		(OidIsValid(rewritten) && IsCatalogRelationOid(rewritten)))
		return PGLZ_LEVEL_STOCK;

	return pglzx_toast_compression_level;
}
