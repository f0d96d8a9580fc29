//! Writes bits, the most significant first.

use crate::buffer::chunk_mut;
use crate::hint::cold;
use core::mem::MaybeUninit;

/// Past the end of its buffer it only counts, so the buffer's size never changes the image.
pub(super) struct Writer<'a> {
    dst: &'a mut [MaybeUninit<u8>],
    mark: Mark,
}

/// A place to go back to.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    /// The whole bytes, which have all been written if they fit.
    at: u32,
    /// Its low `pending` bits are those of the next byte.
    bits: u64,
    pending: u32,
}

impl<'a> Writer<'a> {
    /// The most bits that one [`Self::put`] takes.
    pub const MAX_BITS: u32 = 56;

    #[inline(always)]
    pub fn new(dst: &'a mut [MaybeUninit<u8>]) -> Self {
        Self { dst, mark: Mark::default() }
    }

    /// Runs `body` on a copy, which the compiler can keep in registers: it cannot tell that the
    /// bytes which are written are not this writer's own.
    #[inline(always)]
    pub fn local<T>(&mut self, body: impl FnOnce(&mut Writer<'_>) -> T) -> T {
        let mut copy = Writer { dst: self.dst, mark: self.mark };
        let result = body(&mut copy);
        self.mark = copy.mark;
        result
    }

    /// Writes `value`, which fits `count` bits.
    #[inline(always)]
    pub fn put(&mut self, value: impl Into<u64>, count: u32) {
        let (value, Mark { at, bits, pending }) = (value.into(), self.mark);
        debug_assert!(count <= Self::MAX_BITS && value >> count == 0);
        let (bits, pending) = (bits << count | value, pending + count);
        self.store(at, bits.wrapping_shl(pending.wrapping_neg()).to_be_bytes());
        self.mark = Mark { at: at + pending / 8, bits, pending: pending % 8 };
    }

    #[inline(always)]
    fn store<const N: usize>(&mut self, at: u32, bytes: [u8; N]) {
        match chunk_mut(self.dst, at) {
            Some(room) => *room = bytes.map(MaybeUninit::new),
            None => {
                cold();
                store_what_fits(self.dst, at, &{ bytes });
            }
        }
    }

    #[inline(always)]
    pub fn flag(&mut self, flag: bool) {
        self.put(flag, 1);
    }

    #[inline(always)]
    pub fn number(&mut self, value: usize, order: u32) {
        let (code, count) = number(value, order);
        self.put(code, count);
    }

    /// A byte that is often 0.
    #[inline(always)]
    pub fn small_byte(&mut self, byte: u8) {
        let (code, count) = small_byte(byte);
        self.put(code, count);
    }

    /// Fills up the byte with zeros.
    #[inline(always)]
    pub fn align(&mut self) {
        self.put(0u8, self.mark.pending.wrapping_neg() % 8);
    }

    /// Aligns, and writes `bytes`.
    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.align();
        store_what_fits(self.dst, self.mark.at, bytes);
        self.mark.at += bytes.len() as u32;
    }

    /// Writes what `body` does as whole bytes, after two that give their number.
    #[inline(always)]
    pub fn with_length<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        self.align();
        self.put(0u8, 16);
        let start = self.mark.at;
        let result = body(self);
        self.align();
        self.store(start - 2, ((self.mark.at - start) as u16).to_be_bytes());
        result
    }

    /// The whole bytes so far.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.mark.at as usize
    }

    #[inline(always)]
    pub fn mark(&self) -> Mark {
        self.mark
    }

    #[inline(always)]
    pub fn go_back(&mut self, mark: Mark) {
        self.mark = mark;
    }
}

#[inline(never)]
fn store_what_fits(dst: &mut [MaybeUninit<u8>], at: u32, bytes: &[u8]) {
    for (out, &byte) in dst.get_mut(at as usize..).unwrap_or_default().iter_mut().zip(bytes) {
        out.write(byte);
    }
}

/// The exponential Golomb code of `value`, which is under 65535, and its bits.
#[inline(always)]
pub(super) fn number(value: usize, order: u32) -> (u32, u32) {
    let code = value as u32 + (1 << order);
    (code, (2 * (u32::BITS - code.leading_zeros())).wrapping_sub(order + 1))
}

#[inline(always)]
pub(super) fn small_byte(byte: u8) -> (u32, u32) {
    let is_set = u32::from(byte != 0);
    (is_set << 8 | u32::from(byte), 1 + 8 * is_set)
}
