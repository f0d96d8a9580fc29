//! Level `stock` writes PostgreSQL's bytes on the input that its legs and shortcuts are made for.

use pglzx::{Level, Strategy};
use pglzx_testkit::check;
use pglzx_testkit::data::{self, shapes::SHAPES};
use rand::{Rng, rngs::SmallRng, seq::IndexedRandom};

/// Checks `src` on every backend, under a search that is as often a usual one as not.
fn check(rng: &mut SmallRng, src: &[u8]) {
    let Strategy { match_size_good, match_size_drop, .. } = data::strategy(rng, src.len());
    let strategy = Strategy { match_size_good, match_size_drop, ..Strategy::ALWAYS };
    check::stock(src, &strategy);
    _ = check::backends(src, Level::Stock, &strategy);
}

#[test]
fn every_shape() {
    let rng = &mut data::rng(1);
    for shape in SHAPES {
        for len in [rng.random_range(500..700), 4096 + rng.random_range(0..64), 13_000] {
            let src = shape.generate(rng, len);
            check::stock(&src, &Strategy::DEFAULT);
            check(rng, &src);
        }
    }
}

/// Long chains on which a few candidates are better than the rest, at every depth and length.
#[test]
fn rows_that_differ_in_a_few_bytes() {
    let rng = &mut data::rng(2);
    for _ in 0..300 {
        let (width, values) = (rng.random_range(5..70), rng.random_range(2..=255));
        let row: Vec<u8> = (0..width).map(|_| *[0, 0, 0, 1, 7, 200].choose(rng).unwrap()).collect();
        let fields: Vec<usize> = (0..3).map(|_| rng.random_range(0..width)).collect();
        let mut src = row.repeat(rng.random_range(600..9000) / width);
        for row in src.chunks_mut(width) {
            fields.iter().for_each(|&field| row[field] = rng.random_range(0..values));
        }
        // A page often ends in zeros, whose chain is searched from within the last block.
        src.resize(src.len() + rng.random_range(0..12), 0);
        check(rng, &src);
    }
}

/// Matches of four bytes are the most that a stretch can have.
#[test]
fn a_full_list_of_matches() {
    let rng = &mut data::rng(3);
    for values in [20, 60, 120, 250] {
        for lead in 0..4 {
            let mut src = data::matchless(rng, lead);
            src.extend((0..3200).flat_map(|_| [rng.random_range(1..values), 0, 0, 0]));
            check(rng, &src);
        }
    }
}

/// Where every position has a match of exactly four bytes, a leg that starts out of step stays so.
#[test]
fn legs_that_the_parse_never_meets() {
    let (rng, mut src) = (&mut data::rng(4), vec![0; 20_000]);
    for _ in 0..30 {
        let text: Vec<u8> = (0..600).map(|_| rng.random_range(1..=255)).collect();
        src.extend(text.windows(4).flat_map(|key| [key, &[0]].concat()));
        src.extend(text);
    }
    check::stock(&src, &Strategy::ALWAYS);
}
