# Consistency checking covers delta records: it passes our redo, and fails a wrong one.
# shellcheck shell=bash source=postgres/lib/opt-in.sh
source "$(dirname "$0")/../lib/opt-in.sh"

read -ra cc <<<"$("$OURS/bin/pg_config" --cc) $("$OURS/bin/pg_config" --cppflags)"
"${cc[@]}" -shared -fPIC -Wall -Wextra -Werror -o delta-faults.so \
  -isystem "$("$OURS/bin/pg_config" --includedir-server)" "$POSTGRES_DIR/lib/delta-faults.c"
chmod a+rx delta-faults.so

# with_fault NAME MODE: makes the cluster's next server load the module.
with_fault() {
  cluster_conf "$1" "shared_preload_libraries = '$SCRATCH/delta-faults.so'" "delta_faults.mode = $2"
}

opt_in_init primary "wal_compression = off"
for checking in heapdelta all; do
  cluster_stop primary
  cluster_conf primary "wal_consistency_checking = $checking"
  cluster_start primary "$OURS"
  cluster_standby "right_$checking" primary
  cluster_copy "wrong_$checking" "right_$checking"
  churn primary 300

  cluster_start "right_$checking" "$OURS"
  cluster_catch_up primary "right_$checking"
  check_equal "$checking: our redo passes" "$(digest "right_$checking")" "$(digest primary)"
  cluster_stop "right_$checking"

  # The slot has moved on, but wal_keep_size holds the WAL.
  with_fault "wrong_$checking" wrong_row
  check_stops "$checking: a redo that is one bit wrong fails" "wrong_$checking" "$OURS" \
    "FATAL: +inconsistent page found"
  check "$checking: it fails at a delta record" grep -q "WAL redo at .* for HeapDelta/" \
    "wrong_$checking/log"
done

cluster_kill primary
with_fault primary damaged_delta
# The PANIC is meant, and needs no core file.
ulimit -c 0
check_stops "a delta that does not decode is a PANIC" primary "$OURS" \
  "PANIC: +could not rebuild updated tuple from delta"

with_fault primary same_id
check_stops "an extension that wants the same ID stops the server from starting" primary "$OURS" \
  '"HeapDelta" already registered with the same ID'
