//! The usual copy loop: a fixed store for each run of literals, and another for the match after it.

use super::batch::{Part, Sequence};
use super::copy::{self, OVERSHOOT};
use super::output::Copying;
use crate::format::{MAX_MATCH, MAX_OFFSET};
use crate::hint::cold;
use crate::simd::Simd;

/// The room that a sequence needs for its two fixed stores. Longer copies check their own room.
pub(super) const MARGIN: usize = 16 + OVERSHOOT;

/// Copies sequences with stores of `RUN` and `MATCH` bytes. It stops before the part's last
/// literals, a bad offset, a copy that lacks the room, or a longest match that another continues.
///
/// With `HISTORY`, a match may have its source in a streaming decoder's history. The loop then also
/// stops before a source that runs on into the buffer, and once no offset can reach that far.
///
/// # Safety
///
/// The fields of `copying` are as its type says.
#[inline(always)]
pub(super) unsafe fn copy<S: Simd, const RUN: usize, const MATCH: usize, const HISTORY: bool>(
    simd: S,
    copying: &mut Copying,
) {
    // Stores to the buffer cannot touch a local, so it can stay in registers.
    let mut local = *copying;
    // SAFETY: the caller's promise, and each step keeps it true.
    while unsafe { step::<S, RUN, MATCH, HISTORY>(simd, &mut local) } {}
    (copying.cursor, copying.pos) = (local.cursor, local.pos);
}

/// Copies one sequence. Returns false if [`copy()`] stops there, which may be after the literals.
///
/// # Safety
///
/// The fields of `copying` are as its type says.
#[inline(always)]
pub(super) unsafe fn step<S: Simd, const RUN: usize, const MATCH: usize, const HISTORY: bool>(
    simd: S,
    copying: &mut Copying,
) -> bool {
    const { assert!(RUN + MATCH <= MARGIN && RUN <= OVERSHOOT && MATCH <= OVERSHOOT) };
    let limit = copying.capacity.saturating_sub(MARGIN);
    let limit = if HISTORY { limit.min(MAX_OFFSET) } else { limit };
    if copying.pos >= limit {
        return false;
    }
    // SAFETY: the caller's promise, and the margin has just been checked. A run that is copied
    // leaves room for the match's fixed store.
    unsafe {
        let sequence = copying.part.sequence(copying.cursor);
        copy_run::<RUN>(copying, &sequence, limit)
            && copy_match::<S, MATCH, HISTORY>(simd, copying, &sequence, limit)
    }
}

/// # Safety
///
/// `sequence` is at the cursor, and `pos` is below `limit`, which leaves [`MARGIN`] to spare.
#[inline(always)]
unsafe fn copy_run<const RUN: usize>(
    copying: &mut Copying,
    sequence: &Sequence,
    limit: usize,
) -> bool {
    let (Sequence { literals, run, .. }, pos) = (*sequence, copying.pos);
    // SAFETY: the margin covers the fixed store, and the overshoot of a run that ends by `limit`.
    unsafe {
        let to = copying.start.add(pos);
        copy::fixed::<RUN>(literals, to);
        if run > RUN {
            cold();
            if sequence.is_last() || pos + run > limit {
                return false;
            }
            copy::steps::<OVERSHOOT>(literals.add(RUN), to.add(RUN), run - RUN);
        }
    }
    (copying.cursor, copying.pos) = (sequence.at_tag, pos + run);
    true
}

/// # Safety
///
/// The cursor is at the tag of `sequence`, there is room for `MATCH` bytes, and `limit` leaves
/// [`MARGIN`] to spare.
#[inline(always)]
unsafe fn copy_match<S: Simd, const MATCH: usize, const HISTORY: bool>(
    simd: S,
    copying: &mut Copying,
    sequence: &Sequence,
    limit: usize,
) -> bool {
    let (Sequence { offset, len, .. }, Copying { part, start, pos, .. }) = (*sequence, *copying);
    let from = if HISTORY {
        let Some(from) = copying.source(offset, len) else { return false };
        from
    } else {
        let Some(source) = pos.checked_sub(offset) else { return false };
        // SAFETY: that position is in the buffer.
        unsafe { start.add(source) }
    };
    // SAFETY: the position is in the buffer.
    let to = unsafe { start.add(pos) };
    if offset < len {
        cold();
        // SAFETY: the caller's promise.
        if offset == 0 || pos + len > limit || unsafe { goes_on(part, sequence) } {
            return false;
        }
        // SAFETY: the offset and the room have just been checked. A source is in the history only
        // if `offset >= len`, so this one is in the buffer.
        unsafe { copy::periods(simd, to, offset, len) };
    } else {
        // SAFETY: the caller's promise. A source in the buffer starts before `to`, and one in the
        // history has `OVERSHOOT` readable bytes after it.
        unsafe { copy::fixed::<MATCH>(from, to) };
        if len > MATCH {
            cold();
            // SAFETY: the caller's promise.
            if pos + len > limit || unsafe { goes_on(part, sequence) } {
                return false;
            }
            // SAFETY: the room has just been checked, and the source is as above.
            unsafe { copy::rest::<MATCH>(from, to, len) };
        }
    }
    (copying.cursor, copying.pos) = (sequence.end(), pos + len);
    true
}

/// Whether this is a longest match that another continues. One copy then does them all faster.
///
/// # Safety
///
/// `sequence` is in `part`, and not its last.
#[inline(always)]
unsafe fn goes_on(part: Part, sequence: &Sequence) -> bool {
    // SAFETY: the caller's promise.
    sequence.len == MAX_MATCH
        && matches!(unsafe { part.continuation(sequence) }, Some(Sequence { len: MAX_MATCH, .. }))
}
