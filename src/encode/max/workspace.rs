//! How the caller's working memory is divided.

use super::SEGMENT;
use super::finder::{MAX_BUCKETS, MAX_LINKS};
use super::sieve::Bitmaps;
use core::mem::MaybeUninit;

/// Input up to this size has no chain that is long enough to pay for the sieve.
const UNSIEVED: usize = 1024;

pub(super) struct Workspace<'a> {
    /// A power of two of zeros.
    pub heads: &'a mut [u32],
    /// A power of two of zeros: [`MAX_LINKS`], or no fewer than the input's bytes.
    pub links: &'a mut [u32],
    pub bitmaps: Option<&'a mut MaybeUninit<Bitmaps>>,
    /// One for each byte of a segment.
    pub steps: &'a mut [MaybeUninit<u32>],
}

/// How many of each part an input takes.
struct Counts {
    heads: usize,
    links: usize,
    bitmaps: usize,
    steps: usize,
}

impl Counts {
    const fn new(input_len: usize) -> Self {
        const fn min(a: usize, b: usize) -> usize {
            if a < b { a } else { b }
        }
        let links = min(input_len, MAX_LINKS).next_power_of_two();
        Self {
            heads: min(4 * links, MAX_BUCKETS),
            links,
            bitmaps: (input_len > UNSIEVED) as usize,
            steps: min(input_len, SEGMENT),
        }
    }
}

/// The bytes that an input of `input_len` bytes needs, at any alignment. It never falls as
/// `input_len` grows.
pub(in crate::encode) const fn size(input_len: usize) -> usize {
    let Counts { heads, links, bitmaps, steps } = Counts::new(input_len);
    align_of::<Bitmaps>()
        + bitmaps * size_of::<Bitmaps>()
        + (heads + links + steps) * size_of::<u32>()
}

const _: () = assert!(size(usize::MAX) < 16 << 20);

impl<'a> Workspace<'a> {
    /// `None` only if `bytes` holds less than [`size`].
    #[inline]
    pub fn new(mut bytes: &'a mut [MaybeUninit<u8>], input_len: usize) -> Option<Self> {
        let counts = Counts::new(input_len);
        // The most aligned part comes first, so that it alone needs padding.
        let bitmaps = take::<Bitmaps>(&mut bytes, counts.bitmaps)?.first_mut();
        let heads = zeroed(take(&mut bytes, counts.heads)?);
        let links = zeroed(take(&mut bytes, counts.links)?);
        Some(Self { heads, links, bitmaps, steps: take(&mut bytes, counts.steps)? })
    }
}

/// Takes aligned room for `count` values off the front of `bytes`.
#[inline]
fn take<'a, T>(
    bytes: &mut &'a mut [MaybeUninit<u8>],
    count: usize,
) -> Option<&'a mut [MaybeUninit<T>]> {
    let padding = bytes.as_ptr().addr().wrapping_neg() % align_of::<T>();
    let aligned = core::mem::take(bytes).get_mut(padding..)?;
    let (part, rest) = aligned.split_at_mut_checked(count * size_of::<T>())?;
    *bytes = rest;
    // SAFETY: `part` has the size and alignment of `count` values, and they need no contents.
    Some(unsafe { core::slice::from_raw_parts_mut(part.as_mut_ptr().cast(), count) })
}

#[inline]
fn zeroed(words: &mut [MaybeUninit<u32>]) -> &mut [u32] {
    words.fill(MaybeUninit::new(0));
    // SAFETY: every word has just been written.
    unsafe { core::slice::from_raw_parts_mut(words.as_mut_ptr().cast(), words.len()) }
}
