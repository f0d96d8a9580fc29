# The frame of a script in proofs/: a scratch folder, checks, and cleaning up.
#
# prove.sh exports OURS and STOCK (prefixes), PG_SOURCE, PG_MAJOR, MODE (drop-in or patched) and
# QUICK (1 or 0). A proof stops at its first failure, and then keeps $SCRATCH.
# shellcheck shell=bash

# shellcheck source=postgres/lib/cluster.sh
source "$(dirname "${BASH_SOURCE[0]}")/cluster.sh"

[[ -n ${OURS:-} ]] || die "run this through prove.sh"
shopt -s inherit_errexit

CHECKS=0
SCRATCH=$(mktemp -d "${TMPDIR:-/tmp}/pglzx.XXXXXX")
give_to_server "$SCRATCH"
cd "$SCRATCH" || exit

finish() {
  local status=$? log
  stop_all_clusters
  if ((status == 0 && CHECKS == 0)); then
    say "nothing was checked"
    status=1
  fi
  if ((status == 0 || status == 77)); then
    rm -rf "$SCRATCH"
  else
    for log in "$SCRATCH"/*/log; do
      [[ ! -f $log ]] || tail -v -n 8 "$log" >&2
    done
    say "its files are kept in $SCRATCH"
  fi
  exit "$status"
}
trap finish EXIT
trap 'exit 130' INT TERM

for prefix in "$OURS" "$STOCK"; do
  as_server test -x "$prefix/bin/postgres" || die "user $SERVER_USER cannot run $prefix/bin/postgres"
done

# skip REASON: ends a proof that does not apply; prove.sh counts it as skipped.
skip() {
  echo "  skipped: $1"
  exit 77
}

only_patched() {
  [[ $MODE == patched ]] || skip "it needs a patched server"
}

only_full() {
  ((QUICK == 0)) || skip "it is not part of --quick"
}

passed() {
  CHECKS=$((CHECKS + 1))
  echo "  ok: $1"
}

# check WHAT COMMAND...: the command succeeds.
check() {
  "${@:2}" || die "FAILED: $1"
  passed "$1"
}

# check_equal WHAT ACTUAL EXPECTED. Empty values fail: they come from commands that failed.
check_equal() {
  [[ -n $2 && $2 == "$3" ]] || die "FAILED: $1: got '$2', expected '$3'"
  passed "$1"
}

# check_fails WHAT PATTERN COMMAND...: the command fails, and its output matches the regex PATTERN.
check_fails() {
  local output
  if output=$("${@:3}" 2>&1); then
    die "FAILED: $1: the command succeeded"
  fi
  [[ $output =~ $2 ]] || die "FAILED: $1: expected /$2/ in: $output"
  passed "$1"
}

# levels {wal|columnar|toast}: prints the levels at which our server can write.
levels() {
  case $MODE:$1 in
    patched:wal) echo stock fast balanced ;;
    patched:toast) echo stock fast balanced max ;;
    patched:columnar) echo fast balanced ;;
    *:columnar) ;;
    *) echo stock ;;
  esac
}

# check_pglz_images WHAT NAME PREFIX START [END]: PREFIX's pg_waldump finds 500 pglz page images in
# a cluster's WAL. Without END it reads on until the WAL ends, which it calls an error.
check_pglz_images() {
  "$3/bin/pg_waldump" --path="$SCRATCH/$2/data/pg_wal" --bkp-details --start="$4" \
    ${5:+--end="$5"} >"$SCRATCH/waldump" 2>"$SCRATCH/waldump.err" ||
    [[ -z ${5:-} ]] || die "FAILED: $1: $(<"$SCRATCH/waldump.err")"
  check "$1" test "$(grep -c 'method: pglz' "$SCRATCH/waldump")" -ge 500
}

# columnar_records NAME START [END]: prints the LSN of each record with a columnar image. Without
# END, pg_waldump reads on until the WAL ends, which it calls an error.
columnar_records() {
  {
    "$OURS/bin/pg_waldump" --path="$SCRATCH/$1/data/pg_wal" --bkp-details --start="$2" \
      ${3:+--end="$3"} 2>"$SCRATCH/waldump.err" ||
      [[ -z ${3:-} ]] || die "pg_waldump: $(<"$SCRATCH/waldump.err")"
  } | awk -F ', ' '/^rmgr/ { lsn = substr($3, 6) } /method: pglz columnar/ { print lsn }' | uniq
}

# check_columnar WHAT MINIMUM NAME START [END]: that many records have a columnar image, at least.
check_columnar() {
  local count
  count=$(columnar_records "${@:3}" | wc -l)
  check "$1 ($count records with columnar images)" test "$count" -ge "$2"
}
