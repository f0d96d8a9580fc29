/*-------------------------------------------------------------------------
 *
 * pg_lzcompress_ext.c
 *	  pglz compression at a chosen level, by the pglzx library.
 *
 * Portions Copyright (c) 1996-2026, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/common/pg_lzcompress_ext.c
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

/*
 * Frontend code keeps the built-in implementation.  libpgcommon.a is installed
 * for other people's programs, which link it without knowing of the library.
 */
#if defined(USE_PGLZX) && !defined(FRONTEND)
#define PGLZ_BY_PGLZX
#include <pglzx.h>
#endif

#include "common/pg_lzcompress.h"

#ifdef PGLZ_BY_PGLZX

/*
 * The pglzx library replaces the built-in compressor and decompressor.
 * It needs the same buffer sizes and reports failure in the same way.
 */
StaticAssertDecl(sizeof(pglzx_strategy) == sizeof(PGLZ_Strategy),
				 "pglzx_strategy must match PGLZ_Strategy");
StaticAssertDecl((int) PGLZ_LEVEL_STOCK == PGLZX_LEVEL_STOCK &&
				 (int) PGLZ_LEVEL_FAST == PGLZX_LEVEL_FAST &&
				 (int) PGLZ_LEVEL_BALANCED == PGLZX_LEVEL_BALANCED &&
				 (int) PGLZ_LEVEL_MAX == PGLZX_LEVEL_MAX,
				 "PGLZ_Level must match the levels of pglzx");

int32
pglz_compress(const char *source, int32 slen, char *dest,
			  const PGLZ_Strategy *strategy)
{
	return pglz_compress_ext(source, slen, dest, strategy, PGLZ_LEVEL_STOCK);
}

int32
pglz_decompress(const char *source, int32 slen, char *dest,
				int32 rawsize, bool check_complete)
{
	return pglzx_decompress(source, slen, dest, rawsize, check_complete);
}

#endif							/* PGLZ_BY_PGLZX */

/* ----------
 * pglz_compress_ext -
 *
 *		Like pglz_compress, at the given level.
 * ----------
 */
int32
pglz_compress_ext(const char *source, int32 slen, char *dest,
				  const PGLZ_Strategy *strategy, PGLZ_Level level)
{
#ifdef PGLZ_BY_PGLZX
	return pglzx_compress(source, slen, dest,
						  (const pglzx_strategy *) strategy, level);
#else
	return pglz_compress(source, slen, dest, strategy);
#endif
}
