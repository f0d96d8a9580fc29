//! What can be wrong with a stream.

use core::fmt;

/// Why a stream did not decode. PostgreSQL returns -1 for each of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecompressError {
    /// The stream ends inside a tag.
    TruncatedTag {
        /// Where the tag starts in the stream.
        stream_pos: usize,
    },
    /// A match has offset 0, or starts before the output does.
    BadOffset {
        /// Where the tag starts in the stream.
        stream_pos: usize,
        /// The bytes decoded before it.
        raw_pos: usize,
        /// The tag's offset.
        offset: usize,
    },
    /// The stream ends before the raw size is reached.
    TooShort {
        /// The bytes that the stream decodes to.
        decoded: usize,
        /// The raw size that was asked for.
        expected: usize,
    },
    /// The stream goes on after the raw size is reached.
    TrailingBytes {
        /// Where the first unused byte is in the stream.
        stream_pos: usize,
    },
    /// The output could not be allocated.
    OutOfMemory,
}

impl fmt::Display for DecompressError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TruncatedTag { stream_pos } => {
                write!(f, "tag cut short at stream byte {stream_pos}")
            }
            Self::BadOffset { stream_pos, raw_pos, offset } => {
                write!(
                    f,
                    "bad offset {offset} at stream byte {stream_pos}, with {raw_pos} bytes decoded"
                )
            }
            Self::TooShort { decoded, expected } => {
                write!(f, "stream ends after {decoded} of {expected} bytes")
            }
            Self::TrailingBytes { stream_pos } => {
                write!(f, "stream goes on past the raw size, at stream byte {stream_pos}")
            }
            Self::OutOfMemory => f.write_str("out of memory"),
        }
    }
}

impl core::error::Error for DecompressError {}
