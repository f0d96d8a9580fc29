//! `seeds TARGET FOLDER` writes the inputs that a target starts from.

use pglzx::page::{self, Page};
use pglzx::{Compressor, Level, Strategy};
use pglzx_testkit::check::columnar::LEVELS;
use pglzx_testkit::columnar;
use pglzx_testkit::data::relations::{PageKind, without_hole};
use pglzx_testkit::data::{self, Kind};
use pglzx_testkit::{oracle, stream};
use std::{env, fs, path::Path};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, target, folder] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: seeds TARGET FOLDER".into());
    };
    let seeds = match target.as_str() {
        "decoder" => streams(),
        "stream" => split_streams(),
        "round_trip" | "stock" | "backends" => inputs(),
        "stale_bytes" => [behind(0, inputs()), behind(1, streams())].concat(),
        "page" => images(),
        "wal" => wal_scripts(),
        "delta" => row_pairs(),
        "redo" => deltas(),
        "columnar_encode" => pages(),
        "columnar_decode" => columnar_images(),
        _ => return Err(format!("no seeds are defined for {target}").into()),
    };
    fs::create_dir_all(folder)?;
    for (index, seed) in seeds.iter().enumerate() {
        fs::write(Path::new(folder).join(format!("seed-{index}")), seed)?;
    }
    Ok(())
}

fn behind(byte: u8, seeds: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    seeds.into_iter().map(|seed| [vec![byte], seed].concat()).collect()
}

/// For `Encode::parse`.
fn inputs() -> Vec<Vec<u8>> {
    let (rng, mut seeds) = (&mut data::rng(1), Vec::new());
    for (index, kind) in (0..).zip(Kind::ALL) {
        for (size, len) in (0..).zip([40, 300, 1500, 8192]) {
            let header = [index + size, 2 * (index / 3), index, 10];
            seeds.push([&header[..], &kind.generate(rng, len)].concat());
        }
        // A recipe: this kind, zeros up to near 32 or 64 KiB, and then more of it and a far copy.
        let (piece, zeros) = (7 | index << 3, [0x78, 0xf8][usize::from(index / 4 % 2)]);
        let steps = [[piece, 0, 0, 6], [6, 0, 0, zeros], [piece, 1, 0, 20], [2, 255, 0xfd, 0x0f]];
        seeds.push([&[index, 1, 0, 0], steps.as_flattened()].concat());
    }
    seeds
}

/// For `Decode::parse`.
fn streams() -> Vec<Vec<u8>> {
    let rng = &mut data::rng(2);
    let mut streams: Vec<_> =
        (0..32).map(|n| stream::synthesise(rng, 8 << (n % 14)).stream).collect();
    for kind in Kind::ALL {
        streams.extend(oracle::compress(&kind.generate(rng, 6000), &Strategy::ALWAYS));
    }
    (0..).zip(streams).map(|(mode, stream)| [vec![mode, 200, 1], stream].concat()).collect()
}

/// For the target `stream`: streams in short pieces, in long ones, or in a mix of both.
fn split_streams() -> Vec<Vec<u8>> {
    let splits = [
        [1, 9, 20, 0, 0, 45, 33, 70],
        [190, 208, 190, 230, 190, 255, 190, 208],
        [255, 100, 2, 255, 60, 150, 170, 3],
    ];
    let split = |(stream, sizes): (Vec<u8>, &[u8; 8])| [&sizes[..], &stream].concat();
    streams().into_iter().zip(splits.iter().cycle()).map(split).collect()
}

/// For the target `page`.
fn images() -> Vec<Vec<u8>> {
    let (rng, mut seeds) = (&mut data::rng(3), Vec::new());
    for (size_code, size) in [(0, 1024), (3, 8192), (6, 32_768)] {
        for (level, count) in (0..).zip([1, 1, 2, 3]) {
            for kind in [Kind::Heap, Kind::Btree, Kind::Runs, Kind::Random] {
                let bytes = kind.generate(rng, count * size);
                let pages: Vec<_> = bytes.chunks(size).flat_map(Page::standard).collect();
                let (mut dst, mut workspace) = (bytes.clone(), Box::new_uninit_slice(bytes.len()));
                let compressor = Compressor::new(Level::Stock);
                let image = page::compress_many(&compressor, &pages, &mut dst, &mut workspace);
                let image = image.unwrap();

                let mode = size_code | (count as u8) << 3 | u8::from(image.compressed) << 6;
                let holes = pages.iter().flat_map(|page| [page.hole().offset, page.hole().len]);
                let holes: Vec<u8> = holes.flat_map(u16::to_le_bytes).collect();
                seeds.push([&[mode, level], &holes[..], image.bytes].concat());
            }
        }
    }
    seeds
}

/// For the target `delta`.
fn row_pairs() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (old, new) in pglzx_testkit::updates::WORKLOADS.iter().flat_map(|kind| kind.updates(4)) {
        let delta = pglzx::delta::encode(&old, &new).unwrap();
        let (len, recipe) = ((old.len() as u16).to_le_bytes(), &new[..new.len().min(20)]);
        let stretch = seeds.len() as u8 | 3;
        for (mode, rest) in [(0, &delta[..]), (1, &new), (2, recipe), (stretch, recipe)] {
            seeds.push([&[mode][..], &len, &old, rest].concat());
        }
    }
    seeds
}

/// For the target `redo`.
fn deltas() -> Vec<Vec<u8>> {
    let updates = pglzx_testkit::updates::WORKLOADS.iter().flat_map(|kind| kind.updates(4));
    let mut seeds = Vec::new();
    for (old, new) in updates {
        let (len, delta) = (old.len() as u16, pglzx::delta::encode(&old, &new).unwrap());
        for mode in 0..4 {
            seeds.push([&[mode][..], &len.to_le_bytes(), &delta].concat());
        }
    }
    let large = include_bytes!("../../tests/delta/golden/large.delta");
    seeds.extend((0..4).map(|mode| [&[mode | 0x0c, 0xff, 0xff], &large[9..]].concat()));
    seeds
}

/// For the target `columnar_encode`: small pages, and recipes for pages of each size.
fn pages() -> Vec<Vec<u8>> {
    let (rng, mut seeds) = (&mut data::rng(4), Vec::new());
    for number in 0..24 {
        let page = match number % 4 {
            0 => columnar::pages::of_columns(rng, 1024),
            _ => PageKind::choose(rng).generate(rng, 1024),
        };
        let (mode, text) = ((number / 4 % 2) << 2, Kind::Mixed.generate(rng, 200));
        seeds.push([&[mode, 0, 0], &without_hole(&page)[..]].concat());
        seeds.push([&[mode | 1 | number << 5, number, 3], &text[..]].concat());
        seeds.push(vec![mode | 2 | number << 3, number, 0, 26, 0, 1, 0]);
        seeds.push(vec![mode | 3 | number << 3, 5 * number, 0, 7 | number << 3, 0, 0, 8]);
    }
    seeds
}

/// For the target `columnar_decode`: the encoder's images, and short ones of random choices.
fn columnar_images() -> Vec<Vec<u8>> {
    let (rng, mut images) = (&mut data::rng(5), Vec::new());
    for level in LEVELS.repeat(24) {
        let page = columnar::pages::any(rng);
        images.push((pglzx::columnar::encode(&page, level).unwrap(), page.len()));
    }
    for len in [24, 60, 200, 200, 1000, 1000, 9000, 32_768].repeat(8) {
        images.push((columnar::synthesise(rng, len), len));
    }
    let page = columnar::pages::of_posting_lists(rng, 4096, 200);
    images.push((pglzx::columnar::encode(&page, Level::Fast).unwrap(), page.len()));
    images.retain(|(image, _)| pglzx::columnar::is_columnar(image) && image.len() < 3000);
    let seed = |(image, len): (Vec<u8>, usize)| {
        [&[0], &(len as u16).to_le_bytes()[..], &image[4..]].concat()
    };
    images.into_iter().map(seed).collect()
}

/// For the target `wal`: records over a page boundary, an image, and one step of each kind.
fn wal_scripts() -> Vec<Vec<u8>> {
    let stream = pglzx::compress(&[7; 192], Level::Stock).unwrap();
    let image = [&[2 | 5 << 3, 0x40, 0x1f, stream.len() as u8], &stream[..]].concat();
    let script = |step| [&[0, 0, 5, 0], &image[..], &[step, 90, 0, 2, 255, 0, 0, 9, 0, 0]].concat();
    (0..8).map(script).collect()
}
