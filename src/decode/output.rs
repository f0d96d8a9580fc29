//! The decoder's second pass, which copies a batch to the caller's buffer.
//!
//! A loop that suits the data copies most sequences, with stores that overshoot. The `tail` module
//! finishes the buffer. The exact steps take what those leave, and matches that go on over several
//! tags. They alone reject an offset.

use super::batch::{Batch, Cursor, Part};
use super::copy::{self, OVERSHOOT};
use super::history::History;
use super::method::Method;
use super::{fast, near, tail};
use crate::format::MAX_OFFSET;
use crate::hint::cold;
use crate::simd::{Simd, outlined};
use core::hint::select_unpredictable;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// The caller's buffer, of which the first `pos` bytes are decoded.
pub(super) struct Output<'a> {
    start: *mut u8,
    len: usize,
    pos: usize,
    /// What a streaming decoder wrote before this buffer. It is empty for a one-shot call.
    history: History<'a>,
    /// The bytes of the last match that did not fit.
    pub clipped: usize,
    buffer: PhantomData<&'a mut [MaybeUninit<u8>]>,
}

/// A part of a batch on its way to the buffer. `cursor` is always a place in `part`, and the first
/// `pos` of the `capacity` bytes at `start` are decoded. `history` and `clipped` are those of the
/// [`Output`].
#[derive(Clone, Copy)]
pub(super) struct Copying<'a> {
    pub part: Part<'a>,
    pub cursor: Cursor,
    pub start: *mut u8,
    pub capacity: usize,
    pub pos: usize,
    pub history: History<'a>,
    pub clipped: usize,
}

impl<'a> Output<'a> {
    /// # Safety
    ///
    /// `dst` starts with `pos` decoded bytes.
    #[inline(always)]
    pub unsafe fn new(dst: &'a mut [MaybeUninit<u8>], pos: usize, history: History<'a>) -> Self {
        let (start, len) = (dst.as_mut_ptr().cast(), dst.len());
        Self { start, len, pos, history, clipped: 0, buffer: PhantomData }
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.pos == self.len
    }

    /// Decodes until the batch ends or the buffer is full. Returns where it stopped, which is an
    /// error at a bad offset.
    #[inline(always)]
    pub fn append<S: Simd>(&mut self, simd: S, batch: &mut Batch) -> Result<Cursor, Cursor> {
        let mut cursor = Cursor::default();
        loop {
            let (method, end) = Method::choose(batch, cursor.tag);
            let (cut, start, capacity, pos) = (batch.cut(end), self.start, self.len, self.pos);
            let (part, history) = (cut.part(), self.history);
            let mut copying = Copying { part, cursor, start, capacity, pos, history, clipped: 0 };
            // SAFETY: the cursor is at the start of the batch, or at the tag that ended a part.
            let accepted = unsafe { copying.run(simd, method) };
            (cursor, self.pos, self.clipped) = (copying.cursor, copying.pos, copying.clipped);
            drop(cut);
            accepted.ok_or(cursor)?;
            if cursor.read == batch.len() || self.is_full() {
                return Ok(cursor);
            }
        }
    }

    /// Returns the bytes decoded, and zeroes what a copy may have left after them: bytes that it
    /// moved there from elsewhere in the buffer or the history, which need not be initialised.
    #[inline(always)]
    pub fn finish(self) -> usize {
        if !self.is_full() {
            // SAFETY: the count is clipped to the buffer.
            unsafe { self.start.add(self.pos).write_bytes(0, OVERSHOOT.min(self.len - self.pos)) };
        }
        self.pos
    }
}

impl Copying<'_> {
    #[inline(always)]
    pub fn room(&self) -> usize {
        self.capacity - self.pos
    }

    /// The `len` bytes that lie `offset` before the position, unless they start in the history
    /// and run on into the buffer, start just where the buffer does, or start before both. An offset
    /// of 0 is left for the caller to reject.
    #[inline(always)]
    pub fn source(&self, offset: usize, len: usize) -> Option<*const u8> {
        let Self { start, pos, history, .. } = *self;
        // How far before the buffer they start. It wraps if they start in the buffer.
        let before = offset.wrapping_sub(pos);
        if before < len || before.cast_signed() > history.len().cast_signed() {
            cold();
            return None;
        }
        // The data chooses between the two at random.
        let base = select_unpredictable(before.cast_signed() > 0, history.end(), start);
        Some(base.wrapping_sub(before))
    }

    #[inline(always)]
    fn is_done(&self) -> bool {
        self.cursor.read == self.part.len || self.room() == 0
    }

    /// Decodes until the part ends or the buffer is full. `None` at a bad offset.
    ///
    /// # Safety
    ///
    /// The fields are as the type says.
    #[inline(always)]
    unsafe fn run<S: Simd>(&mut self, simd: S, method: Method) -> Option<()> {
        // SAFETY: each step leaves the fields as the type says. Literals that were not cut short
        // end at a tag.
        unsafe {
            loop {
                if self.room() > fast::MARGIN {
                    self.fast_loop(simd, method);
                }
                if tail::applies(self) {
                    outlined!(simd, tail::copy(simd, self));
                }
                self.exact_literals();
                if self.is_done() {
                    return Some(());
                }
                self.exact_match(simd)?;
            }
        }
    }

    /// # Safety
    ///
    /// The fields are as the type says.
    #[inline(always)]
    unsafe fn fast_loop<S: Simd>(&mut self, simd: S, method: Method) {
        // SAFETY: the caller's promise.
        unsafe {
            if self.history.len() > 0 && self.pos < MAX_OFFSET {
                return match method {
                    Method::Near => outlined!(simd, near::copy::<S, true>(simd, self)),
                    _ => outlined!(simd, fast::copy::<S, 32, 32, true>(simd, self)),
                };
            }
            match method {
                Method::ShortMatches => outlined!(simd, fast::copy::<S, 16, 16, false>(simd, self)),
                Method::ShortRuns => outlined!(simd, fast::copy::<S, 16, 32, false>(simd, self)),
                Method::LongRuns => outlined!(simd, fast::copy::<S, 32, 32, false>(simd, self)),
                Method::LongMatches => outlined!(simd, fast::copy::<S, 16, 64, false>(simd, self)),
                Method::Near => outlined!(simd, near::copy::<S, false>(simd, self)),
            }
        }
    }

    /// Copies the literals up to the next tag, or as many as fit.
    ///
    /// # Safety
    ///
    /// The fields are as the type says.
    #[inline(always)]
    unsafe fn exact_literals(&mut self) {
        if self.is_done() {
            return;
        }
        // SAFETY: the copy is clipped to the part and the buffer.
        unsafe {
            let sequence = self.part.sequence(self.cursor);
            let run = sequence.run.min(self.part.len - self.cursor.read).min(self.room());
            copy::exact(sequence.literals, self.start.add(self.pos), run);
            self.cursor.read += run;
            self.pos += run;
        }
    }

    /// Copies a match and the tags that continue it, or as much as fits. `None` at a bad offset.
    ///
    /// # Safety
    ///
    /// The fields are as the type says, and the cursor is at a tag.
    #[inline(always)]
    unsafe fn exact_match<S: Simd>(&mut self, simd: S) -> Option<()> {
        // SAFETY: the caller's promise.
        let mut last = unsafe { self.part.sequence(self.cursor) };
        let (offset, mut len, room) = (last.offset, last.len, self.room());
        if offset == 0 || offset > self.pos + self.history.len() {
            return None;
        }
        // SAFETY: `last` always has a tag. The offset is checked, and the copy is clipped. If any
        // of the match is left after the history's part, its source is in the buffer.
        unsafe {
            while len < room
                && let Some(more) = self.part.continuation(&last)
            {
                (len, last) = (len + more.len, more);
            }
            (self.cursor, self.clipped) = (last.end(), len.saturating_sub(room));
            let end = self.pos + len.min(room);
            if offset > self.pos {
                cold();
                let to = self.start.add(self.pos);
                self.pos += self.history.copy_to(to, offset - self.pos, end - self.pos);
            }
            copy::exact_match(simd, self.start.add(self.pos), offset, end - self.pos);
            self.pos = end;
        }
        Some(())
    }
}
