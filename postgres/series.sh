#!/usr/bin/env bash
# usage: series.sh PG_SOURCE DIR
#
# Writes the patches for PG_SOURCE in the new folder DIR, one mail each, as `git am` and
# pgsql-hackers take them. Their author is the one that git is set up with.

# shellcheck source=postgres/lib/tree.sh
source "$(dirname "$0")/lib/tree.sh"

[[ ${1:-} != -h && ${1:-} != --help ]] || usage 0
(($# == 2)) || usage
version=$(source_version "$1")
[[ ! -e $2 ]] || die "$2 already exists"
need diff git patch tar

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
tree=$folder/tree

tree_copy "$1" "$tree"
tree_commit "$tree" --message="PostgreSQL $version"
for patch in "${PATCHES[@]}"; do
  patch_diff "$patch" "${version%%.*}" >"$folder/diff"
  run_patch "$tree" --forward <"$folder/diff" || die "${patch##*/} does not apply to $version"
  tree_commit "$tree" --file="$patch/message"
done
git -C "$tree" format-patch -"${#PATCHES[@]}" --output-directory="$(realpath -m "$2")"
