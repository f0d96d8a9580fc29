# install.sh refuses what it cannot build, and verify.sh sees through a build that went wrong.
# shellcheck shell=bash source=postgres/lib/proof.sh
source "$(dirname "$0")/../lib/proof.sh"

INSTALL=$POSTGRES_DIR/install.sh
unset PGLZX_BUILD_DIR PGLZX_PREFIX

# fake_source DIR VERSION
fake_source() {
  mkdir -p "$1/src/common"
  touch "$1/src/common/pg_lzcompress.c"
  echo "PACKAGE_VERSION='$2'" >"$1/configure"
}

check_fails "an unknown mode" "usage: install.sh" "$INSTALL" fastest "$PG_SOURCE" prefix
check_fails "a folder that is no source tree" "not a PostgreSQL source tree" \
  "$INSTALL" patched . prefix
fake_source old 14.9
check_fails "an unsupported version" "is PostgreSQL 14.9; supported .*: $(supported_majors)$" \
  "$INSTALL" patched old prefix
check_fails "a tree without the drop-in's symbols" "does not fit PostgreSQL 14.9" \
  "$INSTALL" drop-in old prefix
fake_source beta 18beta1
check_fails "a version that is no release" "is PostgreSQL 18beta1" "$INSTALL" patched beta prefix
check_fails "leaving out the patch that the others need" "not 'pglzx-compression'" \
  env PGLZX_SKIP_PATCHES=pglzx-compression "$INSTALL" patched "$PG_SOURCE" prefix
check_fails "a missing tool" "not found in PATH: no-such-cc" \
  env CC=no-such-cc "$INSTALL" patched "$PG_SOURCE" prefix
fake_source odd "$PG_MAJOR.1"
check_fails "a prefix inside the source" "inside PG_SOURCE" "$INSTALL" patched odd odd/prefix
check_fails "a prefix with a space" "path with a space" "$INSTALL" patched "$PG_SOURCE" "my prefix"
check_fails "a prefix under a file" "not a writable folder" \
  "$INSTALL" patched "$PG_SOURCE" old/configure/prefix
mkdir -p mine/postgresql
check_fails "a build folder that holds someone's files" "was not made by this script" \
  env PGLZX_BUILD_DIR=mine "$INSTALL" stock "$PG_SOURCE" prefix
check "none of these leaves anything behind" test ! -e prefix -a ! -e odd/prefix
check_fails "a source that the patch does not fit" "does not apply" \
  env PGLZX_PREFIX="$OURS/pglzx" "$INSTALL" patched odd prefix

# Each program in turn is the only one that verify.sh can object to.
mkdir -p trap/bin
ln -s "$OURS"/bin/{postgres,pg_rewind,pg_waldump} trap/bin
for program in postgres pg_rewind pg_waldump; do
  rm "trap/bin/$program"
  strip -o "trap/bin/$program" "$OURS/bin/$program"
  check_fails "verify.sh does not vouch for a stripped $program" "/$program is stripped" \
    "$POSTGRES_DIR/verify.sh" trap
  ln -sf "$OURS/bin/$program" trap/bin
done
check "it passes the same programs with their symbols" logged verify.log \
  "$POSTGRES_DIR/verify.sh" trap

# With our archive last, a program holds pglzx and still runs stock pglz.
rm trap/bin/postgres
echo 'int main(void) { return 0; }' >main.c
"${CC:-cc}" -DFRONTEND -I"$("$OURS/bin/pg_config" --includedir-server)" -o trap/bin/postgres main.c \
  "$PG_SOURCE/src/common/pg_lzcompress.c" -Wl,-u,pglzx_decompress "$OURS/pglzx/lib/libpglzx.a"
check_fails "verify.sh fails when the link order lets stock pglz win" "holds stock pglz" \
  "$POSTGRES_DIR/verify.sh" trap
"${CC:-cc}" -o trap/bin/postgres main.c
check_fails "verify.sh fails on a program with neither" "does not hold pglzx" \
  "$POSTGRES_DIR/verify.sh" trap
"${CC:-cc}" -o trap/bin/postgres main.c -Wl,-u,pglz_compress "$OURS/pglzx/lib/libpglzx_compat.a"
check_fails "verify.sh fails on a server that hides pglz from its extensions" "does not export" \
  "$POSTGRES_DIR/verify.sh" trap
