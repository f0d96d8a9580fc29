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

# A packaged server, and a tree whose configure notes its options and whose make installs little.
mkdir -p packaged/extension
touch packaged/extension/{plpgsql,postgis}.control packaged/{plpgsql,wal2json}.so
install /dev/stdin packaged/pg_config <<END
#!/bin/sh
case \$1 in
  --version) echo "PostgreSQL $PG_MAJOR.99 (Debian)" ;;
  --configure) echo " '--prefix=/usr' '--bindir=$SCRATCH/outside' '--with-openssl' '--disable-rpath'" \\
    "'--with-extra-version= (Debian)' 'MKDIR_P=mkdir -p' 'LDFLAGS=-Wl,-z,now'" ;;
  *) echo "$SCRATCH/packaged" ;;
esac
END
fake_source quick "$PG_MAJOR.1"
chmod +x quick/configure
cat >>quick/configure <<END
echo "\$LDFLAGS" \$(printf '[%s]' "\$@") >"$SCRATCH/options"
mkdir -p src/include && touch src/include/pg_config.h
for name in bin data lib pkglib include pkginclude man doc html locale; do
  echo "\${name}dir = $SCRATCH/like/\$name"
done >GNUmakefile
for option; do case \$option in --*dir=*) echo "\${option#--}" ;; esac; done >>GNUmakefile
echo 'world-bin install-world-bin: ; mkdir -p \$(bindir); ln -sf $OURS/bin/pg_config \$(bindir)' >>GNUmakefile
END
logged like.log "$INSTALL" --like packaged/pg_config stock quick like --without-icu
check_equal "--like copies options, but no folder or name" "$(<options)" \
  "-Wl,-z,now [--enable-depend][--with-lz4][--with-zstd][--with-openssl][MKDIR_P=mkdir -p][--without-icu][--prefix=$SCRATCH/like]"
for loss in "is older than" "ssl = on" "extensions .* lacks: postgis$" "modules .* lacks: wal2json$"; do
  check "it warns: $loss" grep -q "warning: .*$loss" like.log
done
for folder in "$SCRATCH/outside" "$SCRATCH/like/../outside" "$SCRATCH/like2"; do
  check_fails "a folder outside PREFIX" "libdir would be .*, outside PREFIX" \
    "$INSTALL" stock quick like --libdir="$folder"
done
if ((QUICK == 0)); then
  check_fails "the same by an abbreviation, on the real source" "bindir would be .*, outside PREFIX" \
    env PGLZX_PREFIX="$OURS/pglzx" "$INSTALL" drop-in "$PG_SOURCE" prefix --exec="$SCRATCH/outside"
fi
check "nothing is written there" test ! -e outside -a ! -e like2 -a ! -e prefix

# Each program in turn is the only one that verify.sh can object to.
mkdir -p trap/bin
ln -s "$OURS"/bin/{postgres,pg_rewind,pg_waldump} trap/bin
for program in postgres pg_rewind pg_waldump; do
  rm "trap/bin/$program"
  strip -o "trap/bin/$program" "$STOCK/bin/$program"
  check_fails "verify.sh fails on a stripped stock $program" "/$program does not hold pglzx" \
    "$POSTGRES_DIR/verify.sh" trap
  strip -o "trap/bin/$program" "$OURS/bin/$program"
done
check "it passes our programs when they are stripped" logged verify.log \
  "$POSTGRES_DIR/verify.sh" trap

# With our archive last, a program holds pglzx and still runs stock pglz.
rm trap/bin/postgres
echo 'int main(void) { return 0; }' >main.c
"${CC:-cc}" -DFRONTEND -I"$("$OURS/bin/pg_config" --includedir-server)" -o trap/bin/postgres main.c \
  "$PG_SOURCE/src/common/pg_lzcompress.c" -Wl,-u,pglzx_decompress "$OURS/pglzx/lib/libpglzx.a"
check_fails "verify.sh fails when the link order lets stock pglz win" "holds stock pglz" \
  "$POSTGRES_DIR/verify.sh" trap
strip trap/bin/postgres
check_fails "and when that program is stripped" "holds stock pglz" "$POSTGRES_DIR/verify.sh" trap
"${CC:-cc}" -o trap/bin/postgres main.c
check_fails "verify.sh fails on a program with neither" "does not hold pglzx" \
  "$POSTGRES_DIR/verify.sh" trap
"${CC:-cc}" -o trap/bin/postgres main.c -Wl,-u,pglz_compress "$OURS/pglzx/lib/libpglzx_compat.a"
check_fails "verify.sh fails on a server that hides pglz from its extensions" "does not export" \
  "$POSTGRES_DIR/verify.sh" trap
