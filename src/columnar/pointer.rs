//! Line pointers, and the guess at where each one's item lies.

use super::format::{HEADER, Header, MAX_SPANS, POINTER, width_of};
use super::spans::Span;

#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub offset: usize,
    pub flags: u8,
    pub len: usize,
}

impl Pointer {
    #[inline(always)]
    pub fn read(bytes: [u8; POINTER]) -> Self {
        let word = u32::from_le_bytes(bytes) as usize;
        Self { offset: word & 0x7fff, flags: (word >> 15 & 3) as u8, len: word >> 17 }
    }

    #[inline(always)]
    pub fn to_bytes(self) -> [u8; POINTER] {
        let word = self.offset | usize::from(self.flags) << 15 | self.len << 17;
        (word as u32).to_le_bytes()
    }
}

/// How the items of a page are placed.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub pointers: usize,
    /// The bytes that are cut out before the items.
    hole: usize,
    page_size: usize,
    /// Items start at multiples of `1 << shift`, and an offset in those units takes `offset_bits`.
    pub shift: u32,
    pub offset_bits: u32,
    /// Where the next item is expected to end, and where the last one starts.
    cursor: usize,
    last: usize,
}

impl Placement {
    /// For an image of `len` bytes.
    #[inline(always)]
    pub fn new(header: Header, len: usize, shift: u32) -> Option<Self> {
        let pointers = header.lower.checked_sub(HEADER)? / POINTER;
        let (hole, page_size) = (header.page_size.checked_sub(len)?, header.page_size);
        let offset_bits = width_of(header.page_size.saturating_sub(1) >> shift);
        let (cursor, last) = (header.special, header.special);
        (pointers <= MAX_SPANS).then_some(Self {
            pointers,
            hole,
            page_size,
            shift,
            offset_bits,
            cursor,
            last,
        })
    }

    /// The bytes that an item of `len` takes, with its padding.
    #[inline(always)]
    pub fn room(&self, len: usize) -> usize {
        let mask = (1 << self.shift) - 1;
        (len + mask) & !mask
    }

    /// PostgreSQL fills a page downwards, so an item usually ends where the one before it starts.
    #[inline(always)]
    pub fn guess(&self, room: usize) -> usize {
        self.cursor.wrapping_sub(room)
    }

    /// Moves on past an item that lies where it was guessed to.
    #[inline(always)]
    pub fn pass_guessed(&mut self, offset: usize) {
        (self.cursor, self.last) = (offset, offset);
    }

    /// Moves on past all of `pointers`, if each has an item that lies where it was guessed to. So
    /// it is on a page that has only been appended to, and this loop needs no branch.
    #[inline(always)]
    pub fn pass_all_guessed(&mut self, pointers: &[[u8; POINTER]]) -> bool {
        let (Some(&first), Some(&last)) = (pointers.first(), pointers.last()) else { return true };
        let mask = (1 << self.shift) - 1;
        let is_before = |bytes, next: u32| {
            let Pointer { offset, len, .. } = Pointer::read(bytes);
            (len > 0) & (offset as u32 + ((len as u32 + mask) & !mask) == next)
        };
        let offset = |bytes| Pointer::read(bytes).offset;
        let pairs = pointers.iter().skip(1).zip(pointers);
        let all = is_before(first, self.cursor as u32)
            && pairs
                .fold(true, |all, (&this, &before)| all & is_before(this, offset(before) as u32));
        if all {
            self.pass_guessed(offset(last));
        }
        all
    }

    /// Moves on past any other. A key that was inserted later lies elsewhere, and the next one
    /// carries on from before it. So the cursor follows a jump only once a second item has.
    #[inline(always)]
    pub fn pass_given(&mut self, offset: usize, room: usize) {
        self.cursor = if offset + room == self.last { offset } else { self.cursor };
        self.last = offset;
    }

    /// The item of `len` bytes at `offset`. Its span means nothing unless [`Self::holds_all`].
    #[inline(always)]
    pub fn span(&self, offset: usize, len: usize) -> Span {
        let start = offset.wrapping_sub(self.hole);
        Span::new(start, start.wrapping_add(len))
    }

    /// Whether the item of each of `pointers` lies in the image.
    #[inline(always)]
    pub fn holds_all(&self, pointers: &[[u8; POINTER]]) -> bool {
        let (hole, page_size) = (self.hole as u32, self.page_size as u32);
        pointers.iter().fold(true, |all, &bytes| {
            let Pointer { offset, len, .. } = Pointer::read(bytes);
            let (offset, len) = (offset as u32, len as u32);
            all & ((len == 0) | (offset >= hole) & (offset + len <= page_size))
        })
    }
}
