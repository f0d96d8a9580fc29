//! The search at one position: the match that PostgreSQL's walk of the chain would end with.

use super::best::Best;
use super::history::{Chains, REACH};
use super::input::Input;
use super::schedule::{MIN_STEPS, Schedule};
use crate::encode::compare::match_len;
use crate::encode::scan::newest_longer;
use crate::format::MAX_MATCH;
use crate::hint::cold;
use crate::simd::{BLOCK, STOCK_KEY, Simd, outlined};
use core::ops::Range;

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

impl<S: Simd, const TAIL: bool> Search<'_, S, TAIL> {
    /// Tries the candidates, newest first, until one is good enough.
    ///
    /// # Safety
    ///
    /// The slot has a candidate, `TAIL` is true of it, and `backlog` is the history's.
    #[inline(always)]
    pub unsafe fn run(self, backlog: &mut Range<usize>) -> Best {
        let (mut best, mut good) = (Best::NONE, self.schedule.first());
        // SAFETY: the caller's promise.
        let mut candidate = unsafe { self.chains.previous(self.slot) };
        // The search mostly waits on its loads, so a little linking here comes cheap.
        // SAFETY: the caller's promise.
        unsafe { self.chains.link_some(self.simd, backlog) };
        loop {
            // SAFETY: a candidate in reach is an earlier slot.
            let len = unsafe { self.prefix(candidate) };
            best = best.or(len, candidate);
            // One test stands for both rare cases: a whole block, and a good enough match.
            if best.reaches(good.capped()) {
                cold();
                if len == BLOCK {
                    // SAFETY: the whole block agrees.
                    best = best.or(unsafe { self.extend(candidate) }, candidate);
                }
                if best.reaches(good.length()) {
                    if best.reaches(self.schedule.floor()) {
                        return best;
                    }
                    // Only the schedule's end marker is below its floor.
                    cold();
                    // SAFETY: the candidate is in reach.
                    return outlined!(self.simd, move unsafe { self.at_floor(best, candidate) });
                }
            }
            // SAFETY: the candidate is linked. Every match reaches the schedule's end marker, so
            // the search has returned before it could step past that.
            (candidate, good) = unsafe { (self.chains.previous(candidate), good.next()) };
            if !self.is_in_reach(candidate) {
                return best;
            }
        }
    }

    #[inline(always)]
    fn is_in_reach(&self, candidate: isize) -> bool {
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
        (BLOCK + unsafe { match_len(self.simd, self.window, after, offset) }).min(MAX_MATCH)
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
            // Scanning a block costs about half as much as trying a candidate, so the scan pays
            // where the chain has had a candidate every two blocks.
            let dense = self.slot - candidate < (MIN_STEPS * 2 * BLOCK) as isize;
            let (floor, room) =
                (self.schedule.floor().len(), self.window.len() - self.slot as usize);
            // Below four bytes, a mere collision can reach the floor and end the search.
            if !TAIL && dense && floor >= STOCK_KEY && room >= floor + BLOCK {
                return self.scan(best, candidate);
            }
            while !best.reaches(self.schedule.floor()) {
                candidate = self.chains.previous(candidate);
                if !self.is_in_reach(candidate) {
                    break;
                }
                best = best.or(self.len_at(candidate), candidate);
            }
        }
        best
    }

    /// Searches the slots before `candidate` a block at a time, without the chain.
    ///
    /// The result is the same. Every match of four bytes is on the chain, since equal bytes have
    /// equal hashes, and no candidate on it matches in exactly three. Once the good length has
    /// stopped falling, a candidate that is no longer than `best` changes nothing.
    ///
    /// # Safety
    ///
    /// As for [`Self::at_floor`], outside the tail, with `best` below the floor, a floor of four
    /// bytes or more, and a block more than that of input left.
    #[inline(always)]
    unsafe fn scan(&self, mut best: Best, candidate: isize) -> Best {
        let slot = self.slot as usize;
        let (oldest, mut end) = (slot.saturating_sub(REACH - 1), candidate as usize);
        while !best.reaches(self.schedule.floor()) {
            let than = best.len().max(STOCK_KEY - 1);
            // SAFETY: the caller's promise, and `best` is still below the floor.
            let found = unsafe { newest_longer(self.simd, self.window, slot, than, oldest..end) };
            let Some(found) = found else { break };
            end = slot - found.offset;
            best = best.or(found.len, end as isize);
        }
        best
    }
}
