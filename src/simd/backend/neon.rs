//! The 64-bit Arm backend. The module is built only where NEON is part of the target.

use super::{portable::Portable, tile_shuffle};
use crate::format::{GROUP_ITEMS, MAX_OFFSET, MIN_MATCH};
use crate::simd::*;
use core::arch::aarch64::*;
use core::mem::transmute;
use wide::{i16x8, u8x16};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Neon;

impl Neon {
    #[inline]
    pub fn detect() -> Option<Self> {
        Some(Self)
    }
}

/// One bit for each of 32 lanes that are all ones or all zeros. NEON has no such instruction, so
/// each lane keeps its own bit and neighbours are added up.
#[inline(always)]
fn movemask(low: uint8x16_t, high: uint8x16_t) -> u32 {
    // SAFETY: the target has NEON.
    unsafe {
        let bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
        let pairs = vpaddq_u8(vandq_u8(low, bits), vandq_u8(high, bits));
        let quads = vpaddq_u8(pairs, pairs);
        vgetq_lane_u32::<0>(vreinterpretq_u32_u8(vpaddq_u8(quads, quads)))
    }
}

impl Simd for Neon {
    #[inline(always)]
    unsafe fn equal_mask(self, a: *const u8, b: *const u8) -> u32 {
        // SAFETY: the caller promises that both blocks are readable.
        unsafe {
            let low = vceqq_u8(vld1q_u8(a), vld1q_u8(b));
            movemask(low, vceqq_u8(vld1q_u8(a.add(16)), vld1q_u8(b.add(16))))
        }
    }

    #[inline(always)]
    fn stamps(self, src: &[u8; STAMP_READ], multiplier: u32, position: u32) -> [u32; BLOCK] {
        let src = src.as_ptr();
        // SAFETY: the last load ends at `28 + 8`, within `STAMP_READ`.
        unsafe {
            let lanes = vld1q_u32([0, 1, 2, 3].as_ptr());
            let spread =
                vreinterpretq_u8_u32(vmlaq_n_u32(vdupq_n_u32(0x0302_0100), lanes, 0x0101_0101));
            let mut positions = vaddq_u32(lanes, vdupq_n_u32(position));
            let mut stamps = [vdupq_n_u32(0); BLOCK / 4];
            for (i, stamp) in stamps.iter_mut().enumerate() {
                let bytes = vcombine_u8(vld1_u8(src.add(4 * i)), vdup_n_u8(0));
                let hashes =
                    vmulq_n_u32(vreinterpretq_u32_u8(vqtbl1q_u8(bytes, spread)), multiplier);
                *stamp = vaddq_u32(vbicq_u32(hashes, vdupq_n_u32(MAX_OFFSET as u32)), positions);
                positions = vaddq_u32(positions, vdupq_n_u32(4));
            }
            transmute(stamps)
        }
    }

    #[inline(always)]
    fn links(self, new: &[u32; BLOCK], old: &[u32; BLOCK], first: u16) -> ([u16; BLOCK], u32) {
        // SAFETY: the arrays and the vectors have one size, and any bits are valid for both.
        unsafe {
            let new: [uint32x4_t; 8] = transmute(*new);
            let old: [uint32x4_t; 8] = transmute(*old);
            let mut slots = vaddq_u16(vdupq_n_u16(first), vld1q_u16(RAMP.as_ptr().cast()));
            let (mut links, mut found) = ([slots; 4], [vdup_n_u8(0); 4]);
            for i in 0..4 {
                let low = vsubq_u32(new[2 * i], old[2 * i]);
                let high = vsubq_u32(new[2 * i + 1], old[2 * i + 1]);
                let offsets =
                    vandq_u16(vmovn_high_u32(vmovn_u32(low), high), vdupq_n_u16(MAX_OFFSET as u16));
                (links[i], slots) = (vsubq_u16(slots, offsets), vaddq_u16(slots, vdupq_n_u16(8)));
                // This narrowing saturates, so a large difference stays large.
                let is_near = vceqq_u16(offsets, vqmovn_high_u32(vqmovn_u32(low), high));
                found[i] = vmovn_u16(vtstq_u16(offsets, is_near));
            }
            let mask = movemask(vcombine_u8(found[0], found[1]), vcombine_u8(found[2], found[3]));
            (transmute::<[uint16x8_t; 4], [u16; BLOCK]>(links), mask)
        }
    }

    #[inline(always)]
    fn stock_hashes<const SIGNED: bool>(
        self,
        src: &[u8; LANES + STOCK_KEY - 1],
        mask: i16,
    ) -> [i16; LANES] {
        // SAFETY: the second half's last load ends with `src`, and two vectors are `LANES` lanes.
        unsafe {
            let mut hashes = [vdupq_n_s16(0); 2];
            for (half, hash) in hashes.iter_mut().enumerate() {
                for skip in 0..STOCK_KEY {
                    let bytes = vld1_u8(src.as_ptr().add(8 * half + skip));
                    let signed = vmovl_s8(vreinterpret_s8_u8(bytes));
                    let chars =
                        if SIGNED { signed } else { vreinterpretq_s16_u16(vmovl_u8(bytes)) };
                    *hash = veorq_s16(vshlq_n_s16::<2>(*hash), chars);
                }
                *hash = vandq_s16(*hash, vdupq_n_s16(mask));
            }
            transmute(hashes)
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

    #[inline(always)]
    fn full_nibbles(self, bytes: &[u8; BLOCK]) -> u32 {
        // SAFETY: the load is of the whole array.
        unsafe {
            let (bytes, nibble) = (vld1q_u8_x2(bytes.as_ptr()), vdupq_n_u8(15));
            let low = vceqq_u8(vandq_u8(bytes.0, nibble), nibble);
            movemask(low, vceqq_u8(vandq_u8(bytes.1, nibble), nibble))
        }
    }

    #[inline(always)]
    fn read_tags(self, items: &[u8; BLOCK], starts: i16x8) -> [Tag; GROUP_ITEMS] {
        // SAFETY: the load is of the whole array, and any bits are valid for vectors and tags.
        unsafe {
            let items = vld1q_u8_x2(items.as_ptr());
            let starts = vmovn_u16(transmute::<i16x8, uint16x8_t>(starts));
            let byte = |i| vmovl_u8(vqtbl2_u8(items, vadd_u8(starts, vdup_n_u8(i))));
            let (first, nibble) = (byte(0), vdupq_n_u16(15));
            let offsets = vsliq_n_u16::<8>(byte(1), vshrq_n_u16::<4>(first));
            let short = vandq_u16(first, nibble);
            let extra = vandq_u16(byte(2), vceqq_u16(short, nibble));
            let lens = vaddq_u16(vaddq_u16(short, vdupq_n_u16(MIN_MATCH as u16)), extra);
            transmute(vzipq_u16(offsets, lens))
        }
    }

    #[inline(always)]
    fn pick(self, halves: [u8x16; 2], skip: usize, lanes: u8x16) -> u8x16 {
        // SAFETY: the two kinds of vector have one size, and any bits are valid for both.
        unsafe {
            let [low, high, lanes]: [uint8x16_t; 3] = transmute([halves[0], halves[1], lanes]);
            transmute(vqtbl2q_u8(uint8x16x2_t(low, high), vaddq_u8(lanes, vdupq_n_u8(skip as u8))))
        }
    }

    #[inline(always)]
    fn tile(self, seed: &[u8; SHORT_PERIOD], period: usize) -> [u8; BLOCK] {
        // SAFETY: each load is of a whole array, and any two vectors are 32 valid bytes.
        unsafe {
            let (seed, lanes) =
                (vld1q_u8(seed.as_ptr()), vld1q_u8_x2(tile_shuffle(period).as_ptr()));
            transmute([vqtbl1q_u8(seed, lanes.0), vqtbl1q_u8(seed, lanes.1)])
        }
    }
}

impl Lanes for Neon {
    #[inline(always)]
    fn apply(self, op: Op, a: Block, b: Block) -> Block {
        Portable.apply(op, a, b)
    }

    #[inline(always)]
    fn bits_at(self, block: Block, bit: u32) -> u32 {
        // SAFETY: the target has NEON, and any bytes are a vector.
        unsafe {
            let [low, high]: [uint8x16_t; 2] = transmute(block);
            let bit = vdupq_n_u8(1 << bit);
            movemask(vtstq_u8(low, bit), vtstq_u8(high, bit))
        }
    }

    #[inline(always)]
    fn spread_bits(self, mask: u32) -> Block {
        Portable.spread_bits(mask)
    }

    #[inline(always)]
    fn look_up(self, table: &[u8; HALF], keys: Block) -> Block {
        // SAFETY: the target has NEON, and any bytes are a vector.
        unsafe {
            let table = vld1q_u8(table.as_ptr());
            let [low, high]: [uint8x16_t; 2] = transmute(keys);
            transmute([vqtbl1q_u8(table, low), vqtbl1q_u8(table, high)])
        }
    }

    #[inline(always)]
    fn running_sums(self, block: Block) -> Block {
        // SAFETY: the target has NEON, and any bytes are a vector.
        unsafe {
            let mut halves: [uint8x16_t; 2] = transmute(block);
            let zero = vdupq_n_u8(0);
            for sums in &mut halves {
                *sums = vaddq_u8(*sums, vextq_u8::<15>(zero, *sums));
                *sums = vaddq_u8(*sums, vextq_u8::<14>(zero, *sums));
                *sums = vaddq_u8(*sums, vextq_u8::<12>(zero, *sums));
                *sums = vaddq_u8(*sums, vextq_u8::<8>(zero, *sums));
            }
            transmute([halves[0], vaddq_u8(halves[1], vdupq_laneq_u8::<15>(halves[0]))])
        }
    }

    #[inline(always)]
    fn least(self, block: Block) -> u8 {
        Portable.least(block)
    }
}
