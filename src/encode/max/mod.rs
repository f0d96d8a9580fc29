//! Level `max`: the smallest stream that the format allows.
//!
//! An item costs 9, 17 or 25 bits whatever its offset, and a stream's bytes are its bits rounded
//! up. So the best stream is a shortest path, and every part of a match is a match too. All that
//! the path needs is, for each byte, the longest match that ends with it.
//!
//! That match stays the same until a byte breaks it. Only there does the [`finder`] start a
//! [`search`], which walks the [`chains`] or, where they are long, goes [`deep`]. The [`path`]
//! grows in the same pass.

mod chains;
mod deep;
mod finder;
mod path;
mod search;
mod sieve;
mod workspace;

use super::Job;
use super::emit::{Emitter, Refused};
use crate::format::{MAX_MATCH, MIN_MATCH};
use crate::hint::cold;
use crate::simd::{Kernel, Simd, outlined};
use core::mem::MaybeUninit;
use core::ops::Range;
use finder::Finder;
use path::Path;
use workspace::Workspace;
pub(super) use workspace::size as workspace_size;

/// Longer input is parsed in segments of this size, though matches reach back across the cuts.
///
/// A cut splits one item of the best stream, which costs at most 25 bits, or 4 bytes. A segment
/// takes at least 25 bits for each 273 bytes, which is 42,010 bytes. So the loss is below 0.01%.
const SEGMENT: usize = 7 << 19;

/// Bytes that all equal those `offset` before them. It can be longer than one tag.
#[derive(Clone, Copy)]
struct Repeat {
    start: usize,
    end: usize,
    offset: usize,
}

pub(super) struct Max<'a>(Job<'a>, Workspace<'a>);

impl<'a> Max<'a> {
    /// `None` if `workspace` holds less than [`workspace_size`].
    pub fn new(job: Job<'a>, workspace: &'a mut [MaybeUninit<u8>]) -> Option<Self> {
        let workspace = Workspace::new(workspace, job.src().len())?;
        Some(Self(job, workspace))
    }
}

impl Kernel for Max<'_> {
    type Output = Result<usize, Refused>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let ((src, out, limits), Workspace { tables, deep, steps }) = (self.0.into_parts(), self.1);
        let mut stage = MaybeUninit::uninit();
        let mut emitter = Emitter::new(&mut stage, out, limits.max_output);
        // SAFETY: the tables are the workspace's, as it made them.
        let mut finder = unsafe { Finder::new(src, tables, deep) };
        let mut deadline = Some(limits.first_match_before);
        let (mut written, mut start) = (0, 0);
        while start < src.len() {
            let segment = start..src.len().min(start + SEGMENT);
            let path = Path::new(steps, segment.clone()).ok_or(Refused)?;
            // SAFETY: the segments are in order, and the path is this one's.
            let path = outlined!(simd, unsafe {
                explore(simd, &mut finder, path, segment.clone(), &mut deadline)
            })?;
            for (at, found) in path.matches() {
                if found.len > MAX_MATCH || !(written..=src.len()).contains(&at) {
                    return Err(Refused);
                }
                // SAFETY: checked just above, though every match of a path passes.
                unsafe { emitter.sequence(src, written, at, found)? };
                written = at + found.len;
            }
            start = segment.end;
        }
        emitter.finish(src, written)
    }
}

/// Takes the path to the end of `segment`. Until there has been a match, `deadline` holds the
/// position before which the first must start.
///
/// # Safety
///
/// `path` is empty and for `segment`, which lies in the input after all that `finder` has searched.
#[inline(always)]
unsafe fn explore<'a, S: Simd>(
    simd: S,
    finder: &mut Finder<'_>,
    mut path: Path<'a>,
    segment: Range<usize>,
    deadline: &mut Option<usize>,
) -> Result<Path<'a>, Refused> {
    // The bytes that are still to be searched. No repeat that covers one starts before `earliest`.
    let (mut earliest, mut bytes) = (segment.start, segment.start + MIN_MATCH - 1..segment.end);
    if let Some(deadline) = *deadline {
        bytes.end = bytes.end.min(deadline.saturating_add(MIN_MATCH - 1));
    }
    // No tag may start here, because it would be the stream's first, and too late.
    let mut barred = 0..0;
    // SAFETY: `bytes` starts where the last repeat ended, a match or more after `earliest`.
    while let Some(mut repeat) = unsafe { finder.next(simd, bytes.clone(), earliest..segment.end) }
    {
        (earliest, bytes) = (repeat.start, repeat.end..segment.end);
        if let Some(deadline) = deadline.take() {
            // The best path to any position past this match's first three bytes has a tag.
            barred = deadline..repeat.start + MIN_MATCH;
        }
        if barred.contains(&repeat.start) {
            cold();
            repeat.start = barred.end;
            if repeat.end < repeat.start + MIN_MATCH {
                continue;
            }
        }
        // SAFETY: the repeat is in the segment, and ends after the one before.
        unsafe { path.follow(repeat) };
    }
    if bytes.end < segment.end {
        return Err(Refused);
    }
    // SAFETY: the path is this segment's.
    unsafe { path.literals(segment.end) };
    Ok(path)
}
