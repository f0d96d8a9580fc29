//! Chooses the steps of a script.
//!
//! The parser walks the target beside the base bytes that line up with it, a block at a time.
//! Only where those stop agreeing does it look elsewhere: first in two likely places, then in a
//! hash table, which is built at that moment. Searches that fail grow further apart.
//!
//! No choice depends on the size of the output buffer, so a buffer decides only whether the
//! script is returned, never what it is.

use super::compare::{Window, common_prefix, common_suffix, find_four};
use super::format::{MIN_LENGTH, Op, number_len, zigzag};
use super::index::{Index, KEY, Place, Slots};
use super::writer::{Full, Writer};
use crate::simd::{BLOCK, Kernel, Simd};
use core::mem::MaybeUninit;

/// A match of this length ends a search.
const GOOD_MATCH: usize = 32;
/// A copy of this length shows that the rows are lined up rightly.
const CONVINCING_COPY: usize = 128;
/// Rows of like records also agree in part when they are lined up wrongly. So the table is asked
/// anyway after this many bytes of script without a convincing copy, and then ever more rarely.
const FIRST_REVIEW: usize = 32;
/// The gap between failed searches doubles up to this, then grows by an eighth of the bytes passed.
const SEARCH_GAP: usize = 64;
/// A patch ends for another search after this many bytes, or four times the bytes passed.
const FIRST_PATCH: usize = 128;
/// What a match must save beyond its own cost to draw the parser away from a patch.
const PATCH_LOYALTY: usize = 6;

/// Writes the script from `base` to `target`, given their common prefix and suffix. It is a kernel
/// of its own so that a single edit does not pay for the table's stack frame.
pub(super) struct Script<'a> {
    pub base: &'a [u8],
    pub target: &'a [u8],
    pub prefix: usize,
    pub suffix: usize,
    pub dst: &'a mut [MaybeUninit<u8>],
}

impl Kernel for Script<'_> {
    type Output = Result<usize, Full>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Self { base, target, prefix, suffix, dst } = self;
        let capacity = dst.len();
        let suffix = if suffix >= MIN_LENGTH { suffix } else { 0 };
        let mut slots: Slots = [const { MaybeUninit::uninit() }; _];
        let mut parser = Parser {
            simd,
            base,
            target: target.get(..target.len() - suffix).ok_or(Full)?,
            out: Writer::new(dst, base.len(), target)?,
            index: Index::new(&mut slots),
            shift: 0,
            end_shift: base.len() as isize - target.len() as isize,
            pace: Pace::new(capacity),
        };
        if prefix >= MIN_LENGTH {
            parser.copy(Match { start: 0, len: prefix, from: Place::Base(0) })?;
        }
        parser.parse()?;
        parser.finish(suffix)?;
        Ok(capacity - parser.out.room())
    }
}

/// Bytes of the target that also stand somewhere else.
#[derive(Clone, Copy)]
struct Match {
    start: usize,
    len: usize,
    from: Place,
}

/// Decides when to search.
struct Pace {
    /// Where the last match ended.
    matched_to: usize,
    /// No search is made before this position, unless a review is due.
    next_search: usize,
    /// The writer's room at the last review or convincing copy.
    room_at_review: usize,
    /// How many bytes of script are written between reviews.
    patience: usize,
}

impl Pace {
    #[inline(always)]
    fn new(room: usize) -> Self {
        Self { matched_to: 0, next_search: 0, room_at_review: room, patience: FIRST_REVIEW }
    }

    /// Whether a review is due. If so, the next one is put off for longer.
    #[inline(always)]
    fn take_review(&mut self, room: usize) -> bool {
        let is_due = self.room_at_review - room >= self.patience;
        if is_due {
            (self.room_at_review, self.patience) = (room, self.patience * 2);
        }
        is_due
    }

    #[inline(always)]
    fn search_failed(&mut self, at: usize) {
        let passed = at - self.matched_to;
        self.next_search = at + passed.min(SEARCH_GAP + passed / 8).max(KEY);
    }

    #[inline(always)]
    fn copied(&mut self, end: usize, len: usize, room: usize) {
        (self.matched_to, self.next_search) = (end, end);
        if len >= CONVINCING_COPY {
            (self.room_at_review, self.patience) = (room, FIRST_REVIEW);
        }
    }
}

struct Parser<'a, S> {
    simd: S,
    base: &'a [u8],
    /// The target without the common suffix.
    target: &'a [u8],
    out: Writer<'a>,
    index: Index<'a>,
    /// Target byte `i` lines up with base byte `i + shift`.
    shift: isize,
    /// The shift that lines up the rows' ends.
    end_shift: isize,
    pace: Pace,
}

impl<S: Simd> Parser<'_, S> {
    /// Writes steps up to the suffix. The literals at the end are left to [`Parser::finish`].
    #[inline(always)]
    fn parse(&mut self) -> Result<(), Full> {
        let mut at = self.out.done();
        while at < self.target.len() {
            let window = self.window(at, self.shift);
            let review = self.pace.take_review(self.out.room());
            let mut found = None;
            if review || (at >= self.pace.next_search && !window.has_run_of_eight()) {
                found = self.search(at, window, review);
            }
            if found.is_none() && window.len >= KEY && window.is_speckled() {
                at = self.patch(at, window)?;
                continue;
            }
            if found.is_none() {
                found = self.first_run(at, window, self.shift);
            }
            at = match found {
                Some(found) => self.copy(found)?,
                None => self.skip(at),
            };
        }
        Ok(())
    }

    /// Writes the last literals and the suffix.
    #[inline(always)]
    fn finish(&mut self, suffix: usize) -> Result<(), Full> {
        let start = self.target.len();
        if suffix > 0 {
            self.copy(Match { start, len: suffix, from: Place::Base(self.base.len() - suffix) })?;
        } else if self.out.done() < start {
            self.out.step(Op::Keep, start, 0)?;
        }
        Ok(())
    }

    /// Compares the target at `at` with the base at `at + shift`, which may lie outside it.
    #[inline(always)]
    fn window(&self, at: usize, shift: isize) -> Window {
        Window::new(self.simd, self.target, at, self.base, at.wrapping_add_signed(shift))
    }

    /// The match that holds the first four equal bytes of the window at `at` and `shift`.
    #[inline(always)]
    fn first_run(&self, at: usize, window: Window, shift: isize) -> Option<Match> {
        let runs = window.runs_of_four();
        if runs == 0 {
            return None;
        }
        let start = at + runs.trailing_zeros() as usize;
        self.extend(start, Place::Base(start.wrapping_add_signed(shift)))
    }

    /// Passes over new bytes, up to the next search or the next block that agrees in part.
    #[inline(always)]
    fn skip(&self, at: usize) -> usize {
        let limit = self.pace.next_search.max(at + 1).min(self.target.len());
        let mut at = at + BLOCK;
        while at < limit && self.window(at, self.shift).same.count_ones() < 8 {
            at += BLOCK;
        }
        at.min(limit)
    }

    /// Looks for a match near `at` that does better than the bytes which line up now.
    #[inline(always)]
    fn search(&mut self, at: usize, window: Window, review: bool) -> Option<Match> {
        let margin = if window.is_speckled() { PATCH_LOYALTY } else { 0 };
        let mut best = self.if_saving(self.match_from_end(at), margin);
        if !is_good(best) {
            best = longer(best, self.if_saving(self.match_past_deletion(at), margin));
        }
        if best.is_none() || (review && !is_good(best)) {
            let found = self.match_in_table(at);
            best = longer(best, self.if_saving(found, margin));
        }
        if best.is_none() {
            self.pace.search_failed(at);
        }
        best
    }

    /// After the last edit that changes the length, the rows line up at their ends.
    #[inline(always)]
    fn match_from_end(&self, at: usize) -> Option<Match> {
        if self.shift == self.end_shift {
            return None;
        }
        self.first_run(at, self.window(at, self.end_shift), self.end_shift)
    }

    /// Where a short field was removed, the target goes on a little later in the base.
    #[inline(always)]
    fn match_past_deletion(&self, at: usize) -> Option<Match> {
        if at != self.out.done() {
            return None;
        }
        let needle = *self.target.get(at..)?.first_chunk()?;
        let next = at.wrapping_add_signed(self.shift) + 1;
        let from = next.min(self.base.len().checked_sub(BLOCK)?);
        let starts = find_four(self.simd, self.base.get(from..)?.first_chunk()?, needle);
        if starts == 0 {
            return None;
        }
        self.extend(at, Place::Base(from + starts.trailing_zeros() as usize))
    }

    /// Slides a key over the positions after `at`, and returns the best match that the table knows.
    #[inline(always)]
    fn match_in_table(&mut self, at: usize) -> Option<Match> {
        let (simd, base, target, done) = (self.simd, self.base, self.target, self.out.done());
        let ahead: &[u8; 2 * KEY] = target.get(at..)?.first_chunk()?;
        let mut table = self.index.built(base, target.len() - at);
        // With these entries, the probes below see any period of up to four keys.
        for back in [3 * KEY, 2 * KEY, KEY, 0] {
            if let Some(earlier) = at.checked_sub(back) {
                table.insert_target(target.get(earlier..)?.first_chunk()?, earlier);
            }
        }
        let mut best = None;
        for step in 1..KEY + 1 {
            if let Some(place) = table.find(ahead.get(step..)?.first_chunk()?) {
                best = longer(best, extend(simd, base, target, done, at + step, place));
                if is_good(best) {
                    break;
                }
            }
        }
        best
    }

    #[inline(always)]
    fn extend(&self, at: usize, place: Place) -> Option<Match> {
        extend(self.simd, self.base, self.target, self.out.done(), at, place)
    }

    /// Keeps a match if it covers more changed bytes than it costs, plus `margin`.
    ///
    /// A long match that is turned down has few changed bytes under it, so the parser passes it
    /// in few steps. That keeps the work linear.
    #[inline(always)]
    fn if_saving(&self, found: Option<Match>, margin: usize) -> Option<Match> {
        let Match { start, len, .. } = found?;
        let cost = 1 + number_len(self.operation(found?).1) + margin;
        let covered = self.target.get(..start + len)?;
        let (mut at, mut changed) = (start, 0);
        while at < covered.len() {
            let from = at.wrapping_add_signed(self.shift);
            let same = Window::new(self.simd, covered, at, self.base, from).same;
            changed += (covered.len() - at).min(BLOCK) - same.count_ones() as usize;
            if changed > cost {
                return found;
            }
            at += BLOCK;
        }
        None
    }

    /// The operation that copies a match, and its operand.
    #[inline(always)]
    fn operation(&self, found: Match) -> (Op, usize) {
        match found.from {
            Place::Target(from) => (Op::Repeat, found.start - from - 1),
            Place::Base(from) => match from as isize - found.start as isize - self.shift {
                0 => (Op::Keep, 0),
                change => (Op::Move, zigzag(change)),
            },
        }
    }

    /// Writes a match, and returns its end.
    #[inline(always)]
    fn copy(&mut self, found: Match) -> Result<usize, Full> {
        let (op, operand) = self.operation(found);
        self.out.step(op, found.start, found.len)?;
        if op != Op::Keep {
            self.out.number(operand)?;
        }
        if let Place::Base(from) = found.from {
            self.shift = from as isize - found.start as isize;
        }
        self.pace.copied(self.out.done(), found.len, self.out.room());
        Ok(self.out.done())
    }

    /// Writes a patch from the speckled window at `start` to the last that follows it, and returns
    /// its end.
    #[inline(always)]
    fn patch(&mut self, start: usize, first: Window) -> Result<usize, Full> {
        let limit = start + FIRST_PATCH.max(4 * (start - self.pace.matched_to));
        let mut end = start + first.len;
        while end < limit {
            let window = self.window(end, self.shift);
            if !window.is_speckled() {
                break;
            }
            end += window.len;
        }
        let from = start.wrapping_add_signed(self.shift);
        self.out.step(Op::Patch, start, end - start)?;
        self.out.patch(self.simd, self.base.get(from..from + (end - start)).ok_or(Full)?)?;
        Ok(end)
    }
}

/// Grows a match between `target[at]` and `place` forwards, and backwards as far as `done`.
/// It must have four bytes from `at` on.
#[inline(always)]
fn extend<S: Simd>(
    simd: S,
    base: &[u8],
    target: &[u8],
    done: usize,
    at: usize,
    place: Place,
) -> Option<Match> {
    let (before, after) = match place {
        Place::Base(from) => base.split_at_checked(from)?,
        Place::Target(from) => target.split_at_checked(from)?,
    };
    let ahead = common_prefix(simd, after, target.get(at..)?);
    if ahead < 4 {
        return None;
    }
    let behind = common_suffix(simd, before, target.get(done..at)?);
    let from = match place {
        Place::Base(from) => Place::Base(from - behind),
        Place::Target(from) => Place::Target(from - behind),
    };
    Some(Match { start: at - behind, len: behind + ahead, from })
}

#[inline(always)]
fn is_good(found: Option<Match>) -> bool {
    matches!(found, Some(found) if found.len >= GOOD_MATCH)
}

/// The longer match; the first of two equal ones.
#[inline(always)]
fn longer(first: Option<Match>, second: Option<Match>) -> Option<Match> {
    match (first, second) {
        (Some(a), Some(b)) if b.len > a.len => second,
        (None, _) => second,
        _ => first,
    }
}
