#!/bin/bash
# What the libraries export, import and hold.
# shellcheck source=capi/tests/lib/common.sh
. capi/tests/lib/common.sh

# defined NM_ARGUMENTS...: the global symbols, without their versions or the version nodes.
defined() {
    nm -g --defined-only "$@" | awk 'NF == 3 && $2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort
}

# Each function that calls the panic machinery. After `make clean`, a build with
# CARGO_PROFILE_CAPI_DEBUG=line-tables-only gives the source lines too.
panic_callers() {
    objdump -drlC --inlines "$build/pglzx.o" | awk '
        /^[0-9a-f]+ <.*>:$/ { sub(/^[0-9a-f]+ /, ""); caller = $0; line = "" }
        /^(inlined by )?\/.*\.rs:[0-9]/ && !/\/rustc\// && !seen { line = $0; seen = 1 }
        /^ +[0-9a-f]+:\t/ { seen = 0 }
        /R_.*(4core|core::|5alloc|alloc::).*(panic|_fail|overflow|handle_)/ && caller !~ /^<core::/ {
            print caller, line
        }' | sort -u
}

declared=$("${cc[@]}" -E -P include/pglzx.h |
    grep -oP 'pglzx_\w+(?=\()|^extern .* \Kpglzx_\w+(?=;)' | sort)
stock=$(printf '%s\n' PGLZ_strategy_{always,default} pglz_{compress,decompress,maximum_compressed_size})

same "exports of libpglzx.so" "$declared" "$(defined -D "$build/libpglzx.so")"
same "exports of libpglzx.a" "$declared" "$(defined "$build/libpglzx.a")"
same "exports of libpglzx_compat.a" "$stock"$'\n'"$declared" "$(defined "$build/libpglzx_compat.a")"
same "libraries that libpglzx.so needs" libc.so \
    "$(objdump -p "$build/libpglzx.so" | awk '$1 == "NEEDED" { sub(/\.[0-9]+$/, "", $2); print $2 }')"

# The panic handler is the only caller of abort, and the linker keeps it only if it can be reached.
imports=$(nm -u "$build/pglzx.o" | awk '{ print $2 }')
if grep -qx abort <<<"$imports"; then
    fail "a panic can be reached, from:"$'\n'"$(panic_callers)"
fi
allowed='malloc|free|bcmp|mem(cmp|cpy|move|set)|strlen|getauxval|_GLOBAL_OFFSET_TABLE_'
same "imports beyond $allowed" "" "$(grep -vxE "$allowed" <<<"$imports" || true)"

# The reference backend is for Rust's tests, and would be a third of the code.
symbols=$(nm -C "$build/pglzx.o")
grep -q 'pglzx::simd::.*::call' <<<"$symbols" || fail "the backends' functions have no names"
same "code of the reference backend" "" "$(grep -i 'simd::.*reference' <<<"$symbols" || true)"

# The only variables are the two bytes that cache the CPU's features: its vectors and its CRC.
writable=$(size -A "$build/pglzx.o" |
    awk '$1 ~ /^\.t?(data|bss)/ && $1 !~ /^\.data\.rel\.ro/ { sum += $2 } END { print sum + 0 }')
((writable <= 2)) || fail "the library has $writable bytes of mutable state"

# The archive can go into a shared library, and does not make its host's stack executable.
"${cc[@]}" -shared -o "$scratch/host.so" -Wl,-z,text,--fatal-warnings \
    -Wl,--whole-archive "$build/libpglzx_compat.a" -Wl,--no-whole-archive
same "the stack of a host" RW "$(readelf -lW "$scratch/host.so" | awk '$1 == "GNU_STACK" { print $7 }')"
