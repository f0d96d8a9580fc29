//! The greedy parse of one stretch.

use super::best::Best;
use super::history::{Chains, LOOKAHEAD, STRETCH};
use super::input::Input;
use super::schedule::Schedule;
use super::search::Search;
use crate::encode::emit::Match;
use crate::format::MIN_MATCH;
use crate::simd::{BLOCK, Simd, outlined};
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
    /// The history's backlog, which each search links a little of.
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
        // The parse is out of line, and writes no output, so that the search has all the registers.
        if self.slots.start >= tail {
            // SAFETY: the caller's promise, and all of the slots are in the tail.
            return outlined!(simd, move unsafe { self.greedy::<S, true>(simd) });
        }
        self.slots.end = self.slots.end.min(tail);
        // SAFETY: the caller's promise, and none of the slots is in the tail.
        outlined!(simd, move unsafe { self.greedy::<S, false>(simd) })
    }

    /// # Safety
    ///
    /// As for [`Self::run`]. The slots are all in the input's tail if `TAIL`, else all before it.
    #[inline(always)]
    unsafe fn greedy<S: Simd, const TAIL: bool>(self, simd: S) -> (&'a [Found], usize) {
        let Self { input, chains, backlog, schedule, window, slots, matches } = self;
        let (mut slot, mut count) = (slots.start, 0);
        let mut unlinked = backlog.clone();
        'slots: while slot < slots.end {
            // SAFETY: the slot is in the newest stretch.
            let (first, mut flags) = (slot, unsafe { chains.with_candidates(slot) });
            let end = slots.end.min(first + LOOKAHEAD);
            let best = loop {
                slot = first + flags.trailing_zeros() as isize;
                if slot >= end {
                    slot = end;
                    continue 'slots;
                }
                let search = Search::<S, TAIL> { simd, input, chains, schedule, window, slot };
                // SAFETY: the slot is flagged, and `unlinked` is a copy of the history's backlog.
                let best = unsafe { search.run(&mut unlinked) };
                if best.reaches(Best::least(MIN_MATCH)) {
                    break best;
                }
                flags &= flags - 1;
            };
            // SAFETY: each match takes three slots or more, so the array has room for all.
            unsafe { matches.get_unchecked_mut(count) }
                .write(Found { slot: slot as u32, best: best.to_bits() });
            count += 1;
            slot += best.len() as isize;
        }
        *backlog = unlinked;
        // SAFETY: the first `count` matches have been written.
        (unsafe { core::slice::from_raw_parts(matches.as_ptr().cast(), count) }, slot as usize)
    }
}
