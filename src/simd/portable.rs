//! The backend on `wide`, which uses the vectors that the build's target guarantees.

use super::{BLOCK, Kernel, Simd};
use wide::u8x32;

#[derive(Clone, Copy)]
pub(super) struct Portable;

impl Simd for Portable {
    #[inline(never)]
    fn run<K: Kernel>(self, kernel: K) -> K::Output {
        kernel.run(self)
    }

    #[inline(always)]
    unsafe fn equal_mask(self, a: *const u8, b: *const u8) -> u32 {
        // SAFETY: the caller promises that both blocks are readable.
        let (a, b) = unsafe { (*a.cast::<[u8; BLOCK]>(), *b.cast::<[u8; BLOCK]>()) };
        u8x32::from_array(a).simd_eq(u8x32::from_array(b)).to_bitmask()
    }
}
