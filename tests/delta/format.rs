//! The stored format. The files in `golden/` are version 1, and must decode for ever.

use crate::{agreement, spec};
use pglzx::Backend;
use pglzx::delta::{self, DecodeError, Decoder, Encoder, MAX_LARGE_LEN, MAX_LEN};
use std::fs;
use std::path::Path;

/// Each has a `.base`, a `.target` and a `.delta`.
const GOLDEN: [&str; 9] =
    ["empty", "splice", "keep", "move", "repeat", "patch", "jsonb", "mixed", "checked"];

fn golden(name: &str) -> [Vec<u8>; 3] {
    let stem = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/delta/golden").join(name);
    ["base", "target", "delta"].map(|part| fs::read(stem.with_extension(part)).unwrap())
}

fn assert_decodes(base: &[u8], delta: &[u8], target: &[u8]) {
    assert!(delta::decode(base, delta).unwrap() == target, "{delta:02x?}");
    assert!(spec::decode(base, delta).unwrap() == target, "{delta:02x?}");
}

#[test]
fn golden_deltas_decode() {
    for [base, target, delta] in GOLDEN.map(golden) {
        assert_decodes(&base, &delta, &target);
    }
}

/// `large.delta` is checked, and has each operation and numbers of three bytes.
#[test]
fn the_golden_delta_of_a_large_page_decodes_only_where_that_is_allowed() {
    let base: Vec<u8> = (0..MAX_LARGE_LEN).map(|i| (i % 251) as u8).collect();
    let mut target = base.clone();
    target[20_000..20_003].copy_from_slice(b"new");
    target.copy_within(60_000..61_000, 20_003);
    target.copy_within(0..997, 21_003);
    target[22_000..65_528].copy_from_slice(&base[..43_528]);
    target[65_528..].copy_from_slice(&base[43_528..43_536]);
    target[65_535] = b'!';

    let (delta, large) = (include_bytes!("golden/large.delta"), Decoder::new().large(true));
    assert_eq!(large.target_len(delta), Ok(MAX_LARGE_LEN));
    assert!(large.decode(&base, delta).unwrap() == target);
    assert!(spec::decode_large(&base, delta).unwrap() == target);
    assert_eq!(agreement::check(large, &base, delta, MAX_LARGE_LEN), Ok(MAX_LARGE_LEN));
    assert_eq!(delta::target_len(delta), Err(DecodeError::OutOfRange));
    assert_eq!(delta::decode(&base, delta), Err(DecodeError::OutOfRange));
}

/// This holds the encoder to one output on every platform. A better encoder may change what is
/// expected here, but it adds files to do so.
#[test]
fn every_backend_writes_the_golden_deltas() {
    for name in GOLDEN {
        let [base, target, delta] = golden(name);
        for backend in Backend::available() {
            let encoder = Encoder::new().backend(backend).checked(name == "checked");
            assert_eq!(encoder.encode(&base, &target).unwrap(), delta, "{name} on {backend}");
        }
    }
}

#[test]
fn the_documented_examples_decode() {
    assert_decodes(b"hello world", b"\x80\x06\x00\x03\x00\x16ba", b"hello barld");
    let script = b"\x11\x10\x14\x01\x49X\x04\x91-+\x01\xc0\x0a!?";
    assert_decodes(b"abcdefghijklmnopqrst", script, b"abcXghi-+-+-o!q?");
}

#[test]
fn the_checksum_is_crc_32c() {
    let delta = Encoder::new().checked(true).encode(b"123456789", b"").unwrap();
    assert_eq!(delta[..9], [0x12, 0xe3, 0x06, 0x92, 0x83, 0, 0, 0, 0]);
}

#[test]
fn the_longest_rows_have_their_stored_form() {
    let base: Vec<u8> = (0..MAX_LEN).map(|i| (i % 251) as u8).collect();
    let edited = [&base[..40_000], b"\xff", &base[40_001..]].concat();
    let cases: [(&[u8], &[u8]); 2] =
        [(&base, b"\x80\x00\xff\xff\xff\xfe"), (&edited, b"\xe3\xbf\x9c\x41\xff\xfe\xff")];
    for (target, delta) in cases {
        assert_decodes(&base, delta, target);
        assert_eq!(delta::encode(&base, target).unwrap(), delta);
    }
    // Numbers of three bytes: a move to the last 20,000 bytes, and one back to the start.
    let rotated = [&base[MAX_LEN - 20_000..], &base[..MAX_LEN - 20_000]].concat();
    assert_decodes(
        &base,
        b"\x10\xff\xff\x03\x47\x97\x9c\x01\xbe\xc7\x05\x40\xfd\xff\x07",
        &rotated,
    );
}
