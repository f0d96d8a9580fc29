//! Prose and JSON, as TOAST sees them.

use super::length;
use rand::{Rng, rngs::SmallRng, seq::IndexedRandom};
use std::io::Write;

const COMMON: [&str; 32] = [
    "the", "of", "a", "to", "is", "and", "in", "that", "for", "table", "be", "with", "this", "row",
    "not", "value", "are", "as", "index", "if", "by", "column", "can", "server", "when", "query",
    "which", "function", "each", "default", "café", "größe",
];
const SYLLABLES: [&str; 24] = [
    "re", "con", "ter", "in", "al", "tion", "de", "pro", "ing", "ex", "ment", "par", "ti", "cal",
    "ver", "sub", "or", "ma", "lo", "ed", "struc", "ble", "na", "quer",
];

/// Appends a word. Its rank is skewed, so a few words make most of a text.
pub(super) fn word(rng: &mut SmallRng, out: &mut Vec<u8>) {
    let mut rank = length(rng, 8000);
    if let Some(word) = COMMON.get(rank).filter(|_| rank > 1) {
        return out.extend(word.as_bytes());
    }
    if rank <= 1 {
        return out.extend(COMMON.choose(rng).unwrap().as_bytes());
    }
    while rank > 0 {
        out.extend(SYLLABLES[rank % SYLLABLES.len()].as_bytes());
        rank /= SYLLABLES.len();
    }
}

pub(super) fn words(rng: &mut SmallRng, out: &mut Vec<u8>, most: usize) {
    word(rng, out);
    for _ in 0..rng.random_range(0..most) {
        out.extend(if rng.random_ratio(1, 12) { &b", "[..] } else { b" " });
        word(rng, out);
    }
}

pub(super) fn sentence(rng: &mut SmallRng, out: &mut Vec<u8>) {
    let start = out.len();
    words(rng, out, 25);
    out[start].make_ascii_uppercase();
    out.extend(if rng.random_ratio(1, 5) { &b".\n\n"[..] } else { b". " });
}

pub(super) fn record(rng: &mut SmallRng, out: &mut Vec<u8>) {
    let (id, day, hour) = (length(rng, 1 << 24), rng.random_range(1..29), rng.random_range(0..24));
    let status = ["active", "pending", "shipped", "cancelled"].choose(rng).unwrap();
    write!(out, r#"{{"id": {id}, "status": "{status}", "#).unwrap();
    write!(out, r#""created_at": "2024-03-{day:02}T{hour:02}:00:00Z", "items": ["#).unwrap();
    for item in 0..rng.random_range(0..4) {
        let (sku, cents) = (rng.random::<u32>(), length(rng, 99_999));
        out.extend(if item == 0 { &b""[..] } else { b", " });
        write!(out, r#"{{"sku": "{sku:08x}", "price": {}.{:02}, "#, cents / 100, cents % 100)
            .unwrap();
        out.extend(br#""name": ""#);
        words(rng, out, 3);
        out.extend(br#""}"#);
    }
    out.extend(br#"], "note": ""#);
    words(rng, out, 20);
    out.extend(b"\"}\n");
}

/// One JSON document of 3 to 50 KB on one line: an array of records. Short ones are commoner.
pub fn document(rng: &mut SmallRng) -> Vec<u8> {
    let least = rng.random_range(3000..6200) << rng.random_range(0..4);
    let mut out = b"[".to_vec();
    while out.len() < least {
        record(rng, &mut out);
        out.pop(); // The line break.
        out.push(b',');
    }
    out.pop();
    out.push(b']');
    out
}
