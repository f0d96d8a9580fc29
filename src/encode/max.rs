//! Level `max`. It takes the greedy parse until it has one of its own.

use super::{Job, emit::Refused};
use crate::Backend;
use core::mem::MaybeUninit;

pub(super) const fn workspace_size(_input_len: usize) -> usize {
    0
}

pub(super) fn compress(
    backend: Backend,
    job: Job<'_>,
    _workspace: &mut [MaybeUninit<u8>],
) -> Result<usize, Refused> {
    super::stock::compress(backend, job)
}
