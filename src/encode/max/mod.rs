//! Level `max`: the smallest stream that the format allows.
//!
//! An item costs 9, 17 or 25 bits whatever its offset, and a stream's bytes are its bits rounded
//! up. So the best stream is a shortest path, and every part of a match is a match too. All that
//! the path needs is, for each byte, the longest match that ends with it.
//!
//! That match stays the same until a byte breaks it. Only there does the [`finder`] search, by a
//! hash chain or, where the chain is long, by the [`sieve`]. The [`path`] grows in the same pass.

mod finder;
mod path;
mod sieve;
mod workspace;

use super::Job;
use super::emit::{Emitter, Refused, Stage};
use crate::format::{MAX_MATCH, MIN_MATCH};
use crate::simd::{Kernel, Simd};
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
        let ((src, out, limits), Workspace { heads, links, bitmaps, steps }) =
            (self.0.into_parts(), self.1);
        let mut stage = Stage::uninit();
        let mut emitter = Emitter::new(&mut stage, out);
        // SAFETY: the tables are the workspace's, as it made them.
        let mut finder = unsafe { Finder::new(src, heads, links, bitmaps) };
        let mut deadline = Some(limits.first_match_before);
        let (mut written, mut start) = (0, 0);
        while start < src.len() {
            let segment = start..src.len().min(start + SEGMENT);
            let mut path = Path::new(steps, segment.clone()).ok_or(Refused)?;
            explore(simd, &mut finder, &mut path, segment.clone(), &mut deadline)?;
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
#[inline(always)]
fn explore<S: Simd>(
    simd: S,
    finder: &mut Finder<'_>,
    path: &mut Path<'_>,
    segment: Range<usize>,
    deadline: &mut Option<usize>,
) -> Result<(), Refused> {
    // No repeat that covers the byte at `path.end()` starts before `earliest`.
    let mut earliest = segment.start;
    while path.end() < segment.end {
        let at = path.end();
        if deadline.is_some_and(|deadline| earliest >= deadline) {
            return Err(Refused);
        }
        // SAFETY: each turn moves the path's end on, and `earliest` is never past it.
        match unsafe { finder.find(simd, at, earliest..segment.end) } {
            Some(repeat) => {
                if let Some(deadline) = deadline.take() {
                    path.begin(repeat, deadline);
                }
                path.follow(repeat);
                earliest = repeat.start;
            }
            None => {
                path.literal();
                earliest = earliest.max(path.end().saturating_sub(MIN_MATCH - 1));
            }
        }
    }
    Ok(())
}
