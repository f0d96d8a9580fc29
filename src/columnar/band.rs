//! The columns of up to [`BAND`] rows, and the way between them and the page.
//!
//! An index is taken `% BAND` or `% BLOCKS` where it is known to be smaller. That changes nothing,
//! but spares a bounds check and its panic.

use super::format::BAND;
use super::spans::Rows;
use crate::buffer::chunk;
use crate::hint::cold;
use crate::simd::{BLOCK, Block, Bytes, HALF, Simd};

/// The blocks of the longest column.
pub(super) const BLOCKS: usize = BAND / BLOCK;
/// The columns that are transposed at once. A column can refer to as many before it.
pub(super) const STRIP: usize = HALF;

/// A byte of each row, after a block of zeros so that row 0 has a row above it.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct Column([Block; 1 + BLOCKS]);

impl Column {
    pub const ZERO: Self = Self([[0; BLOCK]; 1 + BLOCKS]);

    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, block: usize) -> Bytes<S> {
        Bytes::new(simd, self.0[1 + block % BLOCKS])
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, block: usize, bytes: Bytes<S>) {
        self.0[1 + block % BLOCKS] = bytes.0;
    }

    /// The byte above each of a block's.
    #[inline(always)]
    pub fn above<S: Simd>(&self, simd: S, block: usize) -> Bytes<S> {
        let from = &self.0.as_flattened()[block % BLOCKS * BLOCK + BLOCK - 1..];
        Bytes::new(simd, from.first_chunk().copied().unwrap_or_default())
    }

    /// 1 where a byte is less than the one above, else 0. In the low byte of a number that counts
    /// up, that is where the next byte takes a carry.
    #[inline(always)]
    pub fn carries<S: Simd>(&self, simd: S, block: usize) -> Bytes<S> {
        self.above(simd, block).at_most(self.get(simd, block)) + Bytes::splat(simd, 1)
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        self.0[1..].as_flattened()
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.0[1..].as_flattened_mut()
    }

    #[inline(always)]
    pub fn byte(&self, row: usize) -> u8 {
        self.bytes()[row % BAND]
    }

    #[inline(always)]
    pub fn set_byte(&mut self, row: usize, byte: u8) {
        self.bytes_mut()[row % BAND] = byte;
    }
}

/// A bit for each row, in a word for each block.
pub(super) type RowFlags = [u32; BLOCKS];

/// The number of rows in a band, from 1 to [`BAND`]. It holds the last row's index.
#[derive(Clone, Copy)]
pub(super) struct Height(usize);

impl Height {
    #[inline(always)]
    pub fn new(rows: usize) -> Self {
        Self(rows.wrapping_sub(1))
    }

    #[inline(always)]
    pub fn rows(self) -> usize {
        self.0 % BAND + 1
    }

    #[inline(always)]
    pub fn blocks(self) -> usize {
        self.0 % BAND / BLOCK + 1
    }

    /// The rows of `block`, from 1 to [`BLOCK`].
    #[inline(always)]
    pub fn rows_in(self, block: usize) -> u32 {
        (self.0.wrapping_sub(block * BLOCK).min(BLOCK - 1) + 1) as u32
    }

    /// Repeats the last of `rows` up to the end of its block.
    #[inline(always)]
    pub fn fill_up<T: Copy>(self, rows: &mut [T]) {
        if let Some([last, rest @ ..]) = rows.get_mut(self.rows() - 1..self.blocks() * BLOCK) {
            rest.fill(*last);
        }
    }

    /// A bit for each of the rows of `block`.
    #[inline(always)]
    pub fn mask(self, block: usize) -> u32 {
        u32::MAX >> (BLOCK as u32 - self.rows_in(block))
    }
}

/// What there is to know of a strip's constant columns.
#[derive(Clone, Copy)]
pub(super) struct Strip {
    /// The first row.
    pub top: [u8; STRIP],
    /// A bit for each column that is not constant.
    pub varying: u32,
}

/// The columns of the current strip and of the one before, by their numbers.
pub(super) struct Columns([Column; 2 * STRIP]);

impl Columns {
    pub const ZERO: Self = Self([Column::ZERO; _]);

    #[inline(always)]
    pub fn get(&self, number: usize) -> &Column {
        &self.0[number % (2 * STRIP)]
    }

    #[inline(always)]
    pub fn get_mut(&mut self, number: usize) -> &mut Column {
        &mut self.0[number % (2 * STRIP)]
    }

    /// Copies column `number` to the `count` after it.
    #[inline(always)]
    pub fn repeat<S: Simd>(&mut self, simd: S, number: usize, count: usize, height: Height) {
        for block in 0..height.blocks() {
            let bytes = self.get(number).get(simd, block);
            for later in number + 1..number + 1 + count {
                self.get_mut(later).set(block, bytes);
            }
        }
    }

    /// The bytes of the first three.
    #[inline(always)]
    pub fn first_three(&mut self) -> [&mut [u8]; 3] {
        let [a, b, c, ..] = &mut self.0;
        [a.bytes_mut(), b.bytes_mut(), c.bytes_mut()]
    }

    /// Fills the strip from column `first` on. `rows` has been through [`Height::fill_up`].
    #[inline(always)]
    pub fn load<S: Simd>(
        &mut self,
        simd: S,
        first: usize,
        page: &PaddedPage<'_>,
        rows: &Rows,
    ) -> Strip {
        let strip = &mut self.0.as_chunks_mut::<STRIP>().0[first / STRIP % 2];
        let page = page.from(first);
        let top = page.at(rows.starts[0]);
        let (tops, mut changes) = (Bytes::new(simd, simd.join(top, top)), Bytes::splat(simd, 0));
        let blocks = rows.starts.as_chunks::<BLOCK>().0;
        for (block, starts) in blocks.iter().enumerate().take(Height::new(rows.count).blocks()) {
            let pairs = page.rows_in_pairs(simd, starts);
            for pair in pairs {
                changes = changes | (pair ^ tops);
            }
            for (column, bytes) in strip.iter_mut().zip(Bytes::transpose(pairs)) {
                column.set(block, bytes);
            }
        }
        let varies = !changes.equal(Bytes::splat(simd, 0)).top_bits();
        Strip { top: *top, varying: (varies | varies >> HALF) & 0xffff }
    }

    /// Writes `width` columns, a strip or less, from `first` on. `None` if a row ends past `page`.
    #[inline(always)]
    pub fn store<S: Simd>(
        &self,
        simd: S,
        first: usize,
        width: usize,
        page: &mut [u8],
        rows: &Rows,
    ) -> Option<()> {
        let strip = &self.0.as_chunks::<STRIP>().0[first / STRIP % 2];
        let page = page.get_mut(first..)?;
        for (block, starts) in rows.starts.get(..rows.count)?.chunks(BLOCK).enumerate() {
            let mut bytes = [Bytes::splat(simd, 0); HALF];
            for (bytes, column) in bytes.iter_mut().zip(strip) {
                *bytes = column.get(simd, block);
            }
            let mut cells = [[0; STRIP]; BLOCK];
            for (i, pair) in Bytes::transpose(bytes).into_iter().enumerate() {
                [cells[i], cells[i + HALF]] = wide::bytemuck::cast(pair.0);
            }
            match width {
                STRIP => store_rows::<STRIP>(&cells, STRIP, page, starts),
                8.. => store_rows::<8>(&cells, width, page, starts),
                4.. => store_rows::<4>(&cells, width, page, starts),
                2.. => store_rows::<2>(&cells, width, page, starts),
                _ => store_rows::<1>(&cells, 1, page, starts),
            }?;
        }
        Some(())
    }
}

/// Writes exactly `width` bytes of each row, as two pieces of `N` that may overlap.
#[inline(always)]
fn store_rows<const N: usize>(
    cells: &[[u8; STRIP]; BLOCK],
    width: usize,
    page: &mut [u8],
    starts: &[u16],
) -> Option<()> {
    for (cells, &start) in cells.iter().zip(starts) {
        let (start, cells) = (usize::from(start), cells.get(..width)?);
        let row = page.get_mut(start..start + width)?;
        *row.first_chunk_mut::<N>()? = *cells.first_chunk()?;
        *row.last_chunk_mut::<N>()? = *cells.last_chunk()?;
    }
    Some(())
}

/// A page, or the part of it from some byte on, that can be read a block at a time up to its end.
#[derive(Clone, Copy)]
pub(super) struct PaddedPage<'a> {
    pub bytes: &'a [u8],
    end: &'a PageEnd,
}

/// The last block of a page, and then zeros.
pub(super) type PageEnd = [u8; 2 * BLOCK];

impl<'a> PaddedPage<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8], end: &'a mut PageEnd) -> Self {
        for (out, &byte) in end[..BLOCK].iter_mut().rev().zip(bytes.iter().rev()) {
            *out = byte;
        }
        Self { bytes, end }
    }

    #[inline(always)]
    pub fn from(self, start: usize) -> Self {
        Self { bytes: self.bytes.get(start..).unwrap_or_default(), ..self }
    }

    /// Half a block from each of `starts`. Pair `i` holds rows `i` and `i + HALF`.
    #[inline(always)]
    fn rows_in_pairs<S: Simd>(self, simd: S, starts: &[u16; BLOCK]) -> [Bytes<S>; HALF] {
        let mut pairs = [Bytes::splat(simd, 0); HALF];
        let last = starts.iter().fold(0, |last, &start| start.max(last));
        if usize::from(last) + HALF <= self.bytes.len() {
            // SAFETY: no start is later than `last`, and half a block from there lies in `bytes`.
            let at = |start: u16| unsafe {
                &*self.bytes.as_ptr().add(start.into()).cast::<[u8; HALF]>()
            };
            for (i, pair) in pairs.iter_mut().enumerate() {
                *pair = Bytes::new(simd, simd.join(at(starts[i]), at(starts[i + HALF])));
            }
        } else {
            for (i, pair) in pairs.iter_mut().enumerate() {
                *pair = Bytes::new(simd, simd.join(self.at(starts[i]), self.at(starts[i + HALF])));
            }
        }
        pairs
    }

    /// Up to a block of bytes from `start` on. They mean nothing if that is outside the page.
    #[inline(always)]
    pub fn at<const N: usize>(self, start: u16) -> &'a [u8; N] {
        chunk(self.bytes, start.into()).unwrap_or_else(|| {
            cold();
            let skip = usize::from(start).wrapping_sub(self.bytes.len()) % BLOCK;
            self.end[skip..].first_chunk().unwrap_or(&[0; N])
        })
    }
}
