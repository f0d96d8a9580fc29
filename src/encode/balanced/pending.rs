//! The backward half of the parse: each match grows towards the one before, and may swallow it.

use crate::encode::emit::{Emitter, Match, Refused};
use crate::format::MIN_MATCH;
use crate::simd::{BLOCK, Simd};
use core::hint::select_unpredictable;

/// The last match, held back until the next has grown towards it.
#[derive(Clone, Copy)]
pub(super) struct Pending {
    /// The first byte that is not yet written. From here to `at` are literals.
    pub from: usize,
    pub at: usize,
    pub end: usize,
    offset: usize,
}

impl Pending {
    /// A placeholder at the first match's position, which that match swallows.
    #[inline(always)]
    pub fn before(at: usize) -> Self {
        Self { from: 0, at, end: at + MIN_MATCH, offset: 1 }
    }

    /// Makes way for a match that ends at `end` and can start as early as `earliest`. Returns the
    /// match that was pending, and whether to write it: not if the new one leaves at most one byte
    /// of it, since a literal is cheaper than a tag.
    #[inline(always)]
    pub fn replace(&mut self, earliest: usize, end: usize, offset: usize) -> (bool, Self) {
        // The stream's first match must not move later, or it could miss `first_success_by`.
        let keep = earliest > self.at + usize::from(self.from != 0);
        let from = select_unpredictable(keep, self.end, self.from);
        (keep, core::mem::replace(self, Self { from, at: earliest.max(from), end, offset }))
    }

    /// Writes the pending match and the literals after it.
    ///
    /// # Safety
    ///
    /// The pending match lies in `src`.
    #[inline(always)]
    pub unsafe fn finish(self, mut emitter: Emitter<'_>, src: &[u8]) -> Result<usize, Refused> {
        // SAFETY: `from <= at`, and the caller's promise.
        unsafe { emitter.sequence(src, self.from, self.at, self.as_match())? };
        emitter.finish(src, self.end)
    }

    #[inline(always)]
    pub fn as_match(&self) -> Match {
        Match { offset: self.offset, len: self.end - self.at }
    }
}

/// How many of the bytes before `at`, up to `most`, repeat at `offset`.
///
/// # Safety
///
/// `offset <= at`, `most <= BLOCK`, and a block is readable at `src[at]`.
#[inline(always)]
pub(super) unsafe fn reach_back<S: Simd>(
    simd: S,
    src: &[u8],
    at: usize,
    offset: usize,
    most: usize,
) -> usize {
    let room = (at - offset).min(most);
    // SAFETY: both blocks start between `src[0]` and `src[at]`.
    let same = unsafe {
        let start = src.as_ptr().add(at - room);
        simd.equal_mask(start, start.sub(offset))
    };
    ((u64::from(same) << (BLOCK - room)) as u32).leading_ones() as usize
}
