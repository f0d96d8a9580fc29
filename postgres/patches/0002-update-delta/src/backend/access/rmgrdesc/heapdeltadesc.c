/*-------------------------------------------------------------------------
 *
 * heapdeltadesc.c
 *	  rmgr descriptor routines for access/heap/heapdelta.c
 *
 * Portions Copyright (c) 1996-2026, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/access/rmgrdesc/heapdeltadesc.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/heapam_xlog.h"
#include "access/heapdelta.h"
#include "access/htup_details.h"

void
heap_delta_desc(StringInfo buf, XLogReaderState *record)
{
	Size		datalen = 0;
	char	   *data = XLogRecGetBlockData(record, 0, &datalen);

	heap_desc(buf, record);

	/* there's no delta if a full-page image took its place */
	if (datalen >= SizeOfHeapHeader)
	{
		xl_heap_header xlhdr;

		memcpy(&xlhdr, data, SizeOfHeapHeader);
		datalen -= SizeOfHeapHeader + xlhdr.t_hoff - SizeofHeapTupleHeader;

		/* follow heap_desc(), whose punctuation changed in version 16 */
#if PG_VERSION_NUM >= 160000
		appendStringInfo(buf, ", delta_len: %d", (int) datalen);
#else
		appendStringInfo(buf, " delta %d", (int) datalen);
#endif
	}
}

const char *
heap_delta_identify(uint8 info)
{
	info &= ~XLR_INFO_MASK;

	if (info == XLOG_HEAP_UPDATE || info == XLOG_HEAP_HOT_UPDATE)
		return heap_identify(info);

	return NULL;
}
