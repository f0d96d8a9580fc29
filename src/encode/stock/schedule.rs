//! How long a match must be to end the search, after each candidate.

use super::search::Best;
use crate::strategy::Limits;
use core::mem::MaybeUninit;

/// A search that has seen this many candidates is worth a look at how dense they are.
pub(super) const MIN_STEPS: usize = 24;
/// The slowest fall, from 273 by 1%, ends after 138 steps.
const MAX_STEPS: usize = 160;

/// The good length falls by a percentage, rounded down, so it comes to rest at a floor.
pub(super) struct Schedule {
    /// The good length after each candidate until it is at its floor, and then [`Best::NONE`].
    steps: [MaybeUninit<Best>; MAX_STEPS + 1],
    floor: Best,
}

impl Schedule {
    #[inline(always)]
    pub fn new(limits: &Limits) -> Self {
        let mut steps = [MaybeUninit::uninit(); MAX_STEPS + 1];
        let (mut good, mut count) = (limits.good_match as u32, 0);
        while count < MAX_STEPS {
            let fall = good * limits.good_drop as u32 / 100;
            if fall == 0 && count >= MIN_STEPS {
                break;
            }
            steps[count].write(Best::least(good as usize));
            (good, count) = (good - fall, count + 1);
        }
        steps[count].write(Best::NONE);
        Self { steps, floor: Best::least(good as usize) }
    }

    /// The steps. They end with the first [`Best::NONE`].
    #[inline(always)]
    pub fn steps(&self) -> *const Best {
        self.steps.as_ptr().cast()
    }

    /// The good length after the last step.
    #[inline(always)]
    pub fn floor(&self) -> Best {
        self.floor
    }
}
