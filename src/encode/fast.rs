//! Level `fast`: the greedy parse with one candidate, the last position with the same four bytes.
//!
//! Between stretches it looks for a way to avoid hashing: it skips ahead where nothing matches, and
//! follows a [stride](super::stride) where the input is rows of one width. Input that only just
//! misses the strategy's rate gets a second attempt, at level `balanced`.

use super::Job;
use super::emit::{Emitter, Match, Refused, Stage};
use super::links::{Links, Technique};
use super::stride::{self, Recent, SPAN};
use crate::Backend;
use crate::format::{MAX_MATCH, MIN_MATCH};
use crate::simd::{BLOCK, Kernel, Simd};
use core::mem::MaybeUninit;

/// The bytes that a candidate shares with its position.
const KEY: usize = 4;
/// After this many literals in a row, as many again are passed over unread. A full index page
/// starts with 1.6 KB of line pointers that match nothing, and what follows them must not be missed.
const SKIP_AFTER: usize = 2048;
/// The most input that is passed over at once.
const MAX_SKIP: usize = 8192;
/// Shorter input is not worth a second attempt.
const MIN_RETRY: usize = 2048;

pub(super) fn compress(
    backend: Backend,
    job: Job<'_>,
    technique: impl Technique,
) -> Result<usize, Refused> {
    let Job { src, out, limits } = job;
    match backend.run(Fast(Job { src, out: &mut *out, limits }, technique)) {
        Ok(len) => Ok(len),
        Err(Miss::Near) => super::balanced::compress(backend, Job { src, out, limits }, technique),
        Err(Miss::Far) => Err(Refused),
    }
}

/// How the strategy's limits were missed.
enum Miss {
    /// The input was shrinking by a tenth or more. An index page of random integers does so here,
    /// and by over a third at `balanced`; refused, it would be stored whole.
    Near,
    Far,
}

struct Fast<'a, T>(Job<'a>, T);

impl<T: Technique> Kernel for Fast<'_, T> {
    type Output = Result<usize, Miss>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Fast(Job { src, out, limits }, technique) = self;
        let mut stage = Stage::uninit();
        let mut emitter = Emitter::new(&mut stage, out);
        let mut from = 0;
        let parsed =
            parse_all(simd, technique, &mut emitter, src, limits.first_match_before, &mut from);
        let is_near =
            src.len() >= MIN_RETRY && from >= src.len() / 2 && emitter.len() <= from - from / 10;
        let written = parsed.and_then(
            #[inline(always)]
            |()| emitter.finish(src, from),
        );
        written.map_err(|Refused| if is_near { Miss::Near } else { Miss::Far })
    }
}

/// Writes the input up to the end of its last match, the first of which starts before `deadline`.
/// `from` starts at 0, and follows the first byte that is not yet written.
#[inline(always)]
fn parse_all<S: Simd>(
    simd: S,
    technique: impl Technique,
    emitter: &mut Emitter<'_>,
    src: &[u8],
    deadline: usize,
    from: &mut usize,
) -> Result<(), Refused> {
    let (hasher, simd) = (technique.hasher(simd), technique.comparer(simd));
    let mut memory = MaybeUninit::uninit();
    let mut links = Links::<KEY, SPAN, SPAN>::new(&mut memory, src, technique);
    let mut at = links.first_match(hasher, deadline)?;
    let mut recent = Recent::default();
    // The first byte that is not yet parsed, and the stream's length up to there.
    let (mut done, mut len) = (0, 0);
    loop {
        // SAFETY: `from <= at`, which has a link or is past the stretch.
        *from = unsafe { parse(simd, &links, emitter, &mut recent, src, *from, at)? };
        let parsed = (*from).max(links.end()) - done;
        done += parsed;

        if done - *from >= SKIP_AFTER {
            done = src.len().min(done + (done - *from).min(MAX_SKIP));
        } else if let Some(stride) = recent.stride().filter(|_| technique.follows_strides()) {
            let bits =
                8 * (emitter.len_with(done - *from)?.saturating_sub(len)).min(2 * SPAN) * SPAN
                    / parsed.max(1);
            done = stride::follow(simd, emitter, src, from, done, stride, bits)?;
        }

        len = emitter.len_with(done - *from)?;
        if done == src.len() {
            return Ok(());
        }
        // SAFETY: `links.end() <= done < src.len()`.
        unsafe { links.link(hasher, done) };
        at = links.next(*from);
    }
}

/// Writes every match that starts in the linked stretch from `at` on. `from` is the first byte that
/// is not yet written, and so is the result.
///
/// # Safety
///
/// `from <= at`, and `at` has a link or is past the stretch.
#[inline(always)]
unsafe fn parse<S: Simd>(
    simd: S,
    links: &Links<'_, KEY, SPAN, SPAN>,
    emitter: &mut Emitter<'_>,
    recent: &mut Recent,
    src: &[u8],
    mut from: usize,
    mut at: usize,
) -> Result<usize, Refused> {
    let roomy_end = links.end().min(src.len().saturating_sub(BLOCK - 1));
    // SAFETY: `at` stays a linked position, whose offset is 1 to `at`. Below `roomy_end` a block is
    // readable at `at`, and so at every earlier position.
    unsafe {
        loop {
            // The common case, in a loop with no call in it.
            while at < roomy_end && emitter.takes_short(at - from) {
                let (offset, ahead) = (links.offset(at), links.ahead(at));
                let here = src.as_ptr().add(at);
                let mut len = simd.common_prefix(here, here.sub(offset));
                let next = if (MIN_MATCH..BLOCK).contains(&len) {
                    links.next_after(ahead, at, len)
                } else {
                    len = simd.match_len(src, at, offset);
                    if !(MIN_MATCH..MAX_MATCH).contains(&len) {
                        break;
                    }
                    links.next(at + len)
                };
                emitter.short_sequence(src.as_ptr().add(from), at - from, Match { offset, len });
                recent.note(offset);
                (from, at) = (at + len, next);
            }
            if at >= links.end() {
                return Ok(from);
            }
            let offset = links.offset(at);
            from = emitter.repeat(simd, src, from, at, offset)?;
            recent.note(offset);
            at = links.next(from.max(at + 1));
        }
    }
}
