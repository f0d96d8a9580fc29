//! Views of the caller's uninitialised memory.

use core::mem::MaybeUninit;

/// Lends an initialised buffer to code that writes to uninitialised memory.
///
/// # Safety
///
/// Every byte is initialised again by the time the result is no longer used.
#[inline]
pub(crate) unsafe fn as_uninit(bytes: &mut [u8]) -> &mut [MaybeUninit<u8>] {
    // SAFETY: the two types have one layout, and the caller keeps the bytes initialised.
    unsafe { core::slice::from_raw_parts_mut(bytes.as_mut_ptr().cast(), bytes.len()) }
}

/// The first `len` bytes of `buffer`.
///
/// # Safety
///
/// `buffer` holds at least `len` bytes, and those have been written.
#[inline]
pub(crate) unsafe fn written(buffer: &mut [MaybeUninit<u8>], len: usize) -> &mut [u8] {
    debug_assert!(len <= buffer.len());
    // SAFETY: the caller's promise.
    unsafe { core::slice::from_raw_parts_mut(buffer.as_mut_ptr().cast(), len) }
}

/// Takes aligned room for `count` values off the front of `bytes`.
#[inline]
pub(crate) fn take<'a, T>(
    bytes: &mut &'a mut [MaybeUninit<u8>],
    count: usize,
) -> Option<&'a mut [MaybeUninit<T>]> {
    let padding = bytes.as_ptr().addr().wrapping_neg() % align_of::<T>();
    let aligned = core::mem::take(bytes).get_mut(padding..)?;
    let (part, rest) = aligned.split_at_mut_checked(count.checked_mul(size_of::<T>())?)?;
    *bytes = rest;
    // SAFETY: `part` has the size and alignment of `count` values, and they need no contents.
    Some(unsafe { core::slice::from_raw_parts_mut(part.as_mut_ptr().cast(), count) })
}

/// Zeros in the first `len` places of `room`, or in all if it has fewer. A buffer that is sized for
/// the largest input then costs a small one no time.
#[inline(always)]
pub(crate) fn zeroed<T: wide::bytemuck::Pod>(room: &mut [MaybeUninit<T>], len: usize) -> &mut [T] {
    let len = len.min(room.len());
    // SAFETY: `room` holds that many, and zeros are a value of `T`.
    unsafe {
        room.as_mut_ptr().write_bytes(0, len);
        core::slice::from_raw_parts_mut(room.as_mut_ptr().cast(), len)
    }
}

/// Copies `bytes` to `to[at..]`, if they fit.
#[inline(always)]
pub(crate) fn copy(to: &mut [u8], at: usize, bytes: &[u8]) -> Option<()> {
    to.get_mut(at..)?.get_mut(..bytes.len())?.copy_from_slice(bytes);
    Some(())
}

/// The `N` bytes at `at`. With a position this narrow, the check is one comparison.
#[inline(always)]
pub(crate) fn chunk<T, const N: usize>(bytes: &[T], at: u32) -> Option<&[T; N]> {
    bytes.get(at as usize..(at as usize).checked_add(N)?)?.first_chunk()
}

/// Like [`chunk`], to write.
#[inline(always)]
pub(crate) fn chunk_mut<T, const N: usize>(bytes: &mut [T], at: u32) -> Option<&mut [T; N]> {
    bytes.get_mut(at as usize..(at as usize).checked_add(N)?)?.first_chunk_mut()
}
