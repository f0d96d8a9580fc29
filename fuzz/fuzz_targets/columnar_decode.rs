//! On any bytes, the columnar decoder agrees with the one written from the format's page, on every
//! backend and whatever its buffer and the stack held.
//!
//! An input is a mode, the raw length in two bytes, and an image or the damage to do to one.

#![no_main]

use pglzx_testkit::check::columnar::decoder;
use pglzx_testkit::columnar::synthesise;
use pglzx_testkit::data;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&[mode, low, high], rest)) = bytes.split_first_chunk() else { return };
    let len = usize::from(u16::from_le_bytes([low, high]));
    match mode % 8 {
        0..6 => drop(decoder(&[&[1, 0, 0, 1], rest].concat(), len)),
        6 => drop(decoder(rest, len)),
        _ => damage_a_valid_image(mode, len.clamp(24, 32_768), rest),
    }
});

/// Most changes to an image shift all the bits after them, so mutation alone finds few valid ones.
/// Each three bytes of `recipe` are a place and the bits to flip there.
fn damage_a_valid_image(seed: u8, len: usize, recipe: &[u8]) {
    let mut image = synthesise(&mut data::rng(u64::from(seed) << 16 | len as u64), len);
    let edits = recipe.as_chunks().0;
    for &[low, high, bits] in edits.iter().take(usize::from(seed >> 6)) {
        let at = usize::from(u16::from_le_bytes([low, high])) % image.len();
        image[at] ^= bits;
    }
    assert!(decoder(&image, len).is_some() || seed >> 6 > 0);
}
