//! Why an image was not written or not read.

use crate::{DecompressError, MAX_INPUT_SIZE};
use core::fmt;

/// Why a columnar call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The result does not fit the output buffer. [`bound`](super::bound) is always enough.
    OutputTooSmall,
    /// The input is longer than [`MAX_INPUT_SIZE`].
    TooLarge {
        /// The input's length.
        len: usize,
    },
    /// The image is in a later version of the format than this library reads.
    UnknownVersion(u8),
    /// The columnar image is damaged, or is not of this raw size.
    Corrupt,
    /// The input is no columnar image, and is no pglz stream of this raw size either.
    Stream(DecompressError),
    /// An allocation failed.
    OutOfMemory,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutputTooSmall => f.write_str("output buffer is too small"),
            Self::TooLarge { len } => {
                write!(f, "input of {len} bytes is too large (the most is {MAX_INPUT_SIZE})")
            }
            Self::UnknownVersion(version) => {
                write!(f, "columnar image is of version {version}, which this pglzx cannot read")
            }
            Self::Corrupt => f.write_str("columnar image is damaged, or is not of this size"),
            Self::Stream(error) => error.fmt(f),
            Self::OutOfMemory => f.write_str("out of memory"),
        }
    }
}

impl core::error::Error for Error {}
