//! The decoder's API.

mod batch;
mod copy;
mod error;
mod fast;
mod history;
mod items;
mod kernel;
mod method;
mod near;
mod output;
#[cfg(feature = "std")]
mod reader;
mod stream;
mod tail;

pub use error::DecompressError;
pub use items::{Item, ItemKind, Items, items};
#[cfg(feature = "std")]
pub use reader::Reader;
pub use stream::{Progress, StreamDecoder};

use crate::Backend;
use crate::buffer::{as_uninit, written};
use crate::simd::Dispatch;
#[cfg(feature = "alloc")]
use alloc::vec::Vec;
use core::mem::MaybeUninit;

/// Decodes a whole stream of exactly `raw_len` bytes.
///
/// A `raw_len` that is beyond the stream's reach is an error before anything is allocated, so it
/// can come from a file that is not trusted.
///
/// ```
/// use pglzx::DecompressError;
///
/// let stream = [0x04, b'a', b'b', 0x03, 0x02];
/// assert_eq!(pglzx::decompress(&stream, 8)?, b"abababab");
/// assert_eq!(
///     pglzx::decompress(&stream, usize::MAX),
///     Err(DecompressError::TooShort { decoded: 8, expected: usize::MAX }),
/// );
/// # Ok::<(), DecompressError>(())
/// ```
#[cfg(feature = "alloc")]
pub fn decompress(stream: &[u8], raw_len: usize) -> Result<Vec<u8>, DecompressError> {
    Decompressor::new().decompress(stream, raw_len)
}

/// Decodes a whole stream, which must fill `dst` exactly. Returns `dst.len()`.
///
/// Neither buffer needs slack. After an error, any part of `dst` may have been overwritten.
///
/// ```
/// let mut raw = [0; 8];
/// pglzx::decompress_into(&[0x04, b'a', b'b', 0x03, 0x02], &mut raw)?;
/// assert_eq!(&raw, b"abababab");
/// # Ok::<(), pglzx::DecompressError>(())
/// ```
#[inline]
pub fn decompress_into(stream: &[u8], dst: &mut [u8]) -> Result<usize, DecompressError> {
    Decompressor::new().decompress_into(stream, dst)
}

/// Decodes until there are `max_len` bytes or the stream ends.
///
/// It allocates no more than [`maximum_raw_size`](crate::maximum_raw_size) of the stream.
///
/// ```
/// let stream = [0x04, b'a', b'b', 0x03, 0x02];
/// assert_eq!(pglzx::decompress_partial(&stream, 5)?, b"ababa");
/// assert_eq!(pglzx::decompress_partial(&stream, usize::MAX)?, b"abababab");
/// # Ok::<(), pglzx::DecompressError>(())
/// ```
#[cfg(feature = "alloc")]
pub fn decompress_partial(stream: &[u8], max_len: usize) -> Result<Vec<u8>, DecompressError> {
    Decompressor::new().partial(true).decompress(stream, max_len)
}

/// Decodes until `dst` is full or the stream ends, and returns the bytes decoded.
///
/// If the stream ends first, up to 64 bytes of `dst` after the result are set to zero, and the
/// rest is left as it was.
///
/// ```
/// let mut raw = [0; 100];
/// let len = pglzx::decompress_partial_into(&[0x04, b'a', b'b', 0x03, 0x02], &mut raw)?;
/// assert_eq!(&raw[..len], b"abababab");
/// # Ok::<(), pglzx::DecompressError>(())
/// ```
#[inline]
pub fn decompress_partial_into(stream: &[u8], dst: &mut [u8]) -> Result<usize, DecompressError> {
    Decompressor::new().partial(true).decompress_into(stream, dst)
}

/// The decoder's settings. It holds no state.
///
/// ```
/// use pglzx::Decompressor;
/// use std::mem::MaybeUninit;
///
/// let mut buffer = [MaybeUninit::uninit(); 3];
/// let slice = Decompressor::new().partial(true);
/// assert_eq!(slice.decompress_into_uninit(&[0x04, b'a', b'b', 0x03, 0x02], &mut buffer)?, b"aba");
/// # Ok::<(), pglzx::DecompressError>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Decompressor {
    partial: bool,
    backend: Option<Backend>,
}

impl Decompressor {
    /// A decoder of whole streams, on the fastest backend.
    pub const fn new() -> Self {
        Self { partial: false, backend: None }
    }

    /// Lets either the stream or the output end first: PostgreSQL's `check_complete = false`.
    #[must_use]
    pub const fn partial(mut self, partial: bool) -> Self {
        self.partial = partial;
        self
    }

    /// Forces a backend, for a test or a benchmark. The result is the same on each.
    #[must_use]
    pub const fn backend(mut self, backend: Backend) -> Self {
        self.backend = Some(backend);
        self
    }

    /// Starts to decode a stream of `raw_size` raw bytes that arrives in pieces.
    #[inline]
    pub const fn stream(&self, raw_size: usize) -> StreamDecoder {
        StreamDecoder::new(*self, raw_size)
    }

    /// Decodes up to `raw_len` bytes into a new vector.
    #[cfg(feature = "alloc")]
    pub fn decompress(&self, stream: &[u8], raw_len: usize) -> Result<Vec<u8>, DecompressError> {
        let reachable = raw_len.min(crate::maximum_raw_size(stream.len()));
        if reachable < raw_len && !self.partial {
            return Err(items::explain(stream, raw_len));
        }
        let mut raw = Vec::new();
        raw.try_reserve_exact(reachable).map_err(|_| DecompressError::OutOfMemory)?;
        let dst = &mut raw.spare_capacity_mut()[..reachable];
        let len = self.decompress_into_uninit(stream, dst)?.len();
        // With the room that was asked for, the decoder would have gone on to a cut tag.
        if len == reachable && len < raw_len {
            items(stream).try_for_each(|item| item.map(drop))?;
        }
        // SAFETY: the first `len` bytes have just been written.
        unsafe { raw.set_len(len) };
        Ok(raw)
    }

    /// Decodes into `dst`, whose length is the raw size, and returns the bytes decoded.
    #[inline]
    pub fn decompress_into(&self, stream: &[u8], dst: &mut [u8]) -> Result<usize, DecompressError> {
        // SAFETY: the decoder writes only constants, bytes of `stream` and bytes of `dst` itself.
        let dst = unsafe { as_uninit(dst) };
        self.decompress_into_uninit(stream, dst).map(|raw| raw.len())
    }

    /// Decodes into uninitialised memory, and returns the part of it that was decoded.
    #[inline]
    pub fn decompress_into_uninit<'a>(
        &self,
        stream: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
    ) -> Result<&'a mut [u8], DecompressError> {
        self.decompress_on(self.backend.unwrap_or_else(Backend::detect), stream, dst)
    }

    #[inline]
    pub(crate) fn decompress_on<'a>(
        &self,
        backend: impl Dispatch,
        stream: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
    ) -> Result<&'a mut [u8], DecompressError> {
        match backend.run(kernel::Decode { stream, dst, partial: self.partial, piece: None }) {
            // SAFETY: the kernel returns how many bytes it decoded into `dst`.
            Some(len) => Ok(unsafe { written(dst, len) }),
            None => Err(items::explain(stream, dst.len())),
        }
    }
}
