# A private copy of PostgreSQL's source, and the patches applied to it.
# shellcheck shell=bash

# shellcheck source=postgres/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# tree_copy PG_SOURCE TREE: makes a writable copy that holds nothing from an earlier build.
tree_copy() {
  mkdir "$2"
  # Times are kept, or make would rebuild the generated files that a release ships.
  tar -C "$1" --exclude=./.git --mode=u+w -cf - . | tar -C "$2" --no-same-owner -xf -
  if [[ -e $2/GNUmakefile ]]; then
    # -o keeps make from running the old configuration again, which may no longer work.
    logged "$2/distclean.log" make -C "$2" -o config.status distclean
  fi
}

# tree_patch TREE MAJOR: brings TREE to the current patches for MAJOR, in the order of their names.
# Only what follows the first changed patch is redone, so a later make rebuilds little.
tree_patch() {
  local tree=$1 same=0 i
  local -a wanted applied
  mkdir -p "$tree/.applied"
  wanted=("$POSTGRES_DIR/patches/$2"/*.patch)
  mapfile -t applied < <(find "$tree/.applied" -type f | LC_ALL=C sort)

  while ((same < ${#applied[@]} && same < ${#wanted[@]})) &&
    cmp -s "${applied[same]}" "${wanted[same]}"; do
    same=$((same + 1))
  done
  for ((i = ${#applied[@]} - 1; i >= same; i--)); do
    run_patch "$tree" "${applied[i]}" --reverse ||
      die "cannot take ${applied[i]##*/} out of $tree; remove that folder"
    rm "${applied[i]}"
  done
  for ((i = same; i < ${#wanted[@]}; i++)); do
    run_patch "$tree" "${wanted[i]}" --forward ||
      die "${wanted[i]##*/} does not apply; docs/postgres.md lists the tested releases"
    cp "${wanted[i]}" "$tree/.applied/"
  done
}

# run_patch TREE PATCH DIRECTION: changes TREE only if the whole patch applies.
run_patch() {
  local command=(patch -d "$1" "$3" -p1 --force --silent --fuzz=1 --no-backup-if-mismatch)
  built_files "$2" | "${command[@]}" --dry-run >&2 && built_files "$2" | "${command[@]}"
}

# built_files PATCH: prints the patch without the manual, Meson's files and the developers' tools.
# They are not built here, so a minor release that changes them should not stop an installation.
built_files() {
  awk '/^diff --git / { keep = $3 !~ /^a\/doc\/|^a\/src\/tools\/|\/meson[._]/ } keep' "$1"
}
