//! Packs a column's values into a few bits above a base, with a whole byte for each exception.

use super::writer::{Writer, number, small_byte};
use crate::columnar::band::{Column, Height, RowFlags};
use crate::columnar::format::{exceptions, order, width_of};
use crate::simd::{BLOCK, Bytes, Simd};

/// A size, a width, a base and a count of exceptions. They share a word, so that they stay in a
/// register, and the least word is the smallest packing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Packing(u64);

impl Packing {
    pub const NONE: Self = Self(u64::MAX);

    /// The smallest of a few ways to pack `values`, whose last block holds no value but the rows'.
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, values: &Column, height: Height, is_thorough: bool) -> Self {
        let rows = height.rows();
        // If most values are the same, this is likely to be it.
        let [a, b, c] = [1, 2, 3].map(|quarter| values.byte(rows * quarter / 4));
        let common = a.min(b).max(a.max(b).min(c));

        let (sign, first) = (Bytes::splat(simd, 0x80), values.get(simd, 0));
        let (mut low, mut high, mut signed_low, mut signed_high) = (first, first, sign, sign);
        (signed_low, signed_high) = (signed_low ^ first, signed_high ^ first);
        let mut same = 0;
        for block in 0..height.blocks() {
            let values = values.get(simd, block);
            (low, high) = (low.min(values), high.max(values));
            (signed_low, signed_high) =
                (signed_low.min(values ^ sign), signed_high.max(values ^ sign));
            let is_common = values.equal(Bytes::splat(simd, common)).top_bits();
            same += (is_common & height.mask(block)).count_ones() as usize;
        }
        let mut best = Self::new(height, common, 0, rows - same);

        // Small numbers of either sign lie together only when they are read as signed.
        let (low, signed_low) = (low.least(), signed_low.least());
        let (range, signed_range) = (high.greatest() - low, signed_high.greatest() - signed_low);
        let is_signed = width_of(signed_range.into()) < width_of(range.into());
        let base = if is_signed { signed_low ^ 0x80 } else { low };
        if !is_thorough {
            return best.min(Self::new(height, base, width_of(range.min(signed_range).into()), 0));
        }
        if best.bits() > rows {
            let mut counts = [0; 8];
            for block in 0..height.blocks() {
                let is_row = Bytes::new(simd, simd.spread_bits(height.mask(block)));
                let mut values = (values.get(simd, block) - Bytes::splat(simd, base)) & is_row;
                let mut wider = 0;
                for count in counts.iter_mut().rev() {
                    wider |= values.top_bits();
                    *count += wider.count_ones() as usize;
                    values = values + values;
                }
            }
            for (width, count) in counts.into_iter().enumerate() {
                best = best.min(Self::new(height, base, width as u32, count));
            }
        }
        best
    }

    #[inline(always)]
    fn new(height: Height, base: u8, width: u32, count: usize) -> Self {
        let fixed = 3 + small_byte(base).1 + exceptions::BITS;
        let places = (count * width_of(height.rows()) as usize).min(height.rows());
        let bits = fixed as usize + height.rows() * width as usize + places + 8 * count;
        let fields = u64::from(width) << 24 | u64::from(base) << 16 | count as u64;
        Self((bits as u64) << 32 | fields)
    }

    /// About the size of it all.
    #[inline(always)]
    pub fn bits(self) -> usize {
        (self.0 >> 32) as usize
    }

    /// `before` has the exceptions of the last column that had any.
    #[inline(always)]
    pub fn write<S: Simd>(
        self,
        simd: S,
        out: &mut Writer<'_>,
        values: &Column,
        height: Height,
        before: &mut RowFlags,
    ) {
        let (width, base) = (self.0 as u32 >> 24 & 7, (self.0 >> 16) as u8);
        let (count, (base_code, base_bits)) = (usize::from(self.0 as u16), small_byte(base));
        out.put(width << base_bits | base_code, 3 + base_bits);
        let (base, most) = (Bytes::splat(simd, base), Bytes::splat(simd, (1 << width) - 1));
        let (mut flags, mut new, mut old) = (RowFlags::default(), 0, 0);
        for block in 0..height.blocks() {
            let values = values.get(simd, block) - base;
            pack(out, values, height, block, width);
            flags[block] = !values.at_most(most).top_bits() & height.mask(block);
            new |= flags[block] & !before[block];
            old += before[block].count_ones() as usize;
        }
        if count == 0 {
            return out.put(exceptions::NONE, exceptions::BITS);
        }

        let (_, header) = number(count - 1, order::EXCEPTIONS);
        let list = header as usize + count * width_of(height.rows() - 1) as usize;
        let mut row_bits = 0;
        if new == 0 && 8 * old <= 8 * count + list.min(height.rows()) {
            out.put(exceptions::AS_BEFORE, exceptions::BITS);
        } else if list < height.rows() {
            out.put(exceptions::LIST, exceptions::BITS);
            out.number(count - 1, order::EXCEPTIONS);
            (*before, row_bits) = (flags, width_of(height.rows() - 1));
        } else {
            out.put(exceptions::FLAGS, exceptions::BITS);
            for (block, &flags) in flags.iter().enumerate().take(height.blocks()) {
                out.put(flags, height.rows_in(block));
            }
            *before = flags;
        }
        for (block, &(mut flags)) in before.iter().enumerate().take(height.blocks()) {
            while flags != 0 {
                let row = block * BLOCK + flags.trailing_zeros() as usize;
                let place = row as u32 & ((1 << row_bits) - 1);
                out.put(place << 8 | u32::from(values.byte(row)), row_bits + 8);
                flags &= flags - 1;
            }
        }
    }
}

/// Writes the low `width` bits of a block's values, a bit of all of them at a time.
#[inline(always)]
pub(super) fn pack<S: Simd>(
    out: &mut Writer<'_>,
    values: Bytes<S>,
    height: Height,
    block: usize,
    width: u32,
) {
    for bit in (0..width).rev() {
        out.put(values.bits_at(bit) & height.mask(block), height.rows_in(block));
    }
}
