//! Copies of literals and matches: by whole blocks where there is room to overshoot, else exact.
//!
//! A block that is read from the output can run into bytes that are not written yet. They are
//! moved as `MaybeUninit`, land past the end of the match, and are never looked at.

use crate::hint::opaque;
use crate::simd::{BLOCK, SHORT_PERIOD, Simd};
use core::mem::MaybeUninit;

/// The most that a copy by blocks reads or writes past its end.
pub(super) const OVERSHOOT: usize = 2 * BLOCK;

/// Copies `N` bytes, all of which are read before any is written.
///
/// # Safety
///
/// `N` bytes are readable at `from` and writable at `to`.
#[inline(always)]
pub(super) unsafe fn fixed<const N: usize>(from: *const u8, to: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe { core::ptr::copy(from, to, N) }
}

/// Copies `len` bytes in whole steps, and at least one.
///
/// # Safety
///
/// `len + STEP` bytes are readable at `from` and writable at `to`.
#[inline(always)]
pub(super) unsafe fn steps<const STEP: usize>(mut from: *const u8, mut to: *mut u8, len: usize) {
    // SAFETY: each step starts within `len`, or at 0.
    unsafe {
        let end = to.add(len);
        loop {
            fixed::<STEP>(from, to);
            // Most copies end after a step or two, sooner than an unrolled loop would start.
            (from, to) = (opaque(from.add(STEP)), to.add(STEP));
            if to >= end {
                break;
            }
        }
    }
}

/// Copies `len` bytes, of which the first `DONE` are there already.
///
/// The last of several steps ends with the copy. One that went further would load bytes that the
/// latest stores wrote, and wait for them.
///
/// # Safety
///
/// `len` is over `DONE`, and `len + OVERSHOOT` bytes are readable at `from` and writable at `to`.
/// The first `len` of each do not overlap.
#[inline(always)]
pub(super) unsafe fn rest<const DONE: usize>(from: *const u8, to: *mut u8, len: usize) {
    const STEP: usize = OVERSHOOT;
    // SAFETY: each step starts within `len`. On the second path, `len` is over a step.
    unsafe {
        // Where matches are known to be long, a step too many costs less than this branch.
        if DONE < STEP && len <= DONE + STEP {
            return fixed::<STEP>(from.add(DONE), to.add(DONE));
        }
        let last = len - STEP;
        let first = DONE.min(last);
        steps::<STEP>(from.add(first), to.add(first), last - first);
        fixed::<STEP>(from.add(last), to.add(last));
    }
}

/// Copies `len` bytes and no more.
///
/// # Safety
///
/// `len` bytes are readable at `from` and writable at `to`, and the two do not overlap.
#[inline(always)]
pub(super) unsafe fn exact(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: the caller's promise.
    unsafe { core::ptr::copy_nonoverlapping(from, to, len) }
}

/// Writes a match that may overlap itself, and up to [`OVERSHOOT`] bytes more.
///
/// Every period is copied from the first. A copy from the period before would wait each time for
/// stores that are still in flight.
///
/// # Safety
///
/// `period` is not 0, that many bytes before `to` are written, and `len + OVERSHOOT` are writable.
#[inline(always)]
pub(super) unsafe fn periods<S: Simd>(simd: S, to: *mut u8, period: usize, len: usize) {
    /// The bytes of a block that whole periods fill.
    static WHOLE_PERIODS: [u8; BLOCK] = {
        let mut table = [0; BLOCK];
        let mut period = 1;
        while period <= BLOCK {
            table[period - 1] = (BLOCK - BLOCK % period) as u8;
            period += 1;
        }
        table
    };

    // SAFETY: the caller's promise.
    let (from, mut done) = (unsafe { to.sub(period) }, 0);
    if period > BLOCK {
        while done < len {
            // SAFETY: the copy starts within `len`, and its source before `to`.
            unsafe { steps::<OVERSHOOT>(from, to.add(done), period.min(len - done)) };
            done += period;
        }
        return;
    }
    // SAFETY: a block is writable at `to`, so one is readable at `from`.
    let pattern = unsafe {
        if period <= SHORT_PERIOD {
            // The seed runs on past `to`, and a vector must not hold uninitialised bytes.
            to.write_bytes(0, SHORT_PERIOD);
            MaybeUninit::new(simd.tile(&*from.cast(), period))
        } else {
            from.cast::<MaybeUninit<[u8; BLOCK]>>().read()
        }
    };
    let step = usize::from(WHOLE_PERIODS[(period - 1) % BLOCK]);
    while done < len {
        // Two stores each time round, so that the exit is mispredicted less often.
        for _ in 0..2 {
            // SAFETY: the first store starts within `len`, and the second at most a block later.
            unsafe { to.add(done).cast::<MaybeUninit<[u8; BLOCK]>>().write(pattern) };
            done += step;
        }
    }
}

/// Writes a match of `len` bytes and no more.
///
/// # Safety
///
/// `len` bytes are writable at `to`. Unless that is 0, `offset` is not 0 and that many bytes before
/// `to` are written.
#[inline(always)]
pub(super) unsafe fn exact_match<S: Simd>(simd: S, to: *mut u8, offset: usize, len: usize) {
    if len >= LAG + BLOCK + OVERSHOOT {
        // SAFETY: the caller's promise.
        return unsafe { long_match(simd, to, offset, len) };
    }
    // SAFETY: the caller's promise.
    unsafe { short_match(to, offset, len) }
}

/// Writes a match of `len` bytes and no more, without a backend. It suits one or two tags.
///
/// # Safety
///
/// As for [`exact_match`].
#[inline(always)]
pub(super) unsafe fn short_match(to: *mut u8, offset: usize, len: usize) {
    let mut done = 0;
    while done < len {
        // What is written so far is whole periods, so each copy can double it.
        let step = (offset + done).min(len - done);
        // SAFETY: the source ends where this step's output starts, or earlier.
        unsafe { exact(to.sub(offset), to.add(done), step) };
        done += step;
    }
}

/// How far the loads of [`long_match`] stay behind its stores, so that they seldom wait for one.
const LAG: usize = 384;

/// Writes a match of several tags with aligned stores, which are three times as fast as others.
///
/// # Safety
///
/// As for [`exact_match`], and `len` is at least `LAG + BLOCK + OVERSHOOT`.
#[inline(always)]
unsafe fn long_match<S: Simd>(simd: S, to: *mut u8, offset: usize, len: usize) {
    let distance = LAG.next_multiple_of(offset.max(1));
    // SAFETY: the head and its overshoot are within `len`. Each later block starts over `LAG`
    // bytes in, so its source, whole periods and at least `LAG` before it, is written.
    unsafe {
        periods(simd, to, offset, LAG + BLOCK);
        let (head_end, last) = (to.add(LAG + BLOCK), to.add(len - BLOCK));
        let mut next = head_end.sub(head_end.addr() % BLOCK);
        while next < last {
            fixed::<BLOCK>(next.sub(distance), next);
            next = next.add(BLOCK);
        }
        fixed::<BLOCK>(last.sub(distance), last);
    }
}
