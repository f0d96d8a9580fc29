# The regression suite with deltas on, replayed by a standby that checks the page after each one.
# shellcheck shell=bash source=postgres/lib/regress.sh
source "$(dirname "$0")/../lib/regress.sh"

only_patched
only_full

regress_with_standby "$OURS" "pglzx.wal_update_delta = on" "wal_consistency_checking = heapdelta"

count=$("$OURS/bin/pg_waldump" --path=primary/data/pg_wal --rmgr=HeapDelta \
  --start="$REGRESS_START" --end="$(sql primary "SELECT pg_current_wal_flush_lsn()")" |
  grep -c 'blkref #0: [^,]* FPW for WAL verification')
check "it checked $count delta records" test "$count" -ge 1000
