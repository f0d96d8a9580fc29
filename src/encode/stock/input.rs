//! The input, with a padded copy of its end, so that a whole block can be read at any position.

use crate::simd::BLOCK;
use core::hint::select_unpredictable;

pub(super) struct Input<'a> {
    pub bytes: &'a [u8],
    /// The last block of `bytes`, which ends at `end[BLOCK]`, and then zeros.
    end: [u8; 2 * BLOCK],
}

impl<'a> Input<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut end = [0; 2 * BLOCK];
        match bytes.last_chunk::<BLOCK>() {
            Some(last) => end[..BLOCK].copy_from_slice(last),
            None => end[..BLOCK]
                .iter_mut()
                .rev()
                .zip(bytes.iter().rev())
                .for_each(|(to, from)| *to = *from),
        }
        Self { bytes, end }
    }

    /// A readable block that starts with `bytes[at..]`, for any `at <= bytes.len()`.
    #[inline(always)]
    pub fn block(&self, at: usize) -> *const u8 {
        let copy = self.end.as_ptr().wrapping_add(BLOCK).wrapping_sub(self.bytes.len());
        select_unpredictable(at + BLOCK <= self.bytes.len(), self.bytes.as_ptr(), copy)
            .wrapping_add(at)
    }
}
