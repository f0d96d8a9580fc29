//! The bytes of a page that are still to be coded. The encoder and the decoder cut the same rows
//! off the same spans, and what is left at the end is the text.

use super::format::{BAND, INDEX_HEADER, MAX_SPANS, TID};
use crate::buffer::zeroed;
use core::{mem::MaybeUninit, ops::Range};
use wide::bytemuck::{Pod, Zeroable};

/// A range of the page: its start in the low 16 bits, and its end in the high. One word lets loops
/// use vectors.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Span(u32);

// SAFETY: it is a `u32`, and any value is allowed.
unsafe impl Zeroable for Span {}
// SAFETY: the same.
unsafe impl Pod for Span {}

impl Span {
    /// Only the low 16 bits of each count.
    #[inline(always)]
    pub fn new(start: usize, end: usize) -> Self {
        Self(start as u32 & 0xffff | (end as u32) << 16)
    }

    #[inline(always)]
    pub fn start(self) -> usize {
        (self.0 & 0xffff) as usize
    }

    #[inline(always)]
    pub fn end(self) -> usize {
        (self.0 >> 16) as usize
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        ((self.0 >> 16).wrapping_sub(self.0) & 0xffff) as usize
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() as u32 == 0
    }
}

/// A row of each item that is not used up.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub from_end: bool,
    pub width: usize,
}

impl Table {
    /// The table that comes before the posting lists.
    pub const INDEX_HEADERS: Self = Self { from_end: false, width: INDEX_HEADER };

    /// Cuts a row off `span`, and returns where that starts.
    #[inline(always)]
    fn cut(&self, span: &mut Span) -> u16 {
        let (width, before) = (self.width as u32, span.0);
        span.0 =
            before.wrapping_add(if self.from_end { (width << 16).wrapping_neg() } else { width });
        (if self.from_end { span.0 >> 16 } else { before }) as u16
    }
}

/// The items, and after them the stray bytes that lie in no item.
pub(super) struct Spans {
    /// The first `count` have been written.
    spans: [MaybeUninit<Span>; MAX_SPANS],
    /// At most `MAX_SPANS`.
    count: usize,
    /// At most `count`.
    items: usize,
}

impl Spans {
    #[inline(always)]
    pub fn new() -> Self {
        Self { spans: [MaybeUninit::uninit(); MAX_SPANS], count: 0, items: 0 }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        (self.count, self.items) = (0, 0);
    }

    /// Has `fill` put items in the places for `most` more, and say how many it did.
    #[inline(always)]
    pub fn add_items(
        &mut self,
        most: usize,
        fill: impl FnOnce(&mut [Span]) -> Option<usize>,
    ) -> Option<()> {
        let room = self.spans.get_mut(self.count..)?.get_mut(..most)?;
        self.count += fill(zeroed(room, most))?.min(most);
        self.items = self.count;
        Some(())
    }

    #[inline(always)]
    pub fn add_stray(&mut self, stray: Span) -> Option<()> {
        self.spans.get_mut(self.count)?.write(stray);
        self.count += 1;
        Some(())
    }

    /// Whether they would fit an image of `len` bytes end to end. Spans may overlap, so this is what
    /// bounds the work.
    #[inline(always)]
    pub fn fit(&self, len: usize) -> bool {
        self.text().len <= len
    }

    #[inline(always)]
    fn all(&self) -> &[Span] {
        // SAFETY: the first `count` have been written.
        unsafe { core::slice::from_raw_parts(self.spans.as_ptr().cast(), self.count) }
    }

    #[inline(always)]
    pub fn items(&self) -> &[Span] {
        self.all().get(..self.items).unwrap_or_default()
    }

    #[inline(always)]
    fn items_mut(&mut self) -> &mut [Span] {
        // SAFETY: the first `count` have been written, and the items are among them.
        unsafe { core::slice::from_raw_parts_mut(self.spans.as_mut_ptr().cast(), self.items) }
    }

    /// Cuts the rows of `table`'s next band, and lists where they start. `next` is the item to go on
    /// from. `None` if an item is too short.
    #[inline(always)]
    pub fn cut_band(&mut self, table: Table, next: &mut usize, rows: &mut Rows) -> Option<()> {
        let items = self.items_mut().get_mut(*next..)?;
        let (mut count, mut shortest) = (0, u16::MAX);
        // Most tables take every item, and then the loop needs no branch.
        let band = items.len().min(BAND);
        if items.iter().take(band).fold(true, |all, &span| all & !span.is_empty()) {
            for (span, row) in items.iter_mut().zip(&mut rows.starts) {
                shortest = shortest.min(span.len() as u16);
                *row = table.cut(span);
            }
            (count, *next) = (band, *next + band);
        } else {
            for span in items {
                let Some(row) = rows.starts.get_mut(count) else { break };
                *next += 1;
                if !span.is_empty() {
                    shortest = shortest.min(span.len() as u16);
                    (*row, count) = (table.cut(span), count + 1);
                }
            }
        }
        rows.count = count;
        (usize::from(shortest) >= table.width).then_some(())
    }

    /// Like [`Self::cut_band`], for the rows of the posting lists. The items' headers have been cut
    /// off, and are in `page`. `None` if a list does not lie in its item.
    #[inline(always)]
    pub fn cut_lists(&mut self, page: &[u8], next: &mut ListCursor, rows: &mut Rows) -> Option<()> {
        rows.count = 0;
        while let Some(room @ [_, ..]) = rows.starts.get_mut(rows.count..) {
            if next.list.is_empty() {
                let Some(span) = self.items_mut().get_mut(next.item) else {
                    break;
                };
                next.item += 1;
                let item = span.start().checked_sub(INDEX_HEADER)?;
                let Some(list) = posting_list(page.get(item..span.end())?) else { continue };
                (list.start >= INDEX_HEADER && item + list.end <= span.end()).then_some(())?;
                next.list = item + list.start..item + list.end;
                *span = Span::new(span.start(), next.list.start);
            }
            let count = room.len().min(next.list.len() / TID);
            let start = |i: usize| (next.list.start as u16).wrapping_add((i * TID) as u16);
            // Most lists are short, and a fixed number of rows needs no loop.
            match room.first_chunk_mut::<16>() {
                Some(some) if count <= some.len() => *some = core::array::from_fn(start),
                _ => room.iter_mut().take(count).enumerate().for_each(|(i, row)| *row = start(i)),
            }
            next.list.start += count * TID;
            rows.count += count;
        }
        Some(())
    }

    /// What is left of the spans, in order.
    #[inline(always)]
    pub fn text(&self) -> Text<'_> {
        let spans = self.all();
        let len = spans.iter().map(|span| span.len() as u32).sum::<u32>() as usize;
        Text { len, spans, done: 0 }
    }
}

/// Where a btree item's posting list lies, if its header says that it has one.
#[inline(always)]
pub(super) fn posting_list(item: &[u8]) -> Option<Range<usize>> {
    const MARKS: u64 = 1 << 45 | 1 << 61;
    let header = u64::from_le_bytes(*item.first_chunk()?);
    let (start, count) = ((header >> 16 & 0xffff) as usize, (header >> 32 & 0xfff) as usize);
    (header & MARKS == MARKS).then_some(start..start + count * TID)
}

/// The next item to look at for a posting list, and the rest of the last list.
#[derive(Default)]
pub(super) struct ListCursor {
    item: usize,
    list: Range<usize>,
}

/// Where the rows of one band start.
pub(super) struct Rows {
    pub starts: [u16; BAND],
    pub count: usize,
}

impl Rows {
    pub const EMPTY: Self = Self { starts: [0; BAND], count: 0 };
}

/// The text that is still to be coded.
pub(super) struct Text<'a> {
    pub len: usize,
    spans: &'a [Span],
    /// How many bytes of the first span have been taken already.
    done: usize,
}

impl Text<'_> {
    /// Takes the next `len` bytes, and calls `copy` with each piece's place in the page and its
    /// place among those bytes.
    #[inline(always)]
    pub fn take(
        &mut self,
        len: usize,
        mut copy: impl FnMut(Range<usize>, usize) -> Option<()>,
    ) -> Option<()> {
        self.len = self.len.checked_sub(len)?;
        let (mut at, mut spans) = (0, self.spans);
        let mut done = core::mem::take(&mut self.done);
        while at < len {
            // Many pages have no text but their special space, after hundreds of empty spans.
            while let Some((some, rest)) = spans.split_first_chunk::<8>()
                && some.iter().fold(0, |any, span| any | span.len() as u32) == 0
            {
                spans = rest;
            }
            for span in spans.iter().take(8) {
                let (start, left) = (span.start() + done, span.len() - done);
                if left > len - at {
                    (self.spans, self.done) = (spans, done + len - at);
                    return copy(start..start + len - at, at);
                }
                copy(start..start + left, at)?;
                (at, done, spans) = (at + left, 0, spans.get(1..)?);
            }
        }
        self.spans = spans;
        Some(())
    }
}
