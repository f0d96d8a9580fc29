//! The decoder's API.

mod error;
mod items;

pub use error::DecompressError;
pub use items::{Item, ItemKind, Items, items};

use crate::Backend;
use crate::buffer::{as_uninit, written};
#[cfg(feature = "alloc")]
use alloc::vec::Vec;
use core::mem::MaybeUninit;

/// Decodes a whole stream of exactly `raw_len` bytes.
#[cfg(feature = "alloc")]
pub fn decompress(stream: &[u8], raw_len: usize) -> Result<Vec<u8>, DecompressError> {
    Decompressor::new().decompress(stream, raw_len)
}

/// Decodes a whole stream, which must fill `dst` exactly. Returns `dst.len()`.
pub fn decompress_into(stream: &[u8], dst: &mut [u8]) -> Result<usize, DecompressError> {
    Decompressor::new().decompress_into(stream, dst)
}

/// Decodes until there are `max_len` bytes or the stream ends.
#[cfg(feature = "alloc")]
pub fn decompress_partial(stream: &[u8], max_len: usize) -> Result<Vec<u8>, DecompressError> {
    Decompressor::new().partial(true).decompress(stream, max_len)
}

/// Decodes until `dst` is full or the stream ends, and returns the bytes decoded.
pub fn decompress_partial_into(stream: &[u8], dst: &mut [u8]) -> Result<usize, DecompressError> {
    Decompressor::new().partial(true).decompress_into(stream, dst)
}

/// The decoder's settings. It holds no state.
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

    /// Decodes up to `raw_len` bytes into a new vector.
    #[cfg(feature = "alloc")]
    pub fn decompress(&self, stream: &[u8], raw_len: usize) -> Result<Vec<u8>, DecompressError> {
        let mut raw = alloc::vec![0; raw_len];
        let len = self.decompress_into(stream, &mut raw)?;
        raw.truncate(len);
        Ok(raw)
    }

    /// Decodes into `dst`, whose length is the raw size, and returns the bytes decoded.
    pub fn decompress_into(&self, stream: &[u8], dst: &mut [u8]) -> Result<usize, DecompressError> {
        // SAFETY: the decoder writes only initialised bytes.
        let dst = unsafe { as_uninit(dst) };
        self.decompress_into_uninit(stream, dst).map(|raw| raw.len())
    }

    /// Decodes into uninitialised memory, and returns the part of it that was decoded.
    pub fn decompress_into_uninit<'a>(
        &self,
        stream: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
    ) -> Result<&'a mut [u8], DecompressError> {
        let (mut items, mut end) = (items(stream), 0);
        while end < dst.len() {
            let Some(item) = items.next() else { break };
            match item?.kind {
                ItemKind::Literal(byte) => {
                    dst[end].write(byte);
                    end += 1;
                }
                ItemKind::Match { offset, len } => {
                    for _ in 0..len.min(dst.len() - end) {
                        dst[end] = dst[end - offset];
                        end += 1;
                    }
                }
            }
        }
        if !self.partial && end < dst.len() {
            return Err(DecompressError::TooShort { decoded: end, expected: dst.len() });
        }
        if !self.partial && items.pos < stream.len() {
            return Err(DecompressError::TrailingBytes { stream_pos: items.pos });
        }
        // SAFETY: the loop wrote the first `end` bytes.
        Ok(unsafe { written(dst, end) })
    }
}
