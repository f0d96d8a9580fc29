//! Writes literals in a Huffman code.

use super::writer::{Writer, number};
use crate::columnar::format::{MAX_CODE, NO_CODE, PARTS, order};
use crate::simd::{BLOCK, Bytes, Simd};

/// With fewer literals, the code's lengths take more than it saves.
const MIN_LITERALS: usize = 128;
/// The codes that fit one [`Writer::put`].
const BURST: usize = (Writer::MAX_BITS / MAX_CODE) as usize;
/// A code of `length` takes `FULL >> length` of this.
const FULL: u32 = 1 << MAX_CODE;
/// The steps in which a count's logarithm is taken, as a power of two.
const PRECISION: u32 = 5;

/// Writes a flag and the coded `literals`, or nothing if that would save little. Returns which.
#[inline(always)]
pub(super) fn write<S: Simd>(simd: S, out: &mut Writer<'_>, literals: &[u8]) -> bool {
    if literals.len() < MIN_LITERALS {
        return false;
    }
    let counts = count(literals);
    let Some(lengths) = lengths(simd, &counts) else { return false };
    let last = lengths.iter().rposition(|&length| length != NO_CODE).unwrap_or(0);
    let changes = lengths.iter().take(last + 1).scan(NO_CODE, |before, &length| {
        let change = length as i32 - core::mem::replace(before, length) as i32;
        Some(number((change << 1 ^ change >> 31) as usize, order::CODE_LENGTH))
    });
    let code_bits: u32 = counts.iter().zip(&lengths).map(|(count, length)| count * length).sum();
    let bits = code_bits + changes.clone().map(|(_, bits)| bits).sum::<u32>() + 24 * PARTS as u32;
    // The decoder's time is worth a thirty-second of the size.
    if bits as usize > literals.len() * 31 / 4 {
        return false;
    }

    let codes = codes(&lengths);
    out.local(
        #[inline(always)]
        |out| {
            out.flag(true);
            for (code, bits) in changes {
                out.put(code, bits);
            }
            let (each, mut rest) = (literals.len() / PARTS, literals);
            for part in 1..=PARTS {
                let len = if part == PARTS { rest.len() } else { each };
                let bytes = rest.split_off(..len).unwrap_or_default();
                out.with_length(
                    #[inline(always)]
                    |out| {
                        let (bursts, last) = bytes.as_chunks::<BURST>();
                        for burst in bursts {
                            put(out, &codes, &lengths, burst);
                        }
                        put(out, &codes, &lengths, last);
                    },
                );
            }
        },
    );
    true
}

#[inline(always)]
fn put(out: &mut Writer<'_>, codes: &[u32; 256], lengths: &[u32; 256], bytes: &[u8]) {
    let (mut word, mut bits) = (0, 0);
    for &byte in bytes {
        let (code, length) = (codes[usize::from(byte)], lengths[usize::from(byte)]);
        (word, bits) = (word << length | u64::from(code), bits + length);
    }
    out.put(word, bits);
}

#[inline(always)]
fn count(literals: &[u8]) -> [u32; 256] {
    // Four tables, so that a repeated byte does not wait for its own count.
    let mut tables = [[0u32; 256]; 4];
    let (quads, rest) = literals.as_chunks::<4>();
    for quad in quads {
        for (table, &byte) in tables.iter_mut().zip(quad) {
            table[usize::from(byte)] += 1;
        }
    }
    for &byte in rest {
        tables[0][usize::from(byte)] += 1;
    }
    let [mut counts, b, c, d] = tables;
    for (i, count) in counts.iter_mut().enumerate() {
        *count += b[i] + c[i] + d[i];
    }
    counts
}

/// The lengths of a complete code, or `None` if there is only one distinct byte.
///
/// This needs no sort and no tree. In a good code, a byte whose count is twice as high has a code
/// one bit shorter. So one threshold fixes all the lengths, and the lowest that fits is found by
/// bisection. The room that is then left goes to the bytes that are nearest to a shorter code.
#[inline(always)]
fn lengths<S: Simd>(simd: S, counts: &[u32; 256]) -> Option<[u32; 256]> {
    // A float's bits are a logarithm that is exact at each doubling.
    let mut logs = [0; 256];
    for (log, &count) in logs.iter_mut().zip(counts) {
        let bits = (count as i32 as f32).to_bits().saturating_sub(1f32.to_bits());
        *log = (bits >> (f32::MANTISSA_DIGITS - 1 - PRECISION)) as i32;
    }
    let length_at = |threshold: i32, byte: usize| {
        let length = ((threshold - logs[byte]) >> PRECISION).clamp(1, MAX_CODE as i32);
        if counts[byte] == 0 { NO_CODE } else { length as u32 }
    };

    // No count is over 2^13, so from here on every code is the longest.
    let (mut threshold, mut step) = ((13 + MAX_CODE as i32) << PRECISION, 16 << PRECISION);
    let mut free = 0;
    while step > 0 {
        let mut room = 0;
        for byte in 0..256 {
            room += FULL >> length_at(threshold - step, byte);
        }
        if room <= FULL {
            (threshold, free) = (threshold - step, FULL - room);
        }
        step /= 2;
    }
    let mut lengths = [0; 256];
    for (byte, length) in lengths.iter_mut().enumerate() {
        *length = length_at(threshold, byte);
    }
    for lowered in 1..=(MAX_CODE as i32) << PRECISION {
        let mut is_due = [[0; BLOCK]; 256 / BLOCK];
        for (byte, (is_due, &length)) in
            is_due.as_flattened_mut().iter_mut().zip(&lengths).enumerate()
        {
            let fits = FULL >> length <= free;
            *is_due =
                u8::from((length_at(threshold - lowered, byte) < length) & fits).wrapping_neg();
        }
        for (is_due, lengths) in is_due.into_iter().zip(lengths.as_chunks_mut::<BLOCK>().0) {
            let mut due = Bytes::new(simd, is_due).top_bits();
            while due != 0 {
                let length = &mut lengths[due.trailing_zeros() as usize];
                if FULL >> *length <= free {
                    free -= FULL >> *length;
                    *length -= 1;
                }
                due &= due - 1;
            }
        }
        if free == 0 {
            return Some(lengths);
        }
    }
    None
}

/// The canonical codes: shorter ones first, and those of one length in the order of their bytes.
#[inline(always)]
fn codes(lengths: &[u32; 256]) -> [u32; 256] {
    let (mut next, mut start) = ([0; 16], 0);
    for &length in lengths {
        next[length as usize % 16] += 1;
    }
    for next in &mut next {
        (*next, start) = (start, (start + *next) << 1);
    }
    let mut codes = [0; 256];
    for (code, &length) in codes.iter_mut().zip(lengths) {
        *code = next[length as usize % 16];
        next[length as usize % 16] += 1;
    }
    codes
}
