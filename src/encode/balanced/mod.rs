//! Level `balanced`: a shallow search that makes up for its depth in other ways.
//!
//! PostgreSQL walks a long chain of candidates. This level tries three: the last two positions with
//! the same three bytes, and the last match that began with the same six. It gets the size back by
//! finding three-byte matches, which PostgreSQL's hash misses, and by growing each match backwards,
//! which often swallows the match before it. The rare input on which that is not enough goes to
//! level `stock`.

mod pending;
mod search;

use super::Job;
use super::emit::{Emitter, Refused, Stage};
use super::links::{self, Technique};
use crate::Backend;
use crate::format::{MAX_MATCH, MAX_OFFSET, MIN_MATCH};
use crate::simd::{BLOCK, Kernel, Simd};
use core::mem::MaybeUninit;
use pending::{Pending, reach_back};
use search::{Search, longest};

/// Positions that are linked, and then parsed, together.
const STRETCH: usize = 1024;
/// Links are kept for the window and a stretch, since the second candidate is a link's link.
const RING: usize = (MAX_OFFSET + STRETCH).next_power_of_two();
/// The input that is watched for [`needs_depth`]. By its end the window is full.
const PROBE: usize = 4 * STRETCH;

type Links<'a> = links::Links<'a, MIN_MATCH, STRETCH, RING>;

pub(super) fn compress(
    backend: Backend,
    job: Job<'_>,
    technique: impl Technique,
) -> Result<usize, Refused> {
    let Job { src, out, limits } = job;
    match backend.run(Balanced(Job { src, out: &mut *out, limits }, technique))? {
        Outcome::Written(len) => Ok(len),
        Outcome::NeedsDepth => super::stock::compress_signed(backend, Job { src, out, limits }),
    }
}

enum Outcome {
    Written(usize),
    /// See [`needs_depth`]. Level `stock` takes the input from its start.
    NeedsDepth,
}

/// Whether a stretch of `src` with `unlinked` new keys, which took `output` bytes, is of the kind
/// on which only a deep search reaches PostgreSQL's size: a few symbols or words in random order,
/// as in DNA or generated filler text. Nearly every key there has been seen, so chains are long,
/// and yet the matches stay short.
#[inline(always)]
fn needs_depth(src: &[u8], unlinked: usize, output: usize) -> bool {
    // With less output the matches are long. With more they are mostly of three bytes, which
    // PostgreSQL misses.
    let has_short_matches = (STRETCH / 6..STRETCH * 5 / 8).contains(&output);
    let has_few_new_keys = unlinked <= (output * 2 / 5).min(STRETCH / 6);
    // Pages of small integers show the same counts, but do better here. Text has no zeros.
    has_short_matches && has_few_new_keys && !src.iter().take(STRETCH).any(|&byte| byte == 0)
}

struct Balanced<'a, T>(Job<'a>, T);

impl<T: Technique> Kernel for Balanced<'_, T> {
    type Output = Result<Outcome, Refused>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Balanced(Job { src, out, limits }, technique) = self;
        let (hasher, simd) = (technique.hasher(simd), technique.comparer(simd));
        let (mut memory, mut stage) = (MaybeUninit::uninit(), Stage::uninit());
        let mut links = Links::new(&mut memory, src, technique);
        let mut emitter = Emitter::new(&mut stage, out);
        let mut at = links.first_match(hasher, limits.first_match_before)?;
        let mut search = Search::new(src, &limits);
        let mut pending = Pending::before(at);
        let mut len = 0;
        loop {
            // SAFETY: `at` has a link or is past the stretch, no stretch is left out, and `pending`
            // is the placeholder for `at` or a match that ends by it.
            unsafe { parse(simd, &links, &mut search, &mut pending, &mut emitter, at)? };

            if links.end() <= PROBE && links.end().is_multiple_of(STRETCH) {
                let before = core::mem::replace(&mut len, emitter.len_with(0)?);
                if needs_depth(src, links.unlinked(), len.saturating_sub(before)) {
                    return Ok(Outcome::NeedsDepth);
                }
            }
            if links.end() == src.len() {
                // SAFETY: the first match has replaced the placeholder.
                return unsafe { pending.finish(emitter, src) }.map(Outcome::Written);
            }
            // Three-byte matches alone, as in a run of integers, would not get PostgreSQL past
            // `first_success_by`, and save too little to be worth reading on for.
            if search.lengths_seen <= MIN_MATCH && links.end() >= limits.first_match_before {
                return Err(Refused);
            }
            // SAFETY: the stretch ends before the input does.
            unsafe { links.link(hasher, links.end()) };
            at = links.next(pending.end);
        }
    }
}

/// Finds every match that starts in the linked stretch from `at` on, and passes it to `pending`.
///
/// # Safety
///
/// `at` has a link or is past the stretch, all input before the stretch was linked, and a match at
/// `at` may replace `pending`.
#[inline(always)]
unsafe fn parse<S: Simd>(
    simd: S,
    links: &Links<'_>,
    search: &mut Search<'_>,
    pending: &mut Pending,
    emitter: &mut Emitter<'_>,
    mut at: usize,
) -> Result<(), Refused> {
    let src = search.src;
    let roomy_end = links.end().min(src.len().saturating_sub(BLOCK - 1));
    // Below this length one block tells a match's length, and no match is good enough to end the
    // search.
    let plain = search.good[1].clamp(MIN_MATCH, BLOCK);
    // SAFETY: `at` stays a linked position, so each candidate is 1 to `at`. Below `roomy_end` a
    // block is readable at `at`, and so at every earlier position.
    unsafe {
        loop {
            // The common case, in a loop with no call in it.
            while at < roomy_end && emitter.takes_short(pending.at - pending.from) {
                let ahead = links.ahead(at);
                let candidates = search.candidates(links, at);
                let lens = search.first_blocks(simd, at, candidates);
                let mut best = longest(candidates, lens);
                let (next, most) = if best.len.wrapping_sub(MIN_MATCH) < plain - MIN_MATCH {
                    (links.next_after(ahead, at, best.len), BLOCK)
                } else {
                    let Some(lens) = search.extend(simd, at, candidates, lens) else { break };
                    best = search.first_good(candidates, lens);
                    if best.len < MIN_MATCH {
                        at = links.next(at + 1);
                        continue;
                    }
                    (links.next(at + best.len), BLOCK.min(MAX_MATCH - best.len))
                };
                search.lengths_seen |= best.len;
                let earliest = at - reach_back(simd, src, at, best.offset, most);
                let (keep, old) = pending.replace(earliest, at + best.len, best.offset);
                emitter.short_sequence_if(
                    keep,
                    src.as_ptr().add(old.from),
                    old.at - old.from,
                    old.as_match(),
                );
                at = next;
            }
            if at >= links.end() {
                return Ok(());
            }

            let best = search.walk(simd, links, at);
            if best.len < MIN_MATCH {
                at = links.next(at + 1);
                continue;
            }
            search.lengths_seen |= best.len;
            let most = BLOCK.min(MAX_MATCH - best.len);
            let is_roomy = at + BLOCK <= src.len();
            let back = if is_roomy { reach_back(simd, src, at, best.offset, most) } else { 0 };
            if let (true, old) = pending.replace(at - back, at + best.len, best.offset) {
                emitter.sequence(src, old.from, old.at, old.as_match())?;
            }
            at = links.next(at + best.len);
        }
    }
}
