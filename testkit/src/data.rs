//! Seeded inputs: those of `pglzx-datagen`, and strategies to compress them under.

pub use pglzx_datagen::*;

use pglzx::Strategy;
use rand::{Rng, rngs::SmallRng, seq::IndexedRandom};

/// A strategy for an input of `len` bytes. Its fields are often at a limit or out of range.
pub fn strategy(rng: &mut SmallRng, len: usize) -> Strategy {
    let len = len as i32;
    let base = if rng.random() { Strategy::DEFAULT } else { Strategy::ALWAYS };
    let mut field = |usual: i32, edges: &[i32], range: i32| match rng.random_range(0..32) {
        0 => *[i32::MIN, -1, 0, 1, i32::MAX].choose(rng).unwrap(),
        1..=4 => *edges.choose(rng).unwrap(),
        5..=12 if range > 0 => rng.random_range(1..=range),
        _ => usual,
    };
    Strategy {
        min_input_size: field(base.min_input_size, &[len - 1, len, len + 1], 0),
        max_input_size: field(base.max_input_size, &[len - 1, len, len + 1], 0),
        min_comp_rate: field(base.min_comp_rate, &[1, 50, 98, 99, 100], 70),
        first_success_by: field(base.first_success_by, &[2, 3, 8, 9, 10, 11, 18, 19], 300),
        match_size_good: field(base.match_size_good, &[16, 17, 18, 272, 273, 274], 280),
        match_size_drop: field(base.match_size_drop, &[0, 1, 99, 100, 101], 100),
    }
}
