-- What docs/extension.md says of long index keys.  These lie on both sides of btree's limit.
CREATE TABLE candidates AS SELECT prose(1, words) AS k FROM generate_series(1000, 2000, 10) words;
CREATE TABLE keyed (hits int DEFAULT 0, k text UNIQUE);
CREATE INDEX ON keyed (hits);

CREATE FUNCTION fits(command text) RETURNS bool LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE command;
  RETURN true;
EXCEPTION WHEN program_limit_exceeded THEN
  RETURN false;
END $$;
CREATE FUNCTION load_keys(method text) RETURNS bigint LANGUAGE sql AS $$
  DELETE FROM keyed;
  SELECT count(*) FILTER (WHERE fits(format('INSERT INTO keyed (k) VALUES (pglzx_recompress(%L::text, %L))',
                                            k, method)))
  FROM candidates;
$$;

-- A method that writes more fails at once on a key that fitted.
SELECT load_keys('pglz') AS by_server \gset
SELECT fits($$ UPDATE keyed SET k = pglzx_recompress(k, 'fast') $$);

-- The index sees what the table stores, so a row that is accepted stays usable.
SELECT load_keys('fast') BETWEEN 1 AND :by_server - 1 AS fewer;
REINDEX TABLE keyed;
UPDATE keyed SET hits = 1;
SELECT load_keys('max') > :by_server AS more;
REINDEX TABLE keyed;
UPDATE keyed SET hits = 1;

-- But max admits keys that a restore would refuse.
SELECT fits($$ UPDATE keyed SET k = k || '' $$);
