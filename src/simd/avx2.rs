//! The x86-64 backend: AVX2, with the bit instructions that every AVX2 CPU came with.

use super::{BLOCK, Kernel, Simd};
use crate::format::MAX_OFFSET;
use core::arch::x86_64::*;
use core::mem::transmute;

cpufeatures::new!(cpu, "avx2", "bmi1", "bmi2", "lzcnt", "popcnt");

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
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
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

    #[inline(always)]
    unsafe fn stamps(self, src: *const u8, multiplier: u32, position: u32) -> [u32; BLOCK] {
        // SAFETY: the last load ends at `24 + 16`, which is `STAMP_READ`.
        unsafe {
            let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
            let spread = _mm256_mullo_epi32(lanes, _mm256_set1_epi8(1));
            let spread = _mm256_add_epi32(spread, _mm256_set1_epi32(0x0302_0100));
            let mut positions = _mm256_add_epi32(lanes, _mm256_set1_epi32(position as i32));
            let mut stamps = [_mm256_setzero_si256(); 4];
            for (i, stamp) in stamps.iter_mut().enumerate() {
                let bytes = _mm256_broadcastsi128_si256(_mm_loadu_si128(src.add(8 * i).cast()));
                let words = _mm256_shuffle_epi8(bytes, spread);
                let hashes = _mm256_mullo_epi32(words, _mm256_set1_epi32(multiplier as i32));
                let hashes = _mm256_and_si256(hashes, _mm256_set1_epi32(!(MAX_OFFSET as i32)));
                *stamp = _mm256_add_epi32(hashes, positions);
                positions = _mm256_add_epi32(positions, _mm256_set1_epi32(8));
            }
            transmute(stamps)
        }
    }

    #[inline(always)]
    unsafe fn store_four(self, out: *mut [u32; 4], mut value: impl FnMut(usize) -> u32) {
        // SAFETY: the caller's promise.
        unsafe {
            let mut lanes = _mm_cvtsi32_si128(value(0) as i32);
            lanes = _mm_insert_epi32::<1>(lanes, value(1) as i32);
            lanes = _mm_insert_epi32::<2>(lanes, value(2) as i32);
            lanes = _mm_insert_epi32::<3>(lanes, value(3) as i32);
            out.cast::<__m128i>().write_volatile(lanes);
        }
    }

    #[inline(always)]
    fn offsets(self, new: &[u32; BLOCK], old: &[u32; BLOCK]) -> ([u16; BLOCK], u32) {
        // SAFETY: the arrays and the vectors have one size, and any bits are valid for both.
        unsafe {
            let new: [__m256i; 4] = transmute(*new);
            let old: [__m256i; 4] = transmute(*old);
            let zero = _mm256_setzero_si256();
            let mut offsets = [zero; 2];
            for (i, offset) in offsets.iter_mut().enumerate() {
                // Packing saturates: a negative difference becomes 0, and a large one stays large.
                let low = _mm256_sub_epi32(new[2 * i], old[2 * i]);
                let high = _mm256_sub_epi32(new[2 * i + 1], old[2 * i + 1]);
                let packed = _mm256_permute4x64_epi64::<0xd8>(_mm256_packus_epi32(low, high));
                let near = _mm256_min_epu16(packed, _mm256_set1_epi16(MAX_OFFSET as i16));
                *offset = _mm256_and_si256(packed, _mm256_cmpeq_epi16(packed, near));
            }
            let bytes =
                _mm256_permute4x64_epi64::<0xd8>(_mm256_packs_epi16(offsets[0], offsets[1]));
            let mask = _mm256_movemask_epi8(_mm256_cmpgt_epi8(bytes, zero));
            (transmute::<[__m256i; 2], [u16; BLOCK]>(offsets), mask as u32)
        }
    }
}
