//! Inputs on which a match finder or a decoder could fall off a cliff.

use pglzx_testkit::data::shapes::{SHAPES, Shape};
use pglzx_testkit::data::{self, Kind};
use rand::{Rng, rngs::SmallRng, seq::IndexedRandom};

/// Makes the given number of bytes.
pub type Generator = Box<dyn Fn(&mut SmallRng, usize) -> Vec<u8>>;

/// Inputs of one sort, of which the slowest is reported.
pub struct Family {
    /// Its name in tables.
    pub name: &'static str,
    /// Each member's name, empty if it is the only one, and its bytes.
    pub members: Vec<(String, Generator)>,
}

/// Runs, every period from 2 to 300, small alphabets, sorted integers, shapes of ordinary data and
/// colliding keys.
pub fn families() -> Vec<Family> {
    let one = |name, generator: Generator| Family { name, members: vec![("".into(), generator)] };
    let kind = |name, kind: Kind| one(name, Box::new(move |rng, len| kind.generate(rng, len)));
    let period = |period: usize| -> (String, Generator) {
        (period.to_string(), Box::new(move |rng, len| data::periodic(rng, period, len)))
    };
    let integers = |(width, gap): (usize, u64)| -> (String, Generator) {
        let name = format!("u{} gap {gap}", 8 * width);
        (name, Box::new(move |rng, len| data::sorted_integers(rng, width, gap, len)))
    };
    let shape = |&shape: &Shape| -> (String, Generator) {
        (shape.name.into(), Box::new(move |rng, len| shape.generate(rng, len)))
    };
    let colliding = |name, key: usize| {
        let words = colliding_words(key);
        one(name, Box::new(move |rng, len| shuffled_words(rng, &words, len)))
    };
    vec![
        one("one run", Box::new(|rng, len| vec![rng.random(); len])),
        kind("runs", Kind::Runs),
        Family { name: "each period, 2 to 300", members: (2..=300).map(period).collect() },
        kind("mixed periods", Kind::Periods),
        kind("two letters", Kind::TwoLetters),
        kind("four letters", Kind::FourLetters),
        Family {
            name: "sorted integers",
            members: [(4, 1), (4, 100), (8, 1), (8, 100)].map(integers).into(),
        },
        Family { name: "shapes of ordinary data", members: SHAPES.iter().map(shape).collect() },
        kind("collisions in stock's hash", Kind::Colliding),
        colliding("collisions in fast's hash", 4),
        colliding("collisions in balanced's hash", 3),
    ]
}

/// 256 keys of `key` bytes that share a bucket of the hash that `fast` and `balanced` use.
fn colliding_words(key: usize) -> Vec<Vec<u8>> {
    let multiplier = 0x9e37_79b1u32 << (32 - 8 * key);
    let rng = &mut data::rng(3);
    std::iter::repeat_with(|| rng.random::<u32>())
        .filter(|word| word.wrapping_mul(multiplier) >> 20 == 0x123)
        .map(|word| word.to_le_bytes()[..key].to_vec())
        .take(256)
        .collect()
}

fn shuffled_words(rng: &mut SmallRng, words: &[Vec<u8>], len: usize) -> Vec<u8> {
    std::iter::from_fn(|| words.choose(rng)).flatten().copied().take(len).collect()
}
