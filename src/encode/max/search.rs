//! Measures the candidates for one byte, and keeps the best.

use super::Repeat;
use super::chains::Chain;
use crate::encode::compare::{match_len, match_len_backwards};
use crate::format::{MAX_MATCH, MAX_OFFSET, MIN_MATCH};
use crate::simd::{BLOCK, Simd};

/// The rest of a chain is estimated each time that this many candidates have been tried.
const SAMPLE: usize = 4;
/// A copy from nearer than this makes a decoder wait for the bytes that it has just written.
const NEAR: usize = 256;
/// The most candidates that are tried in the hope of one that is as good and not so near.
const MAX_TIES: usize = 32;

/// How good a candidate is, in one word: how far back it agrees, then how far ahead, then its
/// offset. Agreeing further ahead only saves searches, so a block of that will do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(u32);

impl Rank {
    #[inline(always)]
    fn new(back: usize, ahead: usize, offset: usize) -> Self {
        Self((back << 18 | ahead << 12 | offset) as u32)
    }

    #[inline(always)]
    pub fn back(self) -> usize {
        self.0 as usize >> 18
    }

    #[inline(always)]
    fn ahead(self) -> usize {
        self.0 as usize >> 12 & 63
    }

    #[inline(always)]
    fn offset(self) -> usize {
        self.0 as usize & MAX_OFFSET
    }
}

/// A search for the match that ends with `src[at]` and reaches furthest back.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    src: &'a [u8],
    at: usize,
    /// A candidate that agrees for this many bytes is as good as any.
    limit: usize,
    pub best: Rank,
}

impl<'a> Search<'a> {
    /// A search for a match that starts no sooner than `earliest`.
    ///
    /// # Safety
    ///
    /// `earliest <= at < src.len()`.
    #[inline(always)]
    pub unsafe fn new(src: &'a [u8], earliest: usize, at: usize) -> Self {
        Self { src, at, limit: MAX_MATCH.min(at + 1 - earliest), best: Rank(0) }
    }

    #[inline(always)]
    pub fn src(&self) -> &'a [u8] {
        self.src
    }

    #[inline(always)]
    pub fn at(&self) -> usize {
        self.at
    }

    /// Where the best candidate stops agreeing. A better one agrees from there through `at`.
    /// `None` if none can be better.
    #[inline(always)]
    pub fn byte_to_beat(&self) -> Option<usize> {
        (self.best.back() < self.limit).then(|| self.at - self.best.back())
    }

    /// Tries the candidates of `chain`. Returns false, and gives up, once more than `patience` of
    /// them seem to be left.
    #[inline(always)]
    pub fn walk<S: Simd>(&mut self, simd: S, mut chain: Chain<'_>, patience: usize) -> bool {
        let (reach, mut seen) = (self.block_reach(), 0);
        while chain.offset() <= reach {
            // SAFETY: the offset is in reach, and no chain has an offset of 0.
            unsafe {
                self.consider_in_blocks(simd, chain.offset());
                chain.advance();
            }
            seen += 1;
            if seen % SAMPLE == 0 {
                if self.byte_to_beat().is_none() {
                    if self.best.offset() >= NEAR || seen >= MAX_TIES {
                        return true;
                    }
                } else if seen * reach > (seen + patience) * chain.offset() {
                    return false;
                }
            }
        }
        while chain.offset() <= MAX_OFFSET {
            self.consider(simd, chain.offset());
            // SAFETY: the chain has not ended.
            unsafe { chain.advance() };
        }
        true
    }

    /// The greatest offset whose candidate ends a whole block of the input.
    #[inline(always)]
    fn block_reach(&self) -> usize {
        MAX_OFFSET.min((self.at + 1).saturating_sub(BLOCK))
    }

    /// Tries the candidate at `offset`, if the input has one there.
    #[inline(always)]
    pub fn consider<S: Simd>(&mut self, simd: S, offset: usize) {
        let Self { src, at, .. } = *self;
        // SAFETY: each branch checks what it needs, and `at` is in the input.
        unsafe {
            if (1..=self.block_reach()).contains(&offset) {
                self.consider_in_blocks(simd, offset);
            } else if (1..=at.min(MAX_OFFSET)).contains(&offset) {
                let back = match_len_backwards(simd, src, at + 1, offset);
                let ahead = match_len(simd, src, at + 1, offset).min(BLOCK);
                self.best = self.best.max(Rank::new(back, ahead, offset));
            }
        }
    }

    /// [`Self::consider`] by one block on each side, and with no branch unless all of the one
    /// behind agrees.
    ///
    /// # Safety
    ///
    /// `offset` is from 1 to [`Self::block_reach`].
    #[inline(always)]
    unsafe fn consider_in_blocks<S: Simd>(&mut self, simd: S, offset: usize) {
        let (src, next) = (self.src, self.at + 1);
        // Near the input's end, the block ahead starts early.
        let early = (next + BLOCK).saturating_sub(src.len());
        // SAFETY: both blocks are in the input, and start at least `offset` into it.
        let (behind, ahead) = unsafe {
            let (behind, ahead) = (src.as_ptr().add(next - BLOCK), src.as_ptr().add(next - early));
            (simd.equal_mask(behind, behind.sub(offset)), simd.equal_mask(ahead, ahead.sub(offset)))
        };
        let ahead = (u64::from(ahead) >> early).trailing_ones() as usize;
        let mut back = behind.leading_ones() as usize;
        if behind == u32::MAX && (ahead > self.best.ahead() || self.may_reach_further(offset)) {
            // SAFETY: the candidate is an earlier position.
            back = unsafe { match_len_backwards(simd, src, next, offset) };
        }
        self.best = self.best.max(Rank::new(back, ahead, offset));
    }

    /// Whether the candidate at `offset` has the byte that the best lacks.
    #[inline(always)]
    fn may_reach_further(&self, offset: usize) -> bool {
        self.byte_to_beat()
            .is_some_and(|at| self.src.get(at.wrapping_sub(offset)) == self.src.get(at))
    }

    /// The best candidate's repeat, as far as `end`. `None` if it is too short to be a match.
    #[inline(always)]
    pub fn repeat<S: Simd>(&self, simd: S, end: usize) -> Option<Repeat> {
        let (back, offset) = (self.best.back().min(self.limit), self.best.offset());
        if back < MIN_MATCH {
            return None;
        }
        let mut reached = self.at + 1 + self.best.ahead();
        if self.best.ahead() == BLOCK {
            while reached < end.min(self.src.len()) {
                // SAFETY: `reached` is in the input, after a match at this offset.
                let more = unsafe { match_len(simd, self.src, reached, offset) };
                reached += more;
                if more < MAX_MATCH {
                    break;
                }
            }
        }
        Some(Repeat { start: self.at + 1 - back, end: reached.min(end), offset })
    }
}
