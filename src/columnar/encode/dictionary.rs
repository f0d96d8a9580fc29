//! Columns of a few distinct values: a key for each row, and a byte for each key.
//!
//! The bytes of one field share their keys, so each after the first costs only its dictionary.

use super::{Writer, packing::pack};
use crate::columnar::band::{Column, Height};
use crate::columnar::format::width_of;
use crate::simd::{BLOCK, Bytes, HALF, Simd};

/// After this many keys, a column that they cover too little of is given up.
const TRIAL_KEYS: usize = 3;
/// The columns in which two rows must agree for that to be no accident.
pub(super) const WORD: usize = 4;

pub(super) struct Keys {
    keys: Column,
    /// The first row that has each key.
    rows: [u16; HALF],
    count: usize,
}

impl Keys {
    pub const NONE: Self = Self { keys: Column::ZERO, rows: [0; HALF], count: 0 };

    #[inline(always)]
    pub fn clear(&mut self) {
        self.count = 0;
    }

    /// The size of new keys and their dictionary.
    #[inline(always)]
    pub fn bits(count: usize, height: Height) -> usize {
        4 + height.rows() * width_of(count.saturating_sub(1)) as usize + 8 * count
    }

    /// Gives each of `column`'s values a key, and returns the size if that is under `limit`.
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        column: &Column,
        height: Height,
        limit: usize,
    ) -> Option<usize> {
        // A row with no key has 255, so it is the only kind with its top bit set.
        let (mut next, mut covered) = (0, 0);
        for key in 0..HALF {
            let bits = Some(Self::bits(key + 1, height)).filter(|&bits| bits < limit)?;
            (key != TRIAL_KEYS || 8 * covered >= height.rows()).then_some(())?;
            (self.rows[key], self.count) = (next as u16, key + 1);
            let (value, fresh) = (Bytes::splat(simd, column.byte(next)), key == 0);
            next = usize::MAX;
            for block in (0..height.blocks()).rev() {
                let is_value = column.get(simd, block).equal(value);
                let old =
                    if fresh { Bytes::splat(simd, u8::MAX) } else { self.keys.get(simd, block) };
                let keys = is_value.select(Bytes::splat(simd, key as u8), old);
                self.keys.set(block, keys);
                covered += (is_value.top_bits() & height.mask(block)).count_ones() as usize;
                if keys.top_bits() != 0 {
                    next = block * BLOCK + keys.top_bits().trailing_zeros() as usize;
                }
            }
            if next == usize::MAX {
                return Some(bits);
            }
        }
        None
    }

    /// The size of a dictionary that gives `column` from these keys, if there is one.
    #[inline(always)]
    pub fn fit<S: Simd>(&self, simd: S, column: &Column, height: Height) -> Option<usize> {
        (self.count > 0).then_some(())?;
        let table = self.table(column);
        for block in 0..height.blocks() {
            let values = Bytes::new(simd, simd.look_up(&table, self.keys.get(simd, block).0));
            (values.equal(column.get(simd, block)).top_bits() == u32::MAX).then_some(())?;
        }
        Some(8 * self.count)
    }

    #[inline(always)]
    fn table(&self, column: &Column) -> [u8; HALF] {
        self.rows.map(|row| column.byte(row.into()))
    }

    #[inline(always)]
    pub fn write_keys<S: Simd>(&self, simd: S, out: &mut Writer<'_>, height: Height) {
        out.put(self.count as u32 - 1, 4);
        for block in 0..height.blocks() {
            pack(out, self.keys.get(simd, block), height, block, width_of(self.count - 1));
        }
    }

    #[inline(always)]
    pub fn write_table(&self, out: &mut Writer<'_>, column: &Column) {
        for &row in self.rows.iter().take(self.count) {
            out.put(column.byte(row.into()), 8);
        }
    }
}

/// A bit for each row of the first block that has the `word` of the row above, or of row 1.
/// Row 0 of an index page is often unlike the rest.
#[inline(always)]
pub(super) fn repeated_rows<S: Simd>(simd: S, word: [&Column; WORD], height: Height) -> u32 {
    let (mut like_above, mut like_second) = (u32::MAX, u32::MAX);
    for column in word {
        let values = column.get(simd, 0);
        like_above &= values.equal(column.above(simd, 0)).top_bits();
        like_second &= values.equal(Bytes::splat(simd, column.byte(1))).top_bits();
    }
    (like_above | like_second) & height.mask(0) & !0b11
}

/// A byte for each row's `word`. Two values often share one of their bytes, but seldom this.
#[inline(always)]
pub(super) fn hash_rows<S: Simd>(simd: S, word: [&Column; WORD], height: Height, out: &mut Column) {
    for block in 0..height.blocks() {
        let mut hash = Bytes::splat(simd, 0);
        for column in word {
            let twice = hash + hash;
            hash = twice + twice + hash + column.get(simd, block);
        }
        out.set(block, hash);
    }
}
