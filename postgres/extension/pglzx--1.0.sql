\echo Use "CREATE EXTENSION pglzx" to load this file. \quit

CREATE FUNCTION pglzx_recompress_support(internal)
RETURNS internal
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT;

-- Not IMMUTABLE: the planner decompresses the constants that it folds.
-- Not STRICT: a null method must not turn a whole column into nulls.
CREATE FUNCTION pglzx_recompress(
    value anyelement,
    method text DEFAULT 'max',
    min_size integer DEFAULT 2000)
RETURNS anyelement
AS 'MODULE_PATHNAME'
LANGUAGE C STABLE PARALLEL SAFE COST 1000
SUPPORT pglzx_recompress_support;

COMMENT ON FUNCTION pglzx_recompress(anyelement, text, integer) IS
    'the same value, compressed by the given method';

CREATE FUNCTION pglzx_estimate(
    relation regclass,
    min_size integer DEFAULT 2000,
    sample_size integer DEFAULT 2000,
    max_pages integer DEFAULT 65536,
    seed integer DEFAULT 0)
RETURNS TABLE (
    column_name name,
    method text,
    bytes bigint,
    ratio double precision,
    compress_ms double precision,
    decompress_ms double precision,
    sampled bigint)
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT ROWS 20;

COMMENT ON FUNCTION pglzx_estimate(regclass, integer, integer, integer, integer) IS
    'the size and CPU time of each column under each compression method';
