/*-------------------------------------------------------------------------
 *
 * method.c
 *	  The compression methods, and which values they apply to.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/toast_compression.h"
#include "access/toast_internals.h"
#include "catalog/pg_type.h"
#include "method.h"
#include "pglzx.h"
#include "utils/lsyscache.h"

const RecompressMethod recompress_methods[NUM_RECOMPRESS_METHODS] = {
	{"pglz", TOAST_PGLZ_COMPRESSION, -1},
	{"stock", InvalidCompressionMethod, PGLZX_LEVEL_STOCK},
	{"fast", InvalidCompressionMethod, PGLZX_LEVEL_FAST},
	{"balanced", InvalidCompressionMethod, PGLZX_LEVEL_BALANCED},
	{"max", InvalidCompressionMethod, PGLZX_LEVEL_MAX},
#ifdef USE_LZ4
	{"lz4", TOAST_LZ4_COMPRESSION, -1},
#endif
};

const RecompressMethod *
recompress_find_method(const char *name)
{
	for (int i = 0; i < NUM_RECOMPRESS_METHODS; i++)
	{
		if (pg_strcasecmp(name, recompress_methods[i].name) == 0)
			return &recompress_methods[i];
	}

	if (pg_strcasecmp(name, "lz4") == 0)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("this server was built without lz4")));

	ereport(ERROR,
			(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			 errmsg("unrecognized compression method \"%s\"", name),
			 errhint("The methods are pglz, stock, fast, balanced, max and lz4.")));
}

/*
 * May a value of this type be compressed?
 *
 * Being a varlena is not enough.  The functions of a type with plain storage,
 * such as tsquery, never detoast, and would read a compressed datum as data.
 */
bool
recompress_takes_type(Oid typid)
{
	return get_typlen(typid) == -1 && TypeIsToastable(typid);
}

/*
 * Is this value one to recompress?
 *
 * The server compresses nothing in a short row, and a value does not know its
 * row.  So we take those that the server has toasted, and those that are long
 * enough for it to toast them in any row.  This does not fetch the value.
 */
bool
recompress_takes_value(Datum value, int32 min_size)
{
	struct varlena *attr = (struct varlena *) DatumGetPointer(value);

	return VARATT_IS_EXTERNAL_ONDISK(attr) || VARATT_IS_COMPRESSED(attr) ||
		(int64) toast_raw_datum_size(value) - VARHDRSZ >= min_size;
}

/*
 * Compress a detoasted value.  Returns a palloc'd compressed datum, or NULL
 * where the server's rules would store the value as it is.
 */
struct varlena *
recompress_raw(const RecompressMethod *method, struct varlena *raw)
{
	int32		rawsize = VARSIZE_ANY_EXHDR(raw);
	int32		capacity;
	int32		len;
	struct varlena *result;

	if (CompressionMethodIsValid(method->server_method))
		return (struct varlena *)
			DatumGetPointer(toast_compress_datum(PointerGetDatum(raw),
												 method->server_method));

	if (rawsize < pglzx_strategy_default.min_input_size)
		return NULL;

	/*
	 * The stream must save what the strategy asks.  The server also wants the
	 * datum, header and all, to be three bytes shorter than the data.
	 */
	capacity = (int64) rawsize * (100 - pglzx_strategy_default.min_comp_rate) / 100;
	capacity = Min(capacity, rawsize - (int32) VARHDRSZ_COMPRESSED - 3);

	result = palloc(VARHDRSZ_COMPRESSED + capacity);
	len = recompress_in_pieces(VARDATA_ANY(raw), rawsize,
							   (char *) result + VARHDRSZ_COMPRESSED, capacity,
							   method->level);
	if (len < 0)
	{
		pfree(result);
		return NULL;
	}

	SET_VARSIZE_COMPRESSED(result, VARHDRSZ_COMPRESSED + len);
	TOAST_COMPRESS_SET_SIZE_AND_COMPRESS_METHOD(result, rawsize,
												TOAST_PGLZ_COMPRESSION_ID);
	return result;
}

/*
 * Should "result", from recompress_raw, take the place of "stored", which is
 * the value as fetched but not decompressed?
 *
 * If not, the caller keeps its datum, so that an UPDATE keeps its TOAST rows.
 */
bool
recompress_replaces(const RecompressMethod *method, struct varlena *result,
					struct varlena *stored)
{
	if (result == NULL)
		return false;
	if (!VARATT_IS_COMPRESSED(stored))
		return true;

	/* Max is only ever chosen for its size. */
	if (method->level == PGLZX_LEVEL_MAX &&
		toast_get_compression_id(stored) == TOAST_PGLZ_COMPRESSION_ID)
		return VARSIZE(result) < VARSIZE(stored);

	return VARSIZE(result) != VARSIZE(stored) ||
		memcmp(result, stored, VARSIZE(result)) != 0;
}
