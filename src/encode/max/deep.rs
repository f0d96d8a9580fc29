//! Finishes the searches whose own chain is long, as it is where there are few distinct bytes.
//!
//! There are three ways, from the cheapest to the one that always works:
//!
//! 1. Where such searches come often, a second set of chains is kept, on a key that is a little
//!    shorter than their matches. If any candidate has that key, the best one has it too.
//! 2. A better candidate also has the three bytes at the far end of the best match, which may be
//!    rare.
//! 3. The sieve.

use super::chains::{Chains, Tables};
use super::search::{Rank, Search};
use super::sieve::{Bitmaps, Sieve};
use crate::format::MIN_MATCH;
use crate::simd::Simd;
use core::mem::MaybeUninit;

pub(super) const LONG_KEY_BUCKETS: usize = 4096;
/// The sieve costs about as much as this many candidates.
const PATIENCE: usize = 64;
/// The long key is chosen anew after this many searches.
const PERIOD: usize = 32;
/// Linking a second time pays if a search comes within every so many bytes.
const MAX_GAP: usize = 32;

pub(super) struct Deep<'a> {
    /// Unused while their key is no longer than the finder's own.
    long_chains: Chains<'a>,
    sieve: Sieve<'a>,
    period: Period,
}

/// The searches since the long key was chosen.
#[derive(Default)]
struct Period {
    start: usize,
    searches: usize,
    /// The sum of their matches' lengths.
    matched: usize,
}

impl<'a> Deep<'a> {
    /// # Safety
    ///
    /// The tables are those of a fresh [`Workspace`](super::Workspace) for `src`.
    #[inline(always)]
    pub unsafe fn new(
        src: &'a [u8],
        tables: Tables<'a>,
        bitmaps: &'a mut MaybeUninit<Bitmaps>,
    ) -> Self {
        // SAFETY: the caller's promise.
        let long_chains = unsafe { Chains::new(src, tables) };
        Self { long_chains, sieve: Sieve::new(bitmaps), period: Period::default() }
    }

    /// The search's result.
    ///
    /// # Safety
    ///
    /// The search is at the position that `chains` found last, and they are on the same input.
    #[inline(always)]
    pub unsafe fn finish<S: Simd>(
        &mut self,
        simd: S,
        chains: &Chains<'_>,
        mut search: Search<'_>,
    ) -> Rank {
        // SAFETY: the caller's promise.
        if unsafe { !self.by_long_key(simd, &mut search) && !by_far_end(simd, chains, &mut search) }
        {
            self.sieve.finish(simd, &mut search);
        }
        self.adapt(search.at(), search.best.back());
        search.best
    }

    /// Whether the chain of the long key finishes the search.
    ///
    /// # Safety
    ///
    /// The search is in the input, and comes after every earlier one.
    #[inline(always)]
    unsafe fn by_long_key<S: Simd>(&mut self, simd: S, search: &mut Search<'_>) -> bool {
        let (key_len, at) = (self.long_chains.key_len(), search.at());
        if key_len == MIN_MATCH || at < key_len {
            return false;
        }
        // SAFETY: the caller's promise, and a whole key ends at `at`.
        let chain = unsafe {
            self.long_chains.reach(simd, at);
            self.long_chains.chain(at)
        };
        // If no candidate has the key, one byte less cannot be beaten.
        search.walk(simd, chain, PATIENCE) && search.best.back() + 1 >= key_len
    }

    /// Counts a search at `at` that matched `len` bytes.
    #[inline(always)]
    fn adapt(&mut self, at: usize, len: usize) {
        let Period { start, searches, matched } = &mut self.period;
        (*searches, *matched) = (*searches + 1, *matched + len);
        if *searches < PERIOD {
            return;
        }
        // Most matches should have the key, and few other candidates.
        let (often, len) = (at - *start < PERIOD * MAX_GAP, *matched * 7 / 8 / PERIOD);
        let wanted = if often { MIN_MATCH.max(len) } else { MIN_MATCH };
        // A new key means linking the whole window again, so one that is about right stays.
        if wanted.abs_diff(self.long_chains.key_len()) * 6 > wanted {
            self.long_chains.set_key_len(wanted);
        }
        self.period = Period { start: at, ..Period::default() };
    }
}

/// Whether the chain of the best match's far end finishes the search.
///
/// # Safety
///
/// As for [`Deep::finish`].
#[inline(always)]
unsafe fn by_far_end<S: Simd>(simd: S, chains: &Chains<'_>, search: &mut Search<'_>) -> bool {
    let Some(far_end) = search.byte_to_beat().map(|at| at + MIN_MATCH - 1) else { return true };
    // SAFETY: the best match is shorter than a tag.
    far_end < search.at() && search.walk(simd, unsafe { chains.chain(far_end) }, PATIENCE)
}
