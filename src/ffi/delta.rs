//! A row written as its difference from an older one.

use super::args::length_or_failure;
use super::span::{Span, slices};
use crate::delta::{self, Decoder, Encoder};
use crate::simd::VectorBackend;
use core::ffi::c_char;

/// The longest base and the longest target of a delta.
pub const PGLZX_DELTA_MAX_LEN: i32 = 65535;
/// A plain delta is at most this much longer than its target.
pub const PGLZX_DELTA_OVERHEAD: i32 = 6;
/// A checked delta is at most this much longer than its target.
pub const PGLZX_DELTA_CHECKED_OVERHEAD: i32 = 15;

const _: () = assert!(
    PGLZX_DELTA_MAX_LEN as usize == delta::MAX_LEN
        && PGLZX_DELTA_OVERHEAD as usize == Encoder::new().bound(0)
        && PGLZX_DELTA_CHECKED_OVERHEAD as usize == Encoder::new().checked(true).bound(0)
);

/// Writes the difference from `base` to `target` to `dst`, which holds `dst_cap` bytes. A delta is
/// in this library's own format, not pglz's.
///
/// Returns the delta's length, or -1 if it does not fit or an input is over PGLZX_DELTA_MAX_LEN.
/// `target_len + PGLZX_DELTA_OVERHEAD` bytes are always enough. The delta does not depend on
/// `dst_cap`, so a small one is the way to ask for a minimum saving.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_delta_encode(
    base: *const c_char,
    base_len: i32,
    target: *const c_char,
    target_len: i32,
    dst: *mut c_char,
    dst_cap: i32,
) -> i32 {
    // SAFETY: the module's contract.
    unsafe { encode(base, base_len, target, target_len, dst, dst_cap, false) }
}

/// Writes the target of a plain or checked delta to `dst`, which holds `dst_cap` bytes.
///
/// Returns the target's length, and writes nothing past it. Returns -1 if the target does not fit,
/// if the delta is malformed, cut short or extended, or if `base_len` is not the encoder's. Any
/// delta and base are safe to pass. `dst` may not be `base`: pglzx_patch works in place.
///
/// A plain delta has no checksum: a wrong base of the right length, or a changed byte in the delta,
/// can give a wrong target and no error. Use the checked calls unless the container rules that out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_delta_decode(
    base: *const c_char,
    base_len: i32,
    delta: *const c_char,
    delta_len: i32,
    dst: *mut c_char,
    dst_cap: i32,
) -> i32 {
    // SAFETY: the module's contract.
    unsafe { decode(base, base_len, delta, delta_len, dst, dst_cap, false) }
}

/// Like pglzx_delta_encode, and adds the CRC-32C of the base and of the target, which both decoders
/// verify. `target_len + PGLZX_DELTA_CHECKED_OVERHEAD` bytes are always enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_delta_encode_checked(
    base: *const c_char,
    base_len: i32,
    target: *const c_char,
    target_len: i32,
    dst: *mut c_char,
    dst_cap: i32,
) -> i32 {
    // SAFETY: the module's contract.
    unsafe { encode(base, base_len, target, target_len, dst, dst_cap, true) }
}

/// Like pglzx_delta_decode, but refuses a plain delta, so success means that the checksums agreed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_delta_decode_checked(
    base: *const c_char,
    base_len: i32,
    delta: *const c_char,
    delta_len: i32,
    dst: *mut c_char,
    dst_cap: i32,
) -> i32 {
    // SAFETY: the module's contract.
    unsafe { decode(base, base_len, delta, delta_len, dst, dst_cap, true) }
}

/// The length of a delta's target, or -1. Only the header is read, so decoding may still fail.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_delta_target_len(delta: *const c_char, delta_len: i32) -> i32 {
    // SAFETY: the module's contract.
    length_or_failure(|| delta::target_len(unsafe { Span::strict(delta, delta_len)?.read() }).ok())
}

#[inline(always)]
unsafe fn encode(
    base: *const c_char,
    base_len: i32,
    target: *const c_char,
    target_len: i32,
    dst: *mut c_char,
    dst_cap: i32,
    checked: bool,
) -> i32 {
    length_or_failure(
        #[inline(always)]
        || {
            let read = [Span::strict(base, base_len)?, Span::strict(target, target_len)?];
            // SAFETY: the module's contract.
            let ([base, target], [dst]) =
                unsafe { slices(read, [Span::strict(dst, dst_cap)?]) }.ok()?;
            let encoder = Encoder::new().checked(checked);
            Some(encoder.encode_on(VectorBackend::detect(), base, target, dst, None).ok()?.len())
        },
    )
}

#[inline(always)]
unsafe fn decode(
    base: *const c_char,
    base_len: i32,
    delta: *const c_char,
    delta_len: i32,
    dst: *mut c_char,
    dst_cap: i32,
    checked: bool,
) -> i32 {
    length_or_failure(|| {
        let read = [Span::strict(base, base_len)?, Span::strict(delta, delta_len)?];
        // SAFETY: the module's contract.
        let ([base, delta], [dst]) = unsafe { slices(read, [Span::strict(dst, dst_cap)?]) }.ok()?;
        let decoder = Decoder::new().require_checked(checked);
        Some(decoder.decode_into_uninit(base, delta, dst).ok()?.len())
    })
}
