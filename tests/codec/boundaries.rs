//! Inputs that sit on each limit of the format and of the match finders.

use crate::matches;
use pglzx::{Level, Strategy};
use pglzx_testkit::check;
use pglzx_testkit::data::{self, Kind};
use rand::Rng;

const ALWAYS: &Strategy = &Strategy::ALWAYS;

#[test]
fn offsets_end_at_4094_for_stock_and_4095_for_the_format() {
    let word = data::matchless(&mut data::rng(1), 40);
    for offset in 4090..=4100 {
        for lead in [0, 1, 700] {
            let src = [vec![0; lead], word.clone(), vec![0; offset - 40], word.clone()].concat();
            check::every_level(&src, ALWAYS);
            for (level, furthest) in [(Level::Stock, 4094), (Level::Max, 4095)] {
                let found = matches(&check::compress(&src, level, ALWAYS).unwrap());
                let reached =
                    found.iter().any(|&(at, back, len)| back == offset && at + len == src.len());
                assert_eq!(reached, offset <= furthest, "{level}, offset {offset}");
            }
        }
    }
}

#[test]
fn periods_around_the_window() {
    let rng = &mut data::rng(2);
    for period in [2047, 2048, 2049, 4093, 4094, 4095, 4096, 4097, 8192] {
        check::every_level(&data::periodic(rng, period, 2 * period + 900), ALWAYS);
    }
}

#[test]
fn every_match_length() {
    let noise = data::matchless(&mut data::rng(3), 700);
    for len in (2..=280).chain(544..=550) {
        // The zeros make even a short match worth keeping.
        let src = [&[0; 150], &noise[..len + 5], &noise[..len], &[0], &noise[600..640]].concat();
        check::every_level(&src, ALWAYS);
        if len >= 4 {
            let found = matches(&check::compress(&src, Level::Stock, ALWAYS).unwrap());
            assert!(found.contains(&(155 + len, len + 5, len.min(273))), "{len}: {found:?}");
        }
    }
}

#[test]
fn lengths_around_each_table_and_block_size() {
    let rng = &mut data::rng(4);
    for size in [64, 128, 256, 512, 1024, 2048, 4096, 8192, 16_384] {
        let whole = Kind::Json.generate(rng, size + 4);
        // Which candidates share a bucket shows in the bytes when the search is short.
        let letters = data::alphabet(rng, 6, size + 4);
        for len in size - 2..=size + 4 {
            check::every_level(&whole[..len], ALWAYS);
            check::stock(&letters[..len], &Strategy { match_size_drop: 100, ..*ALWAYS });
            check::stock(&letters[..len], ALWAYS);
        }
    }
}

#[test]
fn matches_in_the_last_bytes() {
    let noise = data::matchless(&mut data::rng(5), 100);
    for len in 1..=36 {
        for after in 0..=5 {
            let src = [&[0; 60], &noise[..50], &noise[..len], &noise[90..90 + after]].concat();
            check::every_level(&src, ALWAYS);
        }
    }
}

#[test]
fn the_last_three_positions_hash_one_byte() {
    // The bucket of `0 0 0 x` is that of `x` alone, so some of these tails do find a match.
    let rng = &mut data::rng(6);
    let mut short_tails = 0;
    for _ in 0..3000 {
        let len = rng.random_range(5..40);
        let letters = [[0, 0, 1, 4], [0, 0xff, 0x80, 0xfc]][rng.random_range(0..2)];
        let mut src = vec![9; [20, 1100][rng.random_range(0..2)]];
        src.extend((0..len).map(|_| letters[rng.random_range(0..4)]));
        check::stock(&src, ALWAYS);
        let found = matches(&check::compress(&src, Level::Stock, ALWAYS).unwrap());
        short_tails += found.iter().filter(|found| found.0 + 3 == src.len()).count();
    }
    assert!(short_tails > 10, "only {short_tails} matches start three bytes from the end");
}

#[test]
fn positions_that_wrap_around_15_and_16_bits() {
    let rng = &mut data::rng(7);
    for wrap in [1 << 15, 1 << 16] {
        let src = Kind::Mixed.generate(rng, wrap + 5000);
        check::every_level(&src, ALWAYS);
        for len in [wrap - 1, wrap, wrap + 1, wrap + 4] {
            check::stock(&src[..len], ALWAYS);
            for &level in Level::ALL {
                check::round_trip(&src[..len], level, ALWAYS).unwrap();
            }
        }
    }
}

#[test]
fn a_stale_table_entry_is_not_taken_for_a_near_one() {
    let text = Kind::Text.generate(&mut data::rng(8), 600);
    for wrap in [1 << 15, 1 << 16, 1 << 17] {
        for distance in [wrap - 1, wrap, wrap + 1, wrap + 300, wrap + 4094] {
            // Zeros touch one bucket, so the text's entries are still there when it comes again.
            let src = [&text[..], &vec![0; distance - 600], &text, &text[100..]].concat();
            check::stock(&src, ALWAYS);
            for &level in Level::ALL {
                check::round_trip(&src, level, ALWAYS).unwrap();
            }
        }
    }
}

#[test]
fn long_stretches_of_literals() {
    let rng = &mut data::rng(9);
    for len in [1000, 4096, 33_000, 70_000] {
        let text = Kind::Text.generate(rng, 2000);
        let src = [&vec![0; len / 2], &text[..], &data::random(rng, len), &text].concat();
        check::every_level(&src, ALWAYS);
    }
}

#[test]
fn several_megabytes() {
    let src = Kind::Mixed.generate(&mut data::rng(10), (5 << 19) + 77);
    check::stock(&src, &Strategy::DEFAULT);
    for &level in Level::ALL {
        check::round_trip(&src, level, ALWAYS).unwrap();
    }
}
