#!/usr/bin/env bash
# usage: ci.sh [PART [PG_SOURCE]]
#
# Builds servers from Debian's source packages, or from PG_SOURCE, and runs the proofs on them: one
# part, or by default patched-15, patched-18 and drop-in-15.
#
#   patched-MAJOR   checks that `git am` takes the series, builds a patched server with assertions,
#                   runs the quick proofs and opt-in-regress, and checks that `pglzx wal` predicts
#                   its WAL from a stock server's. There is one for each major.
#   drop-in-MAJOR   builds a drop-in, and runs the quick proofs that apply to it
#
# The stock 15 is Debian's postgresql-15. For another major, a stock server is built too.

# shellcheck source=postgres/lib/tree.sh
source "$(dirname "$0")/lib/tree.sh"

# prepare MAJOR: puts its source in $source, and sets $stock to a stock server.
prepare() {
  [[ $source != "$folder/source" ]] || "$POSTGRES_DIR/fetch-source.sh" "$1" "$source"
  [[ $(source_version "$source") == "$1".* ]] || die "$source is not a release of PostgreSQL $1"
  untouched=$(fingerprint "$source")
  if [[ $1 == 15 ]]; then
    stock=/usr/lib/postgresql/15
    [[ -x $stock/bin/postgres ]] || die "Debian's postgresql-15 is not installed"
  else
    stock=$folder/stock
    build stock "$stock"
  fi
}

# build MODE PREFIX [OPTION...]: optimising PostgreSQL would take longer than it saves in these
# proofs. pglzx is optimised regardless.
build() {
  "$POSTGRES_DIR/install.sh" "$1" "$source" "${@:2}" CFLAGS=-O0
}

# fingerprint DIR: changes if anything in DIR is added, removed or written.
fingerprint() {
  find "$1" -printf '%p %m %s %T@\n' | LC_ALL=C sort | cksum
}

# Unlike install.sh, this also applies the changes to the manual and to Meson's files.
check_series() {
  export GIT_{AUTHOR,COMMITTER}_NAME=pglzx GIT_{AUTHOR,COMMITTER}_EMAIL=pglzx@localhost
  "$POSTGRES_DIR/series.sh" "$source" "$folder/series"
  tree_copy "$source" "$folder/trial"
  tree_commit "$folder/trial" --message=release
  # Columnar images do not need update deltas.
  git -C "$folder/trial" am "$folder"/series/000[13]-*.patch
  git -C "$folder/trial" reset --quiet --hard HEAD~2
  git -C "$folder/trial" am "$folder"/series/*.patch
  rm -rf "$folder/trial"
}

[[ ${1:-} != -h && ${1:-} != --help ]] || usage 0
(($# <= 2)) || usage
if (($# == 0)); then
  for major in 15 18; do
    "$POSTGRES_DIR/ci.sh" "patched-$major"
  done
  exec "$POSTGRES_DIR/ci.sh" drop-in-15
fi

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
# Root runs the servers as another user.
umask 022
chmod 755 "$folder"
source=${2:-$folder/source}
server=$folder/server

case $1 in
  patched-*)
    is_supported "${1#patched-}" || usage
    prepare "${1#patched-}"
    check_series
    build patched "$server" --enable-cassert
    "$POSTGRES_DIR/prove.sh" --quick "$server" "$stock" "$source"
    "$POSTGRES_DIR/prove.sh" "$server" "$stock" "$source" opt-in-regress
    cargo build --quiet --locked --release --manifest-path="$POSTGRES_DIR/../Cargo.toml"
    "$POSTGRES_DIR/../cli/tests/server/check.py" "$server/bin" --stock "$stock/bin" --only records
    ;;
  drop-in-*)
    prepare "${1#drop-in-}"
    build drop-in "$server"
    "$POSTGRES_DIR/prove.sh" --quick "$server" "$stock" "$source"
    ;;
  *) usage ;;
esac
[[ $(fingerprint "$source") == "$untouched" ]] || die "the source tree was changed"
