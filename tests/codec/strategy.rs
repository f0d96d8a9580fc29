//! Every level honours every field of the strategy, to the byte.

use crate::matches;
use pglzx::{CompressError, Compressor, Level, Strategy};
use pglzx_testkit::data::{self, Kind};
use pglzx_testkit::{check, oracle};

#[test]
fn both_input_sizes_are_inclusive() {
    let strategy = Strategy { min_input_size: 50, max_input_size: 60, ..Strategy::DEFAULT };
    for &level in Level::ALL {
        let refusal = |len, strategy| check::compressor(&vec![7; len], level, strategy).err();
        assert_eq!(refusal(49, &strategy), Some(CompressError::TooSmall { len: 49, min: 50 }));
        assert_eq!(refusal(50, &strategy), None);
        assert_eq!(refusal(60, &strategy), None);
        assert_eq!(refusal(61, &strategy), Some(CompressError::TooLarge { len: 61, max: 60 }));
        assert!(refusal(31, &Strategy::DEFAULT).is_some());
        assert_eq!(refusal(32, &Strategy::DEFAULT), None);
    }
}

#[test]
fn match_size_good_of_zero_or_less_refuses_everything() {
    for &level in Level::ALL {
        for match_size_good in [i32::MIN, -1, 0, 1] {
            let strategy = Strategy { match_size_good, ..Strategy::ALWAYS };
            let expected = (match_size_good <= 0).then_some(CompressError::Disabled);
            assert_eq!(check::compressor(&[0; 100], level, &strategy).err(), expected);
        }
    }
}

#[test]
fn the_search_fields_steer_stock_as_they_do_postgresql() {
    let src = Kind::Heap.generate(&mut data::rng(1), 8192);
    let src = [&src[6000..], &Kind::Runs.generate(&mut data::rng(1), 2000)].concat();
    let mut sizes = std::collections::BTreeSet::new();
    for match_size_good in [1, 16, 17, 18, 50, 128, 272, 273, 274, i32::MAX] {
        for match_size_drop in [i32::MIN, 0, 1, 5, 6, 10, 50, 99, 100, 101, i32::MAX] {
            let strategy = Strategy { match_size_good, match_size_drop, ..Strategy::ALWAYS };
            check::stock(&src, &strategy);
            sizes.insert(oracle::compress(&src, &strategy).unwrap().len());
        }
    }
    assert!(sizes.len() > 3, "the fields make no difference to this input");
}

/// An input whose first possible match starts at `index`, and that compresses well after it.
fn first_match_at(index: usize) -> Vec<u8> {
    [data::matchless(&mut data::rng(2), index - 1), vec![0; 300 + 2 * index]].concat()
}

#[test]
fn by_default_the_first_match_starts_by_index_909() {
    for &level in Level::ALL {
        for index in 900..920 {
            let result = check::compressor(&first_match_at(index), level, &Strategy::DEFAULT);
            assert_eq!(result.is_ok(), index <= 909, "{level}, first match at {index}");
        }
    }
}

#[test]
fn first_success_by_counts_control_bytes() {
    for index in (1..40).chain([255, 256, 257, 1023, 1024, 1025, 4096, 5000]) {
        let src = first_match_at(index);
        let written = (index + index.div_ceil(8)) as i32;
        for &level in Level::ALL {
            let with = |first_success_by| {
                let strategy = Strategy { first_success_by, ..Strategy::ALWAYS };
                check::compressor(&src, level, &strategy).map(|stream| matches(&stream)[0].0)
            };
            assert_eq!(with(written), Err(CompressError::Incompressible), "{level}");
            assert_eq!(with(written + 1), Ok(index), "{level}");
        }
    }
}

#[test]
fn no_level_trades_its_first_match_for_a_better_one_too_late() {
    let rng = &mut data::rng(7);
    for letters in (2..6).cycle().take(150) {
        let src = [data::alphabet(rng, letters, 30), vec![0; 30]].concat();
        for first_success_by in 2..20 {
            for &level in Level::ALL {
                let strategy = Strategy { first_success_by, ..Strategy::ALWAYS };
                _ = check::round_trip(&src, level, &strategy);
            }
        }
    }
}

#[test]
fn first_success_by_ends_with_the_first_match() {
    let src = [vec![0; 40], data::matchless(&mut data::rng(3), 3000), vec![0; 9000]].concat();
    for &level in Level::ALL {
        assert!(check::compressor(&src, level, &Strategy::DEFAULT).is_ok(), "{level}");
    }
}

#[test]
fn a_result_must_be_strictly_below_the_limit() {
    let noise = data::matchless(&mut data::rng(4), 8192);
    for (len, min_comp_rate) in [(100, 25), (100, 0), (333, 50), (1500, 1), (8192, 25), (8192, 97)]
    {
        let strategy = Strategy { min_comp_rate, ..Strategy::ALWAYS };
        let limit = check::refusal_limit(len, &strategy);
        for &level in Level::ALL {
            // Trade zeros for literals, one at a time, until the stream has crossed the limit.
            let near = (limit - (len - limit * 8 / 9) / 88) * 8 / 9;
            let mut longest = 0;
            for literals in near - 16..near + 4 {
                let src = [&vec![0; len - literals], &noise[..literals]].concat();
                let size = check::compress(&src, level, &Strategy::ALWAYS).map(|s| s.len());
                let result = check::round_trip(&src, level, &strategy).map(|s| s.len());
                assert_eq!(result.ok(), size.ok().filter(|&size| size < limit), "{level}, {len}");
                check::stock(&src, &strategy);
                longest = longest.max(result.unwrap_or(0));
            }
            // A literal that opens a group adds two bytes.
            assert!(longest + 2 >= limit, "{level} stops at {longest}, with a limit of {limit}");
        }
    }
}

#[test]
fn every_rate_has_its_own_limit() {
    // At 100 bytes each percent is one byte.
    let src = [vec![0; 70], data::matchless(&mut data::rng(5), 30)].concat();
    for &level in Level::ALL {
        let size = check::compress(&src, level, &Strategy::ALWAYS).unwrap().len() as i32;
        for min_comp_rate in (-2..103).chain([i32::MIN, i32::MAX]) {
            let result =
                check::compressor(&src, level, &Strategy { min_comp_rate, ..Strategy::ALWAYS });
            assert_eq!(result.is_ok(), min_comp_rate < 100 - size, "{level} at {min_comp_rate}%");
        }
    }
}

#[test]
fn past_21474836_bytes_the_limit_is_rounded_down_first() {
    let zeros = vec![0; 21_474_899];
    for &level in Level::ALL {
        let needed = |len| Compressor::new(level).compress_into(&zeros[..len], &mut []);
        let below = |limit: usize| Err(CompressError::OutputTooSmall { needed: limit - 1 });
        assert_eq!(needed(21_474_836), below(16_106_127));
        assert_eq!(needed(21_474_837), below(16_106_100));
    }

    // 5% of this input is 1,073,744 bytes, and 1,073,740 when rounded down first.
    let strategy = Strategy { min_comp_rate: 95, ..Strategy::ALWAYS };
    let noise = data::matchless(&mut data::rng(6), 8192).repeat(100);
    let with_literals = |count: usize| [&zeros[count..], &noise[..count]].concat();
    let size = |src: &[u8]| check::compress(src, Level::Stock, &Strategy::ALWAYS).unwrap().len();
    let [kept, refused] = [743_489, 743_490].map(with_literals);
    assert_eq!([size(&kept), size(&refused)], [1_073_739, 1_073_740]);
    assert!(check::compress(&kept, Level::Stock, &strategy).is_ok());
    assert!(check::compress(&refused, Level::Stock, &strategy).is_err());
    assert!(oracle::compress(&refused, &strategy).is_none());
}
