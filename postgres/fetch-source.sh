#!/usr/bin/env bash
# usage: fetch-source.sh MAJOR DIR
#
# Unpacks a release of a major version, such as 18, in the new folder DIR. It comes from Debian's
# source package, through the mirror that apt is set up with; apt's state is not touched.
# It is meant for tests: Debian's security archive may have a later release.

# shellcheck source=postgres/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

[[ ${1:-} != -h && ${1:-} != --help ]] || usage 0
(($# == 2)) || usage
[[ $1 =~ ^[0-9]+$ ]] || usage
[[ ! -e $2 ]] || die "$2 already exists"
need apt-get tar bzip2

# Each Debian release carries one major version. The newest ones move from suite to suite.
case $1 in
  15) SUITES=(bookworm) ;;
  17) SUITES=(trixie) ;;
  *) SUITES=(sid testing stable oldstable experimental) ;;
esac

# shellcheck disable=SC2016 # apt expands it.
mirrors=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian')
[[ -n $mirrors ]] || die "apt knows no Debian mirror; run apt-get update"

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state"/{lists/partial,parts,tree}
cat >"$state/apt.conf" <<END
Dir::Cache "$state";
Dir::State::Lists "$state/lists";
Dir::Etc::SourceList "/dev/null";
Dir::Etc::SourceParts "$state/parts";
APT::Sandbox::User "$(id -un)";
END

# download PACKAGE SUITE
download() (
  cat >"$state/parts/debian.sources" <<END
Types: deb-src
URIs: ${mirrors%%$'\n'*}
Suites: $2
Components: main
Signed-By: /usr/share/keyrings/debian-archive-keyring.gpg
END
  cd "$state" && apt-get -c apt.conf update && apt-get -c apt.conf source --tar-only "$1"
)

for suite in "${SUITES[@]}"; do
  if download "postgresql-$1" "$suite" >>"$state/log" 2>&1; then
    tar -C "$state/tree" --strip-components=1 --no-same-owner -xf "$state"/*.orig.tar.bz2
    mkdir -p "$(dirname "$2")"
    mv "$state/tree" "$2"
    say "PostgreSQL $(source_version "$2") is in $2"
    exit
  fi
done
grep '^[EW]:' "$state/log" >&2 || true
die "cannot download the source package postgresql-$1 from any of: ${SUITES[*]}"
