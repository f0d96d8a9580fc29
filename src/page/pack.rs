//! From pages to an image.

use super::{Hole, Image, Page, PageError, total_size};
use crate::buffer::{as_uninit, written};
use crate::simd::Dispatch;
use crate::{CompressError, Compressor};
use core::{mem::MaybeUninit, ptr};

/// The largest page that fits on the stack beside a level's tables, within 64 KiB.
pub(super) const STACK_PAGE: usize = 8192;
/// What WAL spends on a hole's length, which it stores only beside a compressed image.
const HOLE_LEN_COST: usize = 2;

/// Writes the image of one page of up to 8 KiB to `dst`, which is as large as the page.
///
/// The image is compressed if the strategy accepts it and, by PostgreSQL's rule, it is then
/// smaller, counting two bytes for a hole's length. With [`Level::Stock`](crate::Level::Stock) and
/// the default strategy it is the very image that PostgreSQL writes.
///
/// A larger page and [`Level::Max`](crate::Level::Max) need a workspace, and fail here whatever the
/// page holds. Give them to [`compress_many`].
pub fn compress<'a>(
    compressor: &Compressor,
    page: Page<'_>,
    dst: &'a mut [u8],
) -> Result<Image<'a>, PageError> {
    compress_many(compressor, &[page], dst, &mut [])
}

/// Writes one image of several pages, so that a match can reach into the page before.
///
/// The pages have one size, and `dst` is as large as all of them. [`workspace_size`] gives the size
/// of `workspace`. With one page, the image is that of [`compress`]. PostgreSQL's WAL has no
/// record for an image of more than one.
///
/// ```
/// use pglzx::page::{self, Page};
/// use pglzx::{Compressor, Level};
///
/// let blocks = [[1; 8192], [2; 8192]];
/// let pages = [Page::opaque(&blocks[0])?, Page::opaque(&blocks[1])?];
/// let compressor = Compressor::new(Level::Max);
/// let mut workspace = Box::new_uninit_slice(page::workspace_size(&compressor, 2, 8192)?);
/// let mut buffer = [0; 2 * 8192];
/// let image = page::compress_many(&compressor, &pages, &mut buffer, &mut workspace)?;
///
/// let mut restored = [0; 2 * 8192];
/// page::restore_many(image, &pages.map(|page| page.hole()), &mut restored)?;
/// assert_eq!(restored, blocks.as_flattened());
/// # Ok::<(), page::PageError>(())
/// ```
pub fn compress_many<'a>(
    compressor: &Compressor,
    pages: &[Page<'_>],
    dst: &'a mut [u8],
    workspace: &mut [MaybeUninit<u8>],
) -> Result<Image<'a>, PageError> {
    let page_size = pages.first().map_or(0, Page::size);
    if pages.iter().any(|page| page.size() != page_size) {
        return Err(PageError::UnevenPages);
    }
    // SAFETY: only the pages' bytes and the emitter's are written to it.
    let dst = unsafe { as_uninit(dst) };
    pack(
        compressor,
        compressor.chosen_backend(),
        pages.iter().copied(),
        pages.len(),
        page_size,
        dst,
        workspace,
    )
}

/// The working memory that [`compress_many`] needs for up to `count` pages of `page_size` bytes.
/// With [`small_stack_workspace_size`](super::small_stack_workspace_size) of one page added, the
/// call takes at most 12 KiB of stack.
#[inline]
pub fn workspace_size(
    compressor: &Compressor,
    count: usize,
    page_size: usize,
) -> Result<usize, PageError> {
    let total = total_size(count, page_size)?;
    Ok(room_to_join(total) + compressor.workspace_size(total))
}

/// The part of the workspace in which pages of `total` bytes are joined. 0 means on the stack.
#[inline]
fn room_to_join(total: usize) -> usize {
    if total <= STACK_PAGE { 0 } else { total }
}

/// [`compress_many`], for `count` pages of `page_size` bytes wherever they are listed.
///
/// The sizes of `dst` and `workspace` are checked against whole pages, so that a caller's mistake
/// shows on the first call and not on the first page without a hole.
#[inline]
pub(crate) fn pack<'a, 'p>(
    compressor: &Compressor,
    backend: impl Dispatch,
    pages: impl Iterator<Item = Page<'p>> + Clone,
    count: usize,
    page_size: usize,
    dst: &'a mut [MaybeUninit<u8>],
    workspace: &mut [MaybeUninit<u8>],
) -> Result<Image<'a>, PageError> {
    let total = total_size(count, page_size)?;
    let too_small = PageError::Memory(CompressError::OutputTooSmall { needed: total });
    let dst = dst.get_mut(..total).ok_or(too_small)?;
    let needed = workspace_size(compressor, count, page_size)?;
    if workspace.len() < needed {
        return Err(PageError::Memory(CompressError::WorkspaceTooSmall { needed }));
    }
    write_image(compressor, backend, pages, HOLE_LEN_COST, dst, workspace)
}

/// Writes the pages less their holes to `dst`: compressed, if that saves more than `hole_cost` for
/// each hole. They are joined in `workspace` if that leaves the level what it needs, and else on
/// the stack.
#[inline]
pub(super) fn write_image<'a, 'p>(
    compressor: &Compressor,
    backend: impl Dispatch,
    pages: impl Iterator<Item = Page<'p>> + Clone,
    hole_cost: usize,
    dst: &'a mut [MaybeUninit<u8>],
    workspace: &mut [MaybeUninit<u8>],
) -> Result<Image<'a>, PageError> {
    let (mut total, mut kept, mut holes) = (0, 0, 0);
    for page in pages.clone() {
        total += page.size();
        kept += page.size() - usize::from(page.hole().len);
        holes += usize::from(page.hole() != Hole::NONE);
    }
    let mut compress = |raw: &[u8], workspace: &mut [MaybeUninit<u8>]| {
        compressor.compress_on(backend, raw, dst, Some(workspace)).map(|stream| stream.len())
    };
    let has_room = workspace.len() >= total + compressor.workspace_size(total);
    let compressed = match (pages.clone().next(), workspace.split_at_mut_checked(total)) {
        (Some(page), _) if page.sides()[1].len() == kept => compress(page.sides()[1], workspace),
        (_, Some((room, rest))) if has_room => compress(join(pages.clone(), room), rest),
        _ => on_stack(|room| compress(join(pages.clone(), room), workspace)),
    };
    match compressed {
        Ok(len) if len + holes * hole_cost < kept => {
            // SAFETY: the compressor has just written `len` bytes to `dst`.
            Ok(Image { bytes: unsafe { written(dst, len) }, compressed: true })
        }
        Err(error) if !error.is_refusal() => Err(PageError::Memory(error)),
        _ if dst.len() < kept => {
            Err(PageError::Memory(CompressError::OutputTooSmall { needed: kept }))
        }
        _ => Ok(Image { bytes: join(pages, dst), compressed: false }),
    }
}

/// Lends a page of stack, in a frame that a call with a workspace does not pay for.
#[inline(never)]
fn on_stack<T>(body: impl FnOnce(&mut [MaybeUninit<u8>]) -> T) -> T {
    // A repeated `const` is never materialised, so even a debug build holds one copy of it.
    body(&mut [const { MaybeUninit::uninit() }; STACK_PAGE])
}

/// Copies the pages, less their holes, to the start of `room`, which can hold them.
#[inline]
fn join<'a, 'p>(
    pages: impl Iterator<Item = Page<'p>>,
    room: &'a mut [MaybeUninit<u8>],
) -> &'a [u8] {
    let mut len = 0;
    for page in pages {
        for side in page.sides() {
            let Some(to) = room.get_mut(len..len + side.len()) else { continue };
            // SAFETY: `to` is as long as `side`, and is borrowed mutably, so the two are apart.
            unsafe { ptr::copy_nonoverlapping(side.as_ptr(), to.as_mut_ptr().cast(), side.len()) };
            len += side.len();
        }
    }
    // SAFETY: the loop wrote the first `len` bytes.
    unsafe { written(room, len) }
}
