//! The best match of a search, packed so that one comparison ranks two of them.

use crate::encode::found::Found;
use core::hint::select_unpredictable;

/// A match's length and slot in one word. The greater is the longer, or the newer of two as long.
#[derive(Clone, Copy)]
pub(super) struct Best(u32);

impl Best {
    pub const NONE: Best = Best(0);

    /// The least match of `len` bytes.
    #[inline(always)]
    pub const fn least(len: usize) -> Self {
        Self((len as u32) << 16)
    }

    /// A match of `len` bytes with `slot`.
    #[inline(always)]
    pub fn new(len: usize, slot: isize) -> Self {
        Self(Self::least(len).0 + slot as u32)
    }

    /// The better of this match and one of `len` bytes with `slot`.
    #[inline(always)]
    pub fn or(self, len: usize, slot: isize) -> Self {
        let other = Self::new(len, slot);
        select_unpredictable(other.0 > self.0, other, self)
    }

    /// Whether this match is as good as `other`.
    #[inline(always)]
    pub fn reaches(self, other: Self) -> bool {
        self.0 >= other.0
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        (self.0 >> 16) as usize
    }

    /// This match, as found by the search at `slot`.
    #[inline(always)]
    pub fn found_at(self, slot: usize) -> Found {
        Found::new(slot, slot + self.len(), slot - usize::from(self.0 as u16))
    }
}
