#!/bin/bash
# Installs the library, and uses it from outside the checkout in each way that the manual gives.
# shellcheck source=capi/tests/lib/common.sh
. capi/tests/lib/common.sh

# After `make`, installing needs no cargo.
run_make() {
    "${MAKE:-make}" -s -C "$root" CARGO=false DESTDIR= LIBDIR=lib INCLUDEDIR=include "$@"
}

is_dynamic() {
    [[ $(readelf -d "$1") == *libpglzx.so.0* ]]
}

# shellcheck disable=SC2046 # pkg-config's flags are separate words.
with_pkg_config() {
    local -x PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig
    for example in "$root"/examples/*.c; do
        "${cc[@]}" -std=c99 -pedantic -o shared "$example" $(pkg-config --cflags --libs pglzx)
        "${cxx[@]}" -o as_cxx -x c++ "$example" $(pkg-config --cflags --libs pglzx)
        "${cc[@]}" -static -o static "$example" $(pkg-config --static --cflags --libs pglzx)
        is_dynamic shared || fail "pkg-config did not link the shared library"
        ./static >expected
        LD_LIBRARY_PATH=$prefix/lib ./shared | cmp - expected
        LD_LIBRARY_PATH=$prefix/lib ./as_cxx | cmp - expected
    done
    grep -qF "PGLZX_VERSION \"$(pkg-config --modversion pglzx)\"" "$prefix/include/pglzx.h" ||
        fail "pkg-config and the header disagree on the version"
}

# A package is staged under DESTDIR, with a LIBDIR of its own, and is used from where it lies.
with_cmake() {
    local staged=(DESTDIR="$scratch/stage" PREFIX=/opt/pglzx LIBDIR=/opt/pglzx/lib/arch)
    run_make install "${staged[@]}"
    if grep -rlF "$scratch" stage; then fail "DESTDIR is written in those files"; fi

    cp -r "$root/capi/tests/cmake" project
    cp "$root/examples/value.c" project
    local found=(-S project -Dpglzx_DIR="$scratch/stage/opt/pglzx/lib/arch/cmake/pglzx")
    cmake "${found[@]}" -B staged >/dev/null
    if cmake "${found[@]}" -B staged -DWANTED=99 &>/dev/null; then fail "CMake found version 99"; fi

    cmake -S project -B built -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
    cmake --build built >/dev/null
    is_dynamic built/with_pglzx || fail "pglzx::pglzx is not the shared library"
    if is_dynamic built/with_static; then fail "pglzx::static is the shared library"; fi
    for target in pglzx static compat; do "built/with_$target" >/dev/null; done

    run_make uninstall "${staged[@]}"
    same "files left by uninstall" "" "$(find stage ! -type d)"
}

# One object file, linked with PostgreSQL's pglz and with the drop-in before it.
as_drop_in() {
    local pg_config=${PG_CONFIG:-pg_config} lib=$prefix/lib postgres
    postgres=(-L"$("$pg_config" --pkglibdir)" -lpgcommon -lpgport -lm)
    "${cc[@]}" -c -isystem "$("$pg_config" --includedir-server)" "$root/capi/tests/drop_in.c"
    "${cc[@]}" -o stock drop_in.o "${postgres[@]}"
    "${cc[@]}" -o replaced drop_in.o "$lib/libpglzx_compat.a" "${postgres[@]}"
    "${cc[@]}" -o both drop_in.o -Wl,-u,pglzx_compress "$lib"/libpglzx{,_compat}.a "${postgres[@]}"
    "${cc[@]}" -o too_late drop_in.o -Wl,-u,pglzx_compress "${postgres[@]}" "$lib/libpglzx_compat.a"

    # Stock's compressor comes with this table, so exactly one of the two is in each program.
    local program found=()
    for program in stock replaced both too_late; do
        if has_drop_in $program; then found+=("$program: ours"); fi
        if [[ $(nm $program) == *hist_entries* ]]; then found+=("$program: stock"); fi
    done
    same "whose pglz won" "stock: stock replaced: ours both: ours too_late: stock" "${found[*]}"
    ./stock >expected
    ./replaced | cmp - expected
    ./both | cmp - expected
}

prefix=$scratch/prefix
cd "$scratch"
run_make install PREFIX="$prefix"
with_pkg_config
with_cmake
as_drop_in
