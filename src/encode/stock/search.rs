//! The search at one position: the match that PostgreSQL's walk of the chain would end with.

use super::history::{Chains, REACH};
use super::input::Input;
use super::schedule::{MIN_STEPS, Schedule};
use crate::format::MAX_MATCH;
use crate::simd::stock_hash::HASHED;
use crate::simd::{BLOCK, Kernel, Simd};
use core::hint::select_unpredictable;
use core::ops::Range;

/// A match's length and slot in one word. The greater is the longer, or the newer of two as long.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Best(usize);

impl Best {
    pub const NONE: Best = Best(0);

    /// The least match of `len` bytes.
    #[inline(always)]
    pub const fn least(len: usize) -> Self {
        Self(len << 16)
    }

    /// The better of this match and one of `len` bytes with `slot`.
    #[inline(always)]
    fn or(self, len: usize, slot: isize) -> Self {
        let other = Self(Self::least(len).0 + slot as usize);
        select_unpredictable(other.0 > self.0, other, self)
    }

    #[inline(always)]
    pub fn to_bits(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub fn from_bits(bits: u32) -> Self {
        Self(bits as usize)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0 >> 16
    }

    #[inline(always)]
    pub fn slot(self) -> isize {
        self.0 as u16 as isize
    }
}

/// The search at `slot`. `TAIL` says that less than a block of input is left there.
#[derive(Clone, Copy)]
pub(super) struct Search<'a, S, const TAIL: bool> {
    pub simd: S,
    pub input: &'a Input<'a>,
    pub chains: Chains<'a>,
    pub schedule: &'a Schedule,
    /// The input from slot 0 on.
    pub window: &'a [u8],
    pub slot: isize,
}

/// [`Search::at_floor`] in a function of its own, which leaves the registers to the common case.
struct AtFloor<'a, S, const TAIL: bool>(Search<'a, S, TAIL>, Best, isize);

impl<S: Simd, const TAIL: bool> Kernel for AtFloor<'_, S, TAIL> {
    type Output = Best;

    #[inline(always)]
    fn run<T: Simd>(self, _: T) -> Best {
        // SAFETY: only `Search::run` makes one, with a candidate in reach.
        unsafe { self.0.at_floor(self.1, self.2) }
    }
}

impl<S: Simd, const TAIL: bool> Search<'_, S, TAIL> {
    /// Tries the candidates, newest first, until one is good enough.
    ///
    /// # Safety
    ///
    /// The slot has a candidate, `TAIL` is true of it, and `backlog` is the history's.
    #[inline(always)]
    pub unsafe fn run(self, backlog: &mut Range<usize>) -> Best {
        let (mut best, mut step) = (Best::NONE, self.schedule.steps.as_ptr());
        // SAFETY: a link in reach is a linked slot. Any match sounds the alarm of the last step.
        unsafe {
            let mut candidate = self.chains.link(self.slot);
            // The search mostly waits on its loads, so a little linking here comes cheap.
            self.chains.link_some(self.simd, backlog);
            loop {
                let len = self.prefix(candidate);
                best = best.or(len, candidate);
                // One test stands for both rare cases: a whole block, and a good enough match.
                if best.0 >= (*step).alarm.0 {
                    cold_path();
                    if len == BLOCK {
                        best = best.or(self.extend(candidate), candidate);
                    }
                    if best.0 >= (*step).good.0 {
                        if best.0 < self.schedule.floor.0 {
                            cold_path();
                            return self.simd.run(AtFloor(self, best, candidate));
                        }
                        return best;
                    }
                }
                (candidate, step) = (self.chains.link(candidate), step.add(1));
                if !self.reaches(candidate) {
                    return best;
                }
            }
        }
    }

    #[inline(always)]
    fn reaches(&self, candidate: isize) -> bool {
        candidate > self.slot - REACH as isize
    }

    /// The length of the match with `candidate`, up to a block.
    ///
    /// # Safety
    ///
    /// `0 <= candidate < self.slot`.
    #[inline(always)]
    unsafe fn prefix(&self, candidate: isize) -> usize {
        let (slot, candidate) = (self.slot as usize, candidate as usize);
        // SAFETY: outside the tail a block is readable at the slot, and so at each earlier one.
        unsafe {
            if TAIL {
                let base = self.input.bytes.len() - self.window.len();
                let (here, there) =
                    (self.input.block(base + slot), self.input.block(base + candidate));
                self.simd.common_prefix(here, there).min(self.window.len() - slot)
            } else {
                let window = self.window.as_ptr();
                self.simd.common_prefix(window.add(slot), window.add(candidate))
            }
        }
    }

    /// The length of the match with `candidate`.
    ///
    /// # Safety
    ///
    /// Its prefix is a whole block.
    #[inline(always)]
    unsafe fn extend(&self, candidate: isize) -> usize {
        let (after, offset) = (self.slot as usize + BLOCK, (self.slot - candidate) as usize);
        // SAFETY: the block is input.
        (BLOCK + unsafe { self.simd.match_len(self.window, after, offset) }).min(MAX_MATCH)
    }

    /// The length of the match with `candidate`.
    ///
    /// # Safety
    ///
    /// `0 <= candidate < self.slot`.
    #[inline(always)]
    unsafe fn len_at(&self, candidate: isize) -> usize {
        // SAFETY: the caller's promise.
        unsafe {
            match self.prefix(candidate) {
                BLOCK => self.extend(candidate),
                len => len,
            }
        }
    }

    /// Goes on after `candidate`, now that the good length no longer falls.
    ///
    /// # Safety
    ///
    /// As for [`Self::run`], and `candidate` is in reach.
    #[inline(always)]
    unsafe fn at_floor(&self, mut best: Best, mut candidate: isize) -> Best {
        // SAFETY: a link in reach is a linked slot.
        unsafe {
            // A block of the scan costs about half as much as a candidate.
            let dense = self.slot - candidate < (MIN_STEPS * 2 * BLOCK) as isize;
            let (floor, room) = (self.schedule.floor.len(), self.window.len() - self.slot as usize);
            // Below four bytes, a mere collision can reach the floor and end the search.
            if !TAIL && dense && floor >= HASHED && room >= floor + BLOCK {
                return self.scan(best, candidate);
            }
            while best < self.schedule.floor {
                candidate = self.chains.link(candidate);
                if !self.reaches(candidate) {
                    break;
                }
                best = best.or(self.len_at(candidate), candidate);
            }
        }
        best
    }

    /// Searches the slots before `candidate` a block at a time, without the chain.
    ///
    /// Four equal bytes have equal hashes, so each match that long is on the chain, and no shorter
    /// one on the chain has three. Candidates that lose have no effect once the good length rests.
    /// So only a longer match than `best` matters, and a few of its bytes rule most slots out.
    ///
    /// # Safety
    ///
    /// As for [`Self::at_floor`], outside the tail, with `best` below the floor, a floor of four
    /// bytes or more, and a block more than that of input left.
    #[inline(always)]
    unsafe fn scan(&self, mut best: Best, candidate: isize) -> Best {
        let oldest = (self.slot - REACH as isize + 1).max(0);
        let (window, mut end) = (self.window.as_ptr(), candidate);
        // SAFETY: `last` is below the floor's length. Blocks start at slot 0 or later, and end
        // before `end + last` or, the one at slot 0, within the block after `self.slot + last`.
        unsafe {
            'longer: loop {
                let last = best.len().max(HASHED - 1);
                let probes = [0, last / 2, last - 1, last];
                let mut wanted = [[0; BLOCK]; 4];
                for (block, probe) in wanted.iter_mut().zip(probes) {
                    *block = [*window.offset(self.slot).add(probe); BLOCK];
                }
                while end > oldest {
                    let start = (end - BLOCK as isize).max(0);
                    let mut hits = u32::MAX;
                    for (block, probe) in wanted.iter().zip(probes) {
                        hits &=
                            self.simd.equal_mask(window.offset(start).add(probe), block.as_ptr());
                    }
                    while hits != 0 {
                        let lane = hits.ilog2();
                        hits ^= 1 << lane;
                        let candidate = start + lane as isize;
                        if !(oldest..end).contains(&candidate) {
                            continue;
                        }
                        let len = self.len_at(candidate);
                        if len > last {
                            (best, end) = (best.or(len, candidate), candidate);
                            if best >= self.schedule.floor {
                                return best;
                            }
                            continue 'longer;
                        }
                    }
                    end = start;
                }
                return best;
            }
        }
    }
}

/// Marks its caller's branch as rare.
#[cold]
#[inline]
fn cold_path() {}
