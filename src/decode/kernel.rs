//! The decoder's loop: parse a batch, then copy its literals and matches.
//!
//! It only tells good streams from bad. `items::explain` finds the cause afterwards.

use super::batch::{Batch, End, NO_TAG, Scratch};
use super::copy;
use crate::format::{MIN_MATCH, maximum_compressed_size};
use crate::simd::{BLOCK, Kernel, Simd};
use core::mem::MaybeUninit;

/// The room that a sequence needs on the fast path: a block of literals and a block of match.
/// No store ends further than this past the bytes that are decoded.
const MARGIN: usize = 2 * BLOCK;

/// One call of the decoder. It gives the bytes decoded, or `None` for PostgreSQL's -1.
pub(super) struct Decode<'a> {
    pub stream: &'a [u8],
    pub dst: &'a mut [MaybeUninit<u8>],
    pub partial: bool,
}

impl Kernel for Decode<'_> {
    type Output = Option<usize>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Option<usize> {
        let Self { stream, dst, partial } = self;
        // No item beyond this is reached before the output is full.
        let (mut stream, unreached) =
            stream.split_at(maximum_compressed_size(dst.len(), stream.len()));
        let mut output = Output { start: dst.as_mut_ptr().cast(), len: dst.len(), pos: 0 };
        let mut scratch = MaybeUninit::<Scratch>::uninit();
        // SAFETY: a `Scratch` is made of `MaybeUninit` alone.
        let scratch = unsafe { scratch.assume_init_mut() };

        let accepted = loop {
            let batch = scratch.parse(simd, &mut stream);
            let mut cursor = Cursor { read: 0, tag: batch.tags };
            // SAFETY: `output` is all of `dst`, and the cursor is at the start of the batch.
            let valid = unsafe {
                output.copy_fast(simd, &batch, &mut cursor);
                output.copy_exact(&batch, &mut cursor)
            };
            if !valid {
                break false;
            }
            if output.pos == output.len {
                let used_up = cursor.read == batch.len && batch.end == End::Clean;
                break partial || (used_up && stream.is_empty() && unreached.is_empty());
            }
            if stream.is_empty() {
                break partial && batch.end != End::CutTag;
            }
        };
        if output.pos < output.len {
            output.wipe_overshoot();
        }
        accepted.then_some(output.pos)
    }
}

/// The next sequence of a batch: the literals from `read` up to a tag, and that tag's match.
struct Cursor {
    read: usize,
    tag: *const u16,
}

/// The caller's buffer, of which the first `pos` bytes are decoded.
struct Output {
    start: *mut u8,
    len: usize,
    pos: usize,
}

impl Output {
    /// Copies sequences by whole blocks. Stops before one that is invalid or lacks the room, and
    /// before the batch's last literals.
    ///
    /// # Safety
    ///
    /// `cursor` is at a sequence of `batch`.
    #[inline(always)]
    unsafe fn copy_fast<S: Simd>(&mut self, simd: S, batch: &Batch, cursor: &mut Cursor) {
        let limit = self.len.saturating_sub(MARGIN);
        while self.pos < limit {
            // SAFETY: a block is readable after any item of the batch. The margin covers a short
            // run and a short match, and the long ones check their own room. A match is copied
            // only once its offset is known to be within the decoded bytes.
            unsafe {
                let tag_at = usize::from(*cursor.tag);
                let literals = tag_at - cursor.read;
                let (from, to) = (batch.items.add(cursor.read), self.start.add(self.pos));
                let pos = self.pos + literals;
                copy::block(from, to);
                if literals > BLOCK {
                    cold();
                    if tag_at == NO_TAG.into() || pos >= limit {
                        break;
                    }
                    copy::blocks(from.add(BLOCK), to.add(BLOCK), literals - BLOCK);
                }

                let Tag { offset, len, size } = Tag::read(batch.items.add(tag_at));
                let Some(source) = pos.checked_sub(offset) else {
                    self.pos = pos;
                    cursor.read = tag_at;
                    break;
                };
                let (from, to) = (self.start.add(source), self.start.add(pos));
                copy::block(from, to);
                if offset < len {
                    cold();
                    if offset == 0 || pos + len > limit + BLOCK {
                        self.pos = pos;
                        cursor.read = tag_at;
                        break;
                    }
                    copy::periods(simd, to, offset, len);
                } else if len > BLOCK {
                    cold();
                    if pos + len > limit + BLOCK {
                        self.pos = pos;
                        cursor.read = tag_at;
                        break;
                    }
                    copy::blocks(from.add(BLOCK), to.add(BLOCK), len - BLOCK);
                }
                self.pos = pos + len;
                *cursor = Cursor { read: tag_at + size, tag: cursor.tag.add(1) };
            }
        }
    }

    /// Copies until the batch ends or the output is full. Returns false at a bad offset.
    ///
    /// # Safety
    ///
    /// `cursor` is at a sequence of `batch`.
    #[inline(always)]
    unsafe fn copy_exact(&mut self, batch: &Batch, cursor: &mut Cursor) -> bool {
        loop {
            // SAFETY: each copy is clipped to the room that is left, and the offset is checked.
            unsafe {
                let run_end = usize::from(*cursor.tag).min(batch.len);
                let literals = (run_end - cursor.read).min(self.len - self.pos);
                copy::exact(batch.items.add(cursor.read), self.start.add(self.pos), literals);
                cursor.read += literals;
                self.pos += literals;
                if cursor.read == batch.len || self.pos == self.len {
                    return true;
                }

                let Tag { offset, len, size } = Tag::read(batch.items.add(cursor.read));
                if offset == 0 || offset > self.pos {
                    return false;
                }
                let len = len.min(self.len - self.pos);
                copy::exact_match(self.start.add(self.pos), offset, len);
                self.pos += len;
                *cursor = Cursor { read: cursor.read + size, tag: cursor.tag.add(1) };
            }
        }
    }

    /// Zeroes what block copies may have left after the decoded bytes, which can be bytes that
    /// were elsewhere in the buffer before, or never initialised.
    #[inline(always)]
    fn wipe_overshoot(&mut self) {
        // SAFETY: the count is clipped to the buffer.
        unsafe { self.start.add(self.pos).write_bytes(0, MARGIN.min(self.len - self.pos)) }
    }
}

/// Marks the path that calls it as the unlikely one.
#[cold]
#[inline(always)]
fn cold() {}

struct Tag {
    offset: usize,
    len: usize,
    /// Its bytes in the stream: 2 or 3.
    size: usize,
}

/// What a tag's first byte says. Loads are cheaper here than the shifts and selects they replace.
struct FirstByte {
    high_offset: [u32; 256],
    len: [u32; 256],
    /// All ones if a third byte adds to the length.
    extra_mask: [u32; 256],
    size: [u32; 256],
}

static FIRST_BYTE: FirstByte = {
    let mut table =
        FirstByte { high_offset: [0; 256], len: [0; 256], extra_mask: [0; 256], size: [2; 256] };
    let mut byte = 0;
    while byte < 256 {
        table.high_offset[byte] = (byte as u32 >> 4) << 8;
        table.len[byte] = ((byte & 15) + MIN_MATCH) as u32;
        if byte & 15 == 15 {
            (table.extra_mask[byte], table.size[byte]) = (0xff, 3);
        }
        byte += 1;
    }
    table
};

impl Tag {
    /// # Safety
    ///
    /// Three bytes are readable at `tag`.
    #[inline(always)]
    unsafe fn read(tag: *const u8) -> Tag {
        // SAFETY: the caller's promise.
        let (first, low, extra) = unsafe { (usize::from(*tag), *tag.add(1), *tag.add(2)) };
        let table = &FIRST_BYTE;
        Tag {
            offset: (table.high_offset[first] + u32::from(low)) as usize,
            len: (table.len[first] + (table.extra_mask[first] & u32::from(extra))) as usize,
            size: table.size[first] as usize,
        }
    }
}
