//! Chooses a mode for each column of a band, and writes it.

use super::dictionary::{Keys, WORD, hash_rows, repeated_rows};
use super::packing::{Packing, pack};
use super::writer::{Writer, small_byte};
use crate::columnar::band::{Column, Columns, Height, RowFlags, STRIP, Strip};
use crate::columnar::format::{HEX_DIGITS, mode};
use crate::simd::{BLOCK, Bytes, Simd, outlined};
use core::ops::Range;

/// The distances at which a field is likely to have its like: two dates, two timestamps, or the
/// corners of a box.
const LIKE_FIELDS: [usize; 3] = [4, 8, 16];
/// A bit for each column of a word.
const WORD_BITS: u32 = (1 << WORD) - 1;

/// What a column leaves behind for later ones, and room to work in.
pub(super) struct Band {
    height: Height,
    is_thorough: bool,
    /// The columns that are not constant: bits 0 to 15 for the strip before, 16 to 31 for this one.
    varying: u32,
    /// The same bits, shifted so that bit 31 is that of the column before the current one.
    varying_before: u32,
    /// The first byte of the last strip's last column.
    last_top: u8,
    exceptions: RowFlags,
    /// The keys that the decoder has, and those being tried, in either order.
    keys: [Keys; 2],
    sent: usize,
    /// The repeated rows of the last field that had too many values for keys.
    refused: u32,
    /// What is left of the column after the best prediction, and after the one being tried.
    residues: [Column; 2],
}

/// The smallest way found so far to code a column.
#[derive(Clone, Copy)]
struct Choice {
    mode: u32,
    bits: usize,
    packing: Packing,
    /// Which of the residues it packs, and the field that follows them.
    residue: usize,
    parameter: u8,
}

/// The other one of a pair.
#[inline(always)]
fn other(index: usize) -> usize {
    !index % 2
}

/// A column of more bits than this is worth another look at any level.
#[inline(always)]
fn costly(height: Height) -> usize {
    32 + 2 * height.rows()
}

impl Band {
    #[inline(always)]
    pub fn new(is_thorough: bool) -> Self {
        let (height, exceptions) = (Height::new(1), RowFlags::default());
        let (keys, residues) = ([Keys::NONE; 2], [Column::ZERO; 2]);
        Self {
            height,
            is_thorough,
            varying: 0,
            varying_before: 0,
            last_top: 0,
            exceptions,
            keys,
            sent: 0,
            refused: 0,
            residues,
        }
    }

    /// Forgets the last band.
    #[inline(always)]
    pub fn start(&mut self, height: Height) {
        (self.height, self.exceptions, self.refused) = (height, RowFlags::default(), 0);
        self.keys[self.sent % 2].clear();
    }

    /// Writes up to a strip of columns, whose last blocks are filled up with their last rows.
    #[inline(always)]
    pub fn write<S: Simd>(
        &mut self,
        simd: S,
        out: &mut Writer<'_>,
        columns: &Columns,
        numbers: Range<usize>,
        strip: Strip,
    ) {
        let (first, count) = (numbers.start, numbers.len() as u32);
        let before = if first == 0 { 0 } else { self.varying >> STRIP };
        self.varying = strip.varying << STRIP | before;

        // A constant that repeats the one before is a zero bit, and a run of them takes one step.
        let left = u128::from_le_bytes(strip.top) << 8 | u128::from(self.last_top);
        let [top, left] = [strip.top, left.to_le_bytes()];
        let same = Bytes::new(simd, simd.join(&top, &top))
            .equal(Bytes::new(simd, simd.join(&left, &left)));
        let changes = (self.varying >> (STRIP - 1) | strip.varying) | u32::from(first == 0);
        let (mut others, mut done) = ((!same.top_bits() | changes) & ((1 << count) - 1), 0);
        self.last_top = top[STRIP - 1];
        while others != 0 {
            let i = others.trailing_zeros();
            if strip.varying >> i & 1 == 1 {
                out.put(0u8, i - done);
                self.varying_before = self.varying << (STRIP as u32 - i);
                outlined!(simd, self.write_varying(simd, out, columns, first + i as usize));
            } else {
                let (code, bits) = small_byte(top[i as usize % STRIP]);
                out.put(0b10 << bits | code, i - done + 2 + bits);
            }
            (others, done) = (others & (others - 1), i + 1);
        }
        out.put(0u8, count - done);
    }

    /// Whether the column `distance` before this one is there, and is not constant.
    #[inline(always)]
    fn varies(&self, distance: usize) -> bool {
        self.varying_before >> (32 - distance) & 1 == 1
    }

    #[inline(always)]
    fn write_varying<S: Simd>(
        &mut self,
        simd: S,
        out: &mut Writer<'_>,
        columns: &Columns,
        number: usize,
    ) {
        let (column, left) = (columns.get(number), columns.get(number.wrapping_sub(1)));
        let mut is_repeat = self.varies(1);
        for block in 0..self.height.blocks() {
            is_repeat &=
                column.get(simd, block).equal(left.get(simd, block)).top_bits() == u32::MAX;
            if !is_repeat {
                break;
            }
        }
        if is_repeat {
            return out.flag(false);
        }
        let mut choice = self.choose(simd, columns, number);
        if choice.bits > costly(self.height)
            && self.varying >> (STRIP + number % STRIP) & WORD_BITS == WORD_BITS
            && number.is_multiple_of(WORD)
            && !matches!(choice.mode, mode::NEW_KEYS | mode::OLD_KEYS)
            && self.finds_field(simd, columns, number, choice)
        {
            choice.mode = mode::NEW_KEYS;
        }
        outlined!(
            simd,
            out.local(
                #[inline(always)]
                |out| {
                    out.put(0b11 << mode::BITS | choice.mode, 2 + mode::BITS);
                    self.write_as(simd, out, column, choice);
                }
            )
        );
    }

    /// Tries the modes, but none that could not beat the best so far.
    #[inline(always)]
    fn choose<S: Simd>(&mut self, simd: S, columns: &Columns, number: usize) -> Choice {
        let (column, height, rows) = (columns.get(number), self.height, self.height.rows());
        let packing = Packing::NONE;
        let mut best =
            Choice { mode: mode::RAW, bits: 8 * rows, packing, residue: 0, parameter: 0 };
        if let Some(bits) = self.keys[self.sent % 2].fit(simd, column, height) {
            best.consider(mode::OLD_KEYS, bits);
            if bits <= 2 * rows {
                return best;
            }
        }
        if !self.is_thorough && is_noise(simd, column, height) {
            return best;
        }
        if 4 * rows < best.bits && is_hex_with_letters(simd, column, height) {
            return Choice { mode: mode::HEX, bits: 4 * rows, ..best };
        }
        self.try_above(simd, column, None, &mut best);
        if best.bits <= self.good_enough() {
            return best;
        }
        let packing = self.pack_size(simd, column);
        if best.consider(mode::PACKED, packing.bits()) {
            best.packing = packing;
        }
        if self.is_thorough {
            if self.varies(1) && best.mode == mode::ABOVE {
                self.try_above(simd, column, Some(columns.get(number - 1)), &mut best);
            }
            for distance in LIKE_FIELDS {
                if self.varies(distance) {
                    let left = columns.get(number - distance);
                    self.try_left(simd, column, left, distance, &mut best);
                }
            }
        }
        if self.is_thorough
            && best.bits > 2 * self.good_enough()
            && let Some(bits) = self.keys[other(self.sent)].find(simd, column, height, best.bits)
        {
            best.consider(mode::NEW_KEYS, bits);
        }
        best
    }

    /// Finds keys if a word of a wide field with few values starts here, such as a status or another
    /// table's uuid. They pay even where they lose to `best`, since the next columns use them too.
    #[inline(always)]
    fn finds_field<S: Simd>(
        &mut self,
        simd: S,
        columns: &Columns,
        number: usize,
        best: Choice,
    ) -> bool {
        let (limit, taken) = (2 * best.bits, best.residue);
        outlined!(simd, move {
            let word = core::array::from_fn(|i| columns.get(number + i));
            let repeated = repeated_rows(simd, word, self.height);
            if repeated == 0 || repeated == self.refused {
                return false;
            }
            let hashes = &mut self.residues[other(taken)];
            let keys = &mut self.keys[other(self.sent)];
            hash_rows(simd, word, self.height, hashes);
            if keys.find(simd, hashes, self.height, limit).is_none() {
                self.refused = repeated;
                return false;
            }
            keys.fit(simd, word[0], self.height).is_some()
        })
    }

    /// A size that is not worth the time to improve.
    #[inline(always)]
    fn good_enough(&self) -> usize {
        if self.is_thorough { self.height.rows() / 4 } else { costly(self.height) }
    }

    #[inline(always)]
    fn pack_size<S: Simd>(&self, simd: S, values: &Column) -> Packing {
        let (height, is_thorough) = (self.height, self.is_thorough);
        outlined!(simd, move Packing::of(simd, values, height, is_thorough))
    }

    /// Tries each byte less the one above it, and less the carries of `left`.
    #[inline(always)]
    fn try_above<S: Simd>(
        &mut self,
        simd: S,
        column: &Column,
        left: Option<&Column>,
        best: &mut Choice,
    ) {
        // Row 0 has no step of its own, nor have the lanes after the last row. They take the middle
        // row's, since the first row of an index page is often unlike the rest.
        let (row, above) = (self.height.rows() / 2, (self.height.rows() / 2).wrapping_sub(1));
        let carry = left.is_some_and(|left| left.byte(row) < left.byte(above));
        let step = column.byte(row).wrapping_sub(column.byte(above)).wrapping_sub(carry.into());
        let residue = &mut self.residues[other(best.residue)];
        for block in 0..self.height.blocks() {
            let mut steps = column.get(simd, block) - column.above(simd, block);
            if let Some(left) = left {
                steps = steps - left.carries(simd, block);
            }
            let has_step = simd.spread_bits(self.height.mask(block) & !u32::from(block == 0));
            residue.set(block, Bytes::new(simd, has_step).select(steps, Bytes::splat(simd, step)));
        }
        let mode = if left.is_some() { mode::ABOVE_WITH_CARRY } else { mode::ABOVE };
        self.try_residue(simd, mode, column.byte(0).wrapping_sub(step), 8, best);
    }

    /// Tries each byte less that of `left`, if many of them are close.
    #[inline(always)]
    fn try_left<S: Simd>(
        &mut self,
        simd: S,
        column: &Column,
        left: &Column,
        distance: usize,
        best: &mut Choice,
    ) {
        let shifted = column.get(simd, 0) - left.get(simd, 0) + Bytes::splat(simd, 32);
        let close = shifted.at_most(Bytes::splat(simd, 63)).top_bits() & self.height.mask(0);
        if 2 * close.count_ones() < self.height.rows_in(0) {
            return;
        }
        let residue = &mut self.residues[other(best.residue)];
        for block in 0..self.height.blocks() {
            residue.set(block, column.get(simd, block) - left.get(simd, block));
        }
        self.try_residue(simd, mode::LEFT, distance as u8 - 1, 4, best);
    }

    #[inline(always)]
    fn try_residue<S: Simd>(
        &self,
        simd: S,
        mode: u32,
        parameter: u8,
        parameter_bits: usize,
        best: &mut Choice,
    ) {
        let residue = other(best.residue);
        let packing = self.pack_size(simd, &self.residues[residue]);
        if best.consider(mode, packing.bits() + parameter_bits) {
            *best = Choice { packing, residue, parameter, ..*best };
        }
    }

    #[inline(always)]
    fn write_as<S: Simd>(
        &mut self,
        simd: S,
        out: &mut Writer<'_>,
        column: &Column,
        choice: Choice,
    ) {
        let height = self.height;
        match choice.mode {
            mode::RAW => out.bytes(&column.bytes()[..height.rows()]),
            mode::HEX => {
                for block in 0..height.blocks() {
                    pack(out, nibbles(simd, column.get(simd, block)), height, block, 4);
                }
            }
            mode::NEW_KEYS | mode::OLD_KEYS => {
                if choice.mode == mode::NEW_KEYS {
                    self.sent ^= 1;
                    self.keys[self.sent % 2].write_keys(simd, out, height);
                }
                self.keys[self.sent % 2].write_table(out, column);
            }
            mode => {
                let (values, parameter_bits) = match mode {
                    mode::PACKED => (column, 0),
                    mode::LEFT => (&self.residues[choice.residue % 2], 4),
                    _ => (&self.residues[choice.residue % 2], 8),
                };
                choice.packing.write(simd, out, values, height, &mut self.exceptions);
                if parameter_bits > 0 {
                    out.put(choice.parameter, parameter_bits);
                }
            }
        }
    }
}

impl Choice {
    /// Takes `mode` if that is smaller, and returns whether it was.
    #[inline(always)]
    fn consider(&mut self, mode: u32, bits: usize) -> bool {
        let is_smaller = bits < self.bits;
        if is_smaller {
            (self.mode, self.bits) = (mode, bits);
        }
        is_smaller
    }
}

/// Whether the column starts like random bytes: spread over both halves of their range, and seldom
/// near the byte above.
#[inline(always)]
fn is_noise<S: Simd>(simd: S, column: &Column, height: Height) -> bool {
    let (values, above, rows) = (column.get(simd, 0), column.above(simd, 0), height.rows_in(0));
    let count = |flags: u32| (flags & height.mask(0)).count_ones();
    let steps = values - above;
    let near = (steps + Bytes::splat(simd, 32)).at_most(Bytes::splat(simd, 63));
    let middle =
        Bytes::splat(simd, column.byte(BLOCK / 2).wrapping_sub(column.byte(BLOCK / 2 - 1)));
    let regular = count((values.equal(above) | steps.equal(middle)).top_bits());
    let (high, inner) =
        (count(values.top_bits()), count((values + Bytes::splat(simd, 64)).top_bits()));
    let is_spread = |count: u32| count.min(rows - count) >= rows / 5;
    (2 * count(near.top_bits()) < rows) & (regular <= 3) & is_spread(high) & is_spread(inner)
}

/// The value of each byte that is a hexadecimal digit.
#[inline(always)]
fn nibbles<S: Simd>(simd: S, digits: Bytes<S>) -> Bytes<S> {
    let (number, letter) =
        (digits - Bytes::splat(simd, b'0'), digits - Bytes::splat(simd, b'a' - 10));
    number.min(letter) & Bytes::splat(simd, 15)
}

/// Whether the column is hexadecimal digits that no other mode is likely to code in under 4 bits:
/// its first block has letters and numbers, and few rows are like the one above.
#[inline(always)]
fn is_hex_with_letters<S: Simd>(simd: S, column: &Column, height: Height) -> bool {
    for block in 0..height.blocks() {
        let values = column.get(simd, block);
        let digits = Bytes::new(simd, simd.look_up(HEX_DIGITS, nibbles(simd, values).0));
        if digits.equal(values).top_bits() != u32::MAX {
            return false;
        }
    }
    let (first, mask) = (column.get(simd, 0), height.mask(0));
    let repeats = (first.equal(column.above(simd, 0)).top_bits() & mask).count_ones();
    let letters = Bytes::splat(simd, b'a').at_most(first).top_bits() & mask;
    letters != 0 && letters != mask && 4 * repeats <= height.rows_in(0)
}
