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

/*
 * The failures that a delta pays for, and the most that can be saved up.  One
 * useful update in ten keeps us in credit, even if they come at random.
 */
#define DELTA_CREDIT			32
#define DELTA_MAX_CREDIT		128

/* The longest gap between samples, and most samples between blind searches */
#define DELTA_MAX_SKIP			31
#define DELTA_MAX_INTERVAL		63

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
 * A number from 0 to max.  This needs no quality, and it helps testing that
 * the same updates give the same WAL.
 */
static inline int
random_up_to(int max)
{
	static uint32 state;

	state = state * 1664525 + 1013904223;
	return ((state >> 16) * (max + 1)) >> 16;
}

static inline uint64
load_word(const char *p)
{
	uint64		word;

	memcpy(&word, p, sizeof(word));
	return word;
}

static inline uint8
hash_word(uint64 word)
{
	return (word * UINT64CONST(0x9E3779B97F4A7C15)) >> 57;
}

/*
 * Does a third of a random stretch stay as it was?  That finds many small
 * changes.
 */
static bool
agrees_in_place(const char *oldp, const char *newp, int len)
{
	int			start = random_up_to(len - HEAP_DELTA_MIN_RUN);
	uint8		same = 0;

	for (int i = 0; i < HEAP_DELTA_MIN_RUN; i++)
		same += oldp[start + i] == newp[start + i];

	return same * 3 > HEAP_DELTA_MIN_RUN;
}

/*
 * Is a random stretch of the new data anywhere in the old?  That finds a value
 * that has moved, because the length of another changed.
 *
 * We hash the words at "step" positions in a row, so it's enough to look up
 * every step'th word of the old data.
 */
static bool
has_moved(const char *oldp, int oldlen, const char *newp, int newlen)
{
	int			step = newlen < 256 ? 8 : 32;
	uint8		positions[128] = {0};

	newp += random_up_to(newlen - step - sizeof(uint64));
	for (int i = 1; i < step; i++)
		positions[hash_word(load_word(newp + i))] = i;

	for (int i = oldlen - sizeof(uint64); i >= 0; i -= step)
	{
		uint64		word = load_word(oldp + i);

		if (word == load_word(newp + positions[hash_word(word)]))
			return true;
	}

	return false;
}

/*
 * Guess whether a search would succeed, for a tenth of what it costs.
 */
static bool
looks_promising(HeapTuple oldtup, HeapTuple newtup, int prefixlen, int suffixlen)
{
	const char *oldp = tuple_data(oldtup) + prefixlen;
	const char *newp = tuple_data(newtup) + prefixlen;
	int			oldlen = tuple_data_len(oldtup) - prefixlen - suffixlen;
	int			newlen = tuple_data_len(newtup) - prefixlen - suffixlen;

	return oldlen >= HEAP_DELTA_MIN_RUN &&
		(heap_delta_same_middle(oldp, oldlen, newp, newlen) ||
		 agrees_in_place(oldp, newp, Min(oldlen, newlen)) ||
		 has_moved(oldp, oldlen, newp, newlen));
}

/*
 * If a delta makes for a smaller record than leaving out the prefix and suffix
 * does, put it in heap_delta_buffer and return its length.  Else return -1.
 */
static int
encode_delta(HeapTuple oldtup, HeapTuple newtup, int prefixlen, int suffixlen)
{
	int			limit;

	/* The ordinary record holds the changed bytes and up to two lengths. */
	limit = tuple_data_len(newtup) - prefixlen - suffixlen - DELTA_MIN_SAVING;
	if (prefixlen > 0)
		limit += sizeof(uint16);
	if (suffixlen > 0)
		limit += sizeof(uint16);
	Assert(limit > 0 && limit <= sizeof(heap_delta_buffer));

	return pglzx_delta_encode(tuple_data(oldtup), tuple_data_len(oldtup),
							  tuple_data(newtup), tuple_data_len(newtup),
							  heap_delta_buffer, limit);
}

/*
 * heap_delta_search - try to express newtup as a delta against oldtup
 *
 * "backoff" comes from heap_delta_consider().  prefixlen and suffixlen are
 * what an ordinary update record would leave out.  Returns the length of the
 * delta that we have left in heap_delta_buffer, or -1 for an ordinary record.
 *
 * This runs in a critical section, so it must neither allocate nor fail.
 */
int
heap_delta_search(HeapDeltaBackoff *backoff, HeapTuple oldtup, HeapTuple newtup,
				  int prefixlen, int suffixlen)
{
	bool		blind = false;
	int			deltalen;

	if (backoff->credit == 0 && backoff->skip == 0)
	{
		/* This is a sample.  They begin close together, and then spread out. */
		blind = backoff->samples == 0;
		if (blind)
		{
			backoff->interval = Min(backoff->interval * 4 + 3, DELTA_MAX_INTERVAL);
			backoff->samples = backoff->interval;
		}
		else
			backoff->samples--;
		backoff->skip = random_up_to(Min(backoff->interval, DELTA_MAX_SKIP));

		if (!blind &&
			(backoff->misled ||
			 !looks_promising(oldtup, newtup, prefixlen, suffixlen)))
			return -1;
	}

	deltalen = encode_delta(oldtup, newtup, prefixlen, suffixlen);

	if (deltalen >= 0)
		*backoff = (HeapDeltaBackoff)
		{
			.credit = Min(backoff->credit + DELTA_CREDIT, DELTA_MAX_CREDIT)
		};
	else if (backoff->credit > 0)
		backoff->credit--;
	else
		backoff->misled = !blind;

	return deltalen;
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
