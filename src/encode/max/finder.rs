//! Finds the repeat that reaches furthest back from a byte.
//!
//! Candidates come from a chain on the three bytes that end with that byte. The search runs only
//! where a match has just broken off, so those three bytes tend to be rare, even beside a run.

use super::Repeat;
use super::sieve::{Bitmaps, Sieve};
use crate::encode::compare::{match_len, match_len_backwards};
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
/// A candidate is compared in one block, of which this many bytes follow the one searched for.
const BYTES_AHEAD: usize = 8;
const BYTES_BEHIND: usize = BLOCK - BYTES_AHEAD;

/// How good a candidate is, in one word: how far back it agrees, then how far ahead, then its
/// offset.
#[derive(Clone, Copy)]
struct Rank(usize);

impl Rank {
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
        bitmaps: Option<&'a mut MaybeUninit<Bitmaps>>,
    ) -> Self {
        Self { src, heads, links, linked: MIN_MATCH - 1, sieve: bitmaps.map(Sieve::new) }
    }

    /// The repeat within `bounds` that covers `at` and starts earliest, or a whole tag before.
    /// `None` if no match ends with that byte.
    ///
    /// # Safety
    ///
    /// `bounds.start <= at`, and `at` rises from call to call, so that its link is in the ring.
    #[inline(always)]
    pub unsafe fn find<S: Simd>(
        &mut self,
        simd: S,
        at: usize,
        bounds: Range<usize>,
    ) -> Option<Repeat> {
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
            let more = unsafe { match_len(simd, src, end, offset) };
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
    unsafe fn best<S: Simd>(&mut self, simd: S, at: usize, limit: usize) -> Rank {
        let (src, mut best, mut seen) = (self.src, Rank(0), 0);
        // The offsets at which one block covers the bytes on both sides.
        let in_one_block = if at + BYTES_AHEAD < src.len() {
            MAX_OFFSET.min((at + 1).saturating_sub(BYTES_BEHIND))
        } else {
            0
        };
        let mut entry = self.previous(at);
        while at + BIAS - entry <= in_one_block {
            // SAFETY: the offset is one of those.
            best = unsafe { measure_in_block(simd, src, at, at + BIAS - entry, best) };
            (entry, seen) = (self.previous(entry), seen + 1);
            if seen % SAMPLE == 0
                && is_long_chain(at, at + BIAS - entry, seen)
                && let Some(sieve) = &mut self.sieve
            {
                for offset in sieve.best_offsets(simd, src, at, limit) {
                    if (1..=at).contains(&offset) {
                        // SAFETY: checked just above, and the caller's promise.
                        best = unsafe { measure(simd, src, at, offset, best) };
                    }
                }
                return best;
            }
        }
        while at + BIAS - entry <= MAX_OFFSET {
            // SAFETY: an entry in reach is an earlier position.
            best = unsafe { measure(simd, src, at, at + BIAS - entry, best) };
            entry = self.previous(entry);
        }
        best
    }

    /// The entry before `position` in its bucket. An entry will do for a position, since the two
    /// differ by whole turns of the ring.
    #[inline(always)]
    fn previous(&self, position: usize) -> usize {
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

/// Whether a chain that had `seen` candidates within `offset` of `at` is likely to have too many
/// more.
#[inline(always)]
fn is_long_chain(at: usize, offset: usize, seen: usize) -> bool {
    offset <= MAX_OFFSET && seen * (at.min(MAX_OFFSET) - offset) > LONG_CHAIN * offset
}

/// As [`measure`], but mostly in one comparison. How far ahead a candidate agrees only breaks ties,
/// which saves searches, so a few bytes of that will do.
///
/// # Safety
///
/// `offset + BYTES_BEHIND <= at + 1` and `at + BYTES_AHEAD < src.len()`.
#[inline(always)]
unsafe fn measure_in_block<S: Simd>(
    simd: S,
    src: &[u8],
    at: usize,
    offset: usize,
    best: Rank,
) -> Rank {
    // SAFETY: the caller's promise.
    unsafe {
        let here = src.as_ptr().add(at + 1 - BYTES_BEHIND);
        let equal = simd.equal_mask(here, here.sub(offset));
        match (equal << BYTES_AHEAD).leading_ones() as usize {
            BYTES_BEHIND => measure(simd, src, at, offset, best),
            back => best.or(back, (equal >> BYTES_BEHIND).trailing_ones() as usize, offset),
        }
    }
}

/// The better of `best` and the candidate `offset` before `at`.
///
/// # Safety
///
/// `offset <= at < src.len()`.
#[inline(always)]
unsafe fn measure<S: Simd>(simd: S, src: &[u8], at: usize, offset: usize, best: Rank) -> Rank {
    // SAFETY: the caller's promise.
    unsafe {
        let back = match_len_backwards(simd, src, at + 1, offset);
        if back < best.back() {
            return best;
        }
        best.or(back, match_len(simd, src, at + 1, offset), offset)
    }
}
