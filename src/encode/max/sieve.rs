//! Tries every offset at once, at a cost that does not depend on how many of them match.
//!
//! The offsets that may still beat the best are a set of 4096 bits. One pass over a byte's
//! [`Bitmap`] rules out those that do not agree at that byte. A pass is wasted on a byte at which
//! they all agree, so the sieve measures one of the offsets, and takes the bytes at which that one
//! fails. No byte is taken twice, so a tag's length bounds the work.

use super::search::Search;
use crate::encode::compare::match_len_backwards;
use crate::format::{MAX_MATCH, MAX_OFFSET};
use crate::simd::{BLOCK, Simd};
use core::mem::MaybeUninit;

const WINDOW: usize = MAX_OFFSET + 1;
/// The window is cut into eight rows of this many positions, one for each bit of a byte.
const ROW: usize = WINDOW / 8;
const SET_WORDS: usize = ROW / 8;
/// A bitmap keeps its latest positions: a row before any byte of a match, and a block after.
const RING: usize = (ROW + MAX_MATCH + BLOCK).next_power_of_two();
/// Chains are long only where there are few distinct bytes, so few bitmaps are kept.
const BITMAPS: usize = 16;
/// The offsets in this many words of a set are cheaper to measure one by one.
const FEW: usize = 8;
/// The most bytes that one measured offset adds to the first at which it fails.
const MORE_BYTES: usize = 5;

/// Bit `row` of byte `i` stands for the offset `(row + 1) * ROW - i`.
#[repr(align(32))]
struct Set([u64; SET_WORDS]);

impl Set {
    /// Every offset that a tag can hold.
    #[inline(always)]
    fn full() -> Self {
        let mut set = Self([u64::MAX; SET_WORDS]);
        set.0[0] ^= 1 << 7;
        set
    }

    /// The compiler turns this loop into vectors, and that of [`Self::occupied`] too.
    #[inline(always)]
    fn intersect(&mut self, other: &[u8; ROW]) {
        for (word, other) in self.0.iter_mut().zip(other.as_chunks().0) {
            *word &= u64::from_le_bytes(*other);
        }
    }

    /// A mask of the words that are not empty.
    #[inline(always)]
    fn occupied(&self) -> u64 {
        let mut occupied = 0;
        for (index, &word) in self.0.iter().enumerate() {
            occupied |= u64::from(word != 0) << index;
        }
        occupied
    }

    /// Takes an offset out, and keeps `occupied` true.
    #[inline(always)]
    fn pop(&mut self, occupied: &mut u64) -> Option<usize> {
        let index = occupied.trailing_zeros() as usize;
        let word = self.0.get_mut(index)?;
        let bit = word.trailing_zeros() as usize;
        *word &= word.wrapping_sub(1);
        *occupied ^= u64::from(*word == 0) << index;
        Some((bit % 8 + 1) * ROW - (8 * index + bit / 8))
    }
}

/// Where one byte occurs. Bit `row` of a position's entry is set if it is `row * ROW` before that
/// position. So the [`Set`] of offsets for any position is the row of entries before it, unshifted.
#[repr(align(32))]
struct Bitmap {
    /// A ring, and then its first row again.
    entries: [u8; RING + ROW],
    /// The first position that has no entry yet. It is a multiple of a block.
    end: usize,
    byte: u8,
}

impl Bitmap {
    /// Makes the entries that a search at `at` can read.
    #[inline(always)]
    fn extend(&mut self, src: &[u8], at: usize) {
        // After a gap, eight rows push the stale bits out of each entry.
        let mut end = self.end.max(at.saturating_sub(WINDOW + MAX_MATCH) / BLOCK * BLOCK);
        let (blocks, tail) = src.as_chunks::<BLOCK>();
        while end < at {
            match blocks.get(end / BLOCK) {
                Some(block) => self.enter(end / BLOCK, block),
                None => {
                    let mut padded = [0; BLOCK];
                    padded[..tail.len()].copy_from_slice(tail);
                    self.enter(end / BLOCK, &padded);
                }
            }
            end += BLOCK;
        }
        self.end = end;
    }

    /// Makes the entries of the input's block number `index`, from those a row before.
    #[inline(always)]
    fn enter(&mut self, index: usize, block: &[u8; BLOCK]) {
        let (ring, row, byte) = (RING / BLOCK, ROW / BLOCK, self.byte);
        let (blocks, place) = (self.entries.as_chunks_mut::<BLOCK>().0, index % ring);
        let mut entries = blocks[(index + ring - row) % ring];
        for (entry, &other) in entries.iter_mut().zip(block) {
            *entry = (*entry << 1) + u8::from(other == byte);
        }
        blocks[place] = entries;
        if place < row {
            blocks[place + ring] = entries;
        }
    }

    /// The offsets from `position` at which the byte occurs.
    #[inline(always)]
    fn offsets(&self, position: usize) -> &[u8; ROW] {
        self.entries[(position + RING - ROW) % RING..].first_chunk().unwrap_or(&[0; ROW])
    }
}

/// The sieve's working memory.
pub(super) struct Bitmaps([MaybeUninit<Bitmap>; BITMAPS]);

pub(super) struct Sieve<'a> {
    bitmaps: &'a mut Bitmaps,
    /// For each byte, its bitmap, unless another byte has taken that since.
    of_byte: [u8; 256],
    /// How many times a bitmap has been handed out. They take turns.
    handed_out: usize,
}

impl<'a> Sieve<'a> {
    #[inline(always)]
    pub fn new(bitmaps: &'a mut MaybeUninit<Bitmaps>) -> Self {
        // SAFETY: `Bitmaps` holds nothing but `MaybeUninit`.
        Self { bitmaps: unsafe { bitmaps.assume_init_mut() }, of_byte: [0; 256], handed_out: 0 }
    }

    /// Tries every offset that may beat the search's best. The `Option` is only for `?`.
    /// Searches come in the input's order.
    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, simd: S, search: &mut Search<'_>) -> Option<()> {
        let (src, at, mut set) = (search.src(), search.at(), Set::full());
        self.narrow(&mut set, src, at, search.byte_to_beat()?);
        self.narrow(&mut set, src, at, at);
        loop {
            let (mut occupied, mut offset) = (set.occupied(), 0);
            let tries = if occupied.count_ones() as usize <= FEW { 2 * FEW } else { 1 };
            for _ in 0..tries {
                offset = set.pop(&mut occupied)?;
                search.consider(simd, offset);
            }
            let to_beat = search.byte_to_beat()?;
            for position in failures(simd, src, at, offset).take(1 + MORE_BYTES) {
                if position < to_beat {
                    break;
                }
                self.narrow(&mut set, src, at, position);
            }
        }
    }

    /// Keeps the offsets that agree at `position`, which is less than a tag before `at`.
    #[inline(always)]
    fn narrow(&mut self, set: &mut Set, src: &[u8], at: usize, position: usize) {
        if let Some(&byte) = src.get(position) {
            let bitmap = self.bitmap(byte);
            if bitmap.end < at {
                bitmap.extend(src, at);
            }
            set.intersect(bitmap.offsets(position));
        }
    }

    /// The bitmap of `byte`. If it has none, it takes over the oldest.
    #[inline(always)]
    fn bitmap(&mut self, byte: u8) -> &mut Bitmap {
        let index = usize::from(self.of_byte[usize::from(byte)]) % BITMAPS;
        // SAFETY: each bitmap that has been handed out is written.
        unsafe {
            if index < self.handed_out && self.bitmaps.0[index].assume_init_ref().byte == byte {
                return self.bitmaps.0[index].assume_init_mut();
            }
        }
        let index = self.handed_out % BITMAPS;
        (self.of_byte[usize::from(byte)], self.handed_out) = (index as u8, self.handed_out + 1);
        self.bitmaps.0[index].write(Bitmap { entries: [0; _], end: 0, byte })
    }
}

/// The last position up to `at` that does not agree at `offset`, and those in the block before it,
/// from the last to the first.
#[inline(always)]
fn failures<S: Simd>(simd: S, src: &[u8], at: usize, offset: usize) -> impl Iterator<Item = usize> {
    let (mut end, mut mask) = (at + 1, 0u32);
    if offset <= at && at < src.len() {
        // SAFETY: checked just above, and the blocks end no later than `at`.
        unsafe {
            end -= match_len_backwards(simd, src, end, offset);
            mask = 1 << (BLOCK - 1);
            if end >= offset + BLOCK {
                let block = src.as_ptr().add(end - BLOCK);
                mask = !simd.equal_mask(block, block.sub(offset));
            }
        }
    }
    core::iter::from_fn(move || {
        let bit = mask.checked_ilog2()?;
        mask ^= 1 << bit;
        (end + bit as usize).checked_sub(BLOCK)
    })
}
