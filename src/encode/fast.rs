//! Level `fast`: the greedy parse with one candidate, the last position with the same four bytes.
//!
//! Between stretches it looks for a way to avoid hashing: it skips ahead where nothing matches, and
//! follows a [stride](super::stride) where the input is rows of one width.

use super::compare::{match_len, tail_start};
use super::emit::{Emitter, Match, Refused, Stage};
use super::stride::{self, Recent, STRETCH};
use super::{Job, Stop, links};
use crate::format::{MAX_MATCH, MIN_MATCH};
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
/// Shorter input is not worth a second attempt.
const MIN_RETRY: usize = 2048;

type Links<'a> = links::Links<'a, KEY, STRETCH, STRETCH>;

pub(super) struct Fast<'a>(pub Job<'a>);

impl Kernel for Fast<'_> {
    type Output = Result<usize, Stop>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Job { table_bits, follows_strides, .. } = self.0;
        let (src, out, limits) = self.0.into_parts();
        let (mut memory, mut stage) = (MaybeUninit::uninit(), Stage::uninit());
        let mut parser = Parser {
            simd,
            src,
            links: Links::new(&mut memory, src, table_bits),
            emitter: Emitter::new(&mut stage, out),
            from: 0,
        };
        let parsed = parser.parse(limits.first_match_before, follows_strides);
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
    fn parse(&mut self, deadline: usize, follows_strides: bool) -> Result<(), Refused> {
        let (simd, src) = (self.simd, self.src);
        let mut at = self.links.first_match(simd, deadline)?;
        let mut recent = Recent::default();
        // The first byte that is not yet parsed, and the stream's length up to there.
        let (mut done, mut len) = (0, 0);
        loop {
            // SAFETY: `from <= at`, which has a link or is past the stretch.
            self.from = unsafe { self.parse_stretch(&mut recent, at)? };
            let parsed = self.from.max(self.links.end()) - done;
            done += parsed;

            let Self { emitter, from, .. } = self;
            if done - *from >= SKIP_AFTER {
                done = src.len().min(done + (done - *from).min(MAX_SKIP));
            } else if let Some(stride) = recent.stride().filter(|_| follows_strides) {
                let bytes = emitter.checked_len_after(done - *from)?.saturating_sub(len);
                let bits = 8 * bytes.min(2 * STRETCH) * STRETCH / parsed.max(1);
                done = stride::follow(simd, emitter, src, from, done, stride, bits)?;
            }

            len = emitter.checked_len_after(done - *from)?;
            if done == src.len() {
                return Ok(());
            }
            // SAFETY: `links.end() <= done < src.len()`.
            unsafe { self.links.link_stretch(simd, done) };
            at = self.links.next(self.from);
        }
    }

    /// Writes every match that starts in the linked stretch from `at` on, and returns the first
    /// byte that is then not written.
    ///
    /// # Safety
    ///
    /// `self.from <= at`, and `at` has a link or is past the stretch.
    #[inline(always)]
    unsafe fn parse_stretch(
        &mut self,
        recent: &mut Recent,
        mut at: usize,
    ) -> Result<usize, Refused> {
        let (simd, src, mut from) = (self.simd, self.src, self.from);
        let end = self.links.end().min(tail_start(src));
        loop {
            // The common case, in a loop with no call in it.
            while at < end && self.emitter.takes_short(at - from) {
                // SAFETY: `at` has a link, and is before the tail.
                let Some((found, next)) = (unsafe { self.single_match(at) }) else { break };
                // SAFETY: the emitter has room, and `from` is before the tail too.
                unsafe { self.emitter.short_sequence(src.as_ptr().add(from), at - from, found) };
                recent.note(found.offset);
                (from, at) = (at + found.len, next);
            }
            if at >= self.links.end() {
                return Ok(from);
            }
            // SAFETY: `at` has a link, whose offset is at most `at`.
            unsafe {
                let offset = self.links.offset(at);
                from = self.emitter.match_run(simd, src, from, at, offset)?;
                recent.note(offset);
            }
            at = self.links.next(from.max(at + 1));
        }
    }

    /// The match at `at`, and the next position after it with a link. `None` if the link is a hash
    /// collision, or if the match may need a second tag.
    ///
    /// # Safety
    ///
    /// `at` is in the stretch, has a link, and is before the tail.
    #[inline(always)]
    unsafe fn single_match(&self, at: usize) -> Option<(Match, usize)> {
        let Self { simd, src, ref links, .. } = *self;
        // SAFETY: the caller's promise. A link's offset is at most its position.
        unsafe {
            let (offset, ahead) = (links.offset(at), links.ahead(at));
            let here = src.as_ptr().add(at);
            let len = simd.common_prefix(here, here.sub(offset));
            if (MIN_MATCH..BLOCK).contains(&len) {
                return Some((Match { offset, len }, links.next_after(ahead, at, len)));
            }
            let len = match_len(simd, src, at, offset);
            if !(MIN_MATCH..MAX_MATCH).contains(&len) {
                return None;
            }
            Some((Match { offset, len }, links.next(at + len)))
        }
    }

    /// Whether the parse got through half of the input, and shrank that by a tenth. An index page
    /// of random integers does so here, and shrinks by over a third at `balanced`.
    #[inline(always)]
    fn came_close(&self) -> bool {
        let (len, from) = (self.src.len(), self.from);
        len >= MIN_RETRY && from >= len / 2 && self.emitter.len_after(0) <= from - from / 10
    }
}
