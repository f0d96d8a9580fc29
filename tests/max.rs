//! Level `max` against a parser that tries every offset and every length.

use pglzx::{CompressError, Compressor, Level, Strategy};
use pglzx_testkit::check;
use pglzx_testkit::data::{self, Kind};
use rand::Rng;
use std::mem::MaybeUninit;

/// The longest input for which the level is exact.
const SEGMENT: usize = 7 << 19;

/// The longest match at each position.
fn longest_matches(src: &[u8]) -> Vec<usize> {
    // How far each offset is known to match, which spares comparing those bytes again.
    let mut ends = [0; 4096];
    let mut winner = 1;
    let longest_at = |at: usize| {
        let (cap, mut longest) = (src.len().min(at + 273), at);
        for offset in [winner].into_iter().chain(1..4096).take_while(|&offset| offset <= at) {
            let end = &mut ends[offset];
            *end = at.max(*end);
            while *end < cap && src[*end] == src[*end - offset] {
                *end += 1;
            }
            if *end > longest {
                (longest, winner) = (*end, offset);
            }
            if longest == cap {
                break;
            }
        }
        longest - at
    };
    (0..src.len()).map(longest_at).collect()
}

/// For each position, the fewest bits of a stream whose first match starts there.
fn bits_by_first_match(src: &[u8]) -> Vec<Option<usize>> {
    let longest = longest_matches(src);
    let least = |bits: &[usize]| bits.iter().copied().min();
    // The fewest bits from each position to the end, and the least of each sixteen of those.
    let mut rest = vec![0; src.len() + 16];
    let mut sixteens = rest.clone();
    let mut totals = vec![None; src.len()];
    for at in (0..src.len()).rev() {
        let ends = |from: usize, to: usize| at + from..at + longest[at].min(to).max(from - 1) + 1;
        let short = rest.get(ends(3, 17)).and_then(least);
        let long = match ends(18, 273) {
            ends if ends.len() == 256 => ends.step_by(16).map(|end| sixteens[end]).min(),
            ends => rest.get(ends).and_then(least),
        };
        let tag = [short.map(|bits| bits + 17), long.map(|bits| bits + 25)];
        let tag = tag.into_iter().flatten().min();
        rest[at] = tag.unwrap_or(usize::MAX).min(rest[at + 1] + 9);
        sixteens[at] = least(&rest[at..at + 16]).unwrap();
        totals[at] = tag.map(|bits| 9 * at + bits);
    }
    totals
}

/// The size of the smallest stream that `strategy` accepts, given [`bits_by_first_match`].
fn smallest(totals: &[Option<usize>], strategy: &Strategy) -> Option<usize> {
    let in_time = |&(at, _): &(usize, _)| {
        ((at + at.div_ceil(8)) as i64) < i64::from(strategy.first_success_by)
    };
    let bits = totals.iter().enumerate().take_while(in_time).filter_map(|(_, bits)| *bits).min()?;
    let sizes = i64::from(strategy.min_input_size)..=i64::from(strategy.max_input_size);
    let admitted = strategy.match_size_good > 0 && sizes.contains(&(totals.len() as i64));
    let limit = check::refusal_limit(totals.len(), strategy);
    Some(bits.div_ceil(8)).filter(|&size| admitted && size < limit)
}

/// The level's size, once PostgreSQL has decoded its stream.
fn size(src: &[u8], strategy: &Strategy) -> Option<usize> {
    check::round_trip(src, Level::Max, strategy).ok().map(|stream| stream.len())
}

fn assert_exact(src: &[u8], what: impl std::fmt::Debug) {
    let expected = smallest(&bits_by_first_match(src), &Strategy::ALWAYS);
    let found = check::compressor(src, Level::Max, &Strategy::ALWAYS).ok();
    assert_eq!(found.map(|stream| stream.len()), expected, "{what:?}, {} bytes", src.len());
}

fn fibonacci(len: usize) -> Vec<u8> {
    let (mut word, mut previous) = (b"ab".to_vec(), 1);
    while word.len() < len {
        let grown = word.len();
        word.extend_from_within(..previous);
        previous = grown;
    }
    word.truncate(len);
    word
}

#[test]
fn exact_on_every_short_string_of_two_letters() {
    for len in 1..=14 {
        for letters in 0..1u32 << (len - 1) {
            let src: Vec<u8> = (0..len).map(|at| (letters >> at & 1) as u8).collect();
            let totals = bits_by_first_match(&src);
            for first_success_by in [3, 4, 5, 6, i32::MAX] {
                let strategy = Strategy { first_success_by, ..Strategy::ALWAYS };
                let found = Compressor::new(Level::Max).strategy(strategy).compress(&src);
                let expected = smallest(&totals, &strategy);
                assert_eq!(found.ok().map(|stream| stream.len()), expected, "{src:?} {strategy:?}");
            }
        }
    }
}

#[test]
fn exact_on_every_kind_of_data() {
    let mut rng = data::rng(1);
    for kind in Kind::ALL {
        for len in [40, 256, 257, 1025, 22_000] {
            assert_exact(&kind.generate(&mut rng, len), kind);
        }
    }
}

#[test]
fn exact_where_most_offsets_match() {
    let mut rng = data::rng(2);
    let len = 14_000;
    assert_exact(&fibonacci(len), "Fibonacci");
    let thue_morse: Vec<u8> = (0..len).map(|at| (at.count_ones() & 1) as u8).collect();
    assert_exact(&thue_morse, "Thue-Morse");
    for period in [1, 2, 7] {
        for (gap, letters) in [(6, 255), (20, 2), (300, 255), (600, 3)] {
            let byte = |at| match rng.random_range(0..gap) {
                0 => rng.random_range(0..letters),
                _ => (at % period) as u8,
            };
            let src: Vec<u8> = (0..len).map(byte).collect();
            assert_exact(&src, ("a broken period", period, gap));
        }
    }
}

/// Hundreds of bytes agree at a hundred offsets, and repeats outgrow a tag.
#[test]
fn exact_on_records_that_nearly_all_repeat() {
    let mut rng = data::rng(6);
    for (width, odds, values) in [(42, 8, 63), (8, 2, 8), (8, 30, 255), (5, 60, 2), (64, 4, 2)] {
        let mut src: Vec<u8> = (0..width).map(|_| rng.random()).collect();
        src = src.repeat(20_000 / width);
        for byte in src.iter_mut().step_by(width) {
            *byte = if rng.random_ratio(1, odds) { rng.random_range(0..values) } else { 0 };
        }
        assert_exact(&src, (width, odds, values));
    }
}

/// The pieces use more bytes than the sieve has bitmaps, and call for keys of several lengths. Some
/// of the runs between them are so long that the chains and the bitmaps skip ahead.
#[test]
fn exact_where_the_letters_change_and_come_back() {
    let mut rng = data::rng(7);
    let mut src = Vec::new();
    for piece in 0..60 {
        let letters = [0, rng.random_range(1..50), rng.random_range(1..50)];
        let odds = [3usize, 8, 20][piece / 4 % 3];
        src.extend((0..900).map(|_| letters[2usize.saturating_sub(rng.random_range(0..odds))]));
        if piece % 10 == 9 {
            src.resize(src.len() + [4000, 4400, 40_000][piece / 10 % 3], 0);
        }
    }
    assert_exact(&src, "pieces");
}

#[test]
fn exact_under_any_strategy_and_never_behind_another_level() {
    let mut rng = data::rng(3);
    for case in 0..400 {
        let len = data::length(&mut rng, 3000);
        let src = Kind::ALL[case % Kind::ALL.len()].generate(&mut rng, len);
        let totals = bits_by_first_match(&src);
        for strategy in [Strategy::DEFAULT, data::strategy(&mut rng, len)] {
            let found = size(&src, &strategy);
            assert_eq!(found, smallest(&totals, &strategy), "case {case}, {strategy:?}");
            for &level in Level::ALL {
                if let Ok(stream) = Compressor::new(level).strategy(strategy).compress(&src) {
                    assert!(found.is_some_and(|size| size <= stream.len()), "{level}, {case}");
                }
            }
        }
    }
}

/// A short match comes first, and the best stream passes it over for a long one that starts a
/// byte or two later, unless that is too late.
#[test]
fn exact_where_the_best_first_match_would_come_too_late() {
    let mut bound = 0;
    for lead in 1..=2 {
        for len in (3..40).chain(270..296) {
            for pad in 0..8 {
                // The cycle's last bytes and its first make up the short match.
                let cycle = [0, 1, 2, 3, 4, 5];
                let short = [&cycle[6 - lead..], &cycle[..3 - lead]].concat();
                let long = cycle.into_iter().cycle().take(6 + len).collect();
                let src =
                    [(100..100 + pad).collect(), short, vec![250], long, vec![9; 40]].concat();
                let totals = bits_by_first_match(&src);
                let free = smallest(&totals, &Strategy::ALWAYS);
                for first_success_by in 5..28 {
                    let strategy = Strategy { first_success_by, ..Strategy::ALWAYS };
                    let found = Compressor::new(Level::Max).strategy(strategy).compress(&src);
                    let expected = smallest(&totals, &strategy);
                    assert_eq!(found.ok().map(|s| s.len()), expected, "{src:?} {strategy:?}");
                    bound += usize::from(expected > free);
                }
            }
        }
    }
    assert!(bound > 100, "the limit changed the best stream only {bound} times");
}

/// A cut costs most, in proportion, where the stream is smallest.
#[test]
fn exact_for_a_segment_and_within_a_ten_thousandth_beyond() {
    let mut rng = data::rng(4);
    let mut broken = data::periodic(&mut rng, 300, SEGMENT + 5000);
    for _ in 0..10 {
        let at = rng.random_range(SEGMENT - 3000..broken.len());
        broken[at] ^= 1;
    }
    let inputs = [fibonacci(SEGMENT), vec![0; SEGMENT + 3], broken, vec![1; 2 * SEGMENT + 100]];
    for src in inputs {
        let best = smallest(&bits_by_first_match(&src), &Strategy::DEFAULT).unwrap();
        let found = size(&src, &Strategy::DEFAULT).unwrap();
        let cuts = (src.len() - 1) / SEGMENT;
        assert!((best..=best + 4 * cuts).contains(&found), "{found} for {best}");
        assert!((found - best) * 10_000 <= best, "{found} for {best}");
    }
}

#[test]
fn the_workspace_is_bounded_and_grows_with_the_input() {
    let compressor = Compressor::new(Level::Max);
    let lens = (0..20_000).chain((15..usize::BITS).map(|bits| 1 << bits)).chain([usize::MAX]);
    let sizes: Vec<usize> = lens.map(|len| compressor.workspace_size(len)).collect();
    assert!(sizes.is_sorted());
    assert!(sizes[100] < 4 << 10 && sizes[8192] < 136 << 10);
    assert!(sizes[sizes.len() - 1] < 16 << 20);
}

#[test]
fn the_workspace_needs_no_alignment_and_no_more_than_its_size() {
    let compressor = Compressor::new(Level::Max);
    for len in [64, 5000] {
        let src = Kind::TwoLetters.generate(&mut data::rng(5), len);
        let (expected, needed) = (compressor.compress(&src), compressor.workspace_size(len));
        let mut dst = Box::new_uninit_slice(len);
        let mut memory = vec![MaybeUninit::new(0xff); needed + 16];
        for skip in 0..16 {
            let workspace = &mut memory[skip..skip + needed];
            let found = compressor.compress_with_workspace(&src, &mut dst, workspace);
            assert_eq!(found.map(|stream| stream.to_vec()), expected);
            let short = compressor.compress_with_workspace(&src, &mut dst, &mut workspace[1..]);
            assert_eq!(short, Err(CompressError::WorkspaceTooSmall { needed }));
        }
    }
}
