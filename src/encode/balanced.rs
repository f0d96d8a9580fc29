//! Level `balanced`: a shallow search that makes up for its depth in other ways.
//!
//! PostgreSQL walks a long chain of candidates. This level tries three: the last two positions with
//! the same three bytes, and the last match that began with the same six. It gets the size back by
//! finding three-byte matches, which PostgreSQL's hash misses, and by growing each match backwards,
//! which often swallows the match before it. The rare input on which that is not enough goes to
//! level `stock`.

use super::Job;
use super::emit::{Emitter, Match, Refused, Stage};
use super::links::{Links, Technique};
use crate::Backend;
use crate::format::{MAX_MATCH, MAX_OFFSET, MIN_MATCH};
use crate::simd::{BLOCK, Kernel, Simd};
use crate::strategy::Limits;
use core::hint::select_unpredictable;
use core::mem::MaybeUninit;

/// Positions that are linked, and then parsed, together.
const STRETCH: usize = 1024;
/// Links are kept for the window and a stretch, since the second candidate is a link's link.
const RING: usize = (MAX_OFFSET + STRETCH).next_power_of_two();
/// The size of [`Search::starts`]. A window holds about 400 matches.
const STARTS_BITS: u32 = 10;
/// The length of chain that is walked where the three candidates cannot be tried side by side.
const DEPTH: usize = 4;
/// The input that is watched for [`needs_depth`]. By its end the window is full.
const PROBE: usize = 4 * STRETCH;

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

/// Whether a stretch of `src` with `unlinked` new keys, which took `output` bytes, is of the one kind on which
/// only a deep search reaches PostgreSQL's size: a few symbols or words in random order, as in DNA
/// or generated filler text. Nearly every key there has been seen, so chains are long, and yet the
/// matches stay short.
#[inline(always)]
fn needs_depth(src: &[u8], unlinked: usize, output: usize) -> bool {
    // With less output the matches are long. With more they are mostly of three bytes, which
    // PostgreSQL misses.
    (STRETCH / 6..STRETCH * 5 / 8).contains(&output) && unlinked <= (output * 2 / 5).min(STRETCH / 6)
 // Pages of small integers show the same counts, but do better here. Text has no zeros.
 && !src.iter().take(STRETCH).any(|&byte| byte == 0)
}

struct Balanced<'a, T>(Job<'a>, T);

impl<T: Technique> Kernel for Balanced<'_, T> {
    type Output = Result<Outcome, Refused>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Balanced(Job { src, out, limits }, technique) = self;
        let (hasher, simd) = (technique.hasher(simd), technique.comparer(simd));
        let (mut memory, mut stage) = (MaybeUninit::uninit(), Stage::uninit());
        let mut links = Links::<MIN_MATCH, STRETCH, RING>::new(&mut memory, src, technique);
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
    links: &Links<'_, MIN_MATCH, STRETCH, RING>,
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
            let earliest = at
                - if at + BLOCK <= src.len() {
                    reach_back(simd, src, at, best.offset, most)
                } else {
                    0
                };
            if let (true, old) = pending.replace(earliest, at + best.len, best.offset) {
                emitter.sequence(src, old.from, old.at, old.as_match())?;
            }
            at = links.next(at + best.len);
        }
    }
}

/// The offsets to try at one position, in order. They may repeat.
type Candidates = [usize; 3];

/// The forward, greedy half of the parse.
struct Search<'a> {
    src: &'a [u8],
    /// Where the last search with each hash of six bytes was made.
    starts: [u32; 1 << STARTS_BITS],
    /// The strategy's length that ends the search after the first candidate, and after the second.
    good: [usize; 2],
    good_drop: usize,
    /// The lengths of all matches so far, ORed together.
    lengths_seen: usize,
}

impl<'a> Search<'a> {
    #[inline(always)]
    fn new(src: &'a [u8], limits: &Limits) -> Self {
        let good = limits.good_match;
        Self {
            src,
            starts: [0; _],
            good: [good, good - good * limits.good_drop / 100],
            good_drop: limits.good_drop,
            lengths_seen: 0,
        }
    }

    /// The best match among the last [`DEPTH`] positions with the key at `at`, anywhere in the input.
    ///
    /// # Safety
    ///
    /// `at` has a link, and all input before its stretch was linked.
    #[inline(always)]
    unsafe fn walk<S: Simd>(
        &self,
        simd: S,
        links: &Links<'_, MIN_MATCH, STRETCH, RING>,
        at: usize,
    ) -> Match {
        let (mut best, mut offset, mut good) = (Match::default(), 0, self.good[0]);
        for _ in 0..DEPTH {
            // SAFETY: `at - offset` is in the window, and no link leads before the input.
            let further = unsafe { links.offset(at - offset) };
            offset += further;
            if further == 0 || offset > MAX_OFFSET {
                break;
            }
            // SAFETY: as above.
            let len = unsafe { simd.match_len(self.src, at, offset) };
            best = select_unpredictable(len > best.len, Match { offset, len }, best);
            if best.len >= good {
                break;
            }
            good -= good * self.good_drop / 100;
        }
        best
    }

    /// The candidates at `at`. The first stands in for any that is out of reach.
    ///
    /// # Safety
    ///
    /// As for [`Self::walk`], a block is readable at `src[at]`, and `at` is past every earlier search.
    #[inline(always)]
    unsafe fn candidates(
        &mut self,
        links: &Links<'_, MIN_MATCH, STRETCH, RING>,
        at: usize,
    ) -> Candidates {
        // Shifted, so that the last two of the eight bytes fall out of the product.
        const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15 << 16;
        // SAFETY: the caller's promise.
        let ((first, second), word) =
            unsafe { (links.two_offsets(at), *self.src.as_ptr().add(at).cast()) };
        let hash = u64::from_le_bytes(word).wrapping_mul(MULTIPLIER) >> (64 - STARTS_BITS);
        let third = at - core::mem::replace(&mut self.starts[hash as usize], at as u32) as usize;
        [first, second, select_unpredictable(third <= MAX_OFFSET, third, first)]
    }

    /// How far each candidate agrees with the block at `at`.
    ///
    /// # Safety
    ///
    /// A block is readable at `src[at]`, and no candidate exceeds `at`.
    #[inline(always)]
    unsafe fn first_blocks<S: Simd>(
        &self,
        simd: S,
        at: usize,
        [a, b, c]: Candidates,
    ) -> [usize; 3] {
        // SAFETY: the caller's promise.
        unsafe {
            let here = self.src.as_ptr().add(at);
            [
                simd.common_prefix(here, here.sub(a)),
                simd.common_prefix(here, here.sub(b)),
                simd.common_prefix(here, here.sub(c)),
            ]
        }
    }

    /// The candidates' whole lengths, from their `lens` within the first block. They are extended
    /// side by side, so that there is one loop exit to mispredict and not three. `None` if that runs
    /// into the end of the input.
    ///
    /// # Safety
    ///
    /// As for [`Self::first_blocks`].
    #[inline(always)]
    unsafe fn extend<S: Simd>(
        &self,
        simd: S,
        at: usize,
        candidates: Candidates,
        mut lens: [usize; 3],
    ) -> Option<[usize; 3]> {
        let mut done = BLOCK;
        // SAFETY: the room for each further block is checked.
        unsafe {
            while done < MAX_MATCH && lens[0].max(lens[1]).max(lens[2]) == done {
                if at + done + BLOCK > self.src.len() {
                    return None;
                }
                for (len, more) in
                    lens.iter_mut().zip(self.first_blocks(simd, at + done, candidates))
                {
                    *len += select_unpredictable(*len == done, more, 0);
                }
                done += BLOCK;
            }
        }
        Some(lens)
    }

    /// The longest match among the candidates that the strategy lets the search get to.
    #[inline(always)]
    fn first_good(&self, candidates: Candidates, lens: [usize; 3]) -> Match {
        let [a, b, c] = [lens[0].min(MAX_MATCH), lens[1].min(MAX_MATCH), lens[2].min(MAX_MATCH)];
        // A false link is no match, however low the bar has dropped.
        let b = select_unpredictable(a >= self.good[0], 0, b);
        let c = select_unpredictable(a.max(b) >= self.good[1].max(MIN_MATCH), 0, c);
        longest(candidates, [a, b, c])
    }
}

/// The first of the longest.
#[inline(always)]
fn longest(candidates: Candidates, lens: [usize; 3]) -> Match {
    let mut best = Match { offset: candidates[0], len: lens[0] };
    for i in 1..3 {
        best.offset = select_unpredictable(lens[i] > best.len, candidates[i], best.offset);
        best.len = best.len.max(lens[i]);
    }
    best
}

/// The backward half of the parse: the last match, held back until the next has grown towards it.
#[derive(Clone, Copy)]
struct Pending {
    /// The first byte that is not yet written. From here to `at` are literals.
    from: usize,
    at: usize,
    end: usize,
    offset: usize,
}

impl Pending {
    /// A placeholder at the first match's position, which that match swallows.
    #[inline(always)]
    fn before(at: usize) -> Self {
        Self { from: 0, at, end: at + MIN_MATCH, offset: 1 }
    }

    /// Makes way for a match that ends at `end` and can start as early as `earliest`. Returns the
    /// match that was pending, and whether to write it: not if the new one leaves at most one byte
    /// of it, since a literal is cheaper than a tag.
    #[inline(always)]
    fn replace(&mut self, earliest: usize, end: usize, offset: usize) -> (bool, Self) {
        // The stream's first match must not move later, or it could miss `first_success_by`.
        let keep = earliest > self.at + usize::from(self.from != 0);
        let from = select_unpredictable(keep, self.end, self.from);
        (keep, core::mem::replace(self, Self { from, at: earliest.max(from), end, offset }))
    }

    /// Writes the pending match and the literals after it.
    ///
    /// # Safety
    ///
    /// The pending match lies in `src`.
    #[inline(always)]
    unsafe fn finish(self, mut emitter: Emitter<'_>, src: &[u8]) -> Result<usize, Refused> {
        // SAFETY: `from <= at`, and the caller's promise.
        unsafe { emitter.sequence(src, self.from, self.at, self.as_match())? };
        emitter.finish(src, self.end)
    }

    #[inline(always)]
    fn as_match(&self) -> Match {
        Match { offset: self.offset, len: self.end - self.at }
    }
}

/// How many of the bytes before `at`, up to `most`, repeat at `offset`.
///
/// # Safety
///
/// `offset <= at`, `most <= BLOCK`, and a block is readable at `src[at]`.
#[inline(always)]
unsafe fn reach_back<S: Simd>(simd: S, src: &[u8], at: usize, offset: usize, most: usize) -> usize {
    let room = (at - offset).min(most);
    // SAFETY: both blocks start between `src[0]` and `src[at]`.
    let same = unsafe {
        let start = src.as_ptr().add(at - room);
        simd.equal_mask(start, start.sub(offset))
    };
    ((u64::from(same) << (BLOCK - room)) as u32).leading_ones() as usize
}
