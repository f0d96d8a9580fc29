//! The decoder gives PostgreSQL's verdict and bytes, whole and partial, on every backend.

#![no_main]

use pglzx_fuzz::Decode;
use pglzx_testkit::check;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(Decode { stream, raw_len }) = Decode::parse(bytes) {
        check::decoder(&stream, raw_len);
    }
});
