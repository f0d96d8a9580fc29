-- Run the SQL examples of docs/extension.md as they are written.
DROP EXTENSION pglzx;
CREATE TABLE documents (id bigint PRIMARY KEY, body text);
INSERT INTO documents
SELECT i, prose(i, CASE WHEN i % 100 = 1 THEN 1000 ELSE 3 END) FROM generate_series(1, 2500) i;
CREATE INDEX documents_body ON documents USING hash (body);

-- Record what each of them does to the table.  A custom plan would see NEW.body decompressed.
CREATE TABLE writes (xact xid8, op text, method text, gain int, same bool);
CREATE FUNCTION record_write() RETURNS trigger LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  INSERT INTO writes VALUES (pg_current_xact_id(), TG_OP, pg_column_compression(NEW.body),
                             pg_column_size(OLD.body) - pg_column_size(NEW.body), NEW.body = OLD.body);
  RETURN NULL;
END $$;
CREATE TRIGGER record_write AFTER INSERT OR UPDATE ON documents
FOR EACH ROW EXECUTE FUNCTION record_write();

-- The example of lz4 fails on a server without it, as in expected/manual_1.out.
\set VERBOSITY sqlstate
\set examples `sed -n '/^...sql$/,/^...$/{/^\x60/!p}' "$PG_ABS_SRCDIR/../../docs/extension.md"`
\o results/manual.txt
:examples
\o
\! grep -E '^\([0-9]+ rows?\)|documents_body' results/manual.txt

SELECT op, method, count(*) AS written, sum(gain) > 0 AS smaller, bool_and(same) AS same
FROM writes GROUP BY xact, op, method ORDER BY xact;
