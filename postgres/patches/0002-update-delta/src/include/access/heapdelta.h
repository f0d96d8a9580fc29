/*-------------------------------------------------------------------------
 *
 * heapdelta.h
 *	  WAL-logging of an updated heap tuple as a delta against the old one.
 *
 * Portions Copyright (c) 1996-2026, PostgreSQL Global Development Group
 *
 * src/include/access/heapdelta.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef HEAPDELTA_H
#define HEAPDELTA_H

#include "access/htup.h"
#include "access/xlogreader.h"
#include "lib/stringinfo.h"
#include "port/pg_bitutils.h"

/*
 * Delta records have a resource manager of their own, so that a server that
 * doesn't know them cannot misapply them.  Its ID has to come from the custom
 * range: such a server stops with an error at an unregistered custom ID, but
 * takes an unassigned built-in ID for the end of WAL, and would open without
 * the transactions that committed later.
 *
 * The ID is part of the WAL format.  It is well clear of those that
 * extensions have been taking, upwards from RM_MIN_CUSTOM_ID.
 */
#define RM_HEAP_DELTA_ID		222
#define RM_HEAP_DELTA_NAME		"HeapDelta"

/*
 * A delta record is an XLOG_HEAP_UPDATE or XLOG_HEAP_HOT_UPDATE record, with
 * the same info bits, main data (xl_heap_update) and block references.  Only
 * the data of block 0 differs:
 *
 *		xl_heap_header
 *		null bitmap and padding, t_hoff - SizeofHeapTupleHeader bytes
 *		pglzx delta from the old tuple's user data to the new tuple's
 *
 * Both tuples are always on block 0, and the flags for a prefix or suffix are
 * never set.  Nothing before t_hoff serves as the base of the delta, because
 * a tuple's header during replay need not be what it was on the primary.
 *
 * As in any update record, the block data is left out if XLogInsert() finds
 * that it has to take a full-page image after all.
 */

/*
 * A search that finds no delta can cost as much as the rest of updating a
 * row.  So we search every update only on credit, which a delta earns and a
 * failure spends.  Without credit, we look at a sample of the updates, and
 * search those that look promising, and a few others.  The sample is random,
 * since a fixed stride can miss every useful update of a regular pattern.
 *
 * There is a state for each relation and each magnitude of change, which tells
 * most of an application's statements apart.  It is private to the backend,
 * and only a hint: those that share a slot are treated as one mixed workload.
 */
typedef struct HeapDeltaBackoff
{
	uint8		credit;			/* failures that we can still afford */
	uint8		skip;			/* updates to pass over before next sample */
	uint8		samples;		/* samples to take before a blind search */
	uint8		interval;		/* what "samples" last started from */
	bool		misled;			/* a promising update failed since then */
} HeapDeltaBackoff;

#define HEAP_DELTA_BACKOFF_SLOTS	1024

/*
 * An unchanged run of this length nearly always pays for a delta, and a
 * changed stretch that is shorter hardly ever does.
 */
#define HEAP_DELTA_MIN_RUN			16

/* GUC parameter */
extern PGDLLIMPORT bool pglzx_wal_update_delta;

/* in heap/heapdelta.c */
extern PGDLLIMPORT char heap_delta_buffer[];
extern PGDLLIMPORT HeapDeltaBackoff heap_delta_backoff[];

extern int	heap_delta_search(HeapDeltaBackoff *backoff,
							  HeapTuple oldtup, HeapTuple newtup,
							  int prefixlen, int suffixlen);
extern uint32 heap_delta_restore(HeapTuple oldtup, const char *recdata,
								 Size datalen, uint8 hoff,
								 HeapTupleHeader newtup);
extern void heap_delta_redo(XLogReaderState *record);

struct LogicalDecodingContext;
struct XLogRecordBuffer;
extern void heap_delta_decode(struct LogicalDecodingContext *ctx,
							  struct XLogRecordBuffer *buf);

/* in rmgrdesc/heapdeltadesc.c */
extern void heap_delta_desc(StringInfo buf, XLogReaderState *record);
extern const char *heap_delta_identify(uint8 info);

#ifndef FRONTEND

/* Compare HEAP_DELTA_MIN_RUN bytes; the first word nearly always settles it. */
static inline bool
heap_delta_same_run(const char *a, const char *b)
{
	uint64		aword;
	uint64		bword;

	memcpy(&aword, a, sizeof(aword));
	memcpy(&bword, b, sizeof(bword));

	return aword == bword && memcmp(a, b, HEAP_DELTA_MIN_RUN) == 0;
}

/*
 * The most rewarding case is a long unchanged value between two changes.  Is
 * the middle of the new data in the old, as far from its start or its end?
 */
static inline bool
heap_delta_same_middle(const char *oldp, int oldlen,
					   const char *newp, int newlen)
{
	int			offset = (newlen - HEAP_DELTA_MIN_RUN) >> 1;

	return oldlen >= newlen - offset &&
		(heap_delta_same_run(newp + offset, oldp + offset) ||
		 heap_delta_same_run(newp + offset, oldp + offset + oldlen - newlen));
}

/*
 * Return the state to call heap_delta_search() with, or NULL to pass over this
 * update.  The arguments are the two tuples' user data, less the prefix and
 * suffix that they share.
 *
 * This is inline because it's all that most updates without a delta pay.
 */
static inline HeapDeltaBackoff *
heap_delta_consider(Oid relid, const char *oldp, int oldlen,
					const char *newp, int newlen)
{
	HeapDeltaBackoff *backoff;

	if (newlen < HEAP_DELTA_MIN_RUN)
		return NULL;

	/* A tuple's length has one of nine magnitudes, with the usual BLCKSZ. */
	backoff = &heap_delta_backoff[(relid * 9 + pg_leftmost_one_pos32(newlen)) %
								  HEAP_DELTA_BACKOFF_SLOTS];

	if (backoff->skip == 0 ||
		(heap_delta_same_middle(oldp, oldlen, newp, newlen) && !backoff->misled))
		return backoff;

	backoff->skip--;
	return NULL;
}

#endif							/* FRONTEND */

#endif							/* HEAPDELTA_H */
