//! Seeded records with page images of every kind.

use super::writer::{Block, Writer, body};
use rand::{Rng, rngs::SmallRng};

/// A page, and the block reference that holds its image.
pub fn imaged_block(rng: &mut SmallRng) -> (Vec<u8>, Block) {
    let motif: [u8; 32] = rng.random();
    let mut page = motif.repeat(256);
    (0..100).for_each(|_| page[rng.random_range(0..8192)] = rng.random());
    let (lower, upper) = (rng.random_range(24..2000u16), rng.random_range(2000..8000u16));
    page[12..16].copy_from_slice([lower, upper].map(u16::to_le_bytes).as_flattened());

    // A page without a hole has a sane header too, as a visibility map's has.
    let (offset, len) = if rng.random_ratio(3, 4) { (lower, upper - lower) } else { (0, 0) };
    let hole = usize::from(offset)..usize::from(offset + len);
    page[hole.clone()].fill(0);
    let joined = [&page[..hole.start], &page[hole.end..]].concat();
    let (info, bytes) = match rng.random_range(0..4) {
        0 => (0x04, pglzx::compress(&joined, pglzx::Level::Fast).ok()),
        1 => (0x08, lz4::block::compress(&joined, None, false).ok()),
        2 => (0x10, zstd::bulk::compress(&joined, 1).ok()),
        _ => (0, None),
    };
    let (info, bytes) = bytes.map_or((0, joined), |bytes| (info, bytes));
    let image = Some((info | 2 | u8::from(len > 0), offset, len, bytes));
    let (filenode, number) = (rng.random_range(16384..16387), rng.random());
    (page, Block { filenode, number, image, data: vec![9; rng.random_range(0..3) * 7] })
}

/// Appends about `len` bytes of records, and returns the pages whose images they hold.
pub fn fill(writer: &mut Writer, rng: &mut SmallRng, len: usize) -> Vec<Vec<u8>> {
    let (end, mut pages) = (writer.bytes.len() + len, Vec::new());
    while writer.bytes.len() < end {
        let mut blocks = Vec::new();
        while blocks.len() < 4 && rng.random_ratio(1, 12) {
            let (page, block) = imaged_block(rng);
            pages.push(page);
            blocks.push(block);
        }
        if rng.random() {
            blocks.push(Block { filenode: 16384, data: vec![3; 40], ..Block::default() });
        }
        let longest = if rng.random_ratio(1, 200) { 20_000 } else { 300 };
        let mut main_data = vec![0; rng.random_range(0..longest)];
        rng.fill(&mut main_data[..]);
        // A built-in resource manager, or a custom one.
        writer.record(if rng.random() { 10 } else { 150 }, 0, &body(&blocks, &main_data));
    }
    pages
}
