//! Page images against PostgreSQL's rules for WAL, with its own compressor as the oracle.

use pglzx::page::{self, Hole, Image, Page, PageError};
use pglzx::{Backend, CompressError, Compressor, Level, Strategy};
use pglzx_testkit::data::{self, Kind};
use pglzx_testkit::oracle;
use rand::{Rng, SeedableRng, rngs::SmallRng};

const SIZES: [usize; 6] = [1024, 2048, 4096, 8192, 16384, 32768];
const STOCK: Compressor = Compressor::new(Level::Stock);

fn set_bounds(page: &mut [u8], lower: usize, upper: usize) {
    page[12..14].copy_from_slice(&(lower as u16).to_ne_bytes());
    page[14..16].copy_from_slice(&(upper as u16).to_ne_bytes());
}

/// A page with a sane header and no zero after it, so that a wrongly zeroed byte shows.
fn random_page(rng: &mut SmallRng, size: usize) -> Vec<u8> {
    let letters = [1, 2, 4, 255][rng.random_range(0..4)];
    let mut page: Vec<u8> = (0..size).map(|_| rng.random_range(1..=letters)).collect();
    let lower = rng.random_range(24..size);
    set_bounds(&mut page, lower, rng.random_range(lower..=size));
    page
}

/// The bytes that an image must hold, and the page that it must give back.
fn cut_and_zeroed(page: &[u8], hole: Hole) -> (Vec<u8>, Vec<u8>) {
    let range = usize::from(hole.offset)..usize::from(hole.offset + hole.len);
    let (mut cut, mut zeroed) = (page.to_vec(), page.to_vec());
    cut.drain(range.clone());
    zeroed[range].fill(0);
    (cut, zeroed)
}

/// The bytes of an image, and whether they are compressed.
fn image_of(compressor: &Compressor, pages: &[Page<'_>], size: usize) -> (Vec<u8>, bool) {
    let needed = page::workspace_size(compressor, pages.len(), size).unwrap();
    let (mut dst, mut workspace) = (vec![0; pages.len() * size], Box::new_uninit_slice(needed));
    let image = page::compress_many(compressor, pages, &mut dst, &mut workspace).unwrap();
    (image.bytes.to_vec(), image.compressed)
}

#[test]
fn a_hole_needs_a_header_that_makes_sense() {
    let none = Hole::NONE;
    for (lower, upper, hole) in [
        (24, 8192, Hole { offset: 24, len: 8168 }),
        (24, 25, Hole { offset: 24, len: 1 }),
        (8191, 8192, Hole { offset: 8191, len: 1 }),
        (0, 0, none),
        (23, 8192, none),
        (100, 100, none),
        (101, 100, none),
        (24, 8193, none),
        (65534, 65535, none),
    ] {
        let mut bytes = [1; 8192];
        set_bounds(&mut bytes, lower, upper);
        assert_eq!(Page::standard(&bytes).unwrap().hole(), hole, "{lower}..{upper}");
        assert_eq!(Page::opaque(&bytes).unwrap().hole(), none);
    }
}

#[test]
fn map_pages_keep_the_live_bytes_behind_an_empty_header() {
    // Both kinds are initialised as empty pages, and never move their bounds. The visibility map
    // holds two bits a heap page; the free-space map holds a tree of one-byte categories.
    let visibility = |at: usize| if at.is_multiple_of(97) { 0x55 } else { 0xff };
    let free_space = |at: usize| (255 >> (at.ilog2() % 6)) as u8;
    for fill in [visibility, free_space] {
        let mut bytes: Vec<u8> = (1..=8192).map(fill).collect();
        set_bounds(&mut bytes, 24, 8192);
        assert_eq!(Page::standard(&bytes).unwrap().hole().len, 8168);

        let page = Page::opaque(&bytes).unwrap();
        for &level in Level::ALL {
            let (image, compressed) = image_of(&Compressor::new(level), &[page], 8192);
            let mut restored = [0; 8192];
            page::restore(Image { bytes: &image, compressed }, page.hole(), &mut restored).unwrap();
            assert!(compressed && restored == *bytes, "{level}");
        }
    }
}

#[test]
fn level_stock_writes_the_image_that_postgresql_writes() {
    let mut rng = SmallRng::seed_from_u64(1);
    let mut compressed = 0;
    for round in 0..200 {
        let bytes = random_page(&mut rng, SIZES[round % 4]);
        let page = Page::standard(&bytes).unwrap();
        let (cut, _) = cut_and_zeroed(&bytes, page.hole());
        let stream = oracle::compress(&cut, &Strategy::DEFAULT);
        let expected =
            Image { bytes: stream.as_ref().unwrap_or(&cut), compressed: stream.is_some() };
        assert_eq!(page::compress(&STOCK, page, &mut vec![0; bytes.len()]), Ok(expected));
        compressed += usize::from(expected.compressed);
    }
    assert!((100..190).contains(&compressed), "both outcomes must occur: {compressed}");
}

#[test]
fn a_stream_is_kept_only_if_it_saves_more_than_the_holes_length_costs() {
    let compressor = STOCK.strategy(Strategy::ALWAYS);
    let mut rng = SmallRng::seed_from_u64(2);
    let noise: Vec<u8> = (0..1024).map(|_| rng.random()).collect();
    for (hole_len, cost) in [(0, 0), (24, 2)] {
        let mut savings = Vec::new();
        for run in 90..160 {
            let mut bytes = noise.clone();
            bytes[100..100 + run].fill(0);
            set_bounds(&mut bytes, 500, 500 + hole_len);
            let page = Page::standard(&bytes).unwrap();
            let (cut, _) = cut_and_zeroed(&bytes, page.hole());
            let saved =
                oracle::compress(&cut, &Strategy::ALWAYS).map_or(0, |s| cut.len() - s.len());
            assert_eq!(image_of(&compressor, &[page], 1024).1, saved > cost, "saves {saved}");
            savings.push(saved);
        }
        assert!((0..4).all(|saved| savings.contains(&saved)), "{savings:?}");
    }
}

#[test]
fn pages_of_each_size_come_back_with_their_holes_zeroed() {
    let mut rng = SmallRng::seed_from_u64(3);
    for (size, count) in SIZES.into_iter().flat_map(|size| [1, 2, 5].map(|count| (size, count))) {
        for &level in Level::ALL {
            let blocks: Vec<_> = (0..count).map(|_| random_page(&mut rng, size)).collect();
            let mut read =
                |b| if rng.random_bool(0.8) { Page::standard(b) } else { Page::opaque(b) };
            let pages: Vec<_> = blocks.iter().map(|block| read(block).unwrap()).collect();
            let holes: Vec<_> = pages.iter().map(Page::hole).collect();
            let (cut, zeroed): (Vec<_>, Vec<_>) =
                blocks.iter().zip(&holes).map(|(block, &hole)| cut_and_zeroed(block, hole)).unzip();
            let (cut, zeroed) = (cut.concat(), zeroed.concat());

            let (bytes, compressed) = image_of(&Compressor::new(level), &pages, size);
            if compressed {
                assert_eq!(oracle::decompress(&bytes, cut.len(), true).as_ref(), Some(&cut));
            } else {
                assert_eq!(bytes, cut);
            }
            for (bytes, compressed) in [(&bytes, compressed), (&cut, false)] {
                let mut restored = vec![0xee; count * size];
                page::restore_many(Image { bytes, compressed }, &holes, &mut restored).unwrap();
                assert!(restored == zeroed, "{count} of {size} at {level}");
            }
        }
    }
}

#[test]
fn too_little_memory_is_an_error_whatever_the_page_holds() {
    let mut bytes = [0; 16384];
    set_bounds(&mut bytes, 24, 8192);
    let (small, large) = (Page::standard(&bytes[..8192]).unwrap(), Page::opaque(&bytes).unwrap());
    let mut dst = [0; 16384];

    let short = Err(PageError::Memory(CompressError::OutputTooSmall { needed: 8192 }));
    assert_eq!(page::compress(&STOCK, small, &mut dst[..8191]), short);
    let none = |needed| Err(PageError::Memory(CompressError::WorkspaceTooSmall { needed }));
    assert_eq!(page::compress(&STOCK, large, &mut dst), none(16384));
    let max = Compressor::new(Level::Max);
    assert_eq!(page::compress(&max, small, &mut dst), none(max.workspace_size(8192)));
    let mut workspace = Box::new_uninit_slice(16383);
    assert_eq!(page::compress_many(&STOCK, &[small; 2], &mut dst, &mut workspace), none(16384));
}

#[test]
fn impossible_sizes_and_counts_are_refused() {
    for size in [0, 24, 512, 8191, 8193, 65536] {
        let error = PageError::BadPageSize { size };
        assert_eq!(Page::standard(&vec![0; size]).unwrap_err(), error);
        let image = Image { bytes: &vec![0; size], compressed: false };
        assert_eq!(page::restore(image, Hole::NONE, &mut vec![0; size]), Err(error));
    }
    for count in [0, 1 << 18, usize::MAX] {
        let refused = Err(PageError::BadPageCount { count });
        assert_eq!(page::workspace_size(&STOCK, count, 8192), refused);
    }

    let pages = [Page::opaque(&[0; 1024]).unwrap(), Page::opaque(&[0; 2048]).unwrap()];
    let (mut dst, empty) = ([0; 4097], PageError::BadPageCount { count: 0 });
    assert_eq!(page::compress_many(&STOCK, &pages, &mut dst, &mut []), Err(PageError::UnevenPages));
    assert_eq!(page::compress_many(&STOCK, &[], &mut dst, &mut []), Err(empty));
    let image = Image { bytes: &[0; 4096], compressed: false };
    assert_eq!(page::restore_many(image, &[Hole::NONE; 2], &mut dst), Err(PageError::UnevenPages));
    assert_eq!(page::restore_many(image, &[], &mut dst), Err(empty));
}

#[test]
fn an_image_that_disagrees_with_its_hole_is_refused() {
    let stream = oracle::compress(&[9; 8000], &Strategy::DEFAULT).unwrap();
    let compressed = Image { bytes: &stream, compressed: true };
    let raw = Image { bytes: &[9; 8000], compressed: false };
    let restore = |image, offset, len| page::restore(image, Hole { offset, len }, &mut [0; 8192]);

    for image in [compressed, raw] {
        assert_eq!(restore(image, 8000, 192), Ok(()));
        for (offset, len) in [(8001, 192), (0, 192), (24, 0), (65535, 65535)] {
            assert_eq!(restore(image, offset, len), Err(PageError::BadHole(Hole { offset, len })));
        }
    }
    assert_eq!(restore(raw, 24, 191), Err(PageError::BadImageSize { len: 8000, expected: 8001 }));
    assert_eq!(restore(raw, 24, 193), Err(PageError::BadImageSize { len: 8000, expected: 7999 }));
    assert!(matches!(restore(compressed, 24, 191), Err(PageError::Corrupt(_))));
    assert!(matches!(restore(compressed, 24, 1000), Err(PageError::Corrupt(_))));
}

/// Makes level `from` hand the page over to level `to`. The proof is an image of that level's bytes.
fn hand_over(backend: Backend, bytes: &[u8], from: Level, to: Level) {
    let image = |level, min_comp_rate| {
        let mut strategy = Strategy::ALWAYS;
        strategy.min_comp_rate = min_comp_rate;
        let compressor = Compressor::new(level).backend(backend).strategy(strategy);
        let mut dst = vec![0; bytes.len()];
        let image = page::compress(&compressor, Page::standard(bytes).unwrap(), &mut dst).unwrap();
        assert!(image.compressed, "{level} on {backend}");
        image.bytes.to_vec()
    };
    let (expected, mut rate) = (image(to, 0), 0);
    if from == Level::Fast {
        // `fast` hands over when it just misses the rate, so ask for what `to` only just saves.
        assert!(image(from, 0).len() > expected.len());
        let raw_len = bytes.len() - usize::from(Page::standard(bytes).unwrap().hole().len);
        rate = 99 - (100 * expected.len() / raw_len) as i32;
    }
    assert!(image(from, rate) == expected, "{from} to {to} on {backend}");
}

/// An overflow aborts the test. `make check` measures the optimised build, on one backend.
#[test]
fn a_page_call_fits_a_small_stack_on_every_backend() {
    const PROMISED: usize = 64 << 10;
    const THREAD_OVERHEAD: usize = 8 << 10;

    let rng = &mut data::rng(4);
    let mut text = Kind::Json.generate(rng, 8192);
    // `balanced` hands these to `stock` unless it meets a zero early on, even in the header.
    let mut letters: Vec<u8> = (0..8192).map(|_| rng.random_range(b'a'..=b'd')).collect();
    set_bounds(&mut text, 0x818, 0x858);
    set_bounds(&mut letters, 0x818, 0x858);

    let calls = move || {
        let mut rng = SmallRng::seed_from_u64(4);
        let (mut dst, mut restored) = (vec![0; 8192], vec![0; 8192]);
        for backend in Backend::available() {
            hand_over(backend, &text, Level::Fast, Level::Balanced);
            hand_over(backend, &letters, Level::Balanced, Level::Stock);
            hand_over(backend, &letters, Level::Fast, Level::Stock); // by way of `balanced`
        }
        for backend in Backend::available().flat_map(|backend| [backend; 12]) {
            let bytes = random_page(&mut rng, 8192);
            let page = Page::standard(&bytes).unwrap();
            for level in [Level::Stock, Level::Fast, Level::Balanced] {
                let compressor = Compressor::new(level).backend(backend);
                let image = page::compress(&compressor, page, &mut dst).unwrap();
                page::restore(image, page.hole(), &mut restored).unwrap();
                assert!(restored == cut_and_zeroed(&bytes, page.hole()).1, "{level} on {backend}");
            }
        }
    };
    let thread = std::thread::Builder::new().stack_size(PROMISED + THREAD_OVERHEAD);
    thread.spawn(calls).unwrap().join().unwrap();
}

#[test]
fn any_engines_image_is_the_page_less_its_hole_as_postgresql_would_compress_it() {
    let rng = &mut SmallRng::seed_from_u64(12);
    let mut workspace = Box::new_uninit_slice(page::small_stack_workspace_size(&STOCK, 65536));
    let mut streams = 0;
    for size in [512, 1000, 4096, 8192, 65536].repeat(12) {
        let bytes = random_page(rng, size);
        let offset = [0, rng.random_range(0..size)][rng.random_range(0..2)];
        let most = (size - offset).min(65535);
        let len = [0, most, rng.random_range(0..=most)][rng.random_range(0..3)];
        let hole = Hole { offset: offset as u16, len: len as u16 };
        let cut = [&bytes[..offset], &bytes[offset + len..]].concat();
        let stream = oracle::compress(&cut, &Strategy::DEFAULT);
        streams += usize::from(stream.is_some());

        let expected = stream.unwrap_or(cut);
        let mut image = vec![0; expected.len()];
        let encoded = page::encode(&STOCK, &bytes, hole, &mut image, &mut workspace);
        assert!(encoded == Ok(expected.len()) && image == expected, "{size}, {hole:?}");

        let mut restored = vec![1; size];
        page::decode(&image, hole, &mut restored).unwrap();
        assert!(restored == [&bytes[..offset], &vec![0; len], &bytes[offset + len..]].concat());
    }
    assert!((20..55).contains(&streams), "{streams} of 60 images are streams");
}

#[test]
fn any_engines_page_has_limits_too() {
    let (bytes, mut dst) = (vec![0; 65537], vec![0; 65537]);
    let mut encode = |size, hole| page::encode(&STOCK, &bytes[..size], hole, &mut dst, &mut []);
    assert_eq!(encode(65537, Hole::NONE), Err(PageError::PageTooLarge { size: 65537 }));
    let outside = Hole { offset: 500, len: 13 };
    assert_eq!(encode(512, outside), Err(PageError::BadHole(outside)));
    let needed = page::small_stack_workspace_size(&STOCK, 8193);
    let no_workspace = PageError::Memory(CompressError::WorkspaceTooSmall { needed });
    assert_eq!(encode(8193, Hole::NONE), Err(no_workspace));

    let too_long = PageError::BadImageSize { len: 513, expected: 512 };
    assert_eq!(page::decode(&bytes[..513], Hole::NONE, &mut dst[..512]), Err(too_long));
    assert_eq!(page::decode(&[], outside, &mut dst[..512]), Err(PageError::BadHole(outside)));
}
