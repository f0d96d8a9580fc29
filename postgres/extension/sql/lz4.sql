-- expected/lz4_1.out is for a server that was built without lz4.
SELECT 'lz4' = ANY (enumvals) AS has_lz4 FROM pg_settings WHERE name = 'default_toast_compression' \gset
CREATE TABLE moved AS SELECT prose(i, 5000) AS v FROM generate_series(1, 5) i;
SELECT :'has_lz4' AS has_lz4, string_agg(method, ' ') AS methods FROM pglzx_estimate('moved');
SELECT pg_column_compression(pglzx_recompress(prose(1, 5000), 'lz4'));
\if :has_lz4
\else
\quit
\endif

-- Changing a column's method changes no value, and neither do these.
SELECT bytes AS forecast FROM pglzx_estimate('moved') WHERE method = 'lz4' \gset
ALTER TABLE moved ALTER v SET COMPRESSION lz4;
UPDATE moved SET v = v;
VACUUM FULL moved;
CREATE INDEX moved_length ON moved (length(v));
CLUSTER moved USING moved_length;
SELECT DISTINCT pg_column_compression(v) FROM moved;

-- The estimate is what the server itself stores with lz4.
UPDATE moved SET v = v || '';
SELECT min(pg_column_compression(v)), sum(pg_column_size(v)) = :forecast AS as_forecast FROM moved;

-- An lz4 column can be estimated, and keeps a pglz value.
SELECT bool_and(estimated = stored) AS exact FROM forecast('moved', 'v');
UPDATE moved SET v = pglzx_recompress(v);
SELECT DISTINCT pg_column_compression(v) FROM moved;

-- What only lz4 can shrink stays as it is.
TRUNCATE moved;
INSERT INTO moved VALUES (repeat(encode(noise(1, 6000), 'base64'), 3));
SELECT bool_and(estimated = stored) AS exact, count(DISTINCT stored) AS sizes FROM forecast('moved', 'v');
SELECT pg_column_compression(pglzx_recompress(v)) FROM moved;
