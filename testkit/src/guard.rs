//! Buffers that touch an unmapped page, so that one stray access is a crash.

use std::cell::RefCell;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::{io, ptr, slice};

/// A multiple of every page size in use.
const GUARD: usize = 64 << 10;
/// Mappings of this size are kept for the next buffer, which saves three system calls.
const POOLED: usize = 4 * GUARD;

thread_local! {
    static POOL: RefCell<Vec<Mapping>> = const { RefCell::new(Vec::new()) };
}

/// The end of a buffer that touches the guard page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The byte before the buffer faults.
    Front,
    /// The byte after the buffer faults.
    Back,
}

impl Side {
    /// Both sides.
    pub const BOTH: [Side; 2] = [Side::Back, Side::Front];
}

/// A byte buffer with a guard page on one [`Side`].
pub struct Guarded {
    /// `None` only while it is dropped.
    mapping: Option<Mapping>,
    start: *mut u8,
    len: usize,
}

impl Guarded {
    /// `len` bytes of `fill`.
    pub fn filled(len: usize, fill: u8, side: Side) -> Self {
        let mut buffer = Self::place(len, side);
        buffer.fill(fill);
        buffer
    }

    /// A copy of `bytes`.
    pub fn copy(bytes: &[u8], side: Side) -> Self {
        let mut buffer = Self::place(bytes.len(), side);
        buffer.copy_from_slice(bytes);
        buffer
    }

    /// The buffer, for a function that takes uninitialised memory.
    ///
    /// # Safety
    ///
    /// The buffer is not read again if uninitialised bytes were written through the result.
    pub unsafe fn as_uninit(&mut self) -> &mut [MaybeUninit<u8>] {
        // SAFETY: the range lies in the mapping, which `self` owns.
        unsafe { slice::from_raw_parts_mut(self.start.cast(), self.len) }
    }

    fn place(len: usize, side: Side) -> Self {
        let pooled = if len <= POOLED { POOL.with_borrow_mut(Vec::pop) } else { None };
        let mapping =
            pooled.unwrap_or_else(|| Mapping::new(len.next_multiple_of(GUARD).max(POOLED)));
        let skipped = if side == Side::Back { mapping.usable - len } else { 0 };
        let start = mapping.base.wrapping_add(GUARD + skipped);
        Self { mapping: Some(mapping), start, len }
    }
}

impl Deref for Guarded {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the range lies in the mapping, which `self` owns and the kernel zeroed.
        unsafe { slice::from_raw_parts(self.start, self.len) }
    }
}

impl DerefMut for Guarded {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `deref`.
        unsafe { slice::from_raw_parts_mut(self.start, self.len) }
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        if let Some(mapping) = self.mapping.take().filter(|mapping| mapping.usable == POOLED) {
            POOL.with_borrow_mut(|pool| pool.push(mapping));
        }
    }
}

/// A guard, `usable` bytes, and a guard.
struct Mapping {
    base: *mut u8,
    usable: usize,
}

impl Mapping {
    fn new(usable: usize) -> Self {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: this makes a new mapping, and opens a range inside it.
        unsafe {
            let base =
                libc::mmap(ptr::null_mut(), usable + 2 * GUARD, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(base, libc::MAP_FAILED, "mmap: {}", io::Error::last_os_error());
            let status =
                libc::mprotect(base.add(GUARD), usable, libc::PROT_READ | libc::PROT_WRITE);
            assert_eq!(status, 0, "mprotect: {}", io::Error::last_os_error());
            Self { base: base.cast(), usable }
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `new` mapped, and nothing borrows it now.
        unsafe { libc::munmap(self.base.cast(), self.usable + 2 * GUARD) };
    }
}
