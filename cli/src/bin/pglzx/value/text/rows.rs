//! The rows that a table holds. They grow with the input, so every allocation may fail.

use super::line::digits;
use anyhow::{Context, Result, ensure};

pub const OUT_OF_MEMORY: &str = "out of memory";

#[derive(Default)]
pub struct Rows {
    /// Each row's value, in the order given.
    pub bytes: Vec<u8>,
    /// Where each row starts in `bytes`.
    pub starts: Vec<usize>,
    /// The integers in the other columns, row after row.
    pub numbers: Vec<u32>,
    /// Whether a column is called `chunk_seq`.
    pub has_chunk_seq: bool,
    /// A wrapped line can end in half a byte.
    high: Option<u8>,
}

impl Rows {
    pub fn begin(&mut self, line: usize) -> Result<()> {
        ensure!(self.is_whole(), "the value before line {line} has an odd number of digits");
        push(&mut self.starts, self.bytes.len())
    }

    /// Adds a cell of hex to the current row.
    pub fn add_hex(&mut self, cell: &str, line: usize) -> Result<()> {
        for c in digits(cell) {
            let digit = c.to_digit(16).with_context(|| {
                format!("line {line}: {c:?} is not a hex digit (for binary input, use --binary)")
            })? as u8;
            match self.high.take() {
                Some(high) => push(&mut self.bytes, high << 4 | digit)?,
                None => self.high = Some(digit),
            }
        }
        Ok(())
    }

    /// Keeps the words that are integers. A damaged `chunk_seq` below 0 becomes a large one.
    pub fn add_numbers<'a>(&mut self, words: impl Iterator<Item = &'a str>) -> Result<()> {
        let mut numbers = words.filter_map(|word| word.parse::<i64>().ok());
        numbers.try_for_each(|number| push(&mut self.numbers, number as u32))
    }

    pub fn is_whole(&self) -> bool {
        self.high.is_none()
    }

    pub fn row(&self, index: usize) -> &[u8] {
        let end = self.starts.get(index + 1).copied().unwrap_or(self.bytes.len());
        &self.bytes[self.starts[index]..end]
    }
}

fn push<T>(list: &mut Vec<T>, item: T) -> Result<()> {
    list.try_reserve(1).ok().context(OUT_OF_MEMORY)?;
    list.push(item);
    Ok(())
}
