#!/bin/bash
# Whose code runs when the archives go into modules and programs, with each linker that is here.
# shellcheck source=capi/tests/lib/common.sh
. capi/tests/lib/common.sh

readonly RIVAL_RAN=42
sources=$root/capi/tests/link
compat=$build/libpglzx_compat.a

# Another pglz and another version of pglzx, under all of our names. Each function ends the process.
write_rival() {
    echo '#include <stdlib.h>'
    nm -g --defined-only "$compat" | awk -v status=$RIVAL_RAN '
        $2 == "T" { print "void " $3 "(void) { exit(" status "); }" }
        $3 ~ /^pglzx_strategy_/ {
            print "const int " $3 "[] = {" ($3 ~ /default/ ? "32, ~0u >> 1, 25, 1024, 128, 10" \
                : "0, ~0u >> 1, 0, ~0u >> 1, 128, 6") "};"
            print "const int *const PGLZ_" substr($3, 7) " = " $3 ";"
        }'
}

# ends_with STATUS COMMAND...
ends_with() {
    local status=0
    "${@:2}" >/dev/null || status=$?
    ((status == $1)) || fail "$linker: ${*:2} ended with $status, not $1"
}

# module NAME ARGUMENTS...
module() {
    "${link[@]}" -shared -fPIC -Dmain=run -I"$root/include" -o "$1.so" "${@:2}"
}

in_a_rival_host() {
    "${link[@]}" -rdynamic -o rival "$sources/host.c" rival.o -ldl
    module bare "$sources/caller.c"
    ends_with $RIVAL_RAN ./rival ./bare.so
    if has_drop_in bare.so; then fail "$linker: a module without the drop-in has its note"; fi

    echo '{ global: run; local: *; };' >exports
    module plain "$sources/caller.c" "$compat"
    module by_address -DBY_ADDRESS -fno-plt "$sources/caller.c" "$compat"
    module trimmed -s -Wl,--gc-sections,--version-script=exports "$sources/caller.c" "$compat"
    for name in plain by_address trimmed; do
        ends_with 0 ./rival "./$name.so"
        has_drop_in "$name.so" || fail "$linker: $name.so lacks the drop-in's note"
    done

    # This one's calls go on from one export to another.
    module pages "$root/examples/page_image.c" "$build/libpglzx.a"
    ends_with 0 ./rival ./pages.so

    # And this one's from one member of the archive to another.
    module columnar "$root"/capi/tests/{columnar,lib/support}.c \
        "$build/libpglzx.a"
    ends_with 0 ./rival ./columnar.so

    # A module that holds pglzx and calls another pglz, which a list of its symbols does not show.
    module mixed "$sources/caller.c" -Wl,-u,pglzx_compress "$build/libpglzx.a"
    ends_with $RIVAL_RAN ./rival ./mixed.so
    if has_drop_in mixed.so; then fail "$linker: the note is in a module that calls its host"; fi
}

# in_a_program FLAGS...
in_a_program() {
    "${link[@]}" "$@" -DBY_ADDRESS -s -Wl,--gc-sections -o program "$sources/caller.c" "$compat"
    ends_with 0 ./program
    has_drop_in program || fail "$linker: a program lacks the drop-in's note"

    # A server that is linked as docs/postgres-patches.md says still serves its extensions.
    "${link[@]}" "$@" -rdynamic -Wl,-u,pglz_compress "$compat" -o server "$sources/host.c" -ldl
    ends_with 0 ./server ./bare.so

    # The drop-in inside a shared library serves a program, which takes copies of the data.
    "${link[@]}" "$@" -o client "$sources/caller.c" ./plain.so
    ends_with 0 ./client
}

cd "$scratch"
write_rival | "${cc[@]}" -c -fPIC -o rival.o -x c -

# Rust brings an lld of its own.
cc+=(-B"$(rustc --print target-libdir 2>/dev/null || true)/../bin/gcc-ld")
for linker in bfd gold lld; do
    link=("${cc[@]}" -O2 -fuse-ld="$linker")
    if [[ $linker != bfd ]] && ! "${link[@]}" -Wl,--version &>/dev/null; then
        echo "not tested: $linker, which is not installed"
        continue
    fi
    link+=("-Wl,--fatal-warnings")
    in_a_rival_host
    in_a_program -fPIE -pie
    in_a_program -fno-PIE -no-pie
done
