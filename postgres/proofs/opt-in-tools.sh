# The tools that read WAL work across delta records and columnar images.
# shellcheck shell=bash source=postgres/lib/opt-in.sh
source "$(dirname "$0")/../lib/opt-in.sh"

opt_in_init old "wal_log_hints = on"
if ((PG_MAJOR >= 17)); then
  sql old "ALTER SYSTEM SET summarize_wal = on; SELECT pg_reload_conf()" >/dev/null
fi
cluster_standby new old
cluster_start new "$OURS"

sql old "CREATE EXTENSION pg_walinspect; VACUUM items"
start=$(flushed_lsn old)
churn old 300
end=$(flushed_lsn old)
delta_records old "$start" "$end" >records
count=$(wc -l <records)
for kind in UPDATE HOT_UPDATE; do
  check "pg_waldump describes $kind" grep -Eq "desc: $kind .* delta(_len:)? [0-9]+, blkref #0" records
done
check_equal "pg_waldump --stats counts them" "$("$OURS/bin/pg_waldump" --path=old/data/pg_wal \
  --start="$start" --end="$end" --stats | awk '$1 == "HeapDelta" { print $2 }')" "$count"
check_equal "pg_walinspect describes them" "$(sql old "
  SELECT count(*) FROM pg_get_wal_records_info('$start', '$end')
  WHERE resource_manager = 'HeapDelta' AND description ~ 'delta'")" "$count"
if grep -q HEAP_UPDATE_BLKREF_VM_NEW "$PG_SOURCE/src/include/access/heapam_xlog.h"; then
  check "references to the visibility map are kept" grep -q "fork vm" records
fi

check_columnar "pg_waldump names columnar images" 10 old "$start" "$end"
check_equal "pg_walinspect names the same" "$(sql old "
  SELECT count(*) FROM pg_get_wal_records_info('$start', '$end')
  WHERE block_ref ~ 'method: pglz columnar'")" "$(columnar_records old "$start" "$end" | wc -l)"

# A rewrite logs each page as it goes to the file, but for the LSN and checksum in its first 10 bytes.
if ((PG_MAJOR >= 16)); then
  sql old "VACUUM FREEZE tallies"
  start=$(flushed_lsn old)
  sql old "VACUUM FULL tallies; CHECKPOINT"
  end=$(flushed_lsn old)
  file=$(sql old "SELECT pg_relation_filepath('tallies')")
  pages=$(($(wc -c <"old/data/$file") / 8192))
  check_equal "pg_walinspect restores a rewritten table's $pages pages" "$(sql old "
    SET pglzx.wal_columnar = off;
    SELECT count(*) FROM pg_get_wal_block_info('$start', '$end')
    WHERE relfilenode = ${file##*/} AND substr(block_fpi_data, 11) =
      pg_read_binary_file('$file', relblocknumber * 8192 + 10, 8182)")" "$pages"
  waldump=("$OURS/bin/pg_waldump" --path=old/data/pg_wal --start="$start" --end="$end"
    --relation="1663/${file#base/}")
  check_equal "their images are all columnar" \
    "$("${waldump[@]}" --bkp-details --save-fullpage=pages | grep -c 'pglz columnar')" "$pages"
  for ((page = 0; page < pages; page++)); do
    cmp -n 8182 -i "10:$((page * 8192 + 10))" pages/*."$page"_main "old/data/$file"
  done
  passed "pg_waldump --save-fullpage restores them too"
fi

if ((PG_MAJOR >= 17)); then
  as_server mkdir -m 700 restored
  backup=(client old pg_basebackup --checkpoint=fast --no-sync)
  "${backup[@]}" --pgdata=restored/full
  start=$(flushed_lsn old)
  churn old 300
  check_columnar "pages change after a full backup" 10 old "$start" "$(flushed_lsn old)"
  "${backup[@]}" --pgdata=restored/increment --incremental=restored/full/backup_manifest
  client old pg_combinebackup --no-sync --output=restored/data restored/full restored/increment
  cluster_conf restored "unix_socket_directories = '$SCRATCH/restored'"
  cluster_start restored "$OURS"
  check_equal "an incremental backup has the same table" "$(digest restored)" "$(digest old)"
  cluster_stop restored
fi

# Both sides write both formats after they part, and the old primary crashes.
sql old CHECKPOINT
cluster_catch_up old new
client new pg_ctl promote --pgdata=new/data --silent
start=$(flushed_lsn old)
churn old 300
end=$(flushed_lsn old)
check_deltas "the old primary diverges" 100 old "$start" "$end"
check_columnar "it does so in both formats" 10 old "$start" "$end"
cluster_kill old
sql new "UPDATE items SET edits = edits + 1 WHERE id = 1; CHECKPOINT"
churn new 300

logged rewind.log client old pg_rewind --target-pgdata=old/data --no-sync --write-recovery-conf \
  --source-server="host=$SCRATCH/new"
check "pg_rewind finds the divergence" grep -q "rewinding from last common checkpoint" rewind.log
cluster_conf old "unix_socket_directories = '$SCRATCH/old'"
echo "primary_slot_name = ''" >>old/data/postgresql.auto.conf
cluster_start old "$OURS"
churn new 100
cluster_catch_up new old
check_equal "the rewound server has the new primary's table" "$(digest old)" "$(digest new)"
