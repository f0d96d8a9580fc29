//! The layout that all pages share: a header, line pointers, a hole, items and the special space.

use crate::{length, random};
use rand::{Rng, rngs::SmallRng};

pub(super) const HEADER_SIZE: usize = 24;
/// The states of a line pointer, as its `lp_flags` bits.
pub(super) const UNUSED: u32 = 0;
pub(super) const NORMAL: u32 = 1 << 15;
pub(super) const REDIRECT: u32 = 2 << 15;
pub(super) const DEAD: u32 = 3 << 15;

/// A line pointer's bits, short of an item's place and length, and the item if it has one.
pub(super) struct Slot {
    pub bits: u32,
    pub item: Vec<u8>,
}

/// A page under construction.
pub(super) struct Page {
    pub bytes: Vec<u8>,
    pub slots: Vec<Slot>,
    special_at: usize,
    room: usize,
}

impl Page {
    /// An empty page, most often to be filled. One in four has stale bytes wherever nothing is put.
    pub fn new(rng: &mut SmallRng, size: usize, special: &[u8]) -> Self {
        let mut bytes = if rng.random_ratio(1, 4) { random(rng, size) } else { vec![0; size] };
        let special_at = size - special.len();
        bytes[special_at..].copy_from_slice(special);
        let room = special_at - HEADER_SIZE;
        Self { bytes, slots: Vec::new(), special_at, room: room - length(rng, room) }
    }

    /// Adds a slot, unless the page is full.
    pub fn push(&mut self, bits: u32, item: Vec<u8>) -> bool {
        let Some(room) = self.room.checked_sub(4 + item.len().next_multiple_of(8)) else {
            return false;
        };
        self.room = room;
        self.slots.push(Slot { bits, item });
        true
    }

    /// Lays the items out from the end of the page, in this order of slots.
    pub fn finish(mut self, rng: &mut SmallRng, order: &[usize]) -> Vec<u8> {
        let mut upper = self.special_at;
        for &number in order {
            let Slot { bits, item } = &self.slots[number];
            upper -= item.len().next_multiple_of(8);
            self.bytes[upper..][..item.len()].copy_from_slice(item);
            let place = if item.is_empty() { 0 } else { upper | item.len() << 17 };
            let pointer = (bits | place as u32).to_le_bytes();
            self.bytes[HEADER_SIZE + 4 * number..][..4].copy_from_slice(&pointer);
        }
        let lower = HEADER_SIZE + 4 * self.slots.len();
        self.with_header(rng, lower, upper)
    }

    /// Puts `contents` where the line pointers would be.
    pub fn finish_with(mut self, rng: &mut SmallRng, contents: &[u8]) -> Vec<u8> {
        let (lower, upper) = (HEADER_SIZE + contents.len(), self.special_at);
        self.bytes[HEADER_SIZE..lower].copy_from_slice(contents);
        self.with_header(rng, lower, upper)
    }

    fn with_header(mut self, rng: &mut SmallRng, lower: usize, upper: usize) -> Vec<u8> {
        let lsn = [length(rng, 300) as u32, rng.random::<u32>() & !7].map(u32::to_le_bytes);
        let (checksum, flags) = (rng.random_range(0..1 << 16), length(rng, 5));
        let words = [checksum, flags, lower, upper, self.special_at, self.bytes.len() | 4, 0, 0];
        self.bytes[..8].copy_from_slice(lsn.as_flattened());
        self.bytes[8..24].copy_from_slice(words.map(|n| (n as u16).to_le_bytes()).as_flattened());
        self.bytes
    }
}

/// Appends zeros up to a multiple of `alignment`.
pub(super) fn align(item: &mut Vec<u8>, alignment: usize) {
    item.resize(item.len().next_multiple_of(alignment), 0);
}
