//! Streams that no compressor wrote: built item by item, drawn at random, or damaged.

use crate::data::length;
use rand::{Rng, rngs::SmallRng, seq::IndexedRandom};

/// Writes items as they are given, valid or not.
#[derive(Clone, Debug, Default)]
pub struct Builder {
    /// The stream so far.
    pub stream: Vec<u8>,
    /// The bytes that it claims to decode to.
    pub raw_len: usize,
    control_at: usize,
    items: usize,
}

impl Builder {
    /// Appends a literal for each of `bytes`.
    pub fn literals(&mut self, bytes: &[u8]) -> &mut Self {
        bytes.iter().for_each(|&byte| self.item(false, &[byte], 1));
        self
    }

    /// Appends a tag, with an offset of 0 to 4095 and a length of 3 to 273.
    pub fn tag(&mut self, offset: usize, len: usize) -> &mut Self {
        assert!(offset <= 4095 && (3..=273).contains(&len));
        let (high, low) = ((offset >> 8 << 4) as u8, offset as u8);
        match len {
            ..18 => self.item(true, &[high | (len - 3) as u8, low], len),
            _ => self.item(true, &[high | 15, low, (len - 18) as u8], len),
        }
        self
    }

    fn item(&mut self, is_tag: bool, bytes: &[u8], raw_len: usize) {
        if self.items.is_multiple_of(8) {
            self.control_at = self.stream.len();
            self.stream.push(0);
        }
        self.stream[self.control_at] |= u8::from(is_tag) << (self.items % 8);
        self.stream.extend(bytes);
        self.items += 1;
        self.raw_len += raw_len;
    }
}

/// A valid stream of at least `raw_len` raw bytes. Each has its own mix of items.
pub fn synthesise(rng: &mut SmallRng, raw_len: usize) -> Builder {
    let tag_share = *[0.02, 0.2, 0.5, 0.8, 1.0].choose(rng).unwrap();
    let furthest = *[1, 8, 16, 33, 300, 4095, 4095].choose(rng).unwrap();
    let longest = *[3, 17, 18, 34, 70, 273, 273].choose(rng).unwrap();
    let mut builder = Builder::default();
    while builder.raw_len < raw_len {
        // A first few literals give the matches something to tell apart.
        if builder.raw_len <= furthest.min(40) / 2 || !rng.random_bool(tag_share) {
            builder.literals(&[rng.random()]);
            continue;
        }
        let mut draw = |least: usize, most: usize| match rng.random_range(0..4) {
            0 => most,
            1 => rng.random_range(least..=most),
            _ => least + length(rng, most - least),
        };
        builder.tag(draw(1, furthest.min(builder.raw_len)), draw(3, longest));
    }
    builder
}

/// Damages `stream` in one place, often near an end.
pub fn mutate(rng: &mut SmallRng, stream: &mut Vec<u8>) {
    let Some(last) = stream.len().checked_sub(1) else { return stream.push(rng.random()) };
    let at = match rng.random_range(0..3) {
        0 => length(rng, last),
        1 => last - length(rng, last),
        _ => rng.random_range(0..=last),
    };
    match rng.random_range(0..8) {
        0 | 1 => stream[at] ^= 1 << rng.random_range(0..8),
        2 => stream[at] = *[0x00, 0x0f, 0xf0, 0xff].choose(rng).unwrap(),
        3 => stream[at..(at + 2).min(last + 1)].fill(0),
        4 => stream.insert(at, rng.random()),
        5 => _ = stream.remove(at),
        6 => stream.truncate(at),
        _ => stream.push(rng.random()),
    }
}
