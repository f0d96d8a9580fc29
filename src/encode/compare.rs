//! Measuring a match, a block at a time.

use crate::format::MAX_MATCH;
use crate::simd::{BLOCK, Simd};

/// The length of the match at `src[at]` with the bytes `offset` before it, up to the format's
/// longest and the end of `src`.
///
/// # Safety
///
/// `offset <= at <= src.len()`.
#[inline(always)]
pub(super) unsafe fn match_len<S: Simd>(simd: S, src: &[u8], at: usize, offset: usize) -> usize {
    debug_assert!(offset <= at && at <= src.len());
    let rest = src.len() - at;
    let mut len = 0;
    // SAFETY: every read at `here + len` ends within `rest`, and `there` is no later.
    unsafe {
        let here = src.as_ptr().add(at);
        let there = here.sub(offset);
        while len + BLOCK <= rest {
            let same = simd.common_prefix(here.add(len), there.add(len));
            if same < BLOCK || len + BLOCK >= MAX_MATCH {
                return (len + same).min(MAX_MATCH);
            }
            // Adding `same` would make the next load wait for this comparison.
            len += BLOCK;
        }
        while len < rest && *here.add(len) == *there.add(len) {
            len += 1;
        }
    }
    len.min(MAX_MATCH)
}

/// [`match_len`] for the match that ends just before `src[end]`.
///
/// # Safety
///
/// `offset <= end <= src.len()`.
#[inline(always)]
pub(super) unsafe fn match_len_backwards<S: Simd>(
    simd: S,
    src: &[u8],
    end: usize,
    offset: usize,
) -> usize {
    let room = end - offset;
    let (limit, mut len) = (room.min(MAX_MATCH), 0);
    // SAFETY: no read starts more than `room` before `there`, which is at `src[room]`.
    unsafe {
        let (here, there) = (src.as_ptr().add(end), src.as_ptr().add(room));
        while len < limit && len + BLOCK <= room {
            let equal = simd.equal_mask(here.sub(len + BLOCK), there.sub(len + BLOCK));
            if equal != u32::MAX {
                return (len + equal.leading_ones() as usize).min(limit);
            }
            len += BLOCK;
        }
        while len < limit && *here.sub(len + 1) == *there.sub(len + 1) {
            len += 1;
        }
    }
    len.min(limit)
}

/// [`Simd::equal_mask`] over two blocks.
///
/// # Safety
///
/// Two blocks are readable at `a` and at `b`.
#[inline(always)]
pub(super) unsafe fn equal_mask_64<S: Simd>(simd: S, a: *const u8, b: *const u8) -> u64 {
    // SAFETY: the caller's promise.
    let (low, high) =
        unsafe { (simd.equal_mask(a, b), simd.equal_mask(a.add(BLOCK), b.add(BLOCK))) };
    u64::from(high) << BLOCK | u64::from(low)
}

/// The first position of `src` with less than a block of bytes from there on.
#[inline(always)]
pub(super) fn tail_start(src: &[u8]) -> usize {
    src.len().saturating_sub(BLOCK - 1)
}
