//! The image of a page that need not be PostgreSQL's: any size, and any hole.
//!
//! A stream is always shorter than its input, so such an image needs no flag beside it: it is
//! compressed if it is shorter than the page less its hole.

use super::pack::{STACK_PAGE, write_image};
use super::unpack::expand;
use super::{Hole, Image, Page, PageError};
use crate::buffer::as_uninit;
use crate::simd::Dispatch;
use crate::{CompressError, Compressor};
use core::{iter, mem::MaybeUninit};

/// The largest page that [`encode`] and [`decode`] take: 65,536 bytes.
pub const MAX_PAGE_SIZE: usize = 1 << 16;

/// Writes the image of `page` to `dst`, and returns its length. Store the hole beside it.
///
/// The bytes in `hole` are left out, and come back as zeros. The rest is compressed if the
/// strategy accepts it, and else copied. `dst` may have any size, and the page's is always enough.
///
/// `workspace` is empty, or has [`small_stack_workspace_size`] bytes. A page of over 8 KiB and
/// [`Level::Max`](crate::Level::Max) need one, and fail without it whatever the page holds.
///
/// ```
/// use pglzx::page::{self, Hole};
/// use pglzx::{Compressor, Level, Strategy};
///
/// let mut block = [7; 512];
/// block[20..400].fill(0);
/// let hole = Hole { offset: 20, len: 380 };
///
/// let compressor = Compressor::new(Level::Fast).strategy(Strategy::ALWAYS);
/// let mut image = [0; 512];
/// let len = page::encode(&compressor, &block, hole, &mut image, &mut [])?;
///
/// let mut restored = [1; 512];
/// page::decode(&image[..len], hole, &mut restored)?;
/// assert_eq!(restored, block);
/// # Ok::<(), page::PageError>(())
/// ```
pub fn encode(
    compressor: &Compressor,
    page: &[u8],
    hole: Hole,
    dst: &mut [u8],
    workspace: &mut [MaybeUninit<u8>],
) -> Result<usize, PageError> {
    check(page.len(), hole)?;
    let sides = [&page[..hole.offset.into()], &page[hole.end()..]];
    // SAFETY: only the page's bytes and the emitter's are written to it.
    let dst = unsafe { as_uninit(dst) };
    encode_on(compressor, compressor.chosen_backend(), sides, hole.len, dst, workspace)
}

/// Restores a page from what [`encode`] wrote, with its hole zeroed. The length of `page` is the
/// page size.
///
/// Any image and hole are safe to pass. After an error, `page` may have been overwritten.
pub fn decode(image: &[u8], hole: Hole, page: &mut [u8]) -> Result<(), PageError> {
    // SAFETY: only decoded bytes, the image's bytes and zeros are written to it.
    decode_uninit(image, hole, unsafe { as_uninit(page) })
}

/// The workspace of [`encode`] for pages of up to `page_size` bytes. With it, a call in an
/// optimised build takes at most 12 KiB of stack.
pub const fn small_stack_workspace_size(compressor: &Compressor, page_size: usize) -> usize {
    page_size.saturating_add(compressor.small_stack_workspace_size(page_size))
}

/// [`encode`], for the bytes on each side of a hole.
#[inline]
pub(crate) fn encode_on(
    compressor: &Compressor,
    backend: impl Dispatch,
    [before, after]: [&[u8]; 2],
    hole_len: u16,
    dst: &mut [MaybeUninit<u8>],
    workspace: &mut [MaybeUninit<u8>],
) -> Result<usize, PageError> {
    let page = Page::from_sides(before, hole_len, after);
    check(page.size(), page.hole())?;
    let needed = small_stack_workspace_size(compressor, page.size());
    let fits_stack = page.size() <= STACK_PAGE && compressor.workspace_size(page.size()) == 0;
    if workspace.len() < needed && !(workspace.is_empty() && fits_stack) {
        return Err(PageError::Memory(CompressError::WorkspaceTooSmall { needed }));
    }
    let compressor = compressor.fit_output(true);
    Ok(write_image(&compressor, backend, iter::once(page), 0, dst, workspace)?.bytes.len())
}

/// [`decode`], into uninitialised memory.
#[inline]
pub(crate) fn decode_uninit(
    bytes: &[u8],
    hole: Hole,
    page: &mut [MaybeUninit<u8>],
) -> Result<(), PageError> {
    check(page.len(), hole)?;
    let kept = page.len() - usize::from(hole.len);
    let image = Image { bytes, compressed: bytes.len() < kept };
    // SAFETY: the hole lies in the page, and `kept` bytes lie outside it.
    unsafe { expand(image, &[hole], page, page.len(), kept) }
}

#[inline]
fn check(size: usize, hole: Hole) -> Result<(), PageError> {
    if size > MAX_PAGE_SIZE {
        return Err(PageError::PageTooLarge { size });
    }
    if hole.end() > size { Err(PageError::BadHole(hole)) } else { Ok(()) }
}
