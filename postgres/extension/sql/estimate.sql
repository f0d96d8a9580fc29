-- Only columns that can be compressed are listed, and names are taken as they are.
CREATE SCHEMA "odd; schema";
CREATE TABLE "odd; schema"."a ""table"" --" (
  id int, gone text, "select" text, "it's ""%s""" jsonb, q tsquery, empty bytea);
INSERT INTO "odd; schema"."a ""table"" --"
SELECT i, 'x', prose(i, 1000), '{}', 'a' FROM generate_series(1, 10) i;
ALTER TABLE "odd; schema"."a ""table"" --" DROP gone, ADD added text DEFAULT 'late';
SELECT column_name, method, bytes, ratio, compress_ms > 0 AS compresses,
       decompress_ms > 0 AS decompresses, sampled
FROM pglzx_estimate('"odd; schema"."a ""table"" --"') WHERE method IN ('current', 'stock');

-- Neither of these stores a value that can be compressed.
CREATE TABLE no_columns ();
CREATE TABLE numbers (n int);
DO $$ BEGIN
  IF current_setting('server_version_num')::int >= 180000 THEN
    EXECUTE 'ALTER TABLE numbers ADD v text GENERATED ALWAYS AS (n::text) VIRTUAL';
  END IF;
END $$;
SELECT * FROM pglzx_estimate('numbers') UNION ALL SELECT * FROM pglzx_estimate('no_columns');

-- A parent stands for its partitions, whatever their column order.
CREATE TABLE parted (id int, body text) PARTITION BY RANGE (id);
SELECT bytes, ratio, sampled FROM pglzx_estimate('parted') WHERE method = 'max';
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES FROM (0) TO (10);
CREATE TABLE parted_2 (body text, id int);
ALTER TABLE parted ATTACH PARTITION parted_2 FOR VALUES FROM (10) TO (99);
INSERT INTO parted SELECT i, prose(i, 3000) FROM generate_series(1, 30) i;
SELECT bool_and(estimated = stored) AS exact, max(sampled) FROM forecast('parted', 'body');
SELECT sampled FROM pglzx_estimate('parted_1') WHERE method = 'max';

-- Likewise for inheritance.
CREATE TEMP TABLE parent AS SELECT * FROM parted_1;
CREATE TEMP TABLE child (extra text) INHERITS (parent);
INSERT INTO child SELECT id, body FROM parted_2;
SELECT column_name, sampled FROM pglzx_estimate('parent') WHERE method = 'max';

CREATE MATERIALIZED VIEW kept AS SELECT body FROM parted;
SELECT sampled FROM pglzx_estimate('kept') WHERE method = 'max';

-- Relations that store no values here.
CREATE VIEW shown AS SELECT body FROM parted;
CREATE INDEX parted_1_id ON parted_1 (id);
CREATE FOREIGN DATA WRAPPER nowhere;
CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;
CREATE FOREIGN TABLE parted_3 PARTITION OF parted FOR VALUES FROM (99) TO (999) SERVER nowhere;
SELECT * FROM pglzx_estimate('shown');
SELECT * FROM pglzx_estimate('parted_1_id');
SELECT * FROM pglzx_estimate('parted_3');
SELECT * FROM pglzx_estimate('parted');
SELECT * FROM pglzx_estimate(0);
SELECT * FROM pglzx_estimate('parted_1', sample_size => 0);
SELECT * FROM pglzx_estimate('parted_1', max_pages => -1);

-- A seed gives one sample, in a read-only transaction too.
CREATE TABLE varied AS SELECT prose(i, 500 + pick(i, 0, 200)) AS body FROM generate_series(1, 300) i;
BEGIN READ ONLY;
SELECT seed, count(DISTINCT bytes) AS answers, bool_and(sampled BETWEEN 18 AND 21) AS about_20
FROM unnest('{0,0,0,-1,-1}'::int[]) seed, pglzx_estimate('varied', sample_size => 20, seed => seed)
WHERE method = 'max' GROUP BY ROLLUP (seed) ORDER BY seed;
COMMIT;

-- Past max_pages, only some pages are read, and the sums are scaled up.
CREATE TABLE long WITH (fillfactor = 10) AS SELECT repeat('a', 500) AS v FROM generate_series(1, 4000);
SELECT bytes <> 4000 * 504 AS sampled, bytes BETWEEN 0.95 * 4000 * 504 AND 1.05 * 4000 * 504 AS close
FROM pglzx_estimate('long', max_pages => 2000) WHERE method = 'current';

-- The catalogs have types of their own.
SELECT column_name FROM pglzx_estimate('pg_rewrite', sample_size => 1) WHERE method = 'max';
SELECT count(*) > 0 AS listed FROM pglzx_estimate('pg_statistic', sample_size => 1);
