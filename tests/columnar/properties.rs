//! Any bytes make the round trip, under all that `check::columnar::encoder` asks.

use crate::both_levels;
use pglzx::Level;
use pglzx::columnar::{self, Error, MAX_LEN};
use pglzx_testkit::check::columnar::{LEVELS, encoder};
use pglzx_testkit::columnar::pages::{self, Disturbance};
use pglzx_testkit::data::relations::{PAGE_SIZES, PageKind, without_hole};
use pglzx_testkit::data::{self, Kind};
use pglzx_testkit::guard::{Guarded, Side};

#[test]
fn every_kind_of_page_at_every_size() {
    let rng = &mut data::rng(1);
    for size in PAGE_SIZES {
        for kind in PageKind::ALL {
            let (has_rows, mut columnar) =
                (matches!(kind, PageKind::Heap | PageKind::BtreeLeaf), 0);
            for _ in 0..if has_rows { 4 } else { 1 } {
                let page = kind.generate(rng, size);
                columnar += both_levels(&page) + both_levels(&without_hole(&page));
            }
            assert!(!has_rows || columnar >= 8, "{kind:?} of {size} bytes: {columnar}");
        }
    }
}

#[test]
fn each_disturbance() {
    let rng = &mut data::rng(2);
    for disturbance in Disturbance::ALL {
        let mut columnar = 0;
        for size in [&[8192, 32_768][..], &[1024; 16]].concat() {
            let mut page = PageKind::choose(rng).generate(rng, size);
            disturbance.apply(rng, &mut page);
            columnar += both_levels(&page) + both_levels(&without_hole(&page));
        }
        // The encoder takes input of another length than its header says for no page.
        let least = if disturbance == Disturbance::Length { 0 } else { 5 };
        assert!(columnar >= least, "{disturbance:?} left {columnar} images columnar");
    }
}

#[test]
fn bytes_that_are_no_page() {
    let rng = &mut data::rng(3);
    for kind in Kind::ALL {
        for len in [0, 1, 23, 24, 25, 300, 8192 + 24, 8192 + 25] {
            both_levels(&kind.generate(rng, len));
        }
    }
    // A pglz stream of these must not look like an image.
    both_levels(&[1, 0, 0, 1]);
    both_levels(&[0, 0, 1].repeat(40));
}

#[test]
fn a_page_cut_at_every_length() {
    let rows = (0..24).map(|row| vec![row, 7, 0, 0, row % 3, 0, 0, 0, 9]);
    let page = without_hole(&pages::of_items(1024, 4, rows));
    assert_eq!(both_levels(&page), 2);
    (0..page.len()).for_each(|len| _ = both_levels(&page[..len]));
}

#[test]
fn row_counts_around_each_limit() {
    for count in [1, 2, 31, 32, 33, 511, 512, 513, 1024, 1025, 2047, 2048, 2049, 4000] {
        let rows = (0..count).map(|row: u32| (row * 37).to_le_bytes().to_vec());
        let mut page = pages::of_items(32_768, 4, rows);
        let columnar = both_levels(&page);
        assert!(columnar == 2 || !(31..=2048).contains(&count), "{count} rows");
        // A stray is one span more.
        page[24 + 4 * count as usize + 99] = 1;
        both_levels(&without_hole(&page));
        both_levels(&page);
    }
    for count in [0, 1, 511, 512, 513, 4095] {
        both_levels(&pages::of_posting_lists(&mut data::rng(4), 32_768, count));
    }
}

#[test]
fn more_strays_than_there_may_be_spans() {
    for stride in [2, 9, 15, 16, 17, 33] {
        let mut page = pages::of_items(32_768, 8, (0..40).map(|row| vec![row; 8]));
        page[200..32_000].iter_mut().step_by(stride).for_each(|byte| *byte = 0x5a);
        both_levels(&page);
    }
}

#[test]
fn input_past_the_largest_page_is_a_pglz_stream() {
    let mut page = pages::of_items(MAX_LEN, 8, (0..).map(|row: u32| row.to_le_bytes().repeat(9)));
    assert_eq!(both_levels(&page), 2);
    page.push(0);
    assert_eq!(both_levels(&page), 0);
    assert_eq!(both_levels(&page.repeat(3)), 0);
}

#[test]
fn every_size_of_buffer_gives_the_image_or_an_error() {
    for seed in 0..12 {
        let page = PageKind::ALL[seed % 3].image(&mut data::rng(seed as u64), 1024);
        for level in LEVELS {
            let (image, _) = encoder(&page, level);
            for room in 0..image.len() + 70 {
                let mut dst = Guarded::filled(room, 0xa5, Side::Back);
                let result = columnar::encode_into(&page, &mut dst, level).map(|len| &dst[..len]);
                let fits = room >= image.len();
                let expected = if fits { Ok(&image[..]) } else { Err(Error::OutputTooSmall) };
                assert!(result == expected, "seed {seed} at {level}, into {room}");
            }
        }
    }
}

#[test]
fn other_levels_mean_balanced() {
    let page = PageKind::Heap.image(&mut data::rng(5), 8192);
    for level in [Level::Stock, Level::Max] {
        assert!(columnar::encode(&page, level) == columnar::encode(&page, Level::Balanced));
    }
}
