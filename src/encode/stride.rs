//! A shortcut of `fast` for rows of one width, as on most index pages and many table pages.
//!
//! There nearly every match reaches back exactly one row. Comparing the input with itself at that
//! stride finds them all, a block of positions at once and with no table.

use super::compare::{equal_mask_64, match_len};
use super::emit::{Emitter, Refused};
use super::found::{Found, List, saved_bits};
use crate::format::{LITERAL_BITS, MAX_MATCH, MIN_MATCH};
use crate::simd::{BLOCK, Simd};

/// The stride is kept or given up for this many positions at a time.
pub(super) const STRETCH: usize = 512;
/// The positions in one mask.
const MASK_BITS: usize = 2 * BLOCK;
/// The most bits that a stretch may take at the stride. With so few matches, its size would no
/// longer show where the rows end.
const MAX_BITS: usize = STRETCH * 13 / 2;
/// Hashing resumes after this much input, in case it has become the better choice.
const MAX_FOLLOWED: usize = 32 * STRETCH;

/// The matches that a stride is guessed from.
pub(super) const VOTERS: usize = 8;

/// The commonest offset of the last few `matches`, if it stands out. Offset 1 is a run of one byte,
/// not a row.
#[inline(always)]
pub(super) fn of(matches: &[Found]) -> Option<usize> {
    let offsets = matches.last_chunk::<VOTERS>()?.map(|found| found.offset() as u32);
    let mut votes = [0; VOTERS];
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

/// Lists the runs of [`MIN_MATCH`] or more bytes in `src[from..to]` that equal the bytes one stride
/// earlier, in slots that count from `from`. A run can be too long for a tag.
///
/// # Safety
///
/// `stride <= from <= to <= src.len()`, `stride + MASK_BITS <= to` and `to - from <= STRETCH`.
#[inline(always)]
unsafe fn runs<'m, S: Simd>(
    simd: S,
    src: &[u8],
    from: usize,
    to: usize,
    stride: usize,
    list: &'m mut List,
) -> &'m mut [Found] {
    const { assert!(MIN_MATCH == 3) };
    let list: *mut Found = list.as_mut_ptr().cast();
    let (mut started, mut ended, mut last_same, mut last_thirds) = (0, 0, 0, 0);
    for slot in (0..to - from).step_by(MASK_BITS) {
        // A last, partial word is read from further back.
        let read_at = (from + slot).min(to - MASK_BITS);
        // SAFETY: the word lies between `stride` and `to`.
        let same = unsafe {
            let here = src.as_ptr().add(read_at);
            equal_mask_64(simd, here, here.sub(stride)) >> (from + slot - read_at)
        };
        // A bit for each byte that is the third of its run, or later.
        let thirds = same & (same << 1 | last_same >> 63) & (same << 2 | last_same >> 62);
        let before = thirds << 1 | last_thirds >> 63;
        for bit in Bits(thirds & !before) {
            // SAFETY: the list has room for a run in every three bytes.
            unsafe { Found::new(slot + bit - 2, to - from, stride).store(list.add(started)) };
            started += 1;
        }
        for bit in Bits(before & !thirds) {
            // SAFETY: a run that ends has started.
            unsafe { (*list.add(ended)).set_end(slot + bit) };
            ended += 1;
        }
        (last_same, last_thirds) = (same, thirds);
    }
    // SAFETY: that many are written.
    unsafe { core::slice::from_raw_parts_mut(list, started) }
}

/// The bits that are set in a word, from the lowest.
struct Bits(u64);

impl Iterator for Bits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let bit = (self.0 != 0).then_some(self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(bit)
    }
}

/// A stride, and the bits that hashing took for the last [`STRETCH`] of input.
pub(super) struct Guess {
    pub stride: usize,
    pub hashed_bits: usize,
}

/// If the stride would have done as well as hashing on the stretch before `at`, parses on at that
/// stride for as long as it keeps doing so. `from` is the first byte that is not yet written, and
/// moves on. Returns where the parse stopped.
#[inline(always)]
pub(super) fn follow<S: Simd>(
    simd: S,
    emitter: &mut Emitter<'_>,
    src: &[u8],
    from: &mut usize,
    mut at: usize,
    Guess { stride, hashed_bits }: Guess,
    list: &mut List,
) -> Result<usize, Refused> {
    if at < STRETCH.max(stride + MASK_BITS) || at < *from || at >= src.len() {
        return Ok(at);
    }
    // SAFETY: checked just above.
    let found = unsafe { runs(simd, src, stride.max(at - STRETCH), at, stride, list) };
    let bits = LITERAL_BITS * STRETCH - saved_bits(found);
    if bits > hashed_bits + hashed_bits / 16 {
        return Ok(at);
    }
    let (allowed, stop) = (MAX_BITS.min(bits + bits / 8), src.len().min(at + MAX_FOLLOWED));

    while at < stop {
        let len = STRETCH.min(src.len() - at);
        // SAFETY: `at` has only grown, and is inside `src`.
        let found = unsafe { runs(simd, src, at, at + len, stride, list) };
        let (bits, count) = (LITERAL_BITS * len - saved_bits(found), found.len());
        // A short last stretch is not worth hashing, whatever it costs.
        if bits * STRETCH > allowed * len.max(STRETCH / 4) {
            break;
        }
        // The last run may go on past the stretch, and one that is too long for a tag ends it
        // early.
        let is_long = |run: &Found| run.len() > MAX_MATCH;
        let any_long = found.iter().fold(false, |any, run| any | is_long(run));
        let too_long = if any_long { found.iter().position(is_long) } else { None };
        let found = found.get_mut(..too_long.map_or(count, |index| index + 1)).unwrap_or_default();
        if let Some(last) = found.last_mut() {
            // SAFETY: the run is in `src`, a stride or more from its start.
            last.set_end(last.at() + unsafe { match_len(simd, src, at + last.at(), stride) });
        }
        // SAFETY: the runs lie in `src` in order, each fits a tag now, and `*from <= at`.
        unsafe { emitter.sequences(simd, src, at, from, found)? };
        at = if too_long.is_some() { *from } else { (at + len).max(*from) };
    }
    Ok(at)
}
