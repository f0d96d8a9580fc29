//! Page images.

use super::args::{self, length_or_failure};
use super::codec::{compressor, pglzx_strategy};
use super::span::{Span, apart, slices};
use crate::page::{self, Hole, Image};
use crate::simd::VectorBackend;
use core::ffi::{c_char, c_int, c_void};
use core::ptr;

/// The unused middle of a page, which is left out of its image and comes back as zeros. These are
/// WAL's hole_offset and hole_length. Both are 0 if there is no hole.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct pglzx_hole {
    pub offset: u16,
    pub length: u16,
}

/// One of the pages for pglzx_pages_compress.
#[repr(C)]
pub struct pglzx_page {
    pub data: *const c_char,
    /// As for pglzx_page_compress.
    pub standard: bool,
}

impl From<Hole> for pglzx_hole {
    #[inline]
    fn from(hole: Hole) -> Self {
        Self { offset: hole.offset, length: hole.len }
    }
}

impl From<pglzx_hole> for Hole {
    #[inline]
    fn from(hole: pglzx_hole) -> Self {
        Self { offset: hole.offset, len: hole.length }
    }
}

/// Writes the image of a page to `dst`, as PostgreSQL does for WAL: the page without its hole,
/// compressed if that pays. `page` and `dst` each hold `page_size` bytes.
///
/// Pass `standard` only if the bytes from pd_lower to pd_upper are unused (REGBUF_STANDARD). They
/// are then cut out, provided that 24 <= pd_lower < pd_upper <= page_size. Visibility-map and
/// free-space-map pages have such a header and live data in between: pass false when in doubt.
/// A hole is never read, so it may be uninitialised.
///
/// Returns the image's length, and sets `*hole` and `*compressed`: store all three. The image is
/// compressed if the strategy accepts it and it is then smaller, counting two bytes for a hole's
/// length. Otherwise it is the page's own bytes, so -1 always means a bad argument.
///
/// `page_size` is 1024, 2048, 4096 or 8192. Larger pages and PGLZX_LEVEL_MAX give -1, because they
/// need a workspace: use pglzx_pages_compress with a count of 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_page_compress(
    page: *const c_char,
    page_size: i32,
    standard: bool,
    dst: *mut c_char,
    hole: *mut pglzx_hole,
    compressed: *mut bool,
    strategy: Option<&pglzx_strategy>,
    level: c_int,
) -> i32 {
    let (page, none) = (pglzx_page { data: page, standard }, ptr::null_mut());
    // SAFETY: the module's contract, for one page.
    unsafe {
        pglzx_pages_compress(&page, 1, page_size, dst, hole, compressed, strategy, level, none, 0)
    }
}

/// Restores a page of `page_size` bytes from its image, with the hole zeroed. `page_size` is a
/// power of two from 1024 to 32768.
///
/// Returns `page_size`, or -1 if the image is corrupt or does not agree with the hole. Any image
/// and hole are safe to pass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_page_restore(
    image: *const c_char,
    image_len: i32,
    hole: *const pglzx_hole,
    compressed: bool,
    page: *mut c_char,
    page_size: i32,
) -> i32 {
    // SAFETY: the module's contract, for one page.
    unsafe { pglzx_pages_restore(image, image_len, hole, compressed, page, 1, page_size) }
}

/// The bytes of working memory that pglzx_pages_compress needs for up to `count` pages. It can
/// change between versions.
#[unsafe(no_mangle)]
pub extern "C" fn pglzx_pages_workspace_size(count: i32, page_size: i32, level: c_int) -> i32 {
    length_or_failure(|| {
        let (count, page_size) = (count.try_into().ok()?, page_size.try_into().ok()?);
        page::workspace_size(&compressor(None, level)?, count, page_size).ok()
    })
}

/// Like pglzx_page_compress, but writes one image of `count` pages, so that a match can reach into
/// the page before. PostgreSQL's WAL has no record for an image of more than one.
///
/// `page_size` is a power of two from 1024 to 32768, and any level will do. `dst` holds
/// `count * page_size` bytes, and `holes` gets an entry for each page. `workspace` is as for
/// pglzx_compress_with_workspace, sized by pglzx_pages_workspace_size. With
/// pglzx_workspace_bound(page_size, level) bytes more, the call takes at most 12 KiB of stack.
///
/// The size of `dst` and that of the workspace are each at most INT32_MAX, so at PGLZX_LEVEL_MAX
/// the pages stop up to 16 MiB short of that. Beyond it, both functions give -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_pages_compress(
    pages: *const pglzx_page,
    count: i32,
    page_size: i32,
    dst: *mut c_char,
    holes: *mut pglzx_hole,
    compressed: *mut bool,
    strategy: Option<&pglzx_strategy>,
    level: c_int,
    workspace: *mut c_void,
    workspace_size: usize,
) -> i32 {
    // SAFETY: the module's contract.
    let read = |page: &pglzx_page| unsafe { args::page(page.data, page_size, page.standard) };
    length_or_failure(|| {
        let dst = Span::strict(dst, args::total_len(count, page_size)?)?;
        let written = [dst, Span::workspace(workspace, workspace_size)];
        // SAFETY: the module's contract.
        let pages = unsafe { args::array(pages, count) }?;
        let results = [
            Span::new(holes, pages.len() * size_of::<pglzx_hole>()).ok()?,
            Span::new(compressed, 1).ok()?,
        ];
        apart(results, written).ok()?;
        for page in pages {
            let page = [Span::strict(page.data, page_size)?];
            apart(page, written).and(apart(page, results)).ok()?;
        }
        // SAFETY: the module's contract.
        let (([], [dst, workspace]), holes, compressed) = unsafe {
            let compressed = args::output_array(compressed, 1)?.first_mut()?;
            (slices([], written).ok()?, args::output_array(holes, count)?, compressed)
        };
        for (page, out) in pages.iter().zip(holes) {
            out.write(read(page)?.hole().into());
        }
        let (count, page_size) = (pages.len(), page_size.try_into().ok()?);
        let (compressor, pages) = (compressor(strategy, level)?, pages.iter().filter_map(read));
        let image = page::pack(
            &compressor,
            VectorBackend::detect(),
            pages,
            count,
            page_size,
            dst,
            workspace,
        )
        .ok()?;
        compressed.write(image.compressed);
        Some(image.bytes.len())
    })
}

/// Restores the `count` pages of an image from pglzx_pages_compress, end to end. `pages` holds
/// `count * page_size` bytes, and that is the result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_pages_restore(
    image: *const c_char,
    image_len: i32,
    holes: *const pglzx_hole,
    compressed: bool,
    pages: *mut c_char,
    count: i32,
    page_size: i32,
) -> i32 {
    length_or_failure(|| {
        let image = Span::strict(image, image_len)?;
        let pages = Span::strict(pages, args::total_len(count, page_size)?)?;
        // SAFETY: the module's contract.
        let holes = unsafe { args::array(holes, count) }?;
        // The holes are read again after the pages have been written.
        apart([Span::new(holes.as_ptr(), size_of_val(holes)).ok()?], [pages]).ok()?;
        // SAFETY: the module's contract.
        let ([bytes], [pages]) = unsafe { slices([image], [pages]) }.ok()?;
        page::unpack(Image { bytes, compressed }, holes, pages).ok()?;
        Some(pages.len())
    })
}
