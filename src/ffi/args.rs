//! The one place where C's pointers and lengths become slices, and results become C's numbers.

use crate::page::{HEADER_SIZE, Hole, Page};
use core::ffi::{c_char, c_void};
use core::{mem::MaybeUninit, slice};

/// The `len` values at `ptr`, or `None` for NULL or a negative length.
///
/// # Safety
///
/// `ptr` is NULL, or `len` values are readable there and nothing writes to them during `'a`.
#[inline]
pub(super) unsafe fn array<'a, T>(ptr: *const T, len: i32) -> Option<&'a [T]> {
    let len = usize::try_from(len).ok()?;
    // SAFETY: the caller's promise, for a pointer that is not NULL.
    (!ptr.is_null()).then(|| unsafe { slice::from_raw_parts(ptr, len) })
}

/// Room for `len` values at `ptr`, or `None` for NULL or a negative length.
///
/// # Safety
///
/// `ptr` is NULL, or `len` values are writable there and nothing else uses them during `'a`.
#[inline]
pub(super) unsafe fn output_array<'a, T>(
    ptr: *mut T,
    len: i32,
) -> Option<&'a mut [MaybeUninit<T>]> {
    let len = usize::try_from(len).ok()?;
    // SAFETY: the caller's promise, for a pointer that is not NULL.
    (!ptr.is_null()).then(|| unsafe { slice::from_raw_parts_mut(ptr.cast(), len) })
}

/// C's characters as bytes to read.
///
/// # Safety
///
/// As for [`array`].
#[inline]
pub(super) unsafe fn input<'a>(ptr: *const c_char, len: i32) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    unsafe { array(ptr.cast(), len) }
}

/// C's characters as bytes to write.
///
/// # Safety
///
/// As for [`output_array`].
#[inline]
pub(super) unsafe fn output<'a>(ptr: *mut c_char, len: i32) -> Option<&'a mut [MaybeUninit<u8>]> {
    // SAFETY: the caller's promise.
    unsafe { output_array(ptr.cast(), len) }
}

/// The page of `size` bytes at `ptr`. Its hole may be uninitialised, so no slice covers that.
///
/// # Safety
///
/// As for [`array`], but only the bytes outside the hole need values.
#[inline]
pub(super) unsafe fn page<'a>(ptr: *const c_char, size: i32, standard: bool) -> Option<Page<'a>> {
    // SAFETY: the header is never in the hole, and `of_standard` gives a hole inside the page.
    unsafe {
        let header = input(ptr, size.min(HEADER_SIZE as i32))?;
        let hole = if standard { Hole::of_standard(header, size as usize) } else { Hole::NONE };
        let end = i32::from(hole.offset) + i32::from(hole.len);
        let after = input(ptr.add(end as usize), size - end)?;
        Some(Page::from_sides(input(ptr, hole.offset.into())?, hole.len, after))
    }
}

/// The length of `count` buffers end to end, or `None` if a factor is negative or it overflows.
#[inline]
pub(super) fn total_len(count: i32, each: i32) -> Option<i32> {
    count.checked_mul(each).filter(|_| count >= 0 && each >= 0)
}

/// The caller's working memory. NULL stands for none, which is enough for most levels.
///
/// # Safety
///
/// As for [`output`].
#[inline]
pub(super) unsafe fn workspace<'a>(ptr: *mut c_void, size: usize) -> &'a mut [MaybeUninit<u8>] {
    // The size queries return `int32_t`, so no caller is told to bring more.
    let len = i32::try_from(size).unwrap_or(i32::MAX);
    // SAFETY: the caller's promise, for `size` bytes and so for `len`.
    unsafe { output(ptr.cast(), len) }.unwrap_or_default()
}

/// Runs the body of a C function, and returns its length, or -1 for any failure.
#[inline(always)]
pub(super) fn length_or_failure(body: impl FnOnce() -> Option<usize>) -> i32 {
    body().and_then(|len| len.try_into().ok()).unwrap_or(-1)
}
