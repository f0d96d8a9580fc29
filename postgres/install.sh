#!/usr/bin/env bash
# usage: install.sh {drop-in|patched|stock} PG_SOURCE PREFIX [CONFIGURE_OPTION...]
#
# Builds PostgreSQL with contrib from a copy of PG_SOURCE, and installs it in PREFIX.
#
#   drop-in   unchanged source, linked with pglzx in place of pglz
#   patched   adds the pglzx.* settings
#   stock     no pglzx, built the same way, to compare with
#
# The options go to configure, after --with-lz4 --with-zstd. So do CC, CFLAGS, CPPFLAGS and LDFLAGS.
#
#   JOBS              parallel jobs (default: one for each CPU)
#   PGLZX_BUILD_DIR   build here and keep the tree, so that the next run is incremental
#   PGLZX_PREFIX      take pglzx from this `make install` prefix instead of building it
#   PGLZX_SKIP_PATCHES  leave out update-delta, columnar-images or both

# shellcheck source=postgres/lib/tree.sh
source "$(dirname "$0")/lib/tree.sh"

# The programs that compress or decode pglz, under src/.
PROGRAMS=(backend/postgres bin/pg_rewind/pg_rewind bin/pg_waldump/pg_waldump)

check_paths() {
  local path
  for path in "$prefix" "$build"; do
    [[ $path != *[[:space:],:\'\"\$\\]* ]] ||
      die "PostgreSQL's build cannot use a path with a space, quote or any of ,:\$\\ in it: $path"
    [[ $path/ != "$source"/* ]] || die "$path is inside PG_SOURCE, which must stay as it is"
  done
  [[ $source/ != "$tree"/* ]] || die "PG_SOURCE is inside $tree, which this script replaces"
  path=$prefix
  until [[ -e $path ]]; do path=$(dirname "$path"); done
  [[ -d $path && -w $path ]] || die "cannot install in $prefix: $path is not a writable folder"
}

check_tools() {
  local tools=(make tar "${compiler%% *}") library
  # Releases of 15 ship the files that these generate.
  [[ $major == 15 && -e $source/src/backend/parser/gram.c ]] || tools+=(bison flex perl)
  [[ $mode == stock ]] || tools+=(nm)
  [[ $mode == stock || -n ${PGLZX_PREFIX:-} ]] || tools+=(cargo objcopy)
  [[ $mode != patched ]] || tools+=(diff patch)
  need "${tools[@]}"
  for library in lz4 zstd; do
    [[ " ${options[*]} " != *" --without-$library "* ]] || continue
    need pkg-config
    pkg-config --exists "lib$library" ||
      die "lib$library's development files are missing; install them or pass --without-$library"
  done
}

# Puts the static library in PREFIX, where the flags that pg_config reports can still find it.
# The shared one is left out, so that no later change of a library can affect the server.
install_library() {
  local from=${PGLZX_PREFIX:-$build/pglzx} file
  if [[ -z ${PGLZX_PREFIX:-} ]]; then
    say "building pglzx"
    logged "$build/pglzx.log" make -C "$POSTGRES_DIR/.." install \
      PREFIX="$from" BUILDDIR="$build/pglzx-build"
  fi
  for file in include/pglzx.h lib/libpglzx.a lib/libpglzx_compat.a; do
    [[ -f $from/$file ]] || die "$from/$file is missing"
    cmp -s "$from/$file" "$library/$file" || install -D -m 644 "$from/$file" "$library/$file"
  done
}

# A kept tree is used again only if it came from the same, unchanged source with the same options.
prepare_tree() {
  local recipe="$mode $source $version ${options[*]} $compiler"
  recipe+=" ${CFLAGS:-} ${CPPFLAGS:-} ${LDFLAGS:-}"
  if [[ -e $tree && ! -e $build/recipe ]]; then
    die "$tree was not made by this script; choose another PGLZX_BUILD_DIR"
  fi
  if [[ -e $tree/config.status && $(<"$build/recipe") == "$recipe" &&
    -z $(find "$source" -newer "$build/recipe" -print -quit) ]]; then
    [[ $mode != patched ]] || tree_patch "$tree" "$major"
    return
  fi
  say "configuring PostgreSQL $version ($mode)"
  rm -rf "$tree"
  echo "$recipe" >"$build/recipe"
  tree_copy "$source" "$tree"
  [[ $mode != patched ]] || tree_patch "$tree" "$major"
  cd "$tree"
  logged "$build/configure.log" ./configure "${options[@]}"
}

# make does not know that the programs depend on the library.
remove_programs() {
  rm -f "${PROGRAMS[@]/#/$tree/src/}"
}

# LDFLAGS and LIBS come after PostgreSQL's own archive, whose pglz would win without a warning.
# Only the compiler's name comes before it. -u makes the linker take ours then and there.
link_drop_in() {
  local program cc
  cc=$(sed -n 's/^CC = //p' "$tree/src/Makefile.global")
  remove_programs
  for program in "${PROGRAMS[@]}"; do
    logged "$build/link.log" make -C "$tree/src/${program%/*}" "${program##*/}" \
      CC="$cc -Wl,-u,pglz_compress -Wl,$library/lib/libpglzx_compat.a"
  done
}

[[ ${1:-} != -h && ${1:-} != --help ]] || usage 0
[[ $# -ge 3 && $1 =~ ^(drop-in|patched|stock)$ && -n $3 ]] || usage
mode=$1
version=$(source_version "$2")
major=${version%%[!0-9]*}
check_source "$mode" "$2"
source=$(realpath "$2")
prefix=$(realpath -m "$3")
library=$prefix/pglzx
compiler=${CC:-cc}
jobs=${JOBS:-$(nproc)}
[[ $jobs =~ ^[1-9][0-9]*$ ]] || die "JOBS must be a positive number, not '$jobs'"
shift 3

options=(--enable-depend --with-lz4 --with-zstd "$@" --prefix="$prefix")
if [[ $mode == patched ]]; then
  options+=(--with-pglzx)
  export CPPFLAGS="-I$library/include ${CPPFLAGS:-}" LDFLAGS="-L$library/lib ${LDFLAGS:-}"
fi
# A calling make would confuse PostgreSQL's, and DESTDIR would put the files out of verify's sight.
unset MAKEFLAGS MAKELEVEL DESTDIR

if [[ -n ${PGLZX_BUILD_DIR:-} ]]; then
  build=$(realpath -m "$PGLZX_BUILD_DIR")
else
  build=$(mktemp -d)
  trap 'rm -rf "$build"' EXIT
  build=$(realpath "$build")
fi
tree=$build/postgresql

check_paths
check_tools
umask 022
mkdir -p "$build"
[[ $mode == stock ]] || install_library
prepare_tree

say "building"
[[ $mode != patched ]] || remove_programs
logged "$build/make.log" make -C "$tree" -j"$jobs" world-bin
[[ $mode != drop-in ]] || link_drop_in

say "installing"
logged "$build/install.log" make -C "$tree" install-world-bin
[[ $mode == stock ]] || "$POSTGRES_DIR/verify.sh" "$prefix"
say "PostgreSQL $version ($mode) is installed in $prefix"
