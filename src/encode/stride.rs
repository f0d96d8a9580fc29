//! A shortcut of `fast` for rows of one width, as on most index pages and many table pages.
//!
//! There nearly every match reaches back exactly one row. Comparing the input with itself at that
//! stride finds them all, 32 positions at once and with no table.

use super::emit::{Emitter, Refused};
use crate::format::{LONG_MATCH, MIN_MATCH};
use crate::simd::{BLOCK, Simd};

/// The input that is priced, and then accepted or not, as one.
pub(super) const SPAN: usize = 512;
/// The most bits for a span that is still worth taking: beyond it the stride explains too little
/// of the data to tell when the data changes.
const MAX_BITS: usize = SPAN * 13 / 2;
/// Hashing resumes after this many spans, in case it has become the better choice.
const MAX_SPANS: usize = 32;

/// The offsets of the last few matches.
#[derive(Default)]
pub(super) struct Recent {
    offsets: [u32; 8],
    count: usize,
}

impl Recent {
    #[inline(always)]
    pub fn note(&mut self, offset: usize) {
        self.offsets[self.count % 8] = offset as u32;
        self.count = self.count.wrapping_add(1);
    }

    /// The commonest offset, if it stands out. Offset 1 is a run of one byte, not a row.
    #[inline(always)]
    pub fn stride(&self) -> Option<usize> {
        let mut votes = [0; 8];
        for other in self.offsets {
            for (votes, offset) in votes.iter_mut().zip(self.offsets) {
                *votes += u32::from(offset == other) << 16;
            }
        }
        let mut best = 0;
        for (votes, offset) in votes.into_iter().zip(self.offsets) {
            best = best.max(if offset > 1 { votes | offset } else { 0 });
        }
        (best >> 16 >= 3).then_some(best as usize & 0xffff)
    }
}

/// Where the matches at one stride start in a span, and what the span would cost.
struct Scan {
    /// For each block, the positions that are the third byte of a match.
    thirds: [u32; SPAN / BLOCK],
    bits: usize,
}

/// Scans `src[from..to]`.
///
/// # Safety
///
/// `stride <= from <= to <= src.len()`, `stride + BLOCK <= to` and `to - from <= SPAN`.
#[inline(always)]
unsafe fn scan<S: Simd>(simd: S, src: &[u8], from: usize, to: usize, stride: usize) -> Scan {
    const { assert!(MIN_MATCH == 3 && LONG_MATCH == 18) };
    let mut scan = Scan { thirds: [0; SPAN / BLOCK], bits: 9 * (to - from) };
    // The last block's bits, below this block's.
    let mut same = 0;
    for (thirds, at) in scan.thirds.iter_mut().zip((from..to).step_by(BLOCK)) {
        // A last, partial block is read from further back.
        let read_at = at.min(to - BLOCK);
        // SAFETY: `stride <= read_at` and `read_at + BLOCK <= src.len()`.
        let mask = unsafe {
            simd.equal_mask(src.as_ptr().add(read_at), src.as_ptr().add(read_at - stride))
        };
        same = same >> BLOCK | u64::from(mask >> (at - read_at)) << BLOCK;

        // Bit `i` of `run_n` is set where `n` equal bytes end at `i`.
        let run_3 = same & same << 1 & same << 2;
        let run_9 = run_3 & run_3 << 3 & run_3 << 6;
        let run_18 = run_9 & run_9 << 9;
        let firsts = |run: u64| ((run & !(run << 1)) >> BLOCK) as u32;
        *thirds = firsts(run_3);

        // A match saves 9 bits a byte and costs 17, or 25 if it is long.
        let covered = (run_3 >> BLOCK).count_ones() + 2 * thirds.count_ones();
        scan.bits += (17 * thirds.count_ones() + 8 * firsts(run_18).count_ones()) as usize;
        scan.bits -= 9 * covered as usize;
    }
    scan
}

/// If `stride` would have done as well as the `hashed_bits` that the [`SPAN`] before `at` took,
/// parses on at that stride for as long as it keeps doing so. `from` is the first byte that is not
/// yet written, and moves on. Returns where the parse stopped.
#[inline(always)]
pub(super) fn follow<S: Simd>(
    simd: S,
    emitter: &mut Emitter<'_>,
    src: &[u8],
    from: &mut usize,
    mut at: usize,
    stride: usize,
    hashed_bits: usize,
) -> Result<usize, Refused> {
    if at < SPAN.max(stride + BLOCK) || at < *from || at >= src.len() {
        return Ok(at);
    }
    let start = stride.max(at - SPAN);
    // SAFETY: checked just above.
    let bits = unsafe { scan(simd, src, start, at, stride) }.bits + 9 * (SPAN - (at - start));
    if bits > hashed_bits + hashed_bits / 16 {
        return Ok(at);
    }
    let allowed = MAX_BITS.min(bits + bits / 8);

    for _ in 0..MAX_SPANS {
        let end = src.len().min(at + SPAN);
        // SAFETY: `at` has only grown, and is inside `src`.
        let Scan { thirds, bits } = unsafe { scan(simd, src, at, end, stride) };
        if at == end || bits * SPAN > allowed * (end - at).max(SPAN / 4) {
            break;
        }
        for pair in 0..SPAN / (2 * BLOCK) {
            let mut thirds = u64::from(thirds[2 * pair]) | u64::from(thirds[2 * pair + 1]) << BLOCK;
            while thirds != 0 {
                let start = at + pair * 2 * BLOCK + thirds.trailing_zeros() as usize - 2;
                // SAFETY: the three bytes from `start` are in the span, after the last mismatch.
                *from = unsafe { emitter.repeat(simd, src, *from, start, stride)? };
                thirds &= thirds - 1;
            }
        }
        at = end.max(*from);
    }
    Ok(at)
}
