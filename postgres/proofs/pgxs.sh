# Other people's PGXS programs link against our server as they are, and can take the drop-in.
# shellcheck shell=bash source=postgres/lib/proof.sh
source "$(dirname "$0")/../lib/proof.sh"

need make readelf
unset MAKEFLAGS MAKELEVEL
DROP_IN=$OURS/pglzx/lib/libpglzx_compat.a

# linked_pglz [VARIABLE=VALUE...]: builds and runs the tool, and prints whose pglz it has.
linked_pglz() {
  rm -rf tool
  cp -R "$POSTGRES_DIR/lib/pgxs-tool" tool
  logged make.log make -C tool tool PG_CONFIG="$OURS/bin/pg_config" "$@"
  tool/tool
  if [[ $(readelf -n tool/tool) == *pglzx-drop-in* ]]; then echo pglzx; else echo stock; fi
}

check_equal "a program links our libpgcommon.a with no other library" "$(linked_pglz)" stock
for flag in PG_LIBS LDFLAGS_EX; do
  check_equal "$flag can come too late for the drop-in" \
    "$(linked_pglz ARCHIVES_FIRST=1 "$flag=-Wl,-u,pglz_compress,$DROP_IN")" stock
done
for first in "" 1; do
  check_equal "COPT links it, with the archives ${first:+not }last" \
    "$(linked_pglz ARCHIVES_FIRST=$first COPT="-Wl,-u,pglz_compress,$DROP_IN")" pglzx
done
