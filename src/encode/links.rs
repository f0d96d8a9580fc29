//! The match finder of `fast` and `balanced`: links each position to the last one with its key.
//!
//! Links do not depend on the parse, so a whole stretch of input is linked at once, in loops with
//! no branch that depends on the data. The table holds [stamps](crate::simd::stamp), so one
//! subtraction both checks a candidate and gives its offset. The result is a bit for each position,
//! and the parser goes from match to match without visiting a literal.

use super::emit::Refused;
use crate::format::{MAX_OFFSET, MIN_MATCH};
use crate::simd::{BLOCK, STAMP_READ, Simd};
use core::hint::select_unpredictable;
use core::mem::MaybeUninit;

/// Blocks that go through each step of linking together: enough that a step's stores have landed
/// when the next step reads them in another width.
const BATCH: usize = 8;
/// The largest table has a bucket for each position of the window.
const MAX_TABLE_BITS: u32 = 12;
/// The positions that [`Links::ahead`] is sure to cover.
const AHEAD: usize = 56;

/// The longest stretch.
const MAX_STRETCH: usize = 1024;

/// The choices that the benchmarks vary, to show what each buys. The defaults are what ships.
pub(crate) trait Technique: Copy {
    /// A table size in place of the one that suits the input.
    #[inline(always)]
    fn fixed_table_bits(self) -> Option<u32> {
        None
    }

    /// The backend that hashes and links.
    #[inline(always)]
    fn hasher<S: Simd>(self, simd: S) -> impl Simd {
        simd
    }

    /// The backend that extends matches.
    #[inline(always)]
    fn comparer<S: Simd>(self, simd: S) -> impl Simd {
        simd
    }

    /// Whether `fast` takes its shortcut for rows of one width.
    #[inline(always)]
    fn follows_strides(self) -> bool {
        true
    }
}

/// Every technique at its default.
#[derive(Clone, Copy)]
pub(super) struct Tuned;

impl Technique for Tuned {}

/// The working memory of [`Links`]. It stands apart so that the rest stays in registers.
#[repr(C, align(64))]
pub(super) struct Memory<const RING: usize> {
    table: [MaybeUninit<u32>; 1 << MAX_TABLE_BITS],
    offsets: [MaybeUninit<u16>; RING],
    new: [MaybeUninit<[u32; BLOCK]>; BATCH],
    old: [MaybeUninit<[u32; BLOCK]>; BATCH],
    linked: [MaybeUninit<[u8; 4]>; MAX_STRETCH / BLOCK + 2],
}

/// Links on keys of `KEY` bytes, made `STRETCH` positions at a time and kept for the last `RING`.
pub(super) struct Links<'a, const KEY: usize, const STRETCH: usize, const RING: usize> {
    src: &'a [u8],
    memory: &'a mut Memory<RING>,
    /// Turns a stamp into its bucket.
    shift: u32,
    /// The stretch that was linked last.
    start: usize,
    end: usize,
}

impl<'a, const KEY: usize, const STRETCH: usize, const RING: usize> Links<'a, KEY, STRETCH, RING> {
    /// Knuth's golden-ratio multiplier, shifted so that bytes past the key fall out of the product.
    const MULTIPLIER: u32 = 0x9e37_79b1 << (32 - 8 * KEY);

    #[inline(always)]
    pub fn new(
        memory: &'a mut MaybeUninit<Memory<RING>>,
        src: &'a [u8],
        technique: impl Technique,
    ) -> Self {
        const { assert!(RING.is_power_of_two() && RING >= STRETCH) };
        const { assert!(STRETCH <= MAX_STRETCH && STRETCH.is_multiple_of(BLOCK)) };
        // Two to four buckets a byte: clearing the table is a real cost on short input.
        let bits = technique.fixed_table_bits().unwrap_or((src.len() | 1).ilog2() + 2);
        let bits = bits.clamp(1, MAX_TABLE_BITS);
        // SAFETY: `Memory` holds nothing but `MaybeUninit`.
        let memory = unsafe { memory.assume_init_mut() };
        memory.table[..1 << bits].fill(MaybeUninit::new(0));
        Self { src, memory, shift: u32::BITS - bits, start: 0, end: 0 }
    }

    /// Where the linked stretch ends.
    #[inline(always)]
    pub fn end(&self) -> usize {
        self.end
    }

    /// Links the stretch that begins with the block in which `from` lies.
    ///
    /// Every offset that it records is at most its position, even for a false match: a stamp's low
    /// 12 bits are its position's, and an empty bucket looks like position 0.
    ///
    /// # Safety
    ///
    /// `self.end() <= from < src.len()`.
    #[inline(always)]
    pub unsafe fn link<S: Simd>(&mut self, simd: S, from: usize) {
        debug_assert!(self.end <= from && from < self.src.len());
        self.start = from - from % BLOCK;
        self.end = self.src.len().min(self.start + STRETCH);
        let blocks = (self.end - self.start).div_ceil(BLOCK);
        let mut first = 0;
        // SAFETY: `blocks <= STRETCH / BLOCK` bounds `linked`, and `count <= BATCH` the batch. Each
        // step reads what the one before it wrote. A block is aligned, so it does not wrap the ring.
        unsafe {
            while first < blocks {
                let count = (blocks - first).min(BATCH);
                let position = self.start + first * BLOCK;
                for i in 0..count {
                    let stamps = self.stamp_block(simd, position + i * BLOCK);
                    self.memory.new.get_unchecked_mut(i).write(stamps);
                }
                for i in 0..count {
                    self.exchange_block(simd, i);
                }
                for i in 0..count {
                    let Memory { new, old, offsets, linked, .. } = &mut *self.memory;
                    let (new, old) = (new.get_unchecked(i), old.get_unchecked(i));
                    let (found, mask) = simd.offsets(new.assume_init_ref(), old.assume_init_ref());
                    offsets
                        .as_mut_ptr()
                        .add((position + i * BLOCK) % RING)
                        .cast::<[u16; BLOCK]>()
                        .write(found);
                    linked.get_unchecked_mut(first + i).write(mask.to_le_bytes());
                }
                first += count;
            }
            // Ones after the stretch stop every search there.
            self.memory.linked.as_mut_ptr().add(blocks).write_bytes(0xff, 2);
        }
    }

    /// # Safety
    ///
    /// `at < src.len()`.
    #[inline(always)]
    unsafe fn stamp_block<S: Simd>(&self, simd: S, at: usize) -> [u32; BLOCK] {
        // SAFETY: the stamps are read from `STAMP_READ` bytes of `src`, or of a padded copy.
        unsafe {
            let mut rest = self.src.get_unchecked(at..);
            let mut padded;
            if rest.len() < STAMP_READ {
                padded = [0; STAMP_READ];
                padded[..rest.len()].copy_from_slice(rest);
                rest = &padded;
            }
            simd.stamps(rest.as_ptr(), Self::MULTIPLIER, at as u32)
        }
    }

    /// Puts each new stamp in its bucket, and keeps the one that was there.
    ///
    /// # Safety
    ///
    /// `new[block]` has been written.
    #[inline(always)]
    unsafe fn exchange_block<S: Simd>(&mut self, simd: S, block: usize) {
        let Memory { table, new, old, .. } = &mut *self.memory;
        // SAFETY: a shifted stamp is below the size that `new` cleared.
        unsafe {
            let new = new.get_unchecked(block).assume_init_ref();
            let old = old.get_unchecked_mut(block).as_mut_ptr().cast::<[u32; 4]>();
            let table = table.as_mut_ptr().cast::<u32>();
            for (i, stamps) in new.as_chunks::<4>().0.iter().enumerate() {
                simd.store_four(
                    old.add(i),
                    #[inline(always)]
                    |lane| table.add((stamps[lane] >> self.shift) as usize).replace(stamps[lane]),
                );
            }
        }
    }

    /// The offset that `at` links to, or 0.
    ///
    /// # Safety
    ///
    /// `at` is among the last `RING` positions before `end()`, and in a stretch that was linked.
    #[inline(always)]
    pub unsafe fn offset(&self, at: usize) -> usize {
        // SAFETY: the caller's promise.
        usize::from(unsafe { self.memory.offsets[at % RING].assume_init() })
    }

    /// The offset that `at` links to, and the offset of that position's link, or the first again
    /// if there is none in reach.
    ///
    /// # Safety
    ///
    /// `at` is in the stretch, and all input before the stretch was linked.
    #[inline(always)]
    pub unsafe fn two_offsets(&self, at: usize) -> (usize, usize) {
        debug_assert!(RING >= MAX_OFFSET + STRETCH);
        // SAFETY: the ring holds the window before each position of the stretch.
        let (first, further) = unsafe { (self.offset(at), self.offset(at - self.offset(at))) };
        (first, select_unpredictable(first + further <= MAX_OFFSET, first + further, first))
    }

    /// A bit for `at` and each of the next positions, set where it has a link or is past the end.
    ///
    /// # Safety
    ///
    /// `at` is in the stretch.
    #[inline(always)]
    pub unsafe fn ahead(&self, at: usize) -> u64 {
        debug_assert!((self.start..self.end).contains(&at));
        let bit = at - self.start;
        // SAFETY: eight written bytes follow the stretch's last.
        let bytes = unsafe {
            self.memory.linked.as_ptr().cast::<u8>().add(bit / 8).cast::<[u8; 8]>().read()
        };
        u64::from_le_bytes(bytes) >> (bit % 8)
    }

    /// How many positions in the stretch's whole blocks have no link.
    #[inline(always)]
    pub fn unlinked(&self) -> usize {
        let masks = self.memory.linked.iter().take((self.end - self.start) / BLOCK);
        // SAFETY: `link` wrote a mask for each block of the stretch.
        masks
            .map(|mask| u32::from_le_bytes(unsafe { mask.assume_init() }).count_zeros() as usize)
            .sum()
    }

    /// The first position of the stretch, from `from` on, that has a link. At least `end()` if none.
    #[inline(always)]
    pub fn next(&self, from: usize) -> usize {
        let mut at = from.max(self.start);
        while at < self.end {
            // SAFETY: `at` is in the stretch.
            let ahead = unsafe { self.ahead(at) };
            if ahead != 0 {
                return at + ahead.trailing_zeros() as usize;
            }
            at += AHEAD;
        }
        at
    }

    /// [`Self::next`] after a match of `len` bytes at `at`, at most a block long. The bits were
    /// loaded before `len` was known, which takes a load off the path from one match to the next.
    #[inline(always)]
    pub fn next_after(&self, ahead: u64, at: usize, len: usize) -> usize {
        match ahead >> len {
            0 => self.next(at + AHEAD),
            rest => at + len + rest.trailing_zeros() as usize,
        }
    }

    /// Links up to the first match and returns its position, if that is before `deadline`.
    #[inline(always)]
    pub fn first_match<S: Simd>(&mut self, simd: S, deadline: usize) -> Result<usize, Refused> {
        let mut at = 0;
        while at < deadline.min(self.src.len()) {
            // SAFETY: `end <= at < src.len()` in the first arm. In the second `at` has a link.
            unsafe {
                if at >= self.end {
                    self.link(simd, self.end);
                    at = self.next(0);
                } else if simd.match_len(self.src, at, self.offset(at)) >= MIN_MATCH {
                    return Ok(at);
                } else {
                    at = self.next(at + 1);
                }
            }
        }
        Err(Refused)
    }
}
