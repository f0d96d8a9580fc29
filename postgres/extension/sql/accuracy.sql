-- The estimate is within 3% of what recompression stores, for each kind of column and each method.
CREATE FUNCTION orders(seed int, n int) RETURNS json IMMUTABLE
RETURN (SELECT json_agg(json_build_object('id', pick(seed, i, 100000), 'item', word(seed, i),
                                          'paid', i % 3 = 0, 'price', pick(seed, -i, 9999) / 100.0))
        FROM generate_series(1, n) i);
CREATE FUNCTION page(seed int, n int) RETURNS text IMMUTABLE
RETURN (SELECT string_agg(format(E'<li class="%s"><a href="/%s.html">%s %s</a></li>\n', word(seed, i),
                                 pick(seed, i, 5000), word(seed, -i), word(-seed, i)), '')
        FROM generate_series(1, n) i);

CREATE TABLE json_text AS SELECT orders(i, 30 + pick(i, 0, 90))::text AS v FROM generate_series(1, 300) i;
CREATE TABLE json_binary AS SELECT v::jsonb FROM json_text;
CREATE TABLE html_inline AS SELECT page(i, 40 + pick(i, 0, 30)) AS v FROM generate_series(1, 300) i;
CREATE TABLE html_external AS SELECT page(i, 160 + pick(i, 0, 40)) AS v FROM generate_series(1, 150) i;
CREATE TABLE short AS SELECT page(i, pick(i, 0, 12)) AS v FROM generate_series(1, 1000) i;
CREATE TABLE incompressible AS SELECT noise(i, 1000 + pick(i, 0, 5000)) AS v FROM generate_series(1, 300) i;

-- The kinds take turns, and a few long values hold a third of the bytes.
CREATE TABLE mixed AS
SELECT CASE WHEN i % 200 = 0 THEN prose(i, 30000)::bytea
            WHEN i % 4 = 0 THEN page(i, 80)::bytea
            WHEN i % 4 = 1 THEN noise(i, 2500)
            WHEN i % 4 = 2 THEN word(i, 0)::bytea END AS v
FROM generate_series(1, 800) i;

-- In a row this wide, the server toasts short values too.
CREATE TABLE wide_row (filler bytea, v text);
ALTER TABLE wide_row ALTER filler SET STORAGE plain;
INSERT INTO wide_row SELECT noise(i, 1900), page(i, 5 + pick(i, 0, 20)) FROM generate_series(1, 300) i;

-- The sample is a twentieth of the default, so that these small tables are not read whole.
CREATE TABLE errors AS
SELECT rel::text, min_size, max(sampled) AS sampled, count(*) AS methods,
       round(max(100.0 * abs(estimated - stored) / stored), 2) AS worst_error_percent
FROM (SELECT unnest('{json_text,json_binary,html_inline,html_external,short,incompressible,mixed,
                      wide_row}'::regclass[]), 2000
      UNION ALL SELECT 'short', 0) t (rel, min_size),
     forecast(rel, 'v', min_size, sample_size => 100)
GROUP BY 1, 2;
SELECT rel, min_size, sampled > 0 AS sampled, methods >= 6 AND worst_error_percent < 3 AS within_3_percent
FROM errors ORDER BY rel COLLATE "C", min_size;

-- The figures change with the compressors, so they are no part of the expected output.
SELECT * FROM errors ORDER BY rel COLLATE "C", min_size \g results/accuracy.txt
