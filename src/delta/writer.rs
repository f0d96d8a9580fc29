//! Writes a script's bytes. A method fails only when the bytes that it must write do not fit.

use super::compare::{Comparison, equal_mask};
use super::format::*;
use crate::simd::{BLOCK, Simd};
use core::hint::select_unpredictable;
use core::mem::{MaybeUninit, take};

/// Up to this many literals are written with one load and one store, where both sides have room.
const SHORT_COPY: usize = 16;

/// The room that [`Writer::copy`] needs for its wide stores: a token, a count, a block of literals,
/// and two numbers of which the second is stored as a word.
const WIDE_STEP: usize = 2 + BLOCK + 3 + 4;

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

    /// How many bytes of the buffer are left.
    #[inline(always)]
    pub fn room(&self) -> usize {
        self.rest.len()
    }

    /// Writes the literals up to `start`, then an operation of `len` bytes without its operand.
    #[cfg_attr(not(debug_assertions), inline(always))]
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

    /// Writes a [`Writer::step`] that copies, and its operand, without a branch on any of their
    /// sizes. That pays where those follow no pattern.
    #[inline(always)]
    pub fn copy(&mut self, op: Op, start: usize, len: usize, operand: usize) -> Result<(), Full> {
        let literals = start - self.done;
        let from = self.target.get(self.done..).and_then(|rest| rest.first_chunk::<BLOCK>());
        let (Some(from), Some(to), ..=BLOCK) =
            (from, self.rest.first_chunk_mut::<WIDE_STEP>(), literals)
        else {
            return self.copy_exactly(op, start, len, operand);
        };
        let length = if start + len == self.target.len() { LENGTH_REST } else { len - LENGTH_BIAS };
        let mut at = 0;
        let mut write = |bytes: &[u8], len: usize| {
            put(to.get_mut(at..).ok_or(Full)?, bytes)?;
            at += len;
            Ok(())
        };
        let head = [token(op, literals, length), literals.wrapping_sub(FIELD_MAX) as u8];
        write(&head, 1 + usize::from(literals >= FIELD_MAX))?;
        write(from, literals)?;
        for (number, is_written) in
            [(length.wrapping_sub(FIELD_MAX), length >= FIELD_MAX), (operand, op != Op::Keep)]
        {
            write(&number_bytes(number), select_unpredictable(is_written, number_len(number), 0))?;
        }
        self.done = start + len;
        self.take(at).map(|_| ())
    }

    /// Writes a [`Writer::step`] that copies, and its operand if it has one, out of line.
    #[inline(never)]
    pub fn copy_exactly(
        &mut self,
        op: Op,
        start: usize,
        len: usize,
        operand: usize,
    ) -> Result<(), Full> {
        self.step(op, start, len)?;
        if op == Op::Keep { Ok(()) } else { self.number(operand) }
    }

    /// Writes the literals up to `start`, then a patch that turns `old` into the bytes there.
    #[inline(always)]
    pub fn patch<S: Simd>(&mut self, simd: S, start: usize, old: &[u8]) -> Result<(), Full> {
        self.step(Op::Patch, start, old.len())?;
        let new = self.target.get(start..self.done).ok_or(Full)?;
        let bitmap = self.take(old.len().div_ceil(8))?;
        let ((old_blocks, old_tail), (new_blocks, new_tail)) = (old.as_chunks(), new.as_chunks());
        let (marks, tail_marks) = bitmap.split_at_mut_checked(old_blocks.len() * 4).ok_or(Full)?;
        let mut rest = take(&mut self.rest);
        for ((old, new), marks) in old_blocks.iter().zip(new_blocks).zip(marks.as_chunks_mut().0) {
            let changed = !equal_mask(simd, old, new);
            *marks = changed.to_le_bytes().map(MaybeUninit::new);
            // SAFETY: `new` is a whole block.
            rest = unsafe { put_marked(rest, new, changed) }?;
        }
        if !tail_marks.is_empty() {
            let changed = Comparison::new(simd, old_tail, 0, new_tail, 0).changed();
            tail_marks
                .iter_mut()
                .zip(changed.to_le_bytes())
                .for_each(|(to, byte)| _ = to.write(byte));
            // SAFETY: a comparison marks only bytes that both of its rows have.
            rest = unsafe { put_marked(rest, new_tail, changed) }?;
        }
        self.rest = rest;
        Ok(())
    }

    /// Writes a number below 2^21.
    #[cfg_attr(not(debug_assertions), inline(always))]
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

/// A number below 2^21 as a script has it, and then zeros.
#[inline(always)]
fn number_bytes(number: usize) -> [u8; 4] {
    let bits = number & 0x7f | (number & 0x3f80) << 1 | (number & 0x1f_c000) << 2;
    let more = usize::from(number >= 1 << 7) << 7 | usize::from(number >= 1 << 14) << 15;
    ((bits | more) as u32).to_le_bytes()
}

/// The bytes of the number that continues a token's field, if it needs one.
#[inline(always)]
pub(super) fn continuation_len(field: usize) -> usize {
    field.checked_sub(FIELD_MAX).map_or(0, number_len)
}

/// Copies the bytes that `marks` names to the start of `dst`, and returns the rest of `dst`.
///
/// # Safety
///
/// Bit `i` of `marks` is set only if `i < bytes.len()`.
#[inline(always)]
unsafe fn put_marked<'a>(
    dst: &'a mut [MaybeUninit<u8>],
    bytes: &[u8],
    mut marks: u32,
) -> Result<&'a mut [MaybeUninit<u8>], Full> {
    let (to, rest) = dst.split_at_mut_checked(marks.count_ones() as usize).ok_or(Full)?;
    for byte in to {
        // SAFETY: there is a mark left for each byte of `to`, and the caller vouches for it.
        byte.write(unsafe { *bytes.get_unchecked(marks.trailing_zeros() as usize) });
        marks &= marks - 1;
    }
    Ok(rest)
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
