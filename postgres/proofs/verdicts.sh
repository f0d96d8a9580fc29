# No TOAST level gets a row refused that stock accepts, or leaves an accepted row unusable.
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
  sql db "INSERT INTO gated TABLE staged; SELECT nextval('gate_open')" >/dev/null
  wait $!
}

# A key that was compressed before an index stored it keeps the benefit of a smaller level.
same_limits() {
  paste -d '|' theirs ours | awk -F '|' '$2 != $4 && !($1 ~ /^(copied|later)/ && $4 > $2 + 0) {
    print; bad = 1 } END { exit bad }'
}

# reuse TABLE: puts its keys into its indexes again, in each way.
reuse() {
  sql db "UPDATE $1 SET n = n + 1; UPDATE $1 SET n = n + 1, k = k;
    REINDEX TABLE $1; REINDEX TABLE CONCURRENTLY $1; VACUUM FULL $1"
}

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
  check "at $level, each limit is where stock's is" same_limits
done
sql db "SET pglzx.toast_compression_level = fast;
  INSERT INTO keyed VALUES (prose($limit)); INSERT INTO staged VALUES (prose($limit))"
check_equal "the longest key is too big as fast has it" \
  "$(sql db "SELECT pg_column_size(k) > 2704 FROM staged")" t
check "it can arrive so during a concurrent build" copy_during_build
check_equal "another key is too big for any index row" "$(sql db "SET pglzx.toast_compression_level = fast;
  INSERT INTO swapped VALUES (genome(), 1), (genome(), 2); SELECT min(pg_column_size(k)) > 8191 FROM swapped")" t
check "a deferred constraint takes it, and can check it again" \
  sql db "ALTER TABLE swapped ADD UNIQUE (n, k) DEFERRABLE; UPDATE swapped SET n = 3 - n"
sql db "SET pglzx.toast_compression_level = max; UPDATE staged SET k = prose($limit + 50)"
check_fails "a longer key is refused" "index row size" sql db "INSERT INTO reused SELECT k || '' FROM staged"
cluster_stop db

cluster_start db "$STOCK"
check "a stock server can update and reindex the longest key, written at fast" reuse keyed
check "a stock server copies in the longer key as max has it" sql db "INSERT INTO reused TABLE staged"
cluster_stop db

cluster_start db "$OURS"
check "ours can still update and reindex that row" reuse reused
