//! Level `fast`: the greedy parse with one candidate, the last position with the same four bytes.
//!
//! Between stretches it looks for a way to avoid hashing: it skips ahead where nothing matches,
//! runs on where everything does, and follows a [stride](super::stride) where the input is rows of
//! one width.

use super::compare::match_len;
use super::emit::{Emitter, Match, Refused, Stage};
use super::found::{Found, List};
use super::greedy;
use super::stretch::{MAX_STRETCH, Stretch};
use super::{Job, Scratch, Stop, links, stride};
use crate::format::{MAX_MATCH, MIN_MATCH};
use crate::hint::cold;
use crate::simd::{BLOCK, Kernel, Simd};
use core::mem::MaybeUninit;

/// The bytes that a candidate shares with its position.
const KEY: usize = 4;
/// After this many literals in a row, as many again are passed over unread. A full index page
/// starts with 1.6 KB of line pointers that match nothing, and what follows them must not be
/// missed.
const SKIP_AFTER: usize = 2048;
/// The most input that is passed over at once.
const MAX_SKIP: usize = 8192;
/// Shorter input has so few candidates that a deeper search gains little.
const SHORT_INPUT: usize = 1024;

type Links<'a> = links::Links<'a, KEY, MAX_STRETCH>;

pub(super) struct Memory {
    links: MaybeUninit<links::Memory<MAX_STRETCH>>,
    lists: [List; 2],
    stage: MaybeUninit<Stage>,
}

pub(super) struct Fast<'a>(pub Job<'a>, pub &'a mut Scratch);

impl Kernel for Fast<'_> {
    type Output = Result<usize, Stop>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Job { table_bits, follows_strides, .. } = self.0;
        let (src, out, limits) = self.0.into_parts();
        // SAFETY: `Memory` is made of `MaybeUninit`.
        let Memory { links, lists, stage } = unsafe { self.1.hold() };
        let mut parser = Parser {
            simd,
            src,
            links: Links::new(links, src, table_bits),
            emitter: Emitter::new(stage, out, limits.max_output),
            from: 0,
        };
        let parsed = parser.parse(lists, limits.first_match_before, follows_strides);
        let stop = if parser.came_close() { Stop::HandOver } else { Stop::Refused };
        match parsed {
            Ok(()) => parser.emitter.finish(src, parser.from).map_err(|Refused| stop),
            Err(Refused) => Err(stop),
        }
    }
}

struct Parser<'a, S> {
    simd: S,
    src: &'a [u8],
    links: Links<'a>,
    emitter: Emitter<'a>,
    /// The first byte that is not yet written.
    from: usize,
}

impl<S: Simd> Parser<'_, S> {
    /// Writes the input up to the end of its last match. The first must start before `deadline`.
    #[inline(always)]
    fn parse(
        &mut self,
        [found, spare]: &mut [List; 2],
        deadline: usize,
        follows_strides: bool,
    ) -> Result<(), Refused> {
        let (simd, src) = (self.simd, self.src);
        // SAFETY: nothing is linked yet.
        let mut at = unsafe { self.links.first_match(simd, deadline, stride::STRETCH)? };
        // The first byte that is not yet parsed, and the stream's length up to there.
        let (mut done, mut len) = (0, 0);
        loop {
            let Self { links, emitter, from, .. } = self;
            // SAFETY: a stretch is linked, `at` is in it or ends a match of the one before, and
            // `from <= at`.
            let matches = unsafe {
                let stretch = links.stretch();
                let matches =
                    greedy::parse(simd, Search, &stretch, at - stretch.base, found, spare);
                emitter.sequences(simd, src, stretch.base, from, matches)?;
                matches
            };
            if let Some(last) = matches.last().filter(|last| last.len() == MAX_MATCH) {
                // SAFETY: that match ends at `from`.
                unsafe { run_on(simd, emitter, src, from, last.offset())? };
            }
            let parsed = links.end().max(*from) - done;
            done += parsed;

            // Where rows may be about to start, a short stretch is quicker to show their stride.
            let mut next_len =
                if matches.len() < stride::VOTERS { stride::STRETCH } else { MAX_STRETCH };
            if done - *from >= SKIP_AFTER {
                done = src.len().min(done + (done - *from).min(MAX_SKIP));
                next_len = stride::STRETCH;
            } else if let Some(stride) = stride::of(matches).filter(|_| follows_strides) {
                let bytes = emitter.checked_len_after(done - *from)?.saturating_sub(len);
                let hashed_bits = 8 * bytes.min(2 * MAX_STRETCH) * stride::STRETCH / parsed.max(1);
                done = stride::follow(
                    simd,
                    emitter,
                    src,
                    from,
                    done,
                    stride::Guess { stride, hashed_bits },
                    spare,
                )?;
                next_len = stride::STRETCH;
            }

            len = emitter.checked_len_after(done - *from)?;
            if done == src.len() {
                return Ok(());
            }
            // SAFETY: `links.end() <= done < src.len()`.
            unsafe { links.link_stretch(simd, done, next_len) };
            at = (done - done % BLOCK).max(*from);
        }
    }

    /// Whether the parse got through half of the input, and shrank that by a tenth, or by a fifth
    /// if the input is short. An index page of random integers does so here, and shrinks by over a
    /// third at `balanced`.
    #[inline(always)]
    fn came_close(&self) -> bool {
        let (len, from) = (self.src.len(), self.from);
        let saving = if len < SHORT_INPUT { from / 5 } else { from / 10 };
        from >= len / 2 && self.emitter.len_after(0) + saving <= from
    }
}

/// Writes all that repeats at `offset` from `from` on, and moves that on. None of it is hashed.
///
/// # Safety
///
/// `offset` fits a tag, and `offset <= *from <= src.len()`.
#[inline(always)]
unsafe fn run_on<S: Simd>(
    simd: S,
    emitter: &mut Emitter<'_>,
    src: &[u8],
    from: &mut usize,
    offset: usize,
) -> Result<(), Refused> {
    // SAFETY: the caller's promise, which each match keeps true.
    unsafe {
        while let len @ MIN_MATCH.. = match_len(simd, src, *from, offset) {
            emitter.sequence(src, *from, *from, Match { offset, len })?;
            *from += len;
        }
    }
    Ok(())
}

/// The match with a slot's one candidate.
#[derive(Clone, Copy)]
struct Search;

// SAFETY: the length is measured in the input, and a candidate is within a tag's reach.
unsafe impl greedy::Search for Search {
    #[inline(always)]
    unsafe fn at<S: Simd, const TAIL: bool>(
        self,
        simd: S,
        stretch: &Stretch<'_>,
        slot: usize,
    ) -> Option<Found> {
        // SAFETY: the caller's promise. The candidate is an earlier slot.
        unsafe {
            let (window, source) = (stretch.window.as_ptr(), stretch.previous(slot));
            if !TAIL {
                let len = simd.common_prefix(window.add(slot), window.add(source));
                if (MIN_MATCH..BLOCK).contains(&len) {
                    return Some(Found::new(slot, slot + len, slot - source));
                }
                cold();
            }
            let len = match_len(simd, stretch.window, slot, slot - source);
            (len >= MIN_MATCH).then_some(Found::new(slot, slot + len, slot - source))
        }
    }
}
