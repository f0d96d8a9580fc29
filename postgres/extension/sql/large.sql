-- Values of over 4MB are compressed in pieces, and the server must decode what is joined.
CREATE TABLE large (shape text, v bytea);
ALTER TABLE large ALTER v SET STORAGE external;
\set piece 4194304
SELECT noise(1, 65536) AS noise, prose(1, 9000)::bytea AS prose \gset
CREATE FUNCTION fill(part bytea, len int) RETURNS bytea
RETURN substr(decode(repeat(encode(part, 'hex'), len / length(part) + 1), 'hex'), 1, len);
INSERT INTO large VALUES
  ('a piece', fill('abc', :piece)),
  ('a byte more', fill('abc', :piece + 1)),
  ('text', fill(:'prose', :piece + 100000)),
  ('noise in the middle', fill('a', :piece - 9999) || fill(:'noise', :piece + 20001) || fill('b', :piece)),
  ('noise at the end', fill('a', :piece - 9999) || fill(:'noise', 20001)),
  ('noise at the start', fill(:'noise', 2000) || fill('a', :piece)),
  ('mostly noise', fill('a', 900000) || fill(:'noise', :piece));

SELECT shape, method, pg_column_compression(r), r = v AS same
FROM large, unnest('{fast,max}'::text[]) method, pglzx_recompress(v, method) r
ORDER BY shape COLLATE "C", method;

-- The last group of a piece can have any number of items.
SELECT bool_and(pg_column_compression(r) = 'pglz' AND r = v) AS same
FROM generate_series(1, 8) n, LATERAL (SELECT noise(1, n) || v FROM large WHERE shape = 'a byte more') l (v),
     pglzx_recompress(v, 'fast') r;

-- Stock has no joints.
CREATE TABLE large_server AS SELECT v || '' AS v FROM large WHERE shape = 'text';
CREATE TABLE large_stock AS SELECT pglzx_recompress(v, 'stock') FROM large WHERE shape = 'text';
SELECT toast_digest('large_server') = toast_digest('large_stock') AS same_bytes;

-- A joint makes max lose to stock on data that repeats at a distance.  Then stock's is kept.
CREATE TABLE periodic AS SELECT fill(fill('a', 99) || noise(1, 3900), :piece + 100000) AS v;
SELECT pg_column_size(pglzx_recompress(v || '')) > pg_column_size(v) + 4 AS loses,
       pg_column_size(pglzx_recompress(v)) = pg_column_size(v) AS kept
FROM periodic;

DROP TABLE large, large_server, large_stock, periodic;
