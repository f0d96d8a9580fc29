//! One sample of the audit: what PostgreSQL's search would make of one sequence of the level's.

use crate::encode::compare::match_len;
use crate::encode::found::Found;
use crate::encode::scan::newest_longer;
use crate::encode::stretch::Stretch;
use crate::format::{LITERAL_BITS, MAX_OFFSET, MIN_MATCH, tag_bits};
use crate::hint::cold;
use crate::simd::{BLOCK, STOCK_KEY, Simd};
use crate::strategy::{Limits, Strategy};

/// A sample searches this many of its literals, for matches that a collision hid from the level.
const LITERALS: usize = 32;
/// A chain is followed this far, and the rest of the window is then scanned.
const WALK: usize = 32;
/// Parts of a bit are counted in these units.
pub(super) const UNIT: i64 = 256;

/// The length that ends PostgreSQL's search, for each candidate in turn.
pub(super) struct Schedule([u16; WALK]);

impl Schedule {
    #[inline(always)]
    pub fn new(limits: &Limits) -> Self {
        const GOOD: usize = Strategy::DEFAULT.match_size_good as usize;
        const DROP: usize = Strategy::DEFAULT.match_size_drop as usize;
        match (limits.good_match, limits.good_drop) {
            (GOOD, DROP) => const { Self::falling(GOOD, DROP) },
            (good, drop) => Self::falling(good, drop),
        }
    }

    const fn falling(mut good: usize, drop: usize) -> Self {
        let (mut lens, mut i) = ([STOCK_KEY as u16; WALK], 0);
        while i < WALK && good > STOCK_KEY {
            (lens[i], good, i) = (good as u16, good - good * drop / 100, i + 1);
        }
        Self(lens)
    }
}

/// A stretch with chains, and its forward parse.
pub(super) struct Parsed<'a, S> {
    pub simd: S,
    pub stretch: Stretch<'a>,
    pub schedule: &'a Schedule,
    /// The longest stream that the strategy accepts.
    pub max_output: usize,
    pub matches: &'a [Found],
    /// The position that the parse has got to: the end of the stretch, or of a match beyond it.
    pub done: usize,
}

impl<S: Simd> Parsed<'_, S> {
    /// How many more bits, in [`UNIT`]s, PostgreSQL takes than the level for the sequence that ends
    /// with `this`. What its last match covers beyond that is valued at the next sequence's price.
    ///
    /// # Safety
    ///
    /// The fields are as their comments say, and the matches follow each other before the tail.
    #[inline(always)]
    pub unsafe fn difference(&self, [before, this, after]: [Found; 3]) -> i64 {
        let from = before.end().max(this.at().saturating_sub(LITERALS));
        let end = this.end();
        let (mut at, mut theirs) = (from, 0);
        while at < end {
            // SAFETY: `at` is before a match of the stretch.
            let len = unsafe {
                let is_best = at == this.at() && self.is_longest(this);
                if is_best { this.len() } else { self.deep_search(at) }
            };
            (at, theirs) = match len {
                0..STOCK_KEY => (at + 1, theirs + LITERAL_BITS),
                _ => (at + len, theirs + tag_bits(len)),
            };
        }
        let literals = this.at() - from + at.min(after.at()) - end;
        let covered = at.saturating_sub(after.at()).min(after.len());
        let part = UNIT as usize * tag_bits(after.len()) * covered / after.len().max(1);
        UNIT * (theirs as i64 - (LITERAL_BITS * literals + tag_bits(this.len())) as i64)
            - part as i64
    }

    /// Whether it is quick to see that no match at the same slot is longer. One that is must hold
    /// the key that ends with the byte after this one, and that key is mostly rare.
    ///
    /// # Safety
    ///
    /// The fields are as their comments say, and another match follows this one before the tail.
    #[inline(always)]
    unsafe fn is_longest(&self, found: Found) -> bool {
        let Self { simd, ref stretch, .. } = *self;
        let key = found.end() - (MIN_MATCH - 1);
        // It must hold these bytes too: all of this match and one more, or the last block of that.
        let len = BLOCK.min(found.len() + 1);
        let (window, first) = (stretch.window.as_ptr(), found.end() + 1 - len);
        let (oldest, mut last) = (found.at().saturating_sub(MAX_OFFSET) + key - found.at(), key);
        for _ in 0..WALK {
            // SAFETY: `last` is before the next match.
            let candidate = unsafe { stretch.previous(last) };
            if !(oldest..last).contains(&candidate) {
                return true;
            }
            // SAFETY: `first` is before the tail. `candidate >= oldest` keeps the second block in
            // the window.
            if unsafe { simd.common_prefix(window.add(first), window.add(first + candidate - key)) }
                >= len
            {
                break;
            }
            last = candidate;
        }
        false
    }

    /// The length of PostgreSQL's match at `at`, or of a longer one where the chain is dense.
    ///
    /// # Safety
    ///
    /// The fields are as their comments say, and `at` is in the stretch, before the tail.
    #[inline(always)]
    unsafe fn deep_search(&self, at: usize) -> usize {
        let Self { simd, ref stretch, schedule, .. } = *self;
        let (src, oldest) = (stretch.window, at.saturating_sub(MAX_OFFSET));
        let (mut best, mut last, mut tried) = (STOCK_KEY - 1, at, 0);
        let good = |tried: usize| usize::from(schedule.0[tried % WALK]);
        for _ in 0..WALK {
            // SAFETY: `last` is not after `at`.
            let candidate = unsafe { stretch.previous(last) };
            if !(oldest..last).contains(&candidate) {
                return best;
            }
            // SAFETY: the candidate is an earlier slot, so it has a block too.
            let mut len =
                unsafe { simd.common_prefix(src.as_ptr().add(at), src.as_ptr().add(candidate)) };
            if len == BLOCK {
                cold();
                // SAFETY: as above.
                len = unsafe { match_len(simd, src, at, at - candidate) };
            }
            (best, last) = (best.max(len), candidate);
            if best >= good(tried) {
                return best;
            }
            // Only a candidate with PostgreSQL's longer key is on its chain, and lowers its aim.
            tried += usize::from(len >= STOCK_KEY);
        }
        while best < good(tried.min(WALK - 1)) && at + best + BLOCK <= src.len() {
            // SAFETY: checked just above.
            let Some(found) = (unsafe { newest_longer(simd, src, at, best, oldest..last) }) else {
                break;
            };
            (best, last) = (found.len, at - found.offset);
        }
        best
    }
}
