//! Reads bits, the most significant first.

use crate::buffer::chunk;
use core::hint::select_unpredictable;

/// Past the end it reads zeros, so that only [`Reader::is_at_end`] need tell a cut image.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    bytes: &'a [u8],
    /// In bits.
    at: u32,
}

impl<'a> Reader<'a> {
    /// The bits that [`Self::peek`] is sure to give.
    pub const PEEKED: u32 = 57;

    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// The next bits, at the top of a word.
    #[inline(always)]
    pub fn peek(&self) -> u64 {
        let word = match chunk(self.bytes, self.at / 8) {
            Some(word) => u64::from_be_bytes(*word),
            None => last_word(self.bytes, self.at as usize / 8),
        };
        word << (self.at % 8)
    }

    #[inline(always)]
    pub fn skip(&mut self, count: u32) {
        self.at += count;
    }

    /// Up to 32 bits.
    #[inline(always)]
    pub fn get(&mut self, count: u32) -> u32 {
        let bits = (self.peek() >> 32 << count >> 32) as u32;
        self.skip(count);
        bits
    }

    #[inline(always)]
    pub fn flag(&mut self) -> bool {
        self.get(1) == 1
    }

    #[inline(always)]
    pub fn byte(&mut self) -> u8 {
        self.get(8) as u8
    }

    #[inline(always)]
    pub fn small_byte(&mut self) -> u8 {
        let word = self.peek();
        let is_set = (word >> 63) as u8;
        self.skip(1 + 8 * u32::from(is_set));
        (word >> 55) as u8 * is_set
    }

    #[inline(always)]
    pub fn number(&mut self, order: u32) -> usize {
        let (value, count) = number(self.peek(), order);
        self.skip(count);
        value
    }

    /// `len` bytes, from the next whole one on.
    #[inline(always)]
    pub fn bytes(&mut self, len: usize) -> Option<&'a [u8]> {
        let start = self.at.div_ceil(8);
        let bytes = self.bytes.get(start as usize..)?.get(..len)?;
        self.at = 8 * (start + len as u32);
        Some(bytes)
    }

    /// The whole bytes that follow two which give their number.
    #[inline(always)]
    pub fn with_length(&mut self) -> Option<Self> {
        let len = u16::from_be_bytes(*self.bytes(2)?.first_chunk()?);
        Some(Self::new(self.bytes(len.into())?))
    }

    /// Whether it has read into the last byte, and no further.
    #[inline(always)]
    pub fn is_at_end(&self) -> bool {
        self.at.div_ceil(8) as usize == self.bytes.len()
    }
}

/// The fewer than eight bytes from `at` on, at the top of a word.
#[cold]
#[inline(never)]
fn last_word(bytes: &[u8], at: usize) -> u64 {
    let rest = bytes.get(at..).unwrap_or_default();
    if let Some(&last) = bytes.last_chunk() {
        return u64::from_be_bytes(last).unbounded_shl(64 - 8 * rest.len() as u32);
    }
    rest.iter()
        .zip((0..8).rev())
        .fold(0, |word, (&byte, place)| word | u64::from(byte) << (8 * place))
}

/// The exponential Golomb code at the top of `word`, and its bits. One that starts with 16 zeros
/// comes out as 65535, which no field allows.
#[inline(always)]
pub(super) fn number(word: u64, order: u32) -> (usize, u32) {
    let zeros = word.leading_zeros();
    let count = 2 * zeros + order + 1;
    let value = (word.wrapping_shr(count.wrapping_neg()) as u32).wrapping_sub(1 << order);
    (select_unpredictable(zeros < 16, value, u16::MAX.into()) as usize, count)
}
