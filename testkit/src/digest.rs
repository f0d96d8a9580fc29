//! Digests of an encoder's output, which show that every CPU writes the same bytes.

use std::{env, fs};

/// FNV-1a, which no release of the standard library can change.
pub fn digest(outputs: impl Iterator<Item = Vec<u8>>) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    outputs.flatten().fold(0xcbf2_9ce4_8422_2325, step)
}

/// Asserts that the file at `path` holds `table`. With `PGLZX_REFRESH_DIGESTS` set, writes it first.
#[track_caller]
pub fn pinned(path: &str, table: &str) {
    if env::var_os("PGLZX_REFRESH_DIGESTS").is_some() {
        fs::write(path, table).unwrap();
    }
    let pinned = fs::read_to_string(path).unwrap();
    let changed: Vec<_> = table.lines().zip(pinned.lines()).filter(|(a, b)| a != b).collect();
    assert!(table == pinned, "see \"Digests\" in docs/testing.md. Found, and pinned: {changed:#?}");
}
