-- The ways in which a value's compressed size can decide whether a row is accepted.

CREATE FUNCTION prose(size int) RETURNS text RETURN pg_read_file('prose', 0, size);

-- Runs a script and undoes it. False if it hit a size limit.
CREATE FUNCTION accepts(script text) RETURNS bool LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE script;
  RAISE no_data_found;
EXCEPTION
  WHEN no_data_found THEN RETURN true;
  WHEN program_limit_exceeded THEN RETURN false;
  WHEN internal_error THEN
    IF SQLERRM LIKE 'failed to add item to GiST index page%' THEN RETURN false; END IF;
    RAISE;
END $$;

-- Bisects for the longest key that a script accepts as its %s. NULL if there is no limit in range.
CREATE FUNCTION longest_key(script text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  size int = 0;
BEGIN
  FOR step IN REVERSE 14..3 LOOP
    IF accepts(format(script, format('prose(%s)', size + (1 << step)))) THEN
      size = size + (1 << step);
    END IF;
  END LOOP;
  RETURN nullif(nullif(size, 0), 32760);
END $$;

CREATE TABLE staged (k text, n int DEFAULT 0);
CREATE TABLE keyed (k text UNIQUE, n int DEFAULT 0);
CREATE INDEX ON keyed (n);
CREATE TABLE reused (k text, n int DEFAULT 0);
CREATE INDEX ON reused (k, n);
CREATE INDEX ON reused (k) WHERE n >= 0;
CREATE INDEX ON reused (n) INCLUDE (k);
CREATE TABLE partly (k text, n int DEFAULT 0);
CREATE INDEX ON partly (k) WHERE n > 0;
CREATE TABLE parted (k text, n int DEFAULT 0) PARTITION BY LIST (n);
CREATE TABLE unindexed_part PARTITION OF parted FOR VALUES IN (0);
CREATE TABLE indexed_part PARTITION OF parted FOR VALUES IN (1);
CREATE INDEX ON indexed_part (k);
CREATE TABLE covered (k text, n int DEFAULT 0);
CREATE INDEX ON covered (n) INCLUDE (k);
CREATE MATERIALIZED VIEW viewed AS TABLE staged;
CREATE INDEX ON viewed (k);

-- A key that stock shrinks to fit an index, and that fast leaves too big even to form an index row.
CREATE FUNCTION genome() RETURNS text RETURN (
  SELECT repeat(translate(string_agg(md5(i::text), '' ORDER BY i), '0123456789abcdef', repeat('acgt', 4)), 31)
  FROM generate_series(1, 60) i);
CREATE TABLE swapped (k text, n int);

-- An index with gate() as its predicate stalls at the first row, until gate_open is advanced.
CREATE TABLE gated AS SELECT '' AS k, 0 AS n;
CREATE SEQUENCE gate_open;
CREATE FUNCTION gate(n int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
  WHILE NOT is_called FROM public.gate_open LOOP PERFORM pg_sleep(0.05); END LOOP;
  RETURN true;
END $$;

CREATE TABLE key_cases (name, script) AS VALUES
  ('key', 'INSERT INTO keyed VALUES (%s); UPDATE keyed SET n = 1; REINDEX TABLE keyed'),
  ('INCLUDE', 'INSERT INTO covered VALUES (%s); UPDATE covered SET n = 1'),
  ('partial index', 'INSERT INTO partly VALUES (%s); UPDATE partly SET n = 1'),
  ('partition', 'INSERT INTO parted VALUES (%s, 1); REINDEX TABLE indexed_part'),
  ('copied from a partition', 'INSERT INTO parted VALUES (%s); UPDATE parted SET n = 1');
INSERT INTO key_cases SELECT name, 'INSERT INTO staged VALUES (%s);' || script FROM (VALUES
  ('copied', 'INSERT INTO keyed TABLE staged; REINDEX TABLE keyed'),
  ('copied to INCLUDE', 'INSERT INTO covered VALUES ('''');
    UPDATE covered SET k = (SELECT k FROM staged)'),
  ('copied by a refresh', 'REFRESH MATERIALIZED VIEW viewed'),
  ('later index', 'CREATE INDEX ON staged (k)'),
  ('later index on two keys', 'CREATE INDEX ON staged (k, k)'),
  ('later index on an expression', 'CREATE INDEX ON staged ((n + 1), coalesce(k, ''''))'),
  ('later partial index', 'CREATE INDEX ON staged (k) WHERE n > 0; UPDATE staged SET n = 1'),
  ('later GiST with INCLUDE', 'CREATE INDEX ON staged USING gist (point(n, n)) INCLUDE (k)'),
  ('later BRIN', 'CREATE INDEX ON staged USING brin (k)')
) AS later (name, script);

-- 400 pointers fit in a row, but not 400 values that compress too well to be moved out.
SELECT format('CREATE TABLE wide_%s (%s)', storage, string_agg(format('c%s text', i), ', ')),
  format('ALTER TABLE wide_%s %s', storage,
    string_agg(format('ALTER c%s SET STORAGE %s', i, storage), ', '))
FROM unnest('{extended,main}'::text[]) storage, generate_series(1, 400) i GROUP BY storage \gexec

-- Prints + or - for rows of values that compress to about that size.
CREATE FUNCTION wide_rows(storage text) RETURNS text RETURN (
  SELECT string_agg(CASE WHEN accepts(format('INSERT INTO wide_%s SELECT v%s FROM rpad(%L, %s) v',
    storage, repeat(', v', 399), head, size)) THEN '+' ELSE '-' END, '' ORDER BY n)
  FROM (VALUES (1, 'ok', 40), (2, 'ab-ab+ab-ab', 40), (3, 'yes    yes', 36), (4, '111-111-11', 48),
    (5, '    closed', 40), (6, 'x', 1100), (7, 'nothing repeats', 40), (8, 'tbd   tbd', 40)) AS cases (n, head, size));
