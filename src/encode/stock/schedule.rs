//! The *good length*: how long a match must be to end the search, after each candidate.

use super::best::Best;
use crate::Strategy;
use crate::simd::BLOCK;
use crate::strategy::Limits;
use core::marker::PhantomData;

/// No schedule ends sooner. By then the chain has shown how dense its candidates are.
pub(super) const MIN_STEPS: usize = 24;
/// The slowest fall, from 273 by 1%, is over by this many steps.
const MAX_STEPS: usize = 140;

#[derive(Clone, Copy)]
struct Step {
    good: Best,
    /// The good length, or a block if that is less.
    capped: Best,
}

/// The good length falls by a percentage, rounded down, so it comes to rest at a floor.
pub(super) struct Schedule {
    /// A step for each candidate until the floor, and then an end marker of [`Best::NONE`].
    steps: [Step; MAX_STEPS + 1],
    floor: Best,
}

/// A place in a [`Schedule`].
#[derive(Clone, Copy)]
pub(super) struct Good<'a>(*const Step, PhantomData<&'a Schedule>);

impl Good<'_> {
    #[inline(always)]
    pub fn length(self) -> Best {
        // SAFETY: it points to one of its schedule's steps.
        unsafe { (*self.0).good }
    }

    /// The good length, or a block if that is less.
    #[inline(always)]
    pub fn capped(self) -> Best {
        // SAFETY: it points to one of its schedule's steps.
        unsafe { (*self.0).capped }
    }

    /// The good length after one more candidate.
    ///
    /// # Safety
    ///
    /// This is not the end marker.
    #[inline(always)]
    pub unsafe fn next(self) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { self.0.add(1) }, PhantomData)
    }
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

    /// The good length for the first candidate.
    #[inline(always)]
    pub fn first(&self) -> Good<'_> {
        Good(self.steps.as_ptr(), PhantomData)
    }

    /// The good length once it has stopped falling.
    #[inline(always)]
    pub fn floor(&self) -> Best {
        self.floor
    }

    const fn new(mut good: usize, drop: usize) -> Self {
        let mut steps = [Step { good: Best::NONE, capped: Best::NONE }; _];
        let mut count = 0;
        while count < MAX_STEPS && (count < MIN_STEPS || good * drop >= 100) {
            let capped = Best::least(if good < BLOCK { good } else { BLOCK });
            steps[count] = Step { good: Best::least(good), capped };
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
