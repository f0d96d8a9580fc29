//! Gathers the text, a segment at a time, and writes each as matches and literals.

use super::matches::{self, SLACK};
use super::{Writer, huffman};
use crate::buffer::{copy, zeroed};
use crate::columnar::format::{SEGMENT, order};
use crate::columnar::spans::Text;
use crate::simd::{BLOCK, Simd, outlined};
use core::mem::MaybeUninit;

/// A shorter segment, such as a special space alone, is not worth a search.
const MIN_COMPRESSED: usize = 24;

#[inline(always)]
pub(super) fn write<S: Simd>(
    simd: S,
    out: &mut Writer<'_>,
    mut text: Text<'_>,
    page: &[u8],
    is_thorough: bool,
) -> Option<()> {
    let room = &mut [MaybeUninit::uninit(); SEGMENT + SLACK];
    while text.len > 0 {
        let len = text.len.min(SEGMENT);
        let segment = zeroed(room, len + SLACK);
        text.take(
            len,
            #[inline(always)]
            |span, at| match page.get(span.start..span.start + BLOCK) {
                Some(block) if span.len() <= BLOCK => copy(segment, at, block),
                _ => copy(segment, at, page.get(span)?),
            },
        )?;
        let (start, start_len) = (out.mark(), out.len());
        if len >= MIN_COMPRESSED {
            out.flag(true);
            outlined!(simd, compress(simd, out, segment, is_thorough))?;
        }
        if len < MIN_COMPRESSED || out.len() - start_len >= len {
            out.go_back(start);
            out.flag(false);
            out.bytes(segment.get(..len)?);
        }
    }
    Some(())
}

#[inline(always)]
fn compress<S: Simd>(
    simd: S,
    out: &mut Writer<'_>,
    segment: &[u8],
    is_thorough: bool,
) -> Option<()> {
    let room = &mut [MaybeUninit::uninit(); SEGMENT + SLACK];
    let literals = zeroed(room, segment.len());
    let count = out.with_length(
        #[inline(always)]
        |out| matches::parse(simd, out, segment, literals, is_thorough),
    )?;
    let literals = literals.get(..count)?;
    out.number(count, order::ALL_LITERALS);
    if !(is_thorough && outlined!(simd, huffman::write(simd, out, literals))) {
        out.flag(false);
        out.bytes(literals);
    }
    Some(())
}
