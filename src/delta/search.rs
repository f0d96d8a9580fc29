//! Finds bytes of the target in the base, or earlier in the target.
//!
//! There are three places to look, in order of cost: where the rows' ends line up, in the next 64
//! bytes of the base, and in a hash table, which is built when it is first asked.

use super::compare::{Comparison, Haystack, block_mask, common_prefix, common_suffix, find_four};
use super::format::{Op, number_len, zigzag};
use super::index::{Index, KEY, Place};
use crate::simd::{BLOCK, Simd, outlined};

/// So few new bytes are not worth the indexing of a base, unless that is short too.
pub(super) const SHORT_CHANGE: usize = 48;
const SHORT_BASE: usize = 128;
/// A shorter match costs as much as its literals.
const MIN_COPY: usize = 4;
/// A match of this length ends a search.
const GOOD_MATCH: usize = 32;
/// A match grows backwards by up to this, plus a quarter of the literals before it.
const LOOK_BACK: usize = 256;
/// Where a patch would do, a match must save this much more than it costs.
pub(super) const PATCH_MARGIN: usize = 6;

/// Bytes of the target that also stand somewhere else. A length of zero means that none were found.
#[derive(Clone, Copy)]
pub(super) struct Match {
    pub start: usize,
    pub len: usize,
    pub from: Place,
}

impl Match {
    pub const NONE: Match = Match::in_base(0, 0, 0);

    pub const fn in_base(start: usize, len: usize, from: usize) -> Self {
        Self { start, len, from: Place { at: from, in_target: false } }
    }

    /// The operation that copies this match when the script has `shift`, and its operand.
    #[inline(always)]
    pub fn operation(&self, shift: isize) -> (Op, usize) {
        if self.from.in_target {
            return (Op::Repeat, self.start - self.from.at - 1);
        }
        match self.from.at as isize - self.start as isize - shift {
            0 => (Op::Keep, 0),
            change => (Op::Move, zigzag(change)),
        }
    }
}

/// A search under way: the best match so far, and the comparison that a match has to beat.
struct Contest {
    found: Match,
    at: usize,
    comparison: Comparison,
    margin: usize,
}

/// The two rows, and how far the script has come in them.
pub(super) struct Rows<'a, S> {
    pub simd: S,
    pub base: &'a [u8],
    /// The target without the common suffix.
    pub target: &'a [u8],
    /// The script produces this much of the target, and no match may start earlier.
    pub done: usize,
    /// Target byte `i` lines up with base byte `i + shift`.
    pub shift: isize,
    /// The shift that lines up the rows' ends.
    pub end_shift: isize,
}

impl<S: Simd> Rows<'_, S> {
    /// Compares the target at `at` with the base at `at + shift`, which may lie outside it.
    #[inline(always)]
    pub fn comparison(&self, at: usize, shift: isize) -> Comparison {
        Comparison::new(self.simd, self.target, at, self.base, at.wrapping_add_signed(shift))
    }

    /// The match that holds the first four equal bytes of the comparison at `at` and `shift`.
    #[inline(always)]
    pub fn first_run(&self, at: usize, comparison: Comparison, shift: isize) -> Match {
        let runs = comparison.runs_of_four();
        if runs == 0 {
            return Match::NONE;
        }
        let start = at + runs.trailing_zeros() as usize;
        self.extend(start, Place { at: start.wrapping_add_signed(shift), in_target: false })
    }

    /// Looks for a match that does better than `comparison`, which compares the rows at `at`.
    /// Unless the search is `thorough`, any such match spares it the table.
    #[inline(always)]
    pub fn search(
        &self,
        index: &mut Index<'_>,
        at: usize,
        comparison: Comparison,
        thorough: bool,
    ) -> Match {
        let margin = if comparison.suits_patch() { PATCH_MARGIN } else { 0 };
        let mut best = Contest { found: Match::NONE, at, comparison, margin };
        if self.shift != self.end_shift {
            let found = self.first_run(at, self.comparison(at, self.end_shift), self.end_shift);
            self.consider(&mut best, found);
        }
        if best.found.len < GOOD_MATCH
            && at == self.done
            && margin == 0
            && let Some((at, from)) = outlined!(self.simd, self.seed_nearby(at))
        {
            let found = self.extend(at, Place { at: from, in_target: false });
            self.consider(&mut best, found);
        }
        if best.found.len == 0 || (thorough && best.found.len < GOOD_MATCH) {
            outlined!(self.simd, self.consider_table(&mut best, index));
        }
        best.found
    }

    /// After a short field that was added, removed or resized, both rows go on a little later.
    /// Looks for each four bytes of the next block in the next two blocks of the base, and returns
    /// where the first such word is in the target and in the base.
    #[inline(always)]
    fn seed_nearby(&self, at: usize) -> Option<(usize, usize)> {
        let last = self.base.len().checked_sub(size_of::<Haystack>())?;
        let from = at.wrapping_add_signed(self.shift).min(last);
        let haystack = self.base.get(from..)?.first_chunk()?;
        let needles = self.target.get(at..)?.as_chunks().0;
        for (i, needle) in needles.iter().take(BLOCK / 4 + 1).enumerate() {
            let starts = find_four(self.simd, haystack, needle);
            if starts != 0 {
                return Some((at + 4 * i, from + starts.trailing_zeros() as usize));
            }
        }
        None
    }

    /// Offers the matches that the table knows for the keys just after the search's position.
    #[inline(always)]
    fn consider_table(&self, best: &mut Contest, index: &mut Index<'_>) {
        if !index.is_built() {
            let rest = self.target.len() - best.at;
            if rest < if self.base.len() > SHORT_BASE { SHORT_CHANGE } else { 2 * KEY } {
                return;
            }
            index.build(self.base, rest);
        }
        let Some(first) = index.probe(self.target, best.at) else { return };
        for at in first..best.at + KEY + 1 {
            let key = self.target.get(at..).and_then(|rest| rest.first_chunk());
            if let Some(place) = key.and_then(|key| index.find(key)) {
                self.consider(best, self.extend(at, place));
                if best.found.len >= GOOD_MATCH {
                    break;
                }
            }
        }
    }

    /// No match that is found from `at` on starts before this. The limit is far behind the last
    /// search, and lets the parser know early that some bytes will be literals.
    #[inline(always)]
    pub fn earliest_start(&self, at: usize) -> usize {
        let pending = at.saturating_sub(self.done);
        self.done + (pending - pending / 4).saturating_sub(LOOK_BACK)
    }

    /// Grows a match between `target[at]` and `place`, forwards and backwards.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn extend(&self, at: usize, place: Place) -> Match {
        let source = if place.in_target { self.target } else { self.base };
        let (Some((before, after)), Some(pending), Some(rest)) = (
            source.split_at_checked(place.at),
            self.target.get(self.earliest_start(at)..at),
            self.target.get(at..),
        ) else {
            return Match::NONE;
        };
        if place.in_target && place.at >= at {
            return Match::NONE;
        }
        let ahead = common_prefix(self.simd, after, rest);
        if ahead < MIN_COPY {
            return Match::NONE;
        }
        let mut behind = 0;
        if pending.last() == before.last() {
            behind = common_suffix(self.simd, before, pending);
        }
        Match {
            start: at - behind,
            len: behind + ahead,
            from: Place { at: place.at - behind, ..place },
        }
    }

    /// Makes `found` the best match if it is longer, and worth its cost.
    #[inline(always)]
    fn consider(&self, best: &mut Contest, found: Match) {
        if found.len > best.found.len && self.saves(found, best) {
            best.found = found;
        }
    }

    /// Whether a match keeps the shift, or covers more changed bytes than it costs.
    ///
    /// A long match that fails has few changed bytes under it, so the parser passes it in few
    /// steps. That keeps the work linear.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn saves(&self, found: Match, best: &Contest) -> bool {
        let (op, operand) = found.operation(self.shift);
        if op == Op::Keep {
            return best.margin == 0;
        }
        let (cost, end) = (1 + number_len(operand) + best.margin, found.start + found.len);
        // The comparison at hand mostly settles it.
        let seen = Comparison { len: (end - best.at).min(BLOCK), ..best.comparison }.changed();
        let before = found.start.saturating_sub(best.at).min(BLOCK);
        (u64::from(seen) >> before).count_ones() as usize > cost
            || outlined!(self.simd, self.differs_in_more(found.start, end, cost))
    }

    /// Whether more than `most` bytes from `at` to `end` differ from those that line up with them.
    #[inline(always)]
    fn differs_in_more(&self, mut at: usize, end: usize, most: usize) -> bool {
        let mut changed = 0;
        while at < end && changed <= most {
            let covered =
                Comparison { len: (end - at).min(BLOCK), ..self.comparison(at, self.shift) };
            changed += covered.changed().count_ones() as usize;
            at += BLOCK;
        }
        changed > most
    }

    /// The first block from `at` on that agrees in a quarter at the present shift, or in half at
    /// the ends' shift. If none starts before `limit`, a position that is not before it.
    #[inline(always)]
    pub fn next_agreement(&self, mut at: usize, limit: usize) -> usize {
        while at < limit
            && !self.block_agrees(at, self.shift, BLOCK / 4)
            && (self.shift == self.end_shift || !self.block_agrees(at, self.end_shift, BLOCK / 2))
        {
            at += BLOCK;
        }
        at
    }

    /// Whether the target has a whole block at `at`, of which `least` bytes agree at `shift`.
    #[inline(always)]
    pub fn block_agrees(&self, at: usize, shift: isize, least: usize) -> bool {
        block_mask(self.simd, self.target, at, self.base, at.wrapping_add_signed(shift))
            .is_some_and(|same| same.count_ones() as usize >= least)
    }
}
