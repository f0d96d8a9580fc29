//! The memory for the tables of `stock`, `fast` and `balanced`.
//!
//! It lies in the caller's workspace, or else on the stack. A level that hands its input over has
//! no more use for its tables, so the next level takes the same memory.

use super::{balanced, fast, stock};
use crate::buffer::take;
use core::mem::{ManuallyDrop, MaybeUninit};

#[repr(C)]
union Tables {
    stock: ManuallyDrop<stock::Memory>,
    fast: ManuallyDrop<fast::Memory>,
    balanced: ManuallyDrop<balanced::Memory>,
}

/// Room for the tables of any one of these levels.
#[repr(transparent)]
pub(crate) struct Scratch(MaybeUninit<Tables>);

impl Scratch {
    /// A workspace of this size holds one, at any alignment.
    pub const SIZE: usize = size_of::<Self>() + align_of::<Self>() - 1;

    /// Runs `body` with one from `workspace`, or on the stack if that is too small.
    #[inline]
    pub fn with<T>(mut workspace: &mut [MaybeUninit<u8>], body: impl FnOnce(&mut Self) -> T) -> T {
        match take::<Tables>(&mut workspace, 1) {
            // SAFETY: `Scratch` is a transparent wrapper.
            Some([tables]) => body(unsafe { &mut *(&raw mut *tables).cast() }),
            _ => Self::on_stack(body),
        }
    }

    /// A frame of its own, so that a call with a workspace does not pay for it.
    #[inline(never)]
    fn on_stack<T>(body: impl FnOnce(&mut Self) -> T) -> T {
        body(&mut Self(MaybeUninit::uninit()))
    }

    /// One level's tables.
    ///
    /// # Safety
    ///
    /// `T` is made of nothing but `MaybeUninit`.
    #[inline(always)]
    pub unsafe fn hold<T>(&mut self) -> &mut T {
        const { assert!(size_of::<T>() <= size_of::<Self>() && align_of::<T>() <= align_of::<Self>()) };
        // SAFETY: it has the room and the alignment, and needs no contents.
        unsafe { &mut *self.0.as_mut_ptr().cast() }
    }
}
