//! The backend on `wide`, which uses the vectors that the build's target guarantees.

use super::LANE_BITS;
use crate::format::MAX_OFFSET;
use crate::simd::*;
use wide::bytemuck::cast;
use wide::{i8x16, i16x8, i16x16, i32x8, u8x16, u8x32, u32x4};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Portable;

impl Portable {
    #[inline]
    pub fn detect() -> Option<Self> {
        Some(Self)
    }
}

impl Simd for Portable {
    /// SSE2 has no byte shuffle.
    const SHUFFLES: bool = false;

    #[inline(always)]
    unsafe fn equal_mask(self, a: *const u8, b: *const u8) -> u32 {
        // SAFETY: the caller promises that both blocks are readable.
        let (a, b) = unsafe { (*a.cast::<[u8; BLOCK]>(), *b.cast::<[u8; BLOCK]>()) };
        u8x32::from_array(a).simd_eq(u8x32::from_array(b)).to_bitmask()
    }

    #[inline(always)]
    fn stamps(self, src: &[u8; STAMP_READ], multiplier: u32, position: u32) -> [u32; BLOCK] {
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
    fn links(self, new: &[u32; BLOCK], old: &[u32; BLOCK], first: u16) -> ([u16; BLOCK], u32) {
        let (new, old): ([i32x8; 4], [i32x8; 4]) = (cast(*new), cast(*old));
        let (mut offsets, mut near, mut mask) = ([i16x8::splat(0); 4], [i16x8::splat(0); 4], 0);
        for i in 0..4 {
            let difference = new[i] - old[i];
            offsets[i] = i16x8::from_i32x8_saturate(difference & i32x8::splat(MAX_OFFSET as i32));
            near[i] = offsets[i] & offsets[i].simd_eq(i16x8::from_i32x8_saturate(difference));
        }
        for (i, half) in cast::<_, [i16x16; 2]>(near).into_iter().enumerate() {
            mask |=
                i8x16::from_i16x16_saturate(half).simd_gt(i8x16::splat(0)).to_bitmask() << (16 * i);
        }
        let [low, high]: [i16x16; 2] = cast(offsets);
        let slots = i16x16::splat(first as i16) + i16x16::from(RAMP);
        (cast([slots - low, slots + i16x16::splat(LANES as i16) - high]), mask)
    }

    #[inline(always)]
    fn stock_hashes<const SIGNED: bool>(
        self,
        src: &[u8; LANES + STOCK_KEY - 1],
        mask: i16,
    ) -> [i16; LANES] {
        let first: i16x16 = chars::<SIGNED, 0>(src) << 6 ^ chars::<SIGNED, 1>(src) << 4;
        let last: i16x16 = chars::<SIGNED, 2>(src) << 2 ^ chars::<SIGNED, 3>(src);
        ((first ^ last) & i16x16::splat(mask)).to_array()
    }

    #[inline(always)]
    fn above_ramp(self, values: &[i16; LANES], floor: i16) -> u16 {
        let ramp = i16x16::splat(floor) + i16x16::from(RAMP);
        i16x16::from(*values).simd_gt(ramp).to_bitmask() as u16
    }

    #[inline(always)]
    fn full_nibbles(self, bytes: &[u8; BLOCK]) -> u32 {
        let nibble = u8x32::splat(15);
        (u8x32::from_array(*bytes) & nibble).simd_eq(nibble).to_bitmask()
    }

    /// SSE2 has no byte shuffle, so this lays the seed over itself, a period further each time.
    #[inline(always)]
    fn tile(self, seed: &[u8; SHORT_PERIOD], period: usize) -> [u8; BLOCK] {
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

    /// SSE2 has no population count either, and a table is quicker than arithmetic.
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

impl Lanes for Portable {
    #[inline(always)]
    fn apply(self, op: Op, a: Block, b: Block) -> Block {
        let half = |a: u8x16, b: u8x16| match op {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Min => a.min(b),
            Op::Max => a.max(b),
            Op::Equal => a.simd_eq(b),
            Op::ZipLow => a.interleave_low(b),
            Op::ZipHigh => a.interleave_high(b),
        };
        let (a, b): ([u8x16; 2], [u8x16; 2]) = (cast(a), cast(b));
        cast([half(a[0], b[0]), half(a[1], b[1])])
    }

    #[inline(always)]
    fn bits_at(self, block: Block, bit: u32) -> u32 {
        cast::<_, u8x32>(cast::<_, i16x16>(block) << (7 - bit)).to_bitmask()
    }

    #[inline(always)]
    fn spread_bits(self, mask: u32) -> Block {
        let bytes: u8x16 = cast([mask.to_le_bytes(); 4]);
        let twice = bytes.interleave_low(bytes);
        let four = twice.interleave_low(twice);
        let eight: u8x32 = cast([four.interleave_low(four), four.interleave_high(four)]);
        let bits: u8x32 = cast(LANE_BITS);
        (eight & bits).simd_eq(bits).to_array()
    }

    #[inline(always)]
    fn least(self, block: Block) -> u8 {
        u8x32::from_array(block).reduce_min()
    }
}

/// The bytes from `src[SKIP]` on, as C `char`s that are `SIGNED` or not.
#[inline(always)]
fn chars<const SIGNED: bool, const SKIP: usize>(src: &[u8; LANES + STOCK_KEY - 1]) -> i16x16 {
    let lanes = i16x16::from(u8x16::from_array(core::array::from_fn(|i| src[SKIP + i])));
    if SIGNED { (lanes << 8) >> 8 } else { lanes }
}
