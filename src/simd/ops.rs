//! The vector operations. The body of each is its definition, which a backend may replace.

use super::Lanes;
use crate::format::{GROUP_ITEMS, LONG_MATCH, MAX_OFFSET, MIN_MATCH};
use core::mem::MaybeUninit;
use wide::{i16x8, u8x16};

/// The bytes, or positions, that most operations cover.
pub(crate) const BLOCK: usize = 32;
/// The bytes that [`Simd::stamps`] may read.
pub(crate) const STAMP_READ: usize = BLOCK + 8;
/// The longest period that [`Simd::tile`] takes.
pub(crate) const SHORT_PERIOD: usize = 16;
/// The positions that the operations on 16-bit values cover.
pub(crate) const LANES: usize = 16;
/// Each of those lanes' index.
pub(crate) const RAMP: [i16; LANES] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
/// The bytes that PostgreSQL's hash covers.
pub(crate) const STOCK_KEY: usize = 4;

/// Four words, aligned for one vector store.
#[repr(C, align(16))]
pub(crate) struct Quad(pub [u32; 4]);

/// A match, as a tag gives it. The offset is not checked yet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Tag {
    pub offset: u16,
    pub len: u16,
}

impl Tag {
    /// The tag that starts these bytes.
    #[inline(always)]
    pub fn read(bytes: [u8; 4]) -> Tag {
        let word = u32::from_le_bytes(bytes);
        let len = (word & 15) + MIN_MATCH as u32;
        let extra = if len == LONG_MATCH as u32 { word >> 16 & 0xff } else { 0 };
        Tag { offset: (word << 4 & 0xf00 | word >> 8 & 0xff) as u16, len: (len + extra) as u16 }
    }
}

/// A byte as a C `char` that is `SIGNED` or not.
#[inline(always)]
pub(crate) const fn as_char<const SIGNED: bool>(byte: u8) -> i16 {
    if SIGNED { byte as i8 as i16 } else { byte as i16 }
}

/// A set of vector instructions. Holding a value proves that the CPU has them.
pub(crate) trait Simd: Lanes {
    /// Whether [`Self::read_tags`] and [`Self::pick`] are worth calling, which takes a byte
    /// shuffle. A caller may choose its method by this, but never its result.
    const SHUFFLES: bool = true;

    /// Calls `body` out of line, with these instructions enabled. [`outlined`](super::outlined) is
    /// the way to use it.
    #[inline(never)]
    fn call<T>(self, body: impl FnOnce() -> T) -> T {
        body()
    }

    /// A mask with bit `i` set where `a[i] == b[i]`.
    ///
    /// # Safety
    ///
    /// A block is readable at `a` and at `b`.
    #[inline(always)]
    unsafe fn equal_mask(self, a: *const u8, b: *const u8) -> u32 {
        // SAFETY: the caller's promise.
        let (a, b) = unsafe { (&*a.cast::<[u8; BLOCK]>(), &*b.cast::<[u8; BLOCK]>()) };
        (0..BLOCK).fold(0, |mask, i| mask | u32::from(a[i] == b[i]) << i)
    }

    /// How many leading bytes of two blocks agree.
    ///
    /// # Safety
    ///
    /// A block is readable at `a` and at `b`.
    #[inline(always)]
    unsafe fn common_prefix(self, a: *const u8, b: *const u8) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.equal_mask(a, b) }.trailing_ones() as usize
    }

    /// The *stamp* of each of a block of positions, from `position` on: the hash of the four bytes
    /// there, with its low 12 bits cleared, plus the position. Where two stamps differ by a valid
    /// offset, their positions do too, and their bytes very likely agree.
    #[inline(always)]
    fn stamps(self, src: &[u8; STAMP_READ], multiplier: u32, position: u32) -> [u32; BLOCK] {
        let mut word = u32::from_le_bytes([0, src[0], src[1], src[2]]);
        let mut stamps = [0; BLOCK];
        for (i, stamp) in stamps.iter_mut().enumerate() {
            word = word >> 8 | u32::from(src[i + 3]) << 24;
            let hash = word.wrapping_mul(multiplier) & !(MAX_OFFSET as u32);
            *stamp = hash.wrapping_add(position + i as u32);
        }
        stamps
    }

    /// Links the block of slots from `first` on, whose stamps `new` displaced `old`. Returns each
    /// slot less the low 12 bits of its stamps' difference, and a mask of the differences that a
    /// tag can hold as an offset.
    #[inline(always)]
    fn links(self, new: &[u32; BLOCK], old: &[u32; BLOCK], first: u16) -> ([u16; BLOCK], u32) {
        let (mut links, mut mask) = ([0; BLOCK], 0);
        for i in 0..BLOCK {
            let difference = new[i].wrapping_sub(old[i]);
            let offset = (difference & MAX_OFFSET as u32) as u16;
            links[i] = first.wrapping_add(i as u16).wrapping_sub(offset);
            mask |= u32::from((1..=MAX_OFFSET as u32).contains(&difference)) << i;
        }
        (links, mask)
    }

    /// Calls `value` for each of four lanes in order, and writes the results to `out`. They go in
    /// wide stores, because the number of stores limits how fast a table is updated.
    #[inline(always)]
    fn store_four(self, out: &mut MaybeUninit<Quad>, mut value: impl FnMut(usize) -> u32) {
        for half in 0..2 {
            let word = join_lanes::<2>(|lane| value(2 * half + lane));
            // SAFETY: a `Quad` is two aligned words. Volatile keeps the store in one piece.
            unsafe { out.as_mut_ptr().cast::<u64>().add(half).write_volatile(word) };
        }
    }

    /// [`Self::store_four`] for eight narrower lanes. No lane is written before its call, so
    /// `value` may read what it replaces.
    ///
    /// # Safety
    ///
    /// `out` is writable. It needs no alignment.
    #[inline(always)]
    unsafe fn store_eight(self, out: *mut [i16; 8], mut value: impl FnMut(usize) -> i16) {
        for half in 0..2 {
            let word = join_lanes::<4>(|lane| (value(4 * half + lane) as u16).into());
            // SAFETY: the caller's promise.
            unsafe { out.cast::<u64>().add(half).write_unaligned(word) };
        }
    }

    /// PostgreSQL's hash at each of [`LANES`] positions, under `mask`, where C's `char` is `SIGNED`
    /// or not.
    #[inline(always)]
    fn stock_hashes<const SIGNED: bool>(
        self,
        src: &[u8; LANES + STOCK_KEY - 1],
        mask: i16,
    ) -> [i16; LANES] {
        let mix = |hash: i16, &byte: &u8| hash << 2 ^ as_char::<SIGNED>(byte);
        core::array::from_fn(|lane| src.iter().skip(lane).take(STOCK_KEY).fold(0, mix) & mask)
    }

    /// A mask with bit `i` set where `values[i] > floor + i`.
    #[inline(always)]
    fn above_ramp(self, values: &[i16; LANES], floor: i16) -> u16 {
        (0..LANES).fold(0, |mask, i| mask | u16::from(values[i] > floor.wrapping_add(RAMP[i])) << i)
    }

    /// A mask with bit `i` set where the low nibble of `bytes[i]` is 15, as in a long tag.
    #[inline(always)]
    fn full_nibbles(self, bytes: &[u8; BLOCK]) -> u32 {
        (0..BLOCK).fold(0, |mask, i| mask | u32::from(bytes[i] & 15 == 15) << i)
    }

    /// The tags at `starts` among the `items` of a group. As in any group, tag `i` starts at
    /// `2 * i` or later, and at `2 * i + 7` or earlier.
    #[inline(always)]
    fn read_tags(self, items: &[u8; BLOCK], starts: i16x8) -> [Tag; GROUP_ITEMS] {
        let byte = |start: i16, i: usize| items[(start as usize + i) % BLOCK];
        starts
            .to_array()
            .map(|start| Tag::read([byte(start, 0), byte(start, 1), byte(start, 2), 0]))
    }

    /// For each of `lanes`, which are below 16, that byte of the two `halves` after the first
    /// `skip`. `skip` is at most 16.
    #[inline(always)]
    fn pick(self, halves: [u8x16; 2], skip: usize, lanes: u8x16) -> u8x16 {
        let bytes: [u8; BLOCK] = wide::bytemuck::cast(halves);
        lanes.to_array().map(|lane| bytes[(skip + usize::from(lane)) % BLOCK]).into()
    }

    /// The first `period` bytes of `seed`, over and over. `period` is 1 to [`SHORT_PERIOD`].
    #[inline(always)]
    fn tile(self, seed: &[u8; SHORT_PERIOD], period: usize) -> [u8; BLOCK] {
        core::array::from_fn(|i| seed[i % period.clamp(1, SHORT_PERIOD) % SHORT_PERIOD])
    }

    /// How many bits of `byte` are set.
    #[inline(always)]
    fn count_bits(self, byte: u8) -> usize {
        byte.count_ones() as usize
    }
}

/// A word that holds `N` values in memory order.
#[inline(always)]
fn join_lanes<const N: usize>(mut value: impl FnMut(usize) -> u32) -> u64 {
    let mut word = 0;
    for lane in 0..N {
        let place = if cfg!(target_endian = "big") { N - 1 - lane } else { lane };
        word |= u64::from(value(lane)) << (64 / N * place);
    }
    word
}
