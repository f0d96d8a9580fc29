//! A caller's buffer before it becomes a slice, so that it can be checked against the others.

use super::error::pglzx_error::{self, *};
use core::{mem::MaybeUninit, ptr::NonNull, slice};

/// Bytes at an address that is not NULL.
#[derive(Clone, Copy)]
pub(super) struct Span {
    start: NonNull<u8>,
    len: usize,
}

impl Span {
    const EMPTY: Self = Self { start: NonNull::dangling(), len: 0 };

    /// NULL is allowed for an empty buffer.
    #[inline(always)]
    pub fn new<T>(ptr: *const T, len: usize) -> Result<Self, pglzx_error> {
        match NonNull::new(ptr.cast_mut()) {
            // Most likely a negative number, or an error code passed on.
            _ if len > isize::MAX as usize => Err(PGLZX_ERROR_TOO_LARGE),
            Some(start) => Ok(Self { start: start.cast(), len }),
            None if len == 0 => Ok(Self::EMPTY),
            None => Err(PGLZX_ERROR_BAD_ARGUMENT),
        }
    }

    /// For the calls that return -1, which take neither NULL nor a negative length.
    #[inline(always)]
    pub fn strict<T>(ptr: *const T, len: i32) -> Option<Self> {
        Some(Self { start: NonNull::new(ptr.cast_mut())?.cast(), len: len.try_into().ok()? })
    }

    /// The workspace of a call that returns -1, where NULL stands for none.
    #[inline(always)]
    pub fn workspace<T>(ptr: *const T, size: usize) -> Self {
        // The size queries return `int32_t`, so no caller is told to bring more.
        Self::strict(ptr, size.try_into().unwrap_or(i32::MAX)).unwrap_or(Self::EMPTY)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// The bytes before `end`, and those from `start` on, if both lie in it.
    #[inline(always)]
    pub fn sides(self, end: usize, start: usize) -> Option<[Self; 2]> {
        let len = self.len.checked_sub(start).filter(|_| end <= start)?;
        let after = NonNull::new(self.start.as_ptr().wrapping_add(start))?;
        Some([Self { len: end, ..self }, Self { start: after, len }])
    }

    #[inline(always)]
    fn overlaps(self, other: Self) -> bool {
        let starts_in = |a: Self, b: Self| {
            a.len > 0 && a.start.addr().get().wrapping_sub(b.start.addr().get()) < b.len
        };
        starts_in(self, other) || starts_in(other, self)
    }

    /// # Safety
    ///
    /// The bytes are initialised, and nothing writes to them during `'a`.
    #[inline(always)]
    pub unsafe fn read<'a>(self) -> &'a [u8] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }

    /// # Safety
    ///
    /// The bytes are writable, and nothing else uses them during `'a`.
    #[inline(always)]
    pub unsafe fn write<'a>(self) -> &'a mut [MaybeUninit<u8>] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr().cast(), self.len) }
    }
}

/// Fails if a buffer that is `written` overlaps any other.
#[inline(always)]
pub(super) fn apart<const R: usize, const W: usize>(
    read: [Span; R],
    written: [Span; W],
) -> Result<(), pglzx_error> {
    for (i, span) in written.iter().enumerate() {
        if read.iter().chain(&written[..i]).any(|other| span.overlaps(*other)) {
            return Err(PGLZX_ERROR_OVERLAP);
        }
    }
    Ok(())
}

/// The buffers of one call, to read and to write.
pub(super) type Slices<'a, const R: usize, const W: usize> =
    ([&'a [u8]; R], [&'a mut [MaybeUninit<u8>]; W]);

/// The buffers as slices, if they are [`apart`].
///
/// # Safety
///
/// Those in `read` are initialised, those in `written` are writable, and only the caller of this
/// uses the latter or changes the former during `'a`.
#[inline(always)]
pub(super) unsafe fn slices<'a, const R: usize, const W: usize>(
    read: [Span; R],
    written: [Span; W],
) -> Result<Slices<'a, R, W>, pglzx_error> {
    apart(read, written)?;
    // SAFETY: the caller's promise, and none that is written overlaps another.
    Ok(unsafe { (read.map(|span| span.read()), written.map(|span| span.write())) })
}
