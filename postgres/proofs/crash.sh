# kill -9 under pgbench, then recovery by the other server, or by ours from columnar images.
# shellcheck shell=bash source=postgres/lib/pgbench.sh
source "$(dirname "$0")/../lib/pgbench.sh"

TRANSACTIONS=$((QUICK ? 1000 : 4000))

# crash_and_recover WHAT WRITER_PREFIX RECOVERER_PREFIX [columnar]
crash_and_recover() {
  local redo goal committed load
  cluster_start db "$2"
  redo=$(sql db "CHECKPOINT; SELECT redo_lsn FROM pg_control_checkpoint()")
  goal=$(($(pgbench_count db) + TRANSACTIONS))
  pgbench_run db --time=3600 &
  load=$!
  wait_for_sql db "SELECT count(*) >= $goal FROM pgbench_history"
  committed=$(pgbench_count db)
  cluster_kill db
  wait "$load" && die "pgbench had ended before the kill"

  if [[ ${4:-} == columnar ]]; then
    check_columnar "$1: there are images to recover from" 500 db "$redo"
  else
    check_pglz_images "$1: there are pglz images to recover from" db "$STOCK" "$redo"
  fi
  : >db/log
  cluster_start db "$3"
  check "$1: recovery ran" grep -q "redo starts at $redo" db/log
  check "$1: no commit is lost" test "$(pgbench_count db)" -ge "$committed"
  check_equal "$1: the balances add up" "$(pgbench_audit db)" t
  cluster_stop db
}

cluster_init db "$OURS" "checkpoint_timeout = 1d"
cluster_start db "$OURS"
pgbench_load db
cluster_stop db

for level in $(levels wal); do
  cluster_conf db "pglzx.wal_compression_level = $level"
  crash_and_recover "ours at $level, then stock" "$OURS" "$STOCK"
done
crash_and_recover "stock, then ours" "$STOCK" "$OURS"
for level in $(levels columnar); do
  cluster_conf db "pglzx.wal_columnar = on" "pglzx.wal_compression_level = $level"
  crash_and_recover "columnar at $level, then ours" "$OURS" "$OURS" columnar
done
