#!/usr/bin/env bash
# usage: verify.sh PREFIX
#
# Fails unless postgres, pg_rewind and pg_waldump in PREFIX/bin hold pglzx and none of stock pglz,
# and postgres exports pglz to its extensions.
# A stripped program is judged by the ELF notes that come with pglzx's drop-in and its decoder.

# shellcheck source=postgres/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

STOCK_SYMBOLS='pglz_(compress|decompress|maximum_compressed_size)|PGLZ_strategy_(default|always)'

# check_symbols PROGRAM SYMBOLS
check_symbols() {
  # Stock's compressor and decoder are one object file, and this table comes with it.
  if grep -Eq ' [bB] hist_entries(\.|$)' <<<"$2"; then
    die "$1 holds stock pglz"
  fi
  grep -Eq ' [tT] pglzx_decompress$' <<<"$2" || die "$1 does not hold pglzx"
}

# check_notes PROGRAM: the drop-in defines stock's names, so no program links with both. Without it,
# only the programs of a patched server call pglzx's decoder.
check_notes() {
  local notes
  notes=$(readelf --notes "$1")
  [[ $notes != *pglzx-drop-in* ]] || return 0
  [[ $notes == *pglzx-decoder* ]] || die "$1 does not hold pglzx"
  grep -q ' pglz_compress_ext$' <<<"$exports" ||
    die "$1 holds stock pglz: it has no drop-in, and the server is not patched"
}

[[ ${1:-} != -h && ${1:-} != --help ]] || usage 0
(($# == 1)) || usage
need nm readelf

for name in postgres pg_rewind pg_waldump; do
  program=$1/bin/$name
  [[ -f $program ]] || die "$program does not exist"
  symbols=$(nm --defined-only "$program" 2>/dev/null) || die "$program is not an executable"
  [[ $name != postgres ]] || exports=$(nm --dynamic --defined-only "$program")
  if [[ -n $symbols ]]; then
    check_symbols "$program" "$symbols"
  else
    check_notes "$program"
  fi
  [[ $(grep -Ec " ($STOCK_SYMBOLS)\$" <<<"$exports") == 5 ]] ||
    die "$program does not export pglz to its extensions"
  echo "$program: pglzx"
done
