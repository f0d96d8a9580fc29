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
pub use header::{Header, Pointer, Storage};

use crate::Level;
#[cfg(feature = "alloc")]
use alloc::vec::Vec;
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
    admit(value)?;
    let mut datum = reserve(compress_bound(value.len()))?;
    datum.resize(compress_bound(value.len()), 0);
    let len = compress_into(value, &mut datum, level)?;
    datum.truncate(len);
    Ok(datum)
}

/// Like [`compress`], into a buffer of [`compress_bound`] bytes. Returns the datum's length.
pub fn compress_into(value: &[u8], dst: &mut [u8], level: Level) -> Result<usize, DatumError> {
    admit(value)?;
    let needed = compress_bound(value.len());
    let dst = dst.get_mut(..needed).ok_or(DatumError::OutputTooSmall { needed })?;

    if let Some((head, stream)) = dst.split_first_chunk_mut::<COMPRESSED_HEADER>() {
        match crate::compress_into(value, stream, level) {
            // PostgreSQL wants more than two bytes saved, since alignment can take those back.
            Ok(len) if COMPRESSED_HEADER + len + 2 < value.len() => {
                *head = header::compressed(len, value.len());
                return Ok(COMPRESSED_HEADER + len);
            }
            Err(error) if !error.is_refusal() => return Err(DatumError::Compress(error)),
            _ => {}
        }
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
        let mut value = reserve(self.payload.len())?;
        value.extend_from_slice(self.payload);
        Ok(value)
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
