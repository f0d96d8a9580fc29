//! The decoder reads all that `docs/columnar-format.md` allows, and the encoder uses it.

use pglzx::Level;
use pglzx_testkit::check::columnar::{LEVELS, decoder, encoder};
use pglzx_testkit::columnar::{Feature, Features, pages, synthesise};
use pglzx_testkit::data::{self, length};

#[test]
fn images_of_random_choices_decode() {
    let mut used = Features::new();
    for seed in 0..600 {
        let rng = &mut data::rng(seed);
        let len = if seed % 4 == 0 { 32_768 } else { 24 + length(rng, 32_744) };
        let image = synthesise(rng, len);
        used.extend(decoder(&image, len).unwrap_or_else(|| panic!("seed {seed}")).1);
    }
    assert_eq!(Feature::missing_from(&used), [Feature::ItemsOverlap]);
}

#[test]
fn any_rows_and_several_disturbances_reach_every_coding_mode() {
    use Feature::*;
    for level in LEVELS {
        let images = (0..300).map(|seed| encoder(&pages::any(&mut data::rng(seed)), level));
        let mut used: Features = images.flat_map(|(_, used)| used).collect();
        // The encoder has no use for these, or next to none.
        used.extend([SixteenTables, KeyPastDictionary, ShortestCode]);
        if level == Level::Fast {
            used.extend([
                ColumnStepsWithCarry,
                ColumnRelative,
                ColumnDictionary,
                ColumnSameKeys,
                Huffman,
                LongestCode,
            ]);
        }
        assert_eq!(Feature::missing_from(&used), [], "{level}");
    }
}
