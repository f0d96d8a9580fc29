//! Page images, as PostgreSQL writes them to WAL: the page without its hole, compressed if that
//! pays.
//!
//! ```
//! use pglzx::page::{self, Hole, Page};
//! use pglzx::{Compressor, Level};
//!
//! let mut block = [7; 8192];
//! block[12..14].copy_from_slice(&100u16.to_ne_bytes()); // pd_lower
//! block[14..16].copy_from_slice(&6000u16.to_ne_bytes()); // pd_upper
//! block[100..6000].fill(0);
//!
//! let page = Page::standard(&block)?;
//! assert_eq!(page.hole(), Hole { offset: 100, len: 5900 });
//! let mut buffer = [0; 8192];
//! let image = page::compress(&Compressor::new(Level::Fast), page, &mut buffer)?;
//! assert!(image.compressed);
//!
//! let mut restored = [1; 8192];
//! page::restore(image, page.hole(), &mut restored)?;
//! assert_eq!(restored, block);
//! # Ok::<(), page::PageError>(())
//! ```
//!
//! Nothing here allocates, at any level. A [`Page`] has one of PostgreSQL's block sizes: a power of
//! two from 1 KiB to 32 KiB. [`compress`] joins the two sides of the hole on the stack, so it takes
//! pages of up to 8 KiB and any level but [`Max`](crate::Level::Max). [`compress_many`] works in
//! the caller's memory, and takes any size, level and number of pages.
//!
//! For the pages of other engines, [`encode`] and [`decode`] take any size up to 64 KiB, and a hole
//! that the caller names.

mod any_engine;
mod error;
mod hole;
mod pack;
mod unpack;

pub use any_engine::{MAX_PAGE_SIZE, decode, encode, small_stack_workspace_size};
pub use error::PageError;
pub use hole::{Hole, Page};
pub use pack::{compress, compress_many, workspace_size};
pub use unpack::{restore, restore_many};
#[cfg(feature = "ffi")]
pub(crate) use {
    any_engine::{decode_uninit, encode_on},
    hole::HEADER_SIZE,
    pack::pack,
    unpack::unpack,
};

/// One page or several, without their holes. Store both fields, and the [`Hole`] of each page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image<'a> {
    /// A pglz stream, or the pages' own bytes.
    pub bytes: &'a [u8],
    /// Whether `bytes` is a stream: WAL's `BKPIMAGE_COMPRESS_PGLZ`.
    pub compressed: bool,
}

/// Accepts the block sizes that PostgreSQL can be built with.
#[inline]
fn check_page_size(size: usize) -> Result<(), PageError> {
    let known = size.is_power_of_two() && (1024..=32768).contains(&size);
    if known { Ok(()) } else { Err(PageError::BadPageSize { size }) }
}

/// The bytes in `count` whole pages, if one image can hold them.
#[inline]
fn total_size(count: usize, page_size: usize) -> Result<usize, PageError> {
    let total = count.saturating_mul(page_size);
    if count == 0 || total > crate::MAX_INPUT_SIZE {
        return Err(PageError::BadPageCount { count });
    }
    check_page_size(page_size)?;
    Ok(total)
}
