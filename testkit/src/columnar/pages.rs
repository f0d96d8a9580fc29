//! Pages that no server writes: those of any rows at all, and real ones that were disturbed.

use crate::data::relations::{PAGE_SIZES, PageKind, without_hole};
use crate::data::{Kind, length, random};
use rand::{Rng, rngs::SmallRng, seq::IndexedRandom, seq::SliceRandom};

/// A whole page with as many of `items` as fit, each aligned to `unit` bytes.
pub fn of_items(size: usize, unit: usize, items: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let (mut page, mut lower, mut upper) = (vec![0; size], 24, size);
    for item in items {
        let room = item.len().next_multiple_of(unit);
        if lower + 4 + room > upper {
            break;
        }
        upper -= room;
        page[upper..][..item.len()].copy_from_slice(&item);
        page[lower..][..4].copy_from_slice(&pointer(upper, 1, item.len()));
        lower += 4;
    }
    for (at, value) in [(12, lower), (14, upper), (16, size), (18, size | 4)] {
        set_field(&mut page, at, value);
    }
    page
}

/// A whole page whose rows have a random law for each byte. They may be far shorter than a tuple,
/// and so more than the format's bands and spans hold.
pub fn of_columns(rng: &mut SmallRng, size: usize) -> Vec<u8> {
    let (shortest, spread) = (1 + length(rng, 200), length(rng, 40) * rng.random_range(0..2));
    let mut rows = vec![Vec::<u8>::new(); size / (shortest + 4) - length(rng, size / 204)];
    for j in 0..shortest + spread {
        let (law, base, step) = (rng.random_range(0..10), rng.random::<u8>(), length(rng, 255));
        let (outliers, back) = (length(rng, 40) as u32 * rng.random_range(0..2), length(rng, 17));
        let entries = random(rng, 1 + step % 18);
        for (number, row) in rows.iter_mut().enumerate() {
            let left = |back: usize| j.checked_sub(back + 1).map_or(0, |at| row[at]);
            let byte = match law {
                _ if rng.random_ratio(outliers, 100) => rng.random(),
                0 => 0,
                1 => base,
                2 => base.wrapping_add((number * step) as u8),
                3 => base.wrapping_add((number * step / 16) as u8),
                4 => base.wrapping_add(rng.random_range(0..=step) as u8),
                5 => left(back).wrapping_add(base & rng.random::<u8>() & 3),
                6 => entries[usize::from(left(0)) % entries.len()],
                7 => *entries.choose(rng).unwrap(),
                8 => *b"0123456789abcdef".choose(rng).unwrap(),
                _ => rng.random(),
            };
            row.push(byte);
        }
    }
    let (unit, is_cut_in_front) = (*[4, 8].choose(rng).unwrap(), rng.random());
    for row in &mut rows {
        let cut = length(rng, spread);
        row.drain(if is_cut_in_front { 0..cut } else { row.len() - cut..row.len() });
    }
    of_items(size, unit, rows)
}

/// A whole btree leaf whose items each have a posting list of `count` rows.
pub fn of_posting_lists(rng: &mut SmallRng, size: usize, count: usize) -> Vec<u8> {
    let mut row = 0;
    let item = |key: usize| {
        let len = (16 + 6 * count).next_multiple_of(8);
        let mut words = vec![0, 16, 0x2000 | count, 0x2000 | len, key, 0, 0, 0];
        for _ in 0..count {
            row += rng.random_range(1..9);
            words.extend([0, row / 200, row % 200 + 1]);
        }
        words.resize(len / 2, 0);
        words.into_iter().flat_map(|word| (word as u16).to_le_bytes()).collect()
    };
    // A btree's special space has 16 bytes.
    let mut page = of_items(size - 16, 8, (0..).map(item));
    page.resize(size, 0);
    set_field(&mut page, 18, size | 4);
    page
}

/// A page of any size, small ones more often. It may be disturbed, and may have lost its hole.
pub fn any(rng: &mut SmallRng) -> Vec<u8> {
    let size = PAGE_SIZES[length(rng, PAGE_SIZES.len() - 1)];
    let mut page = match rng.random_range(0..16) {
        0..4 => of_columns(rng, size),
        4 => {
            let count = rng.random_range(0..size / 12) >> length(rng, 6);
            of_posting_lists(rng, size, count)
        }
        _ => PageKind::choose(rng).generate(rng, size),
    };
    for _ in 0..length(rng, 3) {
        Disturbance::ALL.choose(rng).unwrap().apply(rng, &mut page);
    }
    if rng.random() { without_hole(&page) } else { page }
}

/// A way to spoil a whole page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disturbance {
    /// Items lose their line pointers and keep their bytes.
    DeadSpace,
    /// Items get shorter, so that their last bytes are padding.
    Padding,
    /// Items grow into their neighbours, or move by a few bytes.
    Overlap,
    /// Line pointers are copies of others.
    Duplicate,
    /// The line pointers are in any order.
    Shuffle,
    /// Line pointers point anywhere: at the header, at themselves, past the page.
    WildPointer,
    /// Items have the marks of a posting list, with any start and count.
    FalseList,
    /// The header's bounds and size are near the truth, at a limit, or anything.
    Header,
    /// Single bytes change, anywhere.
    Specks,
    /// A stretch is overwritten with other data.
    Overwrite,
    /// The page is cut short, or goes on.
    Length,
}

impl Disturbance {
    /// Every disturbance.
    pub const ALL: [Self; 11] = [
        Self::DeadSpace,
        Self::Padding,
        Self::Overlap,
        Self::Duplicate,
        Self::Shuffle,
        Self::WildPointer,
        Self::FalseList,
        Self::Header,
        Self::Specks,
        Self::Overwrite,
        Self::Length,
    ];

    /// Does it to `page`, in one place or in many.
    pub fn apply(self, rng: &mut SmallRng, page: &mut Vec<u8>) {
        let size = page.len();
        if size < 28 {
            return;
        }
        let count = (field(page, 12).clamp(28, size) - 24) / 4;
        match self {
            Self::Shuffle => page[24..].as_chunks_mut::<4>().0[..count].shuffle(rng),
            Self::Header => {
                let at = *[12, 14, 16, 18].choose(rng).unwrap();
                let near = (field(page, at) + rng.random_range(0..=16)).wrapping_sub(8);
                let any = rng.random_range(0..1 << 16);
                let values = [0, 23, 24, size - 1, size, size + 256, 0xffff, near, near, any];
                set_field(page, at, *values.choose(rng).unwrap());
            }
            Self::Specks => {
                (0..=length(rng, size / 4)).for_each(|_| page[rng.random_range(0..size)] ^= 0x21);
            }
            Self::Overwrite => {
                let at = rng.random_range(0..size);
                let len = 1 + length(rng, size - at - 1);
                page[at..at + len].copy_from_slice(&Kind::Mixed.generate(rng, len));
            }
            Self::Length if rng.random_ratio(1, 4) => page.extend_from_within(..=length(rng, 27)),
            Self::Length => page.truncate(size - 1 - length(rng, size - 1)),
            _ => (0..=length(rng, count)).for_each(|_| self.apply_to_an_item(rng, page, count)),
        }
    }

    fn apply_to_an_item(self, rng: &mut SmallRng, page: &mut [u8], count: usize) {
        let [at, other] = [(); 2].map(|()| 24 + 4 * rng.random_range(0..count));
        let (size, offset, len) = (page.len(), field(page, at) & 0x7fff, field(page, at + 2) >> 1);
        let new = match self {
            Self::DeadSpace => pointer(offset * rng.random_range(0..2), rng.random_range(0..4), 0),
            Self::Padding => pointer(offset, 1, len.saturating_sub(1 + length(rng, 8))),
            Self::Overlap if rng.random() => pointer(offset, 1, len + 1 + length(rng, 99)),
            Self::Overlap => pointer(offset.saturating_sub(1 + length(rng, 16)), 1, len),
            Self::Duplicate => *page[other..].first_chunk().unwrap(),
            Self::FalseList => {
                if let Some(head) = page.get_mut(offset..offset + 8) {
                    set_field(head, 2, length(rng, len + 8));
                    set_field(head, 4, 0x2000 | length(rng, len / 5));
                    head[7] |= 0x20;
                }
                return;
            }
            _ => {
                let (any, short) = (rng.random_range(0..1 << 15), length(rng, 64));
                let offsets = [0, 16, 24, at & !7, size.saturating_sub(len), size - 1, size, any];
                let lens = [len, len, short, size, 0x7fff, any];
                let [offset, len] = [&offsets[..], &lens].map(|of| *of.choose(rng).unwrap());
                pointer(offset, rng.random_range(0..4), len)
            }
        };
        page[at..at + 4].copy_from_slice(&new);
    }
}

fn pointer(offset: usize, flags: usize, len: usize) -> [u8; 4] {
    ((offset & 0x7fff | flags << 15 | len << 17) as u32).to_le_bytes()
}

fn field(bytes: &[u8], at: usize) -> usize {
    u16::from_le_bytes([bytes[at], bytes[at + 1]]).into()
}

fn set_field(bytes: &mut [u8], at: usize, value: usize) {
    bytes[at..at + 2].copy_from_slice(&(value as u16).to_le_bytes());
}
