//! The rule that keeps the level's promise: it measures how long PostgreSQL's stream would be.
//!
//! The forward parse's size is known exactly. At a sample of its sequences, PostgreSQL's deep
//! search is run over the same bytes, and the mean difference in bits corrects that size. Sampling
//! goes on until it is clear which stream is shorter: a few sequences a stretch on most data.

use crate::encode::compare::match_len;
use crate::encode::emit::Refused;
use crate::encode::found::{Found, saved_bits};
use crate::encode::scan::newest_longer;
use crate::encode::stretch::Stretch;
use crate::format::{LITERAL_BITS, MAX_OFFSET, MIN_MATCH, tag_bits};
use crate::hint::cold;
use crate::simd::{BLOCK, STOCK_KEY, Simd};
use crate::strategy::{Limits, Strategy};

/// The level's stream may be estimated at one part in this many above PostgreSQL's. The rest of the
/// promised 3% is left for the estimate's error.
const TOLERANCE: u64 = 80;
/// A refusal stands only if PostgreSQL's stream is estimated too long by one part in this many.
const REFUSAL_MARGIN: u64 = 12;
/// The fewest and the most samples of one stretch.
const MIN_SAMPLES: usize = 2;
const MAX_SAMPLES: usize = 64;
/// Sampling stops once the samples add up to a lead of this many bits, or to this deficit. Handing
/// over by mistake costs more than a second look in the next stretch, so it takes more evidence.
const CLEAR_LEAD: i64 = 28;
const CLEAR_DEFICIT: i64 = 80;
/// A sample searches this many of its literals, for matches that a collision hid from the level.
const LITERALS: usize = 32;
/// A chain is followed this far, and the rest of the window is then scanned.
const WALK: usize = 32;
/// Parts of a bit are counted in these units.
const UNIT: i64 = 256;

/// What is known of PostgreSQL's stream.
#[derive(Default)]
pub(super) struct Audit {
    /// Its estimated bits, up to the position `done`.
    bits: i64,
    done: usize,
    /// Picks the samples. It steps by the golden ratio, so that no period in the data can hide.
    phase: u32,
}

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

impl Audit {
    /// Adds a stretch, and returns whether the input should go to level `stock`. `len` is the
    /// length of the level's own stream so far.
    ///
    /// # Safety
    ///
    /// As for [`Self::stock_is_under`].
    #[inline(always)]
    pub unsafe fn favours_stock<S: Simd>(
        &mut self,
        parsed: &Parsed<'_, S>,
        len: Result<usize, Refused>,
    ) -> bool {
        let (done, total) =
            (parsed.done as u64, (parsed.stretch.base + parsed.stretch.window.len()) as u64);
        let bar = match len.map(|len| len as u64) {
            // The tolerance is of the whole stream, so a long input can make up for a bad start.
            Ok(len) => len.saturating_sub((len * total / TOLERANCE).checked_div(done).unwrap_or(0)),
            // The rest of the input is taken to shrink twice as well.
            Err(Refused) => {
                let room = parsed.max_output as u64;
                ((room + room / REFUSAL_MARGIN) * 2 * done).checked_div(done + total).unwrap_or(0)
            }
        };
        // SAFETY: the caller's promise.
        unsafe { self.stock_is_under(parsed, bar) }
    }

    /// Adds a stretch, and returns whether PostgreSQL takes fewer than `bytes` up to its end.
    ///
    /// # Safety
    ///
    /// The fields of `parsed` are as their comments say.
    #[inline(always)]
    unsafe fn stock_is_under<S: Simd>(&mut self, parsed: &Parsed<'_, S>, bytes: u64) -> bool {
        self.bits += (LITERAL_BITS as i64) * (parsed.done - self.done) as i64;
        self.bits -= saved_bits(parsed.matches) as i64;
        self.done = parsed.done;
        // A sample needs the matches on both sides of its own, and stays clear of the input's tail.
        let in_tail =
            parsed.matches.iter().rev().take_while(|found| found.at() >= parsed.stretch.tail());
        let count = parsed.matches.len().saturating_sub(2 + in_tail.count());
        let lead = self.bits - 8 * bytes as i64;
        if count == 0 {
            return lead < 0;
        }
        // Sampling stays as dense as on a page until it has thousands of sequences to go by.
        let clear_lead = CLEAR_LEAD * (parsed.done / 8192).clamp(1, 16) as i64;
        let share = (lead * UNIT).checked_div(count as i64).unwrap_or(0);
        let (mut sum, mut samples) = (0i64, 0);
        while samples < count.min(MAX_SAMPLES) {
            self.phase = self.phase.wrapping_add(0x9e37_79b9);
            let first = ((u64::from(self.phase) * count as u64) >> 32) as usize;
            let Some(three) = parsed.matches.get(first..).and_then(<[_]>::first_chunk) else {
                break;
            };
            // SAFETY: the caller's promise.
            sum += unsafe { parsed.difference(*three) };
            samples += 1;
            let evidence = (sum + share * samples as i64) / UNIT;
            if samples >= MIN_SAMPLES && !(-CLEAR_DEFICIT..clear_lead).contains(&evidence) {
                break;
            }
        }
        let mean = sum.checked_div(samples as i64).unwrap_or(0);
        self.bits += mean * parsed.matches.len() as i64 / UNIT;
        self.bits < 8 * bytes as i64
    }
}

impl<S: Simd> Parsed<'_, S> {
    /// How many more bits, in [`UNIT`]s, PostgreSQL takes than the level for the sequence that ends
    /// with `this`. What its last match covers beyond that is valued at the next sequence's price.
    ///
    /// # Safety
    ///
    /// As for [`Audit::stock_is_under`], and the matches follow each other before the tail.
    #[inline(always)]
    unsafe fn difference(&self, [before, this, after]: [Found; 3]) -> i64 {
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
    /// As for [`Audit::stock_is_under`], and another match follows this one before the tail.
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
    /// As for [`Audit::stock_is_under`], and `at` is in the stretch, before the tail.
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
