# Other people's PGXS programs link against our server as they are, and can take the drop-in.
# shellcheck shell=bash source=postgres/lib/proof.sh
source "$(dirname "$0")/../lib/proof.sh"

need make readelf
unset MAKEFLAGS MAKELEVEL
DROP_IN=$OURS/pglzx/lib/libpglzx_compat.a

# linked_pglz PREFIX [VARIABLE=VALUE...]: builds and runs the tool, and prints whose pglz it has.
linked_pglz() {
  rm -rf tool
  cp -R "$POSTGRES_DIR/lib/pgxs-tool" tool
  logged make.log make -C tool tool PG_CONFIG="$1/bin/pg_config" CC="${CC:-cc}" "${@:2}"
  tool/tool
  if [[ $(readelf -n tool/tool) == *pglzx-drop-in* ]]; then echo pglzx; else echo stock; fi
}

check_equal "a program links our libpgcommon.a with no other library" "$(linked_pglz "$OURS")" stock
for flag in PG_LIBS LDFLAGS_EX; do
  check_equal "$flag can come too late for the drop-in" \
    "$(linked_pglz "$OURS" ARCHIVES_FIRST=1 "$flag=-Wl,-u,pglz_compress,$DROP_IN")" stock
done
for prefix in OURS STOCK; do
  for first in "" 1; do
    check_equal "${prefix,,}: COPT links it, with the archives ${first:+not }last" "$(
      linked_pglz "${!prefix}" ARCHIVES_FIRST=$first COPT="-Wl,-u,pglz_compress,$DROP_IN")" pglzx
  done
done
