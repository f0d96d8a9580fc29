//! Values as PostgreSQL stores them: a *datum* is a header that holds the sizes, then the value
//! or its stream.
//!
//! ```
//! use pglzx::Level;
//! use pglzx::datum::{self, Datum, Storage};
//!
//! let value = b"to be or not to be, ".repeat(20);
//! let stored = datum::compress(&value, Level::Balanced)?;
//!
//! let datum = Datum::parse(&stored)?;
//! assert_eq!(datum.header().storage, Storage::Pglz);
//! assert_eq!(datum.decompress()?, value);
//! # Ok::<(), datum::DatumError>(())
//! ```
//!
//! The layout is that of a little-endian server, on every host. An lz4 datum is recognised but
//! not decoded: give its [`payload`](Datum::payload) to an LZ4 block decoder.

mod error;
mod header;

pub use error::DatumError;
pub use header::{Header, Method, Pointer, Storage};

use crate::{CompressError, Compressor, DecompressError, Decompressor, Level};
#[cfg(feature = "alloc")]
use alloc::vec::Vec;
use core::ops::Range;
use header::{COMPRESSED_HEADER, PLAIN_HEADER};

/// The longest value that a datum holds: 1 GB, less the header and one byte.
pub const MAX_LEN: usize = (1 << 30) - 1 - PLAIN_HEADER;

/// The size of output buffer that [`compress_into`] needs for a value of `value_len` bytes.
pub const fn compress_bound(value_len: usize) -> usize {
    value_len.saturating_add(PLAIN_HEADER)
}

/// Makes the datum of `value`: compressed where PostgreSQL's rules say that it pays, else plain.
#[cfg(feature = "alloc")]
pub fn compress(value: &[u8], level: Level) -> Result<Vec<u8>, DatumError> {
    compress_with(&Compressor::new(level), value)
}

/// Like [`compress`], with a compressor's strategy in place of PostgreSQL's. Under any strategy,
/// a stream is kept only if the datum is at least three bytes shorter than the value.
///
/// ```
/// use pglzx::{Compressor, Level, Strategy, datum};
///
/// // The default strategy refuses a value of under 32 bytes.
/// assert_eq!(datum::compress(&[0; 30], Level::Balanced)?.len(), 34);
/// let always = Compressor::new(Level::Balanced).strategy(Strategy::ALWAYS);
/// assert_eq!(datum::compress_with(&always, &[0; 30])?.len(), 13);
/// # Ok::<(), datum::DatumError>(())
/// ```
#[cfg(feature = "alloc")]
pub fn compress_with(compressor: &Compressor, value: &[u8]) -> Result<Vec<u8>, DatumError> {
    admit(value)?;
    let mut datum = reserve(compress_bound(value.len()))?;
    datum.resize(compress_bound(value.len()), 0);
    let len = compress_into_with(compressor, value, &mut datum)?;
    datum.truncate(len);
    Ok(datum)
}

/// Like [`compress`], into a buffer of [`compress_bound`] bytes. Returns the datum's length.
pub fn compress_into(value: &[u8], dst: &mut [u8], level: Level) -> Result<usize, DatumError> {
    compress_into_with(&Compressor::new(level), value, dst)
}

/// Like [`compress_with`], into a buffer of [`compress_bound`] bytes. Returns the datum's length.
pub fn compress_into_with(
    compressor: &Compressor,
    value: &[u8],
    dst: &mut [u8],
) -> Result<usize, DatumError> {
    admit(value)?;
    let needed = compress_bound(value.len());
    let dst = dst.get_mut(..needed).ok_or(DatumError::OutputTooSmall { needed })?;

    let room = dst.get_mut(COMPRESSED_HEADER..).unwrap_or_default();
    match compressor.fit_output(true).compress_into(value, room) {
        // PostgreSQL wants more than two bytes saved, since alignment can take those back.
        Ok(len) if COMPRESSED_HEADER + len + 2 < value.len() => {
            dst[..COMPRESSED_HEADER].copy_from_slice(&header::compressed(len, value.len()));
            return Ok(COMPRESSED_HEADER + len);
        }
        // A stream that does not fit would make a longer datum than the plain one.
        Err(CompressError::OutputTooSmall { .. }) => {}
        Err(error) if !error.is_refusal() => return Err(DatumError::Compress(error)),
        _ => {}
    }
    let (head, body) = dst.split_at_mut(PLAIN_HEADER);
    head.copy_from_slice(&header::plain(value.len()));
    body.copy_from_slice(value);
    Ok(needed)
}

/// A stored value whose header agrees with its length. Its stream has not been read yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Datum<'a> {
    header: Header,
    payload: &'a [u8],
}

impl<'a> Datum<'a> {
    /// Reads one whole datum, such as an element of pageinspect's `t_attrs`.
    ///
    /// To take a datum from the front of a longer buffer, cut it at [`Header::stored_len`].
    pub fn parse(bytes: &'a [u8]) -> Result<Self, DatumError> {
        Self::new(Header::parse(bytes)?, bytes)
    }

    /// Reads the joined chunks of a compressed external value. The chunks of one that is not
    /// compressed have no header: they are the value.
    ///
    /// ```
    /// # use pglzx::datum::Datum;
    /// let chunks = [100, 0, 0, 0, 0x02, b'a', 0x0f, 0x01, 81];
    /// assert_eq!(Datum::parse_chunks(&chunks)?.decompress()?, [b'a'; 100]);
    /// # Ok::<(), pglzx::datum::DatumError>(())
    /// ```
    ///
    /// It takes all of the chunks. To fetch only those that a slice needs, see [`Method::Pglz`].
    pub fn parse_chunks(chunks: &'a [u8]) -> Result<Self, DatumError> {
        Self::new(Header::parse_chunks(chunks)?, chunks)
    }

    fn new(header: Header, bytes: &'a [u8]) -> Result<Self, DatumError> {
        let payload = bytes
            .get(header.payload_pos..)
            .filter(|_| bytes.len() == header.stored_len)
            .ok_or(DatumError::WrongLength { stated: header.stored_len, actual: bytes.len() })?;
        let reach = match header.storage {
            Storage::Pglz => crate::maximum_raw_size(payload.len()),
            // No byte of an LZ4 block adds more than 255 to a length.
            Storage::Lz4 => payload.len().saturating_mul(255),
            Storage::Plain | Storage::External(_) => usize::MAX,
        };
        if header.raw_len > reach {
            let (raw_len, stream_len) = (header.raw_len, payload.len());
            return Err(DatumError::Unreachable { raw_len, stream_len });
        }
        Ok(Self { header, payload })
    }

    /// The sizes and the kind of storage. A stream of this length can reach the header's
    /// `raw_len`, so a short input cannot ask for a huge buffer.
    pub const fn header(&self) -> &Header {
        &self.header
    }

    /// What follows the header: the value or its stream. An external pointer has nothing there.
    pub const fn payload(&self) -> &'a [u8] {
        self.payload
    }

    /// The value of a plain or pglz datum.
    #[cfg(feature = "alloc")]
    pub fn decompress(&self) -> Result<Vec<u8>, DatumError> {
        if self.is_pglz()? {
            return Ok(crate::decompress(self.payload, self.header.raw_len)?);
        }
        to_vec(self.payload)
    }

    /// Writes the value of a plain or pglz datum to the start of `dst`, and returns its length.
    pub fn decompress_into(&self, dst: &mut [u8]) -> Result<usize, DatumError> {
        let (is_pglz, needed) = (self.is_pglz()?, self.header.raw_len);
        let dst = dst.get_mut(..needed).ok_or(DatumError::OutputTooSmall { needed })?;
        if is_pglz {
            crate::decompress_into(self.payload, dst)?;
        } else {
            dst.copy_from_slice(self.payload);
        }
        Ok(needed)
    }

    /// Up to `len` bytes of the value from `offset` on, as PostgreSQL's `detoast_attr_slice` gives
    /// them. The slice stops where the value does, so `usize::MAX` asks for all the rest.
    ///
    /// A stream is decoded only as far as the slice's end, and later damage goes unseen. One that
    /// ends too soon is an error, where PostgreSQL would return a shorter slice.
    ///
    /// ```
    /// use pglzx::{Level, datum};
    ///
    /// let stored = datum::compress(&b"to be or not to be, ".repeat(20), Level::Balanced)?;
    /// let datum = datum::Datum::parse(&stored)?;
    /// assert_eq!(datum.slice(6, 6)?, b"or not");
    /// assert_eq!(datum.slice(393, usize::MAX)?, b"to be, ");
    /// # Ok::<(), datum::DatumError>(())
    /// ```
    #[cfg(feature = "alloc")]
    pub fn slice(&self, offset: usize, len: usize) -> Result<Vec<u8>, DatumError> {
        let range = self.clamp(offset, len);
        let needed = if self.is_pglz()? { range.end } else { 0 };
        let mut buffer = reserve(needed)?;
        buffer.resize(needed, 0);
        to_vec(self.slice_in(offset, len, &mut buffer)?)
    }

    /// Like [`slice`](Self::slice), with no allocation. A stream is decoded from its start, so
    /// `buffer` must hold the value up to the slice's end. A plain datum lends its own bytes.
    pub fn slice_in<'b>(
        &'b self,
        offset: usize,
        len: usize,
        buffer: &'b mut [u8],
    ) -> Result<&'b [u8], DatumError> {
        let range = self.clamp(offset, len);
        if !self.is_pglz()? {
            return Ok(&self.payload[range]);
        }
        let (needed, expected) = (range.end, self.header.raw_len);
        let prefix = buffer.get_mut(..needed).ok_or(DatumError::OutputTooSmall { needed })?;
        let decompressor = Decompressor::new().partial(needed < expected);
        let decoded = decompressor.decompress_into(self.payload, prefix)?;
        if decoded < needed {
            return Err(DecompressError::TooShort { decoded, expected }.into());
        }
        Ok(&prefix[range])
    }

    /// The part of the value that a slice covers. An empty one is at 0, so that it costs nothing.
    fn clamp(&self, offset: usize, len: usize) -> Range<usize> {
        let end = offset.saturating_add(len).min(self.header.raw_len);
        if offset < end { offset..end } else { 0..0 }
    }

    /// Tells pglz from plain, and fails for the storage that this crate cannot read.
    fn is_pglz(&self) -> Result<bool, DatumError> {
        match self.header.storage {
            Storage::Plain => Ok(false),
            Storage::Pglz => Ok(true),
            Storage::Lz4 => Err(DatumError::Lz4),
            Storage::External(pointer) => Err(DatumError::External(pointer)),
        }
    }
}

fn admit(value: &[u8]) -> Result<(), DatumError> {
    match value.len() {
        len if len > MAX_LEN => Err(DatumError::TooLarge { len }),
        _ => Ok(()),
    }
}

#[cfg(feature = "alloc")]
fn reserve(capacity: usize) -> Result<Vec<u8>, DatumError> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(capacity).map_err(|_| DatumError::OutOfMemory)?;
    Ok(buffer)
}

#[cfg(feature = "alloc")]
fn to_vec(bytes: &[u8]) -> Result<Vec<u8>, DatumError> {
    let mut copy = reserve(bytes.len())?;
    copy.extend_from_slice(bytes);
    Ok(copy)
}
