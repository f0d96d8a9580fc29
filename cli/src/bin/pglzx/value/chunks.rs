//! Puts the rows of an external value in order, and holds them to the server's rules: `chunk_seq`
//! counts from 0, and every chunk but the last has the same size.

use super::text::Rows;
use crate::text::count;
use anyhow::{Result, ensure};
use pglzx::datum::Datum;

/// A full chunk with pages of 8 KB, the same on a 32-bit server, and with the other page sizes.
const SERVER_SIZES: [usize; 7] = [1996, 2000, 4044, 8140, 972, 460, 204];
/// The most flaws that are named.
const NAMED: usize = 5;

/// What the rows of the input showed. The default is for input that has no rows.
#[derive(Default)]
pub struct Chunks {
    /// Whether `chunk_seq` gave their order.
    pub are_numbered: bool,
    pub count: usize,
    /// Whether the last one has room for no more, as few last chunks do.
    pub ends_full: bool,
    /// The chunks that are missing, repeated or of the wrong size.
    pub flaws: Vec<String>,
    /// Whether the joined bytes stop at one of those.
    pub has_gap: bool,
}

/// Joins the rows up to the first gap. `decodes` tells whether bytes are a whole value.
pub fn join(rows: Rows, decodes: impl Fn(&[u8]) -> bool) -> Result<(Vec<u8>, Chunks)> {
    let len = rows.starts.len();
    ensure!(
        len == 1 || rows.has_chunk_seq || Datum::parse(rows.row(0)).is_err(),
        "the rows hold several values: select one"
    );
    let column = sequence_column(&rows)?;
    let mut order = Vec::new();
    order.try_reserve_exact(len)?;
    order.extend((0..len).map(|index| {
        let at = column.map(|column| index * (rows.numbers.len() / len) + column);
        (at.map_or(index, |at| rows.numbers[at] as usize), rows.row(index))
    }));
    order.sort_unstable_by_key(|&(seq, _)| seq);

    let size = full_size(&order);
    let mut chunks = Chunks { are_numbered: column.is_some(), count: len, ..Chunks::default() };
    let bytes = chunks.check(&order, size.unwrap_or(SERVER_SIZES[0]))?;
    let is_guess = !rows.has_chunk_seq && order[0].0 != 0;
    // Rows that no server wrote may be any pieces of a value, with any numbers beside them.
    if !chunks.flaws.is_empty() && (is_guess || size.is_none()) && decodes(&rows.bytes) {
        return Ok((rows.bytes, Chunks::default()));
    }
    if size.is_none() && len > 2 && chunks.has_gap {
        chunks.flaws.push("no row has a full chunk, so the lines were probably cut".into());
    }
    if is_guess {
        chunks.flaws = vec!["chunk 0 is missing, if the rows' numbers are chunk_seq".into()];
    }
    Ok((bytes, chunks))
}

impl Chunks {
    fn check(&mut self, order: &[(usize, &[u8])], size: usize) -> Result<Vec<u8>> {
        let noun = if self.are_numbered { "chunk" } else { "the row of chunk" };
        let (last, last_row) = order[order.len() - 1];
        self.ends_full = last_row.len() == size;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(order.iter().map(|(_, row)| row.len()).sum())?;
        let mut next = 0;
        for copies in order.chunk_by(|a, b| a.0 == b.0) {
            let (seq, row) = copies[0];
            match seq - next {
                0 => {}
                1 => self.stop(format!("chunk {next} is missing")),
                _ => self.stop(format!("chunks {next} to {} are missing", seq - 1)),
            }
            if copies.iter().any(|&(_, copy)| copy != row) {
                self.stop(format!("chunk {seq} is repeated with other bytes, or of two values"));
            } else if row.is_empty() && last > 0 {
                self.stop(format!("{noun} {seq} is empty"));
            } else if (seq < last && row.len() < size) || (last > 0 && row.len() > size) {
                let kind = if row.len() < size { "short" } else { "too long" };
                let len = count(row.len() as u64, "byte");
                self.stop(format!("{noun} {seq} is {kind}, with {len} for {size}"));
            } else if copies.len() > 1 {
                self.name(format!("chunk {seq} is repeated, with the same bytes"));
            }
            // Nothing tells which part of a short chunk is lost, so none of it is used.
            if !self.has_gap {
                bytes.extend_from_slice(row);
            }
            next = seq.saturating_add(1);
        }
        Ok(bytes)
    }

    fn stop(&mut self, flaw: String) {
        self.has_gap = true;
        self.name(flaw);
    }

    fn name(&mut self, flaw: String) {
        match self.flaws.len() {
            ..NAMED => self.flaws.push(flaw),
            NAMED => self.flaws.push("and more".into()),
            _ => {}
        }
    }
}

/// Which of the integer columns is `chunk_seq`. `psql -t` prints no names, so it is the one that
/// changes from row to row and starts lowest.
fn sequence_column(rows: &Rows) -> Result<Option<usize>> {
    let (len, numbers) = (rows.starts.len(), &rows.numbers);
    let width = if numbers.len().is_multiple_of(len) { numbers.len() / len } else { 0 };
    let values = |column: usize| numbers[column..].iter().step_by(width);
    let is_constant = |column: usize| values(column).all(|&value| value == numbers[column]);
    let column = (0..width).min_by_key(|&column| (is_constant(column), values(column).min()));
    // The same number beside every row, unless it is 0, is their `chunk_id`.
    let column = column.filter(|&column| {
        !is_constant(column) || (rows.has_chunk_seq && (len == 1 || numbers[column] == 0))
    });
    ensure!(
        column.is_some() || !rows.has_chunk_seq,
        "chunk_seq is not a plain integer in every row: select just chunk_seq, chunk_data"
    );
    Ok(column)
}

/// The size of a full chunk, if the rows show one that a server writes.
fn full_size(order: &[(usize, &[u8])]) -> Option<usize> {
    let is_seen = |&size: &usize| order.iter().rev().skip(1).any(|(_, row)| row.len() == size);
    SERVER_SIZES.into_iter().find(is_seen)
}
