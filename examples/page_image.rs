//! Makes the image of a heap page, as for WAL, and restores the page:
//! `cargo run --example page_image`.

use pglzx::page::{self, Page};
use pglzx::{Compressor, Level};
use std::io::Write;

const BLCKSZ: usize = 8192;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut block = [0; BLCKSZ];
    block[12..14].copy_from_slice(&224u16.to_ne_bytes()); // pd_lower
    block[14..16].copy_from_slice(&4992u16.to_ne_bytes()); // pd_upper
    for (row, mut tuple) in (1..=50).zip(block.rchunks_mut(64)) {
        write!(tuple, "account {row}, branch 1, balance {}", row * row)?;
    }

    // A heap page is standard. A visibility-map page is `opaque`, though its header looks the same.
    let page = Page::standard(&block)?;
    let mut buffer = [0; BLCKSZ];
    let image = page::compress(&Compressor::new(Level::Fast), page, &mut buffer)?;
    println!("{} bytes, compressed: {}, {:?}", image.bytes.len(), image.compressed, page.hole());

    let mut restored = [0; BLCKSZ];
    page::restore(image, page.hole(), &mut restored)?;
    assert_eq!(restored, block);
    Ok(())
}
