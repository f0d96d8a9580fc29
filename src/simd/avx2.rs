//! The x86-64 backend: AVX2, with the bit instructions that every AVX2 CPU came with.

use super::{Kernel, Simd};
use core::arch::x86_64::*;

cpufeatures::new!(cpu, "avx2", "bmi1", "bmi2", "popcnt");

/// Only [`Avx2::detect`] makes one, so every intrinsic below runs on a CPU that has it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Avx2(());

impl Avx2 {
    #[inline]
    pub fn detect() -> Option<Self> {
        cpu::get().then_some(Self(()))
    }
}

impl Simd for Avx2 {
    #[inline(always)]
    fn run<K: Kernel>(self, kernel: K) -> K::Output {
        #[inline(never)]
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn enter<K: Kernel>(simd: Avx2, kernel: K) -> K::Output {
            kernel.run(simd)
        }
        // SAFETY: `self` proves that the CPU has these features.
        unsafe { enter(self, kernel) }
    }

    #[inline(always)]
    unsafe fn equal_mask(self, a: *const u8, b: *const u8) -> u32 {
        // SAFETY: the caller promises that both blocks are readable.
        unsafe {
            let (a, b) = (_mm256_loadu_si256(a.cast()), _mm256_loadu_si256(b.cast()));
            _mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b)) as u32
        }
    }
}
