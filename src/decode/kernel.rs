//! The decoder's loop: parse a batch, then copy its literals and matches.
//!
//! It only tells good streams from bad. `items::explain` finds the cause afterwards.

use super::batch::{End, Scratch};
use super::output::Output;
use crate::format::maximum_compressed_size;
use crate::simd::{Kernel, Simd, outlined};
use core::mem::MaybeUninit;

/// One call of the decoder. It gives the bytes decoded, or `None` for PostgreSQL's -1.
pub(super) struct Decode<'a> {
    pub stream: &'a [u8],
    pub dst: &'a mut [MaybeUninit<u8>],
    pub partial: bool,
}

impl Kernel for Decode<'_> {
    type Output = Option<usize>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Option<usize> {
        let Self { stream, dst, partial } = self;
        // No item beyond this is reached before the output is full.
        let (mut stream, unreached) =
            stream.split_at(maximum_compressed_size(dst.len(), stream.len()));
        let mut output = Output::new(dst);
        let mut scratch = MaybeUninit::<Scratch>::uninit();
        // SAFETY: a `Scratch` is made of `MaybeUninit` alone.
        let scratch = unsafe { scratch.assume_init_mut() };

        let accepted = loop {
            let mut batch = {
                let (scratch, stream) = (&mut *scratch, &mut stream);
                outlined!(simd, move scratch.parse(simd, stream))
            };
            let Some(read) = output.append(simd, &mut batch) else { break false };
            if output.is_full() {
                let used_up = read == batch.len() && batch.end() == End::Clean;
                break partial || (used_up && stream.is_empty() && unreached.is_empty());
            }
            if stream.is_empty() {
                break partial && batch.end() != End::CutTag;
            }
        };
        let decoded = output.finish();
        accepted.then_some(decoded)
    }
}
