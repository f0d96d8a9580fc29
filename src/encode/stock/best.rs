//! The best match of a search, packed so that one comparison ranks two of them.

use core::hint::select_unpredictable;

/// A match's length and slot in one word. The greater is the longer, or the newer of two as long.
#[derive(Clone, Copy)]
pub(super) struct Best(usize);

impl Best {
    pub const NONE: Best = Best(0);

    /// The least match of `len` bytes.
    #[inline(always)]
    pub const fn least(len: usize) -> Self {
        Self(len << 16)
    }

    /// The better of this match and one of `len` bytes with `slot`.
    #[inline(always)]
    pub fn or(self, len: usize, slot: isize) -> Self {
        let other = Self(Self::least(len).0 + slot as usize);
        select_unpredictable(other.0 > self.0, other, self)
    }

    /// Whether this match is as good as `other`.
    #[inline(always)]
    pub fn reaches(self, other: Self) -> bool {
        self.0 >= other.0
    }

    #[inline(always)]
    pub fn to_bits(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub fn from_bits(bits: u32) -> Self {
        Self(bits as usize)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0 >> 16
    }

    #[inline(always)]
    pub fn slot(self) -> isize {
        self.0 as u16 as isize
    }
}
