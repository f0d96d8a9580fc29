/*-------------------------------------------------------------------------
 *
 * heapdelta.c
 *	  WAL-logging of an updated heap tuple as a delta against the old one.
 *
 * An ordinary update record leaves out the prefix and suffix that the new
 * tuple shares with the old, and so still holds every unchanged byte between
 * the first change and the last.  With pglzx.wal_update_delta on, we log a
 * delta instead where that is smaller.  See heapdelta.h for the record.
 *
 * Portions Copyright (c) 1996-2026, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/access/heap/heapdelta.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#ifdef USE_PGLZX
#include <pglzx.h>
#endif

#include "access/heapam_xlog.h"
#include "access/heapdelta.h"
#include "access/htup_details.h"
#include "replication/decode.h"
#include "replication/snapbuild.h"

/*
 * Without the library, neither the setting nor the resource manager exists,
 * and nothing in this file is reached.
 */
#ifndef USE_PGLZX
#define pglzx_delta_encode(base, baselen, target, targetlen, dst, cap) \
	((void) (base), (void) (cap), -1)
#define pglzx_delta_decode(base, baselen, delta, deltalen, dst, cap) \
	((void) (base), (void) (cap), -1)
#endif

/* GUC parameter */
bool		pglzx_wal_update_delta = false;

/* The delta for the record being assembled; we cannot palloc it. */
char		heap_delta_buffer[MaxHeapTupleSize];

HeapDeltaBackoff heap_delta_backoff[HEAP_DELTA_BACKOFF_SLOTS];

/* Records are MAXALIGN'd, so a smaller saving might be none at all. */
#define DELTA_MIN_SAVING		8

/* Failures in a row before we back off, and how far we do */
#define DELTA_FREE_MISSES		4
#define DELTA_MAX_SKIP			1023

static inline char *
tuple_data(HeapTuple tuple)
{
	return (char *) tuple->t_data + tuple->t_data->t_hoff;
}

static inline int
tuple_data_len(HeapTuple tuple)
{
	return tuple->t_len - tuple->t_data->t_hoff;
}

/*
 * heap_delta_encode - try to express newtup as a delta against oldtup
 *
 * prefixlen and suffixlen are what an ordinary update record would leave out.
 * If a delta makes for a smaller record, leave it in heap_delta_buffer and
 * return its length.  Otherwise return -1.  Call this only if
 * heap_delta_worth_trying() says so.
 *
 * This runs in a critical section, so it must neither allocate nor fail.
 */
int
heap_delta_encode(Oid relid, HeapTuple oldtup, HeapTuple newtup,
				  int prefixlen, int suffixlen)
{
	HeapDeltaBackoff *backoff = HeapDeltaBackoffSlot(relid);
	int			limit;
	int			deltalen;

	/* The ordinary record holds the changed bytes and up to two lengths. */
	limit = tuple_data_len(newtup) - prefixlen - suffixlen - DELTA_MIN_SAVING;
	if (prefixlen > 0)
		limit += sizeof(uint16);
	if (suffixlen > 0)
		limit += sizeof(uint16);
	Assert(limit > 0 && limit <= sizeof(heap_delta_buffer));

	deltalen = pglzx_delta_encode(tuple_data(oldtup), tuple_data_len(oldtup),
								  tuple_data(newtup), tuple_data_len(newtup),
								  heap_delta_buffer, limit);

	if (deltalen >= 0 || backoff->relid != relid)
		*backoff = (HeapDeltaBackoff) {.relid = relid};
	if (deltalen >= 0)
		return deltalen;

	if (backoff->skip > 0)
		backoff->probe_misled = true;
	else if (backoff->misses < DELTA_FREE_MISSES)
		backoff->misses++;
	else
	{
		backoff->interval = Min(backoff->interval * 2 + 1, DELTA_MAX_SKIP);
		backoff->skip = backoff->interval;
	}

	return -1;
}

/*
 * heap_delta_restore - rebuild the new tuple from a delta record
 *
 * recdata is what follows the xl_heap_header in the record's block data, and
 * hoff is that header's t_hoff.  We fill in everything after the fixed part
 * of newtup, which has room for MaxHeapTupleSize bytes, and return the length
 * of the whole tuple.
 */
uint32
heap_delta_restore(HeapTuple oldtup, const char *recdata, Size datalen,
				   uint8 hoff, HeapTupleHeader newtup)
{
	int			bitmaplen = (int) hoff - (int) SizeofHeapTupleHeader;
	int			newlen = -1;

	if (bitmaplen >= 0 && bitmaplen <= datalen)
	{
		memcpy((char *) newtup + SizeofHeapTupleHeader, recdata, bitmaplen);
		newlen = pglzx_delta_decode(tuple_data(oldtup), tuple_data_len(oldtup),
									recdata + bitmaplen, datalen - bitmaplen,
									(char *) newtup + hoff,
									MaxHeapTupleSize - hoff);
	}

	if (newlen < 0)
		ereport(PANIC,
				(errcode(ERRCODE_DATA_CORRUPTED),
				 errmsg("could not rebuild updated tuple from delta in WAL record"),
				 errdetail("The delta is damaged, is in an unknown format, or does not fit the old tuple's %d bytes of data.",
						   tuple_data_len(oldtup))));

	return hoff + newlen;
}

/*
 * Replay a delta record.  This is heap_xlog_update()'s job, once we know that
 * the record is one that heap_delta_restore() can be called for.
 */
void
heap_delta_redo(XLogReaderState *record)
{
	uint8		info = XLogRecGetInfo(record) & ~XLR_INFO_MASK;

	if (info != XLOG_HEAP_UPDATE && info != XLOG_HEAP_HOT_UPDATE)
		elog(PANIC, "heap_delta_redo: unknown op code %u", info);
	if (XLogRecHasBlockRef(record, 1))
		elog(PANIC, "heap_delta_redo: old tuple is on another page");

	heap_redo(record);
}

/*
 * Logical decoding of a delta record.
 *
 * None is written under wal_level = logical, and a logical slot doesn't
 * survive a spell at a lower level, so we don't expect to get here.  Should a
 * slot be carried across regardless, say by copying its files, complain rather
 * than leave the update out of the stream.  As in heap_decode(), it is fine to
 * pass over a change that nobody would get to see.
 */
void
heap_delta_decode(LogicalDecodingContext *ctx, XLogRecordBuffer *buf)
{
	TransactionId xid = XLogRecGetXid(buf->record);

	ReorderBufferProcessXid(ctx->reorder, xid, buf->origptr);

	if (SnapBuildProcessChange(ctx->snapshot_builder, xid, buf->origptr) &&
		!ctx->fast_forward)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("cannot decode update logged as a delta at %X/%X",
						LSN_FORMAT_ARGS(buf->origptr)),
				 errdetail("The record was written while \"wal_level\" was lower than \"logical\".")));
}
