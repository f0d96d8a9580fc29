#!/usr/bin/env bash
# usage: install.sh [--like PG_CONFIG] {drop-in|patched|stock} PG_SOURCE PREFIX [CONFIGURE_OPTION...]
#
# Builds PostgreSQL with contrib from a copy of PG_SOURCE, and installs it in PREFIX, nowhere else.
#
#   drop-in   unchanged source, linked with pglzx in place of pglz
#   patched   adds the pglzx.* settings
#   stock     no pglzx, built the same way, to compare with
#   --like    start from the options of the server that PG_CONFIG belongs to, less its folders
#
# The options go to configure, after --with-lz4 --with-zstd and those from --like. So do CC, CFLAGS,
# CPPFLAGS and LDFLAGS. It warns of what PREFIX lacks beside the server of --like, or else beside
# that of the pg_config in PATH, if that is of the same major version.
#
#   JOBS                 parallel jobs (default: one for each CPU)
#   PGLZX_BUILD_DIR      build here and keep the tree, so that the next run is incremental
#   PGLZX_PREFIX         take pglzx from this `make install` prefix instead of building it
#   PGLZX_SKIP_PATCHES   leave out update-delta, columnar-images or both

# shellcheck source=postgres/lib/tree.sh
source "$(dirname "$0")/lib/tree.sh"

# The programs that compress or decode pglz, under src/.
PROGRAMS=(backend/postgres bin/pg_rewind/pg_rewind bin/pg_waldump/pg_waldump)

check_paths() {
  local path
  for path in "$prefix" "$build"; do
    check_path "$path"
    [[ $path/ != "$source"/* ]] || die "$path is inside PG_SOURCE, which must stay as it is"
  done
  [[ $source/ != "$tree"/* ]] || die "PG_SOURCE is inside $tree, which this script replaces"
  check_writable "$prefix"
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

# Prints the configure options of the server of --like, one on each line.
copied_options() {
  local quoted option
  quoted=$("$like" --configure) || die "cannot run $like --configure"
  [[ $quoted == *\'* ]] || die "$like lists no options, as after a Meson build; pass them yourself"
  xargs printf '%s\n' <<<"$quoted" | while read -r option; do
    case ${option%%=*} in
      # Where that server is, and what it calls itself.
      *prefix | *dir | --with-extra-version) ;;
      # Without an rpath, the new programs would load the system's libpq.
      --disable-rpath) ;;
      --with-pglzx | --enable-tap-tests) ;;
      *) printf '%s\n' "$option" ;;
    esac
  done
}

# Options are not the only way to move a folder: Debian's patches fix one in the makefiles.
check_folders() {
  local name folder folders
  # shellcheck disable=SC2016 # make expands it.
  folders=$(make -s -C "$tree" -f GNUmakefile -f - folders <<<'folders: ; @$(foreach name, \
    bindir datadir libdir pkglibdir includedir pkgincludedir mandir docdir htmldir localedir, \
    echo $(name) "$(abspath $($(name)))";)')
  while read -r name folder; do
    [[ $folder/ == "${prefix%/}"/* ]] ||
      die "$name would be $folder, outside PREFIX; --like copies options without their folders"
  done <<<"$folders"
}

# lacking OPTION PATTERN: names the files that only the old server has in that folder of pg_config's.
lacking() {
  local new file
  new=$("$prefix/bin/pg_config" "$1")
  compgen -G "$("$like" "$1")/$2" | LC_ALL=C sort | while read -r file; do
    [[ -e $new/${2%\**}${file##*/} ]] || basename "${file%.*}"
  done | paste -s -d ' '
}

warn_of_losses() {
  local old names
  read -r _ old _ < <("$like" --version)
  [[ $(printf '%s\n' "$old" "$version" | sort -V | tail -n 1) == "$version" ]] ||
    say "warning: $version is older than the $old of $like, and lacks its fixes"
  if "$like" --configure | grep -Eq -- '--with-(openssl|ssl=)' &&
    ! grep -q '^#define USE_OPENSSL ' "$tree/src/include/pg_config.h"; then
    say "warning: unlike that of $like, this server cannot start with ssl = on; see --like"
  fi
  names=$(lacking --sharedir 'extension/*.control' || true)
  [[ -z $names ]] || say "warning: $like has extensions that $prefix lacks: $names"
  names=$(lacking --pkglibdir '*.so' || true)
  [[ -z $names ]] || say "warning: $like has modules that $prefix lacks: $names"
}

# A kept tree is used again only if it came from the same, unchanged source with the same options.
prepare_tree() {
  local recipe="$mode $source $version ${options[*]} $compiler"
  recipe+=" ${CFLAGS:-} ${CPPFLAGS:-} ${LDFLAGS:-}"
  [[ $mode != drop-in ]] || recipe+=" $library"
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
  [[ $mode != drop-in ]] || tree_drop_in "$tree" "$library"
  cd "$tree"
  logged "$build/configure.log" ./configure "${options[@]}"
}

# A run that fails before it installs leaves no new PREFIX with only the library in it.
clean_up() {
  [[ -n ${PGLZX_BUILD_DIR:-} ]] || rm -rf "$build"
  if ((!installing && !prefix_existed)) && [[ -d $library ]]; then
    rm -rf "$library"
    rmdir --ignore-fail-on-non-empty "$prefix"
  fi
}

[[ ${1:-} != -h && ${1:-} != --help ]] || usage 0
like=
if [[ ${1:-} == --like && -n ${2:-} ]]; then
  like=$(realpath -s "$(command -v "$2")" 2>/dev/null) || die "$2 is not a program"
  shift 2
fi
[[ $# -ge 3 && $1 =~ ^(drop-in|patched|stock)$ && -n $3 ]] || usage
mode=$1
version=$(source_version "$2")
major=${version%%[!0-9]*}
check_source "$mode" "$2"
source=$(realpath "$2")
prefix=$(realpath -m "$3")
library=$prefix/pglzx
compiler=${CC:-cc}
jobs=$(job_count)
shift 3

copied=()
if [[ -n $like ]]; then
  lines=$(copied_options)
  [[ -z $lines ]] || mapfile -t copied <<<"$lines"
elif [[ $(pg_config --version 2>/dev/null) == "PostgreSQL $major"[!0-9]* ]]; then
  like=$(realpath -s "$(command -v pg_config)")
fi

options=(--enable-depend --with-lz4 --with-zstd)
for option in "${copied[@]}" "$@"; do
  case $option in
    # As options, these would replace the flags that find pglzx.
    CPPFLAGS=* | LDFLAGS=*) export "${option?}" ;;
    *) options+=("$option") ;;
  esac
done
options+=(--prefix="$prefix")
if [[ $mode == patched ]]; then
  options+=(--with-pglzx)
  export CPPFLAGS="-I$library/include ${CPPFLAGS:-}" LDFLAGS="-L$library/lib ${LDFLAGS:-}"
fi
# A calling make would confuse PostgreSQL's, and DESTDIR would put the files outside PREFIX.
unset MAKEFLAGS GNUMAKEFLAGS MAKELEVEL DESTDIR

build=$(realpath -m "${PGLZX_BUILD_DIR:-$(mktemp -d)}")
tree=$build/postgresql
installing=0 prefix_existed=0
[[ ! -e $prefix ]] || prefix_existed=1
trap clean_up EXIT

check_paths
check_tools
umask 022
mkdir -p "$build"
# In PREFIX, the flags that pg_config reports can still find the library.
[[ $mode == stock ]] || static_library "$build" "$library"
prepare_tree
check_folders

say "building"
# make does not know that the programs depend on the library.
[[ $mode == stock ]] || rm -f "${PROGRAMS[@]/#/$tree/src/}"
logged "$build/make.log" make -C "$tree" -j"$jobs" world-bin

say "installing"
installing=1
logged "$build/install.log" make -C "$tree" install-world-bin
[[ $mode == stock ]] || "$POSTGRES_DIR/verify.sh" "$prefix"
say "PostgreSQL $version ($mode) is installed in $prefix"
[[ -z $like ]] || warn_of_losses
