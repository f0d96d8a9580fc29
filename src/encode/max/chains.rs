//! Hash chains on the key that ends at each position.
//!
//! Unlike the links of the other levels, these lose no candidate to a collision. They are numbered
//! by *slot*: a position less a base, which moves on whenever the links are full.

use crate::format::{MAX_MATCH, MAX_OFFSET, MIN_MATCH};
use crate::simd::{LANES, Simd, outlined};

pub(super) const MAX_BUCKETS: usize = 16384;
pub(super) const MAX_SLOTS: usize = 16384;
/// The slot that ends a chain. It is out of every position's reach.
pub(super) const NO_SLOT: i16 = i16::MIN;
/// The positions that are linked in one go.
const STRETCH: usize = 1024;
/// A search may follow the chain of any byte of its match, so it needs this many earlier links.
const KEPT: usize = MAX_OFFSET + MAX_MATCH;
/// Knuth's multiplier for hashing.
const GOLDEN_RATIO: u32 = 0x9e37_79b1;

pub(super) struct Tables<'a> {
    /// For each bucket, its newest slot. There are a power of two, and at least two.
    pub heads: &'a mut [i16],
    /// For each slot, the one before it in its bucket. There is one for each byte of the input up
    /// to [`MAX_SLOTS`], and [`LANES`] more.
    pub links: &'a mut [i16],
}

pub(super) struct Chains<'a> {
    src: &'a [u8],
    tables: Tables<'a>,
    key_len: usize,
    /// The position of slot 0.
    base: usize,
    /// The first position that is not linked.
    linked: usize,
    /// The positions before this have [`LANES`] links from there on, or all that the input has.
    ready: usize,
}

/// The candidates of one position, from the nearest on.
pub(super) struct Chain<'a> {
    links: &'a [i16],
    slot: isize,
    candidate: isize,
}

impl Chain<'_> {
    /// The present candidate's offset. The chain has ended if no tag can hold that.
    #[inline(always)]
    pub fn offset(&self) -> usize {
        (self.slot - self.candidate) as usize
    }

    /// # Safety
    ///
    /// The chain has not ended.
    #[inline(always)]
    pub unsafe fn advance(&mut self) {
        // SAFETY: a candidate in reach is an earlier slot.
        self.candidate = unsafe { *self.links.get_unchecked(self.candidate as usize) }.into();
    }
}

impl<'a> Chains<'a> {
    /// Chains on keys as long as the shortest match.
    ///
    /// # Safety
    ///
    /// The tables are those of a fresh [`Workspace`](super::Workspace) for `src`.
    #[inline(always)]
    pub unsafe fn new(src: &'a [u8], tables: Tables<'a>) -> Self {
        Self { src, tables, key_len: MIN_MATCH, base: 0, linked: MIN_MATCH - 1, ready: 0 }
    }

    #[inline(always)]
    pub fn key_len(&self) -> usize {
        self.key_len
    }

    /// Drops the chains, and makes the next ones on keys of `key_len` bytes.
    #[inline(always)]
    pub fn set_key_len(&mut self, key_len: usize) {
        self.tables.heads.fill(NO_SLOT);
        self.key_len = key_len.max(MIN_MATCH);
        (self.linked, self.ready) = (self.key_len - 1, 0);
    }

    /// Links as far as `at`, unless that is done.
    ///
    /// # Safety
    ///
    /// `at` is in the input, ends a whole key, and is no less than in any earlier call.
    #[inline(always)]
    pub unsafe fn reach<S: Simd>(&mut self, simd: S, at: usize) {
        if at >= self.ready {
            outlined!(simd, move self.link_around(at));
        }
    }

    /// The first position from `at` on and before `end` that has a candidate.
    ///
    /// # Safety
    ///
    /// `end <= src.len()`. `at` ends a whole key, and is no less than any that was reached before.
    #[inline(always)]
    pub unsafe fn next_linked<S: Simd>(
        &mut self,
        simd: S,
        mut at: usize,
        end: usize,
    ) -> Option<usize> {
        while at < end {
            // SAFETY: the caller's promise.
            unsafe { self.reach(simd, at) };
            let slot = at - self.base;
            // SAFETY: `at` has a slot, and `LANES` more links follow the last slot.
            let links = unsafe { &*self.tables.links.as_ptr().add(slot).cast() };
            let in_reach = simd.above_ramp(links, slot as i16 - MAX_OFFSET as i16 - 1);
            if in_reach != 0 {
                return Some(at + in_reach.trailing_zeros() as usize).filter(|&at| at < end);
            }
            at += LANES;
        }
        None
    }

    /// # Safety
    ///
    /// `at` ends a whole key. It has just been reached or found, or is less than a tag before.
    #[inline(always)]
    pub unsafe fn chain(&self, at: usize) -> Chain<'_> {
        let slot = at - self.base;
        // SAFETY: the links of those positions are kept.
        let candidate = unsafe { *self.tables.links.get_unchecked(slot) }.into();
        Chain { links: self.tables.links, slot: slot as isize, candidate }
    }

    /// Links what a search at `at` can reach, and a stretch from there on.
    #[inline(always)]
    fn link_around(&mut self, at: usize) {
        let (oldest, end) = (at.saturating_sub(KEPT), self.src.len().min(at + STRETCH));
        if end - self.base > MAX_SLOTS {
            self.slide(oldest);
        }
        let from = self.linked.max(oldest);
        (self.linked, self.ready) = (end, if end < self.src.len() { end - LANES } else { end });
        let Tables { heads, links } = &mut self.tables;
        let links = links.get_mut(from - self.base..end - self.base).unwrap_or_default();
        let bytes = self.src.get(from + 1 - self.key_len..).unwrap_or_default();

        let (shift, mut slot) = (u32::BITS - heads.len().trailing_zeros(), from - self.base);
        let exchange = |hash: u32| {
            // SAFETY: there are a power of two of heads, and the index has that many bits.
            let head = unsafe { heads.get_unchecked_mut((hash >> shift) as usize) };
            slot += 1;
            core::mem::replace(head, (slot - 1) as i16)
        };
        match self.key_len {
            MIN_MATCH => map_short_hashes(bytes, links, exchange),
            key_len => map_rolling_hashes(bytes, key_len, links, exchange),
        }
    }

    /// Renumbers the slots from `base`. Those before it become negative, and so out of reach.
    #[inline(always)]
    fn slide(&mut self, base: usize) {
        let (dropped, kept) = (base - self.base, self.linked.saturating_sub(base));
        let fall = dropped.min(MAX_SLOTS) as i16;
        self.base = base;
        for head in &mut *self.tables.heads {
            *head = head.saturating_sub(fall);
        }
        if let Some((front, rest)) = self.tables.links.split_at_mut_checked(dropped) {
            for (link, old) in front.iter_mut().zip(rest).take(kept) {
                *link = old.saturating_sub(fall);
            }
        }
    }
}

/// Fills `links` with `link` of the hash of each three bytes in turn.
#[inline(always)]
fn map_short_hashes(mut bytes: &[u8], mut links: &mut [i16], mut link: impl FnMut(u32) -> i16) {
    // A fourth byte falls out of the product.
    let hash = |key| u32::from_le_bytes(key).wrapping_mul(GOLDEN_RATIO & !0xff);
    while let Some(keys) = bytes.first_chunk::<{ LANES + MIN_MATCH }>()
        && links.len() >= LANES
    {
        let (lanes, rest) = links.split_at_mut(LANES);
        for (i, place) in lanes.iter_mut().enumerate() {
            *place = link(hash(*keys[i..].first_chunk().unwrap_or(&[0; 4])));
        }
        (bytes, links) = (&bytes[LANES..], rest);
    }
    for (place, key) in links.iter_mut().zip(bytes.windows(MIN_MATCH)) {
        *place = link(hash([key[0], key[1], key[2], 0]));
    }
}

/// [`map_short_hashes`] for keys of any length, at a cost that does not depend on it.
#[inline(always)]
fn map_rolling_hashes(
    bytes: &[u8],
    key_len: usize,
    links: &mut [i16],
    mut link: impl FnMut(u32) -> i16,
) {
    let Some((first, rest)) = bytes.split_at_checked(key_len - 1) else { return };
    let push = |hash: u32, &byte: &u8| hash.wrapping_add(byte.into()).wrapping_mul(GOLDEN_RATIO);
    let (mut hash, weight) =
        (first.iter().fold(0, push), GOLDEN_RATIO.wrapping_pow(key_len as u32));
    for ((place, newest), &oldest) in links.iter_mut().zip(rest).zip(bytes) {
        hash = push(hash, newest);
        *place = link(hash);
        hash = hash.wrapping_sub(weight.wrapping_mul(oldest.into()));
    }
}

// The links that a slide keeps do not overlap their new place.
const _: () = assert!(MAX_SLOTS >= 2 * (KEPT + STRETCH + LANES));
