# Indexes with compressed keys: amcheck on both servers, stock's bytes, and stock's size limits.
# shellcheck shell=bash source=postgres/lib/proof.sh
source "$(dirname "$0")/../lib/proof.sh"

# An INSERT hands the index the raw key, which it compresses itself. CREATE INDEX reads keys back
# from the table, which has compressed the long ones at LEVEL.
# fill NAME LEVEL
fill() {
  sql db <<END
SET pglzx.toast_compression_level = $2;
CREATE TABLE short_$1 (k text);
CREATE INDEX short_$1_btree ON short_$1 (k);
CREATE INDEX short_$1_brin ON short_$1 USING brin (k);
INSERT INTO short_$1 SELECT prose(i * 997, 600 + i * 4) FROM generate_series(1, 300) i;
SELECT FROM brin_summarize_new_values('short_$1_brin') \gset
CREATE TABLE long_$1 (k text);
CREATE INDEX long_$1_btree ON long_$1 (k);
INSERT INTO long_$1 SELECT repeat(prose(i * 997, 900), 4) FROM generate_series(1, 300) i;
CREATE TABLE copied_$1 AS SELECT k || '' AS k FROM long_$1;
CREATE INDEX copied_$1_btree ON copied_$1 (k);
END
}

# amcheck NAME: prints t if the keys are compressed. amcheck compresses each again to find it.
amcheck() {
  sql db <<END
SELECT FROM bt_index_parent_check('short_$1_btree', true, true) \gset
SELECT FROM bt_index_parent_check('long_$1_btree', true, true) \gset
SELECT FROM bt_index_parent_check('copied_$1_btree', true, true) \gset
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT (SELECT count(pg_column_compression(k)) > 200 FROM short_$1 WHERE k > '')
   AND (SELECT count(pg_column_compression(k)) = 300 FROM long_$1 WHERE k > '');
END
}

# size_in_table TABLE, size_in_index TABLE: print the bytes that its keys take there.
size_in_table() {
  sql db "SELECT sum(pg_column_size(k)) FROM $1"
}

size_in_index() {
  sql db "SET enable_seqscan = off; SET enable_bitmapscan = off;
    SELECT sum(pg_column_size(k)) FROM $1 WHERE k > ''"
}

# index_bytes INDEX: prints a digest of its pages, less the LSN and the checksum.
index_bytes() {
  sql db "SELECT md5(string_agg(substr(get_raw_page('$1', n), 11), '' ORDER BY n))
    FROM generate_series(0, pg_relation_size('$1') / 8192 - 1) n"
}

# Prints, for keys and for catalog rows that grow past their limits, + if accepted and - if not.
# pg_class has no TOAST table, so a partition's bound has to fit in its row.
verdicts() {
  sql db <<'END'
BEGIN;
CREATE TABLE keys (k text UNIQUE);
CREATE TABLE parts (k text) PARTITION BY LIST (k);
SELECT string_agg(verdict(format('INSERT INTO keys VALUES (%L)', prose(1, n))), '')
FROM generate_series(4000, 12000, 10) n;
SELECT string_agg(verdict(format('CREATE TABLE part_%s PARTITION OF parts FOR VALUES IN (%L)',
                                 lpad(n::text, 5, '0'), prose(1, n))), '')
FROM generate_series(4000, 24000, 200) n;
ROLLBACK;
END
}

cluster_init db "$OURS" "autovacuum = off"
cluster_start db "$OURS"
tr -cd '\n -~' <"$PG_SOURCE/doc/src/sgml/config.sgml" >prose
give_to_server prose
sql db <<END
CREATE EXTENSION amcheck;
CREATE EXTENSION pageinspect;
CREATE FUNCTION prose(first int, size int) RETURNS text
  RETURN pg_read_file('$SCRATCH/prose', first, size);
CREATE FUNCTION verdict(command text) RETURNS text LANGUAGE plpgsql AS
  'BEGIN EXECUTE command; RETURN ''+''; EXCEPTION WHEN program_limit_exceeded THEN RETURN ''-''; END';
END
for level in $(levels toast); do
  fill "$level" "$level"
  check_equal "ours at $level: our amcheck passes" "$(amcheck "$level")" t
done
our_verdicts=$(verdicts)
cluster_stop db

cluster_start db "$STOCK"
fill theirs stock
for level in $(levels toast); do
  check_equal "ours at $level: stock's amcheck passes" "$(amcheck "$level")" t
  for kind in btree brin; do
    check_equal "ours at $level: what $kind compresses has stock's bytes" \
      "$(index_bytes "short_${level}_$kind")" "$(index_bytes "short_theirs_$kind")"
  done
  check_equal "ours at $level: INSERT indexes a long key at stock" \
    "$(size_in_index "long_$level")" "$(size_in_table long_theirs)"
  check_equal "ours at $level: CREATE INDEX takes the smaller of that and the table's bytes" \
    "$(size_in_index "copied_$level")" "$(sql db "
      SELECT sum(least(pg_column_size(a.k), pg_column_size(b.k)))
      FROM copied_$level a JOIN copied_theirs b USING (k)")"
  [[ $level == stock ]] || check "ours at $level: the table's differ from stock's" \
    test "$(size_in_table "copied_$level")" -ne "$(size_in_table copied_theirs)"
done
check_equal "the keys and the catalog rows each cross their limit" \
  "$(grep -c '^+.*-$' <<<"$our_verdicts")" 2
check_equal "at the defaults, we accept exactly what stock accepts" "$our_verdicts" "$(verdicts)"
cluster_stop db

cluster_start db "$OURS"
check_equal "stock: our amcheck passes" "$(amcheck theirs)" t
