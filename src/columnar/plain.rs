//! The plain pglz stream that stands in where columns would not gain.

use super::Error;
use crate::buffer::written;
use crate::format::GROUP_ITEMS;
use crate::simd::Dispatch;
use crate::{Backend, CompressError, Compressor, Decompressor, Level, Strategy};
use core::mem::MaybeUninit;

/// A backend, and this module's only way to the pglz codec. The C library has a way of its own,
/// so that a program which links both codecs holds one copy of each.
///
/// # Safety
///
/// A length that `compress` returns is that of bytes which it has written.
pub(crate) unsafe trait Pglz: Dispatch {
    /// Writes a stream under [`Strategy::ALWAYS`] at the start of `dst`, and returns its length, or
    /// `None` if it would be no shorter than `raw`.
    fn compress(
        self,
        level: Level,
        raw: &[u8],
        dst: &mut [MaybeUninit<u8>],
    ) -> Result<Option<usize>, Error>;

    /// Decodes a stream that must fill `dst` exactly.
    fn decompress<'a>(
        self,
        stream: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
    ) -> Result<&'a mut [u8], Error>;
}

// SAFETY: the length is that of the stream, which starts `dst`.
unsafe impl Pglz for Backend {
    #[inline]
    fn compress(
        self,
        level: Level,
        raw: &[u8],
        dst: &mut [MaybeUninit<u8>],
    ) -> Result<Option<usize>, Error> {
        let compressor = Compressor::new(level).strategy(Strategy::ALWAYS).fit_output(true);
        match compressor.compress_on(self, raw, dst, Some(&mut [])) {
            Ok(stream) => Ok(Some(stream.len())),
            Err(CompressError::TooLarge { len, .. }) => Err(Error::TooLarge { len }),
            Err(error) if error.is_refusal() => Ok(None),
            Err(_) => Err(Error::OutputTooSmall),
        }
    }

    #[inline]
    fn decompress<'a>(
        self,
        stream: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
    ) -> Result<&'a mut [u8], Error> {
        Decompressor::new().decompress_on(self, stream, dst).map_err(Error::Stream)
    }
}

/// The length of a stream of `len` literals.
pub(super) const fn literals_len(len: usize) -> usize {
    len.saturating_add(len.div_ceil(GROUP_ITEMS))
}

/// Writes `raw` as a pglz stream, even if that is no shorter.
#[inline]
pub(super) fn encode<'a>(
    backend: impl Pglz,
    level: Level,
    raw: &[u8],
    dst: &'a mut [MaybeUninit<u8>],
) -> Result<&'a mut [u8], Error> {
    let len = match backend.compress(level, raw, dst)? {
        Some(len) => len,
        None => literals(raw, dst).ok_or(Error::OutputTooSmall)?,
    };
    // SAFETY: `Pglz` promises to have written that many bytes, and `literals` fills all it counts.
    Ok(unsafe { written(dst, len) })
}

/// The format's own fields can outweigh its gain only if the page is as short as this, and so all
/// but empty, or if its image is and has no tables.
pub(super) const SHORT: usize = 512;

/// If an image of `len` bytes is short, and a stream is no longer, writes as much of that as fits
/// `dst`, and returns its length.
#[inline(never)]
pub(super) fn replace_if_no_longer(
    backend: impl Pglz,
    level: Level,
    raw: &[u8],
    dst: &mut [MaybeUninit<u8>],
    len: usize,
) -> Option<usize> {
    let mut room = [MaybeUninit::uninit(); SHORT];
    let stream = encode(backend, level, raw, room.get_mut(..len)?).ok()?;
    for (out, &byte) in dst.iter_mut().zip(&*stream) {
        out.write(byte);
    }
    Some(stream.len())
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
