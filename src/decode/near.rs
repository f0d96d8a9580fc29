//! The copy loop for arrays of small records, where most matches copy the record before.
//!
//! A load that spans several recent stores waits until all have reached the cache. In an index
//! page each match would wait so for the one before. This loop keeps the latest output in a
//! register, the *window*, and makes each short sequence from it with one shuffle.

use super::batch::Sequence;
use super::copy;
use super::fast::{self, MARGIN};
use super::output::Copying;
use crate::hint::cold;
use crate::simd::Simd;
use core::hint::assert_unchecked;
use core::mem::MaybeUninit;
use wide::u8x16;

/// The bytes in the window.
pub(super) const WINDOW: usize = size_of::<u8x16>();

/// It is aligned so that no row spans two cache lines.
#[repr(align(16))]
struct Tables {
    /// By a match's offset less one, and its length: the byte of the window before the match that
    /// each byte of the window after it repeats.
    after_match: [[[u8; WINDOW]; WINDOW]; WINDOW],
    /// Row `n` has all ones in its first `n` bytes.
    first: [[u8; WINDOW]; WINDOW],
}

static TABLES: Tables = {
    let mut after_match = [[[0; WINDOW]; WINDOW]; WINDOW];
    let mut first = [[0; WINDOW]; WINDOW];
    let mut i = 0;
    while i < WINDOW * WINDOW * WINDOW {
        let (offset, len, lane) = (i / WINDOW / WINDOW + 1, i / WINDOW % WINDOW + 1, i % WINDOW);
        let mut byte = lane + len;
        while byte >= WINDOW {
            byte -= offset;
        }
        after_match[offset - 1][len - 1][lane] = byte as u8;
        first[len - 1][lane] = if lane < len - 1 { u8::MAX } else { 0 };
        i += 1;
    }
    Tables { after_match, first }
};

const IN_ORDER: u8x16 = u8x16::from_array([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);

/// Copies sequences, and stops where [`fast::copy`] would.
///
/// # Safety
///
/// The fields of `copying` are as its type says.
#[inline(always)]
pub(super) unsafe fn copy<S: Simd, const HISTORY: bool>(simd: S, copying: &mut Copying) {
    let (mut local, mut latest) = (*copying, Latest::NONE);
    loop {
        // SAFETY: the caller's promise, and each step keeps it true.
        unsafe {
            let goes_on = if S::SHUFFLES {
                if local.pos >= WINDOW {
                    short_sequences::<S, HISTORY>(simd, &mut local);
                }
                fast::step::<S, 32, 32, HISTORY>(simd, &mut local)
            } else {
                latest.near_sequences(&mut local);
                fast::step::<S, 16, 16, HISTORY>(simd, &mut local)
            };
            if !goes_on {
                break;
            }
        }
    }
    (copying.cursor, copying.pos) = (local.cursor, local.pos);
}

/// Copies sequences for as long as each fits the window and has an offset that is surely good.
///
/// # Safety
///
/// The fields of `copying` are as its type says, and a window of bytes is decoded.
#[inline(always)]
unsafe fn short_sequences<S: Simd, const HISTORY: bool>(simd: S, copying: &mut Copying) {
    let (start, limit) = (copying.start, copying.capacity.saturating_sub(MARGIN));
    // SAFETY: the caller's promise.
    let mut window = unsafe { load(start.add(copying.pos - WINDOW)) };
    while copying.pos < limit {
        // SAFETY: the cursor is a place in the part.
        let sequence = unsafe { copying.part.sequence(copying.cursor) };
        let (Sequence { run, offset, len, .. }, pos) = (sequence, copying.pos);
        if run + len > WINDOW {
            cold();
            return;
        }
        // SAFETY: a sequence that fits has a tag, and no match is empty.
        unsafe { assert_unchecked(run < WINDOW && len > 0 && len <= WINDOW) };
        // SAFETY: initialised bytes follow the literals.
        let literals = unsafe { load(sequence.literals) };
        window = if offset.wrapping_sub(1) < WINDOW {
            simd.pick([window, literals], run, TABLES.after_match[offset - 1][len - 1].into())
        } else if let Some(from) = far_source::<HISTORY>(copying, offset) {
            // SAFETY: the offset is over a window and checked, so these bytes are decoded. With
            // `HISTORY`, the whole window lies either in that or in the buffer.
            let earlier = unsafe { load(from) };
            let is_literal = u8x16::from(TABLES.first[run]);
            simd.pick([window, is_literal & literals | !is_literal & earlier], run + len, IN_ORDER)
        } else {
            cold();
            return;
        };
        (copying.cursor, copying.pos) = (sequence.end(), pos + run + len);
        // SAFETY: the margin covers the sequence, and a window was decoded before it.
        unsafe { start.add(copying.pos - WINDOW).cast::<u8x16>().write_unaligned(window) };
    }
}

/// The window of bytes that lies `offset` before the position, if that offset is surely good.
#[inline(always)]
fn far_source<const HISTORY: bool>(copying: &Copying, offset: usize) -> Option<*const u8> {
    if HISTORY {
        return copying.source(offset, WINDOW).filter(|_| offset != 0);
    }
    let Copying { start, pos, .. } = *copying;
    (offset.wrapping_sub(1) < pos).then(|| start.wrapping_add(pos - offset).cast_const())
}

/// # Safety
///
/// A window of initialised bytes is readable at `from`.
#[inline(always)]
unsafe fn load(from: *const u8) -> u8x16 {
    // SAFETY: the caller's promise.
    unsafe { from.cast::<u8x16>().read_unaligned() }
}

/// The latest near match and its bytes, which stand in for the window where there is no shuffle.
/// They spare the load only when a match copies that one, but in an index page most do.
struct Latest {
    pos: usize,
    len: usize,
    bytes: MaybeUninit<u8x16>,
}

impl Latest {
    const NONE: Self = Self { pos: 0, len: 0, bytes: MaybeUninit::uninit() };

    /// Copies sequences for as long as each is short, and near without overlapping itself.
    ///
    /// # Safety
    ///
    /// The fields of `copying` are as its type says.
    #[inline(always)]
    unsafe fn near_sequences(&mut self, copying: &mut Copying) {
        let start = copying.start;
        while copying.room() > MARGIN {
            // SAFETY: the cursor is a place in the part.
            let sequence = unsafe { copying.part.sequence(copying.cursor) };
            let Sequence { literals, run, offset, len, .. } = sequence;
            if run > WINDOW || offset > WINDOW || offset < len || offset > copying.pos {
                return;
            }
            let pos = copying.pos + run;
            // SAFETY: the offset has just been checked, and the margin covers both stores.
            unsafe {
                copy::fixed::<WINDOW>(literals, start.add(copying.pos));
                if pos - offset != self.pos || len > self.len {
                    self.bytes = start.add(pos - offset).cast::<MaybeUninit<_>>().read_unaligned();
                }
                start.add(pos).cast::<MaybeUninit<u8x16>>().write_unaligned(self.bytes);
            }
            (self.pos, self.len) = (pos, len);
            (copying.cursor, copying.pos) = (sequence.end(), pos + len);
        }
    }
}
