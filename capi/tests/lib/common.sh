# What the check scripts share. make runs each from the checkout's root, as SCRIPT BUILDDIR.
# shellcheck shell=bash disable=SC2034
set -euo pipefail
export LC_ALL=C

root=$PWD
build=$(realpath "$1")
read -ra cc <<<"${CC:-cc} -Wall -Wextra -Werror"
read -ra cxx <<<"${CXX:-c++} -Wall -Wextra -Werror"

# Outside the checkout, so that nothing is found by accident.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# same WHAT EXPECTED ACTUAL
same() {
    diff <(echo "$2") <(echo "$3") >&2 || fail "$1: expected the lines marked <, found those marked >"
}

# has_drop_in FILE: the check that docs/linking.md gives.
has_drop_in() {
    [[ $(readelf -n "$1") == *pglzx-drop-in* ]]
}
