//! Shapes of ordinary data: arrays, table rows, logs and documents, at any length.

use super::{documents, gather, length, random};
use rand::{Rng, RngCore, rngs::SmallRng};

/// One shape of data: a run of like items.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// A name for reports and files.
    pub name: &'static str,
    item: fn(&mut Draw) -> Vec<u8>,
}

impl Shape {
    /// Exactly `len` bytes of this shape. From one seed, a shorter value is a prefix of a longer.
    pub fn generate(self, rng: &mut SmallRng, len: usize) -> Vec<u8> {
        let mut draw = Draw { seed: rng.next_u64(), rng, index: 0, position: 0 };
        gather(len, |out| {
            out.extend((self.item)(&mut draw));
            draw.index += 1;
        })
    }
}

/// Each line names a shape, and makes its next item from the [`Draw`] `$draw`.
macro_rules! shapes {
    ($draw:ident; $($name:literal => $item:expr,)*) => {
        &[$(Shape { name: $name, item: |$draw| $item.into() }),*]
    };
}

/// Every shape. Arrays and rows are laid out as PostgreSQL does on a little-endian machine.
pub const SHAPES: &[Shape] = shapes! { d;
    "bools" => [d.percent(50).into()],
    "bools-rare" => [d.percent(5).into()],
    "bitmap-sparse" => [(0..8).map(|bit| u8::from(d.percent(4)) << bit).sum()],
    "mask-runs" => vec![d.index as u8 % 2 * 255; 1 + length(d.rng, 120)],
    "int2-small" => (d.below(12) as i16).to_le_bytes(),
    "int2-terrain" => (800 + d.walk(-3, 3) as i16).to_le_bytes(),
    "int4-flags" => int4(d.below(2)),
    "int4-ratings" => int4(1 + d.below(5)),
    "int4-hundreds" => int4(d.below(1000)),
    "int4-skewed" => int4(length(d.rng, 100_000) as i64),
    "int4-serial" => int4(d.seed as i64 % 1000 + d.index),
    "int4-sorted" => int4(d.walk(1, 40)),
    "int4-enums" => int4(16_402 + 2 * length(d.rng, 7) as i64),
    "int8-ratings" => (1 + d.below(5)).to_le_bytes(),
    "int8-ids" => (7_000_000_000 + d.below(3_000_000)).to_le_bytes(),
    "int8-phones" => d.phone().to_le_bytes(),
    "int8-cents" => (100 * d.below(200) + 99).to_le_bytes(),
    "dates" => int4(9000 + d.below(365)),
    "timestamps-regular" => (EPOCH + d.index * 60 * SECOND).to_le_bytes(),
    "timestamps-jittered" => (EPOCH + d.index * 10 * SECOND + d.below(10 * SECOND)).to_le_bytes(),
    "timestamps-seconds" => (EPOCH + d.walk(1, 90) * SECOND).to_le_bytes(),
    "timestamps-bursts" => (EPOCH + d.walk(1, 3000)).to_le_bytes(),
    "float4-dense" => d.rng.random_range(-1f32..1.0).to_le_bytes(),
    "float4-sparse" => (f32::from(d.percent(10)) * d.rng.random::<f32>()).to_le_bytes(),
    "float8-prices" => (d.below(5000) as f64 / 100.0).to_le_bytes(),
    "float8-readings" => ((200 + d.walk(-2, 2)) as f64 / 10.0).to_le_bytes(),
    "float8-grid" => [d.index % 50, d.index / 50].map(|n| (n as f64 * 0.01).to_le_bytes()).concat(),
    "numerics" => [int4(40), int4(0x8100 | d.below(300) << 16), int4(d.below(100) * 100)].concat(),
    "uuids-recurring" => d.recurring(60, |rng| random(rng, 16)),
    "uuids-by-time" => [&d.walk(0, 9).to_be_bytes()[2..], &random(d.rng, 10)].concat(),
    "uuids-text" => [4, 2, 2, 2, 6].map(|len| hex(&random(d.rng, len))).join("-") + "\n",
    "phones-text" => format!("+1{}\n", d.phone()),
    "status-texts" => varlena(d.pick(STATUSES)),
    "status-rows" => d.row(10, |d| varlena(d.pick(STATUSES))),
    "bool-rows" => d.row(40, |d| vec![d.percent(50).into()]),
    "rating-rows" => d.row(30, |d| int4(1 + d.below(5))),
    "padded-rows" => d.row(1, |d| [int4(d.below(5000)), varlena(&" ".repeat(84))].concat()),
    "fixed-width" => format!("{:08}{:<24}{:<12}\n", d.walk(1, 1), d.words(2), d.pick(STATUSES)),
    "csv-digits" => d.list(20, ",", |d, _| d.below(10).to_string()) + "\n",
    "csv-survey" => d.list(12, ",", |d, _| d.pick(&["yes", "no", "unsure", ""]).into()) + "\n",
    "csv-orders" => format!("{},{},{},{}\n", d.clock(), d.phone(), d.words(3), d.pick(STATUSES)),
    "json-flags" => d.object(&["view", "edit", "remove", "invite", "bill"], &["true", "false"]),
    "json-states" => d.object(&["order", "payment", "parcel"], &[r#""open""#, r#""done""#, "null"]),
    "json-numbers" => format!("[{}],", d.list(3, ",", |d, _| d.below(256).to_string())),
    "json-events" => format!(r#"{{"at":"{}","user":{},"ok":true}},"#, d.clock(), d.below(500)),
    "html-cells" => format!(r#"<td class="{}">{}</td>"#, d.pick(STATUSES), d.below(100)),
    "hex-points" => hex(&(13.0 + d.walk(-50, 50) as f64 / 1e5).to_le_bytes()),
    "log-recurring" => d.recurring(12, sentence),
    "log-stamped" => [d.clock().into(), b" INFO ".into(), d.recurring(40, sentence)].concat(),
    "log-access" => format!("10.0.0.{} [{}] GET /{} 200\n", d.below(30), d.clock(), d.words(1)),
    "long-matches" => d.recurring(6, |rng| random(rng, 150)),
    "edited-copies" => d.edited(700, 100),
    "near-repeats" => d.edited(40, 12),
};

const SECOND: i64 = 1_000_000;
/// A `timestamptz` in 2025.
const EPOCH: i64 = 800_000_000 * SECOND;
const STATUSES: &[&str] = &["queued", "running", "finished"];

/// What the items of one value are drawn from.
struct Draw<'a> {
    rng: &'a mut SmallRng,
    /// Fixes what recurs throughout the value.
    seed: u64,
    /// The number of items so far.
    index: i64,
    /// Where [`Draw::walk`] has got to.
    position: i64,
}

impl Draw<'_> {
    fn below(&mut self, end: i64) -> i64 {
        self.rng.random_range(0..end)
    }

    fn percent(&mut self, chance: u32) -> bool {
        self.rng.random_ratio(chance, 100)
    }

    fn pick(&mut self, words: &[&'static str]) -> &'static str {
        words[self.rng.random_range(0..words.len())]
    }

    /// The sum of all steps so far, with a new one of `least` to `most`.
    fn walk(&mut self, least: i64, most: i64) -> i64 {
        self.position += self.rng.random_range(least..=most);
        self.position
    }

    fn phone(&mut self) -> i64 {
        self.rng.random_range(2_000_000_000..10_000_000_000)
    }

    /// A time of day, a few seconds after the last.
    fn clock(&mut self) -> String {
        let now = self.walk(0, 5);
        format!("2025-06-14 {:02}:{:02}:{:02}", now / 3600 % 24, now / 60 % 60, now % 60)
    }

    fn words(&mut self, most: usize) -> String {
        let mut out = Vec::new();
        documents::words(self.rng, &mut out, most);
        String::from_utf8(out).expect("words are UTF-8")
    }

    fn list(
        &mut self,
        count: usize,
        comma: &str,
        f: impl Fn(&mut Self, usize) -> String,
    ) -> String {
        (0..count).map(|index| f(self, index)).collect::<Vec<_>>().join(comma)
    }

    fn object(&mut self, keys: &[&str], values: &[&'static str]) -> String {
        let fields =
            self.list(keys.len(), ", ", |d, i| format!("{:?}: {}", keys[i], d.pick(values)));
        format!("{{{fields}}}, ")
    }

    /// One of `count` items that `make` gives, the same ones throughout the value.
    fn recurring(&mut self, count: i64, make: impl Fn(&mut SmallRng) -> Vec<u8>) -> Vec<u8> {
        make(&mut super::rng(self.seed ^ self.below(count) as u64))
    }

    /// The same `len` bytes each time, but for one byte in `percent` of the copies.
    fn edited(&mut self, len: usize, percent: u32) -> Vec<u8> {
        let mut copy = self.recurring(1, |rng| random(rng, len));
        if self.percent(percent) {
            // Short records differ in one field, and long ones anywhere.
            copy[if len < 100 { len - 1 } else { self.rng.random_range(0..len) }] =
                self.rng.random();
        }
        copy
    }

    /// A heap tuple: its header, a serial key and `columns` values, padded to eight bytes.
    fn row(&mut self, columns: u8, column: fn(&mut Self) -> Vec<u8>) -> Vec<u8> {
        let mut row = [750, 0, 0, (self.index / 60) << 16].map(int4).concat();
        row.extend([(self.index % 60) as u8 + 1, 0, columns + 1, 0, 0x02, 0x09, 24, 0]);
        row.extend(int4(self.index));
        (0..columns).for_each(|_| row.extend(column(self)));
        row.resize(row.len().next_multiple_of(8), 0);
        row
    }
}

fn int4(value: i64) -> Vec<u8> {
    (value as i32).to_le_bytes().into()
}

fn varlena(text: &str) -> Vec<u8> {
    [&[(text.len() as u8 + 1) << 1 | 1], text.as_bytes()].concat()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn sentence(rng: &mut SmallRng) -> Vec<u8> {
    let mut out = Vec::new();
    documents::sentence(rng, &mut out);
    out
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng;
    use std::collections::HashSet;

    #[test]
    fn shapes_differ_and_follow_their_seed_at_any_length() {
        let (mut names, mut values) = (HashSet::new(), HashSet::new());
        for shape in SHAPES {
            let [short, long] = [2001, 1 << 20].map(|len| shape.generate(&mut rng(1), len));
            assert_eq!((short.len(), long.len()), (2001, 1 << 20), "{}", shape.name);
            assert!(long.starts_with(&short), "{}", shape.name);
            assert!(names.insert(shape.name) && values.insert(short), "{}", shape.name);
        }
    }
}
