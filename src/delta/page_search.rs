//! Finds the bytes of a page's changed stretch in the old page, or earlier in the new one.
//!
//! There are three places to look, in order of cost: within a block of where the pages line up, in
//! a table of short keys from the stretch and the records after it, and in a table of long keys from
//! all of the old page.

use super::compare::{Comparison, Haystack, find_four};
use super::format::{FIELD_MAX, LENGTH_BIAS, Op, number_len};
use super::index::{Index, KEY, Place, SHORT_KEY, short_key};
use super::search::{Match, PATCH_MARGIN, Rows};
use crate::simd::{BLOCK, Simd, outlined};
use core::hint::select_unpredictable;
use core::ops::Range;

/// A match close by that is shorter than this may be chance, and hide a long one elsewhere.
const NEARBY_MATCH: usize = 12;
/// Short keys come from the stretch and from this much after it, where its neighbours are...
const NEIGHBOURS: usize = 192;
/// ... but from no more than this in all.
const MOST_NEAR: usize = 2048;
/// A longer stretch is likely to hold records that have moved, from anywhere in the page.
pub(super) const LONG_STRETCH: usize = 512;
/// From this size on, comparing the pages costs more than indexing them. So a much shorter
/// stretch counts as long.
const LARGE_PAGE: usize = 32768;
const LONG_IN_LARGE_PAGE: usize = 128;
/// A short match is weighed against those of the next positions: one for this much of the page.
const PAGE_PER_LOOK_AHEAD: usize = 8192;
/// A match of this length is taken at once.
const GOOD_MATCH: usize = 24;
/// The target's keys push the base's out of a wide table. So it gets only those of new content:
/// where a match is short, or after this many bytes without one.
const SURELY_NEW: usize = 48;
/// Without a match, the stride grows by one for this many bytes...
const BYTES_PER_STRIDE: usize = 16;
/// ... up to this. It is a prime, so that it does not pass over every indexed position.
const MAX_STRIDE: usize = 31;

/// A match, and about how many bytes of script it saves.
#[derive(Clone, Copy)]
struct Offer {
    found: Match,
    gain: usize,
}

/// The table of a page, which is filled stretch by stretch.
pub(super) struct Finder<'a> {
    index: Index<'a>,
    /// The table also has long keys, from all of the base.
    is_wide: bool,
}

impl<'a> Finder<'a> {
    #[inline(always)]
    pub fn new(index: Index<'a>) -> Self {
        Self { index, is_wide: false }
    }

    /// Enters the part of `base` where the bytes of `stretch` are likely to be.
    #[inline(always)]
    pub fn prepare(&mut self, base: &[u8], stretch: Range<usize>) {
        let end = base.len().min(stretch.end + NEIGHBOURS);
        let start = stretch.start.min(end.saturating_sub(NEIGHBOURS));
        let near = start..end.min(start + MOST_NEAR);
        if !self.is_wide {
            let long = if base.len() < LARGE_PAGE { LONG_STRETCH } else { LONG_IN_LARGE_PAGE };
            self.is_wide = stretch.end - stretch.start > long;
            match self.is_wide {
                true => self.index.build(base, 4 * base.len()),
                false => self.index.clear(2 * (near.end - near.start)),
            }
        }
        self.index.enter_short_keys(base, near);
    }

    /// The next match that starts before `end` and is worth its cost.
    #[inline(always)]
    pub fn next<S: Simd>(&mut self, rows: &Rows<'_, S>, end: usize) -> Option<Match> {
        let mut index = self.index.reborrow();
        let mut at = rows.done;
        while at + SHORT_KEY <= end {
            let key = rows.target.get(at..)?.first_chunk()?;
            let mut place = index.find(&short_key(key));
            if self.is_wide {
                let long = index.find(key);
                place = select_unpredictable(long.is_some(), long, place);
            }
            if !self.is_wide || at - rows.done >= SURELY_NEW {
                index.enter_target(&short_key(key), at);
            }
            if let Some(place) = place {
                let mut best = offer(rows, at, place);
                if self.is_wide && best.found.len < GOOD_MATCH {
                    best = look_ahead(rows, &index, at..end, best);
                    index.enter_target(&short_key(key), at);
                    index.enter_target(key, at);
                }
                if best.gain > 0 {
                    return Some(best.found);
                }
            }
            at += (1 + (at - rows.done) / BYTES_PER_STRIDE).min(MAX_STRIDE);
        }
        None
    }
}

/// The match for a stretch that begins with a shifted array, as after an insertion into a page's
/// directory of records. It needs no table.
#[inline(always)]
pub(super) fn nearby<S: Simd>(rows: &Rows<'_, S>, end: usize) -> Option<Match> {
    let last = rows.base.len().checked_sub(size_of::<Haystack>())?;
    let from = rows.done.wrapping_add_signed(rows.shift).saturating_sub(BLOCK).min(last);
    let haystack = rows.base.get(from..)?.first_chunk()?;
    // The first word may hold the new entry.
    for (i, needle) in rows.target.get(rows.done..end)?.as_chunks().0.iter().take(2).enumerate() {
        let starts = find_four(rows.simd, haystack, needle);
        if starts != 0 {
            let place = Place { at: from + starts.trailing_zeros() as usize, in_target: false };
            let Offer { found, gain } = offer(rows, rows.done + 4 * i, place);
            if gain > 0 && (found.len >= NEARBY_MATCH || found.start + found.len >= end) {
                return Some(found);
            }
        }
    }
    None
}

/// The best of `best`, which was found at the start of `rest`, and the long keys just after that.
#[inline(always)]
fn look_ahead<S: Simd>(
    rows: &Rows<'_, S>,
    index: &Index<'_>,
    rest: Range<usize>,
    mut best: Offer,
) -> Offer {
    for at in rest.clone().skip(1).take(rows.base.len() / PAGE_PER_LOOK_AHEAD) {
        let key = rows.target.get(at..).and_then(|rest| rest.first_chunk());
        if let Some(place) = key.and_then(|key| index.find(key)) {
            let later = offer(rows, at, place);
            // The bytes that it leaves out become literals.
            if later.gain > best.gain + later.found.start.saturating_sub(rest.start) {
                best = later;
            }
        }
    }
    best
}

/// Grows a match between `target[at]` and `place`, and weighs it.
#[inline(always)]
fn offer<S: Simd>(rows: &Rows<'_, S>, at: usize, place: Place) -> Offer {
    outlined!(rows.simd, move grow_and_weigh(rows, at, place))
}

/// Most matches are short, and those take no loop.
#[inline(always)]
fn grow_and_weigh<S: Simd>(rows: &Rows<'_, S>, at: usize, mut place: Place) -> Offer {
    let Rows { simd, base, target, done, shift, .. } = *rows;
    let lined_up = rows.comparison(at, shift);
    if lined_up.same.trailing_ones() as usize >= 2 * KEY {
        place = Place { at: at.wrapping_add_signed(shift), in_target: false };
    }
    let source = select_unpredictable(place.in_target, target, base);
    let ahead = Comparison::new(simd, target, at, source, place.at).same.trailing_ones() as usize;
    if (ahead < SHORT_KEY) | (place.in_target & (place.at >= at)) {
        return Offer { found: Match::NONE, gain: 0 };
    }
    let behind = agreement_before(target, at, source, place.at).unwrap_or(0).min(at - done);
    let found = if (ahead == BLOCK) | (behind == KEY) {
        rows.extend(at, place)
    } else {
        let from = Place { at: place.at - behind, ..place };
        Match { start: at - behind, len: behind + ahead, from }
    };

    let (op, operand) = found.operation(shift);
    if op == Op::Keep {
        // A shorter run is left to a patch, or to a keep that is written with the literals.
        return Offer { found, gain: found.len.saturating_sub(KEY - 1) };
    }
    let kept_anyway = (u64::from(lined_up.same) & ((1 << ahead) - 1)).count_ones() as usize;
    let cost = 1 + usize::from(found.len >= FIELD_MAX + LENGTH_BIAS) + number_len(operand);
    let margin = if lined_up.mostly_agrees() { PATCH_MARGIN } else { 0 };
    Offer { found, gain: found.len.saturating_sub(kept_anyway + cost + margin) }
}

/// How many of the [`KEY`] bytes before `a_end` and `b_end` agree, from the last one back.
#[inline(always)]
fn agreement_before(a: &[u8], a_end: usize, b: &[u8], b_end: usize) -> Option<usize> {
    let (a, b) = (a.get(..a_end)?.last_chunk()?, b.get(..b_end)?.last_chunk()?);
    Some((u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b)).leading_zeros() as usize / 8)
}
