//! The decoder on streams that PostgreSQL wrote, that nobody wrote, and that are damaged.

use crate::hex;
use pglzx::{DecompressError, Item, ItemKind, Strategy};
use pglzx_testkit::data::{self, Kind};
use pglzx_testkit::stream::{self, Builder};
use pglzx_testkit::{check, oracle};
use rand::{Rng, seq::IndexedRandom};

#[test]
fn postgresqls_streams() {
    let rng = &mut data::rng(1);
    for kind in Kind::ALL {
        for len in [100, 1000, 8192, 70_000] {
            let src = [kind.generate(rng, len), vec![0; len / 4]].concat();
            let stream = oracle::compress(&src, &Strategy::ALWAYS).unwrap();
            assert!(check::decoder(&stream, src.len()));
        }
    }
}

#[test]
fn every_near_offset_with_every_length() {
    let noise = data::matchless(&mut data::rng(2), 200);
    for offset in 1..=66 {
        for len in (3..=70).chain([95, 96, 97, 128, 129, 255, 256, 257, 272, 273]) {
            // Once far from both ends, where a fast loop runs, and once as the last item.
            let mut built = Builder::default();
            built.literals(&noise[..offset + len % 8]).tag(offset, len).literals(&noise);
            built.tag(200, 273).literals(&noise[..offset]).tag(offset, len);
            assert!(check::decoder(&built.stream, built.raw_len));
        }
    }
}

/// The decoder joins such tags into one copy.
#[test]
fn matches_that_go_on_over_several_tags() {
    let rng = &mut data::rng(20);
    let noise = data::matchless(rng, 4095);
    for offset in (1..=70).chain([191, 192, 193, 272, 273, 274, 383, 384, 385, 416, 417, 4095]) {
        for last in [3, 17, 174, 175, 176, 273] {
            let mut built = Builder::default();
            built.literals(&noise[..(offset + rng.random_range(0..32)).min(4095)]);
            for _ in 0..*[1, 1, 2, 9, 30].choose(rng).unwrap() {
                built.tag(offset, 273);
            }
            built.tag(offset, last);
            let end = built.raw_len;
            assert!(check::decoder(&built.stream, end));
            assert!(!check::decoder(&built.stream, end - last));
            check::decoder(&built.stream, rng.random_range(0..end));
            built.tag(offset % 7 + 1, 273).literals(&noise[..100]);
            assert!(check::decoder(&built.stream, built.raw_len));
        }
    }
}

#[test]
fn chains_of_tags_with_one_offset() {
    let rng = &mut data::rng(9);
    let noise = data::matchless(rng, 4200);
    for offset in (1..=420).chain([767, 768, 769, 4095]) {
        let mut built = Builder::default();
        built.literals(&noise[..offset + rng.random_range(0..32)]);
        // The longest chains outlast any buffer of parsed items.
        for _ in 0..if offset % 140 == 1 { 3000 } else { rng.random_range(1..12) } {
            built.tag(offset, 273);
        }
        built.tag(offset, rng.random_range(3..=273)).literals(&noise[..data::length(rng, 100)]);
        let Builder { stream, raw_len, .. } = built;
        assert!(check::decoder(&stream, raw_len));
        check::decoder(&stream, raw_len - rng.random_range(1..=raw_len.min(700)));
        check::decoder(&stream[..stream.len() - 1], raw_len);
        check::decoder_leaves_no_stale_bytes(&stream, raw_len + 100);
    }
}

/// The longest run, match and offset of data that makes the decoder choose each of its copy loops.
const TEXTURES: [[usize; 3]; 7] = [
    [3, 12, 16],
    [6, 17, 22],
    [3, 17, 4095],
    [2, 22, 300],
    [40, 22, 4095],
    [3, 90, 200],
    [1, 273, 9],
];

/// Adds sequences of that texture, and now and then one that is out of character.
fn add_sequences(rng: &mut impl Rng, built: &mut Builder, count: usize, texture: [usize; 3]) {
    for _ in 0..count {
        let [run, len, offset] = if rng.random_ratio(1, 30) { [100, 273, 4095] } else { texture };
        let run = rng.random_range(usize::from(built.raw_len == 0)..=run);
        built.literals(&(0..run).map(|_| rng.random()).collect::<Vec<u8>>());
        built.tag(rng.random_range(1..=offset.min(built.raw_len)), rng.random_range(3..=len));
    }
}

#[test]
fn changes_from_one_copy_loop_to_another() {
    let rng = &mut data::rng(21);
    for _ in 0..300 {
        let mut built = Builder::default();
        for _ in 0..rng.random_range(1..5) {
            let (count, texture) = (data::length(rng, 900), *TEXTURES.choose(rng).unwrap());
            add_sequences(rng, &mut built, count, texture);
        }
        let Builder { stream, raw_len, .. } = built;
        assert!(check::decoder(&stream, raw_len));
        check::decoder(&stream, rng.random_range(0..=raw_len));
        check::decoder_leaves_no_stale_bytes(&stream, raw_len + rng.random_range(0..200));
    }
}

#[test]
fn each_copy_loop_meets_the_end_of_the_output_at_every_byte() {
    let rng = &mut data::rng(22);
    for texture in TEXTURES {
        let mut built = Builder::default();
        add_sequences(rng, &mut built, 60, texture);
        for raw_len in built.raw_len.saturating_sub(300)..built.raw_len + 150 {
            check::decoder(&built.stream, raw_len);
            check::decoder_leaves_no_stale_bytes(&built.stream, raw_len);
        }
    }
}

#[test]
fn each_copy_loop_checks_its_offsets() {
    let rng = &mut data::rng(23);
    for texture in TEXTURES {
        for (before, after) in (1..40).flat_map(|before| [(before, 1), (before, 40)]) {
            let mut start = Builder::default();
            add_sequences(rng, &mut start, before, texture);
            start.literals(&b"abc"[..before % 4]);
            let reach = start.raw_len;
            for offset in [0, reach, reach + 1].map(|offset| offset.min(4095)) {
                let mut built = start.clone();
                built.tag(offset, 4);
                add_sequences(rng, &mut built, after, texture);
                let valid = check::decoder(&built.stream, built.raw_len);
                assert_eq!(valid, (1..=reach).contains(&offset), "{offset} after {reach}");
            }
        }
    }
}

#[test]
fn an_offset_reaches_the_first_byte_and_no_further() {
    let noise = data::matchless(&mut data::rng(3), 4100);
    for before in (0..70).chain([255, 256, 257, 1000]).chain(4085..4100) {
        for offset in [0, before, before + 1].map(|offset| offset.min(4095)) {
            for after in [0, 3000] {
                let mut built = Builder::default();
                built.literals(&noise[..before]).tag(offset, 20).literals(&noise[..after]);
                let valid = check::decoder(&built.stream, built.raw_len);
                assert_eq!(valid, (1..=before).contains(&offset), "{offset} after {before}");
            }
        }
    }
}

#[test]
fn every_control_byte_with_the_longest_items() {
    let noise = data::matchless(&mut data::rng(4), 64);
    for control in 0..=255 {
        for (offset, len) in [(1, 273), (64, 273), (5, 17)] {
            let mut built = Builder::default();
            built.literals(&noise);
            for bit in (0..8).cycle().take(32) {
                match control >> bit & 1 {
                    0 => built.literals(&noise[bit..=bit]),
                    _ => built.tag(offset, len),
                };
            }
            assert!(check::decoder(&built.stream, built.raw_len));
            check::decoder(&built.stream, built.raw_len / 2);
        }
    }
}

#[test]
fn every_cut_of_the_stream_and_of_the_output() {
    let rng = &mut data::rng(5);
    for _ in 0..8 {
        let Builder { stream, raw_len, .. } = stream::synthesise(rng, 900);
        for cut in 0..stream.len() {
            assert!(!check::decoder(&stream[..cut], raw_len));
        }
        for raw_len in 0..raw_len + 40 {
            check::decoder(&stream, raw_len);
        }
    }
}

#[test]
fn synthesised_streams() {
    let rng = &mut data::rng(6);
    for _ in 0..1500 {
        let least = data::length(rng, 30_000);
        let Builder { stream, raw_len, .. } = stream::synthesise(rng, least);
        assert!(check::decoder(&stream, raw_len));
        check::decoder(&stream, rng.random_range(0..raw_len + 300));
    }
}

#[test]
fn damaged_streams() {
    let rng = &mut data::rng(7);
    let mut verdicts = [0; 2];
    for case in 0..500 {
        let len = 50 + data::length(rng, 12_000);
        let src = Kind::ALL.choose(rng).unwrap().generate(rng, len);
        let (sound, raw_len) = match oracle::compress(&src, &Strategy::ALWAYS) {
            Some(stream) if case % 2 == 0 => (stream, len),
            _ => {
                let built = stream::synthesise(rng, len);
                (built.stream, built.raw_len)
            }
        };
        for damage in [1, 1, 1, 1, 1, 2, 3, 8] {
            let mut stream = sound.clone();
            (0..damage).for_each(|_| stream::mutate(rng, &mut stream));
            verdicts[usize::from(check::decoder(&stream, raw_len))] += 1;
            check::decoder_leaves_no_stale_bytes(&stream, raw_len + case % 3 * 200);
        }
    }
    assert!(verdicts.iter().all(|&count| count > 300), "one-sided: {verdicts:?}");
}

#[test]
fn errors_name_the_cause_and_the_place() {
    use DecompressError::*;
    let bad_offset = |offset| BadOffset { stream_pos: 3, raw_pos: 2, offset };
    let table = [
        ("04 61 62 0f 01", 50, TruncatedTag { stream_pos: 3 }, "cut short at stream byte 3"),
        ("04 61 62 00 00", 5, bad_offset(0), "bad offset 0 at stream byte 3"),
        ("04 61 62 10 03", 5, bad_offset(259), "bad offset 259 at stream byte 3"),
        ("04 61 62 00 01", 9, TooShort { decoded: 5, expected: 9 }, "after 5 of 9 bytes"),
        ("04 61 62 00 01 63", 5, TrailingBytes { stream_pos: 5 }, "at stream byte 5"),
    ];
    for (text, raw_len, error, message) in table {
        assert_eq!(pglzx::decompress(&hex(text), raw_len), Err(error));
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn items_spell_the_stream() {
    let rng = &mut data::rng(8);
    for len in 0..300 {
        let built = stream::synthesise(rng, len * 20);
        let mut again = Builder::default();
        for item in pglzx::items(&built.stream) {
            let Item { stream_pos, raw_pos, kind } = item.unwrap();
            assert_eq!(raw_pos, again.raw_len);
            let size = match kind {
                ItemKind::Literal(byte) => (again.literals(&[byte]), 1).1,
                ItemKind::Match { offset, len } => (again.tag(offset, len), 2 + len / 18).1.min(3),
            };
            assert_eq!(stream_pos + size, again.stream.len());
        }
        assert_eq!(again.stream, built.stream);
    }
}

#[test]
fn items_end_after_the_first_error() {
    let items: Vec<_> = pglzx::items(&hex("02 61 00 02 62 63")).collect();
    let literal = Item { stream_pos: 1, raw_pos: 0, kind: ItemKind::Literal(b'a') };
    let error = DecompressError::BadOffset { stream_pos: 2, raw_pos: 1, offset: 2 };
    assert_eq!(items, [Ok(literal), Err(error)]);
}

#[test]
fn maximum_raw_size_bounds_the_densest_stream() {
    let mut densest = Builder::default();
    densest.literals(b"a");
    (0..100).for_each(|_| _ = densest.tag(1, 273));
    let sizes = pglzx::items(&densest.stream).map(Result::unwrap).skip(2);
    for Item { stream_pos, raw_pos, .. } in sizes {
        let bound = pglzx::maximum_raw_size(stream_pos);
        assert!((raw_pos..raw_pos + 273).contains(&bound), "{bound} for {stream_pos} bytes");
    }
    assert_eq!(pglzx::maximum_raw_size(usize::MAX), usize::MAX);
}
