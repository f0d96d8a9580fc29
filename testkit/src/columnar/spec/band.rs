//! The section "Bands".

use super::{Decoder, Feature, require, width};

impl Decoder<'_> {
    /// The `n` rows of a band.
    pub(super) fn band(&mut self, n: usize, width: usize) -> Option<Vec<Vec<u8>>> {
        let mut band = Band { n, columns: Vec::new(), c: 1, keys: vec![0; n], exceptions: vec![] };
        for _ in 0..width {
            let column = self.column(&mut band)?;
            band.columns.push(column);
        }
        Some((0..n).map(|row| band.columns.iter().map(|column| column[row]).collect()).collect())
    }

    fn column(&mut self, band: &mut Band) -> Option<Vec<u8>> {
        if !self.bits.flag()? {
            self.note(Feature::ColumnRepeated);
            return band.left(0).map(<[u8]>::to_vec);
        }
        if !self.bits.flag()? {
            self.note(Feature::ColumnConstant);
            return Some(vec![self.bits.small()?; band.n]);
        }
        let mode = self.bits.u(3)?;
        self.note(Feature::COLUMN_MODES[mode]);
        match mode {
            0b000 => self.bits.bytes(band.n).map(<[u8]>::to_vec),
            0b001 => self.packed(band),
            0b010 | 0b011 => {
                let (mut column, mut above) = (self.packed(band)?, self.bits.u8()?);
                for (row, byte) in column.iter_mut().enumerate() {
                    let left = if mode == 0b011 { Some(band.left(0)?) } else { None };
                    let carry = left.is_some_and(|left| row > 0 && left[row] < left[row - 1]);
                    *byte = above.wrapping_add(*byte).wrapping_add(carry.into());
                    above = *byte;
                }
                Some(column)
            }
            0b100 => {
                let values = self.packed(band)?;
                let other = band.left(self.bits.u(4)?)?;
                Some(values.iter().zip(other).map(|(a, &b)| a.wrapping_add(b)).collect())
            }
            0b101 => Some(pick(&self.planes(band.n, 4)?, b"0123456789abcdef")),
            _ => {
                if mode == 0b110 {
                    band.c = self.bits.u(4)? + 1;
                    band.keys = self.planes(band.n, width(band.c - 1))?;
                }
                let is_past = band.keys.iter().any(|&key| usize::from(key) >= band.c);
                self.note_if(is_past, Feature::KeyPastDictionary);
                let entries: Option<Vec<u8>> = (0..band.c).map(|_| self.bits.u8()).collect();
                Some(pick(&band.keys, &entries?))
            }
        }
    }

    fn planes(&mut self, n: usize, width: usize) -> Option<Vec<u8>> {
        let mut values = vec![0; n];
        for group in values.chunks_mut(32) {
            for _ in 0..width {
                // The first row's bit is a number's lowest, so it comes last.
                for value in group.iter_mut().rev() {
                    *value = *value << 1 | u8::from(self.bits.flag()?);
                }
            }
        }
        Some(values)
    }

    fn packed(&mut self, band: &mut Band) -> Option<Vec<u8>> {
        let (n, bits, base) = (band.n, self.bits.u(3)?, self.bits.small()?);
        let mut values: Vec<_> = self.planes(n, bits)?;
        values.iter_mut().for_each(|value| *value = value.wrapping_add(base));
        let kind = self.bits.u(2)?;
        self.note(Feature::EXCEPTIONS[kind]);
        if kind == 1 {
            let count = self.bits.n(1)? + 1;
            require(count <= n)?;
            band.exceptions = vec![0; n];
            for _ in 0..count {
                let row = self.bits.u(width(n - 1))?;
                *values.get_mut(row)? = self.bits.u8()?;
                band.exceptions[row] = 1;
            }
        } else if kind > 1 {
            if kind == 2 {
                band.exceptions = self.planes(n, 1)?;
            }
            for (value, _) in values.iter_mut().zip(&band.exceptions).filter(|(_, is)| **is == 1) {
                *value = self.bits.u8()?;
            }
        }
        Some(values)
    }
}

/// What a column may take from those before it.
struct Band {
    n: usize,
    columns: Vec<Vec<u8>>,
    c: usize,
    keys: Vec<u8>,
    /// 1 for each row that was an exception.
    exceptions: Vec<u8>,
}

impl Band {
    /// Column `j - 1 - d`.
    fn left(&self, d: usize) -> Option<&[u8]> {
        self.columns.iter().nth_back(d).map(Vec::as_slice)
    }
}

fn pick(keys: &[u8], entries: &[u8]) -> Vec<u8> {
    keys.iter().map(|&key| entries.get(usize::from(key)).copied().unwrap_or(0)).collect()
}
