//! The decoder. It zeroes the page, and then fills in what the image names, in the image's order.

mod column;
mod huffman;
mod pointers;
mod reader;
mod text;

use super::band::{Columns, Height, STRIP};
use super::format::{HEADER, Header, LENGTH_BITS, MAX_TABLES, TID, order};
use super::spans::{ListCursor, Rows, Span, Spans, Table};
use crate::simd::{Kernel, Simd, outlined};
use column::Band;
use reader::Reader;

/// Decodes the bytes after an image's version into a `page` of zeros.
pub(super) struct Decode<'a> {
    pub body: &'a [u8],
    pub page: &'a mut [u8],
}

impl Kernel for Decode<'_> {
    type Output = Option<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Option<()> {
        let Self { body, page } = self;
        let (input, spans) = (&mut Reader::new(body), &mut Spans::new());
        header(input, page)?;
        outlined!(simd, {
            let columns = &mut { Columns::ZERO };
            pointers::read(simd, input, columns, spans, page)?;
            strays(input, spans, page.len())?;
            tables(simd, input, columns, spans, page)
        })?;
        let text = spans.text();
        if text.len > 0 {
            outlined!(simd, text::read(simd, input, text, page))?;
        }
        input.is_at_end().then_some(())
    }
}

/// Reads the page's header. `None` if the image is of another length than `page`.
#[inline(always)]
fn header(input: &mut Reader<'_>, page: &mut [u8]) -> Option<()> {
    let len = page.len();
    let given = if input.flag() { None } else { Some(input.get(LENGTH_BITS) as usize + 1) };
    let header = page.first_chunk_mut::<HEADER>()?;
    for byte in header.iter_mut() {
        *byte = input.small_byte();
    }
    given.map_or(Header::read(header).is_cut_to(len), |given| given == len).then_some(())
}

#[inline(always)]
fn strays(input: &mut Reader<'_>, spans: &mut Spans, image_len: usize) -> Option<()> {
    let mut end = HEADER;
    while input.flag() {
        let (start, len) = (end + input.number(order::SPAN), input.number(order::SPAN) + 1);
        end = Some(start + len).filter(|&end| end <= image_len)?;
        spans.add_stray(Span::new(start, end))?;
    }
    spans.fit(image_len).then_some(())
}

#[inline(always)]
fn tables<S: Simd>(
    simd: S,
    input: &mut Reader<'_>,
    columns: &mut Columns,
    spans: &mut Spans,
    page: &mut [u8],
) -> Option<()> {
    let rows = &mut { Rows::EMPTY };
    if input.flag() {
        table(simd, input, columns, spans, Table::INDEX_HEADERS, rows, page)?;
        let next = &mut ListCursor::default();
        while spans.cut_lists(page, next, rows).map(|()| rows.count)? > 0 {
            band(simd, input, columns, rows, TID, page)?;
        }
    }
    for _ in 0..MAX_TABLES {
        if !input.flag() {
            break;
        }
        let (from_end, width) = (input.flag(), input.number(order::TABLE) + 1);
        (width <= page.len()).then_some(())?;
        table(simd, input, columns, spans, Table { from_end, width }, rows, page)?;
    }
    Some(())
}

#[inline(always)]
fn table<S: Simd>(
    simd: S,
    input: &mut Reader<'_>,
    columns: &mut Columns,
    spans: &mut Spans,
    table: Table,
    rows: &mut Rows,
    page: &mut [u8],
) -> Option<()> {
    let next = &mut 0;
    while spans.cut_band(table, next, rows).map(|()| rows.count)? > 0 {
        band(simd, input, columns, rows, table.width, page)?;
    }
    Some(())
}

#[inline(always)]
fn band<S: Simd>(
    simd: S,
    input: &mut Reader<'_>,
    columns: &mut Columns,
    rows: &Rows,
    width: usize,
    page: &mut [u8],
) -> Option<()> {
    outlined!(simd, {
        let band = &mut Band::new(Height::new(rows.count));
        for first in (0..width).step_by(STRIP) {
            let end = width.min(first + STRIP);
            band.read(simd, input, columns, first..end)?;
            columns.store(simd, first, end - first, page, rows)?;
        }
        Some(())
    })
}
