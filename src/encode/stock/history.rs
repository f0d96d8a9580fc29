//! PostgreSQL's hash chains.
//!
//! PostgreSQL enters every position, those inside a match too, so its chains do not depend on the
//! parse. They are built here ahead of it, a stretch at a time. No entry is ever unlinked: a walk
//! ends at the first one that is out of reach.

use super::input::Input;
use crate::simd::{LANES, RAMP, STOCK_KEY, Simd, as_char};
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::Range;

/// PostgreSQL takes offsets below this one, which is one short of what the format allows.
pub(super) const REACH: usize = 4095;

/// The positions that are linked in one go. The default strategy gives up within the first.
pub(super) const STRETCH: usize = 1024;
/// When the slots run out, the table *slides*: it keeps this many links, and renumbers them.
const KEPT: usize = REACH + 1;
/// The links that a slide drops. It is large enough that a page never needs one.
const DROPPED: usize = 8192;
const SLOTS: usize = KEPT + DROPPED;
/// The slots that [`Chains::with_candidates`] is sure to cover.
pub(super) const LOOKAHEAD: isize = 57;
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
    /// A bit for each slot of the newest stretch, set if its link is in reach.
    flags: [u8; STRETCH / 8 + 8],
}

/// The chains of a PostgreSQL whose `char` is `SIGNED` or not.
pub(super) struct History<'a, const SIGNED: bool> {
    tables: &'a mut MaybeUninit<Tables>,
    /// Only this many heads are initialised.
    buckets: usize,
    /// The position of slot 0.
    base: usize,
    /// The first position that is not linked.
    linked: usize,
    /// The slots of the next stretch that are hashed and not yet linked. The parse links some of
    /// them while it waits for memory. `0..0` until that stretch is hashed.
    backlog: Range<usize>,
}

impl<'a, const SIGNED: bool> History<'a, SIGNED> {
    /// An empty history, with as many buckets as PostgreSQL gives an input of `len` bytes.
    #[inline(always)]
    pub fn new(tables: &'a mut MaybeUninit<Tables>, len: usize) -> Self {
        let buckets = 8 << len.clamp(64, MAX_BUCKETS / 8).ilog2();
        // SAFETY: `heads` comes first in `Tables`, and `buckets <= MAX_BUCKETS`.
        unsafe { tables.as_mut_ptr().cast::<i16>().write_bytes(NONE as u8, buckets) };
        Self { tables, buckets, base: 0, linked: 0, backlog: 0..0 }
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

    /// The links so far, and the backlog.
    ///
    /// # Safety
    ///
    /// The caller changes the backlog only by [`Chains::link_some`], on it or on a copy.
    #[inline(always)]
    pub unsafe fn chains(&mut self) -> (Chains<'_>, &mut Range<usize>) {
        (Chains(self.tables.as_mut_ptr(), PhantomData), &mut self.backlog)
    }

    /// Links the next stretch of `input`.
    ///
    /// # Safety
    ///
    /// `input` is the one whose length made the history, and has positions that are not linked.
    #[inline(always)]
    pub unsafe fn link_stretch<S: Simd>(&mut self, simd: S, input: &Input<'_>) {
        if self.linked - self.base == SLOTS {
            // SAFETY: an input this long has every bucket, and every link and flag is written.
            unsafe { self.tables.assume_init_mut() }.slide();
            self.base += DROPPED;
        }
        let slots = self.next_stretch(input);
        // SAFETY: the stretch is hashed, then linked, then flagged.
        unsafe {
            self.hash_next(simd, input);
            self.link_backlog(simd);
            self.flag(simd, slots.clone());
        }
        (self.linked, self.backlog) = (self.base + slots.end, 0..0);
    }

    /// Hashes the next stretch and makes it the backlog, unless that is done or needs a slide.
    ///
    /// # Safety
    ///
    /// `input` is the one whose length made the history.
    #[inline(always)]
    pub unsafe fn hash_next<S: Simd>(&mut self, simd: S, input: &Input<'_>) {
        let slots = self.next_stretch(input);
        if self.backlog.end == 0 && slots.start < slots.end && slots.end <= SLOTS {
            // SAFETY: the slots are a stretch, or the input's last part of one.
            unsafe { self.hash(simd, input, slots.clone()) };
            self.backlog = slots;
        }
    }

    #[inline(always)]
    fn next_stretch(&self, input: &Input<'_>) -> Range<usize> {
        self.linked - self.base..input.bytes.len().min(self.linked + STRETCH) - self.base
    }

    /// Puts each slot's bucket where its link will be. Lanes past the input's end get a bucket too,
    /// which is harmless: they come after every position, so they are on no position's chain.
    ///
    /// # Safety
    ///
    /// `slots` start a stretch, and lie within it and within `input`.
    #[inline(always)]
    unsafe fn hash<S: Simd>(&mut self, simd: S, input: &Input<'_>, slots: Range<usize>) {
        let mask = self.buckets as i16 - 1;
        // SAFETY: a stretch is whole vectors, and a block is more than one vector's bytes.
        unsafe {
            let links = (&raw mut (*self.tables.as_mut_ptr()).links).cast::<i16>();
            for slot in slots.clone().step_by(LANES) {
                let hashes =
                    simd.stock_hashes::<SIGNED>(&*input.block(self.base + slot).cast(), mask);
                links.add(slot).cast::<[i16; LANES]>().write(hashes);
            }
            // Where fewer than four bytes are left, PostgreSQL hashes one.
            let window = input.bytes.get_unchecked(self.base..);
            for slot in window.len().saturating_sub(STOCK_KEY - 1).max(slots.start)..slots.end {
                links.add(slot).write(as_char::<SIGNED>(*window.get_unchecked(slot)) & mask);
            }
        }
    }

    /// Links what is left of the backlog.
    #[inline(always)]
    fn link_backlog<S: Simd>(&mut self, simd: S) {
        let mut backlog = self.backlog.clone();
        // SAFETY: the backlog is hashed in whole vectors, and starts at one once it is aligned.
        unsafe {
            let chains = self.chains().0;
            if !backlog.start.is_multiple_of(LANES) {
                chains.link_some(simd, &mut backlog);
            }
            for first in backlog.step_by(LANES) {
                if !chains.link_run(first) {
                    chains.link_eight(simd, first);
                    chains.link_eight(simd, first + 8);
                }
            }
        }
    }

    /// Flags the slots whose link is in reach.
    ///
    /// # Safety
    ///
    /// `slots` have just been linked.
    #[inline(always)]
    unsafe fn flag<S: Simd>(&mut self, simd: S, slots: Range<usize>) {
        // SAFETY: the slots' vectors are written, and `flags` has a word more than their bits.
        unsafe {
            let tables = self.tables.as_mut_ptr();
            let links = (&raw const (*tables).links).cast::<i16>();
            let mut flags = (&raw mut (*tables).flags).cast::<[u8; 2]>();
            for first in slots.step_by(LANES) {
                let floor = first as i16 - REACH as i16;
                flags.write(simd.above_ramp(&*links.add(first).cast(), floor).to_le_bytes());
                flags = flags.add(1);
            }
            flags.write_bytes(0, 4);
        }
    }
}

/// A view of the links.
#[derive(Clone, Copy)]
pub(super) struct Chains<'a>(*mut Tables, PhantomData<&'a mut Tables>);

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

    /// A mask with bit `i` set where `slot + i` has a candidate. It covers [`LOOKAHEAD`] slots or
    /// more, and says nothing of those that are not linked.
    ///
    /// # Safety
    ///
    /// `slot` is in the newest stretch.
    #[inline(always)]
    pub unsafe fn with_candidates(self, slot: isize) -> u64 {
        let bit = slot as usize % STRETCH;
        // SAFETY: the stretch's flags are written, and a word of zeros after them.
        let flags = unsafe {
            (&raw const (*self.0).flags).cast::<u8>().add(bit / 8).cast::<[u8; 8]>().read()
        };
        u64::from_le_bytes(flags) >> (bit % 8)
    }

    /// Takes a few slots off `backlog`, if it has any, and links them.
    ///
    /// # Safety
    ///
    /// `backlog` is the history's.
    #[inline(always)]
    pub unsafe fn link_some<S: Simd>(self, simd: S, backlog: &mut Range<usize>) {
        if backlog.start < backlog.end {
            // SAFETY: the backlog is hashed in whole vectors, and starts at half of one.
            unsafe { self.link_eight(simd, backlog.start) };
            backlog.start += 8;
        }
    }

    /// Replaces the bucket in each of eight links by its head, and makes the slot its head.
    ///
    /// # Safety
    ///
    /// These slots are hashed, and are the first that are not linked.
    #[inline(always)]
    unsafe fn link_eight<S: Simd>(self, simd: S, first: usize) {
        // SAFETY: a hashed link holds the index of an initialised head.
        unsafe {
            let heads = (&raw mut (*self.0).heads).cast::<i16>();
            let links = (&raw mut (*self.0).links).cast::<i16>().add(first);
            simd.store_eight(links.cast(), |lane| {
                heads.add(*links.add(lane) as u16 as usize).replace((first + lane) as i16)
            });
        }
    }

    /// Links a vector of slots if they share one bucket, as in a run, and says whether they did.
    ///
    /// # Safety
    ///
    /// These slots are hashed, and are the first that are not linked.
    #[inline(always)]
    unsafe fn link_run(self, first: usize) -> bool {
        // SAFETY: a hashed link holds the index of an initialised head.
        unsafe {
            let links = (&raw mut (*self.0).links).cast::<i16>().add(first);
            let links = &mut *links.cast::<[i16; LANES]>();
            let (bucket, first) = (links[0], first as i16);
            // Two single lanes rule most vectors out, and cost less than comparing all of them.
            if links[7] != bucket || links[15] != bucket || *links != [bucket; LANES] {
                return false;
            }
            let head = (&raw mut (*self.0).heads).cast::<i16>().add(bucket as usize);
            *links = RAMP.map(|lane| first - 1 + lane);
            links[0] = head.replace(first + (LANES as i16 - 1));
        }
        true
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
