# A private copy of PostgreSQL's source, and how pglzx gets into it: by patches, or as the drop-in.
# shellcheck shell=bash

# shellcheck source=postgres/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# PGLZX_SKIP_PATCHES names those to leave out, without their numbers. All need the first.
PATCHES=("$POSTGRES_DIR"/patches/[0-9]*)
for skipped in ${PGLZX_SKIP_PATCHES:+${PGLZX_SKIP_PATCHES//,/ }}; do
  kept=("${PATCHES[0]}")
  for patch in "${PATCHES[@]:1}"; do
    [[ ${patch##*/} == ????-"$skipped" ]] || kept+=("$patch")
  done
  ((${#kept[@]} < ${#PATCHES[@]})) ||
    die "PGLZX_SKIP_PATCHES takes update-delta and columnar-images, once each, not '$skipped'"
  PATCHES=("${kept[@]}")
done

# check_source MODE PG_SOURCE: fails unless the tree can be built in that mode.
check_source() {
  local version name header=$2/src/include/common/pg_lzcompress.h
  version=$(source_version "$2")
  case $1 in
    patched)
      is_supported "${version%%.*}" ||
        die "this is PostgreSQL $version; supported by the patches, which drop-in does not need," \
          "are the releases of: $(supported_majors)"
      ;;
    drop-in)
      # Before 12, pglz_decompress had no argument check_complete.
      for name in pglz_{compress,decompress,maximum_compressed_size} \
        PGLZ_strategy_{default,always} check_complete; do
        grep -qsw "$name" "$header" ||
          die "the drop-in does not fit PostgreSQL $version: its ${header##*/} lacks $name"
      done
      ;;
  esac
}

# check_path PATH: fails unless make and the linker's options can carry it.
check_path() {
  [[ $1 != *[[:space:],:\'\"\$\\]* ]] ||
    die "PostgreSQL's build cannot use a path with a space, quote or any of ,:\$\\ in it: $1"
}

# static_library BUILD LIBRARY: puts pglzx's header and archives under LIBRARY, from PGLZX_PREFIX or
# else built in BUILD. The shared library is left out, so that no later change of it affects a server.
static_library() {
  local from=${PGLZX_PREFIX:-$1/pglzx} file
  if [[ -z ${PGLZX_PREFIX:-} ]]; then
    say "building pglzx"
    logged "$1/pglzx.log" make -C "$POSTGRES_DIR/.." install PREFIX="$from" BUILDDIR="$1/pglzx-build"
  fi
  for file in include/pglzx.h lib/libpglzx.a lib/libpglzx_compat.a; do
    [[ -f $from/$file ]] || die "$from/$file is missing"
    cmp -s "$from/$file" "$2/$file" || install -D -m 644 "$from/$file" "$2/$file"
  done
}

# tree_drop_in TREE LIBRARY: has the programs that use pglz linked with the drop-in.
# LDFLAGS and LIBS come after PostgreSQL's own archive, whose pglz would win without a warning.
# Only the compiler's name comes before it. -u makes the linker take ours then and there.
# PostgreSQL's makefiles read Makefile.custom and do not install it, so PGXS stays as it was.
tree_drop_in() {
  printf '\n%s: private CC += -Wl,-u,pglz_compress -Wl,%s\n' \
    "postgres pg_rewind pg_waldump" "$2/lib/libpglzx_compat.a" >>"$1/src/Makefile.custom"
}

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

# tree_commit TREE OPTION...: commits all of TREE to a repository there, which it creates if need be.
tree_commit() {
  git init --quiet "$1"
  # Housekeeping would go on in the background while the caller removes the tree.
  git -C "$1" config gc.auto 0
  git -C "$1" add --all --force
  git -C "$1" commit --quiet "${@:2}"
}

# patch_diff PATCH MAJOR: prints a folder of patches/ as one diff: its hooks, then its new files.
patch_diff() {
  local file
  [[ -f $1/$2.diff ]] || die "${1##*/} has no hooks for PostgreSQL $2"
  cat "$1/all.diff" "$1/$2.diff"
  find "$1/src" -type f -printf 'src/%P\n' | LC_ALL=C sort | while read -r file; do
    printf 'diff --git a/%s b/%s\nnew file mode 100644\n' "$file" "$file"
    diff -u --label /dev/null --label "b/$file" /dev/null "$1/$file" || (($? == 1))
  done
}

# tree_patch TREE MAJOR: brings TREE to the current patches for MAJOR, in the order of their names.
# Only what follows the first changed patch is redone, so a later make rebuilds little.
tree_patch() {
  local tree=$1 same=0 i patch
  local -a wanted applied
  rm -rf "$tree/.wanted"
  mkdir -p "$tree"/{.wanted,.applied}
  for patch in "${PATCHES[@]}"; do
    wanted+=("$tree/.wanted/${patch##*/}")
    patch_diff "$patch" "$2" >"${wanted[-1]}"
  done
  mapfile -t applied < <(find "$tree/.applied" -type f | LC_ALL=C sort)

  while ((same < ${#applied[@]} && same < ${#wanted[@]})) &&
    cmp -s "${applied[same]}" "${wanted[same]}"; do
    same=$((same + 1))
  done
  for ((i = ${#applied[@]} - 1; i >= same; i--)); do
    built_files "${applied[i]}" | run_patch "$tree" --reverse ||
      die "cannot take ${applied[i]##*/} out of $tree; remove that folder"
    rm "${applied[i]}"
  done
  for ((i = same; i < ${#wanted[@]}; i++)); do
    built_files "${wanted[i]}" | run_patch "$tree" --forward ||
      die "${wanted[i]##*/} does not apply; docs/postgres.md lists the tested releases," \
        "and PGLZX_SKIP_PATCHES leaves out any patch but the first"
    cp "${wanted[i]}" "$tree/.applied/"
  done
}

# run_patch TREE DIRECTION: changes TREE only if the whole diff on standard input applies.
run_patch() {
  local command=(patch -d "$1" "$2" -p1 --force --silent --fuzz=1 --no-backup-if-mismatch) diff
  diff=$(cat)
  "${command[@]}" --dry-run <<<"$diff" >&2 && "${command[@]}" <<<"$diff"
}

# built_files DIFF: prints the diff without the manual, Meson's files and the developers' tools.
# They are not built here, so a minor release that changes them should not stop an installation.
built_files() {
  awk '/^diff --git / { keep = $3 !~ /^a\/doc\/|^a\/src\/tools\/|\/meson[._]/ } keep' "$1"
}
