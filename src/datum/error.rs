//! What can be wrong with a datum.

use super::{MAX_LEN, Pointer};
use crate::{CompressError, DecompressError};
use core::fmt;

/// Why a datum could not be made or read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DatumError {
    /// The value, or the size that a header gives for it, is past [`MAX_LEN`].
    TooLarge {
        /// That length.
        len: usize,
    },
    /// The input ends inside the header.
    TruncatedHeader,
    /// The header states a size that is less than its own.
    BadSize {
        /// That size.
        stated: usize,
    },
    /// The input is shorter or longer than its header says.
    WrongLength {
        /// The length in the header.
        stated: usize,
        /// The length of the input.
        actual: usize,
    },
    /// The compression method is neither pglz nor lz4.
    UnknownMethod {
        /// The method's number.
        method: u8,
    },
    /// The datum is a kind of pointer that PostgreSQL does not store.
    UnknownPointer {
        /// The pointer's tag.
        tag: u8,
    },
    /// No stream of this length decodes to as much as the header says.
    Unreachable {
        /// The raw size in the header.
        raw_len: usize,
        /// The length of the stream.
        stream_len: usize,
    },
    /// The value is compressed with lz4, which this crate does not decode.
    Lz4,
    /// The datum only points to the value.
    External(Pointer),
    /// The pglz stream is damaged.
    Stream(DecompressError),
    /// The compressor lacked memory. A refusal is no error: it gives a plain datum.
    Compress(CompressError),
    /// The output buffer is too short.
    OutputTooSmall {
        /// The size that is enough.
        needed: usize,
    },
    /// The output could not be allocated.
    OutOfMemory,
}

impl From<DecompressError> for DatumError {
    fn from(error: DecompressError) -> Self {
        match error {
            DecompressError::OutOfMemory => Self::OutOfMemory,
            _ => Self::Stream(error),
        }
    }
}

impl fmt::Display for DatumError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge { len } => {
                write!(f, "a value of {len} bytes is past the datum's limit of {MAX_LEN}")
            }
            Self::TruncatedHeader => f.write_str("input ends inside the header"),
            Self::BadSize { stated } => {
                write!(f, "header states a size of {stated} bytes, less than its own")
            }
            Self::WrongLength { stated, actual } => {
                write!(f, "header states {stated} bytes, but there are {actual}")
            }
            Self::UnknownMethod { method } => write!(f, "unknown compression method {method}"),
            Self::UnknownPointer { tag } => write!(f, "unknown kind of pointer (tag {tag})"),
            Self::Unreachable { raw_len, stream_len } => {
                write!(f, "a stream of {stream_len} bytes cannot reach a raw size of {raw_len}")
            }
            Self::Lz4 => f.write_str("value is compressed with lz4, not pglz"),
            Self::External(Pointer { toast_relation, chunk_id, .. }) => {
                write!(f, "value is external: chunk_id {chunk_id} of relation {toast_relation}")
            }
            Self::Stream(error) => error.fmt(f),
            Self::Compress(error) => error.fmt(f),
            Self::OutputTooSmall { needed } => {
                write!(f, "output buffer is too small ({needed} bytes are needed)")
            }
            Self::OutOfMemory => f.write_str("out of memory"),
        }
    }
}

impl core::error::Error for DatumError {}
