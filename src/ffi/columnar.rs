//! A page image by columns.

use super::args::length_or_failure;
use super::codec::pglzx_strategy_always;
use super::error::pglzx_error::PGLZX_ERROR_REFUSED;
use super::options::pglzx_options;
use super::span::{Span, slices};
use super::value::{pglzx_decode, pglzx_encode};
use crate::Level;
use crate::buffer::written;
use crate::columnar::{Decoder, Encoder, Error, Pglz};
use crate::simd::VectorBackend;
use core::ffi::{c_char, c_int};
use core::{mem::MaybeUninit, ptr};

/// Encodes `len` bytes by columns into `dst`, which holds `dst_cap` bytes. `image` is a PostgreSQL
/// page with its hole cut out, a whole page, or any other bytes. `level` is PGLZX_LEVEL_FAST or
/// PGLZX_LEVEL_BALANCED; the other two levels are taken for the second.
///
/// The result is a columnar image, which starts with the bytes 1, 0, 0 and which PostgreSQL's own
/// decoder refuses. Where columns would not gain, and over 32 KiB, it is a plain pglz stream.
///
/// Returns its length, or -1 if it does not fit or an argument is bad. `len + (len + 7) / 8` bytes
/// are always enough. The result does not depend on `dst_cap`, so a small one is the way to ask for
/// a minimum saving. It takes up to 64 KiB of stack.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_columnar_encode(
    image: *const c_char,
    len: i32,
    dst: *mut c_char,
    dst_cap: i32,
    level: c_int,
) -> i32 {
    length_or_failure(|| {
        let (image, dst) = (Span::strict(image, len)?, Span::strict(dst, dst_cap)?);
        // SAFETY: the module's contract.
        let ([image], [dst]) = unsafe { slices([image], [dst]) }.ok()?;
        let encoder = Encoder::new(level.try_into().ok()?);
        Some(encoder.encode_on(VectorBackend::detect(), image, dst).ok()?.len())
    })
}

/// Decodes the `slen` bytes of a columnar image or a plain pglz stream into `image`, which they
/// must fill exactly. It takes up to 64 KiB of stack.
///
/// Returns `len`, or -1 if the input is malformed, of another length or of a later version. Any
/// input is safe to pass. There is no checksum, so a changed byte can give a wrong page and no
/// error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_columnar_decode(
    src: *const c_char,
    slen: i32,
    image: *mut c_char,
    len: i32,
) -> i32 {
    length_or_failure(|| {
        let (src, image) = (Span::strict(src, slen)?, Span::strict(image, len)?);
        // SAFETY: the module's contract.
        let ([src], [image]) = unsafe { slices([src], [image]) }.ok()?;
        Some(Decoder::new().decode_on(VectorBackend::detect(), src, image).ok()?.len())
    })
}

/// Through the library's own exports, the only calls that can go from one member of an archive to
/// another. The two functions above give no cause, so the errors need not be exact.
// SAFETY: `pglzx_encode` returns the number of bytes that it wrote.
unsafe impl Pglz for VectorBackend {
    #[inline]
    fn compress(
        self,
        level: Level,
        raw: &[u8],
        dst: &mut [MaybeUninit<u8>],
    ) -> Result<Option<usize>, Error> {
        let options = pglzx_options {
            size: size_of::<pglzx_options>(),
            level: level as c_int,
            flags: 0,
            strategy: &pglzx_strategy_always,
            workspace_size: 0,
            workspace: ptr::null_mut(),
        };
        let (dst_cap, dst) = (dst.len(), dst.as_mut_ptr().cast());
        // SAFETY: each pointer comes with the length of its slice.
        match unsafe { pglzx_encode(raw.as_ptr().cast(), raw.len(), dst, dst_cap, &options) } {
            len @ 0.. => Ok(Some(len as usize)),
            cause if cause == PGLZX_ERROR_REFUSED as isize => Ok(None),
            _ => Err(Error::OutputTooSmall),
        }
    }

    #[inline]
    fn decompress<'a>(
        self,
        stream: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
    ) -> Result<&'a mut [u8], Error> {
        let (src, len) = (stream.as_ptr().cast(), dst.len());
        // SAFETY: each pointer comes with the length of its slice, and success fills `dst`.
        unsafe {
            match pglzx_decode(src, stream.len(), dst.as_mut_ptr().cast(), len, ptr::null()) {
                0.. => Ok(written(dst, len)),
                _ => Err(Error::Corrupt),
            }
        }
    }
}
