//! Which method to advise. Only sizes go in: a timing differs from run to run, and could tip it.

use crate::wal::method::Method::{self, Columnar, Lz4, Off, Pglz, Pglzx, Zstd};
use pglzx::Level::{Balanced, Fast, Stock};

/// A stock server's methods, from the least CPU to the most. On page images, each takes clearly
/// more than the one before.
pub const STOCK: [Method; 4] = [Off, Lz4, Zstd, Pglz];
/// pglzx's, from the one that asks least of an operator: no patch, a patch, and a patch on every
/// standby too. `max` allocates, so a server cannot use it for WAL.
pub const PGLZX: [Method; 5] =
    [Pglzx(Stock), Pglzx(Fast), Pglzx(Balanced), Columnar(Fast), Columnar(Balanced)];

/// Up to this many percent more WAL counts as the same, since the next hour's work will differ.
const MARGIN: u64 = 5;
/// The margin over PostgreSQL's pglz, the one method whose CPU stands out in a whole server's.
const MARGIN_OVER_PGLZ: u64 = 10;
/// Even that CPU is no reason to change, unless images are this many percent of uncompressed WAL.
const LEAST_IMAGE_SHARE: f64 = 25.0;

/// A method, and the size of the WAL with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub method: Method,
    pub bytes: u64,
}

impl Outcome {
    fn is_as_small_as(self, other: Self) -> bool {
        let margin = if other.method == Pglz { MARGIN_OVER_PGLZ } else { MARGIN };
        100 * self.bytes <= (100 + margin) * other.bytes
    }

    /// Whether a change from `current` gains enough: WAL, or else the CPU of PostgreSQL's pglz.
    pub fn is_worth_leaving(self, current: Self, image_share: f64) -> bool {
        let leaves_pglz = current.method == Pglz && self.method != Pglz;
        !current.is_as_small_as(self)
            || (leaves_pglz && image_share >= LEAST_IMAGE_SHARE && self.is_as_small_as(current))
    }
}

/// The first of `options` that is as small as every other.
pub fn best(options: &[Outcome]) -> Option<Outcome> {
    options.iter().copied().find(|first| options.iter().all(|&other| first.is_as_small_as(other)))
}
