//! The one place where C's pointers and lengths become slices, and results become C's numbers.

use core::ffi::{c_char, c_void};
use core::{mem::MaybeUninit, slice};

/// The `len` bytes at `ptr`, or `None` for NULL or a negative length.
///
/// # Safety
///
/// `ptr` is NULL, or `len` bytes are readable there and nothing writes to them during `'a`.
#[inline]
pub(super) unsafe fn input<'a>(ptr: *const c_char, len: i32) -> Option<&'a [u8]> {
    let len = usize::try_from(len).ok()?;
    // SAFETY: the caller's promise, for a pointer that is not NULL.
    (!ptr.is_null()).then(|| unsafe { slice::from_raw_parts(ptr.cast(), len) })
}

/// Room for `len` bytes at `ptr`, or `None` for NULL or a negative length.
///
/// # Safety
///
/// `ptr` is NULL, or `len` bytes are writable there and nothing else uses them during `'a`.
#[inline]
pub(super) unsafe fn output<'a>(ptr: *mut c_char, len: i32) -> Option<&'a mut [MaybeUninit<u8>]> {
    let len = usize::try_from(len).ok()?;
    // SAFETY: the caller's promise, for a pointer that is not NULL.
    (!ptr.is_null()).then(|| unsafe { slice::from_raw_parts_mut(ptr.cast(), len) })
}

/// The caller's working memory. NULL stands for none, which is enough for most levels.
///
/// # Safety
///
/// As for [`output`].
#[inline]
pub(super) unsafe fn workspace<'a>(ptr: *mut c_void, size: usize) -> &'a mut [MaybeUninit<u8>] {
    // No level asks for as much as `i32::MAX` bytes.
    let len = i32::try_from(size).unwrap_or(i32::MAX);
    // SAFETY: the caller's promise, for `size` bytes and so for `len`.
    unsafe { output(ptr.cast(), len) }.unwrap_or_default()
}

/// Runs the body of a C function, and returns its length, or -1 for any failure.
#[inline]
pub(super) fn length_or_failure(body: impl FnOnce() -> Option<usize>) -> i32 {
    body().and_then(|len| len.try_into().ok()).unwrap_or(-1)
}
