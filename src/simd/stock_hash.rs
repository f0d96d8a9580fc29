//! PostgreSQL's hash, and the test of its chains, over sixteen positions at once.

use core::ffi::c_char;

/// The positions that one operation of [`StockHash`] covers.
pub(crate) const LANES: usize = 16;
/// The bytes that one hash covers.
pub(crate) const HASHED: usize = 4;

/// Whether PostgreSQL's hash extends each byte's sign on this platform.
const SIGNED: bool = c_char::MIN != 0;

/// The vector operations of level `stock`.
pub(crate) trait StockHash: Copy {
    /// PostgreSQL's hash of the four bytes at each of `LANES` positions, under `mask`.
    fn stock_hashes(self, bytes: &[u8; LANES + HASHED - 1], mask: i16) -> [i16; LANES];

    /// The index of the first value above `floor`, or `LANES`.
    fn first_above(self, values: &[i16; LANES], floor: i16) -> usize;
}

impl StockHash for super::reference::Reference {
    #[inline(always)]
    fn stock_hashes(self, bytes: &[u8; LANES + HASHED - 1], mask: i16) -> [i16; LANES] {
        let mix = |hash: i16, &byte: &u8| hash << 2 ^ i16::from(byte as c_char);
        core::array::from_fn(|lane| bytes.iter().skip(lane).take(HASHED).fold(0, mix) & mask)
    }

    #[inline(always)]
    fn first_above(self, values: &[i16; LANES], floor: i16) -> usize {
        values.iter().take_while(|&&value| value <= floor).count()
    }
}

mod portable {
    use super::*;
    use wide::i16x16;

    #[inline(always)]
    fn widen<const SKIP: usize>(bytes: &[u8; LANES + HASHED - 1]) -> i16x16 {
        let lanes =
            i16x16::from(wide::u8x16::from_array(core::array::from_fn(|i| bytes[SKIP + i])));
        if SIGNED { (lanes << 8) >> 8 } else { lanes }
    }

    impl StockHash for crate::simd::portable::Portable {
        #[inline(always)]
        fn stock_hashes(self, bytes: &[u8; LANES + HASHED - 1], mask: i16) -> [i16; LANES] {
            let first: i16x16 = widen::<0>(bytes) << 6 ^ widen::<1>(bytes) << 4;
            let last: i16x16 = widen::<2>(bytes) << 2 ^ widen::<3>(bytes);
            ((first ^ last) & i16x16::splat(mask)).to_array()
        }

        #[inline(always)]
        fn first_above(self, values: &[i16; LANES], floor: i16) -> usize {
            let above = i16x16::from(*values).simd_gt(i16x16::splat(floor)).to_bitmask();
            (above | 1 << LANES).trailing_zeros() as usize
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use super::*;
    use core::{arch::x86_64::*, mem::transmute};

    /// # Safety
    ///
    /// The CPU has AVX2, and `LANES` bytes are readable at `bytes`.
    #[inline(always)]
    unsafe fn widen(bytes: *const u8) -> __m256i {
        // SAFETY: the caller's promise.
        unsafe {
            let bytes = _mm_loadu_si128(bytes.cast());
            if SIGNED { _mm256_cvtepi8_epi16(bytes) } else { _mm256_cvtepu8_epi16(bytes) }
        }
    }

    impl StockHash for crate::simd::avx2::Avx2 {
        #[inline(always)]
        fn stock_hashes(self, bytes: &[u8; LANES + HASHED - 1], mask: i16) -> [i16; LANES] {
            // SAFETY: `self` proves AVX2, and the last load ends with `bytes`.
            unsafe {
                let mut hash = widen(bytes.as_ptr());
                for skip in 1..HASHED {
                    let next = widen(bytes.as_ptr().add(skip));
                    hash = _mm256_xor_si256(_mm256_slli_epi16::<2>(hash), next);
                }
                transmute(_mm256_and_si256(hash, _mm256_set1_epi16(mask)))
            }
        }

        #[inline(always)]
        fn first_above(self, values: &[i16; LANES], floor: i16) -> usize {
            // SAFETY: `self` proves AVX2, and `values` is one vector.
            let above = unsafe {
                let values = _mm256_loadu_si256(values.as_ptr().cast());
                _mm256_movemask_epi8(_mm256_cmpgt_epi16(values, _mm256_set1_epi16(floor)))
            };
            above.trailing_zeros() as usize / 2
        }
    }
}

#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod neon {
    use super::*;
    use core::{arch::aarch64::*, mem::transmute};

    /// Eight hashes.
    ///
    /// # Safety
    ///
    /// Eleven bytes are readable at `bytes`.
    #[inline(always)]
    unsafe fn half(bytes: *const u8, mask: i16) -> int16x8_t {
        // SAFETY: the caller's promise.
        unsafe {
            let mut hash = vdupq_n_s16(0);
            for skip in 0..HASHED {
                let next = if SIGNED {
                    vmovl_s8(vld1_s8(bytes.add(skip).cast()))
                } else {
                    vreinterpretq_s16_u16(vmovl_u8(vld1_u8(bytes.add(skip))))
                };
                hash = veorq_s16(vshlq_n_s16::<2>(hash), next);
            }
            vandq_s16(hash, vdupq_n_s16(mask))
        }
    }

    impl StockHash for crate::simd::neon::Neon {
        #[inline(always)]
        fn stock_hashes(self, bytes: &[u8; LANES + HASHED - 1], mask: i16) -> [i16; LANES] {
            // SAFETY: the second half's reads end with `bytes`, and two vectors are `LANES` lanes.
            unsafe { transmute([half(bytes.as_ptr(), mask), half(bytes.as_ptr().add(8), mask)]) }
        }

        #[inline(always)]
        fn first_above(self, values: &[i16; LANES], floor: i16) -> usize {
            // SAFETY: `values` is two vectors.
            let nibbles = unsafe {
                let low = vcgtq_s16(vld1q_s16(values.as_ptr()), vdupq_n_s16(floor));
                let high = vcgtq_s16(vld1q_s16(values.as_ptr().add(8)), vdupq_n_s16(floor));
                // Two narrowings leave four bits for each lane.
                let bytes = vuzp1q_u8(vreinterpretq_u8_u16(low), vreinterpretq_u8_u16(high));
                vget_lane_u64::<0>(vreinterpret_u64_u8(vshrn_n_u16::<4>(vreinterpretq_u16_u8(
                    bytes,
                ))))
            };
            nibbles.trailing_zeros() as usize / 4
        }
    }
}
