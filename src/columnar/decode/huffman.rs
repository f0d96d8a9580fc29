//! Reads Huffman-coded literals.

use super::Reader;
use crate::columnar::format::{MAX_CODE, NO_CODE, PARTS, order};

/// The codes that one [`Reader::peek`] is sure to hold.
const BURST: usize = (Reader::PEEKED / MAX_CODE) as usize;
const ENTRIES: usize = 1 << MAX_CODE;

/// For each value of the next [`MAX_CODE`] bits, the byte whose code starts them, and below that
/// the code's length.
struct Table([u16; ENTRIES]);

#[inline(always)]
pub(super) fn read(input: &mut Reader<'_>, out: &mut [u8]) -> Option<()> {
    let table = &mut Table([0; ENTRIES]);
    table.read(input)?;
    let mut parts = [*input; PARTS];
    for part in &mut parts {
        *part = input.with_length()?;
    }

    // The parts take turns, since each code must wait for the length of the one before.
    let each = out.len() / PARTS;
    let (a, rest) = out.split_at_mut_checked(each)?;
    let (b, rest) = rest.split_at_mut_checked(each)?;
    let (c, d) = rest.split_at_mut_checked(each)?;
    let mut outs = [a, b, c, d];
    let [a, b, c, d] = outs.each_mut().map(|out| out.as_chunks_mut::<BURST>().0);
    for (((a, b), c), d) in a.iter_mut().zip(b).zip(c).zip(d) {
        for (part, out) in parts.iter_mut().zip([a, b, c, d]) {
            table.burst(part, out);
        }
    }
    for (mut part, out) in parts.into_iter().zip(outs) {
        for byte in out.get_mut(each - each % BURST..)? {
            table.burst(&mut part, core::array::from_mut(byte));
        }
        part.is_at_end().then_some(())?;
    }
    Some(())
}

impl Table {
    /// Reads the codes' lengths, which must make a complete code.
    #[inline(always)]
    fn read(&mut self, input: &mut Reader<'_>) -> Option<()> {
        // The entries that the codes of each length take, and then where they start.
        let (mut lengths, mut starts) = ([NO_CODE as u8; 256], [0; 16]);
        let (mut length, mut total, mut local) = (NO_CODE as usize, 0, *input);
        for out in &mut lengths {
            let change = local.number(order::CODE_LENGTH);
            length = length.wrapping_add(change >> 1 ^ (change & 1).wrapping_neg());
            (1..=NO_CODE as usize).contains(&length).then_some(())?;
            *out = length as u8;
            starts[length] += ENTRIES >> length;
            total += ENTRIES >> length;
            if total >= ENTRIES {
                break;
            }
        }
        (total == ENTRIES).then_some(())?;
        *input = local;

        // Filling a length at a time makes the size of each fill the same as the last.
        let (mut sorted, mut next, mut count) = ([0; 512], [0; 16], 0);
        for length in 1..=NO_CODE as usize {
            next[length] = count;
            count += starts[length] << length >> MAX_CODE;
        }
        for (byte, length) in (0..256).zip(lengths) {
            let next = &mut next[usize::from(length) % 16];
            sorted[*next % 512] = byte << 8 | u16::from(length);
            *next += 1;
        }
        let mut rest = &mut self.0[..];
        for &entry in sorted.get(..count)? {
            let entries;
            (entries, rest) = rest.split_at_mut_checked(ENTRIES >> (entry % 16))?;
            entries.fill(entry);
        }
        Some(())
    }

    #[inline(always)]
    fn burst<const N: usize>(&self, input: &mut Reader<'_>, out: &mut [u8; N]) {
        // The low bit moves up with the word, and so counts the bits that are used.
        let mut word = input.peek() | 1;
        for byte in out {
            let entry = self.0[(word >> (64 - MAX_CODE)) as usize];
            // The shift takes only the low six bits, which hold the code's length.
            word = word.wrapping_shl(entry.into());
            *byte = (entry >> 8) as u8;
        }
        input.skip(word.trailing_zeros());
    }
}
