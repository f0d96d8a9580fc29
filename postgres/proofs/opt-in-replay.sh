# Deltas and columnar images give the same tables on a standby, after a crash, and in single-user
# recovery.
# shellcheck shell=bash source=postgres/lib/opt-in.sh
source "$(dirname "$0")/../lib/opt-in.sh"

COMMITS=$((QUICK ? 1000 : 10000))
OFF=("pglzx.wal_update_delta = off" "pglzx.wal_columnar = off")

opt_in_init primary
cluster_standby standby primary "${OFF[@]}"
cluster_start standby "$OURS"

start=$(flushed_lsn primary)
churn primary "$COMMITS"
# Then on all-visible pages, and against old rows that lack a column.
sql primary "VACUUM items; ALTER TABLE items ADD added int DEFAULT 7"
churn primary "$COMMITS"
end=$(flushed_lsn primary)
check_deltas "most edits are logged as deltas" "$COMMITS" primary "$start" "$end"
check_columnar "pages are logged by columns" 10 primary "$start" "$end"
tallies=$(sql primary "SELECT concat_ws('/', dattablespace, oid, pg_relation_filenode('tallies'))
  FROM pg_database WHERE datname = current_database()")
check_deltas "rows on those pages get deltas" 50 primary "$start" "$end" --relation="$tallies"
expected=$(digest primary)
check_equal "every edit was committed" "${expected%|*}" $((2 * COMMITS))

cluster_catch_up primary standby
check_equal "a standby with the settings off has the same tables" "$(digest standby)" "$expected"

cluster_kill primary
cluster_conf primary "${OFF[@]}"
cluster_copy single primary

cluster_start primary "$OURS"
check "crash recovery ran" grep -q "redo starts at" primary/log
check_equal "with the settings off, it gives the same tables" "$(digest primary)" "$expected"
sql primary "CREATE EXTENSION amcheck"
check "amcheck passes table and indexes" client primary pg_amcheck --heapallindexed --table=items

single_user single "$OURS" <<<"COPY (TABLE digest) TO '$SCRATCH/single/digest' (DELIMITER '|')" \
  >single.log 2>&1
check "single-user recovery ran" grep -q "redo starts at" single.log
check_equal "it gives the same tables" "$(<single/digest)" "$expected"
