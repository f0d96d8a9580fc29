/*-------------------------------------------------------------------------
 *
 * estimate.c
 *	  pglzx_estimate: what would each column cost under each method?
 *
 * Most of a column's bytes are often in a few of its values, which a sample
 * of rows would miss.  But a value's size can be read from its TOAST pointer,
 * so we scan twice.  The first scan adds up the sizes.  The second picks
 * values with a probability in proportion to their size, and fetches and
 * compresses only those.  What remains to be estimated is then a ratio, which
 * varies far less than the sizes do.
 *
 * The scans are an ordinary query, run as the caller, so the executor applies
 * privileges and row security.  No row is kept.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>
#include <time.h>

#include "access/detoast.h"
#include "access/heaptoast.h"
#include "access/relation.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_inherits.h"
#include "common/pg_prng.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "method.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "storage/bufmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

PG_FUNCTION_INFO_V1(pglzx_estimate);

#define ESTIMATE_COLS 7

/* Weighted sums over the sampled values of one column. */
typedef struct Sums
{
	double		bytes;
	double		compress_ms;
	double		decompress_ms;
} Sums;

typedef struct Column
{
	NameData	name;

	/* Results of the first scan, as stored today. */
	int64		candidate_bytes;	/* values that recompression would try */
	int64		other_bytes;

	/* State of the sampler; see sample_weight. */
	double		step;
	double		position;
	double		next_point;
	int64		points;
	pg_prng_state prng;

	/* Results of the second scan. */
	int64		sampled;
	Sums		current;
	Sums		methods[NUM_RECOMPRESS_METHODS];
} Column;

typedef struct Estimate
{
	DestReceiver receiver;		/* must be first */
	int32		min_size;
	bool		sampling;		/* is this the second scan? */
	MemoryContext value_context;	/* reset after each sampled value */
	int			ncolumns;
	Column	   *columns;
} Estimate;


/*
 * This backend's CPU time.  Elapsed time would count a busy server's other
 * work.
 */
static double
cpu_ms(void)
{
	struct timespec now;

	if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) != 0)
		elog(ERROR, "could not read the CPU clock: %m");
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/*
 * Returns the time to subtract from a later cpu_ms().  Reading the clock can
 * take as long as decoding a small value, so one reading is allowed for.
 */
static double
start_timer(void)
{
	double		first = cpu_ms();
	double		second = cpu_ms();

	return second + (second - first);
}

/*
 * Guess what pg_column_size will say once "result" has replaced "value".
 *
 * It leaves out the length word of an external value.  A value goes external
 * if it is long, or if its row is crowded, which we can tell when a short one
 * was moved out before.
 */
static Size
size_when_stored(struct varlena *result, Datum value)
{
	bool		crowded = VARATT_IS_EXTERNAL(DatumGetPointer(value)) &&
		toast_datum_size(value) <= TOAST_TUPLE_THRESHOLD;

	if (crowded || VARSIZE(result) > TOAST_TUPLE_THRESHOLD)
		return VARSIZE(result) - VARHDRSZ;
	return VARSIZE(result);
}

/*
 * Detoast a fetched value, and time the server's decoder, which is the one
 * that queries will use.  Time no stream twice: the CPU learns its branches.
 */
static struct varlena *
timed_detoast(struct varlena *stored, double *ms)
{
	double		start = start_timer();
	struct varlena *raw = detoast_attr(stored);

	*ms = VARATT_IS_COMPRESSED(stored) ? cpu_ms() - start : 0;
	return raw;
}

/* Try every method on a value that stands for "weight" like it. */
static void
measure_value(Column *column, Datum value, double weight)
{
	struct varlena *stored;
	struct varlena *raw;
	Size		size = toast_datum_size(value);
	double		decompress_ms;

	stored = detoast_external_attr((struct varlena *) DatumGetPointer(value));
	raw = timed_detoast(stored, &decompress_ms);

	column->sampled++;
	column->current.bytes += weight * size;
	column->current.decompress_ms += weight * decompress_ms;

	for (int i = 0; i < NUM_RECOMPRESS_METHODS; i++)
	{
		const RecompressMethod *method = &recompress_methods[i];
		Sums	   *sums = &column->methods[i];
		struct varlena *result;
		double		start;

		CHECK_FOR_INTERRUPTS();

		start = start_timer();
		result = recompress_raw(method, raw);
		sums->compress_ms += weight * (cpu_ms() - start);

		if (recompress_replaces(method, result, stored))
		{
			double		ms;

			pfree(timed_detoast(result, &ms));
			sums->bytes += weight * size_when_stored(result, value);
			sums->decompress_ms += weight * ms;
		}
		else
		{
			sums->bytes += weight * size;
			sums->decompress_ms += weight * decompress_ms;
		}
		if (result != NULL)
			pfree(result);
	}
}

/*
 * How many values does the next candidate, of this size, stand for?  Zero
 * means that it is not in the sample.
 *
 * A value of "step" bytes or more stands for itself.  The others are laid end
 * to end, and one point is drawn in each stretch of "step" bytes.  That
 * spreads the sample over the table, and no pattern in the rows can fall into
 * step with it.
 */
static double
sample_weight(Column *column, Size size)
{
	int			hits = 0;

	if (size >= column->step)
		return 1;

	column->position += size;
	while (column->next_point < column->position)
	{
		hits++;
		column->points++;
		column->next_point =
			(column->points + pg_prng_double(&column->prng)) * column->step;
	}
	return hits * column->step / size;
}

static bool
receive_row(TupleTableSlot *slot, DestReceiver *self)
{
	Estimate   *estimate = (Estimate *) self;

	slot_getallattrs(slot);

	for (int i = 0; i < estimate->ncolumns; i++)
	{
		Column	   *column = &estimate->columns[i];
		Datum		value = slot->tts_values[i];
		bool		candidate;
		double		weight;

		if (slot->tts_isnull[i])
			continue;
		candidate = recompress_takes_value(value, estimate->min_size);

		if (!estimate->sampling)
		{
			if (candidate)
				column->candidate_bytes += toast_datum_size(value);
			else
				column->other_bytes += toast_datum_size(value);
		}
		else if (candidate &&
				 (weight = sample_weight(column, toast_datum_size(value))) > 0)
		{
			MemoryContext old = MemoryContextSwitchTo(estimate->value_context);

			measure_value(column, value, weight);
			MemoryContextSwitchTo(old);
			MemoryContextReset(estimate->value_context);
		}
	}
	return true;
}

/*
 * Our lock does not stop a schema from being renamed, so the query's name
 * might have found another table.  Never take its integers for pointers.
 */
static void
receive_startup(DestReceiver *self, int operation, TupleDesc tupdesc)
{
	for (int i = 0; i < tupdesc->natts; i++)
	{
		if (!recompress_takes_type(TupleDescAttr(tupdesc, i)->atttypid))
			elog(ERROR, "relation changed during pglzx_estimate");
	}
}

static void
receive_nothing(DestReceiver *self)
{
}

/* Open a relation that stores values, and of which the caller may read some. */
static Relation
open_table(Oid relid)
{
	char		relkind = get_rel_relkind(relid);
	Relation	rel;

	if (relkind == '\0')
		ereport(ERROR,
				(errcode(ERRCODE_UNDEFINED_TABLE),
				 errmsg("relation with OID %u does not exist", relid)));

	/* Check first, so that nobody can lock a table that they cannot read. */
	if (pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK &&
		pg_attribute_aclcheck_all(relid, GetUserId(), ACL_SELECT,
								  ACLMASK_ANY) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(relkind),
					   get_rel_name(relid));

	rel = relation_open(relid, AccessShareLock);

	if (relkind != RELKIND_RELATION && relkind != RELKIND_MATVIEW &&
		relkind != RELKIND_PARTITIONED_TABLE)
		ereport(ERROR,
				(errcode(ERRCODE_WRONG_OBJECT_TYPE),
				 errmsg("\"%s\" is not a table or materialized view",
						RelationGetRelationName(rel)),
				 errdetail_relkind_not_supported(relkind)));
	if (RELATION_IS_OTHER_TEMP(rel))
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("cannot access temporary tables of other sessions")));
	return rel;
}

/*
 * Choose the percentage of pages to scan.
 *
 * TABLESAMPLE picks the same page numbers in every partition, so many small
 * partitions make no better a sample than one.  Hence it is the largest that
 * gets max_pages, not their sum.
 */
static float4
choose_percentage(Relation rel, int32 max_pages)
{
	BlockNumber largest = max_pages;
	ListCell   *lc;

	foreach(lc, find_all_inheritors(RelationGetRelid(rel), AccessShareLock, NULL))
	{
		Relation	member = relation_open(lfirst_oid(lc), NoLock);

		/* The query would ignore TABLESAMPLE, and fetch all of its rows. */
		if (member->rd_rel->relkind == RELKIND_FOREIGN_TABLE)
			ereport(ERROR,
					(errcode(ERRCODE_WRONG_OBJECT_TYPE),
					 errmsg("\"%s\" includes foreign table \"%s\"",
							RelationGetRelationName(rel),
							RelationGetRelationName(member)),
					 errhint("Estimate the local partitions one by one.")));

		if (RELKIND_HAS_STORAGE(member->rd_rel->relkind) &&
			!RELATION_IS_OTHER_TEMP(member))
		{
			BlockNumber pages = RelationGetNumberOfBlocks(member);

			largest = Max(largest, pages);
		}
		relation_close(member, NoLock);
	}
	return 100.0 * max_pages / largest;
}

/*
 * Will assignment to this column decompress a value to check its length?  See
 * pglzx_recompress_support, which relies on the check's own support function.
 */
static bool
assignment_decompresses(Form_pg_attribute att)
{
	Oid			check;
	CoercionPathType path;

	if (att->atttypmod < 0)
		return false;
	path = find_typmod_coercion_function(att->atttypid, &check);
	return path == COERCION_PATH_ARRAYCOERCE ||
		(path == COERCION_PATH_FUNC && !OidIsValid(get_func_support(check)));
}

/* List the columns that can be compressed and that the caller may read. */
static void
choose_columns(Estimate *estimate, Relation rel)
{
	Oid			relid = RelationGetRelid(rel);
	TupleDesc	tupdesc = RelationGetDescr(rel);
	bool		reads_all;

	reads_all = pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
	estimate->columns = palloc0(tupdesc->natts * sizeof(Column));

	for (int i = 0; i < tupdesc->natts; i++)
	{
		Form_pg_attribute att = TupleDescAttr(tupdesc, i);

		if (att->attisdropped || !recompress_takes_type(att->atttypid))
			continue;
#ifdef ATTRIBUTE_GENERATED_VIRTUAL
		if (att->attgenerated == ATTRIBUTE_GENERATED_VIRTUAL)
			continue;
#endif
		if (!reads_all &&
			pg_attribute_aclcheck(relid, att->attnum, GetUserId(),
								  ACL_SELECT) != ACLCHECK_OK)
		{
			ereport(NOTICE,
					(errmsg("permission denied for column \"%s\", skipping it",
							NameStr(att->attname))));
			continue;
		}
		if (assignment_decompresses(att))
			ereport(NOTICE,
					(errmsg("column \"%s\" cannot keep the result of pglzx_recompress",
							NameStr(att->attname)),
					 errdetail("Assignment to type %s decompresses the value.",
							   format_type_with_typemod(att->atttypid,
														att->atttypmod))));

		estimate->columns[estimate->ncolumns++].name = att->attname;
	}
}

/*
 * Prepare the query that both scans run.
 *
 * For the sample to repeat, rows must come in the same order.  So we ask for
 * no parallel plan, and use TABLESAMPLE even at 100%: unlike a sequential
 * scan, it always starts at the first page.
 */
static SPIPlanPtr
prepare_scan(Estimate *estimate, Relation rel, float4 percentage, int32 seed)
{
	StringInfoData query;
	SPIPlanPtr	plan;

	initStringInfo(&query);
	for (int i = 0; i < estimate->ncolumns; i++)
		appendStringInfo(&query, "%s %s", i == 0 ? "SELECT" : ",",
						 quote_identifier(NameStr(estimate->columns[i].name)));
	appendStringInfo(&query,
					 " FROM %s TABLESAMPLE pg_catalog.system ('%.9g') REPEATABLE ('%d')",
					 quote_qualified_identifier(get_namespace_name(RelationGetNamespace(rel)),
												RelationGetRelationName(rel)),
					 percentage, seed);

	plan = SPI_prepare(query.data, 0, NULL);
	if (plan == NULL)
		elog(ERROR, "SPI_prepare failed: %s", SPI_result_code_string(SPI_result));
	return plan;
}

/* Being read-only, both scans use the calling statement's snapshot. */
static void
run_scan(Estimate *estimate, SPIPlanPtr plan)
{
	SPIExecuteOptions options = {.read_only = true, .dest = &estimate->receiver};
	int			status = SPI_execute_plan_extended(plan, &options);

	if (status < 0)
		elog(ERROR, "SPI_execute_plan_extended failed: %s",
			 SPI_result_code_string(status));
}

/* Set up the second scan.  Returns false if it has nothing to do. */
static bool
start_sampling(Estimate *estimate, int32 sample_size, int32 seed)
{
	for (int i = 0; i < estimate->ncolumns; i++)
	{
		Column	   *column = &estimate->columns[i];

		pg_prng_seed(&column->prng, seed);
		column->step = (double) column->candidate_bytes / sample_size;
		column->next_point = pg_prng_double(&column->prng) * column->step;
		if (column->candidate_bytes > 0)
			estimate->sampling = true;
	}
	return estimate->sampling;
}

static Datum
thousandths(double x)
{
	return Float8GetDatum(rint(Max(x, 0) * 1000) / 1000);
}

/*
 * Add a row to the result.  "scale" leads from the scanned pages to the whole
 * table.
 */
static void
put_row(ReturnSetInfo *rsinfo, Column *column, const char *method,
		const Sums *sums, double scale)
{
	Datum		values[ESTIMATE_COLS];
	bool		nulls[ESTIMATE_COLS] = {0};
	double		today = column->other_bytes + column->candidate_bytes;
	double		bytes = today;
	double		factor = 0;

	/* The first scan's total is exact, so the sample only supplies ratios. */
	if (column->current.bytes > 0)
	{
		factor = column->candidate_bytes / column->current.bytes;
		bytes = column->other_bytes + factor * sums->bytes;
	}

	values[0] = NameGetDatum(&column->name);
	values[1] = CStringGetTextDatum(method);
	values[2] = Int64GetDatum((int64) rint(scale * bytes));
	values[3] = thousandths(today > 0 ? bytes / today : 1);
	values[4] = thousandths(scale * factor * sums->compress_ms);
	nulls[4] = (sums == &column->current);
	values[5] = thousandths(scale * factor * sums->decompress_ms);
	values[6] = Int64GetDatum(column->sampled);
	tuplestore_putvalues(rsinfo->setResult, rsinfo->setDesc, values, nulls);
}

Datum
pglzx_estimate(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *rsinfo = (ReturnSetInfo *) fcinfo->resultinfo;
	Estimate	estimate = {
		.receiver = {receive_row, receive_startup, receive_nothing,
		receive_nothing, DestNone},
		.min_size = PG_GETARG_INT32(1),
	};
	int32		sample_size = PG_GETARG_INT32(2);
	int32		max_pages = PG_GETARG_INT32(3);
	int32		seed = PG_GETARG_INT32(4);
	Relation	rel;
	float4		percentage;

	if (sample_size < 1 || max_pages < 1)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("sample_size and max_pages must be greater than zero")));

	InitMaterializedSRF(fcinfo, 0);

	rel = open_table(PG_GETARG_OID(0));
	percentage = choose_percentage(rel, max_pages);
	choose_columns(&estimate, rel);

	if (estimate.ncolumns > 0)
	{
		SPIPlanPtr	plan;

		SPI_connect();
		estimate.value_context = AllocSetContextCreate(CurrentMemoryContext,
													   "pglzx_estimate value",
													   ALLOCSET_DEFAULT_SIZES);
		plan = prepare_scan(&estimate, rel, percentage, seed);
		run_scan(&estimate, plan);
		if (start_sampling(&estimate, sample_size, seed))
			run_scan(&estimate, plan);
		SPI_finish();
	}
	relation_close(rel, NoLock);

	for (int i = 0; i < estimate.ncolumns; i++)
	{
		Column	   *column = &estimate.columns[i];

		put_row(rsinfo, column, "current", &column->current, 100.0 / percentage);
		for (int m = 0; m < NUM_RECOMPRESS_METHODS; m++)
			put_row(rsinfo, column, recompress_methods[m].name,
					&column->methods[m], 100.0 / percentage);
	}

	return (Datum) 0;
}
