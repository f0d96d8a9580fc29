//! The search at one position: the match that PostgreSQL's walk of the chain would end with.

use super::best::Best;
use super::history::{Chains, REACH};
use super::input::Input;
use super::schedule::{Good, MIN_STEPS, Schedule};
use crate::encode::compare::{equal_mask_64, match_len};
use crate::encode::scan::newest_longer;
use crate::format::MAX_MATCH;
use crate::hint::{cold, opaque};
use crate::simd::{BLOCK, STOCK_KEY, Simd, outlined};
use core::ptr;

/// The candidates that [`Search::run`] tries before it looks for a shortcut.
const FIRST_STEPS: usize = 4;
const _: () = assert!(FIRST_STEPS < MIN_STEPS, "a shortcut would see the end marker");
/// A chain that has gone back less than this far by then is likely to be a long one.
const LONG_WALK: isize = 128 * FIRST_STEPS as isize;
/// Cutting such a chain short saves about as much as this many attempts cost.
const REWARD: isize = 3;
/// The candidates of its own chain after which a shortcut is given up.
const MAX_RIVALS: usize = 16;

/// What the searches of one stretch share.
#[derive(Clone, Copy)]
pub(super) struct Finder<'a, S> {
    pub simd: S,
    pub input: &'a Input<'a>,
    pub chains: Chains<'a>,
    pub schedule: &'a Schedule,
    /// The input from slot 0 on.
    pub window: &'a [u8],
}

impl<'a, S> Finder<'a, S> {
    /// The search at `slot`, before its first candidate.
    ///
    /// # Safety
    ///
    /// The slot is in the stretch, and `candidate` is its link and in reach. `TAIL` is true if the
    /// slot is in the input's tail.
    #[inline(always)]
    pub unsafe fn search<const TAIL: bool>(
        self,
        slot: usize,
        candidate: isize,
    ) -> Search<'a, S, TAIL> {
        let (slot, good) = (slot as isize, self.schedule.first());
        Search { finder: self, slot, candidate, good, best: Best::NONE }
    }
}

/// A search under way. `TAIL` says that less than a block of input may be left at its slot.
#[derive(Clone, Copy)]
pub(super) struct Search<'a, S, const TAIL: bool> {
    finder: Finder<'a, S>,
    slot: isize,
    /// The candidate to try next, and its good length.
    candidate: isize,
    good: Good<'a>,
    best: Best,
}

impl<S: Simd> Search<'_, S, false> {
    /// Whether the next candidate is the last, and has another key.
    ///
    /// # Safety
    ///
    /// No step has returned a result, so that the candidate is in reach.
    #[inline(always)]
    pub unsafe fn is_lone_collision(&self) -> bool {
        let Finder { chains, window, .. } = self.finder;
        // SAFETY: both slots are before the tail.
        let key = |slot| unsafe { *window.as_ptr().offset(slot).cast::<[u8; STOCK_KEY]>() };
        // SAFETY: the candidate is in reach, and so is linked.
        let is_last = !self.is_in_reach(unsafe { chains.previous(self.candidate) });
        is_last & (key(self.slot) != key(self.candidate))
    }
}

impl<S: Simd, const TAIL: bool> Search<'_, S, TAIL> {
    #[inline(always)]
    pub fn slot(&self) -> usize {
        self.slot as usize
    }

    /// The whole search. `credit` goes up if a shortcut saves a long walk, and down if one is tried
    /// and does not.
    ///
    /// # Safety
    ///
    /// It has taken no step.
    #[inline(always)]
    pub unsafe fn run(mut self, credit: &mut isize) -> Best {
        // SAFETY: no step follows one that returns a result.
        unsafe {
            for _ in 0..FIRST_STEPS {
                if let Some(best) = self.step() {
                    return best;
                }
            }
            *credit -= 1;
            if let Some(best) = self.shortcut(self.good.length(), self.candidate) {
                *credit += REWARD * isize::from(self.slot - self.candidate < LONG_WALK);
                return best;
            }
            self.walk()
        }
    }

    /// The rest of the search, with no shortcut.
    ///
    /// # Safety
    ///
    /// No step has returned a result.
    #[inline(always)]
    pub unsafe fn walk(mut self) -> Best {
        loop {
            // SAFETY: the caller's promise, and the first result ends the loop.
            if let Some(best) = unsafe { self.step() } {
                return best;
            }
        }
    }

    /// Tries one candidate, and returns the search's result if that is the last.
    ///
    /// # Safety
    ///
    /// No earlier step has returned a result.
    #[inline(always)]
    pub unsafe fn step(&mut self) -> Option<Best> {
        let Finder { simd, chains, schedule, .. } = self.finder;
        // SAFETY: a candidate in reach is an earlier slot.
        let len = unsafe { self.prefix(self.candidate) };
        self.best = self.best.or(len, self.candidate);
        // One test stands for both rare cases: a whole block, and a good enough match.
        if self.best.reaches(self.good.capped()) {
            cold();
            if len == BLOCK {
                // SAFETY: the whole block agrees.
                self.best = self.best.or(unsafe { self.extend(self.candidate) }, self.candidate);
            }
            if self.best.reaches(self.good.length()) {
                if self.best.reaches(schedule.floor()) {
                    return Some(self.best);
                }
                // Only the schedule's end marker is below its floor.
                cold();
                let search = *self;
                // SAFETY: the candidate is in reach, and has been tried.
                return Some(outlined!(simd, move unsafe { search.at_floor() }));
            }
        }
        // SAFETY: the candidate is linked. Every match reaches the schedule's end marker, so the
        // search is over before it could step past that.
        (self.candidate, self.good) =
            unsafe { (chains.previous(self.candidate), self.good.next()) };
        (!self.is_in_reach(self.candidate)).then_some(self.best)
    }

    #[inline(always)]
    fn is_in_reach(&self, candidate: isize) -> bool {
        candidate > self.slot - REACH as isize
    }

    /// The bytes from the slot to the end of the input.
    #[inline(always)]
    fn room(&self) -> usize {
        self.finder.window.len() - self.slot as usize
    }

    /// The length of the match with `candidate`, up to a block.
    ///
    /// # Safety
    ///
    /// `0 <= candidate < self.slot`.
    #[inline(always)]
    unsafe fn prefix(&self, candidate: isize) -> usize {
        let Finder { simd, input, window, .. } = self.finder;
        let (slot, candidate) = (self.slot as usize, candidate as usize);
        // SAFETY: outside the tail a block is readable at the slot, and so at each earlier one.
        unsafe {
            if TAIL {
                let base = input.bytes.len() - window.len();
                let (here, there) = (input.block(base + slot), input.block(base + candidate));
                simd.common_prefix(here, there).min(self.room())
            } else {
                simd.common_prefix(window.as_ptr().add(slot), window.as_ptr().add(candidate))
            }
        }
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

    /// The length of the match with `candidate`.
    ///
    /// # Safety
    ///
    /// Its prefix is a whole block.
    #[inline(always)]
    unsafe fn extend(&self, candidate: isize) -> usize {
        let Finder { simd, window, .. } = self.finder;
        // Or the compiler would prepare for this rare case at the start of every search.
        let offset = opaque(ptr::without_provenance((self.slot - candidate) as usize)).addr();
        let (at, mut len) = (candidate as usize + offset, BLOCK);
        // SAFETY: the first `len` bytes agree, and so are input. The next are checked to be.
        unsafe {
            // Most end within two more blocks, and nothing predicts in which.
            if at + 3 * BLOCK <= window.len() {
                let here = window.as_ptr().add(at + BLOCK);
                match equal_mask_64(simd, here, here.sub(offset)) {
                    u64::MAX => len = 3 * BLOCK,
                    equal => return len + equal.trailing_ones() as usize,
                }
            }
            (len + match_len(simd, window, at + len, offset)).min(MAX_MATCH)
        }
    }

    /// The search's result, if a shorter chain can tell it.
    ///
    /// A *rival*, which might beat the best match, must agree in the four bytes that end one byte
    /// after it. So their chain leads to every rival, and it is often short or empty, since a match
    /// tends to end where the data has something new. It is walked only if its first rival is
    /// before the slot `before`.
    ///
    /// PostgreSQL is sure to get to a rival while its best is below the floor, and to stop at one
    /// that reaches `good`. In between, that depends on how many candidates it has tried by then,
    /// which this chain does not show.
    #[inline(always)]
    fn shortcut(&self, good: Best, before: isize) -> Option<Best> {
        let (Finder { chains, schedule, .. }, mut best) = (self.finder, self.best);
        if TAIL && best.len() == self.room() {
            return Some(best);
        }
        if !(STOCK_KEY..BLOCK).contains(&best.len()) {
            return None;
        }
        let skip = (best.len() + 1 - STOCK_KEY) as isize;
        // SAFETY: the slot is in the stretch or before it, and the block after that is linked.
        let previous = |slot: isize| unsafe { chains.previous(slot + skip) - skip };
        let mut rival = previous(self.slot);
        if rival >= before {
            return None;
        }
        for _ in 0..MAX_RIVALS {
            if rival < 0 || !self.is_in_reach(rival) {
                return Some(best);
            }
            // SAFETY: a link leads to an earlier slot.
            let len = unsafe { self.prefix(rival) };
            if len > best.len() {
                if len == BLOCK || best.reaches(schedule.floor()) {
                    break;
                }
                best = Best::new(len, rival);
                if best.reaches(good) {
                    return Some(best);
                }
            }
            rival = previous(rival);
        }
        None
    }

    /// Goes on after the candidate, now that the good length no longer falls.
    ///
    /// # Safety
    ///
    /// The candidate is in reach and has been tried, and the best match is below the floor.
    #[inline(always)]
    unsafe fn at_floor(mut self) -> Best {
        let (Finder { chains, window, .. }, floor) = (self.finder, self.finder.schedule.floor());
        if let Some(best) = self.shortcut(floor, self.slot) {
            return best;
        }
        let enough = floor.len().min(self.room());
        // Scanning a block costs about half as much as trying a candidate, so the scan pays where
        // the chain has had a candidate every two blocks.
        let dense = self.slot - self.candidate < (MIN_STEPS * 2 * BLOCK) as isize;
        // SAFETY: a link in reach is a linked slot.
        unsafe {
            // Below four bytes, a mere collision can be enough to end the search.
            if dense && enough >= STOCK_KEY && window.len() >= enough + BLOCK {
                return self.scan(enough);
            }
            while self.best.len() < enough {
                self.candidate = chains.previous(self.candidate);
                if !self.is_in_reach(self.candidate) {
                    break;
                }
                self.best = self.best.or(self.len_at(self.candidate), self.candidate);
            }
        }
        self.best
    }

    /// Searches the slots before the candidate a block at a time, without the chain, up to a match
    /// of `enough` bytes.
    ///
    /// The result is the same. Every match of four bytes is on the chain, since equal bytes have
    /// equal hashes, and no candidate on it matches in exactly three. Once the good length has
    /// stopped falling, a candidate that is no longer than the best changes nothing.
    ///
    /// # Safety
    ///
    /// The candidate is in reach. `enough` is four or more, and at most the room. The window is a
    /// block longer than it.
    #[inline(always)]
    unsafe fn scan(&self, enough: usize) -> Best {
        let (Finder { simd, window, .. }, slot) = (self.finder, self.slot as usize);
        let (oldest, mut end) = (slot.saturating_sub(REACH - 1), self.candidate as usize);
        let mut best = self.best;
        while best.len() < enough {
            let than = best.len().max(STOCK_KEY - 1);
            // SAFETY: the caller's promise, and `than < enough`.
            let found = unsafe { newest_longer(simd, window, slot, than, oldest..end) };
            let Some(found) = found else { break };
            end = slot - found.offset;
            best = Best::new(found.len, end as isize);
        }
        best
    }
}
