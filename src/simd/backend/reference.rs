//! The backend that runs each operation's definition, in plain loops.

use crate::simd::{BLOCK, Lanes, Simd};

#[derive(Clone, Copy)]
pub(crate) struct Reference;

impl Lanes for Reference {}

impl Simd for Reference {
    /// Its own, so that its name shows in a binary that holds this backend.
    #[inline(never)]
    fn call<T>(self, body: impl FnOnce() -> T) -> T {
        body()
    }

    /// Stops at the first difference, as scalar code would.
    #[inline(always)]
    unsafe fn common_prefix(self, a: *const u8, b: *const u8) -> usize {
        // SAFETY: the caller promises that both blocks are readable.
        let (a, b) = unsafe { (&*a.cast::<[u8; BLOCK]>(), &*b.cast::<[u8; BLOCK]>()) };
        a.iter().zip(b).take_while(|(a, b)| a == b).count()
    }
}
