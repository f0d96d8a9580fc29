#!/bin/bash
# Uses the crate from outside the checkout: as a package, from a git URL, and by `cargo install`.
# shellcheck source=capi/tests/lib/common.sh
. capi/tests/lib/common.sh

cargo=${CARGO:-cargo}
export CARGO_TARGET_DIR=$scratch/target
# What is checked here is that the packages resolve and build, so no time goes to optimising them.
export CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0

# Cargo keeps a clone of each git URL, under the URL's last name.
name=pglzx-check-${scratch##*.}
trap 'rm -rf "$scratch" "${CARGO_HOME:-$HOME/.cargo}"/git/{db,checkouts}/"$name"-*' EXIT

# consume PROJECT DEPENDENCY: runs the examples in a new project.
consume() {
    mkdir -p "$1/src/bin"
    cp "$root"/examples/*.rs "$1/src/bin"
    printf '[package]\nname = "%s"\nedition = "2024"\n[dependencies]\npglzx = { %s }\n' "$1" "$2" \
        >"$1/Cargo.toml"
    for example in "$root"/examples/*.rs; do
        "$cargo" run -q --manifest-path "$1/Cargo.toml" --bin "$(basename "$example" .rs)" >/dev/null
    done
    if grep -E 'name = "(cbindgen|clap|rand|pq-src)"' "$1/Cargo.lock"; then
        fail "the crate's users pay for those packages"
    fi
}

# A repository of the files as they are now, committed or not.
snapshot() {
    git init -q --bare "$1"
    local git=(git -C "$root" --git-dir="$1" --work-tree="$root")
    "${git[@]}" add -A
    "${git[@]}" -c user.name=check -c user.email=check@localhost -c commit.gpgsign=false \
        commit -q --no-verify -m 'Snapshot'
}

# The project below builds the package, which is all that cargo's own verification does.
"$cargo" package -q -p pglzx --allow-dirty --no-verify
cd "$scratch"
mkdir package
tar -xzf target/package/pglzx-*.crate -C package --strip-components=1
consume from_package 'path = "../package"'

snapshot "$scratch/$name"
url=file://$scratch/$name
consume from_git "git = \"$url\""

"$cargo" install -q --debug --git "$url" --root installed pglzx-cli
installed/bin/pglzx compress "$root/include/pglzx.h" -o header.pglz
installed/bin/pglzx decompress header.pglz -o - | cmp - "$root/include/pglzx.h"
(($(wc -c <header.pglz) < $(wc -c <"$root/include/pglzx.h"))) || fail "pglzx compressed nothing"
