//! An attribute's values, in PostgreSQL's representation and alignment.

use super::page::align;
use crate::{documents, length, random};
use rand::{Rng, rngs::SmallRng, seq::IndexedRandom};

/// The longest value that takes a one-byte header.
const SHORT_VARLENA: usize = 126;
/// Some day in 2024, in microseconds since 2000.
const EPOCH: u64 = 760_000_000_000_000;

/// A type and a distribution.
pub(super) enum Column {
    /// Integers of `width` bytes that rise by `step`, and by up to `jitter` more.
    Rising {
        width: usize,
        next: u64,
        step: u64,
        jitter: u64,
    },
    /// Integers of `width` bytes from `least` to `least + range`: flags, enums, foreign keys.
    Within {
        width: usize,
        least: u64,
        range: u64,
    },
    /// A `float8` reading that drifts, with two decimals.
    Float {
        cents: i64,
    },
    Uuid,
    /// A `numeric` with two decimals, of up to `most` cents.
    Numeric {
        most: usize,
    },
    /// One of a few strings.
    Label(Vec<Vec<u8>>),
    /// A digest in hex.
    Hex,
    /// Up to so many words, in `char(n)` if it is padded.
    Text {
        words: usize,
        padded_to: Option<usize>,
    },
    /// JSON records, mostly long enough for a four-byte header.
    Json,
}

impl Column {
    /// A random column, whose values take no more than about `widest` bytes.
    pub fn choose(rng: &mut SmallRng, widest: usize) -> Self {
        let width = *[2, 4, 4, 4, 8, 8].choose(rng).unwrap();
        let base = length(rng, 1 << 30) as u64;
        match rng.random_range(0..16) {
            0 | 1 => Self::Rising { width, next: base, step: 1, jitter: length(rng, 3) as u64 },
            2 | 3 => {
                let (step, jitter) = (length(rng, 60) as u64, length(rng, 1 << 26) as u64);
                Self::Rising { width: 8, next: EPOCH + base, step: step * 1_000_000, jitter }
            }
            4 => Self::Within { width: 1, least: 0, range: 1 },
            5 => {
                Self::Within { width: 4, least: 16384 + base % 9999, range: length(rng, 9) as u64 }
            }
            6 | 7 => Self::Within { width, least: base % 3, range: length(rng, 1 << 24) as u64 },
            8 => Self::Float { cents: base as i64 % 100_000 },
            9 => Self::Uuid,
            10 => Self::Numeric { most: 10_usize.pow(rng.random_range(3..9)) },
            11 => Self::Label((0..rng.random_range(1..8)).map(|_| words(rng, 1)).collect()),
            12 => Self::Hex,
            13 if widest >= 400 => Self::Json,
            _ => Self::Text {
                words: 1 + length(rng, widest / 12),
                padded_to: rng.random_ratio(1, 4).then(|| rng.random_range(1..=widest.min(100))),
            },
        }
    }

    /// Whether its values have a length header.
    pub fn is_varlena(&self) -> bool {
        !matches!(self, Self::Rising { .. } | Self::Within { .. } | Self::Float { .. } | Self::Uuid)
    }

    /// The next value, without a header.
    pub fn value(&mut self, rng: &mut SmallRng) -> Vec<u8> {
        match self {
            Self::Rising { width, next, step, jitter } => {
                *next += *step + rng.random_range(0..=*jitter);
                next.to_le_bytes()[..*width].to_vec()
            }
            Self::Within { width, least, range } => {
                (*least + rng.random_range(0..=*range)).to_le_bytes()[..*width].to_vec()
            }
            Self::Float { cents } => {
                *cents += rng.random_range(-50..=50);
                (*cents as f64 / 100.0).to_le_bytes().to_vec()
            }
            Self::Uuid => {
                let mut uuid = random(rng, 16);
                (uuid[6], uuid[8]) = (uuid[6] & 0x0f | 0x40, uuid[8] & 0x3f | 0x80);
                uuid
            }
            Self::Numeric { most } => numeric(length(rng, *most)),
            Self::Label(labels) => labels[length(rng, labels.len() - 1)].clone(),
            Self::Hex => format!("{:032x}", rng.random::<u128>()).into_bytes(),
            Self::Text { words: most, padded_to } => {
                let mut text = words(rng, *most);
                text.resize(padded_to.unwrap_or(text.len()), b' ');
                text
            }
            Self::Json => {
                let mut json = Vec::new();
                documents::record(rng, &mut json);
                json
            }
        }
    }

    /// Appends one of its values to a tuple.
    pub fn append(&self, value: &[u8], tuple: &mut Vec<u8>) {
        if !self.is_varlena() {
            align(tuple, if matches!(self, Self::Uuid) { 1 } else { value.len() });
        } else if value.len() <= SHORT_VARLENA {
            tuple.push((value.len() as u8 + 1) << 1 | 1);
        } else {
            align(tuple, 4);
            tuple.extend(((value.len() as u32 + 4) << 2).to_le_bytes());
        }
        tuple.extend(value);
    }

    /// Bytes that sort as the value does in an index, or near enough.
    pub fn sort_key(&self, value: &[u8]) -> Vec<u8> {
        let is_number = !self.is_varlena() && !matches!(self, Self::Uuid);
        if is_number { value.iter().rev().copied().collect() } else { value.to_vec() }
    }
}

fn words(rng: &mut SmallRng, most: usize) -> Vec<u8> {
    let mut text = Vec::new();
    documents::words(rng, &mut text, most);
    text
}

/// The short form: a word with the scale and the weight, then digits of base 10,000.
fn numeric(cents: usize) -> Vec<u8> {
    let digits = [cents / 1_000_000, cents / 100 % 10_000, cents % 100 * 100];
    let first = digits.iter().position(|&digit| digit > 0).unwrap_or(1);
    let end = digits.iter().rposition(|&digit| digit > 0).map_or(first, |last| last + 1);
    let header = 0x8000 | 2 << 7 | 1_usize.wrapping_sub(first) & 0x7f;
    [header].iter().chain(&digits[first..end]).flat_map(|&n| (n as u16).to_le_bytes()).collect()
}
