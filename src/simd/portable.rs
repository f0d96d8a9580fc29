//! The backend on `wide`, which uses the vectors that the build's target guarantees.

use super::STAMP_READ;
use super::{BLOCK, Kernel, Simd};
use crate::format::MAX_OFFSET;
use wide::bytemuck::cast;
use wide::{i8x16, i16x8, i16x16, i32x8, u8x32, u32x4};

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

    #[inline(always)]
    unsafe fn stamps(self, src: *const u8, multiplier: u32, position: u32) -> [u32; BLOCK] {
        // SAFETY: the caller's promise.
        let src = unsafe { &*src.cast::<[u8; STAMP_READ]>() };
        let word = |i: usize| u32::from_le_bytes([src[i], src[i + 1], src[i + 2], src[i + 3]]);
        let mut positions = u32x4::splat(position) + u32x4::from_array([0, 1, 2, 3]);
        let mut stamps = [u32x4::splat(0); BLOCK / 4];
        for (i, stamp) in stamps.iter_mut().enumerate() {
            let words =
                u32x4::from_array([word(4 * i), word(4 * i + 1), word(4 * i + 2), word(4 * i + 3)]);
            let hashes = words * u32x4::splat(multiplier);
            *stamp = (hashes & u32x4::splat(!(MAX_OFFSET as u32))) + positions;
            positions += u32x4::splat(4);
        }
        cast(stamps)
    }

    #[inline(always)]
    fn offsets(self, new: &[u32; BLOCK], old: &[u32; BLOCK]) -> ([u16; BLOCK], u32) {
        let (new, old): ([i32x8; 4], [i32x8; 4]) = (cast(*new), cast(*old));
        let (mut offsets, mut mask) = ([i16x8::splat(0); 4], 0);
        for (i, offset) in offsets.iter_mut().enumerate() {
            let packed = i16x8::from_i32x8_saturate(new[i] - old[i]);
            *offset =
                packed & (packed & i16x8::splat(!(MAX_OFFSET as i16))).simd_eq(i16x8::splat(0));
        }
        for (i, half) in cast::<_, [i16x16; 2]>(offsets).into_iter().enumerate() {
            mask |=
                i8x16::from_i16x16_saturate(half).simd_gt(i8x16::splat(0)).to_bitmask() << (16 * i);
        }
        (cast(offsets), mask)
    }
}
