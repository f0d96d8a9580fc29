//! A page, and the part of it that an image leaves out.

use super::{PageError, check_page_size};
use core::fmt;

/// Where `pd_lower` and `pd_upper` lie in a page's header, in the machine's byte order.
const BOUNDS_AT: usize = 12;
/// PostgreSQL's `SizeOfPageHeaderData`.
pub(crate) const HEADER_SIZE: usize = 24;

/// The unused middle of a page, which is left out of its image and comes back as zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Hole {
    /// Where it starts: WAL's `hole_offset`.
    pub offset: u16,
    /// Its size: WAL's `hole_length`.
    pub len: u16,
}

impl Hole {
    /// No hole: the image holds the whole page.
    pub const NONE: Hole = Hole { offset: 0, len: 0 };

    /// The hole of a standard page of `page_size` bytes that starts with `header`.
    #[inline]
    pub(crate) fn of_standard(header: &[u8], page_size: usize) -> Self {
        let Some(&[l0, l1, u0, u1]) = header.get(BOUNDS_AT..BOUNDS_AT + 4) else {
            return Self::NONE;
        };
        let (lower, upper) = (u16::from_ne_bytes([l0, l1]), u16::from_ne_bytes([u0, u1]));
        let is_sane =
            HEADER_SIZE <= lower.into() && lower < upper && usize::from(upper) <= page_size;
        if is_sane { Self { offset: lower, len: upper - lower } } else { Self::NONE }
    }

    /// The first byte after it.
    #[inline]
    pub(crate) fn end(self) -> usize {
        usize::from(self.offset) + usize::from(self.len)
    }

    /// Whether one of PostgreSQL's pages, of `page_size` bytes, can have this hole.
    #[inline]
    pub(super) fn fits(self, page_size: usize) -> bool {
        (self.offset == 0) == (self.len == 0) && self.end() <= page_size
    }
}

/// A page to compress, and its hole if it has one.
#[derive(Clone, Copy)]
pub struct Page<'a> {
    before: &'a [u8],
    hole: Hole,
    after: &'a [u8],
}

impl<'a> Page<'a> {
    /// A page whose bytes from `pd_lower` to `pd_upper` are unused, as in heaps and btrees:
    /// PostgreSQL's `REGBUF_STANDARD`. It has no hole unless `24 <= pd_lower < pd_upper <= size`.
    ///
    /// Only the caller can know this. Visibility-map and free-space-map pages have such a header
    /// and live data in between, which this would lose: use [`Page::opaque`] when in doubt.
    #[inline]
    pub fn standard(bytes: &'a [u8]) -> Result<Self, PageError> {
        let (whole, hole) = (Self::opaque(bytes)?, Hole::of_standard(bytes, bytes.len()));
        let Some((before, rest)) = bytes.split_at_checked(hole.offset.into()) else {
            return Ok(whole);
        };
        Ok(rest
            .get(hole.len.into()..)
            .map_or(whole, |after| Self::from_sides(before, hole.len, after)))
    }

    /// A page of which every byte is kept, whatever its header says.
    #[inline]
    pub fn opaque(bytes: &'a [u8]) -> Result<Self, PageError> {
        check_page_size(bytes.len())?;
        Ok(Self::from_sides(&[], 0, bytes))
    }

    /// What the image leaves out. Restoring the page needs it.
    #[inline]
    pub const fn hole(&self) -> Hole {
        self.hole
    }

    /// The page that has `hole_len` unused bytes between `before` and `after`. Without a hole, all
    /// of it is in `after`.
    #[inline]
    pub(crate) fn from_sides(before: &'a [u8], hole_len: u16, after: &'a [u8]) -> Self {
        Self { before, hole: Hole { offset: before.len() as u16, len: hole_len }, after }
    }

    /// The bytes on each side of the hole. With no hole the second is the whole page.
    #[inline]
    pub(super) fn sides(&self) -> [&'a [u8]; 2] {
        [self.before, self.after]
    }

    #[inline]
    pub(super) fn size(&self) -> usize {
        self.before.len() + usize::from(self.hole.len) + self.after.len()
    }
}

impl fmt::Debug for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page").field("size", &self.size()).field("hole", &self.hole).finish()
    }
}
