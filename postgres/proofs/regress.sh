# The regression suite at our defaults, replayed by a stock standby.
# shellcheck shell=bash source=postgres/lib/regress.sh
source "$(dirname "$0")/../lib/regress.sh"

regress_with_standby "$STOCK"

check "the WAL held images for the standby to check" \
  grep -q 'FPW for WAL verification.*method: pglz' <(
    "$STOCK/bin/pg_waldump" --path=primary/data/pg_wal --start="$REGRESS_START" --limit=10000 -b
  )
