//! Reads the text, a segment at a time, and puts it in its spans.

use super::{Reader, huffman, reader::number};
use crate::buffer::{copy, zeroed};
use crate::columnar::format::{MIN_MATCH, SEGMENT, order};
use crate::columnar::spans::Text;
use crate::hint::cold;
use crate::simd::{BLOCK, HALF, Simd, outlined};
use core::mem::MaybeUninit;

#[inline(always)]
pub(super) fn read<S: Simd>(
    simd: S,
    input: &mut Reader<'_>,
    mut text: Text<'_>,
    page: &mut [u8],
) -> Option<()> {
    // Each has room for a copy of whole blocks to overshoot.
    let [segment, literals] = &mut [[MaybeUninit::uninit(); SEGMENT + BLOCK]; 2];
    while text.len > 0 {
        let len = text.len.min(SEGMENT);
        let segment = if input.flag() {
            let (matches, count) = (input.with_length()?, input.number(order::ALL_LITERALS));
            let (segment, literals) =
                (zeroed(segment, len + BLOCK), zeroed(literals, count + BLOCK));
            let out = literals.get_mut(..count)?;
            if input.flag() {
                outlined!(simd, huffman::read(input, out))?;
            } else {
                copy(out, 0, input.bytes(count)?)?;
            }
            let used = outlined!(simd, expand(simd, matches, literals, segment, len))?;
            (used == count).then_some(&*segment)?
        } else {
            input.bytes(len)?
        };
        text.take(
            len,
            #[inline(always)]
            |span, at| match segment.get(at..at + span.len())? {
                [] => Some(()),
                piece => copy(page, span.start, piece),
            },
        )?;
    }
    Some(())
}

/// Makes `len` bytes of literals and matches, and returns how many literals that took.
#[inline(always)]
fn expand<S: Simd>(
    simd: S,
    mut input: Reader<'_>,
    literals: &[u8],
    out: &mut [u8],
    len: usize,
) -> Option<usize> {
    let (mut at, mut used) = (0, 0);
    loop {
        let word = input.peek();
        let (run, run_bits) = number(word, order::LITERALS);
        let end = Some(at + run).filter(|&end| end <= len)?;
        out.get_mut(at..at + BLOCK)?.copy_from_slice(chunk::<BLOCK>(literals, used)?);
        if run > BLOCK {
            cold();
            copy(out, at, literals.get(used..used + run)?)?;
        }
        (at, used) = (end, used + run);
        input.skip(run_bits);
        if at == len {
            return input.is_at_end().then_some(used);
        }

        // A run and a length that fit a segment take 26 and 25 bits at most, so one word has both.
        let (extra, len_bits) = number(word.wrapping_shl(run_bits), order::MATCH);
        input.skip(len_bits);
        let offset = input.number(order::OFFSET) + 1;
        let end = Some(at + MIN_MATCH + extra).filter(|&end| end <= len)?;
        repeat(simd, out, at.checked_sub(offset)?, at, end)?;
        at = end;
    }
}

/// Copies from `from` to `at`, as if a byte at a time, up to `end` and up to a block beyond.
#[inline(always)]
fn repeat<S: Simd>(simd: S, out: &mut [u8], from: usize, mut at: usize, end: usize) -> Option<()> {
    let offset = at - from;
    if offset >= HALF {
        loop {
            for _ in 0..2 {
                let bytes = *chunk::<HALF>(out, at - offset)?;
                out.get_mut(at..at + HALF)?.copy_from_slice(&bytes);
                at += HALF;
            }
            if at >= end {
                return Some(());
            }
        }
    }
    let (tile, step) = (simd.tile(chunk(out, from)?, offset), BLOCK - BLOCK.checked_rem(offset)?);
    while at < end {
        out.get_mut(at..at + BLOCK)?.copy_from_slice(&tile);
        at += step;
    }
    Some(())
}

#[inline(always)]
fn chunk<const N: usize>(buffer: &[u8], at: usize) -> Option<&[u8; N]> {
    buffer.get(at..at.wrapping_add(N))?.first_chunk()
}
