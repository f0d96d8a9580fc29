#!/usr/bin/env bash
# usage: ci.sh
#
# Fetches both supported releases from Debian, checks that the patches apply to each, builds a
# patched 15 with assertions, and runs the quick proofs against Debian's own PostgreSQL 15.

# shellcheck source=postgres/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

DEBIAN_SERVER=/usr/lib/postgresql/15

# fingerprint DIR: changes if anything in DIR is added, removed or written.
fingerprint() {
  find "$1" -printf '%p %m %s %T@\n' | LC_ALL=C sort | cksum
}

[[ ${1:-} != -h && ${1:-} != --help ]] || usage 0
(($# == 0)) || usage
[[ -x $DEBIAN_SERVER/bin/postgres ]] || die "Debian's postgresql-15 is not installed"

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
# Root runs the servers as another user.
chmod 755 "$folder"

for major in $(supported_majors); do
  "$POSTGRES_DIR/fetch-source.sh" "$major" "$folder/source-$major"
  cp -R "$folder/source-$major" "$folder/trial"
  for patch in "$POSTGRES_DIR/patches/$major"/*.patch; do
    patch -d "$folder/trial" -i "$patch" -p1 --forward --force --silent --fuzz=1 ||
      die "${patch##*/} does not apply to $major"
    say "${patch##*/} applies to $major"
  done
  rm -rf "$folder/trial"
done

before=$(fingerprint "$folder/source-15")
"$POSTGRES_DIR/install.sh" patched "$folder/source-15" "$folder/server" --enable-cassert
"$POSTGRES_DIR/prove.sh" --quick "$folder/server" "$DEBIAN_SERVER" "$folder/source-15"
[[ $(fingerprint "$folder/source-15") == "$before" ]] || die "the source tree was changed"
