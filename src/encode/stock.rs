//! Level `stock`: the matches that PostgreSQL's compressor chooses.

use super::Job;
use super::emit::{Emitter, Match, Refused, Stage};
use crate::Backend;
use crate::format::{MAX_OFFSET, MIN_MATCH};
use crate::simd::{Kernel, Simd};
use core::ffi::c_char;

pub(super) fn compress(backend: Backend, job: Job<'_>) -> Result<usize, Refused> {
    backend.run(Stock(job))
}

struct Stock<'a>(Job<'a>);

impl Kernel for Stock<'_> {
    type Output = Result<usize, Refused>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Job { src, out, limits } = self.0;
        let mask = ((src.len() + 1).next_power_of_two().clamp(128, 2048) * 4 - 1) as i32;
        let bucket = |at: usize| {
            let mix = |hash: i32, &byte: &u8| hash << 2 ^ i32::from(byte as c_char);
            (src.get(at..at + 4).unwrap_or(&src[at..=at]).iter().fold(0, mix) & mask) as usize
        };
        let (mut newest, mut links) = ([0u32; 8192], [0u32; 4096]);
        let mut stage = Stage::uninit();
        let mut emitter = Emitter::new(&mut stage, out);
        let (mut from, mut at) = (0, 0);
        while at < src.len() {
            if from == 0 && at >= limits.first_match_before {
                return Err(Refused);
            }
            let (mut best, mut good) = (Match::default(), limits.good_match);
            let mut next = newest[bucket(at)] as usize;
            while next != 0 && at + 1 - next < MAX_OFFSET {
                let offset = at + 1 - next;
                // SAFETY: the candidate is an earlier position.
                let len = unsafe { simd.match_len(src, at, offset) };
                if len > best.len {
                    best = Match { offset, len };
                }
                if best.len >= good {
                    break;
                }
                good -= good * limits.good_drop / 100;
                next = links[(next - 1) % 4096] as usize;
            }
            let mut step = 1;
            if best.len >= MIN_MATCH {
                // SAFETY: `from <= at < src.len()`.
                unsafe { emitter.sequence(src, from, at, best)? };
                (from, step) = (at + best.len, best.len);
            }
            for entered in at..at + step {
                links[entered % 4096] =
                    core::mem::replace(&mut newest[bucket(entered)], entered as u32 + 1);
            }
            at += step;
        }
        emitter.finish(src, from)
    }
}
