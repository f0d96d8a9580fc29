//! PostgreSQL's own pglz, as `pq-src` compiles it: the code that the levels are measured against.
//! `cli/NOTICE` has its licence.

#[cfg(any(target_os = "linux", target_os = "macos"))]
extern crate pq_src;

use std::ffi::c_void;
use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// `pq-src` builds on no other Unix. There the calls below are compiled out, and the row is absent.
pub const IS_LINKED: bool = cfg!(any(target_os = "linux", target_os = "macos"));
/// How far the compressor may write past the input's length.
const OVERRUN: usize = 4;

unsafe extern "C" {
    fn pglz_compress(src: *const u8, len: i32, dst: *mut u8, strategy: *const c_void) -> i32;
    fn pglz_decompress(src: *const u8, len: i32, dst: *mut u8, raw: i32, complete: bool) -> i32;
}

/// The right to use the compressor, which keeps its tables in statics.
pub struct Tables {
    _lock: MutexGuard<'static, ()>,
}

impl Tables {
    /// Waits until no other thread has them.
    pub fn take() -> Self {
        static LOCK: Mutex<()> = Mutex::new(());
        Self { _lock: LOCK.lock().unwrap_or_else(PoisonError::into_inner) }
    }

    /// The stream's length under the default strategy, or `None` for a refusal.
    pub fn compress(&mut self, src: &[u8], dst: &mut [u8]) -> Option<usize> {
        assert!(dst.len() >= src.len() + OVERRUN);
        if !IS_LINKED {
            return None;
        }
        let len = src.len().try_into().ok()?;
        // SAFETY: `dst` has the size that PostgreSQL asks for, a null strategy means the default
        // one, and `self` keeps other threads off the tables.
        unsafe { pglz_compress(src.as_ptr(), len, dst.as_mut_ptr(), ptr::null()) }.try_into().ok()
    }
}

/// Fills `dst`, or returns `None` for a bad stream.
pub fn decompress(src: &[u8], dst: &mut [u8]) -> Option<usize> {
    if !IS_LINKED {
        return None;
    }
    let (len, raw) = (src.len().try_into().ok()?, dst.len().try_into().ok()?);
    // SAFETY: both lengths are those of the slices, and the decoder has no state.
    unsafe { pglz_decompress(src.as_ptr(), len, dst.as_mut_ptr(), raw, true) }.try_into().ok()
}
