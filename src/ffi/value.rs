//! Whole values in and out of the format, with a cause for each failure.

use super::error::{length_or_cause, pglzx_error::*};
use super::options::{Options, pglzx_options};
use super::span::{Span, slices};
use crate::MAX_INPUT_SIZE;
use crate::simd::VectorBackend;
use core::ffi::c_void;

/// Compresses up to INT32_MAX bytes into `dst`, and returns the length of the pglz stream. That is
/// less than `src_len`, so a `dst_cap` of `src_len` is always enough. Any smaller one that the
/// stream fits will do too, and gives the same stream.
///
/// Gives PGLZX_ERROR_REFUSED if the strategy finds the input too short, too long or incompressible.
#[unsafe(no_mangle)]
#[inline(never)] // See `capi/forward.c`.
pub unsafe extern "C" fn pglzx_encode(
    src: *const c_void,
    src_len: usize,
    dst: *mut c_void,
    dst_cap: usize,
    options: *const pglzx_options,
) -> isize {
    length_or_cause(|| {
        // SAFETY: the module's contract.
        let Options { compressor, workspace, .. } = unsafe { Options::read(options) }?;
        if src_len > MAX_INPUT_SIZE {
            return Err(PGLZX_ERROR_TOO_LARGE);
        }
        // A short workspace must not pass for none, or it would overrun a small stack.
        let needed = match workspace.len() {
            0 => compressor.workspace_size(src_len),
            _ => compressor.small_stack_workspace_size(src_len),
        };
        if workspace.len() < needed {
            return Err(PGLZX_ERROR_WORKSPACE_TOO_SMALL);
        }
        // SAFETY: the module's contract.
        let ([src], [dst, workspace]) =
            unsafe { slices([Span::new(src, src_len)?], [Span::new(dst, dst_cap)?, workspace]) }?;
        let compressor = compressor.fit_output(true);
        Ok(compressor.compress_on(VectorBackend::detect(), src, dst, Some(workspace))?.len())
    })
}

/// Decodes a pglz stream into `dst`, which holds `raw_size` bytes, and returns the bytes decoded.
/// The stream must end just as `dst` is full, unless PGLZX_PARTIAL is set.
///
/// It accepts the streams that PostgreSQL's pglz_decompress does, and any input is safe to pass. Like
/// that, it lets the last match run past `raw_size`, so success does not prove the size right.
#[unsafe(no_mangle)]
#[inline(never)] // See `capi/forward.c`.
pub unsafe extern "C" fn pglzx_decode(
    src: *const c_void,
    src_len: usize,
    dst: *mut c_void,
    raw_size: usize,
    options: *const pglzx_options,
) -> isize {
    length_or_cause(|| {
        // SAFETY: the module's contract.
        let (options, ([src], [dst])) = unsafe {
            let (src, dst) = (Span::new(src, src_len)?, Span::new(dst, raw_size)?);
            (Options::read(options)?, slices([src], [dst])?)
        };
        Ok(options.decompressor.decompress_on(VectorBackend::detect(), src, dst)?.len())
    })
}

/// An upper bound on what a stream of `stream_len` bytes decodes to, or SIZE_MAX if that is more.
/// Check a stored raw size against it before you allocate.
#[unsafe(no_mangle)]
pub extern "C" fn pglzx_maximum_raw_size(stream_len: usize) -> usize {
    crate::maximum_raw_size(stream_len)
}
