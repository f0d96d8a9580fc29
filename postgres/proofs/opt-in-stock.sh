# A stock server stops at the first record in an opt-in format and loses nothing; and the way back
# to stock works.
# shellcheck shell=bash source=postgres/lib/opt-in.sh
source "$(dirname "$0")/../lib/opt-in.sh"

# switch {on|off} SETTING...: changes pglzx.SETTING on db, and waits until new sessions see that.
switch() {
  local name
  for name in "${@:2}"; do
    sql db "ALTER SYSTEM SET pglzx.$name = $1; SELECT pg_reload_conf()" >/dev/null
    wait_for_sql db "SELECT current_setting('pglzx.$name') = '$1'"
  done
}

# write_with SETTING: makes a standby that has yet to start, then edits rows with only SETTING on.
# Their WAL is from $start to $end.
write_with() {
  switch off wal_update_delta wal_columnar
  cluster_standby "$1" db
  start=$(flushed_lsn db)
  switch on "$1"
  churn db 300
  end=$(flushed_lsn db)
}

# check_refused SETTING FIRST_LSN PATTERN: stock stops at that record, with that error.
check_refused() {
  local standby=$1 expected
  expected=$(digest db)

  # A target just before the record shows that nothing earlier is what stops the standby.
  cluster_conf "$standby" "recovery_target_lsn = '$2'" "recovery_target_inclusive = off"
  cluster_start "$standby" "$STOCK"
  wait_for_sql "$standby" "SELECT pg_get_wal_replay_pause_state() = 'paused'"
  check_equal "$1: a stock standby replays up to the first such record" \
    "$(sql "$standby" "SELECT pg_last_wal_replay_lsn() BETWEEN '$start' AND '$2'")" t
  cluster_stop "$standby"
  cluster_conf "$standby" "recovery_target_inclusive = on"
  check_stops "$1: at that record it stops with FATAL" "$standby" "$STOCK" "FATAL: +$3"
  sed -i '/^recovery_target/d' "$standby/data/postgresql.conf"
  cluster_start "$standby" "$OURS"
  cluster_catch_up db "$standby"
  check_equal "$1: our server then takes that standby past every commit" \
    "$(digest "$standby")" "$expected"

  cluster_kill db
  check_stops "$1: stock crash recovery stops with FATAL" db "$STOCK" "FATAL: +$3"
  cluster_start db "$OURS"
  check_equal "$1: our server then recovers every commit" "$(digest db)" "$expected"
}

# control_checkpoint NAME: prints the location of the checkpoint that the cluster restarts from.
control_checkpoint() {
  "$OURS/bin/pg_controldata" "$1/data" | sed -n 's/^Latest checkpoint location: *//p'
}

# lsn_number LSN
lsn_number() {
  echo $((16#${1%/*} << 32 | 16#${1#*/}))
}

# wait_past LSN STANDBY...
wait_past() {
  local name
  for name in "${@:2}"; do
    wait_for_sql "$name" "SELECT pg_last_wal_replay_lsn() > '$1'"
  done
}

as_server mkdir archive
opt_in_init db "archive_mode = on" "archive_command = 'cp %p $SCRATCH/archive/%f'"

write_with wal_update_delta
listed=$("$STOCK/bin/pg_waldump" --path=db/data/pg_wal --start="$start" --end="$end" \
  --rmgr=custom222 | grep -c custom222)
check_equal "stock pg_waldump reads past the deltas" \
  "$listed" "$(delta_records db "$start" "$end" | wc -l)"
first=$(delta_records db "$start" "$end" | sed -n '1s/.* lsn: \([^,]*\),.*/\1/p')
check_refused wal_update_delta "$first" "resource manager with ID 222 not registered"
cluster_stop wal_update_delta

write_with wal_columnar
check_columnar "pages are logged by columns" 10 db "$start" "$end"
images="'$start', '$end'"
waldump=("$STOCK/bin/pg_waldump" --path=db/data/pg_wal --start="$start" --end="$end" --quiet)
check "stock pg_waldump reads past them" "${waldump[@]}"
if ((PG_MAJOR >= 16)); then
  check_fails "it fails to save one" "could not decompress image" \
    "${waldump[@]}" --save-fullpage=pages
fi
# As the server prints it, without leading zeros.
first=$(sql db "SELECT '$(columnar_records db "$start" "$end" | sed -n 1p)'::pg_lsn")
check_refused wal_columnar "$first" "could not decompress image at $first,"

# The way back from both, with a standby of each kind.
cluster_standby cascading wal_columnar
cluster_standby archive-fed db "restore_command = 'cp $SCRATCH/archive/%f %p'" \
  "wal_retrieve_retry_interval = 100ms"
echo "primary_conninfo = ''" >>archive-fed/data/postgresql.auto.conf
cluster_start cascading "$OURS"
cluster_start archive-fed "$OURS"
streaming=(wal_columnar cascading)
standbys=("${streaming[@]}" archive-fed)
switch on wal_update_delta wal_columnar
sql db CHECKPOINT
start=$(flushed_lsn db)
churn db 100
end=$(flushed_lsn db)
check_deltas "before the way back, deltas are written" 50 db "$start" "$end"
check_columnar "and so are images" 10 db "$start" "$end"

# From here on, the steps are those of docs/postgres.md.
switch off wal_update_delta wal_columnar
noted=$(sql db "CHECKPOINT; SELECT checkpoint_lsn FROM pg_control_checkpoint(), pg_switch_wal()")
wait_past "$noted" "${standbys[@]}"
cluster_stop db
wait_past "$(control_checkpoint db)" "${streaming[@]}"
for name in "${standbys[@]}"; do
  cluster_stop "$name"
done
for name in db "${standbys[@]}"; do
  check "the way back: pg_controldata shows '$name' at the checkpoint or later" \
    test "$(lsn_number "$(control_checkpoint "$name")")" -ge "$(lsn_number "$noted")"
  cluster_start "$name" "$STOCK"
done
cluster_standby fresh db
cluster_start fresh "$STOCK"
churn db 100
expected=$(digest db)
check_equal "the way back: stock runs the primary" "${expected%|*}" 800
wait_past "$(sql db "SELECT pg_switch_wal() - 1")" "${standbys[@]}" fresh
for name in "${standbys[@]}" fresh; do
  check_equal "the way back: stock follows on standby '$name'" "$(digest "$name")" "$expected"
done

sql db "CREATE EXTENSION pg_walinspect"
check_fails "stock pg_walinspect fails at an earlier delta" "ID 222 not registered" \
  sql db "SELECT FROM pg_get_wal_records_info('$start', '$end')"
if ((PG_MAJOR >= 16)); then
  check_fails "and to show the page of an earlier image" "could not decompress image" \
    sql db "SELECT FROM pg_get_wal_block_info($images)"
fi
