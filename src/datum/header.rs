//! The four headers that a stored value can have.
//!
//! | low bits of byte 0 | header |
//! |---|---|
//! | `00` | `u32`: total size `<< 2` |
//! | `10` | `u32`: total size `<< 2`; `u32`: raw size, with the method in its top two bits |
//! | `1`, in a byte above 1 | `u8`: total size `<< 1` |
//! | the byte 1 | a tag byte, then a pointer into a TOAST table |

use super::{DatumError, MAX_LEN};

pub(super) const PLAIN_HEADER: usize = 4;
pub(super) const COMPRESSED_HEADER: usize = 8;
const COMPRESSED_BIT: u32 = 2;
const SIZE_BITS: u32 = 30;
const SIZE_MASK: u32 = (1 << SIZE_BITS) - 1;
/// The only pointer tag that reaches a disk. The others hold addresses in a server's memory.
const ON_DISK_TAG: u8 = 18;
const POINTER_LEN: usize = 18;

/// How a datum holds its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// As it is.
    Plain,
    /// As a pglz stream.
    Pglz,
    /// As an LZ4 block.
    Lz4,
    /// Elsewhere, in the chunks of a TOAST table.
    External(Pointer),
}

/// How the chunks of an external value are compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// As a pglz stream. The start of the value needs only the first chunks:
    ///
    /// ```
    /// # let chunks = [100, 0, 0, 0, 0x02, b'a', 0x0f, 0x01, 81];
    /// # let (chunks_len, fetch_first) = (chunks.len(), |len| &chunks[..len]);
    /// // The chunks hold a header of four bytes, and then the stream.
    /// let fetched = fetch_first(4 + pglzx::maximum_compressed_size(3, chunks_len - 4));
    /// assert_eq!(pglzx::decompress_partial(&fetched[4..], 3)?, b"aaa");
    /// # Ok::<(), pglzx::DecompressError>(())
    /// ```
    Pglz,
    /// As an LZ4 block.
    Lz4,
    /// By a method of this number, which PostgreSQL does not define.
    Unknown(u8),
}

impl Method {
    /// Reads the top two bits of a word that holds a size in the others.
    fn of(word: u32) -> Self {
        match (word >> SIZE_BITS) as u8 {
            0 => Self::Pglz,
            1 => Self::Lz4,
            number => Self::Unknown(number),
        }
    }
}

/// Where the chunks of an external value are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pointer {
    /// The OID of the TOAST table.
    pub toast_relation: u32,
    /// The `chunk_id` of the value's rows in that table.
    pub chunk_id: u32,
    /// The length of the joined chunks. They are compressed if it is below the value's length.
    pub chunks_len: usize,
    /// How the chunks are compressed, or `None` if they are the value itself.
    pub method: Option<Method>,
}

/// What a header claims. Nothing after it has been checked, so it serves for damaged values too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// How the value is held.
    pub storage: Storage,
    /// The length of the value, at most [`MAX_LEN`].
    pub raw_len: usize,
    /// The length of the datum, with its header.
    pub stored_len: usize,
    /// Where the value or its stream starts, which is the length of the header.
    pub payload_pos: usize,
}

impl Header {
    /// Reads the header at the start of a datum.
    pub fn parse(bytes: &[u8]) -> Result<Self, DatumError> {
        match *bytes {
            [] | [1] => Err(DatumError::TruncatedHeader),
            [1, ON_DISK_TAG, ..] => Self::external(bytes),
            [1, tag, ..] => Err(DatumError::UnknownPointer { tag }),
            [first, ..] if first & 1 == 1 => Self::plain(usize::from(first >> 1), 1),
            _ => match word(bytes, 0)? {
                first if first & COMPRESSED_BIT == 0 => {
                    Self::plain((first >> 2) as usize, PLAIN_HEADER)
                }
                first => {
                    Self::compressed(word(bytes, 4)?, (first >> 2) as usize, COMPRESSED_HEADER)
                }
            },
        }
    }

    /// Reads the header of a compressed external value's joined chunks. They do not state their
    /// own length, so `stored_len` is that of `chunks`.
    pub fn parse_chunks(chunks: &[u8]) -> Result<Self, DatumError> {
        Self::compressed(word(chunks, 0)?, chunks.len(), COMPRESSED_HEADER - PLAIN_HEADER)
    }

    fn plain(stored_len: usize, payload_pos: usize) -> Result<Self, DatumError> {
        let raw_len = after_header(stored_len, payload_pos)?;
        Ok(Self { storage: Storage::Plain, raw_len, stored_len, payload_pos })
    }

    fn compressed(info: u32, stored_len: usize, payload_pos: usize) -> Result<Self, DatumError> {
        after_header(stored_len, payload_pos)?;
        let storage = match Method::of(info) {
            Method::Pglz => Storage::Pglz,
            Method::Lz4 => Storage::Lz4,
            Method::Unknown(method) => return Err(DatumError::UnknownMethod { method }),
        };
        let raw_len = within_limit((info & SIZE_MASK) as usize)?;
        Ok(Self { storage, raw_len, stored_len, payload_pos })
    }

    fn external(bytes: &[u8]) -> Result<Self, DatumError> {
        let (info, chunk_id, toast_relation) =
            (word(bytes, 6)?, word(bytes, 10)?, word(bytes, 14)?);
        let raw_len = within_limit(after_header(word(bytes, 2)? as usize, PLAIN_HEADER)?)?;
        let chunks_len = (info & SIZE_MASK) as usize;
        // Only the lengths tell pglz from no compression: both have the method bits 0.
        let method = (chunks_len < raw_len).then(|| Method::of(info));
        Ok(Self {
            storage: Storage::External(Pointer { toast_relation, chunk_id, chunks_len, method }),
            raw_len,
            stored_len: POINTER_LEN,
            payload_pos: POINTER_LEN,
        })
    }
}

/// The header of a plain datum. `raw_len` is at most [`MAX_LEN`].
pub(super) fn plain(raw_len: usize) -> [u8; PLAIN_HEADER] {
    (((PLAIN_HEADER + raw_len) as u32) << 2).to_le_bytes()
}

/// The header of a pglz datum that is shorter than its value.
pub(super) fn compressed(stream_len: usize, raw_len: usize) -> [u8; COMPRESSED_HEADER] {
    let first = ((COMPRESSED_HEADER + stream_len) as u32) << 2 | COMPRESSED_BIT;
    (u64::from(first) | (raw_len as u64) << 32).to_le_bytes()
}

fn word(bytes: &[u8], at: usize) -> Result<u32, DatumError> {
    let word = bytes.get(at..).and_then(<[u8]>::first_chunk);
    word.copied().map(u32::from_le_bytes).ok_or(DatumError::TruncatedHeader)
}

fn after_header(stated: usize, header_len: usize) -> Result<usize, DatumError> {
    stated.checked_sub(header_len).ok_or(DatumError::BadSize { stated })
}

fn within_limit(len: usize) -> Result<usize, DatumError> {
    if len > MAX_LEN { Err(DatumError::TooLarge { len }) } else { Ok(len) }
}
