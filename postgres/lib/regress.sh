# PostgreSQL's regression suite on our server, replayed by a standby that checks every page.
# shellcheck shell=bash

# shellcheck source=postgres/lib/proof.sh
source "$(dirname "${BASH_SOURCE[0]}")/proof.sh"

# Takes the tests and their expected output from the unpatched PG_SOURCE, and builds their modules.
prepare_regress() {
  local config=$OURS/bin/pg_config file
  local -a cc
  cp -R "$PG_SOURCE/src/test/regress" "$SCRATCH/suite"
  give_to_server "$SCRATCH/suite"
  read -ra cc <<<"$("$config" --cc) $("$config" --cppflags) $("$config" --cflags_sl)"
  for file in src/test/regress/regress contrib/spi/{autoinc,refint}; do
    "${cc[@]}" -shared -fwrapv -fno-strict-aliasing -DREFINT_VERBOSE \
      -I"$("$config" --includedir-server)" -o "$SCRATCH/suite/${file##*/}.so" "$PG_SOURCE/$file.c"
  done
  give_to_server "$SCRATCH/suite"
}

run_regress() {
  local suite=$SCRATCH/suite
  as_server "$(dirname "$("$OURS/bin/pg_config" --pgxs)")/../test/regress/pg_regress" \
    --host="$SCRATCH/primary" --port="$PGPORT" --user=postgres --bindir="$OURS/bin" \
    --inputdir="$suite" --outputdir="$suite" --dlpath="$suite" \
    --schedule="$suite/parallel_schedule" >"$SCRATCH/regress.log" 2>&1 && return
  tail -n 8 "$SCRATCH/regress.log" >&2
  [[ ! -f $suite/regression.diffs ]] || head -n 60 "$suite/regression.diffs" >&2
  return 1
}

# dump_regress NAME OPTION...: leaves out the lines with a random key or the server's version.
dump_regress() {
  PGHOST=$SCRATCH/$1 as_server "$OURS/bin/pg_dumpall" --no-unlogged-table-data "${@:2}" \
    2>"$SCRATCH/$1.err" |
    grep -av '^\\\(un\)\?restrict \|^-- Dumped from database version' >"$SCRATCH/$1.dump" ||
    die "pg_dumpall: $(<"$SCRATCH/$1.err")"
}

compare_dumps() {
  local version="SHOW server_version_num" what="schema and data" options=()
  # Minor releases can print the same rule or view differently.
  if [[ $(sql primary "$version") != "$(sql standby "$version")" ]]; then
    what=data options=(--data-only)
  fi
  dump_regress primary "${options[@]}"
  dump_regress standby "${options[@]}"
  check "primary and standby dump the same $what" \
    cmp "$SCRATCH/primary.dump" "$SCRATCH/standby.dump"
}

# regress_with_standby STANDBY_PREFIX [SETTING...]: leaves `primary` and `standby` running.
# The suite's WAL starts at $REGRESS_START.
regress_with_standby() {
  local checked
  prepare_regress
  cluster_init primary "$OURS" "wal_consistency_checking = all" "max_prepared_transactions = 10" \
    "synchronize_seqscans = off" "max_wal_size = 4GB" "wal_keep_size = 100GB" \
    "max_standby_streaming_delay = -1" "${@:2}"
  cluster_start primary "$OURS"
  cluster_standby standby primary "wal_keep_size = 0"
  cluster_start standby "$1"
  # shellcheck disable=SC2034 # For the caller.
  REGRESS_START=$(sql primary "SELECT pg_current_wal_lsn()")

  check "the regression suite passes" run_regress
  grep -o 'All [0-9]* tests passed' "$SCRATCH/regress.log" | sed 's/^/      /'
  # A standby sees a sequence as far ahead as it was logged.
  PGDATABASE=regression sql primary \
    "SELECT setval(seqrelid, nextval(seqrelid)) FROM pg_sequence" >/dev/null
  cluster_catch_up primary standby
  checked=$(sql primary "SHOW wal_consistency_checking")
  passed "the standby replays it (wal_consistency_checking: ${checked:-off})"
  compare_dumps
}
