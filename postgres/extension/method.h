/*-------------------------------------------------------------------------
 *
 * method.h
 *	  What recompression does to one value.
 *
 * pglzx_recompress and pglzx_estimate both take their decisions from here,
 * which is what makes the second a forecast of the first.
 *
 *-------------------------------------------------------------------------
 */
#ifndef PGLZX_METHOD_H
#define PGLZX_METHOD_H

#if PG_VERSION_NUM < 150001
#error "the pglzx extension needs PostgreSQL 15.1 or later"
#elif PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

typedef struct RecompressMethod
{
	const char *name;
	char		server_method;	/* a TOAST_*_COMPRESSION, to use the server's
								 * own code; else InvalidCompressionMethod */
	int			level;			/* otherwise, a PGLZX_LEVEL_* */
} RecompressMethod;

#ifdef USE_LZ4
#define NUM_RECOMPRESS_METHODS 6
#else
#define NUM_RECOMPRESS_METHODS 5
#endif

/* method.c */
extern const RecompressMethod recompress_methods[NUM_RECOMPRESS_METHODS];

extern const RecompressMethod *recompress_find_method(const char *name);
extern bool recompress_takes_type(Oid typid);
extern bool recompress_takes_value(Datum value, int32 min_size);
extern struct varlena *recompress_raw(const RecompressMethod *method,
									  struct varlena *raw);
extern bool recompress_replaces(const RecompressMethod *method,
								struct varlena *result,
								struct varlena *stored);

/* pieces.c */
extern int32 recompress_in_pieces(const char *source, int32 slen,
								  char *dest, int32 capacity, int level);

#endif							/* PGLZX_METHOD_H */
