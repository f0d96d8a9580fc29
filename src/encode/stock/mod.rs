//! Level `stock`: the matches that PostgreSQL's compressor chooses, found faster.
//!
//! The parse is greedy. The [`history`] links a stretch of the input ahead of it, the parse skips
//! the positions that have no candidate, and a [`search`] runs at each of the others.

mod history;
mod input;
mod schedule;
mod search;

use super::Job;
use super::emit::{Emitter, Match, Refused, Stage};
use crate::Backend;
use crate::format::MIN_MATCH;
use crate::simd::{Kernel, Simd};
use core::mem::MaybeUninit;
use history::History;
use input::Input;
use schedule::Schedule;
use search::{Best, Search};

pub(super) fn compress(backend: Backend, job: Job<'_>) -> Result<usize, Refused> {
    backend.run(Stock(job))
}

struct Stock<'a>(Job<'a>);

impl Kernel for Stock<'_> {
    type Output = Result<usize, Refused>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Job { src, out, limits } = self.0;
        let (mut tables, mut stage) = (MaybeUninit::uninit(), Stage::uninit());
        let mut parse = Parse {
            simd,
            input: &Input::new(src),
            schedule: &Schedule::new(&limits),
            history: History::new(&mut tables, src.len()),
            emitter: Emitter::new(&mut stage, out),
            literals: 0,
            at: 0,
        };
        while parse.at < src.len() {
            let mut stop = usize::MAX;
            if parse.literals == 0 {
                stop = limits.first_match_before;
                if parse.at >= stop {
                    return Err(Refused);
                }
            }
            // SAFETY: `at` is in the input, and each parse stops within what is linked.
            unsafe {
                while parse.at >= parse.history.linked() {
                    parse.history.extend(simd, parse.input);
                }
                let (stop, tail) = (stop.min(parse.history.linked()), parse.input.tail());
                if parse.at < tail {
                    parse.until::<false>(stop.min(tail))?;
                } else {
                    parse.until::<true>(stop)?;
                }
            }
        }
        parse.emitter.finish(src, parse.literals)
    }
}

struct Parse<'a, S> {
    simd: S,
    input: &'a Input<'a>,
    schedule: &'a Schedule,
    history: History<'a>,
    emitter: Emitter<'a>,
    /// The first position that is not yet written.
    literals: usize,
    /// The next position to search at.
    at: usize,
}

impl<S: Simd> Parse<'_, S> {
    /// Writes each match that starts before `stop`.
    ///
    /// # Safety
    ///
    /// The positions before `stop` are linked. Those from `self.at` on are all in the input's tail
    /// if `TAIL`, and all before it if not.
    #[inline(always)]
    unsafe fn until<const TAIL: bool>(&mut self, stop: usize) -> Result<(), Refused> {
        let Self { simd, input, schedule, ref history, .. } = *self;
        let base = history.base();
        let (mut slot, stop) = ((self.at - base) as isize, (stop - base) as isize);
        // SAFETY: each slot before `stop` is linked and in the input, as `base` is.
        unsafe {
            let window = input.bytes.get_unchecked(base..);
            while slot < stop {
                slot = history.next_with_candidate(simd, slot);
                if slot >= stop {
                    break;
                }
                let best = Search::<S, TAIL> { simd, input, history, schedule, window, slot }.run();
                if best < Best::least(MIN_MATCH) {
                    slot += 1;
                    continue;
                }
                let at = base + slot as usize;
                let found = Match { offset: (slot - best.slot()) as usize, len: best.len() };
                self.emitter.sequence(input.bytes, self.literals, at, found)?;
                self.literals = at + found.len;
                slot += found.len as isize;
            }
        }
        self.at = base + slot as usize;
        Ok(())
    }
}
