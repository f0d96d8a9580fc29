//! How the caller's working memory is divided.

use super::SEGMENT;
use super::chains::{MAX_BUCKETS, MAX_SLOTS, NO_SLOT, Tables};
use super::deep::LONG_KEY_BUCKETS;
use super::path::{MARGIN, Step};
use super::sieve::Bitmaps;
use crate::buffer::take;
use crate::simd::LANES;
use core::mem::MaybeUninit;

/// Input up to this size has no chain that is long enough to pay for a deep search.
const SHALLOW: usize = 256;

/// Every table starts full of [`NO_SLOT`].
pub(super) struct Workspace<'a> {
    pub tables: Tables<'a>,
    /// What a deep search needs.
    pub deep: Option<(Tables<'a>, &'a mut MaybeUninit<Bitmaps>)>,
    /// One for each byte of a segment, and a [`MARGIN`] on each side.
    pub steps: &'a mut [MaybeUninit<Step>],
}

/// How many of each part an input takes.
struct Counts {
    heads: usize,
    long_key_heads: usize,
    links: usize,
    deep: usize,
    steps: usize,
}

impl Counts {
    const fn new(input_len: usize) -> Self {
        const fn min(a: usize, b: usize) -> usize {
            if a < b { a } else { b }
        }
        let slots = min(input_len, MAX_SLOTS);
        Self {
            heads: min(8 * slots.next_power_of_two(), MAX_BUCKETS),
            long_key_heads: min(2 * slots.next_power_of_two(), LONG_KEY_BUCKETS),
            links: slots + LANES,
            deep: (input_len > SHALLOW) as usize,
            steps: min(input_len, SEGMENT) + 2 * MARGIN,
        }
    }
}

/// The bytes that an input of `input_len` bytes needs, at any alignment. It never falls as
/// `input_len` grows.
pub(in crate::encode) const fn size(input_len: usize) -> usize {
    let Counts { heads, long_key_heads, links, deep, steps } = Counts::new(input_len);
    align_of::<Bitmaps>()
        + deep * (size_of::<Bitmaps>() + (long_key_heads + links) * size_of::<i16>())
        + steps * size_of::<Step>()
        + (heads + links) * size_of::<i16>()
}

const _: () = assert!(size(usize::MAX) < 16 << 20);

impl<'a> Workspace<'a> {
    /// `None` only if `bytes` holds less than [`size`].
    #[inline]
    pub fn new(mut bytes: &'a mut [MaybeUninit<u8>], input_len: usize) -> Option<Self> {
        let counts = Counts::new(input_len);
        // The most aligned parts come first, so that only one needs padding.
        let bitmaps = take::<Bitmaps>(&mut bytes, counts.deep)?.first_mut();
        let steps = take(&mut bytes, counts.steps)?;
        let mut tables = |heads| {
            let heads = emptied(take(&mut bytes, heads)?);
            Some(Tables { heads, links: emptied(take(&mut bytes, counts.links)?) })
        };
        let deep = match bitmaps {
            Some(bitmaps) => Some((tables(counts.long_key_heads)?, bitmaps)),
            None => None,
        };
        Some(Self { tables: tables(counts.heads)?, deep, steps })
    }
}

#[inline]
fn emptied(slots: &mut [MaybeUninit<i16>]) -> &mut [i16] {
    slots.fill(MaybeUninit::new(NO_SLOT));
    // SAFETY: every slot has just been written.
    unsafe { core::slice::from_raw_parts_mut(slots.as_mut_ptr().cast(), slots.len()) }
}
