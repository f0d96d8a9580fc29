//! Deltas of rows and pages, with a cause for each failure.

use super::error::length_or_cause;
use super::options::{Options, pglzx_options};
use super::span::{Span, slices};
use crate::delta::{Decoder, Encoder, MAX_LARGE_LEN};
use crate::simd::VectorBackend;
use core::ffi::c_void;

/// What pglzx_diff writes is at most this much longer than its target.
pub const PGLZX_DIFF_OVERHEAD: usize = 20;

const _: () = assert!(
    MAX_LARGE_LEN == super::image::PGLZX_MAX_PAGE_SIZE
        && Encoder::new().large(true).checked(true).bound(0) <= PGLZX_DIFF_OVERHEAD
);

/// Writes the delta from `base` to `target`, each of up to PGLZX_MAX_PAGE_SIZE bytes, and returns
/// its length. Set PGLZX_CHECKED unless something else rules out a wrong base and a changed byte.
///
/// A `dst_cap` of `target_len + PGLZX_DIFF_OVERHEAD` is always enough. The delta does not depend on
/// it, so a small one is the way to ask for a minimum saving.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_diff(
    base: *const c_void,
    base_len: usize,
    target: *const c_void,
    target_len: usize,
    dst: *mut c_void,
    dst_cap: usize,
    options: *const pglzx_options,
) -> isize {
    length_or_cause(|| {
        // SAFETY: the module's contract.
        let Options { checked, workspace, .. } = unsafe { Options::read(options) }?;
        let read = [Span::new(base, base_len)?, Span::new(target, target_len)?];
        // SAFETY: the module's contract.
        let ([base, target], [dst, workspace]) =
            unsafe { slices(read, [Span::new(dst, dst_cap)?, workspace]) }?;
        let workspace = Some(workspace).filter(|workspace| !workspace.is_empty());
        let encoder = Encoder::new().large(true).checked(checked);
        Ok(encoder.encode_on(VectorBackend::detect(), base, target, dst, workspace)?.len())
    })
}

/// Writes the target of a delta to `dst`, and returns its length. Nothing is written past that. Any
/// delta and base are safe to pass.
///
/// For redo in place, pass `base` as `dst` too. The page is then left as it was after any failure,
/// and the time follows the bytes that change or move, apart from a checked delta's checksums. In
/// place, a `dst_cap` of over 32 KiB needs a workspace.
///
/// With a checked delta, a base that already is the target gives PGLZX_ERROR_ALREADY_APPLIED, and
/// nothing is written. Any other base gives PGLZX_ERROR_WRONG_BASE, even a later version of the page.
/// Damage to the delta's header can give that too, or PGLZX_ERROR_DST_TOO_SMALL.
///
/// A plain delta knows only the base's length: a wrong base of that length, a changed byte, or
/// applying it twice can give a wrong target and no error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_patch(
    base: *const c_void,
    base_len: usize,
    delta: *const c_void,
    delta_len: usize,
    dst: *mut c_void,
    dst_cap: usize,
    options: *const pglzx_options,
) -> isize {
    length_or_cause(|| {
        // SAFETY: the module's contract.
        let Options { checked, workspace, .. } = unsafe { Options::read(options) }?;
        let decoder = Decoder::new().large(true).require_checked(checked);
        let is_in_place = base == dst;
        let (base, delta) = (Span::new(base, base_len)?, Span::new(delta, delta_len)?);
        let dst = Span::new(dst, dst_cap)?;
        if is_in_place {
            // SAFETY: the module's contract, by which the base at the start of `dst` is initialised.
            return unsafe {
                let ([delta], [page, workspace]) = slices([delta], [dst, workspace])?;
                Ok(decoder.apply_in_place_uninit(page, base_len, delta, workspace)?)
            };
        }
        // SAFETY: the module's contract.
        let ([base, delta], [dst]) = unsafe { slices([base, delta], [dst]) }?;
        let error = match decoder.decode_into_uninit(base, delta, dst) {
            Ok(target) => return Ok(target.len()),
            Err(error) => error,
        };
        // Decoding calls every mismatch a wrong base, and this tells them apart.
        decoder.check_base(base, delta)?;
        Err(error.into())
    })
}

/// The length of a delta's target. Only the header is read, so pglzx_patch may still fail.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_patch_size(delta: *const c_void, delta_len: usize) -> isize {
    length_or_cause(|| {
        // SAFETY: the module's contract.
        let delta = unsafe { Span::new(delta, delta_len)?.read() };
        Ok(Decoder::new().large(true).target_len(delta)?)
    })
}
