//! The list in which a stretch's matches go from the search to the emitter.

use super::emit::Match;
use super::stretch::MAX_STRETCH;
use crate::format::{LITERAL_BITS, MIN_MATCH, tag_bits};
use core::mem::MaybeUninit;

/// Room for the matches that start in one stretch, or in each quarter of one.
pub(super) type List = [MaybeUninit<Found>; 4 * (MAX_STRETCH / 4).div_ceil(MIN_MATCH)];

/// A match and its place, in slots.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub(super) struct Found {
    at: u16,
    end: u16,
    offset: u16,
    growth: u16,
}

impl Found {
    #[inline(always)]
    pub fn new(at: usize, end: usize, offset: usize) -> Self {
        Self { at: at as u16, end: end as u16, offset: offset as u16, growth: 0 }
    }

    /// The same match, which could start `growth` bytes earlier.
    #[inline(always)]
    pub fn with_growth(self, growth: usize) -> Self {
        Self { growth: growth as u16, ..self }
    }

    /// Writes it to `out` a field at a time, which takes less than putting them together first.
    ///
    /// # Safety
    ///
    /// `out` is writable.
    #[inline(always)]
    pub unsafe fn store(self, out: *mut Self) {
        // SAFETY: the caller's promise.
        unsafe {
            (&raw mut (*out).at).write_volatile(self.at);
            (&raw mut (*out).end).write_volatile(self.end);
            (&raw mut (*out).offset).write_volatile(self.offset);
            (&raw mut (*out).growth).write_volatile(self.growth);
        }
    }

    #[inline(always)]
    pub fn at(&self) -> usize {
        self.at.into()
    }

    #[inline(always)]
    pub fn end(&self) -> usize {
        self.end.into()
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.end() - self.at()
    }

    #[inline(always)]
    pub fn offset(&self) -> usize {
        self.offset.into()
    }

    /// The first slot at which it could start.
    #[inline(always)]
    pub fn earliest(&self) -> usize {
        self.at() - usize::from(self.growth)
    }

    #[inline(always)]
    pub fn set_at(&mut self, at: usize) {
        self.at = at as u16;
    }

    #[inline(always)]
    pub fn set_end(&mut self, end: usize) {
        self.end = end as u16;
    }

    #[inline(always)]
    pub fn to_match(self) -> Match {
        Match { offset: self.offset(), len: self.len() }
    }
}

/// How many bits fewer the matches of a stretch take than their bytes would as literals.
#[inline(always)]
pub(super) fn saved_bits(matches: &[Found]) -> usize {
    // In 16 bits, so that the compiler puts many in a vector. The sum is at most 9 bits for each
    // byte of a stretch and of one more match, which fits.
    let saved = |found: &Found| {
        let len = found.end - found.at;
        LITERAL_BITS as u16 * len - tag_bits(len.into()) as u16
    };
    matches.iter().map(saved).sum::<u16>().into()
}
