-- pgbench's transaction on the data set `wide`: read a ticket, reply to it, and open another.
\set old random(1, 12500 * :scale)
\set new random(1000000000, 1000000000000000000)
\set customer random(0, 2500 * :scale - 1)
\set subject random(1, 3000000)
\set body random(1, 3000000)
\set length random(100, 1600)
BEGIN;
SELECT * FROM tickets WHERE id = md5('ticket' || :old)::uuid;
UPDATE tickets SET replies = replies + 1, status = 'waiting', changed = now()
  WHERE id = md5('ticket' || :old)::uuid;
INSERT INTO tickets
  SELECT md5('ticket' || :new)::uuid, md5('customer' || :customer)::uuid, NULL, now(), now(), 0, 'open',
         encode(substr(bytes, :subject, 45), 'escape'), encode(substr(bytes, :body, :length), 'escape')
  FROM prose;
END;
