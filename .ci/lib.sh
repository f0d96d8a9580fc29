# What the scripts of this folder share. Each runs from the checkout's root.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "$0")/.."

readonly CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/pglzx

die() {
    echo "$0: $*" >&2
    exit 1
}

# install_packages PACKAGE...: installs those of Debian's packages that are missing.
install_packages() {
    [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]] || return 0
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq --no-install-recommends --no-upgrade "$@" >/dev/null
}

# install_from_conda PREFIX PACKAGE...: puts those of conda-forge there, without their dependencies.
install_from_conda() {
    [[ ! -f $1/complete ]] || return 0
    micromamba create --quiet --yes --no-deps --prefix "$1" --channel conda-forge "${@:2}"
    touch "$1/complete"
}

servers=

# conda_server MAJOR: installs conda-forge's PostgreSQL in $servers/MAJOR, until the script ends.
conda_server() {
    command -v micromamba >/dev/null || die "these servers come from conda-forge, which needs micromamba"
    if [[ -z $servers ]]; then
        servers=$(mktemp -d)
        trap 'rm -rf "$servers"' EXIT
    fi
    micromamba create --quiet --yes --prefix "$servers/$1" --channel conda-forge "postgresql=$1"
    chmod -R a+rX "$servers" # Root runs them as another user.
}

# Puts the oldest Rust that Cargo.toml allows on PATH, with its standard library's source and
# build for aarch64. It comes from conda-forge where there is a micromamba, or else from rustup.
use_oldest_rust() {
    local version prefix
    version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    prefix=$CACHE/rust-$version
    if ! command -v micromamba >/dev/null; then
        rustup toolchain install "$version" --no-self-update --profile minimal \
            --component clippy,rust-src --target aarch64-unknown-linux-gnu
        export RUSTUP_TOOLCHAIN=$version
    else
        # Its dependencies are a C toolchain, and the system's will do.
        install_from_conda "$prefix" \
            {rust,rust-src,rust-std-{aarch64,"$(uname -m)"}-unknown-linux-gnu}="$version"
    fi
    PATH=$prefix/bin:$PATH
    [[ $(rustc --version) == "rustc $version"* ]] || die "this is not Rust $version"
}
