//! What the levels promise about size, on many shapes of ordinary data from 2 KB to 1 MB.

use pglzx::{Level, Strategy};
use pglzx_testkit::data::{self, shapes::SHAPES};
use pglzx_testkit::oracle;

/// What one level stored for a set.
#[derive(Default)]
struct Stored {
    bytes: usize,
    /// Values that it refused, and PostgreSQL did not.
    lost: usize,
}

impl Stored {
    fn add(&mut self, src: &[u8], level: Level, stock_takes_it: bool) {
        let stream = pglzx::compress(src, level).ok();
        if let Some(stream) = &stream {
            assert!(oracle::decompress(stream, src.len(), true).is_some_and(|raw| raw == src));
        }
        self.lost += usize::from(stock_takes_it && stream.is_none());
        self.bytes += stream.map_or(src.len(), |stream| stream.len());
    }
}

fn check_sets(len: usize, count: usize) {
    let mut broken = Vec::new();
    for shape in SHAPES {
        let rng = &mut data::rng(len as u64);
        let (mut stock, mut balanced, mut fast) = (0, Stored::default(), Stored::default());
        for _ in 0..count {
            let src = shape.generate(rng, len);
            let stream = oracle::compress(&src, &Strategy::DEFAULT);
            balanced.add(&src, Level::Balanced, stream.is_some());
            fast.add(&src, Level::Fast, stream.is_some());
            stock += stream.map_or(len, |stream| stream.len());
        }
        let [balanced_size, fast_size] =
            [&balanced, &fast].map(|set| set.bytes as f64 / stock as f64);
        if balanced_size > 1.03 || fast_size > 3.0 || balanced.lost + fast.lost > 0 {
            broken.push(format!(
                "{}: balanced {balanced_size:.3} with {} refused, fast {fast_size:.3} with {}",
                shape.name, balanced.lost, fast.lost
            ));
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn values_of_2_kb() {
    check_sets(2000, 64);
}

#[test]
fn values_of_8_kb() {
    check_sets(8192, 24);
}

#[test]
fn values_of_64_kb() {
    check_sets(65_536, 3);
}

#[test]
fn values_of_1_mb() {
    check_sets(1 << 20, 1);
}
