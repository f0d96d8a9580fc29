/*
 * A module for shared_preload_libraries that breaks the replay of delta
 * records, to show that the server's checks notice.  For the proofs only.
 *
 * delta_faults.mode is one of:
 *   wrong_row      replay leaves one bit of the new row wrong
 *   damaged_delta  the delta reaches the decoder with an unknown first byte
 *   same_id        another resource manager asks for the ID
 */
#include "postgres.h"

#include "access/heapam_xlog.h"
#include "access/heapdelta.h"
#include "access/htup_details.h"
#include "access/xlog_internal.h"
#include "access/xlogutils.h"
#include "fmgr.h"
#include "storage/bufmgr.h"
#include "utils/guc.h"

PG_MODULE_MAGIC;

void		_PG_init(void);

static void
redo_wrong_row(XLogReaderState *record)
{
	const xl_heap_update *update = (xl_heap_update *) XLogRecGetData(record);
	Buffer		buffer;
	Page		page;
	ItemId		item;

	heap_delta_redo(record);

	/* The page is up to date now, so this only finds and locks it. */
	if (XLogReadBufferForRedo(record, 0, &buffer) == BLK_NOTFOUND)
		return;
	page = BufferGetPage(buffer);
	item = PageGetItemId(page, update->new_offnum);
	((char *) PageGetItem(page, item))[ItemIdGetLength(item) - 1] ^= 1;
	MarkBufferDirty(buffer);
	UnlockReleaseBuffer(buffer);
}

static void
redo_damaged_delta(XLogReaderState *record)
{
	char	   *data = XLogRecGetBlockData(record, 0, NULL);
	xl_heap_header header;

	if (data != NULL)
	{
		memcpy(&header, data, SizeOfHeapHeader);
		data[SizeOfHeapHeader + header.t_hoff - SizeofHeapTupleHeader] = 0;
	}
	heap_delta_redo(record);
}

void
_PG_init(void)
{
	static RmgrData rival = {.rm_name = "rival"};
	const char *mode = GetConfigOption("delta_faults.mode", false, false);

	if (strcmp(mode, "wrong_row") == 0)
		RmgrTable[RM_HEAP_DELTA_ID].rm_redo = redo_wrong_row;
	else if (strcmp(mode, "damaged_delta") == 0)
		RmgrTable[RM_HEAP_DELTA_ID].rm_redo = redo_damaged_delta;
	else if (strcmp(mode, "same_id") == 0)
		RegisterCustomRmgr(RM_HEAP_DELTA_ID, &rival);
	else
		elog(ERROR, "unknown delta_faults.mode \"%s\"", mode);
}
