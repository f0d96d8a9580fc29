-- Types that the server never compresses.  The last two are varlenas that are never detoasted.
SELECT pglzx_recompress(1);
SELECT pglzx_recompress('a'::name);
SELECT pglzx_recompress('a & b'::tsquery);
SELECT pglzx_recompress('1 2'::oidvector);

CREATE DOMAIN essay AS varchar(50000) CHECK (VALUE <> '');
CREATE TYPE pair AS (n int, t text);
CREATE TYPE textrange AS RANGE (subtype = text, collation = "C");
CREATE TABLE kinds AS
SELECT t AS text, t::bytea AS bytea, t::varchar AS varchar, t::varchar(50000) AS varchar_n,
       t::essay AS domain, to_json(words) AS json, to_jsonb(words) AS jsonb,
       format('$."%s"', t)::jsonpath AS jsonpath, words AS array, (1, t)::pair AS composite,
       textrange(t, NULL) AS range, textmultirange(textrange(t, NULL)) AS multirange,
       digits::numeric AS numeric, ('x' || encode(t::bytea, 'hex'))::varbit(400000) AS varbit_n,
       (SELECT array_to_tsvector(array_agg(prose(i, 20))) FROM generate_series(1, 99) i) AS tsvector,
       (SELECT polygon(string_agg(point(pick(1, i, 9), pick(2, i, 9))::text, ',')::path)
        FROM generate_series(1, 900) i) AS polygon,
       t::char(20000) AS char_n, words::varchar(20)[] AS varchar_n_array
FROM prose(1, 3000) t, string_to_array(t, ' ') words,
     LATERAL (SELECT string_agg((1000 + pick(1, i, 4))::text, '') FROM generate_series(1, 9000) i) d (digits);

-- Each shrinks and keeps its content, except the two that the estimate warns of.
SELECT count(DISTINCT column_name) FROM pglzx_estimate('kinds');
DO $$
DECLARE
  col name;
  old record;
  new record;
  look text;
BEGIN
  FOR col IN SELECT attname FROM pg_attribute
             WHERE attrelid = 'kinds'::regclass AND attnum > 0 ORDER BY attnum LOOP
    look := format('SELECT pg_column_size(%1$I) AS size, %1$I::text AS content FROM kinds', col);
    EXECUTE look INTO old;
    EXECUTE format('UPDATE kinds SET %1$I = pglzx_recompress(%1$I)', col);
    EXECUTE look INTO new;
    RAISE INFO '%: smaller %, same %', col, new.size < old.size, new.content = old.content;
  END LOOP;
END $$;

-- A length check that is needed still runs.
CREATE TABLE narrow (v varchar(3000));
INSERT INTO narrow SELECT pglzx_recompress(varchar_n) FROM kinds;
INSERT INTO narrow SELECT pglzx_recompress(text) FROM kinds;

-- PL/pgSQL's arrays and records are expanded objects, and stay usable.
DO $$
DECLARE
  a int[] := '{}';
  p pair;
BEGIN
  FOR i IN 1..2000 LOOP
    a[i] := i % 7;
  END LOOP;
  p.t := prose(1, 1000);
  RAISE INFO '% %', pg_column_compression(pglzx_recompress(a)), pglzx_recompress(a) = a;
  RAISE INFO '% %', pg_column_compression(pglzx_recompress(p)), pglzx_recompress(p) = p;
  a := pglzx_recompress(a);
  a[2001] := 9;
  a := pglzx_recompress(a, min_size => 1000000);
  RAISE INFO '%', a[1999:];
END $$;

-- A value inside another is read as usual.
SELECT (ARRAY[pglzx_recompress(text)])[1] = text AS in_array,
       (ROW(1, pglzx_recompress(text))::pair).t = text AS in_row,
       (pglzx_recompress(kinds)).text = text AS whole_row
FROM kinds;

-- A column's storage mode only governs what the server compresses itself.
CREATE TABLE modes (plain text, external text, main text);
ALTER TABLE modes ALTER plain SET STORAGE plain, ALTER external SET STORAGE external,
  ALTER main SET STORAGE main;
INSERT INTO modes SELECT prose(i, i * 10), prose(i, i * 50), prose(i, i * 40)
FROM generate_series(1, 50) i;
SELECT col, bool_and(abs(estimated - stored) < 0.005 * stored) AS close,
       min(stored) < max(stored) AS changed
FROM unnest('{plain,external,main}'::name[]) col, forecast('modes', col) GROUP BY col ORDER BY col;
