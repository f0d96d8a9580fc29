# Useful updates are logged as deltas, however they are mixed with useless ones.
# shellcheck shell=bash source=postgres/lib/opt-in.sh
source "$(dirname "$0")/../lib/opt-in.sh"

# Each run starts with useless updates only, so that its session has backed off.
ROWS=12000 USELESS_FIRST=2000

# A useful change and a useless one. Those of the last two are of one size, and look alike at first.
declare -A SHAPES=(
  ["same lengths, among new tokens"]="'HEAD', body, 'TAIL', token | head, body, tail, md5(token)"
  ["lengths change, among new tokens"]="'new head', body, 'a new tail', token | head, body, tail, md5(token)"
  ["lengths change, among new bodies"]="repeat('h', 99), body, 't', token | head, reverse(body), tail, token"
  ["scattered, among new bodies"]="head, translate(body, '0123456', 'ABCDEFG'), tail, token | head, reverse(body), tail, token"
)

# mix SHAPE CONDITION: updates every row in one session. Sets $useful, and the count of $deltas.
mix() {
  local start
  useful=$(sql db "DROP TABLE IF EXISTS mixed; SELECT FROM setseed(0) \gset
    CREATE TABLE mixed WITH (fillfactor = 40) AS SELECT i > $USELESS_FIRST AND $2 AS useful, * FROM seed;
    SELECT count(*) FROM mixed WHERE useful")
  start=$(flushed_lsn db)
  sql db "UPDATE mixed SET (head, body, tail, token) =
    (SELECT ${1%|*} WHERE useful UNION ALL SELECT ${1#*|} WHERE NOT useful)"
  deltas=$(delta_records db "$start" "$(flushed_lsn db)" | wc -l)
}

cluster_init db "$OURS" "pglzx.wal_update_delta = on" "checkpoint_timeout = 1d" "autovacuum = off" \
  "max_wal_size = 10GB" "client_min_messages = warning"
cluster_start db "$OURS"
sql db "CREATE TABLE seed AS SELECT i, 'head' AS head,
    encode(sha512(int4send(i)) || sha512(int4send(-i)) || sha256(int8send(i)), 'hex') AS body,
    'tail' AS tail, md5(i::text) AS token
  FROM generate_series(1, $ROWS) i"

periods=(2 4 8 10)
((QUICK == 0)) || periods=(10)
for shape in "${!SHAPES[@]}"; do
  [[ $QUICK == 0 || $shape == *bodies ]] || continue
  for period in "${periods[@]}"; do
    for condition in "i % $period = 0" "random() * $period < 1"; do
      mix "${SHAPES[$shape]}" "$condition"
      check "$shape, $condition: $deltas deltas for $useful useful updates" \
        test "$useful" -gt 0 -a $((deltas * 10)) -ge $((useful * 9)) -a "$deltas" -le "$useful"
    done
  done
done
