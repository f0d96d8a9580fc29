//! The image of any engine's page, with a cause for each failure.

use super::error::{length_or_cause, pglzx_error::*};
use super::options::{Options, pglzx_options};
use super::page::pglzx_hole;
use super::span::{Span, apart, slices};
use crate::page::{self, HEADER_SIZE, Hole};
use crate::simd::VectorBackend;
use core::ffi::c_void;

/// The hole of a page that has PostgreSQL's header and whose bytes from pd_lower to pd_upper are
/// unused (REGBUF_STANDARD). There is none unless 24 <= pd_lower < pd_upper <= page_size. On any
/// other page, those bytes may be live.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_standard_hole(page: *const c_void, page_size: usize) -> pglzx_hole {
    let header = Span::new(page, page_size.min(HEADER_SIZE));
    // SAFETY: the module's contract. The header is never in the hole.
    header
        .map_or(Hole::NONE, |header| Hole::of_standard(unsafe { header.read() }, page_size))
        .into()
}

/// Writes the image of a page of up to PGLZX_MAX_PAGE_SIZE bytes, and returns its length. Store the
/// hole beside it. A `dst_cap` of `page_size` is always enough.
///
/// The bytes in `hole` are never read, and come back as zeros: pass {0, 0} to keep every byte. The
/// rest becomes a pglz stream if the strategy accepts it, and is copied if not. So the image is
/// compressed just when it is shorter than `page_size - hole.length`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_image_encode(
    page: *const c_void,
    page_size: usize,
    hole: pglzx_hole,
    dst: *mut c_void,
    dst_cap: usize,
    options: *const pglzx_options,
) -> isize {
    length_or_cause(|| {
        // SAFETY: the module's contract.
        let Options { compressor, workspace, .. } = unsafe { Options::read(options) }?;
        let (page, hole) = (Span::new(page, page_size)?, Hole::from(hole));
        let written = [Span::new(dst, dst_cap)?, workspace];
        apart([page], written)?;
        let sides = page.sides(hole.offset.into(), hole.end()).ok_or(PGLZX_ERROR_BAD_ARGUMENT)?;
        // SAFETY: the module's contract. The hole may be uninitialised, so no slice covers it.
        let (sides, [dst, workspace]) = unsafe { slices(sides, written) }?;
        Ok(page::encode_on(&compressor, VectorBackend::detect(), sides, hole.len, dst, workspace)?)
    })
}

/// Restores a page from its image, with the hole zeroed, and returns `page_size`. Any image and
/// hole are safe to pass. It also reads the images of pglzx_page_compress, and those of
/// PostgreSQL's WAL that are pglz or uncompressed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_image_decode(
    image: *const c_void,
    image_len: usize,
    hole: pglzx_hole,
    page: *mut c_void,
    page_size: usize,
    options: *const pglzx_options,
) -> isize {
    length_or_cause(|| {
        // SAFETY: the module's contract.
        let ([image], [page]) = unsafe {
            Options::read(options)?;
            slices([Span::new(image, image_len)?], [Span::new(page, page_size)?])?
        };
        page::decode_uninit(image, hole.into(), page)?;
        Ok(page_size)
    })
}

/// The largest page of an image, and the longest base and target of pglzx_diff.
pub const PGLZX_MAX_PAGE_SIZE: usize = 65536;

const _: () = assert!(PGLZX_MAX_PAGE_SIZE == page::MAX_PAGE_SIZE);
