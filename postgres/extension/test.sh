#!/usr/bin/env bash
# usage: test.sh [--in-place] [PG_CONFIG [MAKE_ARGUMENT...]]
#
# Builds the extension for the server that PG_CONFIG describes, and runs its regression tests in a
# new cluster, on a private socket. It installs into a private copy of that server.
#
#   --in-place   installs into the server itself, for one that cannot be moved, such as conda's

# shellcheck source=postgres/lib/cluster.sh
source "$(dirname "$0")/../lib/cluster.sh"

copy=true
[[ ${1:-} != --in-place ]] || { copy=false && shift; }
[[ ${1:-} != -h && ${1:-} != --help ]] || usage 0
[[ ${1:-} != -* ]] || usage
pg_config=$(command -v "${1:-pg_config}") || die "${1:-pg_config} is not a program"
pg_config=$(realpath -s "$pg_config")

umask 022
SCRATCH=$(mktemp -d "${TMPDIR:-/tmp}/pglzx.XXXXXX")
give_to_server "$SCRATCH"
trap 'stop_all_clusters; rm -rf "$SCRATCH"' EXIT
trap 'exit 130' INT TERM
mkdir "$SCRATCH/build"
cd "$SCRATCH/build" || exit

sources=$POSTGRES_DIR/extension
pgxs() {
  make --silent --file="$sources/Makefile" VPATH="$sources" PG_CONFIG="$pg_config" "$@"
}

# A server finds its other folders relative to its program.
root=
if $copy; then
  root=$SCRATCH/root
  mkdir "$root"
  for folder in bindir pkglibdir sharedir; do
    cp --recursive --parents "$("$pg_config" --$folder)" "$root"
  done
fi
prefix=$root$(dirname "$("$pg_config" --bindir)")

# Objects that lie among the sources may be for another server, so all are compiled again. The
# server's headers have unused parameters, and mix signs.
pgxs install --assume-new="$sources/method.h" DESTDIR="$root" \
  PG_CFLAGS="-Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -Werror" "${@:2}"

cluster_init server "$prefix" "autovacuum = off"
cluster_start server "$prefix"
[[ $(sql server "SELECT setting FROM pg_config WHERE name = 'SHAREDIR'") == "$root"* ]] ||
  die "a copy of this server still uses the original's files: see --in-place"

"$pg_config" --version
if ! PGHOST=$SCRATCH/server pgxs installcheck "${@:2}"; then
  trap stop_all_clusters EXIT
  cat regression.diffs
  die "the results are kept in $PWD"
fi
[[ ! -f results/accuracy.txt ]] || cat results/accuracy.txt
