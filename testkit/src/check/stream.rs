//! The streaming decoder against the one-shot decoder and PostgreSQL's.

use super::same;
use crate::guard::{Guarded, Side};
use crate::oracle;
use pglzx::{Backend, DecompressError, Decompressor, Progress, StreamDecoder};

/// What each output buffer holds before a call.
const STALE: u8 = 0xa5;

/// Whole and partial, every backend gives the one-shot decoder's verdict and PostgreSQL's bytes,
/// those before a fault included. Each call keeps the promises of [`StreamDecoder::decode`].
///
/// `sizes` gives the most input and the room for each call, and must not give zeros for ever.
/// Returns whether the whole stream is valid.
pub fn streaming(stream: &[u8], raw_len: usize, mut sizes: impl FnMut() -> (usize, usize)) -> bool {
    let reachable = decodable(stream).min(raw_len);
    let raw = oracle::decompress(stream, reachable, false).expect("no fault comes that early");
    let [valid, _] = [false, true].map(|partial| {
        let settings = Decompressor::new().partial(partial);
        let verdict = settings.decompress_into(stream, &mut vec![0; raw_len]);
        let postgresql = oracle::decompress(stream, raw_len, !partial);
        assert_eq!(verdict.ok(), postgresql.map(|raw| raw.len()));
        for backend in Backend::available() {
            let mut decoder = settings.backend(backend).stream(raw_len);
            let (found, error) = feed(&mut decoder, stream, raw_len, &mut sizes);
            same::<()>(Ok(&found), Ok(&raw), format_args!("{decoder:?}"));
            assert_eq!(decoder.finish(), verdict, "{decoder:?}");
            if let Some(error) = error {
                assert_eq!(Err(error), verdict, "{decoder:?}");
                assert_eq!(decoder.decode(&[], &mut []), Err(error));
                assert_eq!(decoder.decode(stream, &mut [0; 100]), Err(error));
            }
        }
        verdict.is_ok()
    });
    valid
}

/// The bytes that `stream` decodes to before its first fault.
pub fn decodable(stream: &[u8]) -> usize {
    pglzx::items(stream).flatten().last().map_or(0, |item| match item.kind {
        pglzx::ItemKind::Literal(_) => item.raw_pos + 1,
        pglzx::ItemKind::Match { len, .. } => item.raw_pos + len,
    })
}

/// Calls `decoder` until it has read all of `stream` or fails, with new buffers each time.
fn feed(
    decoder: &mut StreamDecoder,
    mut stream: &[u8],
    raw_len: usize,
    sizes: &mut impl FnMut() -> (usize, usize),
) -> (Vec<u8>, Option<DecompressError>) {
    let mut raw = Vec::new();
    while !stream.is_empty() {
        let (piece, room) = sizes();
        let side = Side::BOTH[(raw.len() + stream.len() / 2) % 2];
        let input = Guarded::copy(&stream[..piece.min(stream.len())], side);
        // Room far past the raw size would only keep the guard page from the bytes that matter.
        let mut output = Guarded::filled(room.min(decoder.remaining() + 70), STALE, side);
        let result = decoder.decode(&input, &mut output);

        let Progress { read, written } = result.unwrap_or_default();
        let after = &output[written..];
        let zeros = after.iter().take(64).take_while(|&&byte| byte == 0).count();
        assert!(after[zeros..].iter().all(|&byte| byte == STALE), "stale bytes, {decoder:?}");
        raw.extend(&output[..written]);
        stream = &stream[read..];
        assert_eq!(decoder.remaining(), raw_len - raw.len());
        if result.is_err() {
            return (raw, result.err());
        }
        if read == input.len() {
            let more = decoder.decode(&[], &mut [0; 4]);
            assert_eq!(more, Ok(Progress::default()), "output was held back, {decoder:?}");
        } else if written < output.len() || decoder.remaining() == 0 {
            let error = decoder.decode(&[], &mut []).expect_err("it stopped early, with no fault");
            return (raw, Some(error));
        }
    }
    (raw, None)
}
