//! What can be wrong with a page, an image or the memory for them.

use super::{Hole, MAX_PAGE_SIZE};
use crate::{CompressError, DecompressError};
use core::fmt;

/// Why a page call failed. A page that does not compress is no error: its image is uncompressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PageError {
    /// A page's size is not a power of two from 1 KiB to 32 KiB.
    BadPageSize {
        /// The page's size.
        size: usize,
    },
    /// There are no pages, or they hold more than [`MAX_INPUT_SIZE`](crate::MAX_INPUT_SIZE) bytes.
    BadPageCount {
        /// The number of pages.
        count: usize,
    },
    /// The pages of one image differ in size, or the buffer for them does not divide evenly.
    UnevenPages,
    /// A hole ends outside its page. One of PostgreSQL's also may not start at 0, or have an offset
    /// and no length.
    BadHole(Hole),
    /// An uncompressed image is not the size of its pages less their holes.
    BadImageSize {
        /// The image's length.
        len: usize,
        /// The length that the holes imply.
        expected: usize,
    },
    /// The output buffer or the workspace is too small.
    Memory(CompressError),
    /// A compressed image does not decode to the size of its pages less their holes.
    Corrupt(DecompressError),
    /// A page is larger than [`MAX_PAGE_SIZE`].
    PageTooLarge {
        /// The page's size.
        size: usize,
    },
}

impl fmt::Display for PageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadPageSize { size } => {
                write!(f, "page size {size} is not a power of two from 1024 to 32768")
            }
            Self::PageTooLarge { size } => {
                write!(f, "a page of {size} bytes is over the limit of {MAX_PAGE_SIZE}")
            }
            Self::BadPageCount { count } => {
                write!(f, "an image holds from one page to under 2 GiB of them, not {count} pages")
            }
            Self::UnevenPages => f.write_str("the pages of one image differ in size"),
            Self::BadHole(Hole { offset, len }) => {
                write!(f, "impossible hole of {len} bytes at page offset {offset}")
            }
            Self::BadImageSize { len, expected } => {
                write!(f, "uncompressed page image has {len} bytes, not {expected}")
            }
            Self::Memory(CompressError::WorkspaceTooSmall { needed }) => {
                write!(f, "these pages need a workspace of {needed} bytes at this level")
            }
            Self::Memory(error) => error.fmt(f),
            Self::Corrupt(error) => write!(f, "corrupt page image: {error}"),
        }
    }
}

impl core::error::Error for PageError {}
