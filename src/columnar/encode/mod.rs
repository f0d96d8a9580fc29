//! The encoder. It finds the items, codes as columns what lines up from one item to the next, and
//! leaves the rest to the text.

mod column;
mod dictionary;
mod huffman;
mod matches;
mod packing;
mod pointers;
mod strays;
mod survey;
mod text;
mod writer;

use super::band::{Columns, Height, PaddedPage, STRIP};
use super::format::{HEADER, Header, INDEX_HEADER, LENGTH_BITS, MAX_TABLES, TID, order};
use super::spans::{ListCursor, Rows, Spans, Table, posting_list};
use super::{MAGIC, MAX_LEN, VERSION};
use crate::hint::prefetch;
use crate::simd::{Kernel, Simd, outlined};
use column::Band;
use core::mem::MaybeUninit;
use writer::Writer;

const CACHE_LINE: usize = 64;
/// The smallest page that PostgreSQL can be built with.
const MIN_PAGE_SIZE: usize = 1024;
/// The special space of a btree page.
const BTREE_SPECIAL: usize = 16;
/// With fewer rows, posting lists save less than their columns' headers take.
const MIN_LIST_ROWS: usize = 16;

/// Writes the columnar image of `page`, or as much of it as fits `dst`.
pub(super) struct Encode<'a> {
    pub page: &'a [u8],
    pub dst: &'a mut [MaybeUninit<u8>],
    /// Whether the level is `balanced`.
    pub is_thorough: bool,
}

pub(super) struct Image {
    pub len: usize,
    pub has_tables: bool,
}

impl Kernel for Encode<'_> {
    /// `None` if the input is no page.
    type Output = Option<Image>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Option<Image> {
        let Self { page, dst, is_thorough } = self;
        // Rows are read in no order that the CPU could foresee.
        for line in page.chunks(CACHE_LINE).take(MAX_LEN / CACHE_LINE) {
            prefetch(line.as_ptr());
        }
        let header_bytes = page.first_chunk()?;
        let header = Header::read(header_bytes);
        is_page(header, page.len()).then_some(())?;
        let (out, spans) = (&mut Writer::new(dst), &mut Spans::new());
        out.put(u32::from_be_bytes([MAGIC[0], MAGIC[1], MAGIC[2], VERSION]), 32);
        let is_cut = header.is_cut_to(page.len());
        out.flag(is_cut);
        if !is_cut {
            out.put(page.len() as u32 - 1, LENGTH_BITS);
        }
        for &byte in header_bytes {
            out.small_byte(byte);
        }
        let has_tables = outlined!(simd, {
            let (end, columns, band) =
                (&mut [0; _], &mut { Columns::ZERO }, &mut Band::new(is_thorough));
            let page = &PaddedPage::new(page, end);
            let mut encoder = Encoder { simd, out, page, columns, band, spans, is_thorough };
            encoder.find_spans(header)?;
            encoder.tables(header)
        })?;
        let text = spans.text();
        if text.len > 0 {
            outlined!(simd, text::write(simd, out, text, page, is_thorough))?;
        }
        out.align();
        Some(Image { len: out.len(), has_tables })
    }
}

/// Whether `header` is that of a page which is `len` bytes long, with or without its hole.
#[inline(always)]
fn is_page(header: Header, len: usize) -> bool {
    let Header { lower, upper, special, page_size } = header;
    [HEADER, lower, upper, special, page_size].is_sorted()
        && (MIN_PAGE_SIZE..=MAX_LEN).contains(&page_size)
        && (len == page_size || header.is_cut_to(len))
}

struct Encoder<'a, 'w, S> {
    simd: S,
    out: &'a mut Writer<'w>,
    page: &'a PaddedPage<'a>,
    columns: &'a mut Columns,
    band: &'a mut Band,
    spans: &'a mut Spans,
    is_thorough: bool,
}

impl<S: Simd> Encoder<'_, '_, S> {
    /// Writes the line pointers and the places of the strays. If the pointers make no sense, all
    /// of the page is stray.
    #[inline(always)]
    fn find_spans(&mut self, header: Header) -> Option<()> {
        let start = self.out.mark();
        for has_pointers in [true, false] {
            self.out.flag(has_pointers);
            let end = if has_pointers { pointers::write(self, header) } else { Some(HEADER) };
            let Self { simd, out, spans, page, .. } = self;
            if let Some(end) = end
                && outlined!(*simd, strays::write(out, spans, page.bytes, end)).is_some()
            {
                return Some(());
            }
            self.out.go_back(start);
            self.spans.clear();
        }
        None
    }

    /// Writes the tables, and returns whether there are any.
    #[inline(always)]
    fn tables(&mut self, header: Header) -> Option<bool> {
        let rows = &mut { Rows::EMPTY };
        let has_lists = header.special + BTREE_SPECIAL == header.page_size && self.has_lists();
        self.out.flag(has_lists);
        if has_lists {
            self.table(Table::INDEX_HEADERS, rows)?;
            let next = &mut ListCursor::default();
            while self.spans.cut_lists(self.page.bytes, next, rows).map(|()| rows.count)? > 0 {
                self.band(rows, TID);
            }
        }
        let mut survey = survey::Survey::new(self.is_thorough);
        for count in 0..MAX_TABLES {
            let table = survey.next_table(self.simd, self.page, self.spans.items());
            self.out.flag(table.is_some());
            let Some(table) = table else { return Some(has_lists || count > 0) };
            self.out.flag(table.from_end);
            self.out.number(table.width - 1, order::TABLE);
            self.table(table, rows)?;
        }
        Some(true)
    }

    /// Whether there are enough posting lists, and each lies in its item with only zeros after it.
    #[inline(always)]
    fn has_lists(&self) -> bool {
        let mut bytes = 0;
        if self.spans.items().iter().fold(0, |most, span| most.max(span.len() as u32)) <= 16 {
            return false;
        }
        for span in self.spans.items() {
            let item = self.page.bytes.get(span.start()..span.end());
            let Some(item) = item.filter(|item| item.len() >= INDEX_HEADER) else { return false };
            if let Some(list) = posting_list(item) {
                let is_last = item.get(list.end..).is_some_and(|rest| rest.iter().all(|&b| b == 0));
                if list.start < INDEX_HEADER || !is_last {
                    return false;
                }
                bytes += list.len();
            }
        }
        bytes >= MIN_LIST_ROWS * TID
    }

    #[inline(always)]
    fn table(&mut self, table: Table, rows: &mut Rows) -> Option<()> {
        let next = &mut 0;
        while self.spans.cut_band(table, next, rows).map(|()| rows.count)? > 0 {
            self.band(rows, table.width);
        }
        Some(())
    }

    #[inline(always)]
    fn band(&mut self, rows: &mut Rows, width: usize) {
        outlined!(self.simd, {
            let height = Height::new(rows.count);
            height.fill_up(&mut rows.starts);
            self.band.start(height);
            for first in (0..width).step_by(STRIP) {
                let strip = self.columns.load(self.simd, first, self.page, rows);
                let numbers = first..width.min(first + STRIP);
                self.band.write(self.simd, self.out, self.columns, numbers, strip);
            }
        })
    }
}
