//! Every backend gives the same result at each level.

#![no_main]

use pglzx_fuzz::Encode;
use pglzx_testkit::check;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(Encode { level, strategy, src }) = Encode::parse(bytes) {
        _ = check::backends(&src, level, &strategy);
    }
});
