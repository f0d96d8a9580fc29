# The regression suite at our defaults, replayed by a stock standby.
# shellcheck shell=bash source=postgres/lib/regress.sh
source "$(dirname "$0")/../lib/regress.sh"

if ((QUICK)); then
  # Checking takes an image with every record. Frequent checkpoints give plenty for far less.
  regress_with_standby "$STOCK" "wal_consistency_checking = ''" "max_wal_size = 64MB"
  image='(FPW)'
else
  regress_with_standby "$STOCK"
  image='(FPW for WAL verification)'
fi

check "the WAL held pglz images: $image" grep -q "$image.*method: pglz" <(
  "$STOCK/bin/pg_waldump" --path=primary/data/pg_wal --start="$REGRESS_START" --bkp-details
)
