//! Finds the repeat that reaches furthest back from a byte.
//!
//! Candidates come from a chain on the three bytes that end with that byte. It has just broken a
//! match, so they tend to be rare ones, even beside a run.

use super::Repeat;
use super::sieve::{Rows, Sieve, Sift};
use crate::format::{MAX_MATCH, MAX_OFFSET, MIN_MATCH};
use crate::simd::{BLOCK, Simd};
use core::mem::MaybeUninit;
use core::ops::Range;

pub(super) const MAX_BUCKETS: usize = 8192;
/// The links are a ring, which holds the window and a stretch.
pub(super) const MAX_LINKS: usize = 8192;
/// The positions that are linked in one go.
const STRETCH: usize = 512;
/// Entries are positions plus this, so that zero is out of every position's reach.
const BIAS: usize = MAX_LINKS;

/// The sieve costs about as much as this many candidates.
const LONG_CHAIN: usize = 64;
/// The rest of a chain is estimated each time that this many candidates have been tried.
const SAMPLE: usize = 16;
/// Of the block that measures a candidate, the bytes that lie after the one searched for.
const AHEAD: usize = 8;
const BEHIND: usize = BLOCK - AHEAD;

/// A candidate's merit: how far back it agrees, then how far ahead, then its offset.
#[derive(Clone, Copy)]
struct Merit(usize);

impl Merit {
    #[inline(always)]
    fn or(self, back: usize, ahead: usize, offset: usize) -> Self {
        Self(self.0.max(back << 21 | ahead << 12 | offset))
    }

    #[inline(always)]
    fn back(self) -> usize {
        self.0 >> 21
    }

    #[inline(always)]
    fn offset(self) -> usize {
        self.0 & MAX_OFFSET
    }
}

pub(super) struct Finder<'a> {
    src: &'a [u8],
    /// For each bucket, its newest position.
    heads: &'a mut [u32],
    /// For each position, the one before it in its bucket.
    links: &'a mut [u32],
    /// The first position that is not linked.
    linked: usize,
    sieve: Option<Sieve<'a>>,
}

impl<'a> Finder<'a> {
    /// A finder that has linked nothing.
    ///
    /// # Safety
    ///
    /// The tables are a fresh [`Workspace`](super::Workspace)'s: zeroed, with lengths that are
    /// powers of two, and at least two heads.
    #[inline(always)]
    pub unsafe fn new(
        src: &'a [u8],
        heads: &'a mut [u32],
        links: &'a mut [u32],
        rows: Option<&'a mut MaybeUninit<Rows>>,
    ) -> Self {
        Self { src, heads, links, linked: MIN_MATCH - 1, sieve: rows.map(Sieve::new) }
    }

    /// The repeat within `bounds` that covers `at` and starts earliest, or a whole tag before.
    /// `None` if no match ends with that byte. `at` rises from call to call.
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, at: usize, bounds: Range<usize>) -> Option<Repeat> {
        let limit = MAX_MATCH.min(at + 1 - bounds.start);
        if limit < MIN_MATCH || at >= self.src.len() {
            return None;
        }
        if at >= self.linked {
            self.link_through(at);
        }
        // SAFETY: `at` is in the input.
        let best = unsafe { self.best(simd, at, limit) };
        if best.back() < MIN_MATCH {
            return None;
        }
        let (src, offset) = (self.src.get(..bounds.end)?, best.offset());
        let mut end = at + 1;
        while end < src.len() {
            // SAFETY: the candidate is an earlier position.
            let more = unsafe { simd.match_len(src, end, offset) };
            end += more;
            if more < MAX_MATCH {
                break;
            }
        }
        Some(Repeat { start: at + 1 - best.back().min(limit), end, offset })
    }

    /// The best candidate for `at`. One that agrees for `limit` bytes back is as good as any.
    ///
    /// # Safety
    ///
    /// `at` is in the input.
    #[inline(always)]
    unsafe fn best<S: Simd>(&mut self, simd: S, at: usize, limit: usize) -> Merit {
        let (src, mut best, mut seen) = (self.src, Merit(0), 0);
        // The offsets at which one block covers the bytes on both sides.
        let roomy = if at + AHEAD < src.len() {
            MAX_OFFSET.min((at + 1).saturating_sub(BEHIND))
        } else {
            0
        };
        let mut entry = self.link(at);
        // SAFETY: a link in reach is an earlier position, as are the sieve's offsets.
        unsafe {
            while at + BIAS - entry <= roomy {
                best = glance(simd, src, at, at + BIAS - entry, best);
                (entry, seen) = (self.link(entry), seen + 1);
                if seen % SAMPLE == 0
                    && let offset @ ..=MAX_OFFSET = at + BIAS - entry
                    && seen * (at.min(MAX_OFFSET) - offset) > LONG_CHAIN * offset
                    && let Some(sieve) = &mut self.sieve
                {
                    for offset in simd.run(Sift { sieve, src, at, limit }) {
                        if (1..=at).contains(&offset) {
                            best = measure(simd, src, at, offset, best);
                        }
                    }
                    return best;
                }
            }
            while at + BIAS - entry <= MAX_OFFSET {
                best = measure(simd, src, at, at + BIAS - entry, best);
                entry = self.link(entry);
            }
        }
        best
    }

    /// The entry before a position's, or an entry's: the bias is a whole turn of the ring.
    #[inline(always)]
    fn link(&self, position: usize) -> usize {
        // SAFETY: the length is a power of two.
        unsafe { *self.links.get_unchecked(position & (self.links.len() - 1)) as usize }
    }

    /// Links what is in reach of `at`, and a stretch from there on.
    #[inline(always)]
    fn link_through(&mut self, at: usize) {
        let from = self.linked.max(at.saturating_sub(MAX_OFFSET));
        self.linked = self.src.len().min(at + STRETCH);
        let shift = u32::BITS - self.heads.len().trailing_zeros();
        let bytes = self.src.get(from - 2..self.linked).unwrap_or_default();
        let [first, second, rest @ ..] = bytes else { return };
        let mut key = u32::from(*first) << 16 | u32::from(*second) << 24;
        for (position, &byte) in (from..).zip(rest) {
            key = key >> 8 | u32::from(byte) << 24;
            let bucket = (key >> 8).wrapping_mul(0x9e37_79b1) >> shift;
            // SAFETY: both lengths are powers of two, and `bucket` has as many bits as `heads`.
            unsafe {
                let head = self.heads.get_unchecked_mut(bucket as usize);
                let link = self.links.get_unchecked_mut(position & (self.links.len() - 1));
                *link = core::mem::replace(head, (position + BIAS) as u32);
            }
        }
    }
}

/// As [`measure`], but mostly in one comparison. How far ahead a candidate agrees only breaks ties,
/// which saves searches, so a few bytes of that will do.
///
/// # Safety
///
/// `offset + BEHIND <= at + 1` and `at + AHEAD < src.len()`.
#[inline(always)]
unsafe fn glance<S: Simd>(simd: S, src: &[u8], at: usize, offset: usize, best: Merit) -> Merit {
    // SAFETY: the caller's promise.
    unsafe {
        let here = src.as_ptr().add(at + 1 - BEHIND);
        let equal = simd.equal_mask(here, here.sub(offset));
        match (equal << AHEAD).leading_ones() as usize {
            BEHIND => measure(simd, src, at, offset, best),
            back => best.or(back, (equal >> BEHIND).trailing_ones() as usize, offset),
        }
    }
}

/// The better of `best` and the candidate `offset` before `at`.
///
/// # Safety
///
/// `offset <= at < src.len()`.
#[inline(always)]
unsafe fn measure<S: Simd>(simd: S, src: &[u8], at: usize, offset: usize, best: Merit) -> Merit {
    // The bytes that there are up to the candidate's, and that one.
    let room = at + 1 - offset;
    // SAFETY: each read backwards is checked against `room`.
    unsafe {
        let here = src.as_ptr().add(at + 1);
        let there = here.sub(offset);
        let (limit, mut back) = (room.min(MAX_MATCH), 0);
        while back < limit && back + BLOCK <= room {
            let equal = simd.equal_mask(here.sub(back + BLOCK), there.sub(back + BLOCK));
            if equal != u32::MAX {
                back += equal.leading_ones() as usize;
                break;
            }
            back += BLOCK;
        }
        while back < limit && *here.sub(back + 1) == *there.sub(back + 1) {
            back += 1;
        }
        if back < best.back() {
            return best;
        }
        best.or(back.min(limit), simd.match_len(src, at + 1, offset), offset)
    }
}
