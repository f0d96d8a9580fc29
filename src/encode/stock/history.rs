//! PostgreSQL's hash chains.
//!
//! PostgreSQL enters every position, those inside a match too, so its chains do not depend on the
//! parse. They are built here ahead of it, a stretch at a time. No entry is ever unlinked: a walk
//! ends at the first one that is out of reach.

use super::input::Input;
use crate::simd::Simd;
use crate::simd::stock_hash::{HASHED, LANES};
use core::ffi::c_char;
use core::mem::MaybeUninit;

/// PostgreSQL takes offsets below this one, which is one short of what the format allows.
pub(super) const REACH: usize = 4095;

/// The positions that are linked in one go. The default strategy gives up within the first.
const STRETCH: usize = 1024;
/// The links that a slide keeps.
const KEPT: usize = REACH + 1;
/// The links that a slide drops. A page is done before the first.
const DROPPED: usize = 8192;
const MAX_BUCKETS: usize = 8192;
/// A link that is out of every position's reach. Its two bytes are equal, for `memset`.
const NONE: i16 = i16::from_ne_bytes([0x80; 2]);

/// The history's working memory. Its entries are *slots*: positions less [`History::base`].
#[repr(C, align(32))]
pub(super) struct Tables {
    /// For each bucket, its newest slot.
    heads: [i16; MAX_BUCKETS],
    /// For each slot, the one before it in its bucket.
    links: [i16; KEPT + DROPPED + LANES],
}

pub(super) struct History<'a> {
    tables: &'a mut MaybeUninit<Tables>,
    /// Only this many heads are initialised.
    buckets: usize,
    /// The position of slot 0.
    base: usize,
    /// The first position that is not linked. `LANES` links from it on are in everyone's reach.
    linked: usize,
}

impl<'a> History<'a> {
    /// An empty history, with as many buckets as PostgreSQL gives an input of `len` bytes.
    #[inline(always)]
    pub fn new(tables: &'a mut MaybeUninit<Tables>, len: usize) -> Self {
        let buckets = 8 << len.clamp(64, MAX_BUCKETS / 8).ilog2();
        // SAFETY: `heads` comes first in `Tables`, and `buckets <= MAX_BUCKETS`.
        unsafe { tables.as_mut_ptr().cast::<i16>().write_bytes(NONE as u8, buckets) };
        Self { tables, buckets, base: 0, linked: 0 }
    }

    /// The position of slot 0.
    #[inline(always)]
    pub fn base(&self) -> usize {
        self.base
    }

    /// The first position that is not linked.
    #[inline(always)]
    pub fn linked(&self) -> usize {
        self.linked
    }

    /// The slot before `slot` in its bucket. It may be out of reach, and is negative only if so.
    ///
    /// # Safety
    ///
    /// `slot` is linked.
    #[inline(always)]
    pub unsafe fn link(&self, slot: isize) -> isize {
        debug_assert!((0..(self.linked - self.base) as isize).contains(&slot));
        // SAFETY: the caller's promise.
        unsafe {
            (&raw const (*self.tables.as_ptr()).links).cast::<i16>().offset(slot).read().into()
        }
    }

    /// Skips slots that have no candidate. The result is at most the first slot that is not
    /// linked, and otherwise one whose link is a linked slot, though perhaps just out of reach.
    ///
    /// # Safety
    ///
    /// `slot` is linked.
    #[inline(always)]
    pub unsafe fn next_with_candidate<S: Simd>(&self, simd: S, mut slot: isize) -> isize {
        loop {
            // SAFETY: the links after the last one end the loop, and there is a vector of them.
            let links = unsafe {
                &*(&raw const (*self.tables.as_ptr()).links).cast::<i16>().offset(slot).cast()
            };
            let skipped = simd.first_above(links, (slot - REACH as isize) as i16);
            if skipped < LANES {
                return slot + skipped as isize;
            }
            slot += LANES as isize;
        }
    }

    /// Links the next stretch of `input`.
    ///
    /// # Safety
    ///
    /// `input` is the same in each call, and has positions that are not linked.
    #[inline(always)]
    pub unsafe fn extend<S: Simd>(&mut self, simd: S, input: &Input<'_>) {
        if self.linked - self.base == KEPT + DROPPED {
            // SAFETY: an input this long has every bucket, and every slot is linked.
            unsafe { self.tables.assume_init_mut() }.slide();
            self.base += DROPPED;
        }
        let (from, len) = (self.linked, input.bytes.len());
        let to = len.min(from + STRETCH);
        let mask = self.buckets as i16 - 1;
        // SAFETY: `links` has room for whole stretches and a vector more. Each link first holds
        // its position's hash, which is below `buckets`. A block is more than a vector's bytes.
        unsafe {
            let heads = (&raw mut (*self.tables.as_mut_ptr()).heads).cast::<i16>();
            let links = (&raw mut (*self.tables.as_mut_ptr()).links).cast::<i16>();
            let mut at = from;
            while at < to {
                let hashes = simd.stock_hashes(&*input.block(at).cast(), mask);
                links.add(at - self.base).cast::<[i16; LANES]>().write(hashes);
                at += LANES;
            }
            // Where fewer than four bytes are left, PostgreSQL hashes one.
            for at in len.saturating_sub(HASHED - 1).max(from)..to {
                let byte = *input.bytes.get_unchecked(at) as c_char;
                links.add(at - self.base).write(i16::from(byte) & mask);
            }
            // The last vector's spare lanes come after every real position, so they harm none.
            for first in (from - self.base..to - self.base).step_by(LANES) {
                for quad in 0..LANES / 4 {
                    link_four(heads, links, first + 4 * quad);
                }
            }
            links.add(to - self.base).cast::<[i16; LANES]>().write([i16::MAX; LANES]);
        }
        self.linked = to;
    }
}

/// Replaces the hashes in four links by their buckets' heads, and makes their slots the heads.
/// The links are stored as one word, because narrow stores are what limits this loop.
///
/// # Safety
///
/// The four links from `first` on hold the indices of initialised heads.
#[inline(always)]
unsafe fn link_four(heads: *mut i16, links: *mut i16, first: usize) {
    let mut word = 0;
    // SAFETY: the caller's promise.
    unsafe {
        for lane in 0..4 {
            let bucket = links.add(first + lane).read() as u16;
            let head = heads.add(bucket.into()).replace((first + lane) as i16) as u16;
            word |= u64::from(head) << (16 * if cfg!(target_endian = "big") { 3 - lane } else { lane });
        }
        links.add(first).cast::<u64>().write_unaligned(word);
    }
}

impl Tables {
    /// Drops the oldest links, and renumbers the slots.
    #[inline(always)]
    fn slide(&mut self) {
        let renumber = |slot: i16| slot.saturating_sub(DROPPED as i16);
        let (front, kept) = self.links.split_at_mut(DROPPED);
        front.iter_mut().zip(&kept[..KEPT]).for_each(|(to, from)| *to = renumber(*from));
        self.heads.iter_mut().for_each(|head| *head = renumber(*head));
    }
}
