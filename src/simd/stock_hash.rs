//! PostgreSQL's hash, and the test of its chains, over sixteen positions at once.

/// The positions that one operation of [`StockHash`] covers.
pub(crate) const LANES: usize = 16;
/// The bytes that one hash covers.
pub(crate) const HASHED: usize = 4;

/// A byte as a C `char` that is `SIGNED` or not.
#[inline(always)]
pub(crate) const fn as_char<const SIGNED: bool>(byte: u8) -> i16 {
    if SIGNED { byte as i8 as i16 } else { byte as i16 }
}

/// Each lane's index.
pub(crate) const RAMP: [i16; LANES] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// The vector operations of level `stock`.
pub(crate) trait StockHash: Copy {
    /// PostgreSQL's hash of the four bytes at each of `LANES` positions, under `mask`, where C's
    /// `char` is `SIGNED` or not.
    fn stock_hashes<const SIGNED: bool>(
        self,
        bytes: &[u8; LANES + HASHED - 1],
        mask: i16,
    ) -> [i16; LANES];

    /// A mask with bit `i` set where `values[i] > floor + i`.
    fn above_ramp(self, values: &[i16; LANES], floor: i16) -> u16;

    /// Calls `value` for each of eight lanes in order, and writes the results to `out`, a lane no
    /// earlier than its call. They go in wide stores, because narrow ones limit the linking.
    ///
    /// # Safety
    ///
    /// `out` is writable.
    #[inline(always)]
    unsafe fn store_eight(self, out: *mut [i16; 8], mut value: impl FnMut(usize) -> i16) {
        for half in 0..2 {
            let mut word = 0;
            for lane in 0..4 {
                let place = if cfg!(target_endian = "big") { 3 - lane } else { lane };
                word |= u64::from(value(4 * half + lane) as u16) << (16 * place);
            }
            // SAFETY: the caller's promise.
            unsafe { out.cast::<u64>().add(half).write_unaligned(word) };
        }
    }
}

impl StockHash for super::reference::Reference {
    #[inline(always)]
    fn stock_hashes<const SIGNED: bool>(
        self,
        bytes: &[u8; LANES + HASHED - 1],
        mask: i16,
    ) -> [i16; LANES] {
        let mix = |hash: i16, &byte: &u8| hash << 2 ^ as_char::<SIGNED>(byte);
        core::array::from_fn(|lane| bytes.iter().skip(lane).take(HASHED).fold(0, mix) & mask)
    }

    #[inline(always)]
    fn above_ramp(self, values: &[i16; LANES], floor: i16) -> u16 {
        (0..LANES).fold(0, |mask, i| mask | u16::from(values[i] > floor + i as i16) << i)
    }
}

mod portable {
    use super::*;
    use wide::i16x16;

    #[inline(always)]
    fn widen<const SIGNED: bool, const SKIP: usize>(bytes: &[u8; LANES + HASHED - 1]) -> i16x16 {
        let lanes =
            i16x16::from(wide::u8x16::from_array(core::array::from_fn(|i| bytes[SKIP + i])));
        if SIGNED { (lanes << 8) >> 8 } else { lanes }
    }

    impl StockHash for crate::simd::portable::Portable {
        #[inline(always)]
        fn stock_hashes<const SIGNED: bool>(
            self,
            bytes: &[u8; LANES + HASHED - 1],
            mask: i16,
        ) -> [i16; LANES] {
            let first: i16x16 = widen::<SIGNED, 0>(bytes) << 6 ^ widen::<SIGNED, 1>(bytes) << 4;
            let last: i16x16 = widen::<SIGNED, 2>(bytes) << 2 ^ widen::<SIGNED, 3>(bytes);
            ((first ^ last) & i16x16::splat(mask)).to_array()
        }

        #[inline(always)]
        fn above_ramp(self, values: &[i16; LANES], floor: i16) -> u16 {
            let ramp = i16x16::splat(floor) + i16x16::from(RAMP);
            i16x16::from(*values).simd_gt(ramp).to_bitmask() as u16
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
    unsafe fn widen<const SIGNED: bool>(bytes: *const u8) -> __m256i {
        // SAFETY: the caller's promise.
        unsafe {
            let bytes = _mm_loadu_si128(bytes.cast());
            if SIGNED { _mm256_cvtepi8_epi16(bytes) } else { _mm256_cvtepu8_epi16(bytes) }
        }
    }

    impl StockHash for crate::simd::avx2::Avx2 {
        #[inline(always)]
        fn stock_hashes<const SIGNED: bool>(
            self,
            bytes: &[u8; LANES + HASHED - 1],
            mask: i16,
        ) -> [i16; LANES] {
            // SAFETY: `self` proves AVX2, and the last load ends with `bytes`.
            unsafe {
                let mut hash = widen::<SIGNED>(bytes.as_ptr());
                for skip in 1..HASHED {
                    let next = widen::<SIGNED>(bytes.as_ptr().add(skip));
                    hash = _mm256_xor_si256(_mm256_slli_epi16::<2>(hash), next);
                }
                transmute(_mm256_and_si256(hash, _mm256_set1_epi16(mask)))
            }
        }

        #[inline(always)]
        fn above_ramp(self, values: &[i16; LANES], floor: i16) -> u16 {
            // SAFETY: `self` proves AVX2, and each array is one vector.
            unsafe {
                let lanes = _mm256_loadu_si256(RAMP.as_ptr().cast());
                let ramp = _mm256_add_epi16(_mm256_set1_epi16(floor), lanes);
                let above = _mm256_cmpgt_epi16(_mm256_loadu_si256(values.as_ptr().cast()), ramp);
                let high = _mm256_extracti128_si256::<1>(above);
                _mm_movemask_epi8(_mm_packs_epi16(_mm256_castsi256_si128(above), high)) as u16
            }
        }

        #[inline(always)]
        unsafe fn store_eight(self, out: *mut [i16; 8], mut value: impl FnMut(usize) -> i16) {
            // SAFETY: `self` proves AVX2, and the caller that `out` is writable.
            unsafe {
                let mut lanes = _mm_setzero_si128();
                macro_rules! insert {
                    ($($lane:literal)*) => {
                        $(lanes = _mm_insert_epi16::<$lane>(lanes, value($lane).into());)*
                    };
                }
                insert!(0 1 2 3 4 5 6 7);
                _mm_storeu_si128(out.cast(), lanes);
            }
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
    unsafe fn half<const SIGNED: bool>(bytes: *const u8, mask: i16) -> int16x8_t {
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
        fn stock_hashes<const SIGNED: bool>(
            self,
            bytes: &[u8; LANES + HASHED - 1],
            mask: i16,
        ) -> [i16; LANES] {
            // SAFETY: the second half's reads end with `bytes`, and two vectors are `LANES` lanes.
            unsafe {
                transmute([
                    half::<SIGNED>(bytes.as_ptr(), mask),
                    half::<SIGNED>(bytes.as_ptr().add(8), mask),
                ])
            }
        }

        #[inline(always)]
        fn above_ramp(self, values: &[i16; LANES], floor: i16) -> u16 {
            let mut mask = 0;
            for half in [0, 8] {
                // SAFETY: each array is two vectors.
                unsafe {
                    let lanes = vld1q_s16(RAMP.as_ptr().add(half));
                    let ramp = vaddq_s16(vdupq_n_s16(floor), lanes);
                    let above = vcgtq_s16(vld1q_s16(values.as_ptr().add(half)), ramp);
                    mask |= vaddvq_u16(vandq_u16(above, vshlq_u16(vdupq_n_u16(1), lanes)));
                }
            }
            mask
        }
    }
}
