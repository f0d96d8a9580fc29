//! The greedy parse of one stretch.

use super::history::{Chains, LOOKAHEAD, STRETCH};
use super::input::Input;
use super::schedule::Schedule;
use super::search::{Best, Search};
use crate::encode::emit::Match;
use crate::format::MIN_MATCH;
use crate::simd::{BLOCK, Kernel, Simd};
use core::mem::MaybeUninit;
use core::ops::Range;

/// A match, and the slot that it starts at.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub slot: u32,
    best: u32,
}

impl Found {
    #[inline(always)]
    pub fn to_match(self) -> Match {
        let best = Best::from_bits(self.best);
        Match { offset: self.slot as usize - best.slot() as usize, len: best.len() }
    }
}

/// Room for the matches that start in one stretch.
pub(super) type Matches = [MaybeUninit<Found>; STRETCH.div_ceil(MIN_MATCH)];

/// The parse of some slots.
pub(super) struct Parse<'a> {
    pub input: &'a Input<'a>,
    pub chains: Chains<'a>,
    /// The history's.
    pub backlog: &'a mut Range<usize>,
    pub schedule: &'a Schedule,
    /// The input from slot 0 on.
    pub window: &'a [u8],
    /// Linked slots of the newest stretch.
    pub slots: Range<isize>,
    pub matches: &'a mut Matches,
}

impl<'a> Parse<'a> {
    /// The matches that start in the slots, and the slot at which to go on. It stops early at the
    /// input's tail, the last slots with less than a block after them.
    ///
    /// # Safety
    ///
    /// The fields are as their comments say, and all belong to one history and its input.
    #[inline(always)]
    pub unsafe fn run<S: Simd>(mut self, simd: S) -> (&'a [Found], usize) {
        let tail = self.window.len() as isize - (BLOCK as isize - 1);
        if self.slots.start >= tail {
            return simd.run(Greedy::<true>(self));
        }
        self.slots.end = self.slots.end.min(tail);
        simd.run(Greedy::<false>(self))
    }
}

/// A parse whose slots are all in the input's tail if `TAIL`, and all before it if not. It is a
/// kernel of its own, and writes nothing out, so that the search has all the registers.
struct Greedy<'a, const TAIL: bool>(Parse<'a>);

impl<'a, const TAIL: bool> Kernel for Greedy<'a, TAIL> {
    type Output = (&'a [Found], usize);

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Parse { input, chains, backlog, schedule, window, slots, matches } = self.0;
        let (mut slot, mut count) = (slots.start, 0);
        let mut unlinked = backlog.clone();
        // SAFETY: the slots are as `Parse` and `Greedy` say, and each match takes three of them or more.
        unsafe {
            'slots: while slot < slots.end {
                let (first, mut flags) = (slot, chains.with_candidates(slot));
                let end = slots.end.min(first + LOOKAHEAD);
                let best = loop {
                    slot = first + flags.trailing_zeros() as isize;
                    if slot >= end {
                        slot = end;
                        continue 'slots;
                    }
                    let search = Search::<S, TAIL> { simd, input, chains, schedule, window, slot };
                    let best = search.run(&mut unlinked);
                    if best >= Best::least(MIN_MATCH) {
                        break best;
                    }
                    flags &= flags - 1;
                };
                let found = Found { slot: slot as u32, best: best.to_bits() };
                matches.get_unchecked_mut(count).write(found);
                count += 1;
                slot += best.len() as isize;
            }
            *backlog = unlinked;
            (core::slice::from_raw_parts(matches.as_ptr().cast(), count), slot as usize)
        }
    }
}
