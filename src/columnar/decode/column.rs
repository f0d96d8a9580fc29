//! Reads the columns of a band.

use super::Reader;
use crate::columnar::band::{Column, Columns, Height, RowFlags};
use crate::columnar::format::{HEX_DIGITS, exceptions, mode, order, width_of};
use crate::simd::{BLOCK, Bytes, HALF, Simd, outlined};
use core::ops::Range;

/// What a column leaves behind for later ones.
pub(super) struct Band {
    height: Height,
    exceptions: RowFlags,
    keys: Column,
    key_count: usize,
}

impl Band {
    #[inline(always)]
    pub fn new(height: Height) -> Self {
        Self { height, exceptions: RowFlags::default(), keys: Column::ZERO, key_count: 1 }
    }

    #[inline(always)]
    pub fn read<S: Simd>(
        &mut self,
        simd: S,
        input: &mut Reader<'_>,
        columns: &mut Columns,
        numbers: Range<usize>,
    ) -> Option<()> {
        outlined!(simd, move {
            let mut local = *input;
            let mut number = numbers.start;
            while number < numbers.end {
                let repeats = (local.peek().leading_zeros() as usize).min(numbers.end - number);
                if repeats == 0 {
                    self.column(simd, &mut local, columns, number)?;
                } else {
                    local.skip(repeats as u32);
                    columns.repeat(simd, number.checked_sub(1)?, repeats, self.height);
                }
                number += repeats.max(1);
            }
            *input = local;
            Some(())
        })
    }

    /// Reads a column that does not repeat the one before.
    #[inline(always)]
    fn column<S: Simd>(
        &mut self,
        simd: S,
        input: &mut Reader<'_>,
        columns: &mut Columns,
        number: usize,
    ) -> Option<()> {
        let height = self.height;
        // Gives each block of the column its value.
        macro_rules! fill {
            ($block:ident => $value:expr) => {
                for $block in 0..height.blocks() {
                    let value = $value;
                    columns.get_mut(number).set($block, value);
                }
            };
        }
        let start = (input.peek() >> (62 - mode::BITS)) as u32;
        input.skip(2);
        if start >> mode::BITS == 0b10 {
            let constant = Bytes::splat(simd, input.small_byte());
            fill!(block => constant);
            return Some(());
        }
        input.skip(mode::BITS);
        match start % (1 << mode::BITS) {
            mode::RAW => {
                let bytes = input.bytes(height.rows())?;
                columns.get_mut(number).bytes_mut().get_mut(..bytes.len())?.copy_from_slice(bytes);
            }
            mode::HEX => fill!(block => {
                let keys = unpack(simd, input, height.rows_in(block), 4);
                Bytes::new(simd, simd.look_up(HEX_DIGITS, keys.0))
            }),
            mode @ (mode::NEW_KEYS | mode::OLD_KEYS) => {
                let table = self.dictionary(simd, input, mode == mode::NEW_KEYS);
                fill!(block => Bytes::new(simd, simd.look_up(&table, self.keys.get(simd, block).0)));
            }
            mode => {
                self.packed(simd, input, columns.get_mut(number))?;
                if mode == mode::LEFT {
                    let left = number.checked_sub(input.get(4) as usize + 1)?;
                    fill!(block => {
                        columns.get(number).get(simd, block) + columns.get(left).get(simd, block)
                    });
                } else if mode != mode::PACKED {
                    let has_carry = mode == mode::ABOVE_WITH_CARRY;
                    let left = number.checked_sub(has_carry.into())?;
                    let mut above = Bytes::splat(simd, input.byte());
                    fill!(block => {
                        let mut steps = columns.get(number).get(simd, block);
                        if has_carry {
                            steps = steps + columns.get(left).carries(simd, block);
                        }
                        let sums = Bytes::new(simd, simd.running_sums(steps.0)) + above;
                        above = Bytes::new(simd, simd.splat_last(sums.0));
                        sums
                    });
                }
            }
        }
        Some(())
    }

    /// Reads new keys if there are any, and then a byte for each key.
    #[inline(always)]
    fn dictionary<S: Simd>(&mut self, simd: S, input: &mut Reader<'_>, is_new: bool) -> [u8; HALF] {
        if is_new {
            self.key_count = input.get(4) as usize + 1;
            let width = width_of(self.key_count - 1);
            for block in 0..self.height.blocks() {
                self.keys.set(block, unpack(simd, input, self.height.rows_in(block), width));
            }
        }
        let mut table = [0; HALF];
        for entry in table.iter_mut().take(self.key_count) {
            *entry = input.byte();
        }
        table
    }

    #[inline(always)]
    fn packed<S: Simd>(&mut self, simd: S, input: &mut Reader<'_>, out: &mut Column) -> Option<()> {
        let height = self.height;
        let (width, base) = (input.get(3), Bytes::splat(simd, input.small_byte()));
        for block in 0..height.blocks() {
            out.set(block, unpack(simd, input, height.rows_in(block), width) + base);
        }
        match input.get(exceptions::BITS) {
            exceptions::NONE => return Some(()),
            exceptions::LIST => {
                let (count, row_bits) =
                    (input.number(order::EXCEPTIONS) + 1, width_of(height.rows() - 1));
                (count <= height.rows()).then_some(())?;
                self.exceptions = RowFlags::default();
                for _ in 0..count {
                    let entry = input.get(row_bits + 8) as usize;
                    let row = Some(entry >> 8).filter(|&row| row < height.rows())?;
                    self.exceptions[row / BLOCK] |= 1 << (row % BLOCK);
                    out.set_byte(row, entry as u8);
                }
                return Some(());
            }
            exceptions::FLAGS => {
                for block in 0..height.blocks() {
                    self.exceptions[block] = input.get(height.rows_in(block));
                }
            }
            _ => {}
        }
        for block in 0..height.blocks() {
            let mut flags = self.exceptions[block];
            while flags != 0 {
                out.set_byte(block * BLOCK + flags.trailing_zeros() as usize, input.byte());
                flags &= flags - 1;
            }
        }
        Some(())
    }
}

/// Reads the values of a block of `rows`, a bit of all of them at a time.
#[inline(always)]
fn unpack<S: Simd>(simd: S, input: &mut Reader<'_>, rows: u32, width: u32) -> Bytes<S> {
    let mut values = Bytes::splat(simd, 0);
    for _ in 0..width {
        values = values + values - Bytes::new(simd, simd.spread_bits(input.get(rows)));
    }
    values
}
