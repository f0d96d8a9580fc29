//! The decoder against PostgreSQL's.

use super::same;
use crate::guard::{Guarded, Side};
use crate::oracle;
use pglzx::{Backend, DecompressError, Decompressor};

/// Whole and partial, every backend gives PostgreSQL's verdict and bytes, and an error gives the
/// true cause and place. Returns whether the whole stream is valid.
pub fn decoder(stream: &[u8], raw_len: usize) -> bool {
    let sources = Side::BOTH.map(|side| (side, Guarded::copy(stream, side)));
    let [valid, _] = [false, true].map(|partial| {
        let expected = oracle::decompress(stream, raw_len, !partial).ok_or_else(|| {
            first_fault(stream, raw_len).expect("PostgreSQL refuses a stream with no fault")
        });
        for backend in Backend::available() {
            for (side, src) in &sources {
                let mut dst = Guarded::filled(raw_len, 0xa5, *side);
                let decoder = Decompressor::new().partial(partial).backend(backend);
                let len = decoder.decompress_into(src, &mut dst);
                same(
                    len.as_ref().map(|&len| &dst[..len]),
                    expected.as_deref(),
                    format_args!("{decoder:?}, {} bytes to {raw_len}", stream.len()),
                );
            }
        }
        expected.is_ok()
    });
    valid
}

/// The result does not depend on what the output buffer held, and a short one is followed by at
/// most 64 zeros and then by what was there.
pub fn decoder_leaves_no_stale_bytes(stream: &[u8], raw_len: usize) {
    for backend in Backend::available() {
        for partial in [false, true] {
            let decoder = Decompressor::new().partial(partial).backend(backend);
            let [zeros, ones] = [0x00, 0xff].map(|fill| {
                let mut dst = Guarded::filled(raw_len, fill, Side::Back);
                let len = decoder.decompress_into(stream, &mut dst)?;
                let zeros = dst[len..].iter().take(64).take_while(|&&byte| byte == 0).count();
                assert!(dst[len + zeros..].iter().all(|&byte| byte == fill), "{decoder:?}");
                Ok::<_, DecompressError>(dst[..len].to_vec())
            });
            same(ones.as_deref(), zeros.as_deref(), format_args!("stale bytes, {decoder:?}"));
        }
    }
}

/// Why a stream is not a whole one of `raw_len` bytes. It shares no code with the crate.
fn first_fault(stream: &[u8], raw_len: usize) -> Option<DecompressError> {
    let (mut stream_pos, mut raw_pos, mut control, mut bits) = (0, 0, 0, 0);
    while stream_pos < stream.len() && raw_pos < raw_len {
        let first = usize::from(stream[stream_pos]);
        if bits == 0 {
            (control, bits, stream_pos) = (first, 8, stream_pos + 1);
            continue;
        }
        let (mut size, mut len) = (1, 1);
        if control & 1 == 1 {
            size = if first & 15 == 15 { 3 } else { 2 };
            let Some(tag) = stream.get(stream_pos..stream_pos + size) else {
                return Some(DecompressError::TruncatedTag { stream_pos });
            };
            let offset = first / 16 * 256 + usize::from(tag[1]);
            if !(1..=raw_pos).contains(&offset) {
                return Some(DecompressError::BadOffset { stream_pos, raw_pos, offset });
            }
            len = first % 16 + 3 + tag.get(2).map_or(0, |&extra| usize::from(extra));
        }
        (control, bits) = (control >> 1, bits - 1);
        (stream_pos, raw_pos) = (stream_pos + size, raw_pos + len);
    }
    if raw_pos < raw_len {
        return Some(DecompressError::TooShort { decoded: raw_pos, expected: raw_len });
    }
    (stream_pos < stream.len()).then_some(DecompressError::TrailingBytes { stream_pos })
}
