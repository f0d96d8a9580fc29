//! Levels, strategies, and whole values in and out of the format.

use super::args::length_or_failure;
use super::span::{Span, slices};
use crate::simd::VectorBackend;
use crate::{Compressor, Decompressor, Level, Strategy};
use core::ffi::{c_char, c_int, c_void};

/// The very bytes and refusals of PostgreSQL's compressor on this platform.
pub const PGLZX_LEVEL_STOCK: c_int = 0;
/// About LZ4's speed and size: 5 to 15% larger than stock on most pages and documents, and up to
/// three times as large on data of few distinct values. Gives up early on input that does not
/// compress.
pub const PGLZX_LEVEL_FAST: c_int = 1;
/// Within 3% of stock over a set of like values, and smaller on most pages and documents. About one
/// value in a hundred is over that, by up to a fifth. Much faster, except on data of few distinct
/// values.
pub const PGLZX_LEVEL_BALANCED: c_int = 2;
/// The smallest stream that the format allows. The only level that needs working memory.
pub const PGLZX_LEVEL_MAX: c_int = 3;

const _: () = assert!(
    PGLZX_LEVEL_STOCK == Level::Stock as c_int
        && PGLZX_LEVEL_FAST == Level::Fast as c_int
        && PGLZX_LEVEL_BALANCED == Level::Balanced as c_int
        && PGLZX_LEVEL_MAX == Level::Max as c_int
);

/// When to compress and when to give up. It has the layout and meaning of PGLZ_Strategy, so a
/// pointer to one may be cast to the other.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct pglzx_strategy {
    /// Shorter input is refused.
    pub min_input_size: i32,
    /// Longer input is refused.
    pub max_input_size: i32,
    /// The result must save more than this percentage. Clamped to 0 to 99.
    pub min_comp_rate: i32,
    /// The input is refused once this many bytes are written without a match.
    pub first_success_by: i32,
    /// A match of this length ends a search. Clamped to 17 to 273; 0 or less refuses every input.
    pub match_size_good: i32,
    /// The percentage by which match_size_good falls with each candidate. Clamped to 0 to 100.
    pub match_size_drop: i32,
}

/// Copies a strategy, field by field, into the other language's type.
macro_rules! convert {
    ($from:expr => $to:ident) => {
        $to {
            min_input_size: $from.min_input_size,
            max_input_size: $from.max_input_size,
            min_comp_rate: $from.min_comp_rate,
            first_success_by: $from.first_success_by,
            match_size_good: $from.match_size_good,
            match_size_drop: $from.match_size_drop,
        }
    };
}

const DEFAULT: pglzx_strategy = convert!(Strategy::DEFAULT => pglzx_strategy);
const ALWAYS: pglzx_strategy = convert!(Strategy::ALWAYS => pglzx_strategy);

/// What PostgreSQL uses for TOAST and WAL: takes 32 bytes or more, and must save over 25%.
#[unsafe(no_mangle)]
pub static pglzx_strategy_default: pglzx_strategy = DEFAULT;

/// Accepts any result that is shorter than its input.
#[unsafe(no_mangle)]
pub static pglzx_strategy_always: pglzx_strategy = ALWAYS;

/// The compressor for C's arguments, or `None` for an unknown level.
#[inline]
pub(super) fn compressor(strategy: Option<&pglzx_strategy>, level: c_int) -> Option<Compressor> {
    let strategy = strategy.unwrap_or(&DEFAULT);
    Some(Compressor::new(Level::try_from(level).ok()?).strategy(convert!(strategy => Strategy)))
}

/// Compresses `slen` bytes into `dst`, which holds PGLZX_MAX_OUTPUT(slen) bytes. A NULL `strategy`
/// is the default one.
///
/// Returns the stream's length, which is less than `slen`. Returns -1 if the strategy refuses the
/// input as too short, too long or incompressible: store it as it is.
///
/// PGLZX_LEVEL_MAX takes its working memory from malloc and frees it before it returns. If malloc
/// fails, the result is -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_compress(
    src: *const c_char,
    slen: i32,
    dst: *mut c_char,
    strategy: Option<&pglzx_strategy>,
    level: c_int,
) -> i32 {
    length_or_failure(|| {
        let (src, dst) = (Span::strict(src, slen)?, Span::strict(dst, slen)?);
        // SAFETY: the module's contract.
        let ([src], [dst]) = unsafe { slices([src], [dst]) }.ok()?;
        let stream =
            compressor(strategy, level)?.compress_on(VectorBackend::detect(), src, dst, None);
        Some(stream.ok()?.len())
    })
}

/// Decodes the `slen` bytes of a stream into `dst`, which holds `rawsize` bytes.
///
/// With `check_complete`, the stream must end just as `dst` is full. Without it either may end
/// first, which is how a prefix of a value is read.
///
/// Returns the bytes decoded, or -1 for a corrupt stream. The verdict and the bytes are those of
/// PostgreSQL's pglz_decompress, and any input is safe to pass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_decompress(
    src: *const c_char,
    slen: i32,
    dst: *mut c_char,
    rawsize: i32,
    check_complete: bool,
) -> i32 {
    length_or_failure(|| {
        let (src, dst) = (Span::strict(src, slen)?, Span::strict(dst, rawsize)?);
        // SAFETY: the module's contract.
        let ([src], [dst]) = unsafe { slices([src], [dst]) }.ok()?;
        let decompressor = Decompressor::new().partial(!check_complete);
        Some(decompressor.decompress_on(VectorBackend::detect(), src, dst).ok()?.len())
    })
}

/// How much of a stream of `total_compressed_size` bytes is enough to decode its first `rawsize`
/// bytes, with `check_complete` false.
#[unsafe(no_mangle)]
pub extern "C" fn pglzx_maximum_compressed_size(rawsize: i32, total_compressed_size: i32) -> i32 {
    length_or_failure(|| {
        let (raw, total) = (rawsize.try_into().ok()?, total_compressed_size.try_into().ok()?);
        Some(crate::maximum_compressed_size(raw, total))
    })
}

/// The bytes of working memory that `level` needs for any input of up to `slen` bytes: under
/// 16 MiB at PGLZX_LEVEL_MAX, and 0 at the other levels. It can change between versions.
#[unsafe(no_mangle)]
pub extern "C" fn pglzx_workspace_size(slen: i32, level: c_int) -> i32 {
    length_or_failure(|| Some(compressor(None, level)?.workspace_size(slen.try_into().ok()?)))
}

/// Like pglzx_compress, with the same output, but no level allocates.
///
/// `workspace` holds `workspace_size` bytes, or is NULL for none. If that is less than
/// pglzx_workspace_size(slen, level), the result is -1. A workspace needs no alignment and no
/// clearing, and serves one call at a time. With one of pglzx_workspace_bound(slen, level) bytes, the
/// call takes at most 12 KiB of stack.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_compress_with_workspace(
    src: *const c_char,
    slen: i32,
    dst: *mut c_char,
    strategy: Option<&pglzx_strategy>,
    level: c_int,
    workspace: *mut c_void,
    workspace_size: usize,
) -> i32 {
    length_or_failure(|| {
        let written = [Span::strict(dst, slen)?, Span::workspace(workspace, workspace_size)];
        // SAFETY: the module's contract.
        let ([src], [dst, workspace]) =
            unsafe { slices([Span::strict(src, slen)?], written) }.ok()?;
        let compressor = compressor(strategy, level)?;
        Some(compressor.compress_on(VectorBackend::detect(), src, dst, Some(workspace)).ok()?.len())
    })
}
