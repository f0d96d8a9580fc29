-- One value that stays in its row, and one that goes to the TOAST table.
CREATE TABLE docs (id int, body text);
INSERT INTO docs VALUES (1, prose(1, 600)), (2, prose(2, 9000));
CREATE TABLE before AS SELECT id, md5(body), substr(body, 2500, 50), pg_column_size(body) FROM docs;
CREATE VIEW change AS
SELECT id, sign(pg_column_size(body) - pg_column_size) AS size, pg_column_compression(body),
       md5(body) = md5 AND substr(body, 2500, 50) = substr AS same
FROM docs JOIN before USING (id) ORDER BY id;

-- Max stores less, and the server's own commands recompress nothing...
UPDATE docs SET body = pglzx_recompress(body);
SELECT * FROM change;
UPDATE docs SET body = body;
UPDATE docs SET id = id;
VACUUM FULL docs;
CREATE INDEX docs_id ON docs (id);
CLUSTER docs USING docs_id;
SELECT * FROM change;

-- ...but a new value is compressed afresh.
UPDATE docs SET body = body || '';
SELECT * FROM change;

-- A method is obeyed even if it stores more, and stock goes back.
UPDATE docs SET body = pglzx_recompress(body, 'FAST');
SELECT * FROM change;
UPDATE docs SET body = pglzx_recompress(body, method => 'stock');
SELECT * FROM change;

-- Stock and pglz write the very bytes of an ordinary INSERT.
CREATE TABLE by_server AS SELECT prose(2, 9000) AS v;
CREATE TABLE by_stock AS SELECT pglzx_recompress(prose(2, 9000), 'stock') AS v;
CREATE TABLE by_pglz AS SELECT pglzx_recompress(prose(2, 9000), 'pglz') AS v;
CREATE TABLE by_max AS SELECT pglzx_recompress(prose(2, 9000)) AS v;
SELECT t, toast_digest(t) = toast_digest('by_server') AS same_bytes
FROM unnest('{by_stock,by_pglz,by_max}'::regclass[]) t;

-- Where nothing changes, an UPDATE writes no TOAST rows.
CREATE TABLE settled (v bytea);
INSERT INTO settled VALUES (noise(1, 9000)), (pglzx_recompress(prose(1, 9000)::bytea));
SELECT reltoastrelid::regclass AS chunks FROM pg_class WHERE oid = 'settled'::regclass \gset
SELECT max(chunk_id) AS last_value FROM :chunks \gset
UPDATE settled SET v = pglzx_recompress(v);
SELECT max(chunk_id) = :last_value AS kept FROM :chunks;
UPDATE by_server SET v = pglzx_recompress(v, 'stock');
SELECT reltoastrelid::regclass AS chunks FROM pg_class WHERE oid = 'by_server'::regclass \gset
SELECT bool_and(c.xmin <> b.xmin) AS kept FROM :chunks c, by_server b;

-- Short values are left alone, unless they are compressed already or min_size says otherwise.
SELECT len, pg_column_compression(pglzx_recompress(repeat('a', len))) AS by_default,
       pg_column_compression(pglzx_recompress(repeat('a', len), min_size => 0)) AS from_zero
FROM unnest('{0,1,31,32,1999,2000}'::int[]) len;
SELECT pg_column_size(pglzx_recompress(v)) < pg_column_size(v) AS smaller
FROM pglzx_recompress(prose(1, 300), 'fast', 0) v;

-- Near the limits, stock refuses just what the server does.  These have one-byte headers.
CREATE TABLE tiny AS
SELECT noise(n, n) || repeat('a', run)::bytea AS v
FROM generate_series(0, 60) n, generate_series(0, 60) run;
SELECT count(*) FILTER (WHERE pg_column_compression(stock) = 'pglz') AS compressed,
       count(*) FILTER (WHERE pg_column_size(stock) <> pg_column_size(pglz)) AS other_size,
       count(*) FILTER (WHERE stock <> v OR max <> v) AS wrong
FROM tiny, pglzx_recompress(v, 'stock', 0) stock, pglzx_recompress(v, 'pglz', 0) pglz,
     pglzx_recompress(v, 'max', 0) max;

-- The result stays compressed on each way into a table.
CREATE TABLE routes (route text, v text);
SELECT prose(3, 5000) AS text \gset
INSERT INTO routes VALUES ('constant', pglzx_recompress(:'text'::text));
PREPARE put(text) AS INSERT INTO routes VALUES ('parameter', pglzx_recompress($1));
EXECUTE put(:'text');
INSERT INTO routes VALUES ('merge', :'text');
MERGE INTO routes USING (SELECT) s ON route = 'merge'
WHEN MATCHED THEN UPDATE SET v = pglzx_recompress(v);
INSERT INTO routes SELECT 'copied', v FROM routes WHERE route = 'constant';
CREATE FUNCTION squeeze() RETURNS trigger LANGUAGE plpgsql AS
$$ BEGIN NEW.v := pglzx_recompress(NEW.v); RETURN NEW; END $$;
CREATE TRIGGER squeeze BEFORE INSERT ON routes FOR EACH ROW EXECUTE FUNCTION squeeze();
INSERT INTO routes VALUES ('trigger', :'text');
SELECT route, pg_column_size(v) < pg_column_size(pglzx_recompress(v, 'stock')) - 4 AS smaller
FROM routes ORDER BY route;

-- Bad arguments are errors, even for a value that would be left alone.
SELECT pglzx_recompress(NULL::text) IS NULL AS is_null;
SELECT pglzx_recompress('a'::text, 'zstd');
SELECT pglzx_recompress('a'::text, NULL);
SELECT pglzx_recompress('a'::text, min_size => NULL);
