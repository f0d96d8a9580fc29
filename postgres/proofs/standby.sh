# A stock standby follows our primary and the reverse, and each pg_waldump reads the other's WAL.
# shellcheck shell=bash source=postgres/lib/pgbench.sh
source "$(dirname "$0")/../lib/pgbench.sh"

# save_images NAME PREFIX START END: prints a checksum of each page that pg_waldump decompresses.
save_images() {
  rm -rf pages
  "$2/bin/pg_waldump" --path="$1/data/pg_wal" --start="$3" --end="$4" --quiet --save-fullpage=pages
  cksum pages/*
}

# follow WHAT PRIMARY STANDBY
follow() {
  local start end prefix
  start=$(sql "$2" "CHECKPOINT; SELECT pg_current_wal_lsn()")
  pgbench_run "$2" --transactions=$((QUICK ? 250 : 1000))
  end=$(sql "$2" "SELECT pg_current_wal_flush_lsn()")
  cluster_catch_up "$2" "$3"
  check_equal "$1: the standby has every commit" "$(pgbench_count "$3")" "$(pgbench_count "$2")"
  check_equal "$1: its balances add up" "$(pgbench_audit "$3")" t

  for prefix in STOCK OURS; do
    check_pglz_images "$1: pg_waldump (${prefix,,}) reads the WAL" "$2" "${!prefix}" "$start" "$end"
  done
  if ((PG_MAJOR >= 16)); then
    check_equal "$1: both decompress the same pages" \
      "$(save_images "$2" "$OURS" "$start" "$end")" "$(save_images "$2" "$STOCK" "$start" "$end")"
  fi
}

cluster_init first "$OURS"
cluster_start first "$OURS"
cluster_standby second first
cluster_start second "$STOCK"
pgbench_load first
for level in $(levels wal); do
  cluster_conf first "pglzx.wal_compression_level = $level"
  client first pg_ctl restart --pgdata=first/data --log=first/log --silent
  follow "ours at $level, stock standby" first second
done

cluster_stop first
cluster_stop second
rm second/data/standby.signal
cluster_start second "$STOCK"
cluster_standby third second
cluster_start third "$OURS"
follow "stock, our standby" second third
