//! A stream that is decoded in pieces.

use super::error::{length_or_cause, pglzx_error::*};
use super::options::{Options, pglzx_options};
use super::span::{Span, apart, slices};
use crate::StreamDecoder;
use crate::simd::VectorBackend;
use core::ffi::c_void;

/// The state of a stream that is decoded in pieces: its last 4 KiB of output, and a little more. It
/// holds no pointer and needs no freeing. It may be copied, but not stored for another process.
#[repr(C)]
pub struct pglzx_stream {
    pub opaque: [u64; 576],
}

const _: () = assert!(
    size_of::<StreamDecoder>() <= size_of::<pglzx_stream>()
        && align_of::<StreamDecoder>() <= align_of::<pglzx_stream>()
);

/// Starts on a pglz stream of `raw_size` raw bytes, and returns 0. The other two calls take only a
/// `stream` for which this has succeeded. However the input and the output are then split, the
/// bytes and the verdict are those of pglzx_decode.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_stream_init(
    stream: *mut pglzx_stream,
    raw_size: usize,
    options: *const pglzx_options,
) -> isize {
    length_or_cause(|| {
        // SAFETY: the module's contract.
        let options = unsafe { Options::read(options) }?;
        if stream.is_null() {
            return Err(PGLZX_ERROR_BAD_ARGUMENT);
        }
        // The raw size must fit the result of `pglzx_stream_finish`.
        isize::try_from(raw_size).map_err(|_| PGLZX_ERROR_TOO_LARGE)?;
        // SAFETY: the module's contract, and the struct has a decoder's room and alignment.
        unsafe { stream.cast::<StreamDecoder>().write(options.decompressor.stream(raw_size)) };
        Ok(0)
    })
}

/// Decodes until `src` is used up or `dst` is full. Returns the bytes written, and sets `*src_used`
/// to those read. Pass the rest of `src` again with fresh room: once all of it is used, all of its
/// output has been given. A call that has both input and room always reads, writes or fails.
///
/// The bytes before a fault in the stream are given first, and every later call repeats the fault.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_stream_decode(
    stream: *mut pglzx_stream,
    src: *const c_void,
    src_len: usize,
    src_used: *mut usize,
    dst: *mut c_void,
    dst_cap: usize,
) -> isize {
    length_or_cause(|| {
        if src_used.is_null() {
            return Err(PGLZX_ERROR_BAD_ARGUMENT);
        }
        // SAFETY: the module's contract.
        unsafe { src_used.write(0) };
        let (src, dst) = (Span::new(src, src_len)?, Span::new(dst, dst_cap)?);
        apart([src, dst], [Span::new(stream, size_of::<pglzx_stream>())?])?;
        // SAFETY: the module's contract. `stream` is not NULL, and `pglzx_stream_init` put a decoder
        // there.
        unsafe {
            let (decoder, ([src], [dst])) = (stream.cast::<StreamDecoder>(), slices([src], [dst])?);
            let progress = (*decoder).decode_on(VectorBackend::detect(), src, dst)?;
            src_used.write(progress.read);
            Ok(progress.written)
        }
    })
}

/// The verdict on a stream that ends with the bytes used so far: how many it decodes to, or why it
/// is bad. Always ask, since only this call can tell that a stream is cut short.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pglzx_stream_finish(stream: *const pglzx_stream) -> isize {
    // SAFETY: the module's contract, and `pglzx_stream_init` put a decoder there.
    let decoder = unsafe { stream.cast::<StreamDecoder>().as_ref() };
    length_or_cause(|| Ok(decoder.ok_or(PGLZX_ERROR_BAD_ARGUMENT)?.finish()?))
}
