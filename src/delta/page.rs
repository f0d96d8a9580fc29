//! Chooses the steps of a script for a page.
//!
//! In a row, an edit shifts all that follows. In a page, most bytes stay where they are, and between
//! them lie changed *stretches*: a header, a shifted directory, new records or moved ones. So this
//! parser finds the end of each stretch first, searches only inside it, and then returns to no shift.
//!
//! As for a row, no choice depends on the size of the output buffer.

use super::compare::{Comparison, common_prefix};
use super::edit::Edit;
use super::format::{MIN_LENGTH, Op};
use super::index::{Index, KEY, Slots};
use super::page_search::{Finder, LONG_STRETCH, nearby};
use super::search::{Match, Rows};
use super::writer::{Full, Writer};
use crate::simd::{BLOCK, Simd, outlined};
use core::hint::select_unpredictable;
use core::mem::MaybeUninit;

const MIN_PAGE: usize = 512;
/// So many bytes in a row that are where they were end a stretch.
const UNCHANGED_RUN: usize = 16;
/// So many bytes of a page's first block, or of its end, do not agree by chance.
const MIN_LIKENESS: usize = 3;
/// A shorter stretch is not searched...
const MIN_SEARCHED: usize = 12;
/// ... and a shorter one than this is not worth a table.
const MIN_INDEXED: usize = 32;
/// About what it costs to start a patch, beside its bitmap.
const PATCH_COST: usize = 2;

/// Whether the base and the target look like one page at two times: they have the size of a page,
/// and more than chance left of its header or its end.
#[inline(always)]
pub(super) fn is_page(edit: &Edit<'_>) -> bool {
    let Edit { base, target, prefix, suffix } = *edit;
    let header_likeness = || Comparison::in_words(base, target).same.count_ones() as usize;
    base.len() == target.len()
        && base.len() >= MIN_PAGE
        && base.len().is_power_of_two()
        && (prefix + suffix >= MIN_LIKENESS || header_likeness() >= MIN_LIKENESS)
}

/// Writes the script of an edit that [`is_page`], and returns its length.
#[inline(always)]
pub(super) fn write_steps<S: Simd>(
    simd: S,
    edit: &Edit<'_>,
    dst: &mut [MaybeUninit<u8>],
    slots: &mut Slots,
) -> Result<usize, Full> {
    let capacity = dst.len();
    let Edit { base, target, prefix, suffix } = edit.in_steps();
    let mut parser = Parser {
        rows: Rows { simd, base, target, done: 0, shift: 0, end_shift: 0 },
        out: Writer::new(dst, base.len(), target)?,
        finder: Finder::new(Index::new(slots)),
    };
    if prefix > 0 {
        parser.out.copy_exactly(Op::Keep, 0, prefix, 0)?;
        parser.rows.done = prefix;
    }
    parser.parse(target.len() - suffix)?;
    Ok(capacity - parser.out.room())
}

struct Parser<'a, S> {
    rows: Rows<'a, S>,
    out: Writer<'a>,
    finder: Finder<'a>,
}

impl<S: Simd> Parser<'_, S> {
    /// Writes the rest of the page, in which nothing has changed from `suffix_start` on.
    #[inline(always)]
    fn parse(&mut self, suffix_start: usize) -> Result<(), Full> {
        let Rows { simd, base, target, .. } = self.rows;
        while self.rows.done < target.len() {
            let end = self.stretch_end(suffix_start);
            if self.rows.done + MIN_SEARCHED <= end {
                outlined!(simd, self.search_stretch(end))?;
            }
            // A match may have gone past the end of the stretch.
            let start = end.max(self.rows.done);
            if start == target.len() {
                return self.finish();
            }
            let (old, new) = (base.get(start..).ok_or(Full)?, target.get(start..).ok_or(Full)?);
            let len = if start < suffix_start { common_prefix(simd, old, new) } else { new.len() };
            if len >= MIN_LENGTH.min(new.len()) {
                self.copy(Match::in_base(start, len, start))?;
            }
        }
        Ok(())
    }

    /// Where the next [`UNCHANGED_RUN`] starts, or `limit` if that is sooner.
    #[inline(always)]
    fn stretch_end(&self, limit: usize) -> usize {
        let mut at = self.rows.done;
        while at < limit {
            let (low, high) = (self.rows.comparison(at, 0), self.rows.comparison(at + BLOCK, 0));
            let same = u64::from(high.same) << BLOCK | u64::from(low.same);
            let runs = (0..UNCHANGED_RUN.ilog2()).fold(same, |runs, n| runs & runs >> (1 << n));
            if runs != 0 {
                return limit.min(at + runs.trailing_zeros() as usize);
            }
            at += 2 * BLOCK - (UNCHANGED_RUN - 1);
        }
        limit
    }

    /// Writes the matches of the stretch that ends at `end`.
    #[inline(always)]
    fn search_stretch(&mut self, end: usize) -> Result<(), Full> {
        while self.rows.done + MIN_SEARCHED <= end
            && let Some(found) = nearby(&self.rows, end)
        {
            self.copy(found)?;
        }
        let (start, rest) = (self.rows.done, end.saturating_sub(self.rows.done));
        // Where a field has changed in a few records in a row, a patch is enough.
        if rest > LONG_STRETCH
            || (rest >= MIN_INDEXED && !self.comparison(start, end).mostly_agrees())
        {
            self.finder.prepare(self.rows.base, start..end);
            while let Some(found) = self.finder.next(&self.rows, end) {
                self.copy(found)?;
            }
        }
        Ok(())
    }

    /// Writes the bytes up to a match, and the match.
    #[inline(always)]
    fn copy(&mut self, found: Match) -> Result<(), Full> {
        outlined!(self.rows.simd, move {
            let agreeing = self.comparison(self.rows.done, found.start).same.count_ones() as usize;
            if (agreeing >= MIN_LENGTH) | (self.rows.done + BLOCK < found.start) {
                self.mend(found.start)?;
            }
            let (op, operand) = found.operation(self.rows.shift);
            self.out.copy(op, found.start, found.len, operand)?;
            let shift = found.from.at as isize - found.start as isize;
            self.rows.shift = select_unpredictable(found.from.in_target, self.rows.shift, shift);
            self.rows.done = found.start + found.len;
            Ok(())
        })
    }

    /// Writes the bytes after the last match.
    #[inline(always)]
    fn finish(&mut self) -> Result<(), Full> {
        let end = self.rows.target.len();
        self.mend(end)?;
        if self.rows.done < end { self.out.copy_exactly(Op::Keep, end, 0, 0) } else { Ok(()) }
    }

    /// Writes keeps and patches for what agrees up to `end`, where no match was found. The literals
    /// after the last of them are left to the next step.
    #[inline(always)]
    fn mend(&mut self, end: usize) -> Result<(), Full> {
        outlined!(self.rows.simd, move {
            let mut at = self.rows.done;
            while at + MIN_LENGTH < end {
                let Comparison { same, len } = self.comparison(at, end);
                let threes = same & same >> 1 & same >> 2;
                let patch_pays = len >= KEY && same.count_ones() as usize > len / 8 + PATCH_COST;
                at = if patch_pays && (Comparison { same, len }).suits_patch() {
                    self.patch(at, end)?
                } else if threes != 0 {
                    self.keep(at + threes.trailing_zeros() as usize, end)?
                } else {
                    at + BLOCK - (MIN_LENGTH - 1)
                };
            }
            Ok(())
        })
    }

    /// Writes a patch from `start` over each block before `limit` that suits one. Returns its end.
    #[inline(always)]
    fn patch(&mut self, start: usize, limit: usize) -> Result<usize, Full> {
        let mut end = start;
        while let comparison = self.comparison(end, limit)
            && comparison.suits_patch()
        {
            end += comparison.len;
        }
        let Rows { simd, base, shift, .. } = self.rows;
        let old = base.get(start.wrapping_add_signed(shift)..end.wrapping_add_signed(shift));
        self.out.patch(simd, start, old.ok_or(Full)?)?;
        self.rows.done = end;
        Ok(end)
    }

    /// Writes a keep of the bytes that agree from `start`, up to `limit`. Returns its end.
    #[inline(always)]
    fn keep(&mut self, start: usize, limit: usize) -> Result<usize, Full> {
        let Rows { simd, base, target, shift, .. } = self.rows;
        let old = base.get(start.wrapping_add_signed(shift)..).ok_or(Full)?;
        let len = common_prefix(simd, old, target.get(start..limit).ok_or(Full)?);
        self.out.copy_exactly(Op::Keep, start, len, 0)?;
        self.rows.done = start + len;
        Ok(self.rows.done)
    }

    /// Compares the pages as they line up at `at`, but not past `end`.
    #[inline(always)]
    fn comparison(&self, at: usize, end: usize) -> Comparison {
        let whole = self.rows.comparison(at, self.rows.shift);
        let len = whole.len.min(end - at);
        Comparison { same: whole.same & ((1u64 << len) - 1) as u32, len }
    }
}
