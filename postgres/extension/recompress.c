/*-------------------------------------------------------------------------
 *
 * recompress.c
 *	  pglzx_recompress: return a value that is already compressed.
 *
 * Any function may return a compressed datum, and the server stores one as it
 * finds it.  That is all the support that this needs.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/detoast.h"
#include "fmgr.h"
#include "method.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "utils/builtins.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(pglzx_recompress);
PG_FUNCTION_INFO_V1(pglzx_recompress_support);

/*
 * The result is about to replace the only copy of someone's data, so have the
 * server's decoder read it back.  That costs little beside compressing it.
 */
static void
verify_result(struct varlena *result, struct varlena *raw)
{
	struct varlena *decoded = detoast_attr(result);

	if (VARSIZE(decoded) != VARSIZE(raw) ||
		memcmp(decoded, raw, VARSIZE(raw)) != 0)
		elog(ERROR, "recompressed value does not match its original");
	pfree(decoded);
}

Datum
pglzx_recompress(PG_FUNCTION_ARGS)
{
	Oid			typid = get_fn_expr_argtype(fcinfo->flinfo, 0);
	const RecompressMethod *method;
	Datum		value;
	struct varlena *stored;
	struct varlena *raw;
	struct varlena *result;

	if (!OidIsValid(typid))
		elog(ERROR, "could not determine the type of the value");
	if (!recompress_takes_type(typid))
		ereport(ERROR,
				(errcode(ERRCODE_DATATYPE_MISMATCH),
				 errmsg("values of type %s cannot be compressed",
						format_type_be(typid))));
	if (PG_ARGISNULL(1) || PG_ARGISNULL(2))
		ereport(ERROR,
				(errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				 errmsg("method and min_size must not be null")));
	method = recompress_find_method(text_to_cstring(PG_GETARG_TEXT_PP(1)));

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	value = PG_GETARG_DATUM(0);
	if (!recompress_takes_value(value, PG_GETARG_INT32(2)))
		PG_RETURN_DATUM(value);

	stored = detoast_external_attr((struct varlena *) DatumGetPointer(value));
	raw = detoast_attr(stored);
	result = recompress_raw(method, raw);
	CHECK_FOR_INTERRUPTS();

	if (!recompress_replaces(method, result, stored))
		PG_RETURN_DATUM(value);

	verify_result(result, raw);
	PG_RETURN_POINTER(result);
}

/*
 * Planner support: declare that the result has the argument's typmod.
 *
 * Otherwise, assigning it to a varchar(n) column would check its length, and
 * that check returns the value decompressed.  Given the typmod, the planner
 * sees that the check cannot fail, and removes it.
 */
Datum
pglzx_recompress_support(PG_FUNCTION_ARGS)
{
	Node	   *request = (Node *) PG_GETARG_POINTER(0);

	if (IsA(request, SupportRequestSimplify))
	{
		FuncExpr   *call = ((SupportRequestSimplify *) request)->fcall;
		int32		typmod = exprTypmod(linitial(call->args));

		/* The request's node is on our caller's stack, hence the copy. */
		if (typmod >= 0)
			PG_RETURN_POINTER(relabel_to_typmod((Node *) copyObject(call),
												typmod));
	}

	PG_RETURN_POINTER(NULL);
}
