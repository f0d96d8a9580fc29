//! The plain pglz stream that stands in where columns would not gain.

use super::Error;
use crate::buffer::written;
use crate::format::GROUP_ITEMS;
use crate::simd::Dispatch;
use crate::{CompressError, Compressor, Level, Strategy};
use core::mem::MaybeUninit;

/// The length of a stream of `len` literals.
pub(super) const fn literals_len(len: usize) -> usize {
    len.saturating_add(len.div_ceil(GROUP_ITEMS))
}

/// Writes `raw` as a pglz stream, even if that is no shorter.
#[inline]
pub(super) fn encode<'a>(
    backend: impl Dispatch,
    level: Level,
    raw: &[u8],
    dst: &'a mut [MaybeUninit<u8>],
) -> Result<&'a mut [u8], Error> {
    let compressor = Compressor::new(level).strategy(Strategy::ALWAYS).fit_output(true);
    let len = match compressor.compress_on(backend, raw, dst, Some(&mut [])) {
        Ok(stream) => stream.len(),
        Err(CompressError::TooLarge { len, .. }) => return Err(Error::TooLarge { len }),
        Err(error) if error.is_refusal() => literals(raw, dst).ok_or(Error::OutputTooSmall)?,
        Err(_) => return Err(Error::OutputTooSmall),
    };
    // SAFETY: both ways have written that many bytes.
    Ok(unsafe { written(dst, len) })
}

#[inline]
fn literals(raw: &[u8], dst: &mut [MaybeUninit<u8>]) -> Option<usize> {
    let dst = dst.get_mut(..literals_len(raw.len()))?;
    for (group, bytes) in dst.chunks_mut(1 + GROUP_ITEMS).zip(raw.chunks(GROUP_ITEMS)) {
        for (out, &byte) in group.iter_mut().zip([0].iter().chain(bytes)) {
            out.write(byte);
        }
    }
    Some(dst.len())
}
