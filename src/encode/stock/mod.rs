//! Level `stock`: the matches that PostgreSQL's compressor chooses, found faster.
//!
//! The input is taken a stretch at a time. The [`history`] links its positions, the [`parse`] and
//! its [`legs`] run a [`search`] at those that have a candidate, and the matches then go to the
//! emitter.

mod best;
mod history;
mod input;
mod legs;
mod parse;
mod schedule;
mod search;

use super::emit::{Emitter, Refused, Stage};
use super::{Job, Scratch};
use crate::simd::{Kernel, Simd, outlined};
use core::mem::MaybeUninit;
use history::{History, STRETCH};
use input::Input;
use parse::Parse;
use schedule::Schedule;
use search::Finder;

pub(super) struct Memory {
    tables: MaybeUninit<history::Tables>,
    list: parse::List,
    stage: MaybeUninit<Stage>,
}

/// The stream that PostgreSQL writes where C's `char` is `SIGNED` or not.
pub(super) struct Stock<'a, const SIGNED: bool>(pub Job<'a>, pub &'a mut Scratch);

impl<const SIGNED: bool> Kernel for Stock<'_, SIGNED> {
    type Output = Result<usize, Refused>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let (src, out, limits) = self.0.into_parts();
        // SAFETY: `Memory` is made of `MaybeUninit`.
        let Memory { tables, list, stage } = unsafe { self.1.hold() };
        let mut spare = None;
        let (input, schedule) = (&Input::new(src), Schedule::of(&limits, &mut spare));
        let mut history = History::<SIGNED>::new(tables, src.len());
        let mut emitter = Emitter::new(stage, out, limits.max_output);
        // The first position that is not written, and the first that is not searched.
        let (mut written, mut at) = (0, 0);
        while at < src.len() {
            let deadline = if written == 0 { limits.first_match_before } else { usize::MAX };
            if at >= deadline {
                return Err(Refused);
            }
            let end = src.len().min(deadline).min(at + STRETCH);
            // SAFETY: the stretch starts where the parse of the last one stopped.
            outlined!(simd, unsafe { history.link(simd, input, at..end) });

            let (base, chains) = (history.base(), history.chains());
            let window = src.get(base..).unwrap_or_default();
            let finder = Finder { simd, input, chains, schedule, window };
            // SAFETY: the slots are the stretch's, and their matches follow those that are written.
            unsafe {
                let mut parse = Parse::new(finder, at - base, list);
                // One match lifts the deadline, and then the legs can have a whole stretch.
                if end == deadline {
                    parse.advance(end - base, 1);
                } else {
                    parse.run(end - base);
                }
                emitter.sequences(simd, src, base, &mut written, parse.matches())?;
                at = base + parse.slot();
            }
        }
        emitter.finish(src, written)
    }
}
