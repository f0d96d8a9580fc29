//! Searching the window without a table, where a chain has so many candidates that this is faster.

use super::compare::match_len;
use super::emit::Match;
use crate::simd::{BLOCK, Simd};
use core::ops::Range;

/// The match at `src[at]` with the newest of `candidates` that agrees for more than `than` bytes.
/// Four of the bytes that it must have are compared for a block of candidates at once.
///
/// # Safety
///
/// `candidates.end <= at` and `than` is not 0. `src` has more than `than` bytes from `at` on, and
/// `than + BLOCK` in all.
#[inline(always)]
pub(super) unsafe fn newest_longer<S: Simd>(
    simd: S,
    src: &[u8],
    at: usize,
    than: usize,
    candidates: Range<usize>,
) -> Option<Match> {
    let (bytes, probes) = (src.as_ptr(), [0, than / 2, than - 1, than]);
    let mut wanted = [[0; BLOCK]; 4];
    for (block, probe) in wanted.iter_mut().zip(probes) {
        // SAFETY: the caller's promise.
        *block = [unsafe { *bytes.add(at + probe) }; BLOCK];
    }
    let mut end = candidates.end;
    while end > candidates.start {
        let (mut start, mut hits) = (end.saturating_sub(BLOCK), u32::MAX);
        // Most blocks have no hit, so they get a loop of their own.
        loop {
            for (block, probe) in wanted.iter().zip(probes) {
                // SAFETY: the block is the first of `src` or ends by `at`, and `probe <= than`.
                hits &= unsafe { simd.equal_mask(bytes.add(start + probe), block.as_ptr()) };
            }
            if hits != 0 || start <= candidates.start.max(BLOCK) {
                break;
            }
            (end, start, hits) = (start, start - BLOCK, u32::MAX);
        }
        while hits != 0 {
            let lane = hits.ilog2();
            hits ^= 1 << lane;
            let candidate = start + lane as usize;
            if (candidates.start..end).contains(&candidate) {
                // SAFETY: the candidate is before `at`.
                let len = unsafe { match_len(simd, src, at, at - candidate) };
                if len > than {
                    return Some(Match { offset: at - candidate, len });
                }
            }
        }
        end = start;
    }
    None
}
