//! The streaming decoder gives the one-shot decoder's verdict and PostgreSQL's bytes, however the
//! input and the output are split.

#![no_main]

use pglzx_fuzz::Decode;
use pglzx_testkit::check;

/// Every size up to 128, and then steps that grow to reach 16 KB.
fn size(code: u8) -> usize {
    let code = usize::from(code);
    code + code.saturating_sub(128).pow(3) / 128
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((codes, call)) = bytes.split_first_chunk::<8>() else { return };
    let Some(Decode { stream, raw_len }) = Decode::parse(call) else { return };
    // Four calls of the fuzzer's sizes, and a fifth that keeps even the longest case moving.
    let chosen = codes.chunks(2).map(|pair| (size(pair[0]), size(pair[1])));
    let mut sizes = chosen.chain([(1 + stream.len() / 64, 1 + raw_len / 64)]).cycle();
    check::streaming(&stream, raw_len, || sizes.next().unwrap());
});
