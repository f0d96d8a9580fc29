//! A shortcut of `fast` for rows of one width, as on most index pages and many table pages.
//!
//! There nearly every match reaches back exactly one row. Comparing the input with itself at that
//! stride finds them all, a block of positions at once and with no table.

use super::compare::{equal_mask_64, match_len};
use super::emit::{Emitter, Found, Refused};
use super::greedy::List;
use crate::format::{LONG_MATCH, MAX_MATCH, MIN_MATCH};
use crate::simd::{BLOCK, Simd};
use core::mem::MaybeUninit;
use core::ops::Range;

/// The stride is kept or given up for this many positions at a time.
pub(super) const STRETCH: usize = 512;
/// The positions in one mask.
const MASK_BITS: usize = 2 * BLOCK;
/// The most bits that a stretch may take at the stride. With so few matches, its size would no
/// longer show where the rows end.
const MAX_BITS: usize = STRETCH * 13 / 2;
/// Hashing resumes after this many stretches, in case it has become the better choice.
const MAX_STRETCHES: usize = 32;

/// The commonest offset of the last few `matches`, if it stands out. Offset 1 is a run of one byte,
/// not a row.
#[inline(always)]
pub(super) fn of(matches: &[Found]) -> Option<usize> {
    let offsets = matches.last_chunk::<8>()?.map(|found| found.offset() as u32);
    let mut votes = [0; 8];
    for other in offsets {
        for (votes, offset) in votes.iter_mut().zip(offsets) {
            *votes += u32::from(offset == other) << 16;
        }
    }
    let mut best = 0;
    for (votes, offset) in votes.into_iter().zip(offsets) {
        best = best.max(if offset > 1 { votes | offset } else { 0 });
    }
    (best >> 16 >= 3).then_some(best as usize & 0xffff)
}

/// The runs of [`MIN_MATCH`] or more bytes in a stretch that equal the bytes one stride earlier.
struct Runs {
    /// For each run, the position of its third byte and of its end. A mismatch parts two runs.
    edges: [MaybeUninit<u32>; 2 * (STRETCH / (MIN_MATCH + 1) + 1)],
    count: usize,
}

impl Runs {
    /// Finds the runs in `src[from..to]`.
    ///
    /// # Safety
    ///
    /// `stride <= from <= to <= src.len()`, `stride + MASK_BITS <= to` and `to - from <= STRETCH`.
    #[inline(always)]
    unsafe fn scan<S: Simd>(&mut self, simd: S, src: &[u8], from: usize, to: usize, stride: usize) {
        const { assert!(MIN_MATCH == 3) };
        let (mut count, mut at) = (0, from);
        let (mut last_same, mut last_thirds) = (0, 0);
        while at < to {
            // A last, partial word is read from further back.
            let read_at = at.min(to - MASK_BITS);
            // SAFETY: the word lies between `stride` and `to`.
            let same = unsafe {
                let here = src.as_ptr().add(read_at);
                equal_mask_64(simd, here, here.sub(stride)) >> (at - read_at)
            };
            // A bit for each byte that is the third of its run, or later.
            let thirds = same & (same << 1 | last_same >> 63) & (same << 2 | last_same >> 62);
            let mut edges = thirds ^ (thirds << 1 | last_thirds >> 63);
            while edges != 0 {
                // SAFETY: the array has two edges for as many runs as a stretch can hold.
                unsafe { self.edges.get_unchecked_mut(count) }
                    .write(at as u32 + edges.trailing_zeros());
                count += 1;
                edges &= edges - 1;
            }
            (last_same, last_thirds) = (same, thirds);
            at += MASK_BITS;
        }
        // SAFETY: as above. This ends a run that is still open, and is not read otherwise.
        unsafe { self.edges.get_unchecked_mut(count) }.write(to as u32);
        self.count = count.div_ceil(2);
    }

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        self.edges.as_chunks().0.iter().take(self.count).map(|[third, end]| {
            // SAFETY: `scan` wrote both edges of `count` runs.
            unsafe { third.assume_init() as usize - 2..end.assume_init() as usize }
        })
    }

    /// Lists the runs as matches, in slots that count from `base`. The last goes on past the
    /// stretch if it can.
    ///
    /// # Safety
    ///
    /// The runs are those of `src` at `stride`, in the stretch from `base`.
    #[inline(always)]
    unsafe fn to_matches<'m, S: Simd>(
        &self,
        simd: S,
        src: &[u8],
        base: usize,
        stride: usize,
        list: &'m mut List,
    ) -> &'m [Found] {
        let mut count = 0;
        for run in self.iter() {
            let (mut at, mut len) = (run.start, run.end - run.start);
            loop {
                if len >= MAX_MATCH || run.end == base + STRETCH {
                    // SAFETY: `at` is in a run, or ends a match.
                    len = unsafe { match_len(simd, src, at, stride) };
                }
                let Some(slot) = list.get_mut(count).filter(|_| len >= MIN_MATCH) else { break };
                slot.write(Found::new(at - base, at + len - base, stride));
                (count, at) = (count + 1, at + len);
                if at >= run.end {
                    break;
                }
                len = run.end - at;
            }
        }
        // SAFETY: that many are written.
        unsafe { core::slice::from_raw_parts(list.as_ptr().cast(), count) }
    }

    /// The bits that `len` bytes with these runs in them take: 9 a literal, 17 or 25 a tag.
    #[inline(always)]
    fn bits(&self, len: usize) -> usize {
        let mut bits = 9 * len;
        for run in self.iter() {
            let len = run.end - run.start;
            bits -= 9 * len - 17 - 8 * usize::from(len >= LONG_MATCH);
        }
        bits
    }
}

/// If `stride` would have done as well as the `hashed_bits` that the [`STRETCH`] before `at` took,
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
    list: &mut List,
) -> Result<usize, Refused> {
    if at < STRETCH.max(stride + MASK_BITS) || at < *from || at >= src.len() {
        return Ok(at);
    }
    let mut runs = Runs { edges: [MaybeUninit::uninit(); _], count: 0 };
    // SAFETY: checked just above.
    unsafe { runs.scan(simd, src, stride.max(at - STRETCH), at, stride) };
    let bits = runs.bits(STRETCH);
    if bits > hashed_bits + hashed_bits / 16 {
        return Ok(at);
    }
    let allowed = MAX_BITS.min(bits + bits / 8);

    for _ in 0..MAX_STRETCHES {
        let end = src.len().min(at + STRETCH);
        // SAFETY: `at` has only grown, and is inside `src`.
        unsafe { runs.scan(simd, src, at, end, stride) };
        // A short last stretch is not worth hashing, whatever it costs.
        if at == end || runs.bits(end - at) * STRETCH > allowed * (end - at).max(STRETCH / 4) {
            break;
        }
        // SAFETY: the runs lie in order between `at` and `end`, and `*from <= at`.
        unsafe {
            let matches = runs.to_matches(simd, src, at, stride, list);
            emitter.sequences(simd, src, at, from, matches)?;
        }
        at = end.max(*from);
    }
    Ok(at)
}
