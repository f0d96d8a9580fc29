//! The compressor and the decoder against PostgreSQL's own code. `docs/testing.md` has the map.

mod api;
mod boundaries;
mod contract;
mod decoder;
mod golden;
mod platform;
mod properties;
mod purity;
mod resources;
mod sizes;
mod stock;
mod strategy;

use pglzx::{Item, ItemKind};

/// The bytes that `text` spells in hexadecimal, with spaces between them.
fn hex(text: &str) -> Vec<u8> {
    text.split_whitespace().map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
}

/// The position, offset and length of each match in a valid stream.
fn matches(stream: &[u8]) -> Vec<(usize, usize, usize)> {
    let as_match = |item: Result<Item, _>| match item.unwrap() {
        Item { raw_pos, kind: ItemKind::Match { offset, len }, .. } => Some((raw_pos, offset, len)),
        _ => None,
    };
    pglzx::items(stream).filter_map(as_match).collect()
}
