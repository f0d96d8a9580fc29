//! The second pass of a redo in place. It writes the target over its base, from the start, and
//! passes over the bytes that stay where they are.

use super::DecodeError::{self, OutOfRange};
use super::apply::{self, Output, Reader};
use super::decode::PlainDelta;
use core::cmp::Ordering;
use core::mem::MaybeUninit;
use core::ptr::{copy, copy_nonoverlapping};

/// Turns the base in `buffer` into the target. `saved` is what a rehearsal of `delta` left, and
/// after one that succeeded this cannot fail.
#[inline(always)]
pub(super) fn overwrite(
    delta: &PlainDelta<'_>,
    buffer: &mut [MaybeUninit<u8>],
    saved: &[MaybeUninit<u8>],
) -> Result<(), DecodeError> {
    delta.run(&mut Overwrite { buffer, saved, target_len: delta.target_len, done: 0 })
}

/// The target lies in `buffer` up to `done`, and the base from there on.
struct Overwrite<'a> {
    buffer: &'a mut [MaybeUninit<u8>],
    saved: &'a [MaybeUninit<u8>],
    target_len: usize,
    done: usize,
}

impl Overwrite<'_> {
    /// Appends `source[from..][..len]`, and no byte more: the next ones may have to stay.
    #[inline(always)]
    fn append<T>(&mut self, source: &[T], from: usize, len: usize) -> Result<(), DecodeError> {
        const { assert!(size_of::<T>() == 1) };
        if len > 0 {
            let source = source.get(from..from + len).ok_or(OutOfRange)?;
            let to = self.buffer.get_mut(self.done..self.done + len).ok_or(OutOfRange)?;
            // SAFETY: both sides have `len` bytes, and a mutable slice overlaps no other.
            unsafe { copy_nonoverlapping(source.as_ptr().cast(), to.as_mut_ptr(), len) };
            self.done += len;
        }
        Ok(())
    }
}

impl Output for Overwrite<'_> {
    #[inline(always)]
    fn done(&self) -> usize {
        self.done
    }

    #[inline(always)]
    fn room(&self) -> usize {
        self.target_len - self.done
    }

    #[inline(always)]
    fn literals(&mut self, source: &[u8], len: usize) -> Result<(), DecodeError> {
        self.append(source, 0, len)
    }

    #[inline(always)]
    fn copy(&mut self, from: usize, len: usize) -> Result<(), DecodeError> {
        match from.cmp(&self.done) {
            Ordering::Less => return self.append(self.saved, from, len),
            Ordering::Equal => {}
            Ordering::Greater => {
                let span = self.buffer.get_mut(self.done..from + len).ok_or(OutOfRange)?;
                let start = span.as_mut_ptr();
                // SAFETY: these are the last `len` bytes of `span`, and the first.
                unsafe { copy(start.add(from - self.done), start, len) };
            }
        }
        self.done += len;
        Ok(())
    }

    #[inline(always)]
    fn repeat(&mut self, distance: usize, len: usize) -> Result<(), DecodeError> {
        apply::repeat(self.buffer, self.done, distance, len)?;
        self.done += len;
        Ok(())
    }

    #[inline(always)]
    fn patch(&mut self, len: usize, reader: &mut Reader<'_>) -> Result<(), DecodeError> {
        apply::patch(self.buffer, self.done, len, reader)
    }
}
