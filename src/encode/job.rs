//! One input that the strategy has admitted, and the room for its stream.

use crate::strategy::Limits;
use crate::{CompressError, Strategy};
use core::mem::MaybeUninit;

/// Only [`Job::new`] makes one, so the levels can rely on the input's size.
pub(crate) struct Job<'a> {
    src: &'a [u8],
    out: &'a mut [MaybeUninit<u8>],
    limits: Limits,
    /// The hash table of `fast` and `balanced` has `1 << table_bits` buckets, up to its limit.
    pub table_bits: u32,
    /// Whether `fast` takes its shortcut for rows of one width. Only a benchmark turns it off.
    pub follows_strides: bool,
}

impl<'a> Job<'a> {
    #[inline]
    pub fn new(
        src: &'a [u8],
        out: &'a mut [MaybeUninit<u8>],
        strategy: &Strategy,
    ) -> Result<Self, CompressError> {
        let limits = strategy.admit(src.len())?;
        // Two to four buckets a byte: clearing the table is a real cost on short input.
        let table_bits = (src.len() | 1).ilog2() + 2;
        Ok(Self { src, out, limits, table_bits, follows_strides: true })
    }

    /// The same job, for a level that may hand it back.
    #[inline(always)]
    pub(super) fn attempt(&mut self) -> Job<'_> {
        Job { out: self.out, ..*self }
    }

    /// The input, of 1 to `i32::MAX` bytes.
    #[inline(always)]
    pub(super) fn src(&self) -> &'a [u8] {
        self.src
    }

    /// The input, the output buffer and the limits.
    #[inline(always)]
    pub(super) fn into_parts(self) -> (&'a [u8], &'a mut [MaybeUninit<u8>], Limits) {
        (self.src, self.out, self.limits)
    }
}
