//! Comparisons of two slices, a block at a time, that read nothing outside either.

use crate::simd::{BLOCK, Simd};

const WORD: usize = 8;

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
#[inline(always)]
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
        while at + WORD <= len {
            let difference = word_difference(a.add(at), b.add(at));
            if difference != 0 {
                return at + difference.trailing_zeros() as usize / 8;
            }
            at += WORD;
        }
        while at < len && *a.add(at) == *b.add(at) {
            at += 1;
        }
    }
    at
}

/// How many trailing bytes agree.
#[inline(always)]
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
        while back + WORD <= len {
            let difference = word_difference(a.sub(back + WORD), b.sub(back + WORD));
            if difference != 0 {
                return back + difference.leading_zeros() as usize / 8;
            }
            back += WORD;
        }
        while back < len && *a.sub(back + 1) == *b.sub(back + 1) {
            back += 1;
        }
    }
    back
}

/// Where in `block` the four bytes of `needle` start: bit `i` is offset `i`.
#[inline(always)]
pub(super) fn find_four<S: Simd>(simd: S, block: &[u8; BLOCK], needle: [u8; 4]) -> u32 {
    let mut starts = u32::MAX;
    for (i, byte) in needle.into_iter().enumerate() {
        // SAFETY: both arrays are one block.
        starts &= unsafe { simd.equal_mask(block.as_ptr(), [byte; BLOCK].as_ptr()) } >> i;
    }
    starts
}

/// Up to one block of two rows, compared byte by byte.
#[derive(Clone, Copy)]
pub(super) struct Window {
    /// Bit `i` is set where byte `i` agrees. Bits from `len` up are clear.
    pub same: u32,
    /// How many bytes both rows had.
    pub len: usize,
}

impl Window {
    /// Compares `a[a_at..]` with `b[b_at..]`. A position past the end gives an empty window.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, a: &[u8], a_at: usize, b: &[u8], b_at: usize) -> Self {
        let len = a.len().saturating_sub(a_at).min(b.len().saturating_sub(b_at));
        let (a, b) = (a.as_ptr().wrapping_add(a_at), b.as_ptr().wrapping_add(b_at));
        if len >= BLOCK {
            // SAFETY: both rows have `len` bytes left.
            return Self { same: unsafe { simd.equal_mask(a, b) }, len: BLOCK };
        }
        let short = BLOCK - len;
        if len > 0 && a_at.min(b_at) >= short {
            // SAFETY: both rows have `short` bytes before the position and `len` after it.
            let same = unsafe { simd.equal_mask(a.sub(short), b.sub(short)) };
            return Self { same: same >> short, len };
        }
        let (mut same, mut at) = (0, 0);
        // SAFETY: each read ends within `len`.
        unsafe {
            while at + WORD <= len {
                same |= zero_bytes(word_difference(a.add(at), b.add(at))) << at;
                at += WORD;
            }
            while at < len {
                same |= u32::from(*a.add(at) == *b.add(at)) << at;
                at += 1;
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

    /// Whether a bitmap is the cheapest way to write these bytes: a quarter of them agree, in so
    /// many runs that a token for each would cost as much as the bitmap.
    #[inline(always)]
    pub fn is_speckled(self) -> bool {
        let runs = (self.same & !(self.same << 1)).count_ones() as usize;
        runs * 8 >= self.len.max(1) && self.same.count_ones() as usize * 4 >= self.len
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
