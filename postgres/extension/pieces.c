/*-------------------------------------------------------------------------
 *
 * pieces.c
 *	  Compress a value in pieces, so that a query can be canceled in between.
 *
 * A call into the library cannot be interrupted, and at level max a value of
 * 1GB can take minutes.  But pglz streams can be joined, provided that each
 * one except the last ends on a full group of eight items.  So we drop the
 * unfinished group from the end of a piece, and start the next piece at the
 * first byte that it stood for.  A joint costs one window of history.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "method.h"
#include "miscadmin.h"
#include "pglzx.h"

#define PIECE_SIZE	(4 * 1024 * 1024)

/* See docs/format.md. */
#define GROUP_ITEMS 8
#define MIN_MATCH	3
#define LONG_MATCH	18			/* from this length, a tag has a third byte */

/*
 * Measure the full groups of a valid stream.  Returns their length, and sets
 * *rawsize to that of the data that they stand for.
 */
static int32
measure_full_groups(const uint8 *stream, int32 len, int32 *rawsize)
{
	int32		pos = 0;

	*rawsize = 0;
	while (pos < len)
	{
		int32		start = pos;
		uint8		control = stream[pos++];
		int32		covered = 0;

		for (int item = 0; item < GROUP_ITEMS; item++)
		{
			int32		itemlen = 1;

			if (pos == len)
				return start;
			if (control & (1 << item))
			{
				itemlen = (stream[pos] & 0x0f) + MIN_MATCH;
				pos++;
				if (itemlen == LONG_MATCH)
					itemlen += stream[++pos];
			}
			pos++;
			covered += itemlen;
		}
		*rawsize += covered;
	}
	return len;
}

/*
 * Write a stream that has no matches.  Returns its length, or -1 if it does
 * not fit.
 */
static int32
write_literals(const char *source, int32 slen, char *dest, int32 capacity)
{
	int32		len = slen + (slen + GROUP_ITEMS - 1) / GROUP_ITEMS;

	if (len > capacity)
		return -1;
	for (int32 pos = 0; pos < slen; pos += GROUP_ITEMS)
	{
		*dest = 0;
		memcpy(dest + 1, source + pos, Min(GROUP_ITEMS, slen - pos));
		dest += 1 + Min(GROUP_ITEMS, slen - pos);
	}
	return len;
}

/*
 * One call into the library.  Returns the stream's length, or -1 if the
 * strategy refuses the input or the stream does not fit.
 */
static int32
compress_piece(const char *source, int32 slen, char *dest, int32 capacity,
			   int level, const pglzx_strategy *strategy)
{
	pglzx_options options = PGLZX_OPTIONS_INIT;
	ptrdiff_t	len;

	CHECK_FOR_INTERRUPTS();

	options.level = level;
	options.strategy = strategy;
	options.workspace_size = pglzx_workspace_bound(slen, level);
	options.workspace = palloc(options.workspace_size);
	len = pglzx_encode(source, slen, dest, capacity, &options);
	pfree(options.workspace);

	if (len == PGLZX_ERROR_REFUSED || len == PGLZX_ERROR_DST_TOO_SMALL)
		return -1;
	if (len < 0)
		elog(ERROR, "pglzx_encode failed with error %d", (int) len);
	return (int32) len;
}

/*
 * Compress at a PGLZX_LEVEL_*.  Returns the stream's length, or -1 if the
 * data is not worth compressing or the stream does not fit.
 */
int32
recompress_in_pieces(const char *source, int32 slen,
					 char *dest, int32 capacity, int level)
{
	pglzx_strategy strategy = pglzx_strategy_default;
	int32		written = 0;

	/* Stock promises the server's very bytes, so it takes a value whole. */
	if (slen <= PIECE_SIZE || level == PGLZX_LEVEL_STOCK)
		return compress_piece(source, slen, dest, capacity, level, &strategy);

	/* It is the whole that must shrink, and the capacity sees to that. */
	strategy.min_comp_rate = 0;

	for (;;)
	{
		int32		size = Min(slen, PIECE_SIZE);
		char	   *out = dest + written;
		int32		len;

		len = compress_piece(source, size, out, capacity - written,
							 level, &strategy);

		/* Like the server, give up on a value only if it starts badly. */
		if (len < 0 && written > 0)
			len = write_literals(source, size, out, capacity - written);
		if (len < 0)
			return -1;
		if (size == slen)
			return written + len;

		written += measure_full_groups((uint8 *) out, len, &size);
		source += size;
		slen -= size;
		strategy.first_success_by = PG_INT32_MAX;
	}
}
