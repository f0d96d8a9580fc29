# A stock server stops at the first delta and loses nothing; and the way back to stock works.
# shellcheck shell=bash source=postgres/lib/delta.sh
source "$(dirname "$0")/../lib/delta.sh"

REFUSAL="FATAL: +resource manager with ID 222 not registered"

delta_init db
cluster_standby standby db
start=$(flushed_lsn db)
churn db 300
end=$(flushed_lsn db)
expected=$(digest db)
first=$(delta_records db "$start" "$end" | sed -n '1s/.* lsn: \([^,]*\),.*/\1/p')

listed=$("$STOCK/bin/pg_waldump" --path=db/data/pg_wal --start="$start" --end="$end" \
  --rmgr=custom222 | grep -c custom222)
check_equal "stock pg_waldump reads past the deltas" \
  "$listed" "$(delta_records db "$start" "$end" | wc -l)"

# A target just before the first delta shows that nothing earlier is what stops the standby.
cluster_conf standby "recovery_target_lsn = '$first'" "recovery_target_inclusive = off"
cluster_start standby "$STOCK"
wait_for_sql standby "SELECT pg_get_wal_replay_pause_state() = 'paused'"
check_equal "a stock standby replays up to the first delta" \
  "$(sql standby "SELECT pg_last_wal_replay_lsn() BETWEEN '$start' AND '$first'")" t
cluster_stop standby
cluster_conf standby "recovery_target_lsn = '$first'" "recovery_target_inclusive = on"
check_stops "at that delta it stops with FATAL" standby "$STOCK" "$REFUSAL"
sed -i '/^recovery_target/d' standby/data/postgresql.conf
cluster_start standby "$OURS"
cluster_catch_up db standby
check_equal "our server then takes that standby past every commit" "$(digest standby)" "$expected"

cluster_kill db
check_stops "stock crash recovery stops with FATAL" db "$STOCK" "$REFUSAL"
cluster_start db "$OURS"
check_equal "our server then recovers every commit" "$(digest db)" "$expected"

# The way back, as docs/update-delta.md gives it.
churn db 100
sql db "ALTER SYSTEM SET pglzx.wal_update_delta = off; SELECT pg_reload_conf()" >/dev/null
wait_for_sql db "SELECT NOT current_setting('pglzx.wal_update_delta')::bool"
sql db CHECKPOINT
cluster_catch_up db standby
sql standby CHECKPOINT
cluster_stop db
cluster_stop standby
cluster_start db "$STOCK"
cluster_start standby "$STOCK"
cluster_standby fresh db
cluster_start fresh "$STOCK"
churn db 100
expected=$(digest db)
check_equal "the way back: stock runs the primary" "${expected%|*}" 500
for name in standby fresh; do
  cluster_catch_up db "$name"
  check_equal "the way back: stock follows on '$name'" "$(digest "$name")" "$expected"
done
