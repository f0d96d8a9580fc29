#!/usr/bin/env bash
# usage: test.sh [PG_CONFIG [MAKE_ARGUMENT...]]
#
# Builds the extension for the server that PG_CONFIG describes, and runs its regression tests. It
# installs into a private copy of that server, which listens on a private socket.

# shellcheck source=postgres/lib/cluster.sh
source "$(dirname "$0")/../lib/cluster.sh"

[[ ${1:-} != -* ]] || usage 0
pg_config=$(realpath -s "$(command -v "${1:-pg_config}")") || die "${1:-pg_config} is not a program"

umask 022
SCRATCH=$(mktemp -d "${TMPDIR:-/tmp}/pglzx.XXXXXX")
give_to_server "$SCRATCH"
mkdir "$SCRATCH"/{build,root}
trap 'stop_all_clusters; rm -rf "$SCRATCH"' EXIT
trap 'exit 130' INT TERM
cd "$SCRATCH/build" || exit

pgxs() {
  make --silent --file="$POSTGRES_DIR/extension/Makefile" PG_CONFIG="$pg_config" "$@"
}

# A server finds its other folders relative to its program.
for folder in bindir pkglibdir sharedir; do
  cp --recursive --parents "$("$pg_config" --$folder)" "$SCRATCH/root"
done
prefix=$SCRATCH/root$(dirname "$("$pg_config" --bindir)")
pgxs install DESTDIR="$SCRATCH/root" COPT=-Werror "${@:2}"

cluster_init server "$prefix" "autovacuum = off"
cluster_start server "$prefix"
"$pg_config" --version
if ! PGHOST=$SCRATCH/server pgxs installcheck "${@:2}"; then
  cat regression.diffs
  trap stop_all_clusters EXIT
  die "the results are kept in $PWD"
fi
[[ ! -f results/accuracy.txt ]] || cat results/accuracy.txt
