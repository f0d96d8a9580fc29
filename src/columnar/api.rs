//! The codec's API: settings and buffers.

use super::decode::Decode;
use super::encode::{Encode, Image};
use super::{Error, MAGIC, MAX_LEN, Pglz, VERSION, plain};
use crate::buffer::{as_uninit, written};
use crate::{Backend, Level};
#[cfg(feature = "alloc")]
use alloc::vec::Vec;
use core::mem::MaybeUninit;

/// Encodes `page`: a page with its hole cut out, a whole page, or any other bytes.
#[cfg(feature = "alloc")]
pub fn encode(page: &[u8], level: Level) -> Result<Vec<u8>, Error> {
    Encoder::new(level).encode(page)
}

/// Like [`encode`], into `dst`. Returns the image's length.
///
/// The image does not depend on the size of `dst`, so a small one is the way to ask for a minimum
/// saving. The bytes of `dst` after the image, and all of them after an error, may have been
/// overwritten.
pub fn encode_into(page: &[u8], dst: &mut [u8], level: Level) -> Result<usize, Error> {
    Encoder::new(level).encode_into(page, dst)
}

/// Decodes a columnar image or a pglz stream, of exactly `raw_len` bytes.
///
/// A `raw_len` that is beyond the image's reach is an error before anything is allocated.
#[cfg(feature = "alloc")]
pub fn decode(image: &[u8], raw_len: usize) -> Result<Vec<u8>, Error> {
    Decoder::new().decode(image, raw_len)
}

/// Decodes a columnar image or a pglz stream, which must fill `dst` exactly. Returns `dst.len()`.
///
/// After an error, any part of `dst` may have been overwritten.
pub fn decode_into(image: &[u8], dst: &mut [u8]) -> Result<usize, Error> {
    Decoder::new().decode_into(image, dst)
}

/// A size of output buffer that is enough for any `len` bytes.
pub const fn bound(len: usize) -> usize {
    plain::literals_len(len)
}

/// Whether `image` starts with [`MAGIC`], as no valid pglz stream does.
#[inline]
pub fn is_columnar(image: &[u8]) -> bool {
    image.starts_with(&MAGIC)
}

/// A level and a backend. It holds no state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Encoder {
    level: Level,
    backend: Option<Backend>,
}

impl Encoder {
    /// An encoder on the fastest backend. The codec has two levels, [`Level::Fast`] and
    /// [`Level::Balanced`], and takes any other for the second.
    pub const fn new(level: Level) -> Self {
        let level = if matches!(level, Level::Fast) { level } else { Level::Balanced };
        Self { level, backend: None }
    }

    /// Forces a backend, for a test or a benchmark. The output is the same on each.
    #[must_use]
    pub const fn backend(mut self, backend: Backend) -> Self {
        self.backend = Some(backend);
        self
    }

    /// Like [`encode`], with these settings.
    #[cfg(feature = "alloc")]
    pub fn encode(&self, page: &[u8]) -> Result<Vec<u8>, Error> {
        if page.len() > crate::MAX_INPUT_SIZE {
            return Err(Error::TooLarge { len: page.len() });
        }
        // SAFETY: the image is at the start of `dst`.
        unsafe { collect(bound(page.len()), |dst| self.encode_into_uninit(page, dst)) }
    }

    /// Like [`encode_into`], with these settings.
    #[inline]
    pub fn encode_into(&self, page: &[u8], dst: &mut [u8]) -> Result<usize, Error> {
        // SAFETY: the encoder writes only initialised bytes.
        self.encode_into_uninit(page, unsafe { as_uninit(dst) }).map(|image| image.len())
    }

    /// Encodes into uninitialised memory, and returns the part of it that holds the image.
    #[inline]
    pub fn encode_into_uninit<'a>(
        &self,
        page: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
    ) -> Result<&'a mut [u8], Error> {
        self.encode_on(self.backend.unwrap_or_else(Backend::detect), page, dst)
    }

    #[inline]
    pub(crate) fn encode_on<'a>(
        &self,
        backend: impl Pglz,
        page: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
    ) -> Result<&'a mut [u8], Error> {
        let image = backend.run(Encode { page, dst, is_thorough: self.level != Level::Fast });
        let Some(Image { mut len, has_tables }) = image.filter(|image| image.len < page.len())
        else {
            return plain::encode(backend, self.level, page, dst);
        };
        if page.len() <= plain::SHORT || !has_tables {
            len = plain::replace_if_no_longer(backend, self.level, page, dst, len).unwrap_or(len);
        }
        // SAFETY: the encoder has stored every byte of its image that fits `dst`. If a stream took
        // the image's place, so has `replace_if_no_longer`.
        (len <= dst.len()).then(|| unsafe { written(dst, len) }).ok_or(Error::OutputTooSmall)
    }
}

/// The decoder's settings. It holds no state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Decoder {
    backend: Option<Backend>,
}

impl Decoder {
    /// A decoder on the fastest backend.
    pub const fn new() -> Self {
        Self { backend: None }
    }

    /// Forces a backend, for a test or a benchmark. The result is the same on each.
    #[must_use]
    pub const fn backend(mut self, backend: Backend) -> Self {
        self.backend = Some(backend);
        self
    }

    /// Like [`decode`], with these settings.
    #[cfg(feature = "alloc")]
    pub fn decode(&self, image: &[u8], raw_len: usize) -> Result<Vec<u8>, Error> {
        if !is_columnar(image) {
            let decompressor = crate::Decompressor::new().backend(self.backend.unwrap_or_default());
            return decompressor.decompress(image, raw_len).map_err(Error::Stream);
        }
        if raw_len > MAX_LEN {
            return Err(Error::Corrupt);
        }
        // SAFETY: the page is all of `dst`.
        unsafe { collect(raw_len, |dst| self.decode_into_uninit(image, dst)) }
    }

    /// Like [`decode_into`], with these settings.
    #[inline]
    pub fn decode_into(&self, image: &[u8], dst: &mut [u8]) -> Result<usize, Error> {
        // SAFETY: the decoder writes only initialised bytes.
        self.decode_into_uninit(image, unsafe { as_uninit(dst) }).map(|page| page.len())
    }

    /// Decodes into uninitialised memory, whose length is the raw size, and returns it.
    #[inline]
    pub fn decode_into_uninit<'a>(
        &self,
        image: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
    ) -> Result<&'a mut [u8], Error> {
        self.decode_on(self.backend.unwrap_or_else(Backend::detect), image, dst)
    }

    #[inline]
    pub(crate) fn decode_on<'a>(
        &self,
        backend: impl Pglz,
        image: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
    ) -> Result<&'a mut [u8], Error> {
        let Some(rest) = image.strip_prefix(&MAGIC) else { return backend.decompress(image, dst) };
        let body = match rest.split_first() {
            Some((&VERSION, body)) if dst.len() <= MAX_LEN && body.len() <= 2 * MAX_LEN => body,
            Some((&version, _)) if version != VERSION => {
                return Err(Error::UnknownVersion(version));
            }
            _ => return Err(Error::Corrupt),
        };
        dst.fill(MaybeUninit::new(0));
        // SAFETY: it has just been filled.
        let page = unsafe { written(dst, dst.len()) };
        backend.run(Decode { body, page }).ok_or(Error::Corrupt)?;
        Ok(page)
    }
}

/// A vector of what `fill` writes at the start of `room` bytes.
///
/// # Safety
///
/// What `fill` returns is the start of the buffer that it was given.
#[cfg(feature = "alloc")]
unsafe fn collect(
    room: usize,
    fill: impl FnOnce(&mut [MaybeUninit<u8>]) -> Result<&mut [u8], Error>,
) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(room).map_err(|_| Error::OutOfMemory)?;
    let len = fill(&mut bytes.spare_capacity_mut()[..room])?.len();
    // SAFETY: by the caller's promise these are the first bytes, and as a `[u8]` they are initialised.
    unsafe { bytes.set_len(len) };
    Ok(bytes)
}
