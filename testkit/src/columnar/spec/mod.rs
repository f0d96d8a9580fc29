//! A decoder written from `docs/columnar-format.md`, which shares no code with the crate's.

mod band;
mod segment;

use super::bits::{Reader, require, width};
use super::{Feature, Features};
use std::ops::Range;

/// What the format's page says of an image.
pub enum Verdict {
    /// It is this page, and makes use of these features.
    Valid(Vec<u8>, Features),
    /// It gives two values to each byte that is `None` here. A decoder may keep either.
    Contradictory(Vec<Option<u8>>),
    /// It is an error.
    Corrupt,
    /// It is damaged, and what a decoder makes of it depends on which of two values that keeps.
    Open,
}

/// Decodes a columnar image of `len` bytes.
pub fn decode(image: &[u8], len: usize) -> Verdict {
    let Some(body) = image.strip_prefix(&[1, 0, 0, 1]) else { return Verdict::Corrupt };
    if !(24..=32_768).contains(&len) || body.len() > 65_536 {
        return Verdict::Corrupt;
    }
    let mut decoder = Decoder {
        bits: Reader::new(body),
        page: vec![0; len],
        states: vec![State::Blank; len],
        items: Vec::new(),
        strays: Vec::new(),
        is_open: false,
        used: Features::new(),
    };
    let is_read = decoder.image().is_some();
    let Decoder { page, states, is_open, used, .. } = decoder;
    if is_read && !states.contains(&State::Contested) {
        Verdict::Valid(page, used)
    } else if is_open {
        Verdict::Open
    } else if is_read {
        let settled = |(byte, state)| (state != State::Contested).then_some(byte);
        Verdict::Contradictory(page.into_iter().zip(states).map(settled).collect())
    } else {
        Verdict::Corrupt
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Blank,
    Filled,
    Contested,
}

type Span = Range<usize>;

struct Decoder<'a> {
    bits: Reader<'a>,
    page: Vec<u8>,
    states: Vec<State>,
    items: Vec<Span>,
    strays: Vec<Span>,
    /// Whether a byte that steers the decoder may have two values.
    is_open: bool,
    used: Features,
}

impl Decoder<'_> {
    fn image(&mut self) -> Option<()> {
        self.header()?;
        self.pointers()?;
        self.strays()?;
        self.posting_lists()?;
        self.tables()?;
        self.text()?;
        self.bits.finish()
    }

    fn fill(&mut self, places: impl IntoIterator<Item = usize>, bytes: &[u8]) {
        for (at, &byte) in places.into_iter().zip(bytes) {
            self.states[at] = match self.states[at] {
                State::Blank => State::Filled,
                _ if self.page[at] != byte => State::Contested,
                state => state,
            };
            self.page[at] = byte;
        }
    }

    fn note(&mut self, feature: Feature) {
        self.used.insert(feature);
    }

    fn note_if(&mut self, condition: bool, feature: Feature) {
        self.used.extend(condition.then_some(feature));
    }

    fn header(&mut self) -> Option<()> {
        let given = if self.bits.flag()? { None } else { Some(self.bits.u(15)? + 1) };
        self.note(if given.is_some() { Feature::LengthGiven } else { Feature::LengthImplied });
        for at in 0..24 {
            let byte = self.bits.small()?;
            self.fill([at], &[byte]);
        }
        let (lower, upper) = (field(&self.page, 12), field(&self.page, 14));
        let implied = (256 * usize::from(self.page[19]) + lower).checked_sub(upper);
        require(given.or(implied) == Some(self.page.len()))
    }

    fn pointers(&mut self) -> Option<()> {
        if !self.bits.flag()? {
            self.note(Feature::NoPointers);
            return Some(());
        }
        let unit = if self.bits.flag()? { 8 } else { 4 };
        self.note(if unit == 8 { Feature::Unit8 } else { Feature::Unit4 });
        let (lower, special) = (field(&self.page, 12), field(&self.page, 16));
        let size = 256 * usize::from(self.page[19]);
        let hole = size.checked_sub(self.page.len())?;
        self.note(if hole > 0 { Feature::HoleCutOut } else { Feature::WholePage });
        let count = lower.checked_sub(24)? / 4;
        require(count <= 2048)?;

        let (mut cursor, mut last) = (special, special);
        for first in (0..count).step_by(512) {
            self.note_if(first > 0, Feature::SeveralPointerBands);
            for (number, row) in (first..).zip(self.band(512.min(count - first), 3)?) {
                let (length, flags, given) = (field(&row, 0), usize::from(row[2] >> 1), row[2] & 1);
                let room = length.next_multiple_of(unit);
                let offset = match (length, given) {
                    (0, 0) => 0,
                    (0, _) => self.bits.n(6)?,
                    (_, 0) => cursor.checked_sub(room)?,
                    (_, _) => unit * self.bits.u(width((size - 1) / unit))?,
                };
                let is_aside = given == 1 && offset + room != last;
                self.note(match (length, given) {
                    (0, 0) => Feature::EmptyPointer,
                    (0, _) => Feature::Redirect,
                    (_, 0) => Feature::OffsetPredicted,
                    _ if is_aside => Feature::OffsetAside,
                    _ => Feature::OffsetMovesCursor,
                });
                if length > 0 {
                    self.items.push(self.span(offset.checked_sub(hole)?, length)?);
                    cursor = if is_aside { cursor } else { offset };
                    last = offset;
                }
                require(offset < 1 << 15 && flags < 4 && length < 1 << 15)?;
                let pointer = (offset | flags << 15 | length << 17) as u32;
                self.fill(self.span(24 + 4 * number, 4)?, &pointer.to_le_bytes());
            }
        }
        Some(())
    }

    fn span(&self, start: usize, len: usize) -> Option<Span> {
        (start + len <= self.page.len()).then_some(start..start + len)
    }

    fn strays(&mut self) -> Option<()> {
        let mut end = 24;
        while self.bits.flag()? {
            self.note(Feature::Stray);
            let (gap, len) = (self.bits.n(4)?, self.bits.n(4)? + 1);
            self.strays.push(self.span(end + gap, len)?);
            end += gap + len;
        }
        let total: usize = self.items.iter().chain(&self.strays).map(Span::len).sum();
        let mut spans = self.items.clone();
        spans.sort_by_key(|span| span.start);
        self.note_if(spans.windows(2).any(|two| two[0].end > two[1].start), Feature::ItemsOverlap);
        require(self.items.len() + self.strays.len() <= 2048 && total <= self.page.len())
    }

    fn posting_lists(&mut self) -> Option<()> {
        if !self.bits.flag()? {
            return Some(());
        }
        let starts: Vec<usize> = self.items.iter().map(|item| item.start).collect();
        let mut owners = vec![0; self.page.len() + 8];
        self.items.iter().cloned().flatten().for_each(|at| owners[at] += 1);
        self.is_open = starts.iter().any(|&at| owners[at..at + 8].iter().any(|&count| count > 1));
        self.table(false, 8)?;
        let mut rows = Vec::new();
        for (item, start) in self.items.iter_mut().zip(starts) {
            let head = self.page.get(start..start + 8)?;
            if head[5] & head[7] & 0x20 != 0 {
                let (list, count) = (start + field(head, 2), field(head, 4) & 0xfff);
                require(list >= start + 8 && list + 6 * count <= item.end)?;
                rows.extend((0..count).map(|row| list + 6 * row..list + 6 * row + 6));
                item.end = list;
            }
        }
        self.note_if(!rows.is_empty(), Feature::PostingList);
        self.note_if(rows.len() > 512, Feature::SeveralListBands);
        self.rows(&rows, 6)
    }

    fn tables(&mut self) -> Option<()> {
        for number in 0..16 {
            if !self.bits.flag()? {
                break;
            }
            let (from_end, width) = (self.bits.flag()?, self.bits.n(4)? + 1);
            require(width <= self.page.len())?;
            self.note_if(number > 0, Feature::SeveralTables);
            self.note_if(number == 15, Feature::SixteenTables);
            self.note(if from_end { Feature::TableFromEnd } else { Feature::TableFromStart });
            self.table(from_end, width)?;
        }
        Some(())
    }

    fn table(&mut self, from_end: bool, width: usize) -> Option<()> {
        let mut rows = Vec::new();
        for item in &mut self.items {
            if item.start == item.end {
                continue;
            }
            require(width <= item.len())?;
            if from_end {
                item.end -= width;
                rows.push(item.end..item.end + width);
            } else {
                rows.push(item.start..item.start + width);
                item.start += width;
            }
        }
        self.note_if(rows.len() > 512, Feature::SeveralTableBands);
        self.rows(&rows, width)
    }

    fn rows(&mut self, places: &[Span], width: usize) -> Option<()> {
        for places in places.chunks(512) {
            for (place, row) in places.iter().zip(self.band(places.len(), width)?) {
                self.fill(place.clone(), &row);
            }
        }
        Some(())
    }

    fn text(&mut self) -> Option<()> {
        let places: Vec<usize> = self.items.iter().chain(&self.strays).cloned().flatten().collect();
        self.note_if(places.len() > 8192, Feature::SeveralSegments);
        for places in places.chunks(8192) {
            let segment = self.segment(places.len())?;
            self.fill(places.iter().copied(), &segment);
        }
        Some(())
    }
}

fn field(bytes: &[u8], at: usize) -> usize {
    usize::from(bytes[at]) + 256 * usize::from(bytes[at + 1])
}
