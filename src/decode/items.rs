//! A stream as its literals and matches, for tools that explain or salvage one.

use super::DecompressError;
use crate::format::{LONG_MATCH, MIN_MATCH};

/// The bits of a control byte whose items are still to come, under a marker bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Control(u16);

impl Control {
    /// No bit is left, so the next byte of the stream is a control byte.
    pub const SPENT: Self = Self(1);

    #[inline(always)]
    pub fn new(byte: u8) -> Self {
        Self(0x100 | u16::from(byte))
    }

    #[inline(always)]
    pub fn next_is_tag(self) -> bool {
        self.0 & 1 != 0
    }

    #[inline(always)]
    pub fn skip(&mut self) {
        self.0 >>= 1;
    }
}

/// The offset, length and size of the tag that `bytes` start with, or `None` if it is cut short.
#[inline(always)]
pub(super) fn parse_tag(bytes: &[u8]) -> Option<(usize, usize, usize)> {
    let (high, low, len, size) = match *bytes {
        [high, low, ..] if high & 15 != 15 => (high, low, MIN_MATCH + usize::from(high & 15), 2),
        [high, low, extra, ..] => (high, low, LONG_MATCH + usize::from(extra), 3),
        _ => return None,
    };
    Some((usize::from(high >> 4) << 8 | usize::from(low), len, size))
}

/// One literal or match of a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    /// Where its first byte is in the stream.
    pub stream_pos: usize,
    /// Where its first byte goes in the output.
    pub raw_pos: usize,
    /// What it writes.
    pub kind: ItemKind,
}

/// What an [`Item`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    /// This byte.
    Literal(u8),
    /// A copy of earlier output, which may overlap the copy itself.
    Match {
        /// How far back the copy starts: 1 to 4095.
        offset: usize,
        /// The bytes to copy: 3 to 273.
        len: usize,
    },
}

/// Lists the items of `stream`. The iterator ends with the stream, or after its first error.
///
/// ```
/// use pglzx::ItemKind::{Literal, Match};
///
/// let kinds: Vec<_> = pglzx::items(&[0x02, b'a', 0x04, 0x01]).flatten().map(|i| i.kind).collect();
/// assert_eq!(kinds, [Literal(b'a'), Match { offset: 1, len: 7 }]);
/// ```
pub fn items(stream: &[u8]) -> Items<'_> {
    Items { stream, pos: 0, raw_pos: 0, control: Control::SPENT }
}

/// Why `stream` does not decode to exactly `raw_len` bytes, given that it does not.
#[cold]
pub(super) fn explain(stream: &[u8], raw_len: usize) -> DecompressError {
    let mut items = items(stream);
    while items.raw_pos < raw_len {
        match items.next() {
            Some(Ok(_)) => {}
            Some(Err(error)) => return error,
            None => return DecompressError::TooShort { decoded: items.raw_pos, expected: raw_len },
        }
    }
    DecompressError::TrailingBytes { stream_pos: items.pos }
}

/// The iterator that [`items`] returns.
#[derive(Clone, Debug)]
pub struct Items<'a> {
    stream: &'a [u8],
    pos: usize,
    raw_pos: usize,
    control: Control,
}

impl Items<'_> {
    fn read_tag(&mut self) -> Result<ItemKind, DecompressError> {
        let (stream_pos, raw_pos) = (self.pos, self.raw_pos);
        let (offset, len, size) = parse_tag(self.stream.get(stream_pos..).unwrap_or_default())
            .ok_or(DecompressError::TruncatedTag { stream_pos })?;
        if offset == 0 || offset > raw_pos {
            return Err(DecompressError::BadOffset { stream_pos, raw_pos, offset });
        }
        self.pos += size;
        self.raw_pos = raw_pos.saturating_add(len);
        Ok(ItemKind::Match { offset, len })
    }
}

impl Iterator for Items<'_> {
    type Item = Result<Item, DecompressError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.control == Control::SPENT {
            self.control = Control::new(*self.stream.get(self.pos)?);
            self.pos += 1;
        }
        let (stream_pos, raw_pos, byte) = (self.pos, self.raw_pos, *self.stream.get(self.pos)?);
        let is_tag = self.control.next_is_tag();
        self.control.skip();
        let kind = if is_tag {
            self.read_tag().inspect_err(|_| self.stream = &[])
        } else {
            self.pos += 1;
            self.raw_pos = raw_pos.saturating_add(1);
            Ok(ItemKind::Literal(byte))
        };
        Some(kind.map(|kind| Item { stream_pos, raw_pos, kind }))
    }
}
