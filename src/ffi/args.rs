//! The arrays, pages and results of the calls that return -1.

use crate::page::{HEADER_SIZE, Hole, Page};
use core::ffi::c_char;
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

/// The page of `size` bytes at `ptr`. Its hole may be uninitialised, so no slice covers that.
///
/// # Safety
///
/// As for [`array`], but only the bytes outside the hole need values.
#[inline]
pub(super) unsafe fn page<'a>(ptr: *const c_char, size: i32, standard: bool) -> Option<Page<'a>> {
    let ptr = ptr.cast::<u8>();
    // SAFETY: the header is never in the hole, and `of_standard` gives a hole inside the page.
    unsafe {
        let header = array(ptr, size.min(HEADER_SIZE as i32))?;
        let hole = if standard { Hole::of_standard(header, size as usize) } else { Hole::NONE };
        let end = i32::from(hole.offset) + i32::from(hole.len);
        let after = array(ptr.add(end as usize), size - end)?;
        Some(Page::from_sides(array(ptr, hole.offset.into())?, hole.len, after))
    }
}

/// The length of `count` buffers end to end, or `None` if a factor is negative or it overflows.
#[inline]
pub(super) fn total_len(count: i32, each: i32) -> Option<i32> {
    count.checked_mul(each).filter(|_| count >= 0 && each >= 0)
}

/// Runs the body of a C function, and returns its length, or -1 for any failure.
#[inline(always)]
pub(super) fn length_or_failure(body: impl FnOnce() -> Option<usize>) -> i32 {
    body().and_then(|len| len.try_into().ok()).unwrap_or(-1)
}
