#!/usr/bin/env bash
# usage: verify.sh PREFIX
#
# Fails unless postgres, pg_rewind and pg_waldump in PREFIX/bin hold pglzx and none of stock pglz,
# and postgres exports pglz to its extensions.
# It reads their symbol tables, so they must not be stripped.

# shellcheck source=postgres/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

[[ ${1:-} != -h && ${1:-} != --help ]] || usage 0
(($# == 1)) || usage
need nm

STOCK_SYMBOLS='pglz_(compress|decompress|maximum_compressed_size)|PGLZ_strategy_(default|always)'

for name in postgres pg_rewind pg_waldump; do
  program=$1/bin/$name
  [[ -f $program ]] || die "$program does not exist"
  symbols=$(nm --defined-only "$program" 2>/dev/null) || die "$program is not an executable"
  [[ -n $symbols ]] || die "$program is stripped, so there is no telling what it holds"
  # Stock's compressor and decoder are one object file, and this table comes with it.
  if grep -Eq ' [bB] hist_entries(\.|$)' <<<"$symbols"; then
    die "$program holds stock pglz"
  fi
  grep -Eq ' [tT] pglzx_decompress$' <<<"$symbols" || die "$program does not hold pglzx"
  if [[ $name == postgres ]]; then
    exported=$(nm --dynamic --defined-only "$program" | grep -Ec " ($STOCK_SYMBOLS)\$" || true)
    ((exported == 5)) || die "$program does not export pglz to its extensions"
  fi
  echo "$program: pglzx"
done
