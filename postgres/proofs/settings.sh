# Our settings take the documented values, and a stock server starts with them left in place.
# shellcheck shell=bash source=postgres/lib/proof.sh
source "$(dirname "$0")/../lib/proof.sh"

only_patched

LEVELS="SELECT string_agg(setting, ' ' ORDER BY name) FROM pg_settings
  WHERE name LIKE 'pglzx.%_level'"

cluster_init db "$OURS"
cluster_start db "$OURS"
check_equal "the defaults are stock for TOAST and balanced for WAL" \
  "$(sql db "$LEVELS")" "stock balanced"
check_fails "ALTER SYSTEM refuses max for WAL" "Available values: stock, fast, balanced\." \
  sql db "ALTER SYSTEM SET pglzx.wal_compression_level = max"
sql db <<'END'
ALTER SYSTEM SET pglzx.wal_compression_level = fast;
ALTER SYSTEM SET pglzx.wal_columnar = off;
ALTER DATABASE postgres SET pglzx.toast_compression_level = max;
CREATE ROLE loader LOGIN;
ALTER ROLE loader SET pglzx.toast_compression_level = fast;
END
cluster_stop db
cluster_conf db "pglzx.toast_compression_level = balanced"
cluster_start db "$OURS"
check_equal "ALTER SYSTEM and ALTER DATABASE take effect" "$(sql db "$LEVELS")" "max fast"
cluster_stop db

check "a stock server starts with them in both files" cluster_try_start db "$STOCK"
check_equal "a role that has them can log in" "$(PGUSER=loader sql db "SELECT current_user")" loader
check_equal "pg_settings shows that they are not in use" \
  "$(sql db "SELECT count(*) FROM pg_settings WHERE name LIKE 'pglzx.%'")" 0
check "a stock server can remove them" sql db "ALTER SYSTEM RESET pglzx.wal_compression_level;
  ALTER ROLE loader RESET pglzx.toast_compression_level"
