//! The match finder of `fast` and `balanced`: links each position to the last one with its key.
//!
//! Links do not depend on the parse, so a whole stretch of input is linked at once, in loops with
//! no branch that depends on the data. The table holds [stamps](Simd::stamps), so one
//! subtraction both checks a candidate and finds it. The result is a [`Stretch`].

use super::compare::match_len;
use super::emit::Refused;
use super::stretch::{MAX_STRETCH, Stretch};
use crate::format::{MAX_OFFSET, MIN_MATCH};
use crate::hint::prefetch;
use crate::simd::{BLOCK, Quad, STAMP_READ, Simd, outlined};
use core::mem::MaybeUninit;

/// Linking has three steps. They run side by side, since the second waits for memory and the others
/// for the vector units. Each stays this many blocks behind the one before: it reads what that one
/// wrote in another width, which would stall if those stores were still recent.
const LAG: usize = 2;
/// Room for the blocks that are between the first step and the last.
const RING: usize = (2 * LAG + 1).next_power_of_two();
/// The input is asked for this far ahead, while the table keeps the CPU busy.
const READ_AHEAD: usize = 512;
/// The largest table has a bucket for each position of the window.
const MAX_TABLE_BITS: u32 = 12;
const WINDOW: usize = MAX_OFFSET + 1;
/// The links that hold chains: the window's and more, so that a page never has to move them.
pub(super) const CHAINS: usize = 2 * WINDOW;

/// The working memory of [`Links`].
#[repr(C, align(64))]
pub(super) struct Memory<const KEPT: usize> {
    table: [MaybeUninit<u32>; 1 << MAX_TABLE_BITS],
    links: [MaybeUninit<u16>; KEPT],
    /// The stamps that are being linked, and those that they displaced from the table.
    new: [MaybeUninit<[u32; BLOCK]>; RING],
    old: [[MaybeUninit<Quad>; BLOCK / 4]; RING],
    /// A bit for each slot of the stretch, set if it has a link.
    linked: [MaybeUninit<[u8; 4]>; Stretch::FLAGS / 4],
}

/// Links on keys of `KEY` bytes. `KEPT` is [`CHAINS`], or [`MAX_STRETCH`] to keep no earlier ones.
pub(super) struct Links<'a, const KEY: usize, const KEPT: usize> {
    src: &'a [u8],
    memory: &'a mut Memory<KEPT>,
    /// Turns a stamp into its bucket.
    shift: u32,
    /// The position of slot 0.
    base: usize,
    /// The positions of the stretch that was linked last.
    start: usize,
    end: usize,
}

impl<'a, const KEY: usize, const KEPT: usize> Links<'a, KEY, KEPT> {
    /// Knuth's golden-ratio multiplier, shifted so that bytes past the key fall out of the product.
    const MULTIPLIER: u32 = 0x9e37_79b1 << (32 - 8 * KEY);

    #[inline(always)]
    pub fn new(memory: &'a mut MaybeUninit<Memory<KEPT>>, src: &'a [u8], table_bits: u32) -> Self {
        const { assert!(KEPT == CHAINS || KEPT == MAX_STRETCH) };
        let bits = table_bits.clamp(1, MAX_TABLE_BITS);
        // SAFETY: `Memory` holds nothing but `MaybeUninit`.
        let memory = unsafe { memory.assume_init_mut() };
        memory.table[..1 << bits].fill(MaybeUninit::new(0));
        Self { src, memory, shift: u32::BITS - bits, base: 0, start: 0, end: 0 }
    }

    /// Where the linked stretch ends.
    #[inline(always)]
    pub fn end(&self) -> usize {
        self.end
    }

    /// The stretch that was linked last.
    ///
    /// # Safety
    ///
    /// There is one.
    #[inline(always)]
    pub unsafe fn stretch(&self) -> Stretch<'_> {
        let slots = self.start - self.base..self.end - self.base;
        let links = self.memory.links.as_ptr().wrapping_sub(self.first_kept());
        // SAFETY: `link_stretch` wrote the links and the flags.
        unsafe {
            Stretch::new(
                self.src,
                self.base,
                slots,
                links.cast(),
                self.memory.linked.as_ptr().cast(),
            )
        }
    }

    /// The slot that `links[0]` belongs to.
    #[inline(always)]
    fn first_kept(&self) -> usize {
        if KEPT == CHAINS { 0 } else { self.start - self.base }
    }

    /// Links up to `len` positions, from the start of the block in which `from` lies.
    ///
    /// No link leads before the input, even for a false match: a stamp's low 12 bits are its
    /// position's, and an empty bucket looks like position 0.
    ///
    /// # Safety
    ///
    /// `self.end() <= from < src.len()`, with equality where chains are kept. `len` is a multiple
    /// of a block, from one up to [`MAX_STRETCH`].
    #[inline(always)]
    pub unsafe fn link_stretch<S: Simd>(&mut self, simd: S, from: usize, len: usize) {
        debug_assert!(self.end <= from && from < self.src.len() && len <= MAX_STRETCH);
        self.start = from - from % BLOCK;
        self.end = self.src.len().min(self.start + len);
        // SAFETY: the caller's promise.
        outlined!(simd, unsafe { self.link(simd) })
    }

    /// # Safety
    ///
    /// The stretch has just been chosen by [`Self::link_stretch`].
    #[inline(always)]
    unsafe fn link<S: Simd>(&mut self, simd: S) {
        if self.end - self.base > CHAINS {
            self.slide();
        }
        let Self { src, shift, base, start, end, .. } = *self;
        let first_kept = self.first_kept();
        let memory = &mut *self.memory;
        let blocks = (end - start).div_ceil(BLOCK);
        for turn in 0..blocks + 2 * LAG {
            let block = |step: usize| Some(turn.wrapping_sub(step * LAG)).filter(|&i| i < blocks);
            // SAFETY: the blocks are in the stretch, and there is room for them. Each takes the
            // steps in order, and has its place in the ring until the last.
            unsafe {
                if let Some(i) = block(0) {
                    prefetch(src.as_ptr().wrapping_add(start + i * BLOCK + READ_AHEAD));
                    memory.stamp_block(simd, i % RING, src, start + i * BLOCK, Self::MULTIPLIER);
                }
                if let Some(i) = block(1) {
                    memory.exchange_block(simd, i % RING, shift);
                }
                if let Some(i) = block(2) {
                    let slot = start - base + i * BLOCK;
                    memory.record_block(simd, i % RING, slot, slot - first_kept, i);
                }
            }
        }
        // SAFETY: the flags have this much room after the longest stretch's.
        unsafe {
            memory
                .linked
                .as_mut_ptr()
                .add(blocks)
                .cast::<u8>()
                .write_bytes(0xff, Stretch::FLAGS_AFTER)
        };
    }

    /// Renumbers the slots, so that the stretch starts one window after slot 0.
    #[inline(always)]
    fn slide(&mut self) {
        let dropped = self.start - WINDOW - self.base;
        self.base += dropped;
        if KEPT == CHAINS {
            let links = self.memory.links.as_mut_ptr().cast::<[u16; BLOCK]>();
            for block in 0..WINDOW / BLOCK {
                // SAFETY: the window before the stretch is linked, and `dropped` is whole blocks.
                unsafe {
                    let kept = links.add(block + dropped / BLOCK).read();
                    links.add(block).write(kept.map(|slot| slot.saturating_sub(dropped as u16)));
                }
            }
        }
    }

    /// Links stretches of `len` up to the first match, and returns its position if that is before
    /// `deadline`.
    ///
    /// # Safety
    ///
    /// Nothing is linked yet, and `len` is as for [`Self::link_stretch`].
    #[inline(always)]
    pub unsafe fn first_match<S: Simd>(
        &mut self,
        simd: S,
        deadline: usize,
        len: usize,
    ) -> Result<usize, Refused> {
        let deadline = deadline.min(self.src.len());
        while self.end < deadline {
            // SAFETY: the input goes on after the last stretch.
            let stretch = unsafe {
                self.link_stretch(simd, self.end, len);
                self.stretch()
            };
            let end = stretch.end.min(deadline - stretch.base);
            // SAFETY: each slot is in the stretch or just after it, and its link leads to no later
            // one.
            unsafe {
                let mut slot = stretch.next(stretch.start);
                while slot < end {
                    if match_len(simd, stretch.window, slot, slot - stretch.previous(slot))
                        >= MIN_MATCH
                    {
                        return Ok(stretch.base + slot);
                    }
                    slot = stretch.next(slot + 1);
                }
            }
        }
        Err(Refused)
    }
}

impl<const KEPT: usize> Memory<KEPT> {
    /// Puts the stamps of the block at `src[at]` in `new[i]`.
    ///
    /// # Safety
    ///
    /// `i < RING` and `at < src.len()`.
    #[inline(always)]
    unsafe fn stamp_block<S: Simd>(
        &mut self,
        simd: S,
        i: usize,
        src: &[u8],
        at: usize,
        multiplier: u32,
    ) {
        // SAFETY: the caller's promise.
        let (rest, new) = unsafe { (src.get_unchecked(at..), self.new.get_unchecked_mut(i)) };
        let mut padded;
        let bytes = match rest.first_chunk() {
            Some(bytes) => bytes,
            None => {
                padded = [0; STAMP_READ];
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            }
        };
        new.write(simd.stamps(bytes, multiplier, at as u32));
    }

    /// Puts each stamp of `new[i]` in its bucket, and the one that was there in `old[i]`.
    ///
    /// # Safety
    ///
    /// `new[i]` has been written, and so has every bucket that a stamp shifted by `shift` can name.
    #[inline(always)]
    unsafe fn exchange_block<S: Simd>(&mut self, simd: S, i: usize, shift: u32) {
        let Self { table, new, old, .. } = self;
        // SAFETY: the caller's promise.
        unsafe {
            let (new, old) = (new.get_unchecked(i).assume_init_ref(), old.get_unchecked_mut(i));
            let table = table.as_mut_ptr().cast::<u32>();
            for (stamps, old) in new.as_chunks::<4>().0.iter().zip(old) {
                simd.store_four(
                    old,
                    #[inline(always)]
                    |lane| table.add((stamps[lane] >> shift) as usize).replace(stamps[lane]),
                );
            }
        }
    }

    /// Turns `new[i]` and `old[i]` into the links of the slots from `slot` on, which go to
    /// `links[index..]`, and into their flags, which go to `linked[block]`.
    ///
    /// # Safety
    ///
    /// Both have been written, and both places have the room.
    #[inline(always)]
    unsafe fn record_block<S: Simd>(
        &mut self,
        simd: S,
        i: usize,
        slot: usize,
        index: usize,
        block: usize,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            let (new, old) =
                (self.new.get_unchecked(i).assume_init_ref(), self.old.get_unchecked(i));
            let (links, mask) = simd.links(new, &*old.as_ptr().cast(), slot as u16);
            self.links.as_mut_ptr().add(index).cast::<[u16; BLOCK]>().write(links);
            self.linked.get_unchecked_mut(block).write(mask.to_le_bytes());
        }
    }
}
