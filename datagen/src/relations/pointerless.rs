//! Pages that have no line pointers, though `pd_lower` may look as if they had.

use super::page::{HEADER_SIZE, Page, align};
use crate::length;
use crate::pages::item_pointer;
use rand::{Rng, rngs::SmallRng};

/// The bits of a row's number on its page, in the integer that GIN makes of an address.
const ROW_BITS: u32 = 11;

pub(super) fn gin_leaf(rng: &mut SmallRng, size: usize) -> Vec<u8> {
    // The right sibling, then `GIN_DATA | GIN_LEAF | GIN_COMPRESSED`.
    let special = [length(rng, 1 << 16) as u32, 0x83 << 16].map(u32::to_le_bytes);
    let (mut row, gap) = (length(rng, 1 << 24) as u64, 1 + length(rng, 3000) as u64);
    let address = |row: u64| (row / 60) << ROW_BITS | (row % 60 + 1);
    let tid = |row: u64| item_pointer((row / 60) as u32, (row % 60 + 1) as u16);

    // The page's right bound comes first.
    let mut contents: Vec<_> = tid(row + gap * size as u64).chain([0, 0]).collect();
    let least = size - 320 - length(rng, size - 320);
    while contents.len() < least {
        contents.extend(tid(row));
        let mut steps = Vec::new();
        while steps.len() < 248 {
            let before = address(row);
            row += rng.random_range(1..=gap);
            let mut step = address(row) - before;
            while step >= 0x80 {
                steps.push(step as u8 | 0x80);
                step >>= 7;
            }
            steps.push(step as u8);
        }
        contents.extend((steps.len() as u16).to_le_bytes().into_iter().chain(steps));
        align(&mut contents, 2);
        row += 1;
    }
    Page::new(rng, size, special.as_flattened()).finish_with(rng, &contents)
}

pub(super) fn meta(rng: &mut SmallRng, size: usize) -> Vec<u8> {
    let (root, level) = (length(rng, 1 << 16) as u32, rng.random_range(0..4));
    // The magic number and the version; the roots; a count of rows of -1.0; "deduplication is safe".
    let contents = [0x05_3162, 4, root, level, root, level, 0, 0, 0, 0xbff0_0000, 1, 0];
    let special = [0, 0, 0, 8].map(u32::to_le_bytes);
    let page = Page::new(rng, size, special.as_flattened());
    page.finish_with(rng, contents.map(u32::to_le_bytes).as_flattened())
}

pub(super) fn visibility_map(rng: &mut SmallRng, size: usize) -> Vec<u8> {
    let mut page = Page::new(rng, size, &[]).finish_with(rng, &[]);
    let map = &mut page[HEADER_SIZE..];
    let (used, changed) = (map.len() - length(rng, map.len()), length(rng, 100) as u32);
    let all_set: u8 = if rng.random() { 0x55 } else { 0xff };
    map.fill(0);
    for byte in &mut map[..used] {
        let cleared = if rng.random_ratio(changed, 100) { rng.random::<u8>() & 0x55 } else { 0 };
        *byte = all_set & !(cleared * 3);
    }
    page
}
