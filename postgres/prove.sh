#!/usr/bin/env bash
# usage: prove.sh [--quick] PREFIX STOCK_PREFIX PG_SOURCE [PROOF...]
#
# Tests the server that install.sh put in PREFIX from PG_SOURCE against a stock server of the same
# major version. PROOF names a script in proofs/; the default is all. It fails if every one skips.
#
#   --quick      smaller data, and without the longest proofs
#   PGLZX_USER   who runs the servers for root (default: postgres, or else nobody)

# shellcheck source=postgres/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

[[ ${1:-} != -h && ${1:-} != --help ]] || usage 0
QUICK=0
if [[ ${1:-} == --quick ]]; then
  QUICK=1
  shift
fi
(($# >= 3)) || usage
need ps cmp awk

version=$(source_version "$3")
PG_MAJOR=${version%%.*}
for prefix in "$1" "$2"; do
  [[ -x $prefix/bin/postgres ]] || die "$prefix/bin/postgres does not exist"
  [[ $("$prefix/bin/postgres" --version) == *") $PG_MAJOR."* ]] ||
    die "$prefix is not PostgreSQL $PG_MAJOR, as $3 is"
done
OURS=$(realpath "$1")
STOCK=$(realpath "$2")
PG_SOURCE=$(realpath "$3")
shift 3

"$POSTGRES_DIR/verify.sh" "$OURS" >/dev/null
if grep -q pglzx_decompress "$STOCK/bin/postgres"; then
  die "$STOCK is not a stock server: it holds pglzx"
fi
MODE=drop-in
! grep -q pglzx.wal_compression_level "$OURS/bin/postgres" || MODE=patched
export OURS STOCK PG_SOURCE PG_MAJOR MODE QUICK

proofs=("$POSTGRES_DIR"/proofs/*.sh)
if (($# > 0)); then
  proofs=()
  for name; do
    # The proofs of update deltas that also cover columnar images answer to both names.
    [[ ! -f $POSTGRES_DIR/proofs/${name/#delta-/opt-in-}.sh ]] || name=${name/#delta-/opt-in-}
    [[ -f $POSTGRES_DIR/proofs/$name.sh ]] || die "there is no proofs/$name.sh"
    proofs+=("$POSTGRES_DIR/proofs/$name.sh")
  done
fi

passed=0 skipped=0 failed=()
for proof in "${proofs[@]}"; do
  name=$(basename "$proof" .sh)
  echo "$name"
  status=0 start=$SECONDS
  bash "$proof" </dev/null || status=$?
  case $status in
    0) passed=$((passed + 1)) && echo "  passed in $((SECONDS - start)) s" ;;
    77) skipped=$((skipped + 1)) ;;
    130) die "interrupted" ;;
    *) failed+=("$name") ;;
  esac
done

echo "PostgreSQL $version ($MODE): $passed passed, $skipped skipped, ${#failed[@]} failed"
((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
((passed > 0)) || die "no proof ran"
