//! Tries every offset at once, at a cost that does not depend on how many of them match.
//!
//! The offsets that are still in the running are a set of 4096 bits. Each byte of the match rules
//! out those at which the window does not hold that byte, by one pass over that byte's [`Bitmap`].

use crate::encode::compare::equal_mask_64;
use crate::format::{MAX_MATCH, MAX_OFFSET};
use crate::simd::{BLOCK, Simd};
use core::mem::MaybeUninit;

const MASK_BITS: usize = u64::BITS as usize;
const WINDOW: usize = MAX_OFFSET + 1;
const SET_WORDS: usize = WINDOW / MASK_BITS;
/// A bitmap's bits are numbered from this far before the input, which is as far as a search looks.
const LEAD: usize = WINDOW + MAX_MATCH.next_multiple_of(MASK_BITS);
/// One search needs a window, and a tag on each side. The rest lets later searches extend the
/// bitmap and not start it again.
const BITMAP_WORDS: usize = 2 * SET_WORDS;
/// Chains are long only where there are few distinct bytes, so few bitmaps are kept.
const BITMAPS: usize = 32;
/// This many offsets are cheaper to measure one by one.
const FEW: usize = 8;

/// Bit `i` stands for the offset `WINDOW - i`.
#[repr(align(32))]
struct Set([u64; SET_WORDS]);

/// The offsets that are still in the running, and room for the next such set.
struct Sets<'a> {
    left: &'a mut Set,
    spare: &'a mut Set,
}

/// How many offsets agree in one more byte.
enum Left {
    None,
    Few,
    Many,
}

/// Where one byte occurs in a part of the input.
struct Bitmap {
    byte: u8,
    /// The number of the first word, and how many are written.
    first: usize,
    len: usize,
    words: [MaybeUninit<[u8; 8]>; BITMAP_WORDS],
}

/// The sieve's working memory.
pub(super) struct Bitmaps {
    bitmaps: [Bitmap; BITMAPS],
    /// For each byte, its bitmap, unless another byte has taken that since.
    of_byte: [u8; 256],
    /// The bitmap that was last handed out.
    newest: u8,
}

pub(super) struct Sieve<'a>(&'a mut Bitmaps);

impl<'a> Sieve<'a> {
    #[inline(always)]
    pub fn new(bitmaps: &'a mut MaybeUninit<Bitmaps>) -> Self {
        let raw = bitmaps.as_mut_ptr();
        // SAFETY: these are all of the fields that need a value.
        unsafe {
            for index in 0..BITMAPS {
                let bitmap = (&raw mut (*raw).bitmaps).cast::<Bitmap>().add(index);
                (&raw mut (*bitmap).byte).write(0);
                (&raw mut (*bitmap).first).write(0);
                (&raw mut (*bitmap).len).write(0);
            }
            (&raw mut (*raw).of_byte).write([0; 256]);
            (&raw mut (*raw).newest).write(0);
            Self(bitmaps.assume_init_mut())
        }
    }

    /// Finds a few offsets. If any agrees at `at`, they include one that agrees furthest back, up
    /// to `limit` bytes, and of those furthest ahead. They may also include 0, or be greater than
    /// `at`.
    ///
    /// `at` rises from call to call, and `limit` is at most `at + 1` and at most a tag's length.
    #[inline(always)]
    pub fn best_offsets<S: Simd>(
        &mut self,
        simd: S,
        src: &[u8],
        at: usize,
        limit: usize,
    ) -> [usize; FEW] {
        let mut sets = Sets { left: &mut Set([u64::MAX; _]), spare: &mut Set([0; _]) };
        // This offset is beyond the format's. Those before the input's start go with the first
        // byte.
        sets.left.0[0] &= !1;
        // First backwards from `at`, and then forwards to choose among those that tie.
        let (mut position, mut step, mut bytes_left) = (at, -1, limit);
        loop {
            let outcome = match bytes_left {
                0 => Left::None,
                _ => self.narrow(simd, &mut sets, src, at, position),
            };
            match outcome {
                Left::Many => {
                    (position, bytes_left) = (position.wrapping_add_signed(step), bytes_left - 1)
                }
                Left::None if step < 0 && position != at => {
                    (position, step, bytes_left) = (at + 1, 1, MAX_MATCH)
                }
                Left::None | Left::Few => return first_offsets(sets.left),
            }
        }
    }

    /// Keeps the offsets that agree at `position`, unless none does.
    #[inline(always)]
    fn narrow<S: Simd>(
        &mut self,
        simd: S,
        sets: &mut Sets<'_>,
        src: &[u8],
        at: usize,
        position: usize,
    ) -> Left {
        let Some(&byte) = src.get(position) else { return Left::None };
        let first = position + LEAD - WINDOW;
        let Some(bits) = self.bitmap(byte).window(simd, src, at / MASK_BITS, first / 8) else {
            return Left::None;
        };
        let words = intersect(sets.left, bits, first % 8, sets.spare);
        if words == 0 {
            return Left::None;
        }
        core::mem::swap(&mut sets.left, &mut sets.spare);
        if words <= FEW && count(sets.left) <= FEW { Left::Few } else { Left::Many }
    }

    /// The bitmap of `byte`. If it has none, it takes over the oldest.
    #[inline(always)]
    fn bitmap(&mut self, byte: u8) -> &mut Bitmap {
        let Bitmaps { bitmaps, of_byte, newest } = &mut *self.0;
        let index = &mut of_byte[usize::from(byte)];
        if bitmaps[usize::from(*index) % BITMAPS].byte != byte {
            *newest = newest.wrapping_add(1);
            *index = *newest;
            let bitmap = &mut bitmaps[usize::from(*index) % BITMAPS];
            (bitmap.byte, bitmap.len) = (byte, 0);
        }
        &mut bitmaps[usize::from(*index) % BITMAPS]
    }
}

impl Bitmap {
    /// A window's worth of bits and a byte more, from byte `from` of the bitmap on. Words before
    /// `oldest` may be dropped. `None` if `from` is not in that word, or within two tags after it.
    #[inline(always)]
    fn window<S: Simd>(
        &mut self,
        simd: S,
        src: &[u8],
        oldest: usize,
        from: usize,
    ) -> Option<&[u8; WINDOW / 8 + 1]> {
        let end = from / 8 + SET_WORDS + 1;
        if oldest >= self.first + self.len || end > self.first + BITMAP_WORDS {
            (self.first, self.len) = (oldest, 0);
        }
        while self.first + self.len < end {
            let word = occurrences(simd, src, (self.first + self.len) * MASK_BITS, self.byte);
            self.words.get_mut(self.len)?.write(word.to_le_bytes());
            self.len += 1;
        }
        // SAFETY: the first `len` words are written.
        let bytes =
            unsafe { core::slice::from_raw_parts(self.words.as_ptr().cast(), 8 * self.len) };
        bytes.get(from.checked_sub(8 * self.first)?..)?.first_chunk()
    }
}

/// The word of `byte`'s bitmap that starts at bit `first`.
#[inline(always)]
fn occurrences<S: Simd>(simd: S, src: &[u8], first: usize, byte: u8) -> u64 {
    let bytes = first.checked_sub(LEAD).and_then(|at| src.get(at..)).unwrap_or_default();
    let Some(bytes) = bytes.first_chunk::<MASK_BITS>() else {
        return bytes.iter().rev().fold(0, |word, &other| word << 1 | u64::from(other == byte));
    };
    // SAFETY: both arrays are two blocks long.
    unsafe { equal_mask_64(simd, bytes.as_ptr(), [byte; 2 * BLOCK].as_ptr()) }
}

/// Puts in `out` those of `set` that are in `bitmap` from bit `shift` on, and counts its words that
/// are not empty. The compiler turns this loop into vectors.
#[inline(always)]
fn intersect(set: &Set, bitmap: &[u8; WINDOW / 8 + 1], shift: usize, out: &mut Set) -> usize {
    let word_at = |at: usize| u64::from_le_bytes(*bitmap[at..].first_chunk().unwrap_or(&[0; 8]));
    let mut words = 0;
    for index in 0..SET_WORDS {
        // The two reads overlap, and agree where they do.
        let found = word_at(8 * index) >> shift | word_at(8 * index + 1) << (8 - shift);
        out.0[index] = set.0[index] & found;
        words += usize::from(out.0[index] != 0);
    }
    words
}

#[inline(always)]
fn count(set: &Set) -> usize {
    let mut count = 0;
    for word in &set.0 {
        count += word.count_ones() as usize;
    }
    count
}

/// The first few offsets of `set`, and then zeros.
#[inline(always)]
fn first_offsets(set: &Set) -> [usize; FEW] {
    let mut occupied = 0u64;
    for (index, &word) in set.0.iter().enumerate() {
        occupied |= u64::from(word != 0) << index;
    }
    let (mut offsets, mut index, mut word) = ([0; FEW], 0, 0u64);
    for offset in &mut offsets {
        if word == 0 {
            if occupied == 0 {
                break;
            }
            index = occupied.trailing_zeros() as usize;
            (word, occupied) = (set.0[index % SET_WORDS], occupied & (occupied - 1));
        }
        *offset = WINDOW - index * MASK_BITS - word.trailing_zeros() as usize;
        word &= word - 1;
    }
    offsets
}
