# What every script here needs: errors, tool checks, and facts about a source tree.
# shellcheck shell=bash

set -euo pipefail
unset CDPATH

POSTGRES_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() {
  echo "${0##*/}: $*" >&2
}

die() {
  say "$@"
  exit 1
}

# usage [STATUS]: prints the comment at the top of the running script, and exits.
usage() {
  local status=${1:-2}
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&"$((status == 0 ? 1 : 2))"
  exit "$status"
}

# need TOOL...: fails, naming every tool that is missing.
need() {
  local tool missing=()
  for tool; do
    command -v "$tool" >/dev/null || missing+=("$tool")
  done
  ((${#missing[@]} == 0)) || die "not found in PATH: ${missing[*]}"
}

# logged LOG COMMAND...: runs a command into LOG, and shows the end of LOG if it fails.
logged() {
  local log=$1
  shift
  "$@" >"$log" 2>&1 && return
  tail -n 25 "$log" >&2
  die "failed: $*"
}

# check_writable FOLDER: fails unless the folder can be written, or made.
check_writable() {
  local path=$1
  until [[ -e $path ]]; do path=$(dirname "$path"); done
  [[ -d $path && -w $path ]] || die "cannot write in $1: $path is not a writable folder"
}

job_count() {
  [[ ${JOBS:-1} =~ ^[1-9][0-9]*$ ]] || die "JOBS must be a positive number, not '$JOBS'"
  echo "${JOBS:-$(nproc)}"
}

# source_version PG_SOURCE: prints a tree's version, such as 15.18 or 19beta1.
source_version() {
  [[ -f $1/configure && -f $1/src/common/pg_lzcompress.c ]] ||
    die "$1 is not a PostgreSQL source tree"
  sed -n "s/^PACKAGE_VERSION='\(.*\)'/\1/p" "$1/configure"
}

# The patches support a major version once the first has hooks for it.
supported_majors() {
  basename --suffix=.diff "$POSTGRES_DIR"/patches/0001-*/[0-9]*.diff | paste -s -d ' '
}

# is_supported MAJOR
is_supported() {
  [[ $1 =~ ^[0-9]+$ && " $(supported_majors) " == *" $1 "* ]]
}
