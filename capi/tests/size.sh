#!/bin/bash
# A static link takes only the parts of the library that the program calls.
# shellcheck source=capi/tests/lib/common.sh
. capi/tests/lib/common.sh

# The code and data in a file.
bytes() {
    size "$1" | awk 'NR > 1 { sum += $4 } END { print sum }'
}

# link SYMBOLS [FLAG...]: links a program that uses those.
link() {
    local symbols
    read -ra symbols <<<"$1"
    "${cc[@]}" -o program main.o "${symbols[@]/#/-Wl,-u,}" "${@:2}" "$build/libpglzx_compat.a"
}

# at_most KB SYMBOLS [FLAG...]
at_most() {
    link "${@:2}"
    local added=$(($(bytes program) - empty))
    echo "${*:2}: $added bytes"
    ((added > 0 && added <= $1 * 1000)) || fail "that is not within $1 KB"
}

# without MODULES SYMBOLS: a program that uses the symbols holds nothing of those Rust modules.
without() {
    link "$2"
    same "$1 in a program that uses $2" "" "$(nm -C program | grep -E "pglzx::($1)::" || true)"
}

cd "$scratch"
echo 'int main(void) { return 0; }' | "${cc[@]}" -c -o main.o -x c -
link ""
empty=$(bytes program)

at_most 55 pglzx_decompress
at_most 48 pglzx_decompress -Wl,--gc-sections
at_most 260 "pglzx_compress pglzx_decompress"
at_most 250 "pglzx_compress pglzx_decompress" -Wl,--gc-sections
at_most 90 "pglzx_diff pglzx_patch"
at_most 85 "pglzx_diff pglzx_patch" -Wl,--gc-sections
at_most 130 pglzx_columnar_decode
at_most 125 pglzx_columnar_decode -Wl,--gc-sections
at_most 470 "pglzx_compress pglzx_decompress pglzx_columnar_encode pglzx_columnar_decode"
at_most 455 "pglzx_compress pglzx_decompress pglzx_columnar_encode pglzx_columnar_decode" -Wl,--gc-sections
at_most 260 pglz_decompress
at_most 48 pglz_decompress -Wl,--gc-sections
at_most 6 "pglzx_version pglzx_maximum_compressed_size pglzx_strategy_always"

link "pglzx_compress pglzx_decompress pglzx_delta_encode"
same "the modules that show in a whole program" $'decode\ndelta\nencode' \
    "$(nm -C program | grep -oP 'pglzx::\K(decode|delta|encode)(?=::)' | sort -u)"
without 'encode|delta' "pglzx_decompress pglzx_pages_restore"
without delta "pglz_compress pglzx_pages_compress pglzx_pages_restore"
without 'encode|decode' "pglzx_delta_encode pglzx_delta_decode pglzx_diff pglzx_patch"
without 'encode|delta' pglzx_columnar_decode
link "$(nm -g --defined-only "$build/pglzx.o" | awk '!/columnar/ { printf "%s ", $3 }') pglz_compress"
same "columnar code in a program that uses all else" "" "$(nm program | grep columnar || true)"

# Each part has its own copy of a few small functions, and of the vector constants, which a linker
# merges. Any more is code that two parts share.
"${cc[@]}" -o parts main.o -Wl,--whole-archive "$build/libpglzx.a" -Wl,--no-whole-archive
"${cc[@]}" -o whole main.o "$build/pglzx.o"
twice=$(($(bytes parts) - $(bytes whole)))
echo "in two parts: $twice bytes"
((twice <= 12000)) || fail "$twice bytes are in two parts: see PARTS in the Makefile"
