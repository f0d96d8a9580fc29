//! Restoring any image gives what PostgreSQL's steps would, and what is restored packs again.
//!
//! The input is a mode, a level, the offset and length of each page's hole, and the image.

#![no_main]

use pglzx::page::{self, Hole, Image, Page};
use pglzx::{Compressor, Level};
use pglzx_testkit::guard::{Guarded, Side};
use pglzx_testkit::oracle;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&[mode, level], rest)) = bytes.split_first_chunk() else { return };
    let page_size = [1024, 2048, 4096, 8192, 8192, 16_384, 32_768, 1000][usize::from(mode & 7)];
    let count = [1, 1, 2, 3][usize::from(mode >> 3 & 3)];
    let Some((holes, image)) = rest.split_at_checked(4 * count) else { return };
    let hole = |&[a, b, c, d]: &[u8; 4]| Hole {
        offset: u16::from_le_bytes([a, b]),
        len: u16::from_le_bytes([c, d]),
    };
    let holes: Vec<Hole> = holes.as_chunks().0.iter().map(hole).collect();

    let side = Side::BOTH[usize::from(mode >> 5 & 1)];
    let image = Image { bytes: &Guarded::copy(image, side), compressed: mode >> 6 != 0 };
    let mut pages = Guarded::filled(count * page_size, 0xa5, side);
    let restored = page::restore_many(image, &holes, &mut pages).ok().map(|()| &pages[..]);
    assert!(restored == model(image, &holes, page_size).as_deref(), "{holes:?}");

    let level = Level::ALL[usize::from(level) % Level::ALL.len()];
    if let Some(pages) = restored {
        pack_again(pages, page_size, level, side);
    }
    any_engine(image.bytes, holes[0], page_size, level, side);
});

/// Takes `bytes` as the image of any engine's page, and then as such a page.
fn any_engine(bytes: &[u8], hole: Hole, page_size: usize, level: Level, side: Side) {
    let (start, len) = (usize::from(hole.offset), usize::from(hole.len));
    let mut page = Guarded::filled(page_size, 0xa5, side);
    let restored = page::decode(bytes, hole, &mut page).ok().map(|()| &page[..]);
    let joined = page_size.checked_sub(start + len).and_then(|after| match start + after {
        kept if bytes.len() < kept => oracle::decompress(bytes, kept, true),
        kept => (bytes.len() == kept).then(|| bytes.to_vec()),
    });
    let expected = joined.map(|kept| [&kept[..start], &vec![0; len], &kept[start..]].concat());
    assert!(restored == expected.as_deref(), "{hole:?}");

    let compressor = Compressor::new(level);
    let mut workspace =
        Box::new_uninit_slice(page::small_stack_workspace_size(&compressor, bytes.len()));
    let [mut image, mut page] = [(); 2].map(|()| Guarded::filled(bytes.len(), 0xa5, side));
    let encoded = page::encode(&compressor, bytes, hole, &mut image, &mut workspace);
    assert_eq!(encoded.is_ok(), start + len <= bytes.len(), "{hole:?}");
    if let Ok(image_len) = encoded {
        page::decode(&image[..image_len], hole, &mut page).unwrap();
        assert!(*page == [&bytes[..start], &vec![0; len], &bytes[start + len..]].concat());
    }
}

fn model(image: Image<'_>, holes: &[Hole], page_size: usize) -> Option<Vec<u8>> {
    let holes = holes.iter().map(|hole| (usize::from(hole.offset), usize::from(hole.len)));
    let possible = |(offset, len)| (offset == 0) == (len == 0) && offset + len <= page_size;
    if !page_size.is_power_of_two() || !holes.clone().all(possible) {
        return None;
    }
    let kept = holes.clone().map(|(_, len)| page_size - len).sum();
    let mut pages = match image.compressed {
        true => oracle::decompress(image.bytes, kept, true)?,
        false => (image.bytes.len() == kept).then(|| image.bytes.to_vec())?,
    };
    for (index, (offset, len)) in holes.enumerate() {
        let at = index * page_size + offset;
        pages.splice(at..at, vec![0; len]);
    }
    Some(pages)
}

/// Packs `bytes` as standard pages, whatever their headers say. Only the holes may be lost.
fn pack_again(bytes: &[u8], page_size: usize, level: Level, side: Side) {
    let pages: Vec<_> = bytes.chunks(page_size).map(|page| Page::standard(page).unwrap()).collect();
    let holes: Vec<_> = pages.iter().map(Page::hole).collect();
    let compressor = Compressor::new(level);
    let mut dst = Guarded::filled(bytes.len(), 0xa5, side);
    let mut workspace =
        Box::new_uninit_slice(page::workspace_size(&compressor, pages.len(), page_size).unwrap());
    let image = page::compress_many(&compressor, &pages, &mut dst, &mut workspace).unwrap();

    let mut expected = bytes.to_vec();
    for (page, hole) in expected.chunks_mut(page_size).zip(&holes) {
        page[hole.offset.into()..][..hole.len.into()].fill(0);
    }
    assert!(model(image, &holes, page_size) == Some(expected), "{level}, {holes:?}");
}
