//! The fixed points of PostgreSQL's behaviour, each held against its code as well as ours.

use crate::hex;
use pglzx::{Level, Strategy};
use pglzx_testkit::{check, oracle};

#[test]
fn decoder_verdicts() {
    let table = [
        ("", 0, Some(0), Some(0)),
        ("", 5, None, Some(0)),
        ("01", 1024, None, Some(0)),
        ("01 ff", 1024, None, None),
        ("01 0f 01", 1024, None, None),
        ("01 10 01", 1024, None, None),
        ("02 61 00 00", 4, None, None),
        ("02 61 00 02", 4, None, None),
        ("02 61 00 01", 4, Some(4), Some(4)),
        ("02 61 0f 01 ff", 10, Some(10), Some(10)),
        ("02 61 0f 01 ff", 275, None, Some(274)),
        ("fe 61", 1, Some(1), Some(1)),
        ("00 61 00", 1, None, Some(1)),
        ("02 61 ff", 1, None, Some(1)),
        ("02 61 ff", 2, None, None),
        ("00", 0, None, Some(0)),
        ("00 61 61 61 61 61 61 61 61 00", 8, None, Some(8)),
        ("00 61 61 61 61 61 61 61 61 ff", 9, None, Some(8)),
    ];
    for (text, raw_len, whole, partial) in table {
        let stream = hex(text);
        let [whole, partial] = [whole, partial].map(|len| len.map(|len| vec![b'a'; len]));
        assert_eq!(pglzx::decompress(&stream, raw_len).ok(), whole, "{text} to {raw_len}");
        assert_eq!(
            pglzx::decompress_partial(&stream, raw_len).ok(),
            partial,
            "{text} to {raw_len}"
        );
        check::decoder(&stream, raw_len);
    }
}

#[test]
fn the_shortest_inputs() {
    for &level in Level::ALL {
        for len in 0..5 {
            assert!(check::compressor(&b"aaaa"[..len], level, &Strategy::ALWAYS).is_err());
        }
        let five = check::compressor(b"aaaaa", level, &Strategy::ALWAYS);
        assert_eq!(five, Ok(hex("02 61 01 01")), "{level}");
    }
}

#[test]
fn the_named_strategies_are_postgresqls() {
    assert_eq!([Strategy::DEFAULT, Strategy::ALWAYS], oracle::strategies());
}

#[test]
fn maximum_compressed_size_is_postgresqls() {
    let top = i32::MAX as usize;
    let sizes = || (0..70).chain([8192, top / 9, top / 9 * 8 - 2, top / 9 * 8, top - 1, top]);
    for (raw, total) in sizes().flat_map(|raw| sizes().map(move |total| (raw, total))) {
        let ours = pglzx::maximum_compressed_size(raw, total);
        assert_eq!(ours, oracle::maximum_compressed_size(raw, total), "{raw} of {total}");
    }
    assert_eq!(pglzx::maximum_compressed_size(usize::MAX, usize::MAX), usize::MAX);
}
