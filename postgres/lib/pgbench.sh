# pgbench as a load whose result can be audited.
# shellcheck shell=bash

# shellcheck source=postgres/lib/proof.sh
source "$(dirname "${BASH_SOURCE[0]}")/proof.sh"

# pgbench_load NAME: half of the accounts hold a hash, so that pages of both kinds are written.
pgbench_load() {
  logged "$SCRATCH/pgbench.log" client "$1" pgbench --initialize --quiet
  sql "$1" "CREATE EXTENSION amcheck;
    UPDATE pgbench_accounts SET filler = md5(aid::text) WHERE aid > 50000;
    VACUUM pgbench_accounts"
}

# pgbench_run NAME OPTION...
pgbench_run() {
  client "$1" pgbench --no-vacuum --protocol=prepared --client=4 "${@:2}" \
    >"$SCRATCH/pgbench.log" 2>&1
}

# pgbench_audit NAME: prints t if each balance is the sum of its history and the index is sound.
pgbench_audit() {
  sql "$1" <<'END'
SELECT FROM bt_index_check('pgbench_accounts_pkey', heapallindexed => true) \gset
SELECT count(*) = 100000
   AND bool_and(abalance = coalesce(moved, 0))
   AND bool_and(filler = CASE WHEN aid > 50000 THEN md5(aid::text) ELSE '' END::bpchar)
   AND sum(abalance) = (SELECT sum(tbalance) FROM pgbench_tellers)
   AND sum(abalance) = (SELECT sum(bbalance) FROM pgbench_branches)
FROM pgbench_accounts
LEFT JOIN (SELECT aid, sum(delta) AS moved FROM pgbench_history GROUP BY aid) history USING (aid);
END
}

# pgbench_count NAME: prints the number of committed transactions.
pgbench_count() {
  sql "$1" "SELECT count(*) FROM pgbench_history"
}
