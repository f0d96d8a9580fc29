//! The forward half of the parse: the best of the last three candidates.

use crate::encode::compare::match_len;
use crate::encode::found::Found;
use crate::encode::greedy;
use crate::encode::stretch::Stretch;
use crate::format::{MAX_MATCH, MAX_OFFSET, MIN_MATCH};
use crate::hint::cold;
use crate::simd::{BLOCK, Simd, outlined};
use crate::strategy::Limits;
use core::hint::select_unpredictable;

/// The candidates' slots, or their lengths, the newest first.
type Three = [usize; 3];

/// It needs a stretch with chains.
#[derive(Clone, Copy)]
pub(super) struct Search {
    /// The strategy's length that ends the search after the first candidate, and after the second.
    good: [usize; 2],
    /// This many lengths, from the shortest on, end within a block and cannot end the search early.
    plain_lens: usize,
}

impl Search {
    #[inline(always)]
    pub fn new(limits: &Limits) -> Self {
        let first = limits.good_match;
        // A collision must not end the search.
        let second = (first - first * limits.good_drop / 100).max(MIN_MATCH);
        Self { good: [first, second], plain_lens: second.min(BLOCK) - MIN_MATCH }
    }

    /// The longest match among the candidates that the strategy lets the search get to.
    #[inline(always)]
    fn first_good(self, candidates: Three, lens: Three) -> Option<(usize, usize)> {
        let [a, b, c] = lens;
        let b = select_unpredictable(a >= self.good[0], 0, b);
        let c = select_unpredictable(a.max(b) >= self.good[1], 0, c);
        let (source, len) = longest(candidates, [a, b, c]);
        (len >= MIN_MATCH).then_some((source, len.min(MAX_MATCH)))
    }
}

// SAFETY: each length is measured in the input, and no candidate is beyond a tag's reach.
unsafe impl greedy::Search for Search {
    #[inline(always)]
    unsafe fn at<S: Simd, const TAIL: bool>(
        self,
        simd: S,
        stretch: &Stretch<'_>,
        slot: usize,
    ) -> Option<Found> {
        let window = stretch.window;
        // SAFETY: the caller's promise.
        let candidates = unsafe { candidates(stretch, slot) };
        // SAFETY: each candidate is an earlier slot, so it has a block where the slot has.
        let (source, len) = unsafe {
            if TAIL {
                self.first_good(candidates, lens_anywhere(simd, window, slot, candidates))?
            } else {
                let lens = block_lens(simd, window.as_ptr(), slot, candidates);
                let (source, len) = longest(candidates, lens);
                if len.wrapping_sub(MIN_MATCH) < self.plain_lens {
                    return Some(found(simd, window, slot, source, len, BLOCK));
                }
                cold();
                self.first_good(candidates, extend(simd, window, slot, candidates, lens))?
            }
        };
        // SAFETY: the source is an earlier slot.
        Some(unsafe { found(simd, window, slot, source, len, MAX_MATCH - len) })
    }
}

/// A match, and how far it could grow backwards: by up to a block, and up to `most`.
///
/// # Safety
///
/// `source < slot <= window.len()`.
#[inline(always)]
unsafe fn found<S: Simd>(
    simd: S,
    window: &[u8],
    slot: usize,
    source: usize,
    len: usize,
    most: usize,
) -> Found {
    // SAFETY: the caller's promise, and the blocks before the two slots are checked to be there.
    let growth = unsafe {
        if source >= BLOCK {
            let before = window.as_ptr().wrapping_sub(BLOCK);
            simd.equal_mask(before.wrapping_add(slot), before.wrapping_add(source)).leading_ones()
                as usize
        } else {
            cold();
            let (earlier, later) = (window.get_unchecked(..source), window.get_unchecked(..slot));
            earlier.iter().rev().zip(later.iter().rev()).take_while(|(a, b)| a == b).count()
        }
    };
    Found::new(slot, slot + len, slot - source).with_growth(if most < BLOCK {
        growth.min(most)
    } else {
        growth
    })
}

/// The start of the slot's chain. Where that is shorter, some are slots that are unlikely to match.
///
/// # Safety
///
/// `slot` is in a stretch with chains, and has a candidate.
#[inline(always)]
unsafe fn candidates(stretch: &Stretch<'_>, slot: usize) -> Three {
    let oldest = slot as isize - MAX_OFFSET as isize;
    // SAFETY: no link leads to a later slot.
    unsafe {
        let first = stretch.previous(slot);
        let second = stretch.previous(first);
        let third = stretch.previous(second);
        let in_reach = |other: usize| select_unpredictable(other as isize >= oldest, other, first);
        [first, in_reach(second), in_reach(third)]
    }
}

/// How far each candidate agrees with the block at `slot`.
///
/// # Safety
///
/// A block is readable at each of these slots of `window`.
#[inline(always)]
unsafe fn block_lens<S: Simd>(simd: S, window: *const u8, slot: usize, [a, b, c]: Three) -> Three {
    // SAFETY: the caller's promise.
    unsafe {
        let here = window.add(slot);
        [
            simd.common_prefix(here, window.add(a)),
            simd.common_prefix(here, window.add(b)),
            simd.common_prefix(here, window.add(c)),
        ]
    }
}

/// The candidates' whole lengths, or more than the longest tag's, from their `lens` within the
/// first block. They are extended side by side, so that there is one loop exit to mispredict and
/// not three.
///
/// # Safety
///
/// The candidates are before `slot`, which is in `window`.
#[inline(always)]
unsafe fn extend<S: Simd>(
    simd: S,
    window: &[u8],
    slot: usize,
    candidates: Three,
    mut lens: Three,
) -> Three {
    let mut done = BLOCK;
    while done < MAX_MATCH && lens[0].max(lens[1]).max(lens[2]) == done {
        if slot + done + BLOCK > window.len() {
            cold();
            let [a, b, c] = candidates;
            // SAFETY: the caller's promise.
            return outlined!(simd, move unsafe { lens_anywhere(simd, window, slot, [a, b, c]) });
        }
        // SAFETY: the room for this block has just been checked.
        let more = unsafe { block_lens(simd, window.as_ptr().add(done), slot, candidates) };
        for (len, more) in lens.iter_mut().zip(more) {
            *len += select_unpredictable(*len == done, more, 0);
        }
        done += BLOCK;
    }
    lens
}

/// The candidates' whole lengths, however near the input's end is.
///
/// # Safety
///
/// The candidates are before `slot`, which is in `window`.
#[inline(always)]
unsafe fn lens_anywhere<S: Simd>(simd: S, window: &[u8], slot: usize, mut each: Three) -> Three {
    for candidate in &mut each {
        // SAFETY: the caller's promise.
        *candidate = unsafe { match_len(simd, window, slot, slot - *candidate) };
    }
    each
}

/// The source and length of the first of the longest.
#[inline(always)]
fn longest(candidates: Three, lens: Three) -> (usize, usize) {
    let mut best = (candidates[0], lens[0]);
    for i in 1..3 {
        let is_longer = lens[i] > best.1;
        best.0 = select_unpredictable(is_longer, candidates[i], best.0);
        best.1 = select_unpredictable(is_longer, lens[i], best.1);
    }
    best
}
