//! Finds the repeat that reaches furthest back from a byte.
//!
//! Candidates come from the chain of the three bytes that end with that byte. The search runs only
//! where a match has just broken off, so those three tend to be rare, even beside a run.

use super::Repeat;
use super::chains::{Chains, Tables};
use super::deep::Deep;
use super::search::Search;
use super::sieve::Bitmaps;
use crate::format::MIN_MATCH;
use crate::simd::{Simd, outlined};
use core::hint::select_unpredictable;
use core::mem::MaybeUninit;
use core::ops::Range;

/// A search goes [`Deep`] if its chain seems to have more than this many candidates left.
const LONG_CHAIN: usize = 32;

pub(super) struct Finder<'a> {
    src: &'a [u8],
    chains: Chains<'a>,
    deep: Option<Deep<'a>>,
    /// [`LONG_CHAIN`], or without `deep` more than any chain can seem to have.
    patience: usize,
}

impl<'a> Finder<'a> {
    /// # Safety
    ///
    /// The tables are those of a fresh [`Workspace`](super::Workspace) for `src`.
    #[inline(always)]
    pub unsafe fn new(
        src: &'a [u8],
        tables: Tables<'a>,
        deep: Option<(Tables<'a>, &'a mut MaybeUninit<Bitmaps>)>,
    ) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let deep = deep.map(|(tables, bitmaps)| Deep::new(src, tables, bitmaps));
            let patience = if deep.is_some() { LONG_CHAIN } else { src.len() };
            Self { src, chains: Chains::new(src, tables), deep, patience }
        }
    }

    /// Finds the first of `bytes` that a match ends with, and returns the repeat within `bounds`
    /// that covers it and reaches furthest back from it, up to a tag's length.
    ///
    /// # Safety
    ///
    /// `bounds` lies in the input, and holds `bytes` and the two positions before them. `bytes`
    /// starts after every byte that an earlier call has searched.
    #[inline(always)]
    pub unsafe fn next<S: Simd>(
        &mut self,
        simd: S,
        bytes: Range<usize>,
        bounds: Range<usize>,
    ) -> Option<Repeat> {
        let mut from = bytes.start;
        loop {
            // SAFETY: the caller's promise.
            let at = unsafe { self.chains.next_linked(simd, from, bytes.end)? };
            // If no match ends with the byte before, only the shortest can end with this one.
            let earliest =
                select_unpredictable(at == bytes.start, bounds.start, at + 1 - MIN_MATCH);
            // SAFETY: `at` is one of `bytes`, and has just been linked.
            let (mut search, chain) =
                unsafe { (Search::new(self.src, earliest, at), self.chains.chain(at)) };
            if !search.walk(simd, chain, self.patience)
                && let Some(deep) = &mut self.deep
            {
                let chains = &self.chains;
                // SAFETY: as above.
                search.best = outlined!(simd, move unsafe { deep.finish(simd, chains, search) });
            }
            if let Some(repeat) = search.repeat(simd, bounds.end) {
                return Some(repeat);
            }
            from = at + 1;
        }
    }
}
