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
 * row.  So once a few have failed in a row on one relation, we leave out 1, 3,
 * 7, ... updates between searches, until one succeeds.  The state is private
 * to the backend, and is only a hint: relations that share a slot just make
 * each other start over.
 */
typedef struct HeapDeltaBackoff
{
	Oid			relid;
	uint16		interval;		/* updates to leave out after a failure */
	uint16		skip;			/* how many of those are still to come */
	uint8		misses;			/* failures before we began to back off */
	bool		probe_misled;	/* see heap_delta_worth_trying() */
} HeapDeltaBackoff;

#define HEAP_DELTA_BACKOFF_SLOTS	64
#define HeapDeltaBackoffSlot(relid) \
	(&heap_delta_backoff[(relid) % HEAP_DELTA_BACKOFF_SLOTS])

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

extern int	heap_delta_encode(Oid relid, HeapTuple oldtup, HeapTuple newtup,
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
 * Should we call heap_delta_encode() for this update?  The arguments are the
 * two tuples' user data, less the prefix and suffix that they share.
 *
 * This is inline because it's all that most updates without a delta pay.
 */
static inline bool
heap_delta_worth_trying(Oid relid, const char *oldp, int oldlen,
						const char *newp, int newlen)
{
	HeapDeltaBackoff *backoff = HeapDeltaBackoffSlot(relid);
	int			offset = (newlen - HEAP_DELTA_MIN_RUN) / 2;

	if (newlen < HEAP_DELTA_MIN_RUN)
		return false;
	if (backoff->skip == 0 || backoff->relid != relid)
		return true;

	/*
	 * Don't let backing off lose the most rewarding case, a long unchanged
	 * value between two changes: probe for the middle of the new data in the
	 * old, at the same distance from its start or its end.  Once that has led
	 * to a failed search, it's ignored until there is a success.
	 */
	if (!backoff->probe_misled && oldlen >= newlen - offset)
	{
		const char *run = newp + offset;

		if (heap_delta_same_run(run, oldp + offset) ||
			heap_delta_same_run(run, oldp + oldlen - (newlen - offset)))
			return true;
	}

	backoff->skip--;
	return false;
}

#endif							/* FRONTEND */

#endif							/* HEAPDELTA_H */
