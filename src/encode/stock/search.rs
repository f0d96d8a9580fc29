//! The search at one position: the match that PostgreSQL's walk of the chain would end with.

use super::history::{History, REACH};
use super::input::Input;
use super::schedule::{MIN_STEPS, Schedule};
use crate::format::MAX_MATCH;
use crate::simd::stock_hash::HASHED;
use crate::simd::{BLOCK, Simd};
use core::hint::{cold_path, select_unpredictable};

/// A match's length and slot in one word. The greater is the longer, or the newer of two as long.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Best(u32);

impl Best {
    pub const NONE: Best = Best(0);

    /// The least match of `len` bytes.
    #[inline(always)]
    pub const fn least(len: usize) -> Self {
        Self((len as u32) << 16)
    }

    #[inline(always)]
    fn or(self, len: usize, slot: isize) -> Self {
        let other = Self(Self::least(len).0 + slot as u32);
        select_unpredictable(other.0 > self.0, other, self)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        (self.0 >> 16) as usize
    }

    #[inline(always)]
    pub fn slot(self) -> isize {
        self.0 as u16 as isize
    }
}

/// The search at `slot`. `TAIL` says that less than a block of input is left there.
pub(super) struct Search<'a, S, const TAIL: bool> {
    pub simd: S,
    pub input: &'a Input<'a>,
    pub history: &'a History<'a>,
    pub schedule: &'a Schedule,
    /// The input from slot 0 on.
    pub window: &'a [u8],
    pub slot: isize,
}

impl<S: Simd, const TAIL: bool> Search<'_, S, TAIL> {
    /// Tries the candidates, newest first, until one is good enough.
    ///
    /// # Safety
    ///
    /// The slot is linked, and `TAIL` is true of it.
    #[inline(always)]
    pub unsafe fn run(&self) -> Best {
        let (mut best, mut good) = (Best::NONE, self.schedule.steps());
        // SAFETY: a link in reach is a linked slot. Any match reaches the schedule's last step.
        unsafe {
            let mut candidate = self.history.link(self.slot);
            while self.reaches(candidate) {
                best = best.or(self.len_at(candidate), candidate);
                if best.0 >= (*good).0 {
                    if *good == Best::NONE && best < self.schedule.floor() {
                        cold_path();
                        return self.at_floor(best, candidate);
                    }
                    break;
                }
                good = good.add(1);
                candidate = self.history.link(candidate);
            }
        }
        best
    }

    #[inline(always)]
    fn reaches(&self, candidate: isize) -> bool {
        candidate > self.slot - REACH as isize
    }

    /// The length of the match with `candidate`.
    ///
    /// # Safety
    ///
    /// `0 <= candidate < self.slot`.
    #[inline(always)]
    unsafe fn len_at(&self, candidate: isize) -> usize {
        let (slot, candidate) = (self.slot as usize, candidate as usize);
        // SAFETY: outside the tail a block is readable at the slot, and so at each earlier one.
        unsafe {
            if TAIL {
                let base = self.history.base();
                let (here, there) =
                    (self.input.block(base + slot), self.input.block(base + candidate));
                return self.simd.common_prefix(here, there).min(self.window.len() - slot);
            }
            let window = self.window.as_ptr();
            let equal = self.simd.equal_mask(window.add(slot), window.add(candidate));
            if equal == u32::MAX {
                cold_path();
                let more = self.simd.match_len(self.window, slot + BLOCK, slot - candidate);
                return (BLOCK + more).min(MAX_MATCH);
            }
            equal.trailing_ones() as usize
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
            // A block of the scan costs about as much as one candidate.
            let dense = self.slot - candidate < (MIN_STEPS * 2 * BLOCK) as isize;
            let room = self.window.len() - self.slot as usize;
            if !TAIL && dense && room >= self.schedule.floor().len().max(HASHED) + BLOCK {
                return self.scan(best, candidate);
            }
            while best < self.schedule.floor() {
                candidate = self.history.link(candidate);
                if !self.reaches(candidate) {
                    break;
                }
                best = best.or(self.len_at(candidate), candidate);
            }
        }
        best
    }

    /// Searches the bytes before `candidate` a block at a time, without the chain.
    ///
    /// Four equal bytes have equal hashes, so each match that long is on the chain, and no shorter
    /// one on the chain has three. Candidates that lose have no effect once the good length rests.
    /// So only a longer match than `best` matters, and a few of its bytes rule most slots out.
    ///
    /// # Safety
    ///
    /// As for [`Self::at_floor`], outside the tail, with `best` below the floor, and a block more
    /// than the floor's length of input left.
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
                            if best >= self.schedule.floor() {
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
