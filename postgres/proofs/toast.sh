# TOAST values written by one server read back on the other, whole and in slices.
# shellcheck shell=bash source=postgres/lib/proof.sh
source "$(dirname "$0")/../lib/proof.sh"

# Prose, code, runs, short periods, JSON and noise, from under the TOAST threshold to 1 MB.
# The reference copy is stored without compression.
create_reference() {
  cat "$PG_SOURCE"/doc/src/sgml/[a-f]*.sgml >prose
  cat "$PG_SOURCE"/src/backend/access/*/*.c >code
  give_to_server prose code
  sql db <<END
CREATE TABLE reference (id serial, v bytea);
ALTER TABLE reference ALTER v SET STORAGE external;
WITH source(v) AS MATERIALIZED (VALUES
  (pg_read_binary_file('$SCRATCH/prose')),
  (pg_read_binary_file('$SCRATCH/code')),
  (repeat('x', 1100000)::bytea),
  (repeat('period7', 160000)::bytea),
  ((SELECT convert_to(json_agg(a)::text, 'UTF8') FROM pg_attribute a)),
  ((SELECT string_agg(sha256(int4send(i)), '') FROM generate_series(1, 35000) i)),
  ((SELECT string_agg(substr(sha256(int4send(i)), 1, i % 33) || repeat(' ', i % 300)::bytea, '')
    FROM generate_series(1, 7000) i)))
INSERT INTO reference (v)
SELECT substr(v, step * 101, (1900 * 1.17 ^ step)::int) FROM source, generate_series(1, 40) step;
END
}

# write TABLE LEVEL
write() {
  sql db "SET pglzx.toast_compression_level = $2;
    CREATE TABLE $1 (id int, v bytea COMPRESSION pglz);
    INSERT INTO $1 SELECT id, v || '' FROM reference ORDER BY id"
}

# read_back WHAT TABLE
read_back() {
  check_equal "$1: values are compressed in line and out of line" "$(sql db "
    SELECT count(*) FILTER (WHERE pg_column_size(v) < 1900) >= 50
       AND count(*) FILTER (WHERE pg_column_size(v) > 8192) >= 50
    FROM $2 WHERE pg_column_compression(v) = 'pglz'")" t
  check_equal "$1: whole" \
    "$(sql db "SELECT count(*) FROM $2 t JOIN reference r USING (id) WHERE t.v = r.v")" 280
  check_equal "$1: in slices" "$(sql db "
    SELECT count(*) FROM $2 t JOIN reference r USING (id),
      unnest(ARRAY[1, 2, 273, 4096, length(r.v) / 2, length(r.v) - 8]) first,
      unnest(ARRAY[1, 8, 9, 2000]) size
    WHERE substr(t.v, first, size) = substr(r.v, first, size)")" $((280 * 6 * 4))
}

# stored_bytes TABLE: prints a digest of the compressed form of its values.
stored_bytes() {
  sql db "SELECT reltoastrelid::regclass AS chunks FROM pg_class WHERE relname = '$1' \gset
    SELECT md5(string_agg(chunk_data, '' ORDER BY chunk_id, chunk_seq)),
      (SELECT sum(pg_column_size(v)) FROM $1) FROM :chunks"
}

cluster_init db "$OURS"
cluster_start db "$OURS"
create_reference
for level in $(levels toast); do
  write "ours_$level" "$level"
done
cluster_stop db

cluster_start db "$STOCK"
for level in $(levels toast); do
  read_back "ours at $level, read by stock" "ours_$level"
done
write theirs stock
check_equal "at stock, we store the very bytes that stock does" \
  "$(stored_bytes ours_stock)" "$(stored_bytes theirs)"
cluster_stop db

cluster_start db "$OURS"
read_back "stock, read by ours" theirs
for level in $(levels toast); do
  read_back "ours at $level, read by ours" "ours_$level"
done
