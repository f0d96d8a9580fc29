//! The decoder's second pass, which copies a batch to the caller's buffer.
//!
//! The fast loop copies each run of literals and the match after it with a fixed pair of stores.
//! The exact steps take what is left at the end of the batch or of the buffer, and matches that go
//! on over several tags. They alone reject an offset.

use super::batch::{Batch, NO_TAG};
use super::copy;
use super::tag::Tag;
use crate::format::MAX_MATCH;
use crate::hint::cold;
use crate::simd::{BLOCK, Simd, outlined};
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use wide::u8x16;

/// The fast loop copies this many literals whatever the run's length. Few runs are longer, and an
/// unaligned store of a whole block would take twice as long.
const SHORT_RUN: usize = 16;
/// Up to this offset, the source of a match is in the latest few stores.
const NEAR: usize = size_of::<u8x16>();
/// The room that the fast loop needs for a sequence, and the most that it writes past one.
const MARGIN: usize = SHORT_RUN + BLOCK;

/// The caller's buffer, of which the first `pos` bytes are decoded.
pub(super) struct Output<'a> {
    start: *mut u8,
    len: usize,
    pos: usize,
    buffer: PhantomData<&'a mut [MaybeUninit<u8>]>,
}

/// A place in a batch: `read` bytes of its items are used, and `tag` lists the next tag.
#[derive(Clone, Copy)]
struct Cursor {
    read: usize,
    tag: *const u16,
}

impl Cursor {
    #[inline(always)]
    fn pass_tag(&mut self, size: usize) {
        (self.read, self.tag) = (self.read + size, self.tag.wrapping_add(1));
    }
}

impl<'a> Output<'a> {
    #[inline(always)]
    pub fn new(dst: &'a mut [MaybeUninit<u8>]) -> Self {
        Self { start: dst.as_mut_ptr().cast(), len: dst.len(), pos: 0, buffer: PhantomData }
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.pos == self.len
    }

    /// Decodes until the batch ends or the buffer is full. Returns the bytes of the batch that
    /// were used, or `None` at a bad offset.
    #[inline(always)]
    pub fn append<S: Simd>(&mut self, simd: S, batch: &Batch) -> Option<usize> {
        let mut cursor = Cursor { read: 0, tag: batch.tags() };
        loop {
            if self.len - self.pos > MARGIN {
                let output = &mut *self;
                // SAFETY: the cursor is a place in this batch.
                cursor = outlined!(simd, move unsafe { output.fast_loop(simd, batch, cursor) });
            }
            // SAFETY: as above.
            unsafe { self.exact_literals(batch, &mut cursor) };
            if cursor.read == batch.len() || self.is_full() {
                return Some(cursor.read);
            }
            // SAFETY: the literals were not cut short, so the cursor is at a tag.
            unsafe { self.exact_match(simd, batch, &mut cursor)? };
        }
    }

    /// Copies the literals up to the next tag, or as many as fit.
    ///
    /// # Safety
    ///
    /// `cursor` is a place in `batch`.
    #[inline(always)]
    unsafe fn exact_literals(&mut self, batch: &Batch, cursor: &mut Cursor) {
        // SAFETY: the list ends with `NO_TAG`, and the copy is clipped to the batch and the buffer.
        unsafe {
            let run_end = usize::from(*cursor.tag).min(batch.len());
            let literals = (run_end - cursor.read).min(self.len - self.pos);
            copy::exact(batch.items().add(cursor.read), self.start.add(self.pos), literals);
            cursor.read += literals;
            self.pos += literals;
        }
    }

    /// Copies a match and the tags that continue it, or as much as fits. `None` at a bad offset.
    ///
    /// # Safety
    ///
    /// `cursor` is at a tag of `batch`.
    #[inline(always)]
    unsafe fn exact_match<S: Simd>(
        &mut self,
        simd: S,
        batch: &Batch,
        cursor: &mut Cursor,
    ) -> Option<()> {
        // SAFETY: the caller's promise.
        let Tag { offset, mut len, size } = unsafe { Tag::read(batch.items().add(cursor.read)) };
        if offset == 0 || offset > self.pos {
            return None;
        }
        let room = self.len - self.pos;
        // SAFETY: the cursor moves past whole tags. The offset is checked, and the copy is clipped.
        unsafe {
            cursor.pass_tag(size);
            while len < room
                && let Some(more) = batch.continuation(cursor.read, cursor.tag, offset)
            {
                len += more.len;
                cursor.pass_tag(more.size);
            }
            copy::exact_match(simd, self.start.add(self.pos), offset, len.min(room));
        }
        self.pos += len.min(room);
        Some(())
    }

    /// Copies sequences from `cursor` on. It stops before the batch's last literals, a bad offset,
    /// a copy that lacks the room, or a longest match that the next tag continues.
    ///
    /// # Safety
    ///
    /// `cursor` is a place in `batch`.
    #[inline(always)]
    unsafe fn fast_loop<S: Simd>(&mut self, simd: S, batch: &Batch, cursor: Cursor) -> Cursor {
        let Self { start, len: capacity, mut pos, .. } = *self;
        let (items, Cursor { mut read, mut tag }) = (batch.items(), cursor);
        // Below this, a short run and a block of match fit. Longer ones check their own room.
        let limit = capacity.saturating_sub(MARGIN);
        let mut recent = NearMatch::NONE;

        while pos < limit {
            // SAFETY: a block is readable after any item of the batch, and the room is checked.
            unsafe {
                let tag_at = usize::from(*tag);
                let (from, to, run) = (items.add(read), start.add(pos), tag_at - read);
                copy::fixed::<SHORT_RUN>(from, to);
                if run > SHORT_RUN {
                    cold();
                    if tag_at == usize::from(NO_TAG) || pos + run >= limit {
                        break;
                    }
                    copy::blocks(from.add(SHORT_RUN), to.add(SHORT_RUN), run - SHORT_RUN);
                }
                (pos, read) = (pos + run, tag_at);
            }

            // SAFETY: a listed tag stands at `read`.
            let Tag { offset, len, size } = unsafe { Tag::read(items.add(read)) };
            let Some(source) = pos.checked_sub(offset) else { break };
            // SAFETY: both positions are in the buffer.
            let (from, to) = unsafe { (start.add(source), start.add(pos)) };
            // SAFETY: the list has an entry after each tag.
            let continuation = || unsafe { batch.continuation(read + size, tag.add(1), offset) };
            let goes_on = || len == MAX_MATCH && continuation().is_some();
            if offset < len {
                cold();
                if offset == 0 || pos + len > limit || goes_on() {
                    break;
                }
                // SAFETY: the offset and the room have just been checked.
                unsafe { copy::periods(simd, to, offset, len) };
            } else if offset <= NEAR {
                cold();
                // SAFETY: `len <= offset <= NEAR`, which the margin covers.
                unsafe { recent.copy(from, to, len) };
            } else {
                // SAFETY: the margin covers a block, and the source starts before `to`.
                unsafe { copy::fixed::<BLOCK>(from, to) };
                if len > BLOCK {
                    cold();
                    if pos + len > limit || goes_on() {
                        break;
                    }
                    // SAFETY: the room has just been checked.
                    unsafe { copy::blocks(from.add(BLOCK), to.add(BLOCK), len - BLOCK) };
                }
            }
            (pos, read, tag) = (pos + len, read + size, tag.wrapping_add(1));
        }
        self.pos = pos;
        Cursor { read, tag }
    }

    /// Returns the bytes decoded, and zeroes what the fast loop may have left after them: bytes
    /// that it moved there from elsewhere in the buffer, which need not be initialised.
    #[inline(always)]
    pub fn finish(self) -> usize {
        if !self.is_full() {
            // SAFETY: the count is clipped to the buffer.
            unsafe { self.start.add(self.pos).write_bytes(0, MARGIN.min(self.len - self.pos)) };
        }
        self.pos
    }
}

/// The latest match with a near offset, and its bytes.
///
/// A load that spans several recent stores waits until all have reached the cache. In an array of
/// small records, such as an index page, each match copies the one before, and those waits would
/// add up. The bytes are still in a register, so the load can be left out.
struct NearMatch {
    at: *const u8,
    len: usize,
    bytes: MaybeUninit<u8x16>,
}

impl NearMatch {
    const NONE: Self = Self { at: core::ptr::null(), len: 0, bytes: MaybeUninit::uninit() };

    /// Writes a match that does not overlap itself.
    ///
    /// # Safety
    ///
    /// [`NEAR`] bytes are readable at `from` and writable at `to`, and `len` is no more.
    #[inline(always)]
    unsafe fn copy(&mut self, from: *const u8, to: *mut u8, len: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            if from != self.at || len > self.len {
                self.bytes = from.cast::<MaybeUninit<u8x16>>().read_unaligned();
            }
            to.cast::<MaybeUninit<u8x16>>().write_unaligned(self.bytes);
        }
        (self.at, self.len) = (to, len);
    }
}
