//! Level `balanced`: a shallow search that makes up for its depth in other ways.
//!
//! PostgreSQL walks a long chain of candidates, where this level's [`search`] tries three. It gets
//! the size back by finding three-byte matches, which PostgreSQL's hash misses, and by making each
//! match [`grow`](mod@grow) backwards, which often swallows the one before. The [`audit`] measures
//! whether that is enough, and input on which it is not goes to level `stock`.

mod audit;
mod grow;
mod sample;
mod search;

use super::emit::{Emitter, Stage};
use super::found::List;
use super::greedy;
use super::links::{self, CHAINS, Links};
use super::stretch::MAX_STRETCH;
use super::{Job, Scratch, Stop};
use crate::format::MIN_MATCH;
use crate::simd::{Kernel, Simd, outlined};
use audit::Audit;
use core::mem::MaybeUninit;
use grow::grow;
use sample::{Parsed, Schedule};
use search::Search;

/// The first stretch is short, since the default strategy refuses input with no match in it.
pub(super) const FIRST_STRETCH: usize = 1024;

pub(super) struct Memory {
    links: MaybeUninit<links::Memory<CHAINS>>,
    lists: [List; 2],
    stage: MaybeUninit<Stage>,
}

pub(super) struct Balanced<'a>(pub Job<'a>, pub &'a mut Scratch);

impl Kernel for Balanced<'_> {
    type Output = Result<usize, Stop>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let table_bits = self.0.table_bits;
        let (src, out, ref limits) = self.0.into_parts();
        // SAFETY: `Memory` is made of `MaybeUninit`.
        let Memory { links, lists: [found, spare], stage } = unsafe { self.1.hold() };
        let mut links = Links::<MIN_MATCH, CHAINS>::new(links, src, table_bits);
        let mut emitter = Emitter::new(stage, out, limits.max_output);
        // SAFETY: nothing is linked yet.
        let mut done =
            unsafe { links.first_match(simd, limits.first_match_before, FIRST_STRETCH)? };
        let (search, mut audit, mut has_long_match) =
            (Search::new(limits), Audit::default(), false);
        let schedule = &Schedule::new(limits);
        // The first byte that is not yet written.
        let mut from = 0usize;
        loop {
            // SAFETY: a stretch is linked, and `done` is in it or ends a match of the one before.
            let (stretch, matches) = unsafe {
                let stretch = links.stretch();
                (stretch, greedy::parse(simd, search, &stretch, done - stretch.base, found, spare))
            };
            // Three-byte matches alone, as in a run of integers, save too little to be worth
            // reading on for, unless PostgreSQL finds a longer one by `first_success_by`.
            has_long_match = has_long_match
                || matches.iter().any(|found| found.end() - found.earliest() > MIN_MATCH);
            if !has_long_match && (limits.first_match_before..src.len()).contains(&links.end()) {
                return Err(Stop::HandOver);
            }

            let grown = grow(from.saturating_sub(stretch.base), matches, spare);
            // SAFETY: the matches are this stretch's, and follow those that are written.
            let written = unsafe { emitter.sequences(simd, src, stretch.base, &mut from, grown) };
            done = done
                .max(links.end())
                .max(stretch.base + matches.last().map_or(0, |last| last.end()));
            let len = written.and_then(|()| emitter.checked_len_after(done - from));
            let parsed =
                Parsed { simd, stretch, schedule, max_output: limits.max_output, matches, done };
            // SAFETY: as above.
            if outlined!(simd, unsafe { audit.favours_stock(&parsed, len) }) {
                return Err(Stop::HandOver);
            }
            len?;
            if done == src.len() {
                // A stream that is too long only now is so by one byte.
                return emitter.finish(src, from).map_err(|_| Stop::HandOver);
            }
            // SAFETY: the stretch ends before the input does.
            unsafe { links.link_stretch(simd, links.end(), MAX_STRETCH) };
        }
    }
}
