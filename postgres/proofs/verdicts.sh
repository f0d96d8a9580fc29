# No TOAST level decides whether a row is accepted, or stays usable.
# shellcheck shell=bash source=postgres/lib/proof.sh
source "$(dirname "$0")/../lib/proof.sh"

only_patched

# verdicts LEVEL: prints a line for each case of verdicts.sql.
verdicts() {
  sql db "SET pglzx.toast_compression_level = $1;
    SELECT name, longest_key(script) FROM key_cases ORDER BY name;
    SELECT 'wide row, ' || storage, wide_rows(storage) FROM unnest('{extended,main}'::text[]) storage"
}

# Copies the staged key while a concurrent build is in its first scan, and so leaves it to the second.
copy_during_build() {
  sql db "CREATE INDEX CONCURRENTLY ON gated (k) WHERE gate(n)" &
  wait_for_sql db "SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
  sql db "INSERT INTO gated TABLE staged; SELECT nextval('gate_open')"
  wait $!
}

REUSE="UPDATE keyed SET n = n + 1; REINDEX TABLE keyed; VACUUM FULL keyed"

cluster_init db "$STOCK" "autovacuum = off"
cluster_start db "$STOCK"
tr -cd '\n -~' <"$PG_SOURCE/doc/src/sgml/config.sgml" >db/data/prose
give_to_server db/data/prose
sql db <"$POSTGRES_DIR/lib/verdicts.sql"
verdicts stock >theirs
check_equal "on a stock server, every case crosses a limit" \
  "$(grep -Ec '\|([0-9]+|.*(\+-|-\+).*)$' theirs)" "$(sql db "SELECT count(*) + 2 FROM key_cases")"
limit=$(sed -n 's/^key|//p' theirs)
cluster_stop db

cluster_start db "$OURS"
levels=$(levels toast)
((QUICK == 0)) || levels="fast max"
for level in $levels; do
  verdicts "$level" >ours
  check "at $level, each limit is where stock's is" diff theirs ours
done
sql db "SET pglzx.toast_compression_level = fast; INSERT INTO keyed VALUES (prose($limit));
  SET pglzx.toast_compression_level = max; INSERT INTO staged VALUES (prose($limit + 50))"
check_fails "a key that fits only at max is refused" "index row size" \
  sql db "INSERT INTO keyed TABLE staged"
check_fails "also if it arrives during a concurrent build" "index row size" copy_during_build
cluster_stop db

cluster_start db "$STOCK"
check "a stock server can update and reindex the longest key, written at fast" sql db "$REUSE"
check "a stock server copies in the key that fits only at max" sql db "INSERT INTO keyed TABLE staged"
cluster_stop db

cluster_start db "$OURS"
check "ours can still update and reindex that row" sql db "$REUSE"
