//! Writes a script's bytes. A method fails only when the bytes that it must write do not fit.

use super::compare::Window;
use super::format::*;
use crate::simd::{BLOCK, Simd};
use core::mem::MaybeUninit;

/// Up to this many literals are written with one load and one store, where both sides have room.
const SHORT_COPY: usize = 16;

/// The script has outgrown its buffer.
pub(super) struct Full;

pub(super) struct Writer<'a> {
    /// The part of the buffer after the script.
    rest: &'a mut [MaybeUninit<u8>],
    target: &'a [u8],
    /// How much of the target the steps so far produce.
    done: usize,
}

impl<'a> Writer<'a> {
    /// Starts a script with its header.
    #[inline(always)]
    pub fn new(
        dst: &'a mut [MaybeUninit<u8>],
        base_len: usize,
        target: &'a [u8],
    ) -> Result<Self, Full> {
        let mut writer = Self { rest: dst, target, done: 0 };
        let resized = base_len != target.len();
        writer.byte(if resized { TAG_SCRIPT_RESIZED } else { TAG_SCRIPT })?;
        writer.number(target.len())?;
        if resized {
            writer.number(base_len)?;
        }
        Ok(writer)
    }

    /// How much of the target has been written.
    #[inline(always)]
    pub fn done(&self) -> usize {
        self.done
    }

    /// How many bytes of the buffer are left.
    #[inline(always)]
    pub fn room(&self) -> usize {
        self.rest.len()
    }

    /// Writes the literals up to `start`, then an operation of `len` bytes without its operand.
    #[inline(always)]
    pub fn step(&mut self, op: Op, start: usize, len: usize) -> Result<(), Full> {
        let is_last = start + len == self.target.len();
        debug_assert!(self.done <= start && (is_last || len >= MIN_LENGTH));
        let literals = start - self.done;
        let length = if is_last { LENGTH_REST } else { len - LENGTH_BIAS };
        self.byte(token(op, literals, length))?;
        self.continue_field(literals)?;
        self.literals(literals)?;
        self.continue_field(length)?;
        self.done = start + len;
        Ok(())
    }

    /// Writes the operand of a patch that turns `old` into the `old.len()` bytes before
    /// [`Writer::done`].
    #[inline(always)]
    pub fn patch<S: Simd>(&mut self, simd: S, old: &[u8]) -> Result<(), Full> {
        let new = self.target.get(self.done - old.len()..self.done).ok_or(Full)?;
        let bitmap = self.take(old.len().div_ceil(8))?;
        for (i, marks) in bitmap.chunks_mut(BLOCK / 8).enumerate() {
            let at = i * BLOCK;
            let mut changed = Window::new(simd, old, at, new, at).changed();
            let bytes = changed.to_le_bytes().map(MaybeUninit::new);
            match marks.first_chunk_mut() {
                Some(whole) => *whole = bytes,
                None => marks.iter_mut().zip(bytes).for_each(|(mark, byte)| *mark = byte),
            }
            let mut out = self.take(changed.count_ones() as usize)?.as_mut_ptr();
            while changed != 0 {
                // SAFETY: a window marks only bytes that `new` has, and `out` has one for each.
                unsafe {
                    (*out).write(*new.get_unchecked(at + changed.trailing_zeros() as usize));
                    out = out.add(1);
                }
                changed &= changed - 1;
            }
        }
        Ok(())
    }

    /// Writes a number below 2^21.
    #[inline(always)]
    pub fn number(&mut self, mut number: usize) -> Result<(), Full> {
        while number >= 0x80 {
            self.byte(number as u8 | 0x80)?;
            number >>= 7;
        }
        self.byte(number as u8)
    }

    #[inline(always)]
    fn continue_field(&mut self, field: usize) -> Result<(), Full> {
        match field.checked_sub(FIELD_MAX) {
            Some(excess) => self.number(excess),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn literals(&mut self, count: usize) -> Result<(), Full> {
        let source = self.target.get(self.done..).ok_or(Full)?;
        if count <= SHORT_COPY
            && let Some(from) = source.first_chunk::<SHORT_COPY>()
            && let Some(to) = self.rest.first_chunk_mut()
        {
            *to = from.map(MaybeUninit::new);
            return self.take(count).map(|_| ());
        }
        put(self.take(count)?, source.get(..count).ok_or(Full)?).map(|_| ())
    }

    #[inline(always)]
    fn byte(&mut self, byte: u8) -> Result<(), Full> {
        self.rest.split_off_first_mut().ok_or(Full)?.write(byte);
        Ok(())
    }

    /// The next `len` bytes of the buffer, which the caller fills.
    #[inline(always)]
    fn take(&mut self, len: usize) -> Result<&'a mut [MaybeUninit<u8>], Full> {
        self.rest.split_off_mut(..len).ok_or(Full)
    }
}

/// Copies `bytes` to the start of `dst`, and returns the rest of `dst`.
#[inline(always)]
pub(super) fn put<'a>(
    dst: &'a mut [MaybeUninit<u8>],
    bytes: &[u8],
) -> Result<&'a mut [MaybeUninit<u8>], Full> {
    let (to, rest) = dst.split_at_mut_checked(bytes.len()).ok_or(Full)?;
    // SAFETY: `to` is as long as `bytes`, and a mutable slice overlaps no other.
    unsafe { core::ptr::copy_nonoverlapping(bytes.as_ptr(), to.as_mut_ptr().cast(), bytes.len()) };
    Ok(rest)
}
