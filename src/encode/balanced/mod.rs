//! Level `balanced`: a shallow search that makes up for its depth in other ways.
//!
//! PostgreSQL walks a long chain of candidates. This level tries three: the last two positions with
//! the same three bytes, and the last match that began with the same six. It gets the size back by
//! finding three-byte matches, which PostgreSQL's hash misses, and by growing each match backwards,
//! which often swallows the match before it. The rare input on which that is not enough goes to
//! level `stock`.

mod parse;
mod pending;
mod search;

use super::emit::{Emitter, Stage};
use super::{Job, Stop, links};
use crate::format::{MAX_OFFSET, MIN_MATCH};
use crate::simd::{Kernel, Simd};
use core::mem::MaybeUninit;
use parse::Parser;
use pending::Pending;
use search::Search;

/// Positions that are linked, and then parsed, together.
const STRETCH: usize = 1024;
/// Links are kept for the window and a stretch, since the second candidate is a link's link.
const RING: usize = (MAX_OFFSET + STRETCH).next_power_of_two();
/// The input that is watched for [`needs_depth`]. By its end the window is full.
const PROBE: usize = 4 * STRETCH;

type Links<'a> = links::Links<'a, MIN_MATCH, STRETCH, RING>;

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

pub(super) struct Balanced<'a>(pub Job<'a>);

impl Kernel for Balanced<'_> {
    type Output = Result<usize, Stop>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let table_bits = self.0.table_bits;
        let (src, out, limits) = self.0.into_parts();
        let (mut memory, mut stage) = (MaybeUninit::uninit(), Stage::uninit());
        let mut links = Links::new(&mut memory, src, table_bits);
        let mut emitter = Emitter::new(&mut stage, out);
        let mut at = links.first_match(simd, limits.first_match_before)?;
        let mut search = Search::new(src, &limits);
        let mut pending = Pending::before(at);
        let mut len = 0;
        loop {
            let mut parser = Parser {
                simd,
                src,
                links: &links,
                search: &mut search,
                pending: &mut pending,
                emitter: &mut emitter,
            };
            // SAFETY: `at` has a link or is past the stretch, no stretch is left out, and `pending`
            // is the placeholder for `at` or a match that ends by it.
            unsafe { parser.parse_stretch(at)? };

            if links.end() <= PROBE && links.end().is_multiple_of(STRETCH) {
                let before = core::mem::replace(&mut len, emitter.checked_len_after(0)?);
                if needs_depth(src, links.unlinked(), len.saturating_sub(before)) {
                    return Err(Stop::HandOver);
                }
            }
            if links.end() == src.len() {
                // SAFETY: the first match has replaced the placeholder.
                return Ok(unsafe { pending.finish(emitter, src) }?);
            }
            // Three-byte matches alone, as in a run of integers, would not get PostgreSQL past
            // `first_success_by`, and save too little to be worth reading on for.
            if search.lengths_seen <= MIN_MATCH && links.end() >= limits.first_match_before {
                return Err(Stop::Refused);
            }
            // SAFETY: the stretch ends before the input does.
            unsafe { links.link_stretch(simd, links.end()) };
            at = links.next(pending.end);
        }
    }
}
