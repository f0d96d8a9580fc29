//! The rule that keeps the level's promise: it measures how long PostgreSQL's stream would be.
//!
//! The forward parse's size is known exactly. At a [sample](super::sample) of its sequences,
//! PostgreSQL's deep search is run over the same bytes, and the mean difference in bits corrects
//! that size. Sampling goes on until it is clear which stream is shorter: a few sequences a stretch
//! on most data.

use super::sample::{Parsed, UNIT};
use crate::encode::emit::Refused;
use crate::encode::found::saved_bits;
use crate::format::LITERAL_BITS;
use crate::simd::Simd;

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

/// What is known of PostgreSQL's stream.
#[derive(Default)]
pub(super) struct Audit {
    /// Its estimated bits, up to the position `done`.
    bits: i64,
    done: usize,
    /// Picks the samples. It steps by the golden ratio, so that no period in the data can hide.
    phase: u32,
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
