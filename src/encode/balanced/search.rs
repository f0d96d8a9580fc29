//! The forward, greedy half of the parse: the best of a few candidates at one position.

use super::Links;
use crate::encode::compare::match_len;
use crate::encode::emit::Match;
use crate::format::{MAX_MATCH, MAX_OFFSET, MIN_MATCH};
use crate::simd::{BLOCK, Simd};
use crate::strategy::Limits;
use core::hint::select_unpredictable;

/// The size of [`Search::starts`]. A window holds about 400 matches.
const STARTS_BITS: u32 = 10;
/// The length of chain that is walked where the three candidates cannot be tried side by side.
const DEPTH: usize = 4;

/// The offsets to try at one position, in order. They may repeat.
pub(super) type Candidates = [usize; 3];

/// What the search keeps from one position to the next.
pub(super) struct Search<'a> {
    src: &'a [u8],
    /// Where the last search with each hash of six bytes was made.
    starts: [u32; 1 << STARTS_BITS],
    /// The strategy's length that ends the search after the first candidate, and after the second.
    good: [usize; 2],
    good_drop: usize,
    /// The lengths of all matches so far, ORed together.
    pub lengths_seen: usize,
}

impl<'a> Search<'a> {
    #[inline(always)]
    pub fn new(src: &'a [u8], limits: &Limits) -> Self {
        let good = limits.good_match;
        Self {
            src,
            starts: [0; _],
            good: [good, good - good * limits.good_drop / 100],
            good_drop: limits.good_drop,
            lengths_seen: 0,
        }
    }

    /// The best match among the last [`DEPTH`] positions with the key at `at`, anywhere in the
    /// input.
    ///
    /// # Safety
    ///
    /// `at` has a link, and all input before its stretch was linked.
    #[inline(always)]
    pub unsafe fn walk<S: Simd>(&self, simd: S, links: &Links<'_>, at: usize) -> Match {
        let (mut best, mut offset, mut good) = (Match::default(), 0, self.good[0]);
        for _ in 0..DEPTH {
            // SAFETY: `at - offset` is in the window, and no link leads before the input.
            let further = unsafe { links.offset(at - offset) };
            offset += further;
            if further == 0 || offset > MAX_OFFSET {
                break;
            }
            // SAFETY: as above.
            let len = unsafe { match_len(simd, self.src, at, offset) };
            best = select_unpredictable(len > best.len, Match { offset, len }, best);
            if best.len >= good {
                break;
            }
            good -= good * self.good_drop / 100;
        }
        best
    }

    /// The candidates at `at`. The first stands in for any that is out of reach.
    ///
    /// # Safety
    ///
    /// As for [`Self::walk`], a block is readable at `src[at]`, and `at` is past every earlier
    /// search.
    #[inline(always)]
    pub unsafe fn candidates(&mut self, links: &Links<'_>, at: usize) -> Candidates {
        // Shifted, so that the last two of the eight bytes fall out of the product.
        const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15 << 16;
        // SAFETY: the caller's promise.
        let ((first, second), word) =
            unsafe { (links.two_offsets(at), *self.src.as_ptr().add(at).cast()) };
        let hash = u64::from_le_bytes(word).wrapping_mul(MULTIPLIER) >> (64 - STARTS_BITS);
        let third = at - core::mem::replace(&mut self.starts[hash as usize], at as u32) as usize;
        [first, second, select_unpredictable(third <= MAX_OFFSET, third, first)]
    }

    /// How far each candidate agrees with the block at `at`.
    ///
    /// # Safety
    ///
    /// A block is readable at `src[at]`, and no candidate exceeds `at`.
    #[inline(always)]
    pub unsafe fn first_blocks<S: Simd>(
        &self,
        simd: S,
        at: usize,
        [a, b, c]: Candidates,
    ) -> [usize; 3] {
        // SAFETY: the caller's promise.
        unsafe {
            let here = self.src.as_ptr().add(at);
            [
                simd.common_prefix(here, here.sub(a)),
                simd.common_prefix(here, here.sub(b)),
                simd.common_prefix(here, here.sub(c)),
            ]
        }
    }

    /// Whether `len`, the longest of [`Self::first_blocks`], is the result: it is a match, it ends
    /// within the block, and no candidate was good enough to end the search before the last.
    #[inline(always)]
    pub fn is_settled(&self, len: usize) -> bool {
        len.wrapping_sub(MIN_MATCH) < self.good[1].clamp(MIN_MATCH, BLOCK) - MIN_MATCH
    }

    /// The candidates' whole lengths, from their `lens` within the first block. They are extended
    /// side by side, so that there is one loop exit to mispredict and not three. `None` if that
    /// runs into the end of the input.
    ///
    /// # Safety
    ///
    /// As for [`Self::first_blocks`].
    #[inline(always)]
    pub unsafe fn extend<S: Simd>(
        &self,
        simd: S,
        at: usize,
        candidates: Candidates,
        mut lens: [usize; 3],
    ) -> Option<[usize; 3]> {
        let mut done = BLOCK;
        // SAFETY: the room for each further block is checked.
        unsafe {
            while done < MAX_MATCH && lens[0].max(lens[1]).max(lens[2]) == done {
                if at + done + BLOCK > self.src.len() {
                    return None;
                }
                for (len, more) in
                    lens.iter_mut().zip(self.first_blocks(simd, at + done, candidates))
                {
                    *len += select_unpredictable(*len == done, more, 0);
                }
                done += BLOCK;
            }
        }
        Some(lens)
    }

    /// The longest match among the candidates that the strategy lets the search get to.
    #[inline(always)]
    pub fn first_good(&self, candidates: Candidates, lens: [usize; 3]) -> Match {
        let [a, b, c] = [lens[0].min(MAX_MATCH), lens[1].min(MAX_MATCH), lens[2].min(MAX_MATCH)];
        // `good[1]` can be below a match's least length, and a collision must not end the search.
        let b = select_unpredictable(a >= self.good[0], 0, b);
        let c = select_unpredictable(a.max(b) >= self.good[1].max(MIN_MATCH), 0, c);
        longest(candidates, [a, b, c])
    }
}

/// The first of the longest.
#[inline(always)]
pub(super) fn longest(candidates: Candidates, lens: [usize; 3]) -> Match {
    let mut best = Match { offset: candidates[0], len: lens[0] };
    for i in 1..3 {
        best.offset = select_unpredictable(lens[i] > best.len, candidates[i], best.offset);
        best.len = best.len.max(lens[i]);
    }
    best
}
