//! Output depends on the input, the strategy and the level, and on nothing else.

use pglzx::{Compressor, Level, Strategy};
use pglzx_testkit::check;
use pglzx_testkit::data::{self, Kind, shapes::SHAPES};
use rand::{Rng, seq::SliceRandom};
use std::thread;

/// Inputs of many sizes, each with a compressor for it.
fn cases(seed: u64) -> Vec<(Compressor, Vec<u8>)> {
    let rng = &mut data::rng(seed);
    let mut cases = Vec::new();
    for kind in [Kind::Heap, Kind::Text, Kind::Runs, Kind::Mixed] {
        for len in [45, 200, 900, 5000] {
            let src = kind.generate(rng, len);
            let compressor = |&level| Compressor::new(level).strategy(Strategy::ALWAYS);
            cases.extend(Level::ALL.iter().map(|level| (compressor(level), src.clone())));
        }
    }
    cases
}

#[test]
fn not_on_earlier_calls_or_other_threads() {
    let cases: Vec<_> = cases(1).into_iter().map(|(c, src)| (c.compress(&src), c, src)).collect();
    thread::scope(|scope| {
        for seed in 0..4 {
            let mut order: Vec<_> = cases.iter().collect();
            order.shuffle(&mut data::rng(seed));
            scope.spawn(move || {
                for (expected, compressor, src) in order {
                    assert!(compressor.compress(src) == *expected, "{compressor:?}");
                }
            });
        }
    });
}

#[test]
fn not_on_the_stack() {
    for (compressor, src) in cases(2) {
        let expected = compressor.compress(&src);
        // Left in a table, these would pass for positions and distances.
        for word in [0, 1, 7, 40, 0x0101, 0x8000, 0xfff0] {
            check::dirty_stack(word);
            assert!(compressor.compress(&src) == expected, "{compressor:?} after {word:#x}");
        }
    }
}

#[test]
fn not_on_what_the_buffers_held() {
    let rng = &mut data::rng(3);
    for _ in 0..150 {
        let len = data::length(rng, 20_000);
        let src = Kind::Mixed.generate(rng, len);
        for &level in Level::ALL {
            check::compressor_leaves_no_stale_bytes(&src, level, &Strategy::ALWAYS);
        }
    }
}

#[test]
fn not_on_alignment_spare_room_or_the_bytes_around_the_input() {
    let rng = &mut data::rng(4);
    let mut compressed = 0;
    for (compressor, src) in cases(4) {
        let Ok(expected) = compressor.compress(&src) else { continue };
        compressed += 1;
        for _ in 0..6 {
            let [src_at, dst_at, workspace_at] = [(); 3].map(|()| rng.random_range(0..64));
            // The input's own bytes lie on both sides of it, to tempt a match across an end.
            let padded = [&src.repeat(2)[2 * src.len() - src_at..], &src, &src].concat();
            let mut dst = Box::new_uninit_slice(2 * src.len() + 64);
            let mut workspace =
                Box::new_uninit_slice(workspace_at + compressor.workspace_size(src.len()));
            let stream = compressor.compress_with_workspace(
                &padded[src_at..][..src.len()],
                &mut dst[dst_at..],
                &mut workspace[workspace_at..],
            );
            let stream = stream.unwrap();
            assert!(*stream == expected, "{compressor:?} at {src_at}, {dst_at}, {workspace_at}");

            let mut raw = vec![0x5a; src_at + src.len() + 64];
            pglzx::decompress_into(stream, &mut raw[src_at..][..src.len()]).unwrap();
            assert!(raw == [&vec![0x5a; src_at], &src[..], &[0x5a; 64]].concat());
        }
    }
    assert!(compressed >= 48, "only {compressed} cases were not refused");
}

#[test]
fn not_on_the_size_of_the_output_buffer_or_where_the_tables_lie() {
    let rng = &mut data::rng(5);
    // These shapes take in each hand-over between levels, and refusals.
    for (shape, strategy) in SHAPES.iter().zip([Strategy::DEFAULT, Strategy::ALWAYS].iter().cycle())
    {
        let len = data::length(rng, 9000);
        let src = shape.generate(rng, len);
        for &level in Level::ALL {
            check::tight_buffers(&src, level, strategy, &check::compress(&src, level, strategy));
        }
    }
}
