//! How long a match must be to end the search, after each candidate.

use super::search::Best;
use crate::Strategy;
use crate::simd::BLOCK;
use crate::strategy::Limits;

/// A search that has seen this many candidates is worth a look at how dense they are.
pub(super) const MIN_STEPS: usize = 24;
/// The slowest fall, from 273 by 1%, is over by this many steps.
const MAX_STEPS: usize = 140;

/// What ends the search after one candidate.
#[derive(Clone, Copy)]
pub(super) struct Step {
    /// The good length.
    pub good: Best,
    /// The good length, or a block if that is less.
    pub alarm: Best,
}

/// The good length falls by a percentage, rounded down, so it comes to rest at a floor.
pub(super) struct Schedule {
    /// A step for each candidate until the floor, and then one of [`Best::NONE`].
    pub steps: [Step; MAX_STEPS + 1],
    /// The good length after the last step.
    pub floor: Best,
}

const GOOD: usize = Strategy::DEFAULT.match_size_good as usize;
const DROP: usize = Strategy::DEFAULT.match_size_drop as usize;

impl Schedule {
    /// The default strategy's schedule, which is not worth working out in each call, or one that
    /// is put in `spare`.
    #[inline(always)]
    pub fn of<'a>(limits: &Limits, spare: &'a mut Option<Self>) -> &'a Self {
        match (limits.good_match, limits.good_drop) {
            (GOOD, DROP) => &const { Self::new(GOOD, DROP) },
            (good, drop) => spare.insert(Self::new(good, drop)),
        }
    }

    const fn new(mut good: usize, drop: usize) -> Self {
        let mut steps = [Step { good: Best::NONE, alarm: Best::NONE }; _];
        let mut count = 0;
        while count < MAX_STEPS && (count < MIN_STEPS || good * drop >= 100) {
            let alarm = Best::least(if good < BLOCK { good } else { BLOCK });
            steps[count] = Step { good: Best::least(good), alarm };
            good -= good * drop / 100;
            count += 1;
        }
        Self { steps, floor: Best::least(good) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_schedule_reaches_its_floor() {
        for (good, drop) in (17..=273).flat_map(|good| (0..=100).map(move |drop| (good, drop))) {
            assert_eq!(Schedule::new(good, drop).floor.len() * drop / 100, 0, "{good} by {drop}");
        }
    }
}
