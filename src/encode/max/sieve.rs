//! Tries every offset at once, at a cost that does not depend on how many of them match.
//!
//! The offsets that are still in the running are a set of 4096 bits. Each byte of the match
//! strikes out those at which the window does not hold that byte, by one pass over a [`Row`].

use crate::format::{MAX_MATCH, MAX_OFFSET};
use crate::simd::{BLOCK, Kernel, Simd};
use core::mem::MaybeUninit;

const WORD: usize = u64::BITS as usize;
const WINDOW: usize = MAX_OFFSET + 1;
const SET_WORDS: usize = WINDOW / WORD;
/// A row's bits are numbered from this far before the input, which is as far as a search looks.
const LEAD: usize = WINDOW + MAX_MATCH.next_multiple_of(WORD);
/// One search spans a window and a tag on each side. The rest puts off the row's next restart.
const ROW_WORDS: usize = 2 * SET_WORDS;
/// Chains are long only where there are few distinct bytes, so few rows are kept.
const ROWS: usize = 32;
/// This many offsets are cheaper to measure one by one.
const FEW: usize = 8;

/// Bit `i` stands for the offset `WINDOW - i`.
#[repr(align(32))]
struct Set([u64; SET_WORDS]);

/// Where one byte occurs in a part of the input.
struct Row {
    byte: u8,
    /// The number of the first word, and how many are written.
    first: usize,
    len: usize,
    words: [MaybeUninit<[u8; 8]>; ROW_WORDS],
}

/// The sieve's working memory.
pub(super) struct Rows {
    rows: [Row; ROWS],
    /// For each byte, its row, unless another byte has taken that since.
    of_byte: [u8; 256],
    /// The row that was last handed out.
    newest: u8,
}

pub(super) struct Sieve<'a>(&'a mut Rows);

impl<'a> Sieve<'a> {
    #[inline(always)]
    pub fn new(rows: &'a mut MaybeUninit<Rows>) -> Self {
        let raw = rows.as_mut_ptr();
        // SAFETY: these are all of the fields that need a value.
        unsafe {
            for index in 0..ROWS {
                let row = (&raw mut (*raw).rows).cast::<Row>().add(index);
                (&raw mut (*row).byte).write(0);
                (&raw mut (*row).first).write(0);
                (&raw mut (*row).len).write(0);
            }
            (&raw mut (*raw).of_byte).write([0; 256]);
            (&raw mut (*raw).newest).write(0);
            Self(rows.assume_init_mut())
        }
    }

    #[inline(always)]
    fn row(&mut self, byte: u8) -> &mut Row {
        let Rows { rows, of_byte, newest } = &mut *self.0;
        let index = &mut of_byte[usize::from(byte)];
        if rows[usize::from(*index) % ROWS].byte != byte {
            *newest = newest.wrapping_add(1);
            *index = *newest;
            let row = &mut rows[usize::from(*index) % ROWS];
            (row.byte, row.len) = (byte, 0);
        }
        &mut rows[usize::from(*index) % ROWS]
    }
}

/// Finds a few offsets. If any agrees at `at`, they include one that agrees furthest back, up to
/// `limit` bytes, and of those furthest ahead. They may also include 0, or be greater than `at`.
pub(super) struct Sift<'a, 'b> {
    pub sieve: &'a mut Sieve<'b>,
    pub src: &'a [u8],
    /// It rises from one search to the next.
    pub at: usize,
    /// At most `at + 1`, and at most a tag's length.
    pub limit: usize,
}

impl Kernel for Sift<'_, '_> {
    type Output = [usize; FEW];

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Self { sieve, src, at, limit } = self;
        let (mut set, mut spare) = (&mut Set([u64::MAX; _]), &mut Set([0; _]));
        // This offset is beyond the format's. Those beyond the input's go with the first byte.
        set.0[0] &= !1;
        let (mut position, mut step, mut left) = (at, -1, limit);
        loop {
            let (mut is_left, mut are_few) = (false, false);
            if left > 0
                && let Some(&byte) = src.get(position)
            {
                let first = position + LEAD - WINDOW;
                // SAFETY: `at` rises from call to call, and `position` is within a tag of it.
                let row = unsafe { sieve.row(byte).bytes(simd, src, at / WORD, first / 8) };
                let words = strike(set, row, first % 8, spare);
                (is_left, are_few) = (words > 0, words <= FEW && count(spare) <= FEW);
            }
            if is_left {
                core::mem::swap(&mut set, &mut spare);
                if are_few {
                    break;
                }
                (position, left) = (position.wrapping_add_signed(step), left - 1);
            } else if step < 0 && position != at {
                (position, step, left) = (at + 1, 1, MAX_MATCH);
            } else {
                break;
            }
        }
        offsets(set)
    }
}

impl Row {
    /// A window's bytes and one more, from byte `from` on.
    ///
    /// # Safety
    ///
    /// `oldest` never falls from call to call, and `from` is in that word or at most two tags after.
    #[inline(always)]
    unsafe fn bytes<S: Simd>(
        &mut self,
        simd: S,
        src: &[u8],
        oldest: usize,
        from: usize,
    ) -> &[u8; WINDOW / 8 + 1] {
        let end = from / 8 + SET_WORDS + 1;
        if oldest >= self.first + self.len || end > self.first + ROW_WORDS {
            (self.first, self.len) = (oldest, 0);
        }
        debug_assert!(self.first <= from / 8 && end <= self.first + ROW_WORDS);
        while self.first + self.len < end {
            let word = occurrences(simd, src, (self.first + self.len) * WORD, self.byte);
            self.words[self.len % ROW_WORDS].write(word.to_le_bytes());
            self.len += 1;
        }
        // SAFETY: the words from `self.first` to `end` are written.
        unsafe { &*self.words.as_ptr().byte_add(from - 8 * self.first).cast() }
    }
}

/// The word of `byte`'s row that starts at bit `first`.
#[inline(always)]
fn occurrences<S: Simd>(simd: S, src: &[u8], first: usize, byte: u8) -> u64 {
    let bytes = first.checked_sub(LEAD).and_then(|at| src.get(at..)).unwrap_or_default();
    let Some(bytes) = bytes.first_chunk::<WORD>() else {
        return bytes.iter().rev().fold(0, |word, &other| word << 1 | u64::from(other == byte));
    };
    let wanted = [byte; BLOCK];
    // SAFETY: a word's bytes are two blocks.
    unsafe {
        let low = simd.equal_mask(bytes.as_ptr(), wanted.as_ptr());
        let high = simd.equal_mask(bytes.as_ptr().add(BLOCK), wanted.as_ptr());
        u64::from(high) << BLOCK | u64::from(low)
    }
}

/// Puts in `out` those of `set` that are in `row` from bit `shift` on, and counts its words that
/// are not empty. The compiler turns this loop into vectors.
#[inline(always)]
fn strike(set: &Set, row: &[u8; WINDOW / 8 + 1], shift: usize, out: &mut Set) -> usize {
    let word_at = |at: usize| u64::from_le_bytes(*row[at..].first_chunk().unwrap_or(&[0; 8]));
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
fn offsets(set: &Set) -> [usize; FEW] {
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
        *offset = WINDOW - index * WORD - word.trailing_zeros() as usize;
        word &= word - 1;
    }
    offsets
}
