//! The backend in plain loops, which says what each operation means.

use super::{BLOCK, Kernel, Simd};

#[derive(Clone, Copy)]
pub(super) struct Reference;

impl Simd for Reference {
    #[inline(never)]
    fn run<K: Kernel>(self, kernel: K) -> K::Output {
        kernel.run(self)
    }

    #[inline(always)]
    unsafe fn equal_mask(self, a: *const u8, b: *const u8) -> u32 {
        // SAFETY: the caller promises that both blocks are readable.
        let (a, b) = unsafe { (&*a.cast::<[u8; BLOCK]>(), &*b.cast::<[u8; BLOCK]>()) };
        (0..BLOCK).fold(0, |mask, i| mask | u32::from(a[i] == b[i]) << i)
    }

    #[inline(always)]
    unsafe fn common_prefix(self, a: *const u8, b: *const u8) -> usize {
        // SAFETY: the caller promises that both blocks are readable.
        let (a, b) = unsafe { (&*a.cast::<[u8; BLOCK]>(), &*b.cast::<[u8; BLOCK]>()) };
        a.iter().zip(b).take_while(|(a, b)| a == b).count()
    }
}
