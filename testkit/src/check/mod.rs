//! The properties that tests and fuzz targets share. Each panics where the crate breaks it.
//!
//! Every call into the crate runs on buffers of the exact size, against a guard page.

pub mod columnar;
mod decode;
mod encode;
mod stream;

pub use decode::{decoder, decoder_leaves_no_stale_bytes};
pub use encode::{
    backends, compress, compressor, compressor_leaves_no_stale_bytes, every_level, refusal_limit,
    round_trip, slice, stock, tight_buffers,
};
pub use stream::{decodable, streaming};

use std::fmt::{Arguments, Debug};

/// Asserts that two results are equal, and names the first byte that differs rather than all.
#[track_caller]
pub fn same<E: Debug + PartialEq>(
    found: Result<&[u8], &E>,
    expected: Result<&[u8], &E>,
    context: Arguments<'_>,
) {
    if found == expected {
        return;
    }
    let (Ok(found), Ok(expected)) = (found, expected) else {
        panic!("{context}: {:?}, expected {:?}", found.map(<[u8]>::len), expected.map(<[u8]>::len));
    };
    let at = found.iter().zip(expected).take_while(|(a, b)| a == b).count();
    let show = |bytes: &[u8]| {
        format!("{:02x?} of {} bytes", &bytes[at..bytes.len().min(at + 12)], bytes.len())
    };
    panic!("{context}: from byte {at}, {}, expected {}", show(found), show(expected));
}

/// Fills 96 KiB of the stack below the caller, where the next call will keep its tables.
#[inline(never)]
pub fn dirty_stack(word: u16) {
    std::hint::black_box(&mut [word; 48 << 10]);
}
