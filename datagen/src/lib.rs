//! Seeded inputs: the kinds of data that PostgreSQL compresses, and the kinds that hurt.
//!
//! `tests/codec/digests.txt` depends on the bytes of each [`Kind`]: add kinds, and change none.

mod documents;
mod pages;
mod patterns;
pub mod relations;
pub mod shapes;
pub mod updates;

pub use documents::document;
pub use pages::{PAGE_SIZE, btree_page, heap_page};
pub use patterns::{alphabet, matchless, periodic, random, sorted_integers};

use rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

/// The generator behind every seed.
pub fn rng(seed: u64) -> SmallRng {
    SmallRng::seed_from_u64(seed)
}

/// A kind of input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Heap pages end to end, holes included.
    Heap,
    /// Btree leaf pages end to end, holes included.
    Btree,
    /// Prose with a skewed vocabulary.
    Text,
    /// JSON records with recurring keys.
    Json,
    /// Uniform bytes.
    Random,
    /// Runs of one byte, short and long.
    Runs,
    /// Stretches that repeat with a period of 2 to 300.
    Periods,
    /// Uniform draws from two letters.
    TwoLetters,
    /// Uniform draws from four letters.
    FourLetters,
    /// Ascending little-endian integers.
    SortedIntegers,
    /// Different four-byte words that share one bucket of PostgreSQL's hash.
    Colliding,
    /// Pieces of all the others, and copies of earlier pieces at the format's limits.
    Mixed,
}

impl Kind {
    /// Every kind, with `Mixed` last.
    pub const ALL: [Kind; 12] = {
        use Kind::*;
        [
            Heap,
            Btree,
            Text,
            Json,
            Random,
            Runs,
            Periods,
            TwoLetters,
            FourLetters,
            SortedIntegers,
            Colliding,
            Mixed,
        ]
    };

    /// A name for reports and files.
    pub const fn name(self) -> &'static str {
        match self {
            Kind::Heap => "heap",
            Kind::Btree => "btree",
            Kind::Text => "text",
            Kind::Json => "json",
            Kind::Random => "random",
            Kind::Runs => "runs",
            Kind::Periods => "periods",
            Kind::TwoLetters => "two-letters",
            Kind::FourLetters => "four-letters",
            Kind::SortedIntegers => "sorted-integers",
            Kind::Colliding => "colliding",
            Kind::Mixed => "mixed",
        }
    }

    /// Exactly `len` bytes of this kind.
    pub fn generate(self, rng: &mut SmallRng, len: usize) -> Vec<u8> {
        match self {
            Kind::Heap => gather(len, |out| out.extend(heap_page(rng))),
            Kind::Btree => gather(len, |out| out.extend(btree_page(rng))),
            Kind::Text => gather(len, |out| documents::sentence(rng, out)),
            Kind::Json => gather(len, |out| documents::record(rng, out)),
            Kind::Random => random(rng, len),
            Kind::Runs => gather(len, |out| patterns::run(rng, out)),
            Kind::Periods => gather(len, |out| {
                let (period, len) = (rng.random_range(2..=300), rng.random_range(300..3000));
                out.extend(periodic(rng, period, len));
            }),
            Kind::TwoLetters => alphabet(rng, 2, len),
            Kind::FourLetters => alphabet(rng, 4, len),
            Kind::SortedIntegers => {
                let (width, gap) = (4 << rng.random_range(0..2), 1 + length(rng, 200) as u64);
                sorted_integers(rng, width, gap, len)
            }
            Kind::Colliding => gather(len, |out| patterns::colliding_word(rng, out)),
            Kind::Mixed => gather(len, |out| mixed_piece(rng, out)),
        }
    }
}

/// A length up to `max` whose magnitude is uniform, so that short ones are as common as long.
pub fn length(rng: &mut SmallRng, max: usize) -> usize {
    let bits = rng.random_range(0..=usize::BITS - max.leading_zeros());
    rng.random_range(0..=max >> bits)
}

/// Calls `append` until there are `len` bytes.
fn gather(len: usize, mut append: impl FnMut(&mut Vec<u8>)) -> Vec<u8> {
    let mut out = Vec::with_capacity(len);
    while out.len() < len {
        append(&mut out);
    }
    out.truncate(len);
    out
}

fn mixed_piece(rng: &mut SmallRng, out: &mut Vec<u8>) {
    if out.is_empty() || rng.random_ratio(1, 3) {
        let kind = Kind::ALL[rng.random_range(0..Kind::ALL.len() - 1)];
        let len = 1 + length(rng, 3000);
        return match kind {
            // Tuples are at a page's end.
            Kind::Heap | Kind::Btree => {
                out.extend(&kind.generate(rng, PAGE_SIZE)[PAGE_SIZE - len..]);
            }
            _ => out.extend(kind.generate(rng, len)),
        };
    }
    let offset = match rng.random_range(0..8) {
        0 | 1 => rng.random_range(4090..4100),
        // A position kept in 15 or 16 bits makes these look near.
        2 => (1 << rng.random_range(15..=16)) + length(rng, 4096),
        _ => 1 + length(rng, 4096),
    };
    let len = match rng.random_range(0..4) {
        0 => *[2, 3, 4, 16, 17, 18, 19, 31, 32, 33, 272, 273, 274, 275, 276].choose(rng).unwrap(),
        _ => length(rng, 600),
    };
    let start = out.len().saturating_sub(offset);
    (start..start + len).for_each(|at| out.push(out[at]));
}
