//! The match finder of `fast` and `balanced`: links each position to the last one with its key.
//!
//! Links do not depend on the parse, so a whole stretch of input is linked at once, in loops with
//! no branch that depends on the data. The table holds [stamps](Simd::stamps), so one
//! subtraction both checks a candidate and gives its offset. The result is a bit for each position,
//! and the parser goes from match to match without visiting a literal.

use super::compare::match_len;
use super::emit::Refused;
use crate::format::{MAX_OFFSET, MIN_MATCH};
use crate::simd::{BLOCK, Quad, STAMP_READ, Simd};
use core::hint::select_unpredictable;
use core::mem::MaybeUninit;

/// Linking has three steps, and takes this many blocks through each before the next. A step reads
/// what the last one wrote in another width, which would stall if those stores were still recent.
const BLOCKS_A_STEP: usize = 8;
/// The largest table has a bucket for each position of the window.
const MAX_TABLE_BITS: u32 = 12;
/// The positions that [`Links::ahead`] is sure to cover.
const LOOKAHEAD: usize = 56;

/// The longest stretch.
const MAX_STRETCH: usize = 1024;

/// The working memory of [`Links`]. It is apart so that their other fields can stay in registers.
#[repr(C, align(64))]
pub(super) struct Memory<const RING: usize> {
    table: [MaybeUninit<u32>; 1 << MAX_TABLE_BITS],
    /// Each position's link, as an offset or 0.
    offsets: [MaybeUninit<u16>; RING],
    /// The stamps that are being linked, and those that they displaced from the table.
    new: [MaybeUninit<[u32; BLOCK]>; BLOCKS_A_STEP],
    old: [[MaybeUninit<Quad>; BLOCK / 4]; BLOCKS_A_STEP],
    /// A bit for each position of the stretch, set if it has a link.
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
    pub fn new(memory: &'a mut MaybeUninit<Memory<RING>>, src: &'a [u8], table_bits: u32) -> Self {
        const { assert!(RING.is_power_of_two() && RING >= STRETCH) };
        const { assert!(STRETCH <= MAX_STRETCH && STRETCH.is_multiple_of(BLOCK)) };
        let bits = table_bits.clamp(1, MAX_TABLE_BITS);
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
    pub unsafe fn link_stretch<S: Simd>(&mut self, simd: S, from: usize) {
        debug_assert!(self.end <= from && from < self.src.len());
        self.start = from - from % BLOCK;
        self.end = self.src.len().min(self.start + STRETCH);
        let blocks = (self.end - self.start).div_ceil(BLOCK);
        let mut first = 0;
        while first < blocks {
            let count = (blocks - first).min(BLOCKS_A_STEP);
            // SAFETY: the blocks are in the stretch, `count <= BLOCKS_A_STEP`, and the steps are in
            // order.
            unsafe {
                for i in 0..count {
                    self.stamp_block(simd, i, first + i);
                }
                for i in 0..count {
                    self.exchange_block(simd, i);
                }
                for i in 0..count {
                    self.record_block(simd, i, first + i);
                }
            }
            first += count;
        }
        // SAFETY: `linked` has room for two masks more. Their ones end every search for a link.
        unsafe { self.memory.linked.as_mut_ptr().add(blocks).write_bytes(0xff, 2) };
    }

    /// Puts the stamps of the stretch's block `block` in `new[i]`.
    ///
    /// # Safety
    ///
    /// `i < BLOCKS_A_STEP`, and the stretch has that block.
    #[inline(always)]
    unsafe fn stamp_block<S: Simd>(&mut self, simd: S, i: usize, block: usize) {
        let at = self.start + block * BLOCK;
        // SAFETY: the caller's promise.
        let (rest, new) =
            unsafe { (self.src.get_unchecked(at..), self.memory.new.get_unchecked_mut(i)) };
        let mut padded;
        let bytes = match rest.first_chunk() {
            Some(bytes) => bytes,
            None => {
                padded = [0; STAMP_READ];
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            }
        };
        new.write(simd.stamps(bytes, Self::MULTIPLIER, at as u32));
    }

    /// Puts each stamp of `new[i]` in its bucket, and the one that was there in `old[i]`.
    ///
    /// # Safety
    ///
    /// `new[i]` has been written.
    #[inline(always)]
    unsafe fn exchange_block<S: Simd>(&mut self, simd: S, i: usize) {
        let Memory { table, new, old, .. } = &mut *self.memory;
        // SAFETY: the caller's promise. A shifted stamp is below the size that `Self::new` cleared.
        unsafe {
            let (new, old) = (new.get_unchecked(i).assume_init_ref(), old.get_unchecked_mut(i));
            let table = table.as_mut_ptr().cast::<u32>();
            for (stamps, old) in new.as_chunks::<4>().0.iter().zip(old) {
                simd.store_four(
                    old,
                    #[inline(always)]
                    |lane| table.add((stamps[lane] >> self.shift) as usize).replace(stamps[lane]),
                );
            }
        }
    }

    /// Turns `new[i]` and `old[i]` into the links of the stretch's block `block`.
    ///
    /// # Safety
    ///
    /// Both have been written, and the stretch has that block.
    #[inline(always)]
    unsafe fn record_block<S: Simd>(&mut self, simd: S, i: usize, block: usize) {
        let Memory { new, old, offsets, linked, .. } = &mut *self.memory;
        let at = self.start + block * BLOCK;
        // SAFETY: the caller's promise. `at` is a multiple of a block, so the ring does not wrap.
        unsafe {
            let (new, old) = (new.get_unchecked(i).assume_init_ref(), old.get_unchecked(i));
            let (found, mask) = simd.offsets(new, &*old.as_ptr().cast());
            offsets.as_mut_ptr().add(at % RING).cast::<[u16; BLOCK]>().write(found);
            linked.get_unchecked_mut(block).write(mask.to_le_bytes());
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
        // SAFETY: `link_stretch` wrote a mask for each block of the stretch.
        masks
            .map(|mask| u32::from_le_bytes(unsafe { mask.assume_init() }).count_zeros() as usize)
            .sum()
    }

    /// The first position of the stretch, from `from` on, that has a link. At least `end()` if
    /// none.
    #[inline(always)]
    pub fn next(&self, from: usize) -> usize {
        let mut at = from.max(self.start);
        while at < self.end {
            // SAFETY: `at` is in the stretch.
            let ahead = unsafe { self.ahead(at) };
            if ahead != 0 {
                return at + ahead.trailing_zeros() as usize;
            }
            at += LOOKAHEAD;
        }
        at
    }

    /// [`Self::next`] after a match of `len` bytes at `at`, at most a block long. `ahead` is
    /// [`Self::ahead`] of `at`: it can be loaded while `len` is worked out, which saves waiting.
    #[inline(always)]
    pub fn next_after(&self, ahead: u64, at: usize, len: usize) -> usize {
        match ahead >> len {
            0 => self.next(at + LOOKAHEAD),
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
                    self.link_stretch(simd, self.end);
                    at = self.next(0);
                } else if match_len(simd, self.src, at, self.offset(at)) >= MIN_MATCH {
                    return Ok(at);
                } else {
                    at = self.next(at + 1);
                }
            }
        }
        Err(Refused)
    }
}
