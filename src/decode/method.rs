//! The choice of a copy loop, from what the parser saw.
//!
//! A store that is too narrow for the data costs a mispredicted branch. One that is too wide
//! crosses more cache lines, and its load waits more often for a recent store.

use super::batch::Batch;
use super::near::WINDOW;
use crate::simd::Tag;
use wide::{i32x8, u16x16};

/// The loop can change after this many tags. A page's line pointers and its rows then each get
/// their own.
const STRIDE: usize = 32;
/// The tags at the start of a stride that are looked at.
const SAMPLE: usize = 16;
/// So many of those must be near. Index pages often have one far match for each near one.
const MOSTLY: usize = 7;

/// A copy loop, by the data that it suits.
#[derive(Clone, Copy)]
pub(super) enum Method {
    ShortMatches,
    ShortRuns,
    LongRuns,
    LongMatches,
    Near,
}

impl Method {
    /// The loop for the tags from index `first` on, and the later index at which to choose again.
    #[inline(always)]
    pub fn choose(batch: &Batch, first: usize) -> (Method, usize) {
        let tags = batch.tags();
        let sample = |at: usize| tags.get(at..).and_then(<[Tag]>::first_chunk);
        let Some(start) = sample(first) else {
            return (Self::by_lengths(batch), usize::MAX);
        };
        let (near, mut end) = (mostly_near(start), first + STRIDE);
        while let Some(next) = sample(end)
            && mostly_near(next) == near
        {
            end += STRIDE;
        }
        let method = if near { Method::Near } else { Self::by_lengths(batch) };
        (method, if sample(end).is_some() { end } else { usize::MAX })
    }

    #[inline(always)]
    fn by_lengths(batch: &Batch) -> Method {
        let (tags, long_tags) = (batch.tags().len(), batch.long_tags());
        let literals = batch.len().saturating_sub(2 * tags + long_tags);
        if 2 * long_tags > tags {
            Method::LongMatches
        } else if 32 * long_tags < tags && literals < 4 * tags {
            Method::ShortMatches
        } else if literals < 2 * tags {
            Method::ShortRuns
        } else {
            Method::LongRuns
        }
    }
}

/// Whether enough of these matches have both their offset and their length within the window.
#[inline(always)]
fn mostly_near(tags: &[Tag; SAMPLE]) -> bool {
    // SAFETY: a tag is two such lanes.
    let halves: [u16x16; 2] = unsafe { core::mem::transmute(*tags) };
    let mut near = i32x8::ZERO;
    for half in halves {
        let excess: i32x8 = wide::bytemuck::cast(half.saturating_sub(u16x16::splat(WINDOW as u16)));
        near -= excess.simd_eq(i32x8::ZERO);
    }
    near.reduce_add() >= MOSTLY as i32
}
