# The TAP tests that the patches add to PostgreSQL, run against the installed server.
# shellcheck shell=bash source=postgres/lib/proof.sh
source "$(dirname "$0")/../lib/proof.sh"
# shellcheck source=postgres/lib/tree.sh
source "$POSTGRES_DIR/lib/tree.sh"

only_patched
need prove patch
perl -MIPC::Run -e 1 2>/dev/null || die "Perl's IPC::Run is missing"

# run_tap FILE: a test that skips itself counts as failed.
run_tap() {
  local folder=${1%/t/*}
  cd "$folder" || return
  as_server env PATH="$OURS/bin:$PATH" TMPDIR="$SCRATCH" PG_TEST_TIMEOUT_DEFAULT="$PGCTLTIMEOUT" \
    TESTDIR="$folder" TESTDATADIR="$folder/tmp_check" TESTLOGDIR="$folder/log" \
    PG_REGRESS="$(dirname "$("$OURS/bin/pg_config" --pgxs)")/../test/regress/pg_regress" \
    prove -I "$SCRATCH/tree/src/test/perl" "t/${1##*/}" >"$SCRATCH/tap.log" 2>&1 &&
    grep -qx 'Result: PASS' "$SCRATCH/tap.log" && return
  cat "$SCRATCH/tap.log" >&2
  return 1
}

(umask 022 && tree_copy "$PG_SOURCE" tree && tree_patch "$SCRATCH/tree" "$PG_MAJOR")
give_to_server tree
for test in "$POSTGRES_DIR"/patches/*/src/test/{modules/*,recovery}/t/*.pl; do
  test=${test#"$POSTGRES_DIR"/patches/*/}
  check "$test" run_tap "$SCRATCH/tree/$test"
done
