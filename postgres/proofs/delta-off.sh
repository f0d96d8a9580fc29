# With the setting off, the WAL is stock's, byte for byte.
# shellcheck shell=bash source=postgres/lib/opt-in.sh
source "$(dirname "$0")/../lib/opt-in.sh"

opt_in_init db "wal_compression = off"
# Some of btree's records hold uninitialised padding, which differs from run to run.
sql db "DROP INDEX items_indexed_idx; ALTER TABLE items DROP CONSTRAINT items_pkey"
# 18's prune record holds an uninitialised byte too, so leave nothing to prune.
sql db VACUUM
cluster_stop db

# wal_of NAME PREFIX SETTING: edits a copy of the cluster, and prints a checksum and length of its
# WAL. Single-user mode keeps out background records, and one open transaction keeps out the time.
wal_of() {
  local segment length
  cluster_copy "$1" db "pglzx.wal_update_delta = $3"
  logged "$1.log" single_user "$1" "$2" <<EOF
BEGIN
DO 'BEGIN PERFORM setseed(0); FOR i IN 1..1000 LOOP CALL edit_one(); END LOOP; END'
COPY (SELECT * FROM pg_walfile_name_offset(pg_current_wal_insert_lsn())) TO '$SCRATCH/$1/end'
COMMIT
EOF
  read -r segment length <"$1/end"
  [[ $segment == "$SEGMENT" ]] || die "the edits do not fit one WAL segment"
  head -c "$length" "$1/data/pg_wal/$segment" | cksum
}

SEGMENT=$("$OURS/bin/pg_controldata" db/data | sed -n 's/.*REDO WAL file: *//p')
stock=$(wal_of stock "$STOCK" off)
off=$(wal_of off "$OURS" off)
on=$(wal_of on "$OURS" on)
check_equal "off, 1000 edits write the same bytes as on a stock server" "$off" "$stock"
check "on, they write fewer" test "${on#* }" -lt "${stock#* }"
