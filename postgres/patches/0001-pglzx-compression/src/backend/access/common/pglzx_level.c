/*-------------------------------------------------------------------------
 *
 * pglzx_level.c
 *	  The settings that choose a pglz level, and where they apply.
 *
 * A level changes the size of a value, and heap and index rows have limits on
 * theirs.  A setting must not get a row refused, or make an index fail to
 * rebuild.  So we keep to the stock level where the size of a value can decide
 * that, and never hand an index a key that is bigger than stock's.
 *
 * Portions Copyright (c) 1996-2026, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/access/common/pglzx_level.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "access/itup.h"
#include "access/pglzx_level.h"
#include "access/relation.h"
#include "access/sysattr.h"
#include "access/toast_internals.h"
#include "catalog/catalog.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

/* No item of a pglz stream does better than 273 bytes in 3. */
#define PGLZ_MAX_RATIO		91

/*
 * The toaster leaves a value in the row if it is no bigger than a pointer,
 * rounded up.  At no level does a value longer than this get so small.
 */
#define MAX_RAW_SIZE_KEPT_INLINE \
	((MAXALIGN(TOAST_POINTER_SIZE) - VARHDRSZ_COMPRESSED) * PGLZ_MAX_RATIO)

/* At no level does a value longer than this fit in an index row. */
#define MAX_RAW_SIZE_INDEXED	(INDEX_SIZE_MASK * PGLZ_MAX_RATIO)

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
 * Given a varlena of this type, might column i of the index store it as it
 * comes?  Hash indexes, and most of GIN and GiST, store something else.
 */
static inline bool
index_stores_type(Relation index, int i, Oid type)
{
	Form_pg_attribute stored = TupleDescAttr(index->rd_att, i);

	return stored->attlen == -1 &&
		(stored->atttypid == type ||
		 (i < IndexRelationGetNumberOfKeyAttributes(index) &&
		  stored->atttypid == index->rd_opcintype[i]));
}

/*
 * Might an index expression yield a value of this column still compressed, as
 * a cast, COALESCE or a row constructor does?
 */
static bool
expression_may_copy(Node *expr, Form_pg_attribute att)
{
	Oid			type = getBaseType(exprType(expr));
	Bitmapset  *used = NULL;
	bool		result;

	pull_varattnos(expr, 1, &used);
	result = bms_is_member(att->attnum - FirstLowInvalidHeapAttributeNumber, used) ||
		bms_is_member(InvalidAttrNumber - FirstLowInvalidHeapAttributeNumber, used);
	bms_free(used);

	return result &&
		(IsBinaryCoercible(att->atttypid, type) || type_is_rowtype(type));
}

/*
 * Might the index hold values of this column as the table compressed them?
 */
static bool
index_may_copy(Relation index, Form_pg_attribute att)
{
	int			nexprs = 0;

	for (int i = 0; i < IndexRelationGetNumberOfAttributes(index); i++)
	{
		AttrNumber	attnum = index->rd_index->indkey.values[i];
		Node	   *expr;
		bool		result;

		if (attnum != InvalidAttrNumber)
			result = attnum == att->attnum &&
				index_stores_type(index, i, att->atttypid);
		else
		{
			/* Use the cached list, since a copy for each value would pile up. */
			if (index->rd_indexprs == NIL)
				(void) RelationGetIndexExpressions(index);
			expr = list_nth(index->rd_indexprs, nexprs++);
			result = index_stores_type(index, i, exprType(expr)) &&
				expression_may_copy(expr, att);
		}
		if (result)
			return true;
	}

	return false;
}

static bool
any_index_may_copy(Relation rel, Form_pg_attribute att)
{
	List	   *indexes = RelationGetIndexList(rel);
	ListCell   *lc;
	bool		result = false;

	foreach(lc, indexes)
	{
		Relation	index = index_open(lfirst_oid(lc), AccessShareLock);

		result = index_may_copy(index, att);
		index_close(index, AccessShareLock);
		if (result)
			break;
	}
	list_free(indexes);

	return result;
}

/*
 * Choose the pglz level for a value that the toaster is about to compress.
 * "attribute" counts from zero.
 */
PGLZ_Level
toast_pglz_level(Relation rel, int attribute, Datum value)
{
	Oid			rewritten = rel->rd_rel->relrewrite;
	Relation	owner;
	bool		stock;

	/*
	 * A row is too big only if it still is with every value moved out that
	 * can be.  So the level has no say, as long as it stays away from the
	 * values that might have to remain.
	 */
	if (pglzx_toast_compression_level == PGLZ_LEVEL_STOCK ||
		!OidIsValid(rel->rd_rel->reltoastrelid) ||
		VARSIZE_ANY_EXHDR(DatumGetPointer(value)) <= MAX_RAW_SIZE_KEPT_INLINE)
		return PGLZ_LEVEL_STOCK;

	/*
	 * index_shrink_keys() lets us index a value of any level, but a server
	 * without pglzx must be able to rebuild the index too.  The transient heap
	 * of a rewrite has no indexes yet, so ask the table that it will replace,
	 * which the rewrite has locked.
	 */
	owner = OidIsValid(rewritten) ? relation_open(rewritten, NoLock) : rel;
	stock = IsCatalogRelation(owner) ||
		any_index_may_copy(owner, TupleDescAttr(rel->rd_att, attribute));
	if (owner != rel)
		relation_close(owner, NoLock);

	return stock ? PGLZ_LEVEL_STOCK : pglzx_toast_compression_level;
}

#ifdef USE_PGLZX

/*
 * Return the smaller of a pglz-compressed key and its form at the stock level.
 */
static Datum
shrink_key(Datum key)
{
	struct varlena *raw = detoast_attr((struct varlena *) DatumGetPointer(key));
	Size		size = toast_datum_size(key);
	Datum		stock;

	/* The size of an external value leaves out its length word. */
	if (VARATT_IS_EXTERNAL(DatumGetPointer(key)))
		size += VARHDRSZ;

	stock = toast_compress_datum(PointerGetDatum(raw), TOAST_PGLZ_COMPRESSION);
	pfree(raw);

	if (DatumGetPointer(stock) != NULL && VARSIZE(DatumGetPointer(stock)) <= size)
		return stock;
	return key;
}

#endif							/* USE_PGLZX */

/*
 * See that none of the values that FormIndexDatum() took from a row of "heap"
 * is bigger than at the stock level.  The replacements live in the per-tuple
 * memory context.
 *
 * An index copies a compressed key as it is.  That key may have been written
 * at any level: before the index existed, or in another table.
 *
 * A key that is smaller than stock's stays so.  It may be in the index
 * already, and fit only as it is; its row has to stay usable.
 */
void
index_shrink_keys(Relation index, Relation heap, IndexInfo *indexInfo,
				  EState *estate, Datum *values, const bool *isnull)
{
#ifdef USE_PGLZX
	int			nexprs = 0;

	for (int i = 0; i < indexInfo->ii_NumIndexAttrs; i++)
	{
		AttrNumber	attnum = indexInfo->ii_IndexAttrNumbers[i];
		Oid			type;
		MemoryContext oldcontext;

		if (attnum == InvalidAttrNumber)
			nexprs++;
		if (TupleDescAttr(index->rd_att, i)->attlen != -1 || isnull[i] || attnum < 0)
			continue;

		if (attnum == InvalidAttrNumber)
			type = exprType(list_nth(indexInfo->ii_Expressions, nexprs - 1));
		else
			type = TupleDescAttr(heap->rd_att, attnum - 1)->atttypid;

		if (!index_stores_type(index, i, type) ||
			toast_get_compression_id((struct varlena *) DatumGetPointer(values[i])) !=
			TOAST_PGLZ_COMPRESSION_ID ||
			toast_raw_datum_size(values[i]) > MAX_RAW_SIZE_INDEXED)
			continue;

		oldcontext = MemoryContextSwitchTo(GetPerTupleMemoryContext(estate));
		values[i] = shrink_key(values[i]);
		MemoryContextSwitchTo(oldcontext);
	}
#endif
}
