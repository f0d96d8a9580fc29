//! The parse of one stretch. Each match is found, grown backwards, and then held back while the one
//! before it is written.

use super::Links;
use super::pending::{Pending, reach_back};
use super::search::{Search, longest};
use crate::encode::compare::tail_start;
use crate::encode::emit::{Emitter, Match, Refused};
use crate::format::{MAX_MATCH, MIN_MATCH};
use crate::simd::{BLOCK, Simd};

/// The parts of the level, all at work on `src`.
pub(super) struct Parser<'p, 'a, S> {
    pub simd: S,
    pub src: &'a [u8],
    pub links: &'p Links<'a>,
    pub search: &'p mut Search<'a>,
    pub pending: &'p mut Pending,
    pub emitter: &'p mut Emitter<'a>,
}

/// What the search at one position came to.
enum Outcome {
    Match {
        best: Match,
        /// The next position after the match that has a link.
        next: usize,
        /// How far the match may grow backwards.
        growth: usize,
    },
    /// The links were hash collisions.
    Nothing,
    /// A candidate agrees up to the input's tail, where only [`Search::walk`] can measure it.
    ReachesTail,
}

impl<S: Simd> Parser<'_, '_, S> {
    /// Takes every match that starts in the linked stretch from `at` on.
    ///
    /// # Safety
    ///
    /// `at` has a link or is past the stretch, all input before the stretch was linked, and a match
    /// at `at` may replace the pending one.
    #[inline(always)]
    pub unsafe fn parse_stretch(&mut self, mut at: usize) -> Result<(), Refused> {
        let end = self.links.end().min(tail_start(self.src));
        loop {
            // The common case, in a loop with no call in it.
            while at < end && self.emitter.takes_short(self.pending.at - self.pending.from) {
                // SAFETY: `at` has a link and is before the tail, and the emitter has room.
                at = unsafe {
                    match self.find(at) {
                        Outcome::Match { best, next, growth } => {
                            let back = reach_back(self.simd, self.src, at, best.offset, growth);
                            self.hold(at - back, at + best.len, best.offset);
                            next
                        }
                        Outcome::Nothing => self.links.next(at + 1),
                        Outcome::ReachesTail => break,
                    }
                };
            }
            if at >= self.links.end() {
                return Ok(());
            }
            // SAFETY: `at` has a link.
            at = unsafe { self.step_anywhere(at)? };
        }
    }

    /// Tries the three candidates at `at` side by side.
    ///
    /// # Safety
    ///
    /// As for [`Self::parse_stretch`], and `at` is in the stretch and before the tail.
    #[inline(always)]
    unsafe fn find(&mut self, at: usize) -> Outcome {
        let (simd, links, search) = (self.simd, self.links, &mut *self.search);
        // SAFETY: the caller's promise. No candidate reaches before the input.
        let (ahead, candidates, lens) = unsafe {
            let candidates = search.candidates(links, at);
            (links.ahead(at), candidates, search.first_blocks(simd, at, candidates))
        };
        let mut best = longest(candidates, lens);
        let (next, growth) = if search.is_settled(best.len) {
            (links.next_after(ahead, at, best.len), BLOCK)
        } else {
            // SAFETY: as above.
            let Some(lens) = (unsafe { search.extend(simd, at, candidates, lens) }) else {
                return Outcome::ReachesTail;
            };
            best = search.first_good(candidates, lens);
            if best.len < MIN_MATCH {
                return Outcome::Nothing;
            }
            (links.next(at + best.len), BLOCK.min(MAX_MATCH - best.len))
        };
        search.lengths_seen |= best.len;
        Outcome::Match { best, next, growth }
    }

    /// Makes a match the pending one, and writes the last unless the new one swallows it.
    ///
    /// # Safety
    ///
    /// The pending match starts before the tail, and the emitter takes its literals as short.
    #[inline(always)]
    unsafe fn hold(&mut self, earliest: usize, end: usize, offset: usize) {
        let (keep, old) = self.pending.replace(earliest, end, offset);
        // SAFETY: the caller's promise.
        unsafe {
            let literals = self.src.as_ptr().add(old.from);
            self.emitter.short_sequence_if(keep, literals, old.at - old.from, old.as_match());
        }
    }

    /// The same steps with every check, for the input's tail, a long run of literals or a full
    /// stage. Returns the next position with a link.
    ///
    /// # Safety
    ///
    /// As for [`Self::parse_stretch`], and `at` is in the stretch.
    #[inline(always)]
    unsafe fn step_anywhere(&mut self, at: usize) -> Result<usize, Refused> {
        let (simd, src) = (self.simd, self.src);
        // SAFETY: the caller's promise.
        let best = unsafe { self.search.walk(simd, self.links, at) };
        if best.len < MIN_MATCH {
            return Ok(self.links.next(at + 1));
        }
        self.search.lengths_seen |= best.len;
        let mut back = 0;
        if at < tail_start(src) {
            // SAFETY: a block is readable at `at`, and the match's offset is at most `at`.
            back =
                unsafe { reach_back(simd, src, at, best.offset, BLOCK.min(MAX_MATCH - best.len)) };
        }
        if let (true, old) = self.pending.replace(at - back, at + best.len, best.offset) {
            // SAFETY: a match that is kept was found in `src`, after its literals.
            unsafe { self.emitter.sequence(src, old.from, old.at, old.as_match())? };
        }
        Ok(self.links.next(at + best.len))
    }
}
