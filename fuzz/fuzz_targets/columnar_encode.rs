//! Any bytes make the round trip through the columnar codec, and through the decoder written from
//! the format's page, with the same image on every backend and in every buffer.
//!
//! An input is a mode, a number in two bytes, and a page or what to make one of.

#![no_main]

use pglzx_fuzz::cook;
use pglzx_testkit::check::columnar::{LEVELS, encoder};
use pglzx_testkit::columnar::pages;
use pglzx_testkit::data::{self, relations};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&[mode, low, high], rest)) = bytes.split_first_chunk() else { return };
    let size = [1024, 1024, 1024, 2048, 4096, 8192, 16_384, 32_768][usize::from(mode >> 5)];
    let unit = if mode & 8 == 0 { 8 } else { 4 };
    let page = match mode % 4 {
        0 => rest.to_vec(),
        1 => of_rows(rest, size, unit, low, high),
        2 => edited(pages::any(&mut data::rng(u16::from_le_bytes([low, high]).into())), rest),
        _ => of_rows(&cook(rest), size, unit, low, high),
    };
    let page = if mode & 16 == 0 { page } else { relations::without_hole(&page) };
    encoder(&page, LEVELS[usize::from(mode >> 2 & 1)]);
});

/// A page with `bytes` as its rows. Each is longer than `least` by its first byte's bits in `mask`.
fn of_rows(mut bytes: &[u8], size: usize, unit: usize, least: u8, mask: u8) -> Vec<u8> {
    let row = || {
        let len = 1 + usize::from(least) + usize::from(bytes.first()? & mask);
        bytes.split_off(..len.min(bytes.len())).map(<[u8]>::to_vec)
    };
    pages::of_items(size, unit, std::iter::from_fn(row))
}

/// The page after edits of four bytes each: a place, bits to flip, and a stride to go on at.
fn edited(mut page: Vec<u8>, recipe: &[u8]) -> Vec<u8> {
    for &[low, high, bits, stride] in recipe.as_chunks().0.iter().take(64) {
        let start = usize::from(u16::from_le_bytes([low, high])) % page.len().max(1);
        let count = if stride < 128 { 1 } else { 1 << (stride >> 5 & 3) << 4 };
        let places = page[start..].iter_mut().step_by(1 + usize::from(stride % 32));
        places.take(count).for_each(|byte| *byte ^= bits);
    }
    page
}
