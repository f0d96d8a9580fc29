-- Notes the backend's memory.  A policy calls it in the middle of pglzx_estimate's scans.
CREATE FUNCTION note_memory() RETURNS bool SECURITY DEFINER
RETURN set_config('regress.peak', greatest(current_setting('regress.peak')::int8,
         (SELECT sum(total_bytes) FROM pg_backend_memory_contexts))::text, false) IS NOT NULL;
CREATE ROLE regress_pglzx_watched;
CREATE TABLE watched AS SELECT id, v FROM generate_series(1, 2000) id, prose(1, 500) v;
GRANT SELECT ON watched TO regress_pglzx_watched;
ALTER TABLE watched ENABLE ROW LEVEL SECURITY;
CREATE POLICY watch ON watched USING (
  CASE WHEN id > current_setting('regress.rows')::int THEN false
       WHEN id % 100 = 0 THEN note_memory() ELSE true END);

-- Twenty times the rows take no more memory.  A leak of 100 bytes a row would show.
CREATE FUNCTION peak(rows int, query text) RETURNS int8 LANGUAGE plpgsql
SET role = regress_pglzx_watched AS $$
BEGIN
  PERFORM set_config('regress.rows', rows::text, false), set_config('regress.peak', '0', false);
  EXECUTE query;
  RETURN nullif(current_setting('regress.peak')::int8, 0);
END $$;
SELECT peak(100, query) > 0 AS warmed_up, -peak(100, query) + peak(2000, query) < 150000 AS steady
FROM (VALUES ($$ SELECT count(*) FROM pglzx_estimate('watched') $$),
             ($$ SELECT sum(pg_column_size(pglzx_recompress(v))) FROM watched $$)) q (query);

-- A cancel stops both functions before they return, so the sequence is never reached.
CREATE SEQUENCE reached;
\set VERBOSITY terse
SELECT pglzx_recompress(CASE WHEN pg_cancel_backend(pg_backend_pid()) THEN v END), nextval('reached')
FROM watched WHERE id = 1;
SELECT pglzx_estimate(CASE WHEN pg_cancel_backend(pg_backend_pid()) THEN 'watched'::regclass END),
       nextval('reached');
SELECT is_called FROM reached;

DROP TABLE watched;
DROP ROLE regress_pglzx_watched;
