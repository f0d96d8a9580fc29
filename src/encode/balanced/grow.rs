//! The backward half of the parse: each match grows towards the one before, and may swallow it.

use crate::encode::compare::match_len_backwards;
use crate::encode::greedy::{Found, List};
use crate::format::MAX_MATCH;
use crate::hint::cold;
use crate::simd::{BLOCK, Simd};
use core::hint::select_unpredictable;

/// Grows each of `matches` backwards by up to a block, but not before the slot `from`, and lists
/// those that are left in `grown`. A match goes if the next leaves at most one byte of it, since a
/// literal is cheaper than a tag.
///
/// # Safety
///
/// They are a stretch's greedy parse, from `from` or later on, and `window` is that stretch's.
#[inline(always)]
pub(super) unsafe fn grow<'m, S: Simd>(
    simd: S,
    window: &[u8],
    mut from: usize,
    matches: &[Found],
    grown: &'m mut List,
) -> &'m [Found] {
    let Some(first) = matches.first() else { return &[] };
    // The last match so far, which is at `out`. The first match swallows this stand-in for it.
    let (mut at, mut end) = (first.at(), first.end());
    let mut out: *mut Found = grown.as_mut_ptr().cast();
    for found in matches {
        // SAFETY: the caller's promise.
        let earliest = unsafe { earliest_start(simd, window, found) };
        // The stream's first match must not move later, or it could miss `first_success_by`. So a
        // match that has nothing but literals since slot 0 goes only if none of it is left.
        let keep = earliest > at + usize::from(from != 0);
        from = select_unpredictable(keep, end, from);
        (at, end) = (earliest.max(from), found.end());
        // SAFETY: there are no more matches than there were.
        unsafe {
            out = select_unpredictable(keep, out.wrapping_add(1), out);
            out.write(Found::new(at, end, found.offset()));
        }
    }
    // SAFETY: the list is written up to and including `out`.
    unsafe {
        core::slice::from_raw_parts(
            grown.as_ptr().cast(),
            out.offset_from_unsigned(grown.as_ptr().cast()) + 1,
        )
    }
}

/// The slot at which `found` could start instead, up to a block earlier.
///
/// # Safety
///
/// It is a match in `window`.
#[inline(always)]
unsafe fn earliest_start<S: Simd>(simd: S, window: &[u8], found: &Found) -> usize {
    let (at, offset) = (found.at(), found.offset());
    if at - offset < BLOCK || found.len() > MAX_MATCH - BLOCK {
        cold();
        // SAFETY: the caller's promise.
        let back = unsafe { match_len_backwards(simd, window, at, offset) };
        return at - back.min(BLOCK).min(MAX_MATCH - found.len());
    }
    // SAFETY: a block lies before the match's source.
    let same = unsafe {
        let before = window.as_ptr().add(at - BLOCK);
        simd.equal_mask(before, before.sub(offset))
    };
    at - same.leading_ones() as usize
}
