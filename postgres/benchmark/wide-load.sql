-- The data set `wide`: 12,500 tickets for each unit of :scale, with uuid keys and 1 KB of text.

SELECT FROM setseed(0);

-- Real English, from the server's descriptions of its settings and objects. The collations
-- are left out: they are a list of languages, which differs between machines.
CREATE TEMP TABLE words AS
SELECT row_number() OVER (ORDER BY sentence, place) AS n, word
FROM (SELECT short_desc FROM pg_settings UNION SELECT extra_desc FROM pg_settings
      UNION SELECT description || '.' FROM pg_description
            WHERE classoid <> 'pg_collation'::regclass) AS sentences (sentence),
     string_to_table(sentence, ' ') WITH ORDINALITY AS split (word, place);

-- About 4 MB of random phrases of one to three of those words, with a number now and then.
-- Texts are cut from it. It is not compressed, so that a cut reads only its own bytes.
CREATE TABLE prose (bytes bytea);
ALTER TABLE prose ALTER bytes SET STORAGE external;
INSERT INTO prose
WITH phrases AS MATERIALIZED (
  SELECT i, ceil(random() * (SELECT count(*) FROM words))::bigint AS first,
         floor(random() * 3)::int AS more
  FROM generate_series(1, 320000) i
)
SELECT convert_to(string_agg(CASE WHEN random() < 0.03 THEN floor(10 ^ (6 * random()))::text
                                  ELSE word END, ' ' ORDER BY i, n), 'UTF8')
FROM phrases CROSS JOIN generate_series(0, more) step JOIN words ON n = first + step;

CREATE TABLE tickets (
  id uuid NOT NULL, customer uuid NOT NULL, assignee uuid, opened timestamptz, changed timestamptz,
  replies int, status text, subject text, body text
);

INSERT INTO tickets
WITH source AS MATERIALIZED (SELECT bytes || '' AS bytes FROM prose)
SELECT md5('ticket' || i)::uuid, md5('customer' || floor(random() * 2500 * :scale))::uuid,
       CASE WHEN random() < 0.8 THEN md5('agent' || floor(random() * 200))::uuid END,
       opened, opened + random() * interval '30 days', floor(10 * random() ^ 2),
       (ARRAY['open', 'waiting', 'solved', 'closed'])[1 + floor(4 * sqrt(random()))],
       encode(substr((TABLE source), 1 + (random() * 3e6)::int, 20 + (random() * 50)::int), 'escape'),
       encode(substr((TABLE source), 1 + (random() * 3e6)::int, 100 + (random() * 1500)::int), 'escape')
FROM (SELECT i, timestamptz '2026-01-01 00:00Z' + (i + random()) * interval '1 minute' AS opened
      FROM generate_series(1, 12500 * :scale) i) AS times;

ALTER TABLE tickets ADD PRIMARY KEY (id);
CREATE INDEX ON tickets (customer);
