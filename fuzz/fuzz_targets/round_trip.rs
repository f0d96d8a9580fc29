//! Each level keeps to the strategy, and PostgreSQL decodes what it writes into any buffer.

#![no_main]

use pglzx_fuzz::Encode;
use pglzx_testkit::check;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(Encode { level, strategy, src }) = Encode::parse(bytes) {
        let result = check::round_trip(&src, level, &strategy);
        check::tight_buffers(&src, level, &strategy, &result);
    }
});
