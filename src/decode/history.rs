//! The output that a streaming decoder keeps from one call to the next.

use super::copy::{self, OVERSHOOT};
use crate::format::MAX_OFFSET;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// The room beyond [`MAX_OFFSET`] spares most short calls a move of all the older bytes.
const CAPACITY: usize = MAX_OFFSET + 129;

/// The latest output in order: all of it, or at least what an offset can reach.
#[derive(Clone)]
pub(super) struct Recent {
    /// The first `len` are written.
    bytes: MaybeUninit<[u8; CAPACITY + OVERSHOOT]>,
    /// At most [`CAPACITY`].
    len: usize,
}

impl Recent {
    #[inline(always)]
    pub const fn new() -> Self {
        // The compiler would take a struct expression for a constant, and zero all of its bytes.
        let mut recent = MaybeUninit::<Self>::uninit();
        // SAFETY: `len` is the only field that needs a value.
        unsafe {
            (&raw mut (*recent.as_mut_ptr()).len).write(0);
            recent.assume_init()
        }
    }

    #[inline(always)]
    pub fn history(&self) -> History<'_> {
        let end = self.bytes.as_ptr().cast::<u8>().wrapping_add(self.len);
        History { end, len: self.len, bytes: PhantomData }
    }

    pub fn push(&mut self, output: &[u8]) {
        let new = output.last_chunk::<MAX_OFFSET>().map_or(output, |last| last);
        let bytes = self.bytes.as_mut_ptr().cast::<u8>();
        if self.len + new.len() > CAPACITY {
            let kept = MAX_OFFSET - new.len();
            // SAFETY: there are more than `kept` bytes, since the new ones do not fit.
            unsafe { bytes.copy_from(bytes.add(self.len - kept), kept) };
            self.len = kept;
        }
        // SAFETY: the new bytes fit now.
        unsafe { copy::exact(new.as_ptr(), bytes.add(self.len), new.len()) };
        self.len += new.len();
    }
}

/// The output that came just before the caller's buffer, as the copy loops see it.
#[derive(Clone, Copy)]
pub(super) struct History<'a> {
    end: *const u8,
    len: usize,
    bytes: PhantomData<&'a Recent>,
}

impl History<'_> {
    /// That of a buffer which starts with the value.
    pub const NONE: Self = Self { end: core::ptr::dangling(), len: 0, bytes: PhantomData };

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// The end of its bytes. If it has any, [`OVERSHOOT`] more are readable there, but need not be
    /// initialised.
    #[inline(always)]
    pub fn end(self) -> *const u8 {
        self.end
    }

    /// Copies the part of a match of `len` bytes that is here, and returns its length. The match's
    /// source starts `before` bytes before the end.
    ///
    /// # Safety
    ///
    /// `before` is at most [`Self::len`], and `len` bytes are writable at `to`.
    #[inline(always)]
    pub unsafe fn copy_to(self, to: *mut u8, before: usize, len: usize) -> usize {
        let len = len.min(before);
        // SAFETY: the caller's promise. What is writable is not part of a borrowed `Recent`.
        unsafe { copy::exact(self.end.sub(before), to, len) };
        len
    }
}
