//! Builds a target from the body of a delta. Every length and position is checked before its use.

use super::DecodeError::{self, OutOfRange, TrailingBytes, Truncated};
use super::format::*;
use crate::buffer::written;
use core::mem::MaybeUninit;
use core::ptr::copy_nonoverlapping;

/// Up to this many bytes are copied with one load and one store, where both sides have room.
const SHORT_COPY: usize = 16;

/// What the steps of a delta act on. Every way to apply a delta reads it through [`splice`] and
/// [`script`], so all meet its faults in one order.
pub(super) trait Output {
    /// How many bytes of the target the steps so far have given.
    fn done(&self) -> usize;
    /// How many the target still lacks.
    fn room(&self) -> usize;
    /// Appends the first `len` bytes of `source`, which has that many.
    fn literals(&mut self, source: &[u8], len: usize) -> Result<(), DecodeError>;
    /// Appends `base[from..][..len]`.
    fn copy(&mut self, from: usize, len: usize) -> Result<(), DecodeError>;
    /// Appends `len` bytes that each equal the byte `distance` before, which is at least 1.
    fn repeat(&mut self, distance: usize, len: usize) -> Result<(), DecodeError>;
    /// Reads a bitmap over the last `len` bytes, and a replacement for each that it marks.
    fn patch(&mut self, len: usize, reader: &mut Reader<'_>) -> Result<(), DecodeError>;
}

/// Appends the base's prefix, `changed` and the base's suffix.
#[inline(always)]
pub(super) fn splice(
    splice: Splice,
    base_len: usize,
    changed: &[u8],
    target: &mut impl Output,
) -> Result<(), DecodeError> {
    let removed = base_len.checked_sub(splice.prefix + splice.suffix).ok_or(OutOfRange)?;
    target.copy(0, splice.prefix)?;
    target.literals(changed, changed.len())?;
    target.copy(splice.prefix + removed, splice.suffix)
}

/// Runs the steps in `body`.
#[inline(always)]
pub(super) fn script(body: &[u8], target: &mut impl Output) -> Result<(), DecodeError> {
    let mut reader = Reader(body);
    // A move must land in the base, so this stays within `MAX_LARGE_LEN` of zero.
    let mut shift = 0;
    while target.room() > 0 {
        let (op, literals, length) = split_token(reader.byte()?);
        let (literals, source) = (reader.field(literals)?, reader.0);
        reader.take(literals)?;
        target.literals(source, literals)?;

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
                target.copy(target.done().wrapping_add_signed(shift), len)?;
                if op == Op::Patch {
                    target.patch(len, &mut reader)?;
                }
            }
        }
    }
    if reader.0.is_empty() { Ok(()) } else { Err(TrailingBytes) }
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
    pub fn take(&mut self, len: usize) -> Result<&'a [u8], DecodeError> {
        self.0.split_off(..len).ok_or(Truncated)
    }
}

/// Builds a target apart from its base, in a buffer of exactly its length.
pub(super) struct Target<'a, 'b> {
    base: &'b [u8],
    dst: &'a mut [MaybeUninit<u8>],
    /// This many bytes of `dst` have been written.
    len: usize,
}

impl<'a, 'b> Target<'a, 'b> {
    #[inline(always)]
    pub fn new(base: &'b [u8], dst: &'a mut [MaybeUninit<u8>]) -> Self {
        Self { base, dst, len: 0 }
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

    #[inline(always)]
    pub fn into_bytes(self) -> &'a mut [u8] {
        // SAFETY: the type's invariant.
        unsafe { written(self.dst, self.len) }
    }
}

impl Output for Target<'_, '_> {
    #[inline(always)]
    fn done(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn room(&self) -> usize {
        self.dst.len() - self.len
    }

    #[inline(always)]
    fn literals(&mut self, source: &[u8], len: usize) -> Result<(), DecodeError> {
        self.append(source, 0, len)
    }

    #[inline(always)]
    fn copy(&mut self, from: usize, len: usize) -> Result<(), DecodeError> {
        self.append(self.base, from, len)
    }

    #[inline(always)]
    fn repeat(&mut self, distance: usize, len: usize) -> Result<(), DecodeError> {
        repeat(self.dst, self.len, distance, len)?;
        self.len += len;
        Ok(())
    }

    #[inline(always)]
    fn patch(&mut self, len: usize, reader: &mut Reader<'_>) -> Result<(), DecodeError> {
        patch(self.dst, self.len, len, reader)
    }
}

/// [`Output::repeat`] on a target whose first `done` bytes are in `dst`.
#[inline(always)]
pub(super) fn repeat(
    dst: &mut [MaybeUninit<u8>],
    mut done: usize,
    distance: usize,
    len: usize,
) -> Result<(), DecodeError> {
    let end = done + len;
    if distance > done || end > dst.len() {
        return Err(OutOfRange);
    }
    let (start, from) = (dst.as_mut_ptr(), done - distance);
    // Each round copies all the periods so far, which doubles them.
    while done < end {
        let count = (done - from).min(end - done);
        // SAFETY: the source ends by `done`, where the copy starts; the copy ends by `end`.
        unsafe { copy_nonoverlapping(start.add(from), start.add(done), count) };
        done += count;
    }
    Ok(())
}

/// [`Output::patch`] on a target whose first `done` bytes are in `dst`.
#[inline(always)]
pub(super) fn patch(
    dst: &mut [MaybeUninit<u8>],
    done: usize,
    len: usize,
    reader: &mut Reader<'_>,
) -> Result<(), DecodeError> {
    let span = dst.get_mut(done - len..done).ok_or(OutOfRange)?;
    let bitmap = reader.take(len.div_ceil(8))?;
    reader.0 = replace_marked(span, bitmap, reader.0)?;
    Ok(())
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
