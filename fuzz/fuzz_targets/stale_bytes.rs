//! No result depends on what a buffer or the stack held before the call.

#![no_main]

use pglzx_fuzz::{Decode, Encode};
use pglzx_testkit::check;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((direction, call)) = bytes.split_first() else { return };
    if direction & 1 == 0 {
        let Some(Encode { level, strategy, src }) = Encode::parse(call) else { return };
        check::compressor_leaves_no_stale_bytes(&src, level, &strategy);
    } else {
        let Some(Decode { stream, raw_len }) = Decode::parse(call) else { return };
        check::decoder_leaves_no_stale_bytes(&stream, raw_len);
    }
});
