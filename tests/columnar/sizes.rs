//! Ceilings on the size of images, which the loss of any one coding mode would break.

use pglzx::{Compressor, Level, Strategy, columnar};
use pglzx_testkit::check::columnar::{LEVELS, encoder};
use pglzx_testkit::columnar::{Feature, pages};
use pglzx_testkit::data::relations::{PageKind, without_hole};
use pglzx_testkit::data::{self, Kind, random};
use rand::{Rng, rngs::SmallRng};

const ROWS: usize = 200;
/// The bytes that an image may spend on its header and on the fields of its tables and columns.
const OVERHEAD: usize = 64;

/// A page of `ROWS` rows needs `feature`, and then takes no more than `bits` for each.
#[track_caller]
fn costs(
    levels: &[Level],
    feature: Feature,
    bits: usize,
    mut row: impl FnMut(&mut SmallRng, usize) -> Vec<u8>,
) {
    let rng = &mut data::rng(1);
    let page = without_hole(&pages::of_items(32_768, 8, (0..ROWS).map(|number| row(rng, number))));
    for &level in levels {
        let ((image, used), most) = (encoder(&page, level), OVERHEAD + ROWS * bits / 8);
        assert!(used.contains(&feature), "no {feature:?} at {level}: {used:?}");
        assert!(image.len() <= most, "{feature:?} at {level}: {} bytes, over {most}", image.len());
    }
}

#[test]
fn a_column_costs_what_it_holds() {
    use Feature::*;
    costs(&LEVELS, ColumnConstant, 0, |_, _| (1..=16).collect());
    costs(&LEVELS, ColumnRepeated, 8, |rng, _| vec![rng.random(); 16]);
    costs(&LEVELS, ColumnStored, 128, |rng, _| random(rng, 16));
    costs(&LEVELS, ColumnPacked, 8 * 5, |rng, _| {
        (0..8).map(|_| rng.random_range(70..102)).collect()
    });
    costs(&LEVELS, ColumnSteps, 0, |_, row| (1..=8).map(|step| (row * step) as u8).collect());
    costs(&LEVELS, ColumnHex, 32 * 4, |rng, _| format!("{:032x}", rng.random::<u128>()).into());
    costs(&[Level::Balanced], ColumnStepsWithCarry, 0, |_, row| {
        [101, 77, 150, 133].iter().flat_map(|step| ((row * step) as u16).to_le_bytes()).collect()
    });
    costs(&[Level::Balanced], ColumnRelative, 4 * 8, |rng, _| {
        let bytes: [u8; 4] = rng.random();
        [bytes, bytes.map(|byte| byte.wrapping_add(3))].concat()
    });
    costs(&[Level::Balanced], ColumnDictionary, 4 * 2, |rng, _| {
        (0..4).map(|_| [3, 90, 170, 250][rng.random_range(0..4)]).collect()
    });
    costs(&LEVELS, ColumnSameKeys, 3, |rng, _| {
        [b"pending\x01", b"Shipped\xf0", b"RETURNED", b"\x05lost..."][rng.random_range(0..4)].into()
    });
}

#[test]
fn a_wide_field_of_few_values_costs_its_keys() {
    let uuid = |base: u128, rng: &mut SmallRng| base.wrapping_pow(rng.random_range(100..110u32));
    // The keys take 4 bits, and the values 7 or 13 for each row. Words can be lost to their hash.
    for base in (3..43).step_by(2) {
        costs(&LEVELS, Feature::ColumnSameKeys, 4 + 7 + 64, |rng, _| {
            uuid(base, rng).to_le_bytes().into()
        });
        costs(&LEVELS, Feature::ColumnSameKeys, 4 + 13 + 64, |rng, _| {
            format!("{:032x}", uuid(base, rng)).into()
        });
    }
}

#[test]
fn an_outlier_does_not_widen_its_column() {
    use Feature::*;
    let value = |rng: &mut SmallRng, is_outlier| if is_outlier { rng.random() } else { 9 };
    costs(&LEVELS, ExceptionList, 5, |rng, row| {
        (0..8).map(|j| value(rng, row % 50 == 20 + j)).collect()
    });
    costs(&LEVELS, ExceptionMask, 8 * 3, |rng, _| {
        (0..8)
            .map(|_| rng.random_ratio(1, 5))
            .collect::<Vec<_>>()
            .iter()
            .map(|&is| value(rng, is))
            .collect()
    });
    costs(&LEVELS, SameExceptions, 2 + 16, |rng, row| {
        (0..8).map(|_| value(rng, row % 4 == 1)).collect()
    });
}

#[test]
fn rows_of_different_lengths() {
    use Feature::*;
    // There are 36 bits of noise on average, and the length.
    costs(&LEVELS, TableFromEnd, 5 + 36, |rng, row| {
        let noise = random(rng, 1 + row * 5 % 8);
        noise.into_iter().chain((1..=8).map(|step| (row * step) as u8)).collect()
    });
}

#[test]
fn text_is_compressed() {
    use Feature::*;
    for seed in 0..50 {
        let phrase = Kind::Random.generate(&mut data::rng(seed), 150);
        costs(&LEVELS, Match, 100, |rng, _| {
            phrase[rng.random_range(0..50)..rng.random_range(100..150)].into()
        });
    }
    // Rows too unlike to be a table, of 64 bytes on average that hold 5 bits each.
    costs(&[Level::Balanced], Huffman, 24 + 64 * 5, |rng, number| {
        (0..1 + number * 47 % 127).map(|_| rng.random::<u8>() & 0xf8).collect()
    });
}

#[test]
fn a_row_of_a_posting_list_takes_less_than_a_byte() {
    let page = without_hole(&pages::of_posting_lists(&mut data::rng(1), 8192, 100));
    for level in LEVELS {
        // There are 1,300 rows. Without their lists, the items would take about 2,000 bytes.
        let (image, used) = encoder(&page, level);
        assert!(used.contains(&Feature::PostingList), "{level}");
        assert!(image.len() <= 1300, "{level}: {} bytes", image.len());
    }
}

#[test]
fn generated_pages_take_less_than_with_pglz() {
    // In percent of the bytes of pglz at the same level: `fast`, and `balanced`.
    let ceilings = [
        (PageKind::Heap, [82, 74]),
        (PageKind::BtreeLeaf, [51, 51]),
        (PageKind::GinLeaf, [101, 86]),
        (PageKind::Meta, [100, 100]),
        (PageKind::VisibilityMap, [100, 93]),
    ];
    for (kind, ceilings) in ceilings {
        let rng = &mut data::rng(1);
        let pages: Vec<_> = (0..100).map(|_| kind.image(rng, 8192)).collect();
        for (level, ceiling) in LEVELS.into_iter().zip(ceilings) {
            let pglz = Compressor::new(level).strategy(Strategy::ALWAYS);
            let (mut ours, mut plain) = (0, 0);
            for page in &pages {
                // A server logs the page itself where either would be longer.
                ours += columnar::encode(page, level).unwrap().len().min(page.len());
                plain += pglz.compress(page).map_or(page.len(), |stream| stream.len());
            }
            assert!(100 * ours <= ceiling * plain, "{kind:?} at {level}: {ours} of {plain} bytes");
        }
    }
}
