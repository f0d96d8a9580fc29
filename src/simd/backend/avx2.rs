//! The x86-64 backend: AVX2, with the bit instructions that every AVX2 CPU came with.

use super::{LANE_BITS, tile_shuffle};
use crate::format::{GROUP_ITEMS, MAX_OFFSET, MIN_MATCH};
use crate::hint::opaque;
use crate::simd::*;
use core::arch::x86_64::*;
use core::mem::{MaybeUninit, transmute};
use wide::bytemuck::cast;
use wide::{i16x8, u8x16};

cpufeatures::new!(cpu, "avx2", "bmi1", "bmi2", "lzcnt", "popcnt");

/// Only [`Avx2::detect`] makes one, so every intrinsic below runs on a CPU that has it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Avx2(());

impl Avx2 {
    #[inline]
    pub fn detect() -> Option<Self> {
        cpu::get().then_some(Self(()))
    }
}

impl Simd for Avx2 {
    /// Two functions deep, because `#[inline(never)]` does not keep a `#[target_feature]` function
    /// out of a caller that has the same features. The outer one has none, so nothing can merge.
    #[inline(never)]
    fn call<T>(self, body: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn enter<T>(body: impl FnOnce() -> T) -> T {
            body()
        }
        // SAFETY: `self` proves that the CPU has these features.
        unsafe { enter(body) }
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
    fn stamps(self, src: &[u8; STAMP_READ], multiplier: u32, position: u32) -> [u32; BLOCK] {
        let src = src.as_ptr();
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
    fn store_four(self, out: &mut MaybeUninit<Quad>, mut value: impl FnMut(usize) -> u32) {
        // SAFETY: a `Quad` has a vector's size and alignment.
        unsafe {
            let mut lanes = _mm_cvtsi32_si128(value(0) as i32);
            lanes = _mm_insert_epi32::<1>(lanes, value(1) as i32);
            lanes = _mm_insert_epi32::<2>(lanes, value(2) as i32);
            lanes = _mm_insert_epi32::<3>(lanes, value(3) as i32);
            out.as_mut_ptr().cast::<__m128i>().write_volatile(lanes);
        }
    }

    #[inline(always)]
    fn links(self, new: &[u32; BLOCK], old: &[u32; BLOCK], first: u16) -> ([u16; BLOCK], u32) {
        let (new, old): ([__m256i; 4], [__m256i; 4]) = (cast(*new), cast(*old));
        // SAFETY: `self` proves that the CPU has these instructions.
        unsafe {
            let (zero, bits) = (_mm256_setzero_si256(), _mm256_set1_epi32(MAX_OFFSET as i32));
            let mut slots = _mm256_add_epi16(_mm256_set1_epi16(first as i16), cast(RAMP));
            let (mut links, mut near) = ([zero; 2], [zero; 2]);
            for i in 0..2 {
                let low = _mm256_sub_epi32(new[2 * i], old[2 * i]);
                let high = _mm256_sub_epi32(new[2 * i + 1], old[2 * i + 1]);
                let offsets =
                    _mm256_packs_epi32(_mm256_and_si256(low, bits), _mm256_and_si256(high, bits));
                links[i] = _mm256_sub_epi16(slots, _mm256_permute4x64_epi64::<0xd8>(offsets));
                slots = _mm256_add_epi16(slots, _mm256_set1_epi16(LANES as i16));
                // Packing saturates, so a large difference stays large.
                let is_near = _mm256_cmpeq_epi16(offsets, _mm256_packs_epi32(low, high));
                near[i] = _mm256_and_si256(offsets, is_near);
            }
            let order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
            let bytes = _mm256_permutevar8x32_epi32(_mm256_packs_epi16(near[0], near[1]), order);
            let mask = _mm256_movemask_epi8(_mm256_cmpgt_epi8(bytes, zero));
            (cast(links), mask as u32)
        }
    }

    #[inline(always)]
    unsafe fn store_eight(self, out: *mut [i16; 8], mut value: impl FnMut(usize) -> i16) {
        // SAFETY: the caller promises that `out` is writable.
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

    #[inline(always)]
    fn stock_hashes<const SIGNED: bool>(
        self,
        src: &[u8; LANES + STOCK_KEY - 1],
        mask: i16,
    ) -> [i16; LANES] {
        // SAFETY: the last load ends with `src`.
        unsafe {
            let mut hash = _mm256_setzero_si256();
            for skip in 0..STOCK_KEY {
                let bytes = _mm_loadu_si128(src.as_ptr().add(skip).cast());
                let chars =
                    if SIGNED { _mm256_cvtepi8_epi16(bytes) } else { _mm256_cvtepu8_epi16(bytes) };
                hash = _mm256_xor_si256(_mm256_slli_epi16::<2>(hash), chars);
            }
            transmute(_mm256_and_si256(hash, _mm256_set1_epi16(mask)))
        }
    }

    #[inline(always)]
    fn above_ramp(self, values: &[i16; LANES], floor: i16) -> u16 {
        // SAFETY: each array is one vector.
        unsafe {
            let lanes = _mm256_loadu_si256(RAMP.as_ptr().cast());
            let ramp = _mm256_add_epi16(_mm256_set1_epi16(floor), lanes);
            let above = _mm256_cmpgt_epi16(_mm256_loadu_si256(values.as_ptr().cast()), ramp);
            let high = _mm256_extracti128_si256::<1>(above);
            _mm_movemask_epi8(_mm_packs_epi16(_mm256_castsi256_si128(above), high)) as u16
        }
    }

    #[inline(always)]
    fn full_nibbles(self, bytes: &[u8; BLOCK]) -> u32 {
        // SAFETY: the load is of the whole array.
        unsafe {
            let nibble = _mm256_set1_epi8(15);
            let low = _mm256_and_si256(_mm256_loadu_si256(bytes.as_ptr().cast()), nibble);
            _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, nibble)) as u32
        }
    }

    #[inline(always)]
    fn read_tags(self, items: &[u8; BLOCK], starts: i16x8) -> [Tag; GROUP_ITEMS] {
        // Each tag becomes four bytes: its second and first for the offset, and its third and first
        // for the length. The last four tags are read from byte 8 on, and a shuffle takes indices
        // modulo 16.
        const ORDER: [[u8; 4]; 8] = {
            let (low, high) = ([1, 0, 2, 0], [9, 8, 10, 8]);
            [low, low, low, low, high, high, high, high]
        };
        const SPREAD: [[u8; 4]; 8] =
            [[0; 4], [2; 4], [4; 4], [6; 4], [8; 4], [10; 4], [12; 4], [14; 4]];
        // SAFETY: every load is within its array, and any bits are valid for vectors and tags.
        unsafe {
            let each = |bytes: [u8; 4]| _mm256_set1_epi32(i32::from_le_bytes(bytes));
            // Without `opaque`, the compiler makes the second load into several shuffles.
            let items =
                _mm256_loadu2_m128i(opaque(items.as_ptr()).add(8).cast(), items.as_ptr().cast());
            let starts = _mm256_broadcastsi128_si256(transmute::<i16x8, __m128i>(starts));
            let starts = _mm256_shuffle_epi8(starts, _mm256_loadu_si256(SPREAD.as_ptr().cast()));
            let lanes = _mm256_add_epi8(starts, _mm256_loadu_si256(ORDER.as_ptr().cast()));
            let bytes = _mm256_shuffle_epi8(items, lanes);
            let fields = _mm256_and_si256(bytes, each([0xff, 0xf0, 0xff, 0x0f]));
            let long = _mm256_cmpgt_epi16(fields, each([0, 0, 0xff, 0x0e]));
            let used = _mm256_and_si256(fields, _mm256_or_si256(long, each([0xff, 0xff, 0, 0xff])));
            let sums = _mm256_maddubs_epi16(used, each([1, 16, 1, 1]));
            transmute(_mm256_add_epi16(sums, each([0, 0, MIN_MATCH as u8, 0])))
        }
    }

    #[inline(always)]
    fn pick(self, halves: [u8x16; 2], skip: usize, lanes: u8x16) -> u8x16 {
        // A shuffle gives 0 for a lane whose top bit is set. With 0x70 added, that bit tells which
        // half a lane is in.
        static SKIPS: [u8x16; BLOCK] = {
            let (mut table, mut skip) = ([u8x16::ZERO; BLOCK], 0);
            while skip < BLOCK {
                table[skip] = u8x16::from_array([0x70 + skip as u8; 16]);
                skip += 1;
            }
            table
        };
        // SAFETY: the two kinds of vector have one size, and any bits are valid for both.
        unsafe {
            let [low, high, lanes]: [__m128i; 3] =
                transmute([halves[0], halves[1], lanes + SKIPS[skip % BLOCK]]);
            let high = _mm_shuffle_epi8(high, _mm_xor_si128(lanes, _mm_set1_epi8(i8::MIN)));
            transmute(_mm_or_si128(_mm_shuffle_epi8(low, lanes), high))
        }
    }

    #[inline(always)]
    fn tile(self, seed: &[u8; SHORT_PERIOD], period: usize) -> [u8; BLOCK] {
        // SAFETY: each load is of a whole array, and any vector is 32 valid bytes.
        unsafe {
            let seed = _mm256_broadcastsi128_si256(_mm_loadu_si128(seed.as_ptr().cast()));
            let lanes = _mm256_loadu_si256(tile_shuffle(period).as_ptr().cast());
            transmute(_mm256_shuffle_epi8(seed, lanes))
        }
    }
}

impl Lanes for Avx2 {
    #[inline(always)]
    fn apply(self, op: Op, a: Block, b: Block) -> Block {
        let (a, b) = (cast(a), cast(b));
        // SAFETY: `self` proves that the CPU has these instructions.
        cast(unsafe {
            match op {
                Op::Add => _mm256_add_epi8(a, b),
                Op::Sub => _mm256_sub_epi8(a, b),
                Op::And => _mm256_and_si256(a, b),
                Op::Or => _mm256_or_si256(a, b),
                Op::Xor => _mm256_xor_si256(a, b),
                Op::Min => _mm256_min_epu8(a, b),
                Op::Max => _mm256_max_epu8(a, b),
                Op::Equal => _mm256_cmpeq_epi8(a, b),
                Op::ZipLow => _mm256_unpacklo_epi8(a, b),
                Op::ZipHigh => _mm256_unpackhi_epi8(a, b),
            }
        })
    }

    #[inline(always)]
    fn splat(self, byte: u8) -> Block {
        // SAFETY: `self` proves that the CPU has this instruction.
        cast(unsafe { _mm256_set1_epi8(byte as i8) })
    }

    #[inline(always)]
    fn join(self, low: &[u8; HALF], high: &[u8; HALF]) -> Block {
        // SAFETY: `self` proves that the CPU has this instruction.
        cast(unsafe { _mm256_set_m128i(cast(*high), cast(*low)) })
    }

    #[inline(always)]
    fn bits_at(self, block: Block, bit: u32) -> u32 {
        // SAFETY: `self` proves that the CPU has these instructions.
        unsafe {
            let shifted = _mm256_sll_epi16(cast(block), _mm_cvtsi32_si128(7 - bit as i32));
            _mm256_movemask_epi8(shifted) as u32
        }
    }

    #[inline(always)]
    fn spread_bits(self, mask: u32) -> Block {
        // SAFETY: `self` proves that the CPU has these instructions.
        cast(unsafe {
            let bytes = cast([[0u8; 8], [1; 8], [2; 8], [3; 8]]);
            let bytes = _mm256_shuffle_epi8(_mm256_set1_epi32(mask as i32), bytes);
            _mm256_cmpeq_epi8(_mm256_and_si256(bytes, cast(LANE_BITS)), cast(LANE_BITS))
        })
    }

    #[inline(always)]
    fn look_up(self, table: &[u8; HALF], keys: Block) -> Block {
        // SAFETY: `self` proves that the CPU has these instructions.
        cast(unsafe { _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(cast(*table)), cast(keys)) })
    }

    #[inline(always)]
    fn running_sums(self, block: Block) -> Block {
        // SAFETY: `self` proves that the CPU has these instructions.
        cast(unsafe {
            let mut sums: __m256i = cast(block);
            sums = _mm256_add_epi8(sums, _mm256_slli_si256::<1>(sums));
            sums = _mm256_add_epi8(sums, _mm256_slli_si256::<2>(sums));
            sums = _mm256_add_epi8(sums, _mm256_slli_si256::<4>(sums));
            sums = _mm256_add_epi8(sums, _mm256_slli_si256::<8>(sums));
            let totals = _mm256_shuffle_epi8(sums, _mm256_set1_epi8(15));
            // Zeros, and then the first half's total.
            _mm256_add_epi8(sums, _mm256_permute2x128_si256::<0x08>(totals, totals))
        })
    }

    #[inline(always)]
    fn splat_last(self, block: Block) -> Block {
        // SAFETY: `self` proves that the CPU has these instructions.
        cast(unsafe {
            let lasts = _mm256_shuffle_epi8(cast(block), _mm256_set1_epi8(15));
            _mm256_permute2x128_si256::<0x11>(lasts, lasts)
        })
    }

    #[inline(always)]
    fn least(self, block: Block) -> u8 {
        // SAFETY: `self` proves that the CPU has these instructions.
        unsafe {
            let block: __m256i = cast(block);
            let high = _mm256_extracti128_si256::<1>(block);
            let bytes = _mm_min_epu8(_mm256_castsi256_si128(block), high);
            let words = _mm_min_epu8(bytes, _mm_srli_epi16::<8>(bytes));
            _mm_cvtsi128_si32(_mm_minpos_epu16(words)) as u8
        }
    }
}
