//! The streaming decoder and its reader, against the one-shot decoder and PostgreSQL's.

use pglzx::{DecompressError, Decompressor, Progress, Strategy, StreamDecoder};
use pglzx_testkit::data::{self, Kind};
use pglzx_testkit::guard::{Guarded, Side};
use pglzx_testkit::stream::{self, Builder};
use pglzx_testkit::{check, oracle};
use rand::{Rng, rngs::SmallRng, seq::IndexedRandom};

/// The bytes of a value in one row of a TOAST table.
const TOAST_CHUNK: usize = 1996;
const ALL: usize = usize::MAX;

/// Checks a stream with pieces and room of random sizes, 0 included.
fn split_at_random(rng: &mut SmallRng, stream: &[u8], raw_len: usize) -> bool {
    let [piece, room] = [(); 2].map(|()| *[30, 300, 3000, 20_000, 20_000].choose(rng).unwrap());
    check::streaming(stream, raw_len, || {
        let mut size =
            |most| if rng.random() { data::length(rng, most) } else { rng.random_range(0..most) };
        (size(piece), size(room))
    })
}

/// A stream of PostgreSQL's, and its raw bytes.
fn compressed(rng: &mut SmallRng, kind: Kind, len: usize) -> (Vec<u8>, Vec<u8>) {
    let raw = [kind.generate(rng, len), vec![0; len / 4 + 20]].concat();
    (oracle::compress(&raw, &Strategy::ALWAYS).unwrap(), raw)
}

#[test]
fn postgresqls_streams_in_toast_chunks() {
    let rng = &mut data::rng(1);
    for kind in Kind::ALL {
        for len in [100, 8192, 40_000] {
            let (stream, raw) = compressed(rng, kind, len);
            for room in [1000, 4096, 8192, ALL] {
                assert!(check::streaming(&stream, raw.len(), || (TOAST_CHUNK, room)));
            }
            assert!(split_at_random(rng, &stream, raw.len()));
        }
    }
}

#[test]
fn single_bytes_in_and_out() {
    let rng = &mut data::rng(2);
    for _ in 0..4 {
        let Builder { stream, raw_len, .. } = stream::synthesise(rng, 5000);
        for sizes in [(1, 1), (1, 300), (2, 1), (ALL, 1)] {
            assert!(check::streaming(&stream, raw_len, || sizes));
        }
    }
}

#[test]
fn every_size_of_piece_and_of_room() {
    let rng = &mut data::rng(3);
    for _ in 0..6 {
        let Builder { stream, raw_len, .. } = stream::synthesise(rng, 700);
        for size in 1..=raw_len {
            assert!(check::streaming(&stream, raw_len, || (ALL, size)));
            assert!(size > stream.len() || check::streaming(&stream, raw_len, || (size, ALL)));
        }
    }
}

#[test]
fn every_cut_of_the_stream_and_every_raw_size() {
    let rng = &mut data::rng(4);
    for _ in 0..6 {
        let Builder { stream, raw_len, .. } = stream::synthesise(rng, 600);
        for cut in 0..stream.len() {
            assert!(!split_at_random(rng, &stream[..cut], raw_len));
        }
        for raw_len in 0..raw_len + 20 {
            split_at_random(rng, &stream, raw_len);
        }
    }
}

#[test]
fn every_short_stream_of_telling_bytes() {
    const BYTES: [u8; 5] = [0x00, 0x01, 0x02, 0x0f, 0xff];
    for len in 0..=5 {
        for code in 0..BYTES.len().pow(len) {
            let digit = |place| BYTES[code / BYTES.len().pow(place) % BYTES.len()];
            let stream: Vec<u8> = (0..len).map(digit).collect();
            for raw_len in [0, 1, 4, 19] {
                check::streaming(&stream, raw_len, || (1 + code % 2, 1 + code % 7));
            }
        }
    }
}

/// Index pages take a copy loop of their own, which mixes near matches with far ones.
#[test]
fn short_near_matches_among_far_ones_check_their_offsets() {
    let rng = &mut data::rng(15);
    let mut verdicts = [0; 2];
    for case in 0..600 {
        let (first, odd_one) = (rng.random_range(20..600), rng.random_range(0..90));
        let mut built = Builder::default();
        built.literals(&data::matchless(rng, first));
        for index in 0..100 {
            built.literals(&rng.random::<[u8; 3]>()[..index % 4]);
            let (reach, second) = (built.raw_len, built.raw_len - first);
            let offset = match index % 3 {
                _ if index == odd_one => [0, reach, reach + 1][case % 3],
                0 => *[rng.random_range(1..=reach), second + 1 + index % 20].choose(rng).unwrap(),
                _ => rng.random_range(1..=16),
            };
            built.tag(offset, rng.random_range(3..=12));
        }
        verdicts[usize::from(in_two_calls(&built, first))] += 1;
    }
    assert_eq!(verdicts, [400, 200]);
}

/// Gives `first` bytes of room to the first call of each decoder, and plenty to the second.
fn in_two_calls(built: &Builder, first: usize) -> bool {
    let mut rooms = [first, ALL].into_iter().cycle();
    check::streaming(&built.stream, built.raw_len, || (ALL, rooms.next().unwrap()))
}

#[test]
fn an_offset_reaches_the_first_byte_of_an_earlier_call_and_no_further() {
    let noise = data::matchless(&mut data::rng(5), 4200);
    for first in [1, 8, 100, 2000, 4000, 4094] {
        for before in [0, 1, 7, 8, 16, 40, 94, 95].map(|more| first + more) {
            for offset in [0, before, before + 1].map(|offset| offset.min(4095)) {
                for (len, after) in [(3, 0), (3, 200), (40, 200), (273, 30), (273, 200)] {
                    let mut built = Builder::default();
                    built.literals(&noise[..before]).tag(offset, len).literals(&noise[..after]);
                    let valid = in_two_calls(&built, first);
                    assert_eq!(valid, (1..=before).contains(&offset), "{offset} after {before}");
                }
            }
        }
    }
}

#[test]
fn matches_whose_source_spans_two_calls() {
    let noise = data::matchless(&mut data::rng(6), 500);
    for (len, tags) in [(3, 1), (17, 1), (32, 1), (33, 1), (97, 1), (273, 1), (273, 5)] {
        for second in [0, 3, 24, 100] {
            for offset in second.max(1)..second + len + 3 {
                let mut built = Builder::default();
                built.literals(&noise[..400 + second]);
                (0..tags).for_each(|_| _ = built.tag(offset, len));
                built.literals(&noise[..100]);
                assert!(in_two_calls(&built, 400));
            }
        }
    }
}

#[test]
fn the_furthest_offset_survives_any_length_of_call() {
    let mut built = Builder::default();
    built.literals(&data::matchless(&mut data::rng(7), 4095));
    (0..500).for_each(|index| _ = built.tag(4095, 3 + index % 40).literals(&[index as u8]));
    for room in [3, 64, 128, 129, 130, 131, 2047, 2112, 2113, 4094, 4095, 4096, 4224, 4225] {
        assert!(check::streaming(&built.stream, built.raw_len, || (ALL, room)));
    }
}

#[test]
fn synthesised_streams() {
    let rng = &mut data::rng(8);
    for _ in 0..600 {
        let least = data::length(rng, 30_000);
        let Builder { stream, raw_len, .. } = stream::synthesise(rng, least);
        assert!(split_at_random(rng, &stream, raw_len));
        let other = rng.random_range(0..raw_len + 300);
        split_at_random(rng, &stream, other);
    }
}

#[test]
fn damaged_streams() {
    let rng = &mut data::rng(9);
    let mut verdicts = [0; 2];
    for case in 0..250 {
        let (len, kind) = (50 + data::length(rng, 12_000), *Kind::ALL.choose(rng).unwrap());
        let (sound, raw_len) = if case % 2 == 0 {
            let (stream, raw) = compressed(rng, kind, len);
            (stream, raw.len())
        } else {
            let built = stream::synthesise(rng, len);
            (built.stream, built.raw_len)
        };
        for damage in [1, 1, 1, 1, 2, 8] {
            let mut stream = sound.clone();
            (0..damage).for_each(|_| stream::mutate(rng, &mut stream));
            verdicts[usize::from(split_at_random(rng, &stream, raw_len))] += 1;
        }
    }
    assert!(verdicts.iter().all(|&count| count > 100), "one-sided: {verdicts:?}");
}

#[test]
fn input_after_the_raw_size_ends_a_loop_that_has_no_room_left() {
    let (stream, raw) = ([0x00, b'a', b'b', b'c'], &mut [0; 2]);
    let mut whole = Decompressor::new().stream(2);
    assert_eq!(whole.decode(&stream, raw), Ok(Progress { read: 3, written: 2 }));
    let trailing = DecompressError::TrailingBytes { stream_pos: 3 };
    assert_eq!((whole.finish(), whole.decode(b"c", &mut [])), (Err(trailing), Err(trailing)));

    let mut partial = Decompressor::new().partial(true).stream(2);
    assert_eq!(partial.decode(&stream, raw), Ok(Progress { read: 4, written: 2 }));
    assert_eq!(partial.decode(b"de", &mut []), Ok(Progress { read: 2, written: 0 }));
    assert_eq!((partial.finish(), &*raw), (Ok(2), b"ab"));
}

/// As a C caller would: the state is copied to other memory between calls, and the old is spoiled.
#[test]
fn a_copy_of_its_bytes_carries_on() {
    let rng = &mut data::rng(10);
    let (stream, raw) = compressed(rng, Kind::Json, 30_000);
    let size = size_of::<StreamDecoder>();
    let mut homes = Side::BOTH.map(|side| Guarded::filled(size, 0xff, side));
    // SAFETY: the buffers are never read as bytes.
    let [mut here, mut there] = homes
        .each_mut()
        .map(|home| unsafe { home.as_uninit() }.as_mut_ptr().cast::<StreamDecoder>());
    // SAFETY: each buffer has a decoder's size, and so its alignment at either end of a page.
    unsafe { here.write(Decompressor::new().stream(raw.len())) };

    let (mut rest, mut found, mut output) = (&stream[..], Vec::<u8>::new(), [0; 700]);
    while !rest.is_empty() {
        // SAFETY: `here` holds the decoder, and `there` has room for it.
        let progress = unsafe {
            here.copy_to_nonoverlapping(there, 1);
            here.write_bytes(0xff, 1);
            (here, there) = (there, here);
            (*here).decode(&rest[..rest.len().min(201)], &mut output).unwrap()
        };
        found.extend(&output[..progress.written]);
        rest = &rest[progress.read..];
    }
    assert!(found == raw);
}

/// A caller that passes other bytes than those left unread gets other output, and nothing worse.
#[test]
fn input_that_changes_between_calls_stays_in_bounds() {
    let rng = &mut data::rng(11);
    let mut total = 0;
    for _ in 0..3000 {
        let mut decoder = Decompressor::new().stream(6000);
        let Builder { stream, .. } = stream::synthesise(rng, 1000);
        let mut at = 0;
        for _ in 0..30 {
            let end = stream.len().min(at + data::length(rng, 100));
            let input = Guarded::copy(&stream[at..end], Side::Back);
            let mut output = Guarded::filled(data::length(rng, 200), 0, Side::Back);
            let Ok(Progress { read, written }) = decoder.decode(&input, &mut output) else { break };
            assert!(read <= input.len() && written <= output.len());
            (at, total) = ((at + read + rng.random_range(0..2)) % stream.len(), total + written);
        }
    }
    assert!(total > 50_000, "only {total} bytes were decoded");
}

#[cfg(feature = "std")]
mod reader {
    use super::*;
    use pglzx::Reader;
    use std::io::{self, BufReader, ErrorKind, Read};

    #[test]
    fn gives_the_one_shot_decoders_bytes_and_verdict() {
        let rng = &mut data::rng(12);
        let mut verdicts = [0; 2];
        for case in 0..600 {
            let least = data::length(rng, 20_000);
            let Builder { mut stream, raw_len, .. } = stream::synthesise(rng, least);
            (0..case % 3).for_each(|_| stream::mutate(rng, &mut stream));
            let settings = Decompressor::new().partial(rng.random());
            let mut expected = vec![0; raw_len];
            let verdict = settings.decompress_into(&stream, &mut expected);

            let source = BufReader::with_capacity(1 + data::length(rng, 5000), &stream[..]);
            let mut reader = Reader::with_decoder(source, settings.stream(raw_len));
            let mut found = Vec::new();
            assert_eq!(reader.read(&mut []).unwrap(), 0);
            let cause = |error: io::Error| {
                assert_eq!(error.kind(), ErrorKind::InvalidData);
                error.downcast::<DecompressError>().unwrap()
            };
            assert_eq!(reader.read_to_end(&mut found).map_err(cause), verdict);
            assert_eq!(reader.read(&mut [0]).map_err(cause), verdict.map(|_| 0));
            assert!(found == expected[..check::decodable(&stream).min(raw_len)]);
            verdicts[usize::from(verdict.is_ok())] += 1;
        }
        assert!(verdicts.iter().all(|&count| count > 100), "one-sided: {verdicts:?}");
    }

    /// Fails every other read.
    struct Stalling<'a>(&'a [u8], bool);

    impl Read for Stalling<'_> {
        fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
            self.1 = !self.1;
            if self.1 { Err(ErrorKind::WouldBlock.into()) } else { self.0.read(buf) }
        }
    }

    #[test]
    fn goes_on_after_an_error_of_its_source() {
        let (stream, raw) = compressed(&mut data::rng(13), Kind::Text, 9000);
        let source = BufReader::with_capacity(37, Stalling(&stream, false));
        let (mut reader, mut found, mut stalls) = (Reader::new(source, raw.len()), Vec::new(), 0);
        while let Err(error) = reader.read_to_end(&mut found) {
            assert_eq!(error.kind(), ErrorKind::WouldBlock);
            stalls += 1;
        }
        assert!(found == raw && stalls > stream.len() / 37);
    }

    #[test]
    fn a_prefix_leaves_the_rest_of_the_source_alone() {
        let (stream, raw) = compressed(&mut data::rng(14), Kind::Text, 9000);
        let source = BufReader::with_capacity(200, &stream[..]);
        let decoder = Decompressor::new().partial(true).stream(100);
        let (mut reader, mut found) = (Reader::with_decoder(source, decoder), Vec::new());
        reader.read_to_end(&mut found).unwrap();
        assert_eq!(found, raw[..100]);
        assert_eq!(reader.into_inner().into_inner().len(), stream.len() - 200);
    }
}
