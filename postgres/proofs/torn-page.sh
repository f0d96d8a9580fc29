# A page that was half written at the crash is repaired from our image, with data checksums on.
# shellcheck shell=bash source=postgres/lib/proof.sh
source "$(dirname "$0")/../lib/proof.sh"

# tear RECOVERER_PREFIX: changes a one-page table, crashes, zeroes half of the page and recovers.
# Sets intact_rows (of 81), and method: that of the page's image as our pg_waldump calls it.
tear() {
  local file start end
  cluster_start db "$OURS"
  sql db "DROP TABLE IF EXISTS t;
    CREATE TABLE t AS SELECT i, repeat(i::text, 20) AS v FROM generate_series(1, 80) i;
    CHECKPOINT"
  file=$(sql db "SELECT pg_relation_filepath('t')")
  start=$(sql db "SELECT pg_current_wal_lsn()")
  end=$(sql db "INSERT INTO t VALUES (81, repeat('81', 20)); SELECT pg_current_wal_lsn()")
  cluster_kill db
  "$OURS/bin/pg_waldump" --path=db/data/pg_wal --start="$start" --end="$end" -b >records
  method=$(sed -n "s|.*/${file##*/} fork main blk 0 (FPW).*method: ||p" records)

  dd if=/dev/zero of="db/data/$file" bs=4096 seek=1 count=1 conv=notrunc status=none
  cluster_start db "$1"
  intact_rows=$(sql db "SELECT count(*) FROM t WHERE v = repeat(i::text, 20)")
  cluster_stop db
}

cluster_init db "$OURS" "autovacuum = off" "client_min_messages = error"
# From 18 on, initdb has done this.
((PG_MAJOR >= 18)) || logged checksums.log as_server "$OURS/bin/pg_checksums" --enable -N db/data

for level in $(levels wal); do
  cluster_conf db "pglzx.wal_compression_level = $level"
  tear "$STOCK"
  check_equal "at $level: the page has a pglz image" "$method" pglz
  check_equal "at $level: a stock server repairs it" "$intact_rows" 81
done
tear "$OURS"
check_equal "our server repairs it" "$intact_rows" 81

for level in $(levels columnar); do
  cluster_conf db "pglzx.wal_columnar = on" "pglzx.wal_compression_level = $level"
  tear "$OURS"
  check_equal "columnar at $level: the page has such an image" "$method" "pglz columnar"
  check_equal "columnar at $level: our server repairs it" "$intact_rows" 81
done
check "checksums are on, and every page's is right" \
  logged checksums.log client db pg_checksums --check db/data

# With checksums ignored, this counts the lost rows and does not stop at the first.
cluster_conf db "full_page_writes = off" "ignore_checksum_failure = on"
tear "$STOCK"
check "without an image the same tear loses rows" test -z "$method" -a "$intact_rows" -lt 81
