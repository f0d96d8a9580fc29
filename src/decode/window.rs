//! The output that a streaming decoder keeps from one call to the next.

use super::copy::{self, OVERSHOOT};
use crate::format::MAX_OFFSET;
use core::mem::MaybeUninit;

/// What is over [`MAX_OFFSET`] lets short calls add their output without moving the rest each time.
const CAPACITY: usize = MAX_OFFSET + 129;

/// The latest output in order: all of it, or at least what an offset can reach.
#[derive(Clone)]
pub(super) struct Window {
    /// The first `len` are written.
    bytes: [MaybeUninit<u8>; CAPACITY + OVERSHOOT],
    /// At most [`CAPACITY`].
    len: usize,
}

impl Window {
    #[inline(always)]
    pub const fn new() -> Self {
        Self { bytes: [MaybeUninit::uninit(); _], len: 0 }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The end of its bytes. [`OVERSHOOT`] more are readable there, but need not be initialised.
    #[inline(always)]
    pub fn end(&self) -> *const u8 {
        self.bytes.as_ptr().wrapping_add(self.len).cast()
    }

    /// Copies the part of a match of `len` bytes that is here, and returns its length. The match
    /// starts `before` bytes before the end.
    ///
    /// # Safety
    ///
    /// `before` is at most [`Self::len`], and `len` bytes are writable at `to`, outside the window.
    #[inline(always)]
    pub unsafe fn copy_to(&self, to: *mut u8, before: usize, len: usize) -> usize {
        let len = len.min(before);
        // SAFETY: the caller's promise.
        unsafe { copy::exact(self.end().sub(before), to, len) };
        len
    }

    pub fn push(&mut self, output: &[u8]) {
        let new = output.last_chunk::<MAX_OFFSET>().map_or(output, |last| last);
        let bytes = self.bytes.as_mut_ptr().cast::<u8>();
        if self.len + new.len() > CAPACITY {
            let kept = MAX_OFFSET - new.len();
            // SAFETY: the window has more than `kept` bytes, since the new ones do not fit.
            unsafe { bytes.copy_from(bytes.add(self.len - kept), kept) };
            self.len = kept;
        }
        // SAFETY: the new bytes fit now.
        unsafe { copy::exact(new.as_ptr(), bytes.add(self.len), new.len()) };
        self.len += new.len();
    }
}
