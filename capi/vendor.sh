#!/bin/sh
# usage: vendor.sh FOLDER
#
# Makes FOLDER, with the C library's source and the crates that it needs. `make` there then uses no
# network. A plain `cargo vendor` would add the hundred crates of the tests, tools and benchmarks.
set -eu

[ $# = 1 ] || { echo "usage: $0 FOLDER" >&2 && exit 2; }
mkdir "$1"
copy=$(realpath "$1")
cd "$(dirname "$0")/.."

cp -R Cargo.lock LICENSE Makefile build.rs capi include src "$copy"
sed -e 's/^members = .*/members = ["capi"]/' -e '/^default-members = /d' \
    -e 's/^header = .*/header = []/' \
    -e '/^\[build-dependencies\]/,/^$/d' -e '/^\[dev-dependencies\]/,/^$/d' \
    -e '/^# The benchmarks/,/^$/d' Cargo.toml >"$copy/Cargo.toml"

# This drops the other crates from Cargo.lock, and keeps the versions of those that stay.
cd "$copy"
sources=$("${CARGO:-cargo}" vendor --respect-source-config)
mkdir .cargo
echo "$sources" >.cargo/config.toml
