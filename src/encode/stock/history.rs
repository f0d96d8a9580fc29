//! PostgreSQL's hash chains.
//!
//! PostgreSQL enters every position, those inside a match too, so its chains do not depend on the
//! parse. They are built here ahead of it, a stretch at a time. No entry is ever unlinked: a walk
//! ends at the first one that is out of reach.

use super::input::Input;
use crate::encode::compare::tail_start;
use crate::format::MAX_MATCH;
use crate::hint::cold;
use crate::simd::{BLOCK, LANES, STOCK_KEY, Simd, as_char};
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::Range;

/// PostgreSQL takes offsets below this one, which is one short of what the format allows.
pub(super) const REACH: usize = 4095;

/// The most positions that are linked, and then parsed, in one go.
pub(super) const STRETCH: usize = 4096;
/// When the slots run out, the table *slides*: it keeps this many links, and renumbers them.
const KEPT: usize = REACH + 1;
/// Room for those links, a stretch and the block after it, in whole vectors. A page needs no slide.
const SLOTS: usize = KEPT + STRETCH + BLOCK + 2 * LANES;
/// The slots that one load of the flags is sure to cover.
const LOOKAHEAD: usize = 56;
/// The bytes of ones that follow the flags. They end a search that starts up to a match later.
const FLAGS_AFTER: usize = MAX_MATCH / 8 + 9;
const MAX_BUCKETS: usize = 8192;
/// A link that is out of every position's reach. Its two bytes are equal, for `memset`.
const NONE: i16 = i16::from_ne_bytes([0x80; 2]);

/// The history's working memory. Its entries are *slots*: positions less [`History::base`].
#[repr(C, align(32))]
pub(super) struct Tables {
    /// For each bucket, its newest slot.
    heads: [i16; MAX_BUCKETS],
    /// For each slot, the one before it in its bucket.
    links: [i16; SLOTS],
    /// A bit for each slot of the stretch, set if its link is in reach.
    flags: [u8; SLOTS / 8 + FLAGS_AFTER],
}

/// The chains of a PostgreSQL whose `char` is `SIGNED` or not.
pub(super) struct History<'a, const SIGNED: bool> {
    tables: &'a mut MaybeUninit<Tables>,
    /// Only this many heads are initialised.
    buckets: usize,
    /// The position of slot 0.
    base: usize,
    /// The first slot that is not linked. It starts a vector.
    linked: usize,
}

impl<'a, const SIGNED: bool> History<'a, SIGNED> {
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

    /// The links so far, and the flags of the last stretch.
    #[inline(always)]
    pub fn chains(&self) -> Chains<'_> {
        Chains(self.tables.as_ptr(), PhantomData)
    }

    /// Links `input` up to a block after the positions of `stretch`, and flags those positions.
    ///
    /// # Safety
    ///
    /// `input` is the one whose length made the history. `stretch` is 1 to [`STRETCH`] of its
    /// positions. It starts at 0, or after the last one's start and at most a match after its
    /// end.
    #[inline(always)]
    pub unsafe fn link<S: Simd>(&mut self, simd: S, input: &Input<'_>, stretch: Range<usize>) {
        let end = input.bytes.len().min(stretch.end + BLOCK);
        // SAFETY: a stretch that does not fit starts more than `KEPT` slots in, and fits after the
        // slide. The slots are hashed, then linked, then flagged.
        unsafe {
            if end - self.base > SLOTS {
                self.slide((stretch.start - self.base - KEPT) / LANES * LANES);
            }
            let slots = self.linked..end - self.base;
            self.hash(simd, input, slots.clone());
            for first in slots.step_by(LANES) {
                self.link_vector(simd, first);
            }
            self.linked = self.linked.max((end - self.base).next_multiple_of(LANES));
            self.flag(simd, stretch.start - self.base..stretch.end - self.base);
        }
    }

    #[inline(always)]
    fn heads_and_links(&mut self) -> (*mut i16, *mut i16) {
        let tables = self.tables.as_mut_ptr();
        // SAFETY: both are fields of `tables`, and neither is read.
        unsafe { ((&raw mut (*tables).heads).cast(), (&raw mut (*tables).links).cast()) }
    }

    /// Drops the oldest links, and renumbers the slots.
    ///
    /// # Safety
    ///
    /// `dropped` is whole vectors of linked slots.
    #[inline(always)]
    unsafe fn slide(&mut self, dropped: usize) {
        let (heads, links) = self.heads_and_links();
        (self.base, self.linked) = (self.base + dropped, self.linked - dropped);
        // SAFETY: these heads and links are initialised.
        unsafe {
            links.copy_from(links.add(dropped), self.linked);
            for (slots, len) in [(heads, self.buckets), (links, self.linked)] {
                for slot in core::slice::from_raw_parts_mut(slots, len) {
                    *slot = slot.saturating_sub(dropped as i16);
                }
            }
        }
    }

    /// Puts each slot's bucket where its link will be. Lanes past the input's end get a bucket too,
    /// which is harmless: they come after every position, so they are on no position's chain.
    ///
    /// # Safety
    ///
    /// `slots` start a vector, and end within the table and within `input`.
    #[inline(always)]
    unsafe fn hash<S: Simd>(&mut self, simd: S, input: &Input<'_>, slots: Range<usize>) {
        let (mask, links) = (self.buckets as i16 - 1, self.heads_and_links().1);
        let (window, mut slot) = (input.bytes.get(self.base..).unwrap_or_default(), slots.start);
        // SAFETY: the table is whole vectors, and a block is more than one vector's bytes.
        unsafe {
            while slot < slots.end.min(tail_start(window)) {
                let hashes = simd.stock_hashes::<SIGNED>(&*window.as_ptr().add(slot).cast(), mask);
                links.add(slot).cast::<[i16; LANES]>().write(hashes);
                slot += LANES;
            }
            while slot < slots.end {
                let hashes =
                    simd.stock_hashes::<SIGNED>(&*input.block(self.base + slot).cast(), mask);
                links.add(slot).cast::<[i16; LANES]>().write(hashes);
                slot += LANES;
            }
        }
        // Where fewer than four bytes are left, PostgreSQL hashes one.
        let end = window.len().min(slot);
        for slot in window.len().saturating_sub(STOCK_KEY - 1).max(slots.start)..end {
            // SAFETY: the slot is in the window, and in a vector that has just been hashed.
            unsafe { links.add(slot).write(as_char::<SIGNED>(*window.get_unchecked(slot)) & mask) };
        }
    }

    /// Replaces the bucket in each of a vector of links by its head, and makes the slot its head.
    ///
    /// # Safety
    ///
    /// These slots are hashed, and are the first that are not linked.
    #[inline(always)]
    unsafe fn link_vector<S: Simd>(&mut self, simd: S, first: usize) {
        let (heads, links) = self.heads_and_links();
        // SAFETY: a hashed link holds the index of an initialised head.
        unsafe {
            for first in [first, first + 8] {
                simd.store_eight(links.add(first).cast(), |lane| {
                    let slot = first + lane;
                    heads.add(*links.add(slot) as u16 as usize).replace(slot as i16)
                });
            }
        }
    }

    /// Flags the slots whose link is in reach.
    ///
    /// # Safety
    ///
    /// `slots` are linked.
    #[inline(always)]
    unsafe fn flag<S: Simd>(&mut self, simd: S, slots: Range<usize>) {
        let (tables, start) = (self.tables.as_mut_ptr(), slots.start / LANES);
        // SAFETY: the slots' vectors are written, and `flags` has room after their bits.
        unsafe {
            let links = (&raw const (*tables).links).cast::<i16>();
            let flags = (&raw mut (*tables).flags).cast::<[u8; 2]>();
            let end = slots.end.div_ceil(LANES);
            for vector in start..end {
                let first = vector * LANES;
                let mask = simd.above_ramp(&*links.add(first).cast(), first as i16 - REACH as i16);
                flags.add(vector).write(mask.to_le_bytes());
            }
            flags.add(end).cast::<u8>().write_bytes(0xff, FLAGS_AFTER);
        }
    }
}

/// A view of the links and flags.
#[derive(Clone, Copy)]
pub(super) struct Chains<'a>(*const Tables, PhantomData<&'a Tables>);

impl Chains<'_> {
    /// The slot before `slot` in its bucket. It may be out of reach, and is negative only if so.
    ///
    /// # Safety
    ///
    /// `slot` is linked.
    #[inline(always)]
    pub unsafe fn previous(self, slot: isize) -> isize {
        // SAFETY: the caller's promise.
        unsafe { (&raw const (*self.0).links).cast::<i16>().offset(slot).read().into() }
    }

    /// Skips the slots from `from` on that have no candidate. After the stretch's end it may stop
    /// at any slot.
    ///
    /// # Safety
    ///
    /// `from` is in the stretch, or at most [`MAX_MATCH`] after its last slot.
    #[inline(always)]
    pub unsafe fn next(self, mut from: usize) -> usize {
        let flags_from = |slot: usize| {
            // SAFETY: the caller's promise. The ones after the flags end the loop in time.
            let word = unsafe { *(&raw const (*self.0).flags).cast::<u8>().add(slot / 8).cast() };
            u64::from_le_bytes(word) >> (slot % 8)
        };
        let mut flags = flags_from(from);
        while flags == 0 {
            cold();
            from += LOOKAHEAD;
            flags = flags_from(from);
        }
        from + flags.trailing_zeros() as usize
    }
}
