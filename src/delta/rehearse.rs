//! The first pass of a redo in place. It finds every fault in a delta's steps before a byte of the
//! buffer changes, and saves the bytes that will be needed after they are overwritten.

use super::DecodeError::{self, OutOfRange, WorkspaceTooSmall};
use super::apply::{Output, Reader};
use super::decode::PlainDelta;
use core::mem::MaybeUninit;

/// Which bytes of the buffer a rehearsal saves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Save {
    Nothing,
    /// Those that move towards the end. The target is written from its start, so they may be gone
    /// when their turn comes. Those that move towards the start never are.
    Sources,
    /// Those, and all that the target overwrites.
    SourcesAndUndo,
}

/// Checks the steps of `delta`, and copies the bytes that `save` names from `buffer` to the same
/// positions in `saved`. Which those are depends on the delta alone, so a second call with the two
/// slices exchanged puts them back.
pub(super) fn rehearse(
    delta: &PlainDelta<'_>,
    save: Save,
    buffer: &[MaybeUninit<u8>],
    saved: &mut [MaybeUninit<u8>],
) -> Result<(), DecodeError> {
    let (base_len, target_len) = (delta.base_len, delta.target_len);
    delta.run(&mut Rehearsal { save, buffer, saved, base_len, target_len, done: 0 })
}

struct Rehearsal<'a> {
    save: Save,
    buffer: &'a [MaybeUninit<u8>],
    saved: &'a mut [MaybeUninit<u8>],
    base_len: usize,
    target_len: usize,
    done: usize,
}

impl Rehearsal<'_> {
    /// Passes the next `len` bytes of the target, and returns their position.
    #[inline(always)]
    fn advance(&mut self, len: usize) -> Result<usize, DecodeError> {
        if len > self.room() {
            return Err(OutOfRange);
        }
        self.done += len;
        Ok(self.done - len)
    }

    #[inline(always)]
    fn will_overwrite(&mut self, at: usize, len: usize) -> Result<(), DecodeError> {
        if self.save == Save::SourcesAndUndo { self.save_span(at, len) } else { Ok(()) }
    }

    #[inline(always)]
    fn save_span(&mut self, at: usize, len: usize) -> Result<(), DecodeError> {
        if len > 0 {
            let needed = at + len;
            let from = self.buffer.get(at..needed).ok_or(OutOfRange)?;
            let to = self.saved.get_mut(at..needed).ok_or(WorkspaceTooSmall { needed })?;
            to.copy_from_slice(from);
        }
        Ok(())
    }
}

impl Output for Rehearsal<'_> {
    #[inline(always)]
    fn done(&self) -> usize {
        self.done
    }

    #[inline(always)]
    fn room(&self) -> usize {
        self.target_len - self.done
    }

    #[inline(always)]
    fn literals(&mut self, _: &[u8], len: usize) -> Result<(), DecodeError> {
        let at = self.advance(len)?;
        self.will_overwrite(at, len)
    }

    #[inline(always)]
    fn copy(&mut self, from: usize, len: usize) -> Result<(), DecodeError> {
        if from > self.base_len || len > self.base_len - from {
            return Err(OutOfRange);
        }
        let at = self.advance(len)?;
        if from < at && self.save != Save::Nothing {
            self.save_span(from, len)?;
        }
        if from == at { Ok(()) } else { self.will_overwrite(at, len) }
    }

    #[inline(always)]
    fn repeat(&mut self, distance: usize, len: usize) -> Result<(), DecodeError> {
        if distance > self.done {
            return Err(OutOfRange);
        }
        let at = self.advance(len)?;
        self.will_overwrite(at, len)
    }

    #[inline(always)]
    fn patch(&mut self, len: usize, reader: &mut Reader<'_>) -> Result<(), DecodeError> {
        let bitmap = reader.take(len.div_ceil(8))?;
        // A mark past the patch comes last, so a missing byte for any other is the first fault.
        let stray = bitmap.get(len / 8).map_or(0, |last| last >> (len % 8));
        reader.take(count_marks(bitmap) - stray.count_ones() as usize)?;
        if stray != 0 {
            return Err(OutOfRange);
        }
        self.will_overwrite(self.done - len, len)
    }
}

#[inline(never)]
fn count_marks(bitmap: &[u8]) -> usize {
    let (words, tail) = bitmap.as_chunks();
    let tail = tail.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let marks: u32 = words.iter().map(|word| u64::from_ne_bytes(*word).count_ones()).sum();
    (marks + tail.count_ones()) as usize
}
