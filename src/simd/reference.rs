//! The backend in plain loops, which says what each operation means.

use super::{BLOCK, Kernel, STAMP_READ, Simd, stamp};
use crate::format::MAX_OFFSET;

#[derive(Clone, Copy)]
pub(crate) struct Reference;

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

    #[inline(always)]
    unsafe fn stamps(self, src: *const u8, multiplier: u32, position: u32) -> [u32; BLOCK] {
        // SAFETY: the caller's promise.
        let src = unsafe { &*src.cast::<[u8; STAMP_READ]>() };
        // A rolling word: each step shifts one more byte in.
        let mut word = u32::from_le_bytes([0, src[0], src[1], src[2]]);
        let mut stamps = [0; BLOCK];
        for (i, slot) in stamps.iter_mut().enumerate() {
            word = word >> 8 | u32::from(src[i + 3]) << 24;
            *slot = stamp(word, multiplier, position + i as u32);
        }
        stamps
    }

    #[inline(always)]
    fn offsets(self, new: &[u32; BLOCK], old: &[u32; BLOCK]) -> ([u16; BLOCK], u32) {
        let (mut offsets, mut mask) = ([0; BLOCK], 0);
        for i in 0..BLOCK {
            let difference = new[i].wrapping_sub(old[i]);
            if (1..=MAX_OFFSET as u32).contains(&difference) {
                offsets[i] = difference as u16;
                mask |= 1 << i;
            }
        }
        (offsets, mask)
    }
}
