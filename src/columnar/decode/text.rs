//! Reads the text, a segment at a time, and puts it in its spans.

use super::{Reader, huffman, reader::number};
use crate::buffer::{chunk, chunk_mut, copy, zeroed};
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
    let (mut at, mut used, len) = (0, 0, len as u32);
    loop {
        // A run and a length that fit a segment take 26 and 25 bits at most, so one word has both.
        let word = input.peek();
        let (run, run_bits) = number(word, order::LITERALS);
        let word = word.wrapping_shl(run_bits);
        let (extra, len_bits) = number(word, order::MATCH);
        let (mut offset, mut offset_bits) = number(word.wrapping_shl(len_bits), order::OFFSET);

        *chunk_mut(out, at)? = *chunk::<_, BLOCK>(literals, used)?;
        if run > BLOCK {
            cold();
            copy(out, at as usize, literals.get(used as usize..)?.get(..run)?)?;
        }
        (at, used) = (at + run as u32, used + run as u32);
        let end = at + (MIN_MATCH + extra) as u32;
        // No match follows the last run. Whatever was read as its length ends past the segment.
        if end > len {
            input.skip(run_bits);
            return (at == len && input.is_at_end()).then_some(used as usize);
        }

        input.skip(run_bits + len_bits);
        if run_bits + len_bits + offset_bits > Reader::PEEKED {
            cold();
            (offset, offset_bits) = number(input.peek(), order::OFFSET);
        }
        input.skip(offset_bits);
        repeat(simd, out, at.checked_sub(offset as u32 + 1)?, at, end)?;
        at = end;
    }
}

/// Copies from `from` to `at`, as if a byte at a time, up to `end` and up to a block beyond.
#[inline(always)]
fn repeat<S: Simd>(simd: S, out: &mut [u8], mut from: u32, mut at: u32, end: u32) -> Option<()> {
    const STEP: u32 = BLOCK as u32;
    let offset = at - from;
    if offset >= STEP.min(end - at) {
        loop {
            *chunk_mut(out, at)? = *chunk::<_, BLOCK>(out, from)?;
            (from, at) = (from + STEP, at + STEP);
            if at >= end {
                return Some(());
            }
        }
    }
    cold();
    if offset as usize > HALF {
        while at < end {
            *chunk_mut(out, at)? = *chunk::<_, HALF>(out, at - offset)?;
            at += HALF as u32;
        }
        return Some(());
    }
    let (tile, step) =
        (simd.tile(chunk(out, from)?, offset as usize), STEP - STEP.checked_rem(offset)?);
    while at < end {
        *chunk_mut(out, at)? = tile;
        at += step;
    }
    Some(())
}
