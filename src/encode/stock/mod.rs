//! Level `stock`: the matches that PostgreSQL's compressor chooses, found faster.
//!
//! The input is taken a stretch at a time. The [`history`] links its positions, the [`parse`] runs
//! a [`search`] at those that have a candidate, and the matches then go to the emitter.

mod best;
mod history;
mod input;
mod parse;
mod schedule;
mod search;

use super::Job;
use super::emit::{Emitter, Refused, Stage};
use crate::simd::{Kernel, Simd};
use core::mem::MaybeUninit;
use history::History;
use input::Input;
use parse::Parse;
use schedule::Schedule;

/// The stream that PostgreSQL writes where C's `char` is `SIGNED` or not.
pub(super) struct Stock<'a, const SIGNED: bool>(pub Job<'a>);

impl<const SIGNED: bool> Kernel for Stock<'_, SIGNED> {
    type Output = Result<usize, Refused>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let (src, out, limits) = self.0.into_parts();
        let (mut tables, mut stage, mut spare) = (MaybeUninit::uninit(), Stage::uninit(), None);
        let matches = &mut [MaybeUninit::uninit(); _];
        let (input, schedule) = (&Input::new(src), Schedule::of(&limits, &mut spare));
        let mut history = History::<SIGNED>::new(&mut tables, src.len());
        let mut emitter = Emitter::new(&mut stage, out);
        // The first position that is not written, and the first that is not searched.
        let (mut written, mut at) = (0, 0);
        while at < src.len() {
            let deadline = if written == 0 { limits.first_match_before } else { usize::MAX };
            if at >= deadline {
                return Err(Refused);
            }
            while at >= history.linked() {
                // SAFETY: `at` is a position of the input.
                unsafe { history.link_stretch(simd, input) };
            }

            // Hashing the next stretch now lets the parse link it on the side. That would be wasted
            // work if this stretch ended in a refusal.
            if deadline > history.linked() {
                // SAFETY: the history is this input's.
                unsafe { history.hash_next(simd, input) };
            }
            let (base, end) = (history.base(), deadline.min(history.linked()));
            // SAFETY: the parse changes the backlog only through `link_some`.
            let (chains, backlog) = unsafe { history.chains() };
            let window = src.get(base..).unwrap_or_default();
            let slots = (at - base) as isize..(end - base) as isize;
            let parse = Parse { input, chains, backlog, schedule, window, slots, matches };
            // SAFETY: the slots run from `at`, in the newest stretch, to no further than its end.
            let (found, next) = unsafe { parse.run(simd) };

            for found in found {
                let (start, found) = (base + found.slot as usize, found.to_match());
                // SAFETY: the matches are in order, and within the input.
                unsafe { emitter.sequence(src, written, start, found)? };
                written = start + found.len;
            }
            at = base + next;
        }
        emitter.finish(src, written)
    }
}
