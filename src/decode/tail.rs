//! The copy loop for the last bytes of the buffer.
//!
//! Stores may not overshoot there, and an exact copy branches on its length, which is mispredicted.
//! So the end of the output is made on the stack, where there is room, and then moved as a whole.

use super::batch::Sequence;
use super::copy::{self, OVERSHOOT};
use super::fast::MARGIN;
use super::output::Copying;
use crate::simd::{BLOCK, Simd};
use core::hint::select_unpredictable;
use core::mem::MaybeUninit;

/// Whether [`copy()`] can go on from here.
#[inline(always)]
pub(super) fn applies(copying: &Copying) -> bool {
    copying.room() <= MARGIN && copying.pos >= MARGIN
}

/// Copies sequences until the part ends or the buffer is full. It stops before a match that has a
/// bad offset or does not fit.
///
/// # Safety
///
/// The fields of `copying` are as its type says, and [`applies`] holds.
#[inline(always)]
pub(super) unsafe fn copy<S: Simd>(simd: S, copying: &mut Copying) {
    let Copying { part, mut cursor, start, capacity, mut pos, .. } = *copying;
    // `mirror + p` is output byte `p` in `spare`, from `first` on, with `OVERSHOOT` to spare.
    // `mirror` itself can be out of bounds. No match here exceeds `MARGIN`, so one whose source is
    // before `first` finds all of it in the buffer.
    let mut spare = MaybeUninit::<[u8; 2 * MARGIN + OVERSHOOT]>::uninit();
    let first = pos - MARGIN;
    let mirror = spare.as_mut_ptr().cast::<u8>().wrapping_sub(first);
    // SAFETY: these bytes are decoded.
    unsafe { copy::fixed::<MARGIN>(start.add(first), mirror.wrapping_add(first)) };
    loop {
        // SAFETY: the cursor moves past whole sequences.
        let sequence = unsafe { part.sequence(cursor) };
        let Sequence { literals, run, offset, len, .. } = sequence;
        let run = run.min(part.len - cursor.read).min(capacity - pos);
        // SAFETY: the run is clipped to the part and the buffer, and a block may follow it.
        unsafe { copy::steps::<BLOCK>(literals, mirror.wrapping_add(pos), run) };
        (cursor.read, pos) = (cursor.read + run, pos + run);
        if sequence.is_last() || len > capacity - pos || offset.wrapping_sub(1) >= pos {
            break;
        }
        let (source, to) = (pos - offset, mirror.wrapping_add(pos));
        let from = select_unpredictable(source < first, start, mirror).wrapping_add(source);
        // SAFETY: the offset and the room are checked. A match that overlaps itself has its source
        // in `spare`. A source in the buffer is over `MARGIN` back, so its last block is inside.
        unsafe {
            match offset < len {
                true => copy::periods(simd, to, offset, len),
                false => copy::steps::<BLOCK>(from, to, len),
            }
        }
        (cursor, pos) = (sequence.end(), pos + len);
    }
    // SAFETY: these bytes of `spare` are decoded, and they cover all that is new.
    unsafe { copy::fixed::<MARGIN>(mirror.wrapping_add(pos - MARGIN), start.add(pos - MARGIN)) };
    (copying.cursor, copying.pos) = (cursor, pos);
}
