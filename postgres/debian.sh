#!/usr/bin/env bash
# usage: debian.sh [--allow-older] {drop-in|patched} {MAJOR|FILE.dsc} DIR
#
# Rebuilds Debian's source package of PostgreSQL with pglzx, and puts the server's packages in the
# new folder DIR. It takes the newest postgresql-MAJOR that apt knows of, or FILE.dsc. It installs
# nothing.
#
#   drop-in         unchanged source, linked with pglzx in place of pglz
#   patched         adds the pglzx.* settings
#   --allow-older   build even a release that is older than the installed one
#
# DEB_BUILD_OPTIONS goes to the build, where nocheck skips PostgreSQL's tests. JOBS, PGLZX_PREFIX and
# PGLZX_SKIP_PATCHES are those of install.sh.

# shellcheck source=postgres/lib/tree.sh
source "$(dirname "$0")/lib/tree.sh"

# field NAME: prints a field of the control data on standard input.
field() {
  sed -n "/^$1: /{s///p;q}"
}

# download PACKAGE: puts its newest source in $build.
download() {
  # Without --only-source, apt would look for the source of the installed version, which may be ours.
  (cd "$build" && apt-get -qq source --only-source --download-only "$1" >/dev/null) ||
    die "cannot download the newest source of $1; check apt's deb-src lines and run apt update," \
      "or name a .dsc file"
}

# refuse_older OTHER WHICH: OTHER is the version of a binary package, and may be empty.
refuse_older() {
  local other=${1%%+pglzx*}
  other=${other%+b[0-9]*}
  ((allow_older)) || dpkg --compare-versions "$version" ge "$other" ||
    die "$package $version is older than the $other that $2; --allow-older builds it anyway"
}

# The version sorts after Debian's and before its next one, and SELECT version() shows it.
add_changelog_entry() {
  local ours
  ours=$(sed -n 's/^version = "\(.*\)"/\1/p' "$POSTGRES_DIR/../Cargo.toml")
  cat - "$tree/debian/changelog" >"$build/changelog" <<END
$package ($version+pglzx.${mode/-/}.$ours) UNRELEASED; urgency=medium

  * Rebuild with pglzx $ours ($mode).

 -- ${DEBFULLNAME:-pglzx} <${DEBEMAIL:-pglzx@localhost}>  $(date -R)

END
  mv "$build/changelog" "$tree/debian/changelog"
}

add_patches() {
  tree_patch "$tree" "$major"
  # Unlike flags, these leave no trace of this build's folder in pg_config.
  export CPATH=$library/include LIBRARY_PATH=$library/lib
  # PGXS programs link with -lpglzx, so the archive goes beside libpgcommon.a.
  cat >>"$tree/debian/rules" <<END

CONFIGURE_FLAGS += --with-pglzx
execute_after_dh_auto_install-arch:
	install -m 644 $library/lib/libpglzx.a debian/tmp/usr/lib/postgresql/$major/lib
END
}

[[ ${1:-} != -h && ${1:-} != --help ]] || usage 0
allow_older=0
if [[ ${1:-} == --allow-older ]]; then
  allow_older=1
  shift
fi
[[ $# == 3 && $1 =~ ^(drop-in|patched)$ && $2 =~ ^[0-9]+$|\.dsc$ && -n $3 ]] || usage
mode=$1
out=$(realpath -m "$3")
jobs=$(job_count)
[[ ! -e $out ]] || die "$3 already exists"
check_writable "$out"
need apt-get dpkg-buildpackage make nm readelf
[[ -n ${PGLZX_PREFIX:-} ]] || need cargo objcopy
((EUID != 0)) || [[ ${DEB_BUILD_OPTIONS:-} == *nocheck* ]] ||
  die "PostgreSQL's tests do not run as root; build as another user, or set DEB_BUILD_OPTIONS=nocheck"
unset MAKEFLAGS GNUMAKEFLAGS MAKELEVEL DESTDIR
umask 022

build=$(realpath "$(mktemp -d)")
trap 'rm -rf "$build"' EXIT
check_path "$build"
tree=$build/postgresql
library=$build/static

dsc=$2
if [[ $2 != *.dsc ]]; then
  download "postgresql-$2"
  dsc=$(echo "$build"/*.dsc)
fi
[[ -f $dsc ]] || die "$dsc does not exist"
package=$(field Source <"$dsc")
version=$(field Version <"$dsc")
[[ $package =~ ^postgresql-([0-9]+)$ ]] || die "$dsc is not a source package of PostgreSQL's server"
major=${BASH_REMATCH[1]}

read -r installed candidate < <(LC_ALL=C apt-cache policy "^$package\$" |
  awk '/Installed:|Candidate:/ { printf "%s ", $2 == "(none)" ? 0 : $2 } END { print "" }')
refuse_older "$installed" "is installed"
[[ $2 == *.dsc ]] || refuse_older "$candidate" "apt would install, whose deb-src line is missing"

say "unpacking $package $version"
logged "$build/unpack.log" dpkg-source --no-copy --extract "$dsc" "$tree"
check_source "$mode" "$tree"
(cd "$tree" && dpkg-checkbuilddeps -B) || die "install those first: apt build-dep --only-source $package"

static_library "$build" "$library"
add_changelog_entry
if [[ $mode == patched ]]; then
  add_patches
else
  tree_drop_in "$tree" "$library"
fi
# Debian's rules would compile one file at a time.
printf '\noverride_dh_auto_build-arch: MAKE += -j%s\n' "$jobs" >>"$tree/debian/rules"
(cd "$tree" && dpkg-buildpackage --build=any --no-sign) || die "the build failed"

dpkg-deb --extract "$build/${package}_"*.deb "$build/root"
"$POSTGRES_DIR/verify.sh" "$build/root/usr/lib/postgresql/$major" >/dev/null
# libpq and libecpg do not use pglz, and the installed ones may come from a later major version.
mkdir -p "$out"
mv "$build"/postgresql-*.deb "$out"
say "to switch over, which restarts the server: apt install --only-upgrade $(printf %q "$out")/*.deb"
