# Logical decoding reads records with columnar images. It never meets a delta, whatever wal_level
# was before.
# shellcheck shell=bash source=postgres/lib/opt-in.sh
source "$(dirname "$0")/../lib/opt-in.sh"

# restart_at LEVEL
restart_at() {
  cluster_stop db
  cluster_conf db "wal_level = $1"
  cluster_start db "$OURS"
}

# decoded_updates NAME SLOT
decoded_updates() {
  sql "$1" "SELECT count(*) FROM pg_logical_slot_get_changes('$2', NULL, NULL)
            WHERE data LIKE 'table public.items: UPDATE: %tail[double precision]:%'"
}

# A catalog row changed at both ends. Stock leaves out its prefix and suffix at any wal_level.
edit_catalog() {
  sql db "UPDATE pg_class SET relpages = relpages WHERE relname = 'digest';
          BEGIN;
          UPDATE pg_class SET relname = 'eigest', relminmxid = '1' WHERE relname = 'digest';
          ROLLBACK;
          CREATE TABLE IF NOT EXISTS pg_temp.spare ()"
}

opt_in_init db
start=$(flushed_lsn db)
for _ in 1 2 3; do edit_catalog; done
check_deltas "at replica, catalog rows get deltas" 1 db "$start" "$(flushed_lsn db)"
churn db 100

restart_at logical
sql db "SELECT FROM pg_create_logical_replication_slot('slot', 'test_decoding')" >/dev/null
start=$(flushed_lsn db)
for _ in 1 2 3; do edit_catalog; done
churn db 100
end=$(flushed_lsn db)
count=$(delta_records db "$start" "$end" | wc -l)
check_equal "at logical, neither tables nor catalogs do" "$count" 0
check_columnar "pages are still logged by columns" 10 db "$start" "$end"
check_equal "the updates of those pages decode to the table's rows" "$(sql db "
  SELECT count(*) FROM pg_logical_slot_peek_changes('slot', NULL, NULL) JOIN tallies ON data =
    format('table public.tallies: UPDATE: id[integer]:%s head[integer]:%s label[text]:%L '
           'tail[integer]:%s', id, head, label, tail)")" 50
check_equal "a slot made after earlier deltas decodes every update" "$(decoded_updates db slot)" 100

if ((PG_MAJOR >= 16)); then
  cluster_standby standby db "hot_standby_feedback = on"
  cluster_start standby "$OURS"
  sql standby "SELECT FROM pg_create_logical_replication_slot('remote', 'test_decoding')" \
    >/dev/null &
  creator=$!
  # Creating it waits for a record from the primary.
  until is_dead "$creator"; do
    sql db "SELECT FROM pg_log_standby_snapshot(), pg_sleep(0.25)" >/dev/null
  done
  wait "$creator"
fi

cluster_stop db
cluster_conf db "wal_level = replica"
check_stops "with a slot, the server does not start at replica" db "$OURS" \
  'FATAL: +logical replication slot "slot" exists'

# Only moving its files gets a slot across.
mv db/data/pg_replslot/slot slot
cluster_start db "$OURS"
churn db 100
restart_at logical
cluster_stop db
mv slot db/data/pg_replslot/
cluster_start db "$OURS"
# From 16 on, decoding fails sooner, at the record that lowers wal_level.
if ((PG_MAJOR < 16)); then
  check_fails "a slot carried across by hand gets an error, not a gap" \
    "cannot decode update logged as a delta" decoded_updates db slot
else
  if sql_is_true db "SELECT current_setting('debug_assertions')::bool"; then
    echo "  not checked: a slot carried across by hand, which trips PostgreSQL's own assertion"
  else
    check_fails "a slot carried across by hand gets an error, not a gap" \
      'requires "wal_level"' decoded_updates db slot
  fi
  cluster_catch_up db standby
  check_equal "a standby's slot is invalidated" \
    "$(sql standby "SELECT invalidation_reason FROM pg_replication_slots")" wal_level_insufficient
  check_equal "that standby replays the deltas" "$(digest standby)" "$(digest db)"
fi
