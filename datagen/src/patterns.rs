//! Synthetic inputs that drive a match finder to its extremes.

use super::{gather, length};
use rand::{Rng, RngCore, rngs::SmallRng};
use std::collections::HashSet;

/// `len` uniform bytes.
pub fn random(rng: &mut SmallRng, len: usize) -> Vec<u8> {
    let mut out = vec![0; len];
    rng.fill_bytes(&mut out);
    out
}

/// `len` bytes, none of them zero, in which no three recur: they hold no match at all.
pub fn matchless(rng: &mut SmallRng, len: usize) -> Vec<u8> {
    assert!(len <= 1 << 20, "there are too few triples");
    let mut seen = HashSet::with_capacity(len);
    gather(len, |out| {
        let byte = rng.random_range(1..=255);
        if out.last_chunk().is_none_or(|&[a, b]| seen.insert([a, b, byte])) {
            out.push(byte);
        }
    })
}

/// `len` uniform draws from `letters` byte values, which may have the sign bit set.
pub fn alphabet(rng: &mut SmallRng, letters: usize, len: usize) -> Vec<u8> {
    let (first, step) = (rng.random::<u8>(), rng.random::<u8>() | 1);
    let letter = |index: usize| first.wrapping_add(step.wrapping_mul(index as u8));
    (0..len).map(|_| letter(rng.random_range(0..letters))).collect()
}

/// `len` bytes that repeat a random pattern of `period` bytes.
pub fn periodic(rng: &mut SmallRng, period: usize, len: usize) -> Vec<u8> {
    random(rng, period).into_iter().cycle().take(len).collect()
}

pub(super) fn run(rng: &mut SmallRng, out: &mut Vec<u8>) {
    let byte = if rng.random() { 0 } else { rng.random() };
    out.resize(out.len() + 1 + length(rng, 2000), byte);
}

/// `len` bytes of little-endian integers of `width` bytes, each up to `gap` above the last.
pub fn sorted_integers(rng: &mut SmallRng, width: usize, gap: u64, len: usize) -> Vec<u8> {
    let mut value = length(rng, 1 << 30) as u64;
    gather(len, |out| {
        value += rng.random_range(1..=gap);
        out.extend(&value.to_le_bytes()[..width]);
    })
}

/// Appends one of the 256 ASCII words below, for which `a << 6 ^ b << 4 ^ c << 2 ^ d` is 0x1040.
pub(super) fn colliding_word(rng: &mut SmallRng, out: &mut Vec<u8>) {
    let (b, c) = (rng.random_range(0..8u8), rng.random_range(0..32u8));
    out.extend([0x41, b, c, b << 4 ^ c << 2]);
}
