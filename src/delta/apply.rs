//! Builds a target from the body of a delta. Every length and position is checked before its use.

use super::DecodeError::{self, OutOfRange, TrailingBytes, Truncated};
use super::format::*;
use crate::buffer::written;
use core::mem::MaybeUninit;
use core::ptr::copy_nonoverlapping;

/// Up to this many bytes are copied with one load and one store, where both sides have room.
const SHORT_COPY: usize = 16;

/// Fills `dst` with the base's prefix, `changed` and the base's suffix.
#[inline(always)]
pub(super) fn splice<'a>(
    splice: Splice,
    base: &[u8],
    changed: &[u8],
    dst: &'a mut [MaybeUninit<u8>],
) -> Result<&'a mut [u8], DecodeError> {
    let removed = base.len().checked_sub(splice.prefix + splice.suffix).ok_or(OutOfRange)?;
    let mut target = Target { dst, len: 0 };
    target.append(base, 0, splice.prefix)?;
    target.append(changed, 0, changed.len())?;
    target.append(base, splice.prefix + removed, splice.suffix)?;
    Ok(target.into_bytes())
}

/// Fills `dst` by running the steps in `body`.
#[inline(always)]
pub(super) fn script<'a>(
    base: &[u8],
    body: &[u8],
    dst: &'a mut [MaybeUninit<u8>],
) -> Result<&'a mut [u8], DecodeError> {
    let (mut reader, mut target) = (Reader(body), Target { dst, len: 0 });
    // A move must land in the base, so this stays within `MAX_LEN` of zero.
    let mut shift = 0;
    while target.room() > 0 {
        let (op, literals, length) = split_token(reader.byte()?);
        let (literals, source) = (reader.field(literals)?, reader.0);
        reader.take(literals)?;
        target.append(source, 0, literals)?;

        let len = match reader.field(length)? {
            LENGTH_REST => target.room(),
            length => length + LENGTH_BIAS,
        };
        match op {
            Op::Keep if len == 0 => break,
            _ if len == 0 => return Err(OutOfRange),
            Op::Repeat => target.repeat(reader.number()? + 1, len)?,
            Op::Keep | Op::Move | Op::Patch => {
                if op == Op::Move {
                    shift += unzigzag(reader.number()?);
                }
                target.append(base, target.len.wrapping_add_signed(shift), len)?;
                if op == Op::Patch {
                    target.patch(len, &mut reader)?;
                }
            }
        }
    }
    if reader.0.is_empty() { Ok(target.into_bytes()) } else { Err(TrailingBytes) }
}

/// The unread part of a delta.
pub(super) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn byte(&mut self) -> Result<u8, DecodeError> {
        self.0.split_off_first().copied().ok_or(Truncated)
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], DecodeError> {
        self.take(N)?.first_chunk().copied().ok_or(Truncated)
    }

    /// A number of one to three bytes.
    #[inline(always)]
    pub fn number(&mut self) -> Result<usize, DecodeError> {
        let mut number = 0;
        for shift in [0, 7, 14] {
            let byte = self.byte()?;
            number |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(OutOfRange)
    }

    /// A token's field, with its continuation if it has one.
    #[inline(always)]
    fn field(&mut self, field: usize) -> Result<usize, DecodeError> {
        Ok(if field == FIELD_MAX { field + self.number()? } else { field })
    }

    #[inline(always)]
    fn take(&mut self, len: usize) -> Result<&'a [u8], DecodeError> {
        self.0.split_off(..len).ok_or(Truncated)
    }
}

/// A buffer of exactly the target's length, whose first `len` bytes have been written.
struct Target<'a> {
    dst: &'a mut [MaybeUninit<u8>],
    len: usize,
}

impl<'a> Target<'a> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.dst.len() - self.len
    }

    /// Appends `source[from..][..len]`.
    #[inline(always)]
    fn append(&mut self, source: &[u8], from: usize, len: usize) -> Result<(), DecodeError> {
        let source = source.get(from..).ok_or(OutOfRange)?;
        let most = source.len().min(self.room());
        // SAFETY: both sides have `most` bytes, and a mutable slice overlaps no other.
        unsafe {
            let to = self.dst.as_mut_ptr().add(self.len).cast();
            if len <= SHORT_COPY && SHORT_COPY <= most {
                copy_nonoverlapping(source.as_ptr(), to, SHORT_COPY);
            } else if len <= most {
                copy_nonoverlapping(source.as_ptr(), to, len);
            } else {
                return Err(OutOfRange);
            }
        }
        self.len += len;
        Ok(())
    }

    /// Appends `len` bytes that each equal the byte `distance` before, which is at least 1.
    #[inline(always)]
    fn repeat(&mut self, distance: usize, len: usize) -> Result<(), DecodeError> {
        if distance > self.len || len > self.room() {
            return Err(OutOfRange);
        }
        let (from, end) = (self.len - distance, self.len + len);
        // Each round copies all the periods so far, which doubles them.
        while self.len < end {
            let count = (self.len - from).min(end - self.len);
            let start = self.dst.as_mut_ptr();
            // SAFETY: the source is written and ends by `self.len`; the copy ends by `end`.
            unsafe { copy_nonoverlapping(start.add(from), start.add(self.len), count) };
            self.len += count;
        }
        Ok(())
    }

    /// Reads a bitmap over the last `len` bytes, and a replacement for each that it marks.
    #[inline(always)]
    fn patch(&mut self, len: usize, reader: &mut Reader<'_>) -> Result<(), DecodeError> {
        let span = self.dst.get_mut(self.len - len..self.len).ok_or(OutOfRange)?;
        let bitmap = reader.take(len.div_ceil(8))?;
        reader.0 = replace_marked(span, bitmap, reader.0)?;
        Ok(())
    }

    #[inline(always)]
    fn into_bytes(self) -> &'a mut [u8] {
        // SAFETY: the type's invariant.
        unsafe { written(self.dst, self.len) }
    }
}

/// Overwrites each byte of `span` that `bitmap` marks with the next of `bytes`, and returns the
/// rest of those.
#[inline(never)]
fn replace_marked<'a>(
    span: &mut [MaybeUninit<u8>],
    bitmap: &[u8],
    bytes: &'a [u8],
) -> Result<&'a [u8], DecodeError> {
    let mut bytes = bytes.iter();
    let mut replace = |span: &mut [MaybeUninit<u8>], mut marks: u64| {
        while marks != 0 {
            let byte = span.get_mut(marks.trailing_zeros() as usize).ok_or(OutOfRange)?;
            byte.write(*bytes.next().ok_or(Truncated)?);
            marks &= marks - 1;
        }
        Ok(())
    };
    let (blocks, tail) = span.as_chunks_mut::<64>();
    let (marks, tail_marks) = bitmap.split_at_checked(8 * blocks.len()).ok_or(Truncated)?;
    for (block, marks) in blocks.iter_mut().zip(marks.as_chunks().0) {
        replace(block, u64::from_le_bytes(*marks))?;
    }
    replace(tail, tail_marks.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)))?;
    Ok(bytes.as_slice())
}
