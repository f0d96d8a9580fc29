//! The compressor. [`api`] makes a [`Job`] of a call, this file gives the job to a level, and each
//! level's module is one [`Kernel`](crate::simd::Kernel). `docs/architecture.md` defines the terms.

mod api;
mod balanced;
mod compare;
mod emit;
mod fast;
mod found;
mod greedy;
mod job;
mod links;
mod max;
mod scan;
mod scratch;
mod stock;
mod stretch;
mod stride;

#[cfg(feature = "alloc")]
pub use api::compress;
pub use api::{Compressor, compress_into};
pub(crate) use {job::Job, scratch::Scratch};

use crate::Level;
use crate::simd::Dispatch;
use balanced::Balanced;
use core::{ffi::c_char, mem::MaybeUninit};
use emit::Refused;
use fast::Fast;
use max::Max;
use stock::Stock;

/// Why a level that can hand its input over wrote no stream.
pub(crate) enum Stop {
    Refused,
    /// The next level would do better. It starts again from the first byte.
    HandOver,
}

impl From<Refused> for Stop {
    #[inline(always)]
    fn from(_: Refused) -> Self {
        Stop::Refused
    }
}

/// Writes the job's stream at `level`, and returns its length.
#[inline]
fn run(
    level: Level,
    backend: impl Dispatch,
    job: Job<'_>,
    workspace: &mut [MaybeUninit<u8>],
) -> Result<usize, Refused> {
    if level == Level::Max {
        return backend.run(Max::new(job, workspace).ok_or(Refused)?);
    }
    Scratch::with(workspace, |scratch| match level {
        Level::Fast => fast(backend, job, scratch),
        Level::Balanced => balanced(backend, job, scratch),
        // PostgreSQL's hash reads plain `char`, whose sign depends on the platform.
        _ => backend.run(Stock::<{ c_char::MIN != 0 }>(job, scratch)),
    })
}

/// `fast` hands over to `balanced` where it only just misses the strategy's rate, since a refusal
/// would store the input whole.
pub(crate) fn fast(
    backend: impl Dispatch,
    mut job: Job<'_>,
    scratch: &mut Scratch,
) -> Result<usize, Refused> {
    match backend.run(Fast(job.attempt(), scratch)) {
        Err(Stop::HandOver) => balanced(backend, job, scratch),
        result => result.map_err(|_| Refused),
    }
}

/// `balanced` hands over to `stock` where only a deep search reaches PostgreSQL's size, and on
/// short input, where a deep search costs less than finding that out. It takes the hash of signed
/// `char` everywhere, so that its bytes do not depend on the platform.
pub(crate) fn balanced(
    backend: impl Dispatch,
    mut job: Job<'_>,
    scratch: &mut Scratch,
) -> Result<usize, Refused> {
    let is_short = job.src().len() <= balanced::FIRST_STRETCH;
    match if is_short { Err(Stop::HandOver) } else { backend.run(Balanced(job.attempt(), scratch)) }
    {
        Err(Stop::HandOver) => backend.run(Stock::<true>(job, scratch)),
        result => result.map_err(|_| Refused),
    }
}
