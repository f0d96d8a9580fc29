# The regression suite with both opt-in formats on, replayed by a standby that checks every page.
# shellcheck shell=bash source=postgres/lib/regress.sh
source "$(dirname "$0")/../lib/regress.sh"

only_patched
only_full

regress_with_standby "$OURS" "pglzx.wal_update_delta = on" "pglzx.wal_columnar = on"

# check_verified WHAT RMGR PATTERN: the standby compared 1000 such images with its own pages.
check_verified() {
  check_equal "$1" "$(grep -c -m 1000 "(FPW for WAL verification).*$3" <(
    "$OURS/bin/pg_waldump" --path=primary/data/pg_wal --start="$REGRESS_START" --rmgr="$2" -b
  ))" 1000
}

check_verified "it checked the pages after deltas" HeapDelta ""
for rmgr in Heap Btree; do
  check_verified "it checked columnar images of $rmgr pages" "$rmgr" "method: pglz columnar"
done
