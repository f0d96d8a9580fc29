//! The 64-bit Arm backend. The module is built only where NEON is part of the target.

use super::{Kernel, Simd};
use core::arch::aarch64::*;

#[derive(Clone, Copy)]
pub(super) struct Neon;

impl Simd for Neon {
    #[inline(never)]
    fn run<K: Kernel>(self, kernel: K) -> K::Output {
        kernel.run(self)
    }

    #[inline(always)]
    unsafe fn equal_mask(self, a: *const u8, b: *const u8) -> u32 {
        // SAFETY: the caller promises that both blocks are readable.
        unsafe {
            // NEON has no movemask: give each lane its bit, then add neighbours up.
            let bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
            let low = vandq_u8(vceqq_u8(vld1q_u8(a), vld1q_u8(b)), bits);
            let high = vandq_u8(vceqq_u8(vld1q_u8(a.add(16)), vld1q_u8(b.add(16))), bits);
            let pairs = vpaddq_u8(low, high);
            let quads = vpaddq_u8(pairs, pairs);
            vgetq_lane_u32::<0>(vreinterpretq_u32_u8(vpaddq_u8(quads, quads)))
        }
    }
}
