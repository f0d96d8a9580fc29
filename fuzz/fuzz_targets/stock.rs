//! Level `stock` gives the bytes and refusals of PostgreSQL, for any strategy.

#![no_main]

use pglzx_fuzz::Encode;
use pglzx_testkit::check;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(Encode { strategy, src, .. }) = Encode::parse(bytes) {
        check::stock(&src, &strategy);
    }
});
