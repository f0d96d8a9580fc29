//! The decoder's second pass, which copies a batch to the caller's buffer.
//!
//! A *sequence* is a run of literals, often empty, and the match after it. The fast loop copies
//! each with a fixed pair of stores. The careful loop takes what is left at the end of the batch
//! or of the buffer, and matches that go on over several tags. It is the one that judges an offset.

use super::batch::{Batch, NO_TAG};
use super::copy;
use super::hint::cold;
use super::tag::Tag;
use crate::format::MAX_MATCH;
use crate::simd::{BLOCK, Kernel, Simd};
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use wide::u8x16;

/// The literals that the fast loop copies without asking. An unaligned store of a whole block
/// takes twice as long, and few runs need one.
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
        let (mut read, mut tag) = (0, batch.tags);
        loop {
            if self.len - self.pos > MARGIN {
                let cursor = Cursor { read, tag };
                Cursor { read, tag } = FastLoop { output: self, batch, cursor }.enter(simd);
            }
            // SAFETY: the list holds whole tags in order, up to `NO_TAG`. Each copy is clipped to
            // the room that is left, and the offset is checked.
            unsafe {
                let run_end = usize::from(*tag).min(batch.len);
                let literals = (run_end - read).min(self.len - self.pos);
                copy::exact(batch.items.add(read), self.start.add(self.pos), literals);
                read += literals;
                self.pos += literals;
                if read == batch.len || self.is_full() {
                    return Some(read);
                }

                let Tag { offset, mut len, size } = Tag::read(batch.items.add(read));
                if offset == 0 || offset > self.pos {
                    return None;
                }
                (read, tag) = (read + size, tag.add(1));
                let room = self.len - self.pos;
                while len < room
                    && let Some(more) = batch.continuation(read, tag, offset)
                {
                    len += more.len;
                    (read, tag) = (read + more.size, tag.add(1));
                }
                copy::exact_match(simd, self.start.add(self.pos), offset, len.min(room));
                self.pos += len.min(room);
            }
        }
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

/// Copies sequences from `cursor` on. It stops before the batch's last literals, a bad offset, a
/// copy that lacks the room, or a longest match that the next tag continues.
struct FastLoop<'a, 'b> {
    output: &'a mut Output<'b>,
    batch: &'a Batch<'a>,
    cursor: Cursor,
}

impl FastLoop<'_, '_> {
    /// The loop needs every register. This step, which lacks the backend's instructions, is what
    /// keeps it from being inlined into its caller.
    #[inline(never)]
    fn enter<S: Simd>(self, simd: S) -> Cursor {
        simd.run(self)
    }
}

impl Kernel for FastLoop<'_, '_> {
    type Output = Cursor;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Cursor {
        let Output { start, len: capacity, mut pos, .. } = *self.output;
        let (batch, items) = (self.batch, self.batch.items);
        let Cursor { mut read, mut tag } = self.cursor;
        let limit = capacity.saturating_sub(MARGIN);
        let mut recent = NearMatch::NONE;

        while pos < limit {
            // SAFETY: a block is readable after any item of the batch. `MARGIN` covers a short run
            // and a block of match, and longer ones check their own room. A match starts within
            // the decoded bytes, and offset 0 leaves the loop before anything is copied.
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
                pos += run;
                read = tag_at;

                let Tag { offset, len, size } = Tag::read(items.add(tag_at));
                let Some(source) = pos.checked_sub(offset) else { break };
                let (from, to) = (start.add(source), start.add(pos));
                let goes_on = || {
                    len == MAX_MATCH
                        && batch.continuation(read + size, tag.add(1), offset).is_some()
                };
                if offset < len {
                    cold();
                    if offset == 0 || pos + len > limit || goes_on() {
                        break;
                    }
                    copy::periods(simd, to, offset, len);
                } else if offset <= NEAR {
                    cold();
                    recent.copy(from, to, len);
                } else {
                    copy::fixed::<BLOCK>(from, to);
                    if len > BLOCK {
                        cold();
                        if pos + len > limit || goes_on() {
                            break;
                        }
                        copy::blocks(from.add(BLOCK), to.add(BLOCK), len - BLOCK);
                    }
                }
                pos += len;
                read += size;
                tag = tag.add(1);
            }
        }
        self.output.pos = pos;
        Cursor { read, tag }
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
