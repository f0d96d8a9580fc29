//! The hash table that finds content which moved or repeats.
//!
//! It holds every eighth position of the base, so it costs an eighth of a full index to build.
//! A search slides the key over eight consecutive positions of the target, and one of them lines
//! up with an entry if the rows share 15 bytes there. For a page it also holds short keys, from a
//! small part of the base.

use crate::buffer::take;
use core::mem::MaybeUninit;
use core::ops::Range;

/// The bytes that are hashed, and the distance between indexed positions.
pub(super) const KEY: usize = 8;

/// The bytes of a key that count in a [`short_key`].
pub(super) const SHORT_KEY: usize = 4;
/// The distance between short keys. A match grows backwards, so few are missed.
const SHORT_KEY_STEP: usize = 3;

const MIN_SLOTS: usize = 16;
const MAX_SLOTS: usize = 8192;

/// A place is this flag, and the position of a key. Even in the longest input, that is below 2^16.
const IN_TARGET: u32 = 1 << 16;
const PLACES: u32 = 2 * IN_TARGET;

/// The table's memory. Only as much as the rows need is ever touched.
///
/// A slot holds a place plus the low half of its key's hash. Taking another key's hash off again
/// almost never leaves a place, which rejects a collision without a look at the rows.
pub(super) type Slots = [MaybeUninit<u32>; MAX_SLOTS];

/// The bytes that hold [`Slots`] at any alignment.
pub(super) const WORKSPACE_SIZE: usize = size_of::<Slots>() + align_of::<Slots>();

/// The table's memory in a caller's workspace, if that has [`WORKSPACE_SIZE`] bytes.
#[inline]
pub(super) fn slots_in(workspace: &mut [MaybeUninit<u8>]) -> Option<&mut Slots> {
    take(&mut workspace.get_mut(..WORKSPACE_SIZE)?, MAX_SLOTS)?.first_chunk_mut()
}

/// Where some bytes were seen.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub at: usize,
    /// Otherwise they are in the base.
    pub in_target: bool,
}

pub(super) struct Index<'a> {
    slots: &'a mut Slots,
    /// A hash that is shifted down by this names an initialised slot. Zero until there are any.
    shift: u32,
}

impl<'a> Index<'a> {
    /// An index that knows nothing, and has cost nothing.
    #[inline(always)]
    pub fn new(slots: &'a mut Slots) -> Self {
        Self { slots, shift: 0 }
    }

    /// The same table, with a copy of its size that a loop can keep in a register.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Index<'_> {
        Index { slots: self.slots, shift: self.shift }
    }

    #[inline(always)]
    pub fn is_built(&self) -> bool {
        self.shift != 0
    }

    /// Makes the table an empty one, of about `wanted` slots.
    #[inline(always)]
    pub fn clear(&mut self, wanted: usize) {
        let count = wanted.clamp(MIN_SLOTS, MAX_SLOTS).next_power_of_two();
        self.slots.iter_mut().take(count).for_each(|slot| _ = slot.write(0));
        self.shift = u64::BITS - count.trailing_zeros();
    }

    /// Sizes the table for `base` and for `new_len` bytes of target, and enters the base.
    #[inline(never)]
    pub fn build(&mut self, base: &[u8], new_len: usize) {
        self.clear(2 * base.len().max(new_len) / KEY);
        // Backwards, so that the first of several equal keys stays: it matches furthest.
        let keys = base.as_chunks().0;
        let mut at = (keys.len() * KEY) as u32;
        for key in keys.iter().rev() {
            at -= KEY as u32;
            self.insert(key, at);
        }
    }

    /// Enters the short keys of a part of the base, backwards as [`Index::build`] does.
    #[inline(never)]
    pub fn enter_short_keys(&mut self, base: &[u8], part: Range<usize>) {
        let mut table = self.reborrow();
        let mut rest = base.get(part.clone()).unwrap_or_default();
        while let Some(key) = rest.last_chunk() {
            table.insert(&short_key(key), (part.start + rest.len() - KEY) as u32);
            rest = rest.get(..rest.len() - SHORT_KEY_STEP).unwrap_or_default();
        }
    }

    /// Enters a key that the target has at `at`.
    #[inline(always)]
    pub fn enter_target(&mut self, key: &[u8; KEY], at: usize) {
        self.insert(key, IN_TARGET | at as u32);
    }

    /// Enters the target's keys on either side of `at`, so that a period of up to two keys shows at
    /// once. Then slides a key over the next positions, and returns the first that the table knows.
    #[inline(always)]
    pub fn probe(&mut self, target: &[u8], at: usize) -> Option<usize> {
        let (passed, rest) = target.split_at_checked(at)?;
        let ahead: &[u8; 2 * KEY] = rest.first_chunk()?;
        let mut table = self.reborrow();
        if let Some(key) = passed.last_chunk() {
            table.enter_target(key, at - KEY);
        }
        table.enter_target(ahead.first_chunk()?, at);
        for step in 1..KEY + 1 {
            if table.find(ahead.get(step..)?.first_chunk()?).is_some() {
                return Some(at + step);
            }
        }
        None
    }

    /// A place that probably holds `key`. It may be anywhere, even outside the rows.
    #[inline(always)]
    pub fn find(&self, key: &[u8; KEY]) -> Option<Place> {
        if !self.is_built() {
            return None;
        }
        let hash = hash(key);
        // SAFETY: the table is built, so `shift` keeps the slot among the initialised ones.
        let slot = unsafe { self.slots.get_unchecked((hash >> self.shift) as usize).assume_init() };
        let place = slot.wrapping_sub(hash as u32);
        (place < PLACES)
            .then_some(Place { at: usize::from(place as u16), in_target: place >= IN_TARGET })
    }

    #[inline(always)]
    fn insert(&mut self, key: &[u8; KEY], place: u32) {
        if self.is_built() {
            let hash = hash(key);
            // SAFETY: the table is built, so `shift` keeps the slot inside it.
            let slot = unsafe { self.slots.get_unchecked_mut((hash >> self.shift) as usize) };
            slot.write(place.wrapping_add(hash as u32));
        }
    }
}

/// The key that stands for the first [`SHORT_KEY`] bytes of `key` alone.
#[inline(always)]
pub(super) fn short_key(key: &[u8; KEY]) -> [u8; KEY] {
    (u64::from_le_bytes(*key) & ((1 << (8 * SHORT_KEY)) - 1)).to_le_bytes()
}

#[inline(always)]
fn hash(key: &[u8; KEY]) -> u64 {
    u64::from_le_bytes(*key).wrapping_mul(0x9e37_79b1_85eb_ca87)
}
