//! Every level and backend over seeded lengths, alphabets, periods and strategies.

use pglzx::{Level, Strategy};
use pglzx_testkit::data::{self, Kind};
use pglzx_testkit::{check, oracle};
use rand::{Rng, seq::IndexedRandom};

#[test]
fn every_short_length() {
    let rng = &mut data::rng(1);
    for len in 0..=300 {
        for kind in [Kind::Runs, Kind::TwoLetters, Kind::Mixed] {
            check::every_level(&kind.generate(rng, len), &Strategy::ALWAYS);
        }
    }
}

#[test]
fn every_short_string_of_two_letters() {
    for bits in 1..1u32 << 11 {
        let src: Vec<u8> =
            (0..bits.ilog2()).map(|i| [b'a', 0xe9][bits as usize >> i & 1]).collect();
        check::every_level(&src, &Strategy::ALWAYS);
    }
}

#[test]
fn every_kind_of_data() {
    let rng = &mut data::rng(2);
    for kind in Kind::ALL {
        check::every_level(&kind.generate(rng, 8192), &Strategy::DEFAULT);
        for _ in 0..3 {
            let len = rng.random_range(0..12_000);
            check::every_level(&kind.generate(rng, len), &Strategy::ALWAYS);
        }
    }
}

#[test]
fn alphabets() {
    let rng = &mut data::rng(3);
    for letters in (1..=20).chain([32, 64, 128, 256]) {
        let len = rng.random_range(500..6000);
        check::every_level(&data::alphabet(rng, letters, len), &Strategy::ALWAYS);
    }
}

#[test]
fn periods_with_and_without_a_flaw() {
    let rng = &mut data::rng(4);
    for period in 1..=300 {
        let len = 2 * period + rng.random_range(40..700);
        let mut src = data::periodic(rng, period, len);
        check::every_level(&src, &Strategy::ALWAYS);
        src[rng.random_range(0..len)] ^= 0x80;
        for &level in Level::ALL {
            _ = check::round_trip(&src, level, &Strategy::ALWAYS);
        }
        check::stock(&src, &Strategy::ALWAYS);
    }
}

#[test]
fn arbitrary_strategies() {
    let rng = &mut data::rng(5);
    let mut accepted = 0;
    for case in 0..2400 {
        let len = 20 + data::length(rng, 10_000);
        let src = Kind::ALL.choose(rng).unwrap().generate(rng, len);
        let (level, strategy) = (Level::ALL[case % Level::ALL.len()], data::strategy(rng, len));
        accepted += usize::from(check::compressor(&src, level, &strategy).is_ok());
    }
    assert!((400..2000).contains(&accepted), "{accepted} accepted: the cases are one-sided");
}

#[test]
fn stock_follows_postgresql_through_mixed_data() {
    let rng = &mut data::rng(6);
    for _ in 0..500 {
        let len = rng.random_range(0..14_000);
        let Strategy { match_size_good, match_size_drop, .. } = data::strategy(rng, len);
        let strategy = Strategy { match_size_good, match_size_drop, ..Strategy::ALWAYS };
        check::stock(&Kind::Mixed.generate(rng, len), &strategy);
    }
}

#[test]
fn every_slice_of_every_level() {
    let rng = &mut data::rng(7);
    // Literals and then a long tag are the worst case for the bound.
    let worst = (1..=17).map(|len| [data::matchless(rng, len), vec![0; 300]].concat()).collect();
    let usual = [Kind::Json, Kind::Mixed].map(|kind| kind.generate(rng, 1200)).to_vec();
    for src in [worst, usual].concat() {
        for &level in Level::ALL {
            let stream = check::round_trip(&src, level, &Strategy::ALWAYS).unwrap();
            (0..=src.len()).for_each(|len| check::slice(&src, &stream, len));
        }
    }
}

#[test]
fn balanced_is_no_larger_than_stock_on_pages() {
    let mut larger = Vec::new();
    for kind in Kind::ALL {
        let rng = &mut data::rng(8);
        let (mut stock, mut balanced) = (0, 0);
        for len in [8192; 12].into_iter().chain([500, 2000, 3000, 40_000]) {
            let src = kind.generate(rng, len);
            stock += oracle::compress(&src, &Strategy::DEFAULT).map_or(len, |stream| stream.len());
            balanced += pglzx::compress(&src, Level::Balanced).map_or(len, |stream| stream.len());
        }
        // Pages are the kinds most like real data. The others come out near a tie.
        let is_page = matches!(kind, Kind::Heap | Kind::Btree);
        if balanced > stock + if is_page { 0 } else { stock / 100 } {
            larger.push(format!("{}: {balanced} against {stock}", kind.name()));
        }
    }
    assert!(larger.is_empty(), "{larger:#?}");
}

#[test]
fn fast_compresses_index_pages_of_random_keys() {
    let rng = &mut data::rng(9);
    for _ in 0..10 {
        // A header, line pointers, then tuples of a heap address, a size and a rising `bigint`.
        let pointer = |row: u32| (16 << 17 | 1 << 15 | (8160 - 16 * row)).to_le_bytes();
        let mut page = vec![0; 24];
        page.extend((0..407).flat_map(pointer));
        let mut key = 1u64 << 29;
        for _ in 0..407 {
            key += rng.random_range(0..100_000);
            page.extend([0, 0, rng.random_range(0..167), 0, rng.random_range(1..121), 0, 16, 0]);
            page.extend(key.to_le_bytes());
        }
        let stock = oracle::compress(&page, &Strategy::DEFAULT).expect("PostgreSQL compresses it");
        let fast = check::compress(&page, Level::Fast, &Strategy::DEFAULT).expect("so must fast");
        assert!(fast.len() <= stock.len(), "{} against {}", fast.len(), stock.len());
    }
}

#[test]
fn fast_does_not_skip_what_follows_a_pages_line_pointers() {
    let pointers = data::matchless(&mut data::rng(10), 408 * 4);
    let page = [vec![0; 24], pointers, vec![0; 6500]].concat();
    let stream = check::compress(&page, Level::Fast, &Strategy::DEFAULT).unwrap();
    assert!(stream.len() < 408 * 4 * 9 / 8 + 100, "{}", stream.len());
}
