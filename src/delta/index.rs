//! The hash table that finds content which moved or repeats.
//!
//! It holds every eighth position of the base, so it costs an eighth of a full index to build.
//! A search slides the key over eight consecutive positions of the target, and one of them lines
//! up with an entry if the rows share 15 bytes there.

use core::mem::MaybeUninit;

/// The bytes that are hashed, and the distance between indexed positions.
pub(super) const KEY: usize = 8;

const MIN_SLOTS: usize = 16;
const MAX_SLOTS: usize = 8192;

/// An entry is a position in its low 16 bits, then this flag, then 15 more bits of the hash.
/// Those reject almost every false hit without a look at the rows.
const IN_TARGET: u32 = 1 << 16;
const PLACE_BITS: u32 = 17;

/// The table's memory. Only as much as the rows need is ever touched.
pub(super) type Slots = [MaybeUninit<u32>; MAX_SLOTS];

/// Where some bytes were seen.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Base(usize),
    Target(usize),
}

pub(super) struct Index<'a> {
    slots: &'a mut Slots,
    /// The first `1 << bits` slots are initialised. Zero until the table is built.
    bits: u32,
}

impl<'a> Index<'a> {
    /// An index that costs nothing until [`Index::built`] is called.
    #[inline(always)]
    pub fn new(slots: &'a mut Slots) -> Self {
        Self { slots, bits: 0 }
    }

    /// The table. The first call sizes it for `base` and `new_len` bytes of target, and fills it.
    #[inline(always)]
    pub fn built(&mut self, base: &[u8], new_len: usize) -> Table<'_> {
        let is_new = self.bits == 0;
        if is_new {
            let wanted = 2 * base.len().max(new_len) / KEY;
            self.bits = wanted.clamp(MIN_SLOTS, MAX_SLOTS).next_power_of_two().trailing_zeros();
            self.slots.iter_mut().take(1 << self.bits).for_each(|slot| _ = slot.write(0));
        }
        let mut table = Table { slots: self.slots, shift: u32::BITS - self.bits };
        if is_new {
            // Backwards, so that the first of several equal keys stays: it matches furthest.
            for (i, key) in base.as_chunks().0.iter().enumerate().rev() {
                table.insert(key, (i * KEY) as u32);
            }
        }
        table
    }
}

/// An [`Index`] that has been built.
pub(super) struct Table<'a> {
    slots: &'a mut Slots,
    /// Any 32-bit value that is shifted down by this names an initialised slot.
    shift: u32,
}

impl Table<'_> {
    /// Notes that the target has `key` at `at`.
    #[inline(always)]
    pub fn insert_target(&mut self, key: &[u8; KEY], at: usize) {
        self.insert(key, IN_TARGET | at as u32);
    }

    /// A place that probably holds `key`. The caller compares the bytes.
    #[inline(always)]
    pub fn find(&self, key: &[u8; KEY]) -> Option<Place> {
        let (slot, check) = self.hash(key);
        // SAFETY: `shift` keeps the slot among the initialised ones.
        let place = unsafe { self.slots.get_unchecked(slot).assume_init() } ^ check;
        if place >= 1 << PLACE_BITS {
            return None;
        }
        let at = usize::from(place as u16);
        Some(if place & IN_TARGET == 0 { Place::Base(at) } else { Place::Target(at) })
    }

    #[inline(always)]
    fn insert(&mut self, key: &[u8; KEY], place: u32) {
        let (slot, check) = self.hash(key);
        // SAFETY: `shift` keeps the slot inside the table.
        unsafe { self.slots.get_unchecked_mut(slot) }.write(check | place);
    }

    /// The slot of `key`, and the check bits of its entry.
    #[inline(always)]
    fn hash(&self, key: &[u8; KEY]) -> (usize, u32) {
        let hash = (u64::from_le_bytes(*key).wrapping_mul(0x9e37_79b1_85eb_ca87) >> 32) as u32;
        ((hash >> self.shift) as usize, hash << PLACE_BITS)
    }
}
