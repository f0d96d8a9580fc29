//! Splits a segment of text into matches and literals.
//!
//! A first pass, with no branch that depends on the data, links each position to the last one with
//! the same hash. The second goes from match to match without visiting a literal.

use super::writer::{Writer, number};
use crate::buffer::{chunk, chunk_mut, copy, zeroed};
use crate::columnar::format::{MIN_MATCH, SEGMENT, order};
use crate::hint::cold;
use crate::simd::{BLOCK, Bytes, STAMP_READ, Simd, outlined};
use core::hint::{black_box, select_unpredictable};
use core::mem::MaybeUninit;

/// The bytes after a segment that may be read.
pub(super) const SLACK: usize = BATCH + STAMP_READ;

const TABLE_BITS: u32 = 11;
/// Knuth's golden-ratio multiplier.
const MULTIPLIER: u32 = 0x9e37_79b1;
/// The positions that take each step of linking together.
const BATCH: usize = 4 * BLOCK;
/// A batch with fewer flags than this is likely to be random.
const FEW_FLAGS: u32 = 8;

#[derive(Clone, Copy)]
struct Match {
    at: usize,
    len: usize,
    offset: usize,
}

/// Writes the runs and matches of `text` less its [`SLACK`], and returns how many `literals` they
/// have. The buffer for those is as long as `text`.
#[inline(always)]
pub(super) fn parse<S: Simd>(
    simd: S,
    out: &mut Writer<'_>,
    text: &[u8],
    literals: &mut [u8],
    is_thorough: bool,
) -> Option<usize> {
    let len = text.len().checked_sub(SLACK)?;
    let room = &mut [MaybeUninit::uninit(); SEGMENT + BATCH];
    let (links, flags) = (
        zeroed(room, (len + 1).next_multiple_of(BATCH)),
        &mut [[0; 4]; (SEGMENT + 2 * BATCH) / BLOCK],
    );
    outlined!(simd, link(simd, text, links, flags, is_thorough))?;
    let parser = Parser { simd, text, len, links, flags: flags.as_flattened() };
    if is_thorough {
        outlined!(simd, move out.local(#[inline(always)] |out| parser.run::<true>(out, literals)))
    } else {
        outlined!(simd, move out.local(#[inline(always)] |out| parser.run::<false>(out, literals)))
    }
}

/// Gives each position a link to an earlier one, and a flag if the two very likely start with the
/// same [`MIN_MATCH`] bytes. Unless it `is_thorough`, the position two bytes on must have a
/// flag too, and it passes over more and more batches for as long as it finds few.
#[inline(always)]
fn link<S: Simd>(
    simd: S,
    text: &[u8],
    links: &mut [u16],
    flags: &mut [[u8; 4]],
    is_thorough: bool,
) -> Option<()> {
    // A stamp is a hash above a position. The table has the last stamp with each hash's top bits.
    // The last batch of a full segment spills into the hash, but no match starts that late.
    const POSITION: u32 = SEGMENT as u32 - 1;
    let table = &mut [0; 1 << TABLE_BITS];
    let (new, old) = (&mut [[0; BLOCK]; BATCH / BLOCK], &mut [[0; BLOCK]; BATCH / BLOCK]);
    let flags = flags.as_chunks_mut::<{ BATCH / BLOCK }>().0;
    let (mut misses, mut resume) = (0, 0);
    for (batch, (links, flags)) in
        links.as_chunks_mut::<BATCH>().0.iter_mut().zip(flags).enumerate()
    {
        if batch < resume {
            continue;
        }
        for (block, stamps) in new.iter_mut().enumerate() {
            let at = batch * BATCH + block * BLOCK;
            let hashes = simd.stamps(text.get(at..)?.first_chunk()?, MULTIPLIER, 0);
            for (i, (stamp, hash)) in stamps.iter_mut().zip(hashes).enumerate() {
                *stamp = hash & !POSITION | (at + i) as u32;
            }
        }
        // `black_box` keeps the loops apart, so that those around this one stay vector code.
        for (&new, old) in black_box(&*new).as_flattened().iter().zip(old.as_flattened_mut()) {
            *old = core::mem::replace(&mut table[(new >> (32 - TABLE_BITS)) as usize], new);
        }
        for (link, old) in links.iter_mut().zip(black_box(&*old).as_flattened()) {
            *link = (old & POSITION) as u16;
        }
        for ((flags, new), old) in flags.iter_mut().zip(&*new).zip(&*old) {
            let mut same = [0; BLOCK];
            for ((same, new), old) in same.iter_mut().zip(new).zip(old) {
                *same = u8::from((new ^ old) & !POSITION == 0).wrapping_neg();
            }
            let same = Bytes::new(simd, same).top_bits();
            // A short match saves little for its time. The signed shift repeats the last flag.
            let goes_on = if is_thorough { same } else { (same as i32 >> 2) as u32 };
            *flags = (same & goes_on).to_le_bytes();
        }
        let found = flags.iter().map(|&word| u32::from_le_bytes(word).count_ones()).sum::<u32>();
        misses = if found < FEW_FLAGS && !is_thorough { misses + 1 } else { 0 };
        resume = batch + misses / 2 + 1;
    }
    Some(())
}

#[derive(Clone, Copy)]
struct Parser<'a, S> {
    simd: S,
    text: &'a [u8],
    len: usize,
    links: &'a [u16],
    flags: &'a [u8],
}

impl<S: Simd> Parser<'_, S> {
    /// Returns the number of literals.
    #[inline(always)]
    fn run<const THOROUGH: bool>(self, out: &mut Writer<'_>, literals: &mut [u8]) -> Option<usize> {
        let (mut from, mut count) = (0, 0);
        let mut next = self.next(1)?;
        while next + MIN_MATCH <= self.len {
            // Loaded before the match's length is known, so that the next match waits less for it.
            let (start, ahead) = (next, self.flags_from(next)?);
            let Match { at, len, offset } = self.search::<THOROUGH>(next)?;
            if len < MIN_MATCH {
                cold();
                next = self.next(next + 1)?;
                continue;
            }
            let end = at + len;
            next = match ahead.wrapping_shr((end - start) as u32) {
                flags if flags != 0 && end - start < 64 => end + flags.trailing_zeros() as usize,
                _ => {
                    cold();
                    self.next(end)?
                }
            };
            let len = len.min(self.len - at);
            let run = at - from;
            *chunk_mut(literals, count as u32)? = self.block(from)?.0;
            if run > BLOCK {
                cold();
                copy(literals, count, self.text.get(from..at)?)?;
            }
            let (run_code, run_bits) = number(run, order::LITERALS);
            let (len_code, len_bits) = number(len - MIN_MATCH, order::MATCH);
            out.put(u64::from(run_code) << len_bits | u64::from(len_code), run_bits + len_bits);
            out.number(offset - 1, order::OFFSET);
            (from, count) = (at + len, count + run);
        }
        let last = self.text.get(from..self.len)?;
        out.number(last.len(), order::LITERALS);
        copy(literals, count, last).map(|()| count + last.len())
    }

    /// The first position from `at` on that has a flag, or one past the end.
    #[inline(always)]
    fn next(self, mut at: usize) -> Option<usize> {
        loop {
            let word = self.flags_from(at)?;
            if word != 0 {
                return Some(at + word.trailing_zeros() as usize);
            }
            cold();
            // Seven bytes of flags, which every word holds.
            at += 56;
            if at >= self.len {
                return Some(at);
            }
        }
    }

    /// The flags of 57 or more positions.
    #[inline(always)]
    fn flags_from(self, at: usize) -> Option<u64> {
        Some(u64::from_le_bytes(*chunk(self.flags, at as u32 / 8)?) >> (at % 8))
    }

    /// The best match that starts at `at`, or if `THOROUGH` at the next byte. It may run into the
    /// slack.
    #[inline(always)]
    fn search<const THOROUGH: bool>(self, at: usize) -> Option<Match> {
        let link = |at: usize| self.links.get(at).map(|&link| usize::from(link));
        let first = link(at)?;
        let mut best = Match { at, len: self.match_len(at, first)?, offset: at - first };
        if THOROUGH {
            let (second, later) = (link(first)?, link(at + 1)?);
            for (at, source) in
                [(at, second), (at, link(second)?), (at + 1, later), (at + 1, link(later)?)]
            {
                let other = Match { at, len: self.match_len(at, source)?, offset: at - source };
                let is_better = (other.len > best.len) & (at + MIN_MATCH <= self.len);
                best = select_unpredictable(is_better, other, best);
            }
        }
        Some(best)
    }

    /// The bytes from `at` on that equal those from the earlier `source` on. It may count some
    /// of the slack.
    #[inline(always)]
    fn match_len(self, at: usize, source: usize) -> Option<usize> {
        let mut len = 0;
        loop {
            let same = self.block(at + len)?.equal(self.block(source + len)?).top_bits();
            len += same.trailing_ones() as usize;
            if same != u32::MAX || at + len >= self.len {
                return Some(len);
            }
            cold();
        }
    }

    #[inline(always)]
    fn block(self, at: usize) -> Option<Bytes<S>> {
        Some(Bytes::new(self.simd, *chunk(self.text, at as u32)?))
    }
}
