//! Chooses the steps of a script for a row. A page has a parser of its own, in [`page`].
//!
//! The parser walks the target beside the base bytes that line up with it, a block at a time. It
//! searches only where those stop agreeing, and searches that fail grow further apart.
//!
//! No choice depends on the size of the output buffer, so a buffer decides only whether the
//! script is returned, never what it is.

use super::compare::Comparison;
use super::edit::Edit;
use super::format::Op;
use super::index::{Index, KEY, Slots};
use super::page;
use super::search::{Match, Rows};
use super::writer::{Full, Writer};
use crate::simd::{BLOCK, Simd, outlined};
use core::mem::MaybeUninit;

/// A copy of this length shows that the rows are lined up rightly.
const CONVINCING_COPY: usize = 128;
/// Rows of like records also agree in part when they are lined up wrongly. So a *review* asks the
/// table anyway after this many bytes of script without a convincing copy, and then ever more
/// rarely.
const FIRST_REVIEW: usize = 48;
/// The gap between failed searches grows fast up to this, then by a sixteenth of the bytes passed.
const LONG_GAP: usize = 128;
/// From this length of base on, searches are made more often: they cost little beside indexing the
/// base, and each one finds less in a table that full.
const LONG_BASE: usize = 4096;
/// A patch ends for another search after this many bytes, or four times the bytes passed.
const FIRST_PATCH: usize = 128;

/// Writes a script that looks for matches between the edit's prefix and suffix, and returns its
/// length. Without `slots`, the table is on the stack.
#[inline(always)]
pub(super) fn script<S: Simd>(
    simd: S,
    edit: &Edit<'_>,
    dst: &mut [MaybeUninit<u8>],
    slots: Option<&mut Slots>,
) -> Result<usize, Full> {
    match slots {
        Some(slots) => script_with(simd, edit, dst, slots),
        None => script_on_stack(simd, edit, dst),
    }
}

/// Never inlined, so that only the calls that come here have the table in their stack frame.
#[inline(never)]
fn script_on_stack<S: Simd>(
    simd: S,
    edit: &Edit<'_>,
    dst: &mut [MaybeUninit<u8>],
) -> Result<usize, Full> {
    script_with(simd, edit, dst, &mut [const { MaybeUninit::uninit() }; _])
}

/// The one copy of each parser, wherever its table is.
#[inline(always)]
fn script_with<S: Simd>(
    simd: S,
    edit: &Edit<'_>,
    dst: &mut [MaybeUninit<u8>],
    slots: &mut Slots,
) -> Result<usize, Full> {
    if page::is_page(edit) {
        outlined!(simd, move page::write_steps(simd, edit, dst, slots))
    } else {
        outlined!(simd, move write_steps(simd, edit, dst, slots))
    }
}

#[inline(always)]
fn write_steps<S: Simd>(
    simd: S,
    edit: &Edit<'_>,
    dst: &mut [MaybeUninit<u8>],
    slots: &mut Slots,
) -> Result<usize, Full> {
    let capacity = dst.len();
    let Edit { base, target, prefix, suffix } = edit.in_steps();
    let mut parser = Parser {
        rows: Rows {
            simd,
            base,
            target: target.get(..target.len() - suffix).ok_or(Full)?,
            done: 0,
            shift: 0,
            end_shift: edit.end_shift(),
        },
        out: Writer::new(dst, base.len(), target)?,
        index: Index::new(slots),
        pace: Pace::new(capacity, base.len()),
    };
    if prefix > 0 {
        parser.copy(Match::in_base(0, prefix, 0))?;
    }
    parser.parse()?;
    parser.finish(suffix)?;
    Ok(capacity - parser.out.room())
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
    review_after: usize,
    /// Searches are closer together: one has found a fair match, or the base is long.
    searches_often: bool,
}

impl Pace {
    #[inline(always)]
    fn new(room: usize, base_len: usize) -> Self {
        Self {
            matched_to: 0,
            next_search: 0,
            room_at_review: room,
            review_after: FIRST_REVIEW,
            searches_often: base_len >= LONG_BASE,
        }
    }

    /// Whether a review is due. If so, the next one is put off for longer.
    #[inline(always)]
    fn take_review(&mut self, room: usize) -> bool {
        let is_due = self.room_at_review - room >= self.review_after;
        if is_due {
            (self.room_at_review, self.review_after) = (room, self.review_after * 2);
        }
        is_due
    }

    #[inline(always)]
    fn search_failed(&mut self, at: usize) {
        let passed = at - self.matched_to;
        let gap = if self.searches_often { passed / 4 } else { passed.max(2 * KEY) };
        self.next_search = at + gap.max(KEY).min(LONG_GAP + passed / 16);
    }

    #[inline(always)]
    fn copied(&mut self, end: usize, len: usize, room: usize) {
        (self.matched_to, self.next_search) = (end, end);
        if len >= CONVINCING_COPY {
            (self.room_at_review, self.review_after) = (room, FIRST_REVIEW);
        }
    }
}

struct Parser<'a, S> {
    rows: Rows<'a, S>,
    out: Writer<'a>,
    index: Index<'a>,
    pace: Pace,
}

impl<S: Simd> Parser<'_, S> {
    /// Writes steps up to the suffix. The literals at the end are left to [`Parser::finish`].
    #[inline(always)]
    fn parse(&mut self) -> Result<(), Full> {
        let (simd, mut at) = (self.rows.simd, self.rows.done);
        // Fewer bytes than a key could save next to nothing.
        while at + KEY <= self.rows.target.len() {
            let comparison = self.rows.comparison(at, self.rows.shift);
            let suits_patch = comparison.len >= KEY && comparison.suits_patch();
            let mut found = self.search_if_due(at, comparison, suits_patch);
            if found.len == 0 && !suits_patch {
                found = self.rows.first_run(at, comparison, self.rows.shift);
            }
            at = if found.len > 0 {
                self.copy(found)?
            } else if suits_patch {
                outlined!(simd, self.patch(at, comparison))?
            } else {
                outlined!(simd, self.skip(at))?
            };
        }
        Ok(())
    }

    /// Writes the last literals and the suffix.
    #[inline(always)]
    fn finish(&mut self, suffix: usize) -> Result<(), Full> {
        let start = self.rows.target.len();
        if suffix > 0 {
            self.copy(Match::in_base(start, suffix, self.rows.base.len() - suffix))?;
        } else if self.rows.done < start {
            self.out.step(Op::Keep, start, 0)?;
        }
        Ok(())
    }

    /// Searches if the comparison agrees too little, or if a review is due.
    #[inline(always)]
    fn search_if_due(&mut self, at: usize, comparison: Comparison, suits_patch: bool) -> Match {
        let review = self.pace.take_review(self.out.room());
        let agrees = if suits_patch {
            comparison.has_run_of_eight()
        } else {
            comparison.runs_of_four() != 0
        };
        if !review && (agrees || at < self.pace.next_search) {
            return Match::NONE;
        }
        let found = self.rows.search(&mut self.index, at, comparison, review);
        match found.len {
            0 => self.pace.search_failed(at),
            len => self.pace.searches_often |= len >= 2 * KEY,
        }
        found
    }

    /// Passes over the new bytes from `at` on, and returns the next place where a match is likely:
    /// a block that agrees in part, a key that the table knows, or the last block.
    #[inline(always)]
    fn skip(&mut self, at: usize) -> Result<usize, Full> {
        let Self { rows, index, pace, out } = self;
        let last = rows.target.len().saturating_sub(BLOCK).max(at + BLOCK);
        let mut at = pace.next_search.max(at + 1).min(at + BLOCK);
        while at < last {
            let limit = pace.next_search.min(last);
            let stop = rows.next_agreement(at, limit);
            if stop < limit {
                if !rows.block_agrees(stop, rows.shift, BLOCK / 4) {
                    pace.next_search = stop;
                }
                return Ok(stop);
            }
            at = at.max(limit);
            if at == last || !index.is_built() || index.probe(rows.target, at).is_some() {
                break;
            }
            if rows.earliest_start(at) - rows.done > out.room() {
                return Err(Full);
            }
            pace.search_failed(at);
        }
        Ok(at)
    }

    /// Writes a match, and returns its end.
    #[inline(always)]
    fn copy(&mut self, found: Match) -> Result<usize, Full> {
        let (op, operand) = found.operation(self.rows.shift);
        self.out.step(op, found.start, found.len)?;
        if op != Op::Keep {
            self.out.number(operand)?;
        }
        if op == Op::Move {
            self.rows.shift = found.from.at as isize - found.start as isize;
        }
        self.rows.done = found.start + found.len;
        self.pace.copied(self.rows.done, found.len, self.out.room());
        Ok(self.rows.done)
    }

    /// Writes a patch from `start`, where `first` suits one, over each block that suits it too,
    /// and returns its end.
    #[inline(always)]
    fn patch(&mut self, start: usize, first: Comparison) -> Result<usize, Full> {
        let Rows { simd, base, shift, .. } = self.rows;
        let limit = start + FIRST_PATCH.max(4 * (start - self.pace.matched_to));
        let mut end = start + first.len;
        while end < limit {
            let comparison = self.rows.comparison(end, shift);
            if !comparison.suits_patch() {
                break;
            }
            end += comparison.len;
        }
        let old = base.get(start.wrapping_add_signed(shift)..end.wrapping_add_signed(shift));
        self.out.patch(simd, start, old.ok_or(Full)?)?;
        self.rows.done = end;
        Ok(end)
    }
}
