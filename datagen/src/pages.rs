//! Heap and btree pages in PostgreSQL's little-endian layout.

use super::{documents, length, random};
use rand::{Rng, rngs::SmallRng};

/// PostgreSQL's default `BLCKSZ`.
pub const PAGE_SIZE: usize = 8192;
const HEADER_SIZE: usize = 24;

/// A standard heap page. Its rows are like pgbench's, or hold a uuid or text. The hole is zeros.
pub fn heap_page(rng: &mut SmallRng) -> [u8; PAGE_SIZE] {
    let (table, block) = (rng.random_range(0..3), length(rng, 1 << 20) as u32);
    let mut xmin = rng.random_range(700..1 << 24_u32);
    page(rng, &[], |rng, row, tuple| {
        if rng.random_ratio(1, 6) {
            xmin += rng.random_range(1..500);
        }
        tuple.extend([xmin, 0, 0].map(u32::to_le_bytes).as_flattened());
        tuple.extend(item_pointer(block, row + 1));
        // Four columns, `HEAP_XMAX_INVALID | HEAP_XMIN_COMMITTED | HEAP_HASVARWIDTH`, `t_hoff`.
        tuple.extend([4, 0, 0x02, 0x09, 24, 0]);
        let (key, balance) = (block * 61 + u32::from(row), length(rng, 5000) as u32);
        tuple.extend([key, key / 100_000 + 1, balance].map(u32::to_le_bytes).as_flattened());
        match table {
            0 => short_varlena(tuple, &[b' '; 84]),
            1 => tuple.extend(random(rng, 16)),
            _ => text(rng, tuple, 16),
        }
    })
}

/// A standard btree leaf page, with integer, uuid or text keys. The hole is zeros.
pub fn btree_page(rng: &mut SmallRng) -> [u8; PAGE_SIZE] {
    let (index, mut key) = (rng.random_range(0..3), length(rng, 1 << 24) as u32);
    // The siblings, level 0 and `BTP_LEAF`.
    let special = [key / 367, key / 367 + 2, 0, 1].map(u32::to_le_bytes);
    page(rng, special.as_flattened(), |rng, _, tuple| {
        key += 1;
        let row = if index == 0 { key } else { rng.random_range(0..1 << 20) };
        tuple.extend(item_pointer(row / 61, (row % 61 + 1) as u16));
        tuple.extend([0, 0]);
        match index {
            0 => tuple.extend(key.to_le_bytes()),
            1 => tuple.extend([&key.to_be_bytes()[1..], &random(rng, 13)].concat()),
            _ => text(rng, tuple, 3),
        }
        tuple.resize(tuple.len().next_multiple_of(8), 0);
        tuple[6] = tuple.len() as u8;
    })
}

/// Lays tuples out from the end of a page, and their line pointers from its start.
fn page(
    rng: &mut SmallRng,
    special: &[u8],
    mut make_tuple: impl FnMut(&mut SmallRng, u16, &mut Vec<u8>),
) -> [u8; PAGE_SIZE] {
    let mut page = [0; PAGE_SIZE];
    let special_at = PAGE_SIZE - special.len();
    page[special_at..].copy_from_slice(special);

    let free = length(rng, 7000);
    let (mut lower, mut upper, mut tuple) = (HEADER_SIZE, special_at, Vec::new());
    for row in 0.. {
        tuple.clear();
        make_tuple(rng, row, &mut tuple);
        let size = tuple.len().next_multiple_of(8);
        if lower + 4 + free + size > upper {
            break;
        }
        upper -= size;
        page[upper..][..tuple.len()].copy_from_slice(&tuple);
        let line_pointer = upper | 1 << 15 | tuple.len() << 17;
        page[lower..][..4].copy_from_slice(&(line_pointer as u32).to_le_bytes());
        lower += 4;
    }

    // The low half of the LSN and the checksum; then the bounds, and the size with version 4.
    page[4..10].copy_from_slice(&random(rng, 6));
    let bounds = [lower, upper, special_at, PAGE_SIZE | 4].map(|n| (n as u16).to_le_bytes());
    page[12..20].copy_from_slice(bounds.as_flattened());
    page
}

pub(super) fn item_pointer(block: u32, row: u16) -> impl Iterator<Item = u8> {
    [(block >> 16) as u16, block as u16, row].into_iter().flat_map(u16::to_le_bytes)
}

fn text(rng: &mut SmallRng, tuple: &mut Vec<u8>, most_words: usize) {
    let mut text = Vec::new();
    documents::words(rng, &mut text, most_words);
    text.truncate(126);
    short_varlena(tuple, &text);
}

fn short_varlena(tuple: &mut Vec<u8>, value: &[u8]) {
    tuple.push((value.len() as u8 + 1) << 1 | 1);
    tuple.extend(value);
}
