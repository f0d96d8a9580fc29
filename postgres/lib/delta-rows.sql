-- A table of mixed rows, and a procedure that edits them in every way that a delta can express.
-- After setseed() both are reproducible.

CREATE FUNCTION pick(n int) RETURNS int LANGUAGE sql
  RETURN floor(random() * n);

CREATE FUNCTION noise(len int) RETURNS bytea LANGUAGE sql
  RETURN (SELECT substr(string_agg(sha512(float8send(random() + i)), ''), 1, len)
          FROM generate_series(0, len / 64) i);

CREATE FUNCTION edit(value bytea) RETURNS bytea LANGUAGE plpgsql AS $$
DECLARE
  at int := 1 + pick(length(value));
BEGIN
  RETURN substr(CASE pick(8)
    WHEN 0 THEN overlay(value PLACING noise(8) FROM at)
    WHEN 1 THEN overlay(value PLACING noise(pick(80)) FROM at FOR 0)
    WHEN 2 THEN overlay(value PLACING '' FROM at FOR pick(80))
    WHEN 3 THEN substr(value, at) || substr(value, 1, at - 1)
    WHEN 4 THEN value || substr(value, at, 100)
    WHEN 5 THEN overlay(value PLACING convert_to(repeat('ab', pick(40)), 'UTF8') FROM at)
    WHEN 6 THEN noise(pick(1200))
    ELSE value
  END, 1, 2400);
END $$;

-- With more than eight columns, a NULL also changes the length of the tuple's header.
CREATE TABLE items (
  id int PRIMARY KEY, edits bigint, note text, body bytea, doc jsonb,
  a int2, b int4, c int8, indexed int, tail float8
) WITH (fillfactor = 40);
CREATE INDEX ON items (indexed);

INSERT INTO items
SELECT i, 0, 'new', noise(pick(1200)),
       jsonb_build_object('k', 0, 'text', encode(noise(pick(200)), 'hex')), 1, 2, 3, i, 0
FROM generate_series(1, 200) i;

CREATE PROCEDURE edit_one() LANGUAGE plpgsql AS $$
DECLARE
  chosen int := 1 + pick(200);
BEGIN
  UPDATE items SET
    edits = edits + 1,
    note = CASE pick(6) WHEN 0 THEN NULL WHEN 1 THEN repeat('n', pick(150)) ELSE note END,
    body = edit(body),
    doc = CASE pick(3) WHEN 0 THEN jsonb_set(doc, '{k}', to_jsonb(repeat('k', pick(9)))) ELSE doc END,
    b = CASE pick(4) WHEN 0 THEN NULL WHEN 1 THEN pick(1000) ELSE b END,
    indexed = indexed + (pick(5) = 0)::int,
    tail = random()
  WHERE id = chosen;
END $$;

-- Rows that are alike, which the items are not. A page's first update after a checkpoint logs a
-- columnar image, and the later ones log deltas against its rows.
CREATE TABLE tallies (id int, head int, label text, tail int) WITH (fillfactor = 60);
INSERT INTO tallies SELECT i, 0, md5(i::text), 0 FROM generate_series(1, 1000) i;

-- Updates 50 tallies. Then commits that many edits, one at a time, and rolls back some more.
CREATE PROCEDURE churn(commits int) LANGUAGE plpgsql AS $$
BEGIN
  UPDATE tallies SET head = head + 1, tail = tail + 1 WHERE id % 20 = 0;
  FOR i IN 1..commits LOOP
    CALL edit_one();
    COMMIT;
    IF i % 10 = 0 THEN
      CALL edit_one();
      ROLLBACK;
    END IF;
  END LOOP;
END $$;

CREATE VIEW digest AS
SELECT sum(edits) AS commits,
       md5(string_agg(ctid || items::text, '' ORDER BY id) ||
           (SELECT string_agg(ctid || tallies::text, '' ORDER BY id) FROM tallies))
FROM items;
