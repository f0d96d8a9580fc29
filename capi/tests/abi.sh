#!/bin/bash
# Holds the header and the library to abi_baseline.c. Then shows, on altered copies of them, that
# this catches each kind of break and lets an addition through.
# shellcheck source=capi/tests/lib/common.sh
. capi/tests/lib/common.sh

# keeps_abi HEADER_FOLDER LIBRARY
keeps_abi() {
    "${cc[@]}" -std=c11 -I"$1" -o "$scratch/baseline" capi/tests/abi_baseline.c -ldl &&
        "$scratch/baseline" "$2"
}

# after HEADER_EDIT MAP_EDIT [SONAME]: checks copies that the two sed scripts have altered.
after() {
    sed "$1" include/pglzx.h >"$scratch/pglzx.h"
    sed "$2" capi/pglzx.map >"$scratch/map"
    echo 'int pglzx_added(void) { return 0; }' |
        "${cc[@]}" -shared -fPIC -o "$scratch/altered.so" "$build/pglzx.o" -x c - \
            -Wl,--version-script,"$scratch/map" -Wl,-soname,"${3:-libpglzx.so.0}"
    keeps_abi "$scratch" "$scratch/altered.so"
}

# caught MESSAGE ARGUMENTS_OF_after...
caught() {
    if after "${@:2}" 2>"$scratch/log"; then
        fail "the baseline missed a break: ${*:2}"
    fi
    grep -q "$1" "$scratch/log" || fail "expected \"$1\", but got: $(cat "$scratch/log")"
}

keeps_abi include "$build/libpglzx.so" || fail "the ABI has changed incompatibly"

caught 'pglzx_decompress changed' 's/bool check_complete/int check_complete/' ''
caught 'pglzx_backend.*undeclared\|undeclared.*pglzx_backend' '/\*pglzx_backend(/d' ''
caught 'PGLZX_LEVEL_FAST changed' 's/LEVEL_FAST 1/LEVEL_FAST 4/' ''
caught 'pglzx_hole.offset changed' 's/_t offset;/_t length;/; t; s/_t length;/_t offset;/' ''
caught 'sizeof(pglzx_strategy) changed' 's/_t match_size_drop;/& int32_t more;/' ''
caught 'pglzx_compress@@PGLZX_0.1 is gone' '' '/pglzx_compress;/d'
caught '@@PGLZX_0.1 is gone' '' 's/PGLZX_0\.1/PGLZX_9.9/'
caught 'soname' '' '' libpglzx.so.9

# shellcheck disable=SC2016 # The dollars are sed's.
after '$a int pglzx_added(void);' '$a PGLZX_9.9 { global: pglzx_added; } PGLZX_0.1;' ||
    fail "the baseline refused an addition"
