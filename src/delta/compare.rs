//! Comparisons of two slices, a block at a time, that read nothing outside either.

use crate::simd::{BLOCK, Simd};

const WORD_BYTES: usize = 8;

/// A mask with bit `i` set where `a[i] == b[i]`.
#[inline(always)]
pub(super) fn equal_mask<S: Simd>(simd: S, a: &[u8; BLOCK], b: &[u8; BLOCK]) -> u32 {
    // SAFETY: both arrays are one block.
    unsafe { simd.equal_mask(a.as_ptr(), b.as_ptr()) }
}

/// The [`equal_mask`] of the blocks at `a_at` and `b_at`, if both are whole.
#[inline(always)]
pub(super) fn block_mask<S: Simd>(
    simd: S,
    a: &[u8],
    a_at: usize,
    b: &[u8],
    b_at: usize,
) -> Option<u32> {
    if a_at >= a.len().saturating_sub(BLOCK - 1) || b_at >= b.len().saturating_sub(BLOCK - 1) {
        return None;
    }
    // SAFETY: both slices have a block left.
    Some(unsafe { simd.equal_mask(a.as_ptr().add(a_at), b.as_ptr().add(b_at)) })
}

/// The bits in which the words at `a` and `b` differ, the first byte lowest.
///
/// # Safety
///
/// A word is readable at both.
#[inline(always)]
unsafe fn word_difference(a: *const u8, b: *const u8) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { u64::from_le_bytes(*a.cast()) ^ u64::from_le_bytes(*b.cast()) }
}

/// How many leading bytes agree.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn common_prefix<S: Simd>(simd: S, a: &[u8], b: &[u8]) -> usize {
    let (len, a, b) = (a.len().min(b.len()), a.as_ptr(), b.as_ptr());
    let mut at = 0;
    // SAFETY: each read ends within `len`, which both slices have.
    unsafe {
        if let Some(last) = len.checked_sub(BLOCK) {
            while at < last {
                let same = simd.equal_mask(a.add(at), b.add(at));
                if same != u32::MAX {
                    return at + same.trailing_ones() as usize;
                }
                at += BLOCK;
            }
            return last + simd.common_prefix(a.add(last), b.add(last));
        }
    }
    // SAFETY: as above.
    unsafe {
        while at + WORD_BYTES <= len {
            let difference = word_difference(a.add(at), b.add(at));
            if difference != 0 {
                return at + difference.trailing_zeros() as usize / 8;
            }
            at += WORD_BYTES;
        }
        while at < len && *a.add(at) == *b.add(at) {
            at += 1;
        }
    }
    at
}

/// How many trailing bytes agree.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn common_suffix<S: Simd>(simd: S, a: &[u8], b: &[u8]) -> usize {
    let (len, a, b) = (a.len().min(b.len()), a.as_ptr_range().end, b.as_ptr_range().end);
    let mut back = 0;
    // SAFETY: each read starts within `len` of the ends, and stops at them or before.
    unsafe {
        if let Some(last) = len.checked_sub(BLOCK) {
            while back < last {
                let same = simd.equal_mask(a.sub(back + BLOCK), b.sub(back + BLOCK));
                if same != u32::MAX {
                    return back + same.leading_ones() as usize;
                }
                back += BLOCK;
            }
            return last + simd.equal_mask(a.sub(len), b.sub(len)).leading_ones() as usize;
        }
    }
    // SAFETY: as above.
    unsafe {
        while back + WORD_BYTES <= len {
            let difference = word_difference(a.sub(back + WORD_BYTES), b.sub(back + WORD_BYTES));
            if difference != 0 {
                return back + difference.leading_zeros() as usize / 8;
            }
            back += WORD_BYTES;
        }
        while back < len && *a.sub(back + 1) == *b.sub(back + 1) {
            back += 1;
        }
    }
    back
}

/// The bytes that [`find_four`] searches: a needle can start at any of the first 64.
pub(super) type Haystack = [u8; 2 * BLOCK + 3];

/// Where the four bytes of `needle` start: bit `i` is offset `i`.
#[inline(always)]
pub(super) fn find_four<S: Simd>(simd: S, haystack: &Haystack, needle: &[u8; 4]) -> u64 {
    let (mut low, mut high) = (u32::MAX, u32::MAX);
    for (i, &byte) in needle.iter().enumerate() {
        let wanted = [byte; BLOCK];
        // SAFETY: `i` is at most 3, so the haystack has two blocks from there.
        unsafe {
            low &= simd.equal_mask(haystack.as_ptr().add(i), wanted.as_ptr());
            high &= simd.equal_mask(haystack.as_ptr().add(i + BLOCK), wanted.as_ptr());
        }
    }
    u64::from(high) << BLOCK | u64::from(low)
}

/// Up to one block of two rows, compared byte by byte.
#[derive(Clone, Copy)]
pub(super) struct Comparison {
    /// Bit `i` is set where byte `i` agrees. Bits from `len` up are clear.
    pub same: u32,
    /// How many bytes both rows had.
    pub len: usize,
}

impl Comparison {
    /// Compares `a[a_at..]` with `b[b_at..]`. A position past the end gives an empty comparison.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new<S: Simd>(simd: S, a: &[u8], a_at: usize, b: &[u8], b_at: usize) -> Self {
        if let Some(same) = block_mask(simd, a, a_at, b, b_at) {
            return Self { same, len: BLOCK };
        }
        match (a.get(a_at..), b.get(b_at..)) {
            (Some(a), Some(b)) => Self::in_words(a, b),
            _ => Self { same: 0, len: 0 },
        }
    }

    /// Compares up to a block without vectors, in words that may overlap.
    #[inline(never)]
    pub fn in_words(a: &[u8], b: &[u8]) -> Self {
        let (len, a, b) = (a.len().min(b.len()).min(BLOCK), a.as_ptr(), b.as_ptr());
        let (mut same, mut at) = (0, 0);
        // SAFETY: each read ends within `len`, which both slices have.
        unsafe {
            if let Some(last) = len.checked_sub(WORD_BYTES) {
                while at < last {
                    same |= zero_bytes(word_difference(a.add(at), b.add(at))) << at;
                    at += WORD_BYTES;
                }
                same |= zero_bytes(word_difference(a.add(last), b.add(last))) << last;
            } else {
                while at < len {
                    same |= u32::from(*a.add(at) == *b.add(at)) << at;
                    at += 1;
                }
            }
        }
        Self { same, len }
    }

    /// Bit `i` is set where byte `i` differs.
    #[inline(always)]
    pub fn changed(self) -> u32 {
        !self.same & ((1u64 << self.len) - 1) as u32
    }

    /// Bit `i` is set where four equal bytes start.
    #[inline(always)]
    pub fn runs_of_four(self) -> u32 {
        let pairs = self.same & self.same >> 1;
        pairs & pairs >> 2
    }

    /// Whether eight bytes in a row agree.
    #[inline(always)]
    pub fn has_run_of_eight(self) -> bool {
        let fours = self.runs_of_four();
        fours & fours >> 4 != 0
    }

    /// Whether so much of a whole block agrees that the rows are surely lined up rightly.
    #[inline(always)]
    pub fn mostly_agrees(self) -> bool {
        self.same.count_ones() as usize >= BLOCK * 3 / 4
    }

    /// Whether a bitmap is the cheapest way to write these bytes: a quarter of them agree, in so
    /// many runs that a token for each would cost as much as the bitmap.
    #[inline(always)]
    pub fn suits_patch(self) -> bool {
        let runs = || (self.same & !(self.same << 1)).count_ones() as usize;
        self.same.count_ones() as usize * 4 >= self.len.max(1) && runs() * 8 >= self.len
    }
}

/// Bit `i` is set where byte `i` of `word` is zero.
#[inline(always)]
fn zero_bytes(word: u64) -> u32 {
    const LOW_SEVEN: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    let top_bits = !(((word & LOW_SEVEN) + LOW_SEVEN) | word | LOW_SEVEN);
    // The product gathers the eight top bits in its highest byte.
    (top_bits.wrapping_mul(0x0002_0408_1020_4081) >> 56) as u32
}
