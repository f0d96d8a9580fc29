#!/bin/bash
# A vendored copy holds the crates that docs/linking.md lists, and builds with no others.
# shellcheck source=capi/tests/lib/common.sh
. capi/tests/lib/common.sh

cd "$scratch"
"$root/capi/vendor.sh" copy 2>log || fail "$(<log)"
same "the crates" $'bytemuck\ncpufeatures\nlibc\nwide' "$(ls copy/vendor)"
same "versions that are not the checkout's" "" \
    "$(grep '^checksum' copy/Cargo.lock | grep -vxFf "$root/Cargo.lock" || true)"

# An empty CARGO_HOME has no crates to fall back on.
CARGO_HOME=$scratch/home "${MAKE:-make}" -s -C copy BUILDDIR=build CARGO_TARGET_DIR=target \
    CARGOFLAGS='--quiet --locked --offline'
"${cc[@]}" -Icopy/include -o value "$root/examples/value.c" copy/build/libpglzx.a
./value >/dev/null
