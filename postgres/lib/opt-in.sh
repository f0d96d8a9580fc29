# What the proofs of the opt-in formats share: update deltas and columnar images.
# shellcheck shell=bash

# shellcheck source=postgres/lib/proof.sh
source "$(dirname "${BASH_SOURCE[0]}")/proof.sh"

only_patched

# opt_in_init NAME [SETTING...]: starts our server, with both on, on the rows of delta-rows.sql.
opt_in_init() {
  cluster_init "$1" "$OURS" "pglzx.wal_update_delta = on" "pglzx.wal_columnar = on" \
    "checkpoint_timeout = 1d" "autovacuum = off" "${@:2}"
  cluster_start "$1" "$OURS"
  { echo "SELECT FROM setseed(0);" && cat "$POSTGRES_DIR/lib/delta-rows.sql"; } | sql "$1" >/dev/null
}

# churn NAME COMMITS: edits rows, differently each time and alike in each run.
churn() {
  sql "$1" "SELECT FROM digest, setseed(1.0 / (1 + commits)); CALL churn($2)" >/dev/null
}

# digest NAME: prints the number of committed edits, and a hash of every row and its place.
digest() {
  sql "$1" "TABLE digest"
}

# flushed_lsn NAME: flushes the WAL, and prints its end.
flushed_lsn() {
  sql "$1" "SELECT pg_logical_emit_message(true, 'flush', '')"
}

# delta_records NAME START END [OPTION...]: prints our pg_waldump's line for each delta record.
delta_records() {
  "$OURS/bin/pg_waldump" --path="$SCRATCH/$1/data/pg_wal" --start="$2" --end="$3" \
    --rmgr=HeapDelta "${@:4}"
}

# check_deltas WHAT MINIMUM NAME START END [OPTION...]: that many deltas were written, at least.
check_deltas() {
  local count
  count=$(delta_records "${@:3}" | wc -l)
  check "$1 ($count delta records)" test "$count" -ge "$2"
}

# cluster_copy NAME ORIGINAL [SETTING...]: copies a cluster that is not running.
cluster_copy() {
  as_server mkdir -m 700 "$SCRATCH/$1"
  as_server cp -R "$SCRATCH/$2/data" "$SCRATCH/$1/"
  cluster_conf "$1" "unix_socket_directories = '$SCRATCH/$1'" "${@:3}"
}

# single_user NAME PREFIX [OPTION...]: runs standard input in single-user mode.
single_user() {
  as_server "$2/bin/postgres" --single -D "$SCRATCH/$1/data" -c exit_on_error=on "${@:3}" postgres
}

# check_stops WHAT NAME PREFIX PATTERN: the server exits by itself, and its log matches the regex.
check_stops() {
  : | as_server tee "$SCRATCH/$2/log"
  # A standby may open before it gets to the record.
  cluster_try_start "$2" "$3" 2>/dev/null || true
  local deadline=$((SECONDS + 300))
  while [[ -e $SCRATCH/$2/data/postmaster.pid ]]; do
    ((SECONDS < deadline)) || die "FAILED: $1: the server keeps running"
    sleep 0.25
  done
  check "$1" grep -Eq "$4" "$SCRATCH/$2/log"
}
