//! Datums: the stored layout, PostgreSQL's rule for keeping a stream, and hostile headers.

use pglzx::datum::{self, Datum, DatumError, Header, Method, Storage};
use pglzx::{Compressor, DecompressError, Level, Strategy};
use pglzx_testkit::oracle;
use rand::{Rng, SeedableRng, rngs::SmallRng};

const HUNDRED_A: [u8; 13] = [0x36, 0, 0, 0, 100, 0, 0, 0, 0x02, b'a', 0x0f, 0x01, 81];

/// What PostgreSQL 15 stored for a column that holds `lines(N)`. Never regenerate these.
macro_rules! stored {
    ($file:literal) => {
        include_bytes!(concat!("golden/datums/", $file)).as_slice()
    };
}

fn lines(count: usize) -> Vec<u8> {
    (0..count).flat_map(|n| format!("line {n} of a stored value; ").into_bytes()).collect()
}

fn value(rng: &mut SmallRng) -> Vec<u8> {
    let len = if rng.random() { rng.random_range(0..70) } else { rng.random_range(0..3000) };
    let last = [1, 2, 5, 255][rng.random_range(0..4)];
    (0..len).map(|_| rng.random_range(0..=last)).collect()
}

#[test]
fn the_layout_is_fixed() {
    assert_eq!(datum::compress(&[b'a'; 100], Level::Stock).unwrap(), HUNDRED_A);
    assert_eq!(datum::compress(b"abc", Level::Stock).unwrap(), b"\x1c\0\0\0abc");
    assert_eq!(datum::compress(b"", Level::Stock).unwrap(), b"\x10\0\0\0");
    assert_eq!(Datum::parse(b"\x09abc").unwrap().decompress().unwrap(), b"abc");
    assert_eq!(Datum::parse(b"\x03").unwrap().decompress().unwrap(), b"");
    assert_eq!(datum::MAX_LEN, 1_073_741_819);
}

#[test]
fn every_level_round_trips() {
    let mut rng = SmallRng::seed_from_u64(1);
    for _ in 0..300 {
        let value = value(&mut rng);
        for &level in Level::ALL {
            let stored = datum::compress(&value, level).unwrap();
            let datum = Datum::parse(&stored).unwrap();
            assert_eq!(datum.decompress().unwrap(), value);

            let mut buffer = vec![0xee; value.len() + 1];
            assert_eq!(datum.decompress_into(&mut buffer), Ok(value.len()));
            assert_eq!(buffer, [&value[..], &[0xee]].concat());
            if datum.header().storage == Storage::Pglz {
                assert_eq!(oracle::decompress(&stored[8..], value.len(), true).unwrap(), value);
                assert_eq!(Datum::parse_chunks(&stored[4..]).unwrap().decompress().unwrap(), value);
            }
        }
    }
}

#[test]
fn a_stream_is_kept_only_where_postgres_keeps_it() {
    let mut rng = SmallRng::seed_from_u64(2);
    let mut dropped = 0;
    for _ in 0..3000 {
        let value = value(&mut rng);
        let stream = oracle::compress(&value, &Strategy::DEFAULT);
        let kept = stream.clone().filter(|stream| stream.len() + 8 < value.len() - 2);
        dropped += usize::from(stream != kept);

        let stored = datum::compress(&value, Level::Stock).unwrap();
        let datum = Datum::parse(&stored).unwrap();
        assert_eq!(datum.header().storage == Storage::Pglz, kept.is_some());
        assert_eq!(datum.payload(), kept.unwrap_or(value));
    }
    assert!(dropped > 0, "no value fell between the strategy's limit and the datum's");
}

#[test]
fn each_bad_header_has_its_error() {
    use DatumError::*;
    let cases: [(&[u8], DatumError); 11] = [
        (b"", TruncatedHeader),
        (b"\x10\0\0", TruncatedHeader),
        (&HUNDRED_A[..7], TruncatedHeader),
        (b"\x01\x12abc", TruncatedHeader),
        (b"\x0c\0\0\0", BadSize { stated: 3 }),
        (b"\x1e\0\0\0\0\0\0\0", BadSize { stated: 7 }),
        (&HUNDRED_A[..12], WrongLength { stated: 13, actual: 12 }),
        (b"\x01\x01abcdefgh", UnknownPointer { tag: 1 }),
        (b"\x22\0\0\0\0\0\0\x80", UnknownMethod { method: 2 }),
        (b"\x22\0\0\0\xfc\xff\xff\x3f", TooLarge { len: datum::MAX_LEN + 1 }),
        (b"\x2a\0\0\0\xfb\xff\xff\x3f\0a", Unreachable { raw_len: datum::MAX_LEN, stream_len: 2 }),
    ];
    for (bytes, error) in cases {
        assert_eq!(Datum::parse(bytes), Err(error), "{bytes:02x?}");
    }
}

#[test]
fn what_cannot_be_decoded_is_named() {
    let lz4 = Datum::parse(b"\x2a\0\0\0\x01\0\0\x40\x10a").unwrap();
    assert_eq!((lz4.payload(), lz4.decompress()), (&b"\x10a"[..], Err(DatumError::Lz4)));

    let words = [10_004u32, 3000, 16_400, 16_390].map(u32::to_le_bytes);
    let bytes = [&[1, 18], words.as_flattened()].concat();
    let external = Datum::parse(&bytes).unwrap();
    let Err(DatumError::External(pointer)) = external.decompress() else { panic!() };
    assert_eq!(external.header().raw_len, 10_000);
    assert_eq!((pointer.chunks_len, pointer.chunk_id), (3000, 16_400));
    assert_eq!(pointer.toast_relation, 16_390);

    let mut damaged = HUNDRED_A;
    damaged[11] = 2;
    let cause = DecompressError::BadOffset { stream_pos: 2, raw_pos: 1, offset: 2 };
    assert_eq!(Datum::parse(&damaged).unwrap().decompress(), Err(DatumError::Stream(cause)));
}

#[test]
fn limits_are_checked_before_any_work() {
    // Zeroed pages cost nothing until they are read.
    let len = datum::MAX_LEN + 1;
    assert_eq!(datum::compress(&vec![0; len], Level::Fast), Err(DatumError::TooLarge { len }));

    let short = |needed| Err(DatumError::OutputTooSmall { needed });
    assert_eq!(datum::compress_into(&[0; 100], &mut [0; 103], Level::Fast), short(104));
    assert_eq!(Datum::parse(&HUNDRED_A).unwrap().decompress_into(&mut [0; 99]), short(100));
}

#[test]
fn a_mutated_datum_decodes_as_postgres_decodes_it() {
    let mut rng = SmallRng::seed_from_u64(3);
    let mut compared = 0;
    for _ in 0..3000 {
        let mut stored = datum::compress(&value(&mut rng), Level::Stock).unwrap();
        let at = rng.random_range(0..stored.len().min(16));
        stored[at] ^= 1 << rng.random_range(0..8);
        let Ok(datum) = Datum::parse(&stored) else { continue };
        let Header { storage, raw_len, stored_len, .. } = *datum.header();
        assert_eq!(stored_len, stored.len());
        if storage == Storage::Pglz {
            assert_eq!(datum.decompress().ok(), oracle::decompress(&stored[8..], raw_len, true));
            compared += 1;
        }
    }
    assert!(compared >= 500, "only {compared} datums reached the decoder");
}

#[test]
fn a_compressor_brings_its_strategy() {
    let mut rng = SmallRng::seed_from_u64(4);
    let mut only_always = 0;
    for _ in 0..1000 {
        // From noise alone to a third of zeros, so that streams fall on both sides of each limit.
        let mut value: Vec<u8> = (0..rng.random_range(0..200)).map(|_| rng.random()).collect();
        value.resize(value.len() + rng.random_range(0..=value.len() / 2), 0);
        let stored = oracle::strategies().map(|strategy| {
            let stream = oracle::compress(&value, &strategy);
            let kept = stream.filter(|stream| stream.len() + 8 + 2 < value.len());
            let compressor = Compressor::new(Level::Stock).strategy(strategy);
            let stored = datum::compress_with(&compressor, &value).unwrap();
            let datum = Datum::parse(&stored).unwrap();
            assert_eq!(datum.payload(), kept.as_ref().unwrap_or(&value));
            assert_eq!(datum.decompress().unwrap(), value);
            stored
        });
        only_always += usize::from(stored[0] != stored[1]);

        for &level in Level::ALL {
            let compressor = Compressor::new(level).strategy(Strategy::ALWAYS);
            let mut buffer = vec![0xee; datum::compress_bound(value.len())];
            let len = datum::compress_into_with(&compressor, &value, &mut buffer).unwrap();
            assert_eq!(Datum::parse(&buffer[..len]).unwrap().decompress().unwrap(), value);
        }
    }
    assert!(only_always >= 100, "the strategies differed on only {only_always} values");

    let ours = datum::compress_with(&Compressor::new(Level::Stock), &lines(150)).unwrap();
    assert_eq!(ours, stored!("inline.datum"));
}

#[test]
fn a_slice_is_that_part_of_the_value() {
    let mut rng = SmallRng::seed_from_u64(5);
    let cases = [
        (Datum::parse(stored!("inline.datum")), lines(150)),
        (Datum::parse_chunks(stored!("pglz.chunks")), lines(900)),
        (Datum::parse(b"\x1c\0\0\0abc"), b"abc".to_vec()),
        (Datum::parse(b"\x03"), Vec::new()),
    ];
    for (datum, value) in cases {
        let (datum, n) = (datum.unwrap(), value.len());
        let mut sizes = vec![0, 1, n.saturating_sub(1), n, n + 1, usize::MAX];
        sizes.extend((0..10).map(|_| rng.random_range(0..=n)));
        for &offset in &sizes {
            for &len in &sizes {
                let rest = value.get(offset..).unwrap_or_default();
                let expected = &rest[..len.min(rest.len())];
                assert_eq!(datum.slice(offset, len).unwrap(), expected);

                let decodes = datum.header().storage == Storage::Pglz && !expected.is_empty();
                let needed = if decodes { offset + expected.len() } else { 0 };
                let mut buffer = vec![0xee; needed + 1];
                assert_eq!(datum.slice_in(offset, len, &mut buffer), Ok(expected));
                assert_eq!(buffer[needed], 0xee);
                if decodes {
                    let short = datum.slice_in(offset, len, &mut buffer[..needed - 1]);
                    assert_eq!(short, Err(DatumError::OutputTooSmall { needed }));
                }
            }
        }
    }
}

#[test]
fn a_slice_sees_the_damage_that_postgres_sees() {
    let mut rng = SmallRng::seed_from_u64(6);
    let (mut unseen, mut refused, mut short) = (0, 0, 0);
    for _ in 0..2000 {
        let mut chunks = stored!("inline.datum")[4..].to_vec();
        let at = rng.random_range(4..chunks.len());
        if rng.random() {
            chunks[at] = rng.random();
        } else {
            chunks.truncate(at.max(100));
        }
        let datum = Datum::parse_chunks(&chunks).unwrap();
        let raw_len = datum.header().raw_len;
        let end = rng.random_range(1..raw_len * 5 / 4).min(raw_len);
        let offset = rng.random_range(0..end);

        let slice = datum.slice(offset, end - offset);
        match oracle::decompress(datum.payload(), end, end == raw_len) {
            Some(prefix) if prefix.len() == end => {
                assert_eq!(slice.unwrap(), prefix[offset..]);
                unseen += usize::from(datum.decompress().is_err());
            }
            Some(prefix) => {
                let cause = DecompressError::TooShort { decoded: prefix.len(), expected: raw_len };
                assert_eq!(slice, Err(DatumError::Stream(cause)));
                short += 1;
            }
            None => {
                assert!(matches!(slice, Err(DatumError::Stream(_))), "{slice:?}");
                refused += 1;
            }
        }
    }
    assert!(unseen.min(refused).min(short) >= 50, "{unseen}, {refused} and {short} of each kind");
}

#[test]
fn a_pointer_names_its_method() {
    let pointer = |bytes: &[u8]| {
        let datum = Datum::parse(bytes).unwrap();
        let Err(DatumError::External(pointer)) = datum.slice(0, 1) else { panic!() };
        assert_eq!(datum.header().raw_len, lines(900).len());
        (pointer.method, pointer.chunks_len)
    };
    // The server's pg_column_compression() and pg_column_size().
    assert_eq!(pointer(stored!("pglz.pointer")), (Some(Method::Pglz), 3833));
    assert_eq!(pointer(stored!("lz4.pointer")), (Some(Method::Lz4), 4535));
    assert_eq!(pointer(stored!("plain.pointer")), (None, 25_090));

    let mut unknown = stored!("pglz.pointer").to_vec();
    unknown[9] |= 0xc0;
    assert_eq!(pointer(&unknown), (Some(Method::Unknown(3)), 3833));
}
