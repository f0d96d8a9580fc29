CREATE ROLE regress_pglzx_reader;
CREATE TABLE mail (owner name, subject text, body text) PARTITION BY LIST (owner);
CREATE TABLE all_mail PARTITION OF mail DEFAULT;
INSERT INTO mail
SELECT CASE WHEN i <= 3 THEN 'regress_pglzx_reader' ELSE 'other' END, 'hello', prose(i, 1000)
FROM generate_series(1, 10) i;
CREATE VIEW mail_estimate AS
SELECT column_name, bytes, sampled FROM pglzx_estimate('mail') WHERE method = 'current';
GRANT SELECT ON mail_estimate TO regress_pglzx_reader;
SELECT * FROM mail_estimate;

SET ROLE regress_pglzx_reader;
SELECT * FROM mail_estimate;
SELECT * FROM pglzx_estimate('pg_authid');
RESET ROLE;

GRANT SELECT (subject) ON mail TO regress_pglzx_reader;
SET ROLE regress_pglzx_reader;
SELECT * FROM mail_estimate;
RESET ROLE;

-- A grant on the parent is enough for the parent, and for nothing else.
GRANT SELECT ON mail TO regress_pglzx_reader;
SET ROLE regress_pglzx_reader;
SELECT * FROM mail_estimate;
SELECT * FROM pglzx_estimate('all_mail');
UPDATE mail SET body = pglzx_recompress(body);
RESET ROLE;

-- Hidden rows count for nothing.
ALTER TABLE mail ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON mail USING (owner = current_user);
SET ROLE regress_pglzx_reader;
SELECT * FROM mail_estimate;
SELECT sum(pg_column_size(body)) FROM mail;
SET row_security = off;
SELECT * FROM mail_estimate;
RESET row_security;
RESET ROLE;

DROP TABLE mail CASCADE;
DROP ROLE regress_pglzx_reader;
