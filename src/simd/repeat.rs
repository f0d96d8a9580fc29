//! The vector operations of the decoder: spotting long tags, and repeating a short period.

use super::BLOCK;
use super::{portable::Portable, reference::Reference};
use wide::u8x32;

/// The longest period that [`Repeat::repeat`] takes, and the bytes that it reads.
pub(crate) const SHORT_PERIOD: usize = 16;

/// What the decoder needs of a backend.
pub(crate) trait Repeat: Copy {
    /// A mask with bit `i` set where the low nibble of `bytes[i]` is 15.
    fn full_nibbles(self, bytes: &[u8; BLOCK]) -> u32;

    /// The first `period` bytes of `seed`, over and over. `period` is 1 to [`SHORT_PERIOD`].
    fn repeat(self, seed: &[u8; SHORT_PERIOD], period: usize) -> [u8; BLOCK];

    /// How many bits of `byte` are set.
    #[inline(always)]
    fn count_bits(self, byte: u8) -> usize {
        byte.count_ones() as usize
    }
}

/// For each lane, the byte of the seed that it repeats.
#[cfg(any(
    target_arch = "x86_64",
    all(target_arch = "aarch64", target_feature = "neon", target_endian = "little")
))]
#[inline(always)]
fn shuffle(period: usize) -> &'static [u8; BLOCK] {
    static SHUFFLES: [[u8; BLOCK]; SHORT_PERIOD] = {
        let mut table = [[0; BLOCK]; SHORT_PERIOD];
        let mut i = 0;
        while i < SHORT_PERIOD * BLOCK {
            let (row, lane) = (i / BLOCK, i % BLOCK);
            table[row][lane] = (lane % (row + 1)) as u8;
            i += 1;
        }
        table
    };
    &SHUFFLES[(period - 1) % SHORT_PERIOD]
}

#[cfg(target_arch = "x86_64")]
impl Repeat for super::avx2::Avx2 {
    #[inline(always)]
    fn full_nibbles(self, bytes: &[u8; BLOCK]) -> u32 {
        use core::arch::x86_64::*;
        // SAFETY: `self` proves AVX2, and the load is of the whole array.
        unsafe {
            let nibble = _mm256_set1_epi8(15);
            let low = _mm256_and_si256(_mm256_loadu_si256(bytes.as_ptr().cast()), nibble);
            _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, nibble)) as u32
        }
    }

    #[inline(always)]
    fn repeat(self, seed: &[u8; SHORT_PERIOD], period: usize) -> [u8; BLOCK] {
        use core::arch::x86_64::*;
        // SAFETY: `self` proves AVX2, each load is of a whole array, and any vector is 32 bytes.
        unsafe {
            let seed = _mm256_broadcastsi128_si256(_mm_loadu_si128(seed.as_ptr().cast()));
            let lanes = _mm256_loadu_si256(shuffle(period).as_ptr().cast());
            core::mem::transmute(_mm256_shuffle_epi8(seed, lanes))
        }
    }
}

#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
impl Repeat for super::neon::Neon {
    #[inline(always)]
    fn full_nibbles(self, bytes: &[u8; BLOCK]) -> u32 {
        use super::Simd;
        let low = (u8x32::from_array(*bytes) & u8x32::splat(15)).to_array();
        // SAFETY: both arrays are a block long.
        unsafe { self.equal_mask(low.as_ptr(), [15; BLOCK].as_ptr()) }
    }

    #[inline(always)]
    fn repeat(self, seed: &[u8; SHORT_PERIOD], period: usize) -> [u8; BLOCK] {
        use core::arch::aarch64::*;
        // SAFETY: each load is of a whole array, and any two vectors are 32 bytes.
        unsafe {
            let (seed, lanes) = (vld1q_u8(seed.as_ptr()), vld1q_u8_x2(shuffle(period).as_ptr()));
            core::mem::transmute([vqtbl1q_u8(seed, lanes.0), vqtbl1q_u8(seed, lanes.1)])
        }
    }
}

impl Repeat for Portable {
    #[inline(always)]
    fn full_nibbles(self, bytes: &[u8; BLOCK]) -> u32 {
        let nibble = u8x32::splat(15);
        (u8x32::from_array(*bytes) & nibble).simd_eq(nibble).to_bitmask()
    }

    /// SSE2 has no byte shuffle, so this lays the seed over itself, a period further each time.
    #[inline(always)]
    fn repeat(self, seed: &[u8; SHORT_PERIOD], period: usize) -> [u8; BLOCK] {
        if period == 1 {
            return [seed[0]; BLOCK];
        }
        let mut tiled = [0; BLOCK + SHORT_PERIOD];
        let mut at = 0;
        while at < BLOCK {
            tiled[at..at + SHORT_PERIOD].copy_from_slice(seed);
            at += period % (2 * SHORT_PERIOD);
        }
        core::array::from_fn(|i| tiled[i])
    }

    /// Nor has it a population count, and the next group's address waits for this.
    #[inline(always)]
    fn count_bits(self, byte: u8) -> usize {
        static COUNTS: [u8; 256] = {
            let mut table = [0; 256];
            let mut byte = 0;
            while byte < table.len() {
                table[byte] = byte.count_ones() as u8;
                byte += 1;
            }
            table
        };
        COUNTS[usize::from(byte)].into()
    }
}

impl Repeat for Reference {
    #[inline(always)]
    fn full_nibbles(self, bytes: &[u8; BLOCK]) -> u32 {
        (0..BLOCK).fold(0, |mask, i| mask | u32::from(bytes[i] & 15 == 15) << i)
    }

    #[inline(always)]
    fn repeat(self, seed: &[u8; SHORT_PERIOD], period: usize) -> [u8; BLOCK] {
        core::array::from_fn(|i| seed[i % period.clamp(1, SHORT_PERIOD) % SHORT_PERIOD])
    }
}
