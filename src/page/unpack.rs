//! From an image back to its pages. It is decoded where they go, and then spread out in place.

use super::{Hole, Image, PageError, total_size};
use crate::Decompressor;
use crate::buffer::as_uninit;
use crate::simd::VectorBackend;
use core::{mem::MaybeUninit, ptr};

/// Restores one page, with its hole zeroed. The length of `page` is the page size.
///
/// Any image and hole are safe to pass. After an error, `page` may have been overwritten.
pub fn restore(image: Image<'_>, hole: Hole, page: &mut [u8]) -> Result<(), PageError> {
    restore_many(image, &[hole], page)
}

/// Restores the pages of an image from [`compress_many`](super::compress_many), end to end.
///
/// `holes` has an entry for each page, and `pages` is exactly as large as all of them.
pub fn restore_many(image: Image<'_>, holes: &[Hole], pages: &mut [u8]) -> Result<(), PageError> {
    // SAFETY: `unpack` writes only decoded bytes, the image's bytes and zeros.
    unpack(image, holes, unsafe { as_uninit(pages) })
}

/// [`restore_many`], into uninitialised memory and for either language's holes.
#[inline]
pub(crate) fn unpack<H: Copy + Into<Hole>>(
    image: Image<'_>,
    holes: &[H],
    pages: &mut [MaybeUninit<u8>],
) -> Result<(), PageError> {
    let page_size = pages.len().checked_div(holes.len()).unwrap_or(0);
    if total_size(holes.len(), page_size)? != pages.len() {
        return Err(PageError::UnevenPages);
    }
    let mut kept = 0;
    for &hole in holes {
        let hole: Hole = hole.into();
        if !hole.fits(page_size) {
            return Err(PageError::BadHole(hole));
        }
        kept += page_size - usize::from(hole.len);
    }
    // SAFETY: the holes and the sizes were checked above.
    unsafe { expand(image, holes, pages, page_size, kept) }
}

/// Puts the `kept` bytes of an image in their places.
///
/// # Safety
///
/// As for [`open_holes`].
#[inline]
pub(super) unsafe fn expand<H: Copy + Into<Hole>>(
    image: Image<'_>,
    holes: &[H],
    pages: &mut [MaybeUninit<u8>],
    page_size: usize,
    kept: usize,
) -> Result<(), PageError> {
    let joined = pages.get_mut(..kept).ok_or(PageError::UnevenPages)?;
    if image.compressed {
        let decoded =
            Decompressor::new().decompress_on(VectorBackend::detect(), image.bytes, joined);
        decoded.map_err(PageError::Corrupt)?;
    } else if image.bytes.len() == kept {
        // SAFETY: both hold `kept` bytes, and `joined` is borrowed mutably, so the two are apart.
        unsafe { ptr::copy_nonoverlapping(image.bytes.as_ptr(), joined.as_mut_ptr().cast(), kept) };
    } else {
        return Err(PageError::BadImageSize { len: image.bytes.len(), expected: kept });
    }
    // SAFETY: the caller's promise.
    unsafe { open_holes(pages, page_size, holes, kept) };
    Ok(())
}

/// Moves the first `kept` bytes of `pages` to their places, and zeroes the holes between them.
///
/// # Safety
///
/// `pages` holds a page for each hole, each hole fits a page, and `kept` bytes lie outside them.
#[inline]
unsafe fn open_holes<H: Copy + Into<Hole>>(
    pages: &mut [MaybeUninit<u8>],
    page_size: usize,
    holes: &[H],
    mut kept: usize,
) {
    let base = pages.as_mut_ptr();
    // Bytes only move up, so going from last to first overwrites none that has yet to move.
    for (index, &hole) in holes.iter().enumerate().rev() {
        let hole: Hole = hole.into();
        let (before, gap) = (usize::from(hole.offset), usize::from(hole.len));
        let after = page_size - before - gap;
        kept -= before + after;
        // SAFETY: the destinations make up page `index`, and no source is later than its own.
        unsafe {
            let (from, to) = (base.add(kept), base.add(index * page_size));
            ptr::copy(from.add(before), to.add(before + gap), after);
            ptr::copy(from, to, before);
            ptr::write_bytes(to.add(before), 0, gap);
        }
    }
}
