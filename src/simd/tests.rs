//! Holds each operation, on every backend, to its definition.

use super::*;
use crate::format::MAX_OFFSET;
use core::array::from_fn;
use core::mem::MaybeUninit;
use rand::{Rng, SeedableRng, rngs::SmallRng};

/// A test whose body runs on every backend, in many seeded rounds.
macro_rules! on_every_backend {
    ($name:ident, |$simd:ident, $rng:ident| $body:block) => {
        #[test]
        fn $name() {
            struct Round<'a>(&'a mut SmallRng);
            impl Kernel for Round<'_> {
                type Output = ();
                #[inline(always)]
                fn run<S: Simd>(self, $simd: S) {
                    let $rng = self.0;
                    $body
                }
            }
            for backend in Backend::available() {
                std::println!("backend {backend}");
                let mut rng = SmallRng::seed_from_u64(1);
                (0..2000).for_each(|_| backend.run(Round(&mut rng)));
            }
        }
    };
}

on_every_backend!(comparisons, |simd, rng| {
    let a: [u8; BLOCK] = rng.random();
    let odds = rng.random_range(1..40);
    let b = a.map(|byte| byte ^ u8::from(rng.random_ratio(1, odds)) << rng.random_range(0..8));
    let (a, b) = (a.as_ptr(), b.as_ptr());
    // SAFETY: both arrays are a block long.
    unsafe {
        assert_eq!(simd.equal_mask(a, b), Reference.equal_mask(a, b));
        assert_eq!(simd.common_prefix(a, b), Reference.common_prefix(a, b));
    }
});

on_every_backend!(stamps, |simd, rng| {
    let (src, multiplier, position) = (rng.random(), rng.random(), rng.random_range(0..1 << 31));
    let stamps = simd.stamps(&src, multiplier, position);
    assert_eq!(stamps, Reference.stamps(&src, multiplier, position));
});

on_every_backend!(links, |simd, rng| {
    // Differences around each value at which a narrower lane would wrap or saturate.
    let edges = [0, 1 << 7, 1 << 8, MAX_OFFSET as u32, 1 << 15, 1 << 16, 1 << 31, rng.random()];
    let old: [u32; BLOCK] = rng.random();
    let new = old.map(|stamp| {
        let edge = edges[rng.random_range(0..edges.len())];
        stamp.wrapping_add(edge).wrapping_add_signed(rng.random_range(-2..=2))
    });
    let first = rng.random();
    assert_eq!(simd.links(&new, &old, first), Reference.links(&new, &old, first));
});

on_every_backend!(stores_ask_for_their_lanes_in_order, |simd, rng| {
    let (words, mut out): ([u32; 4], _) = (rng.random(), MaybeUninit::new(Quad([0; 4])));
    let mut next = words.iter();
    simd.store_four(&mut out, |_| *next.next().unwrap());
    // SAFETY: it began with a value.
    assert_eq!(unsafe { out.assume_init() }.0, words);

    let before: [i16; 8] = rng.random();
    let (mut lanes, mut calls) = (before, 0);
    let out = &raw mut lanes;
    // SAFETY: `out` points to `lanes`, and nothing else uses them meanwhile.
    unsafe {
        simd.store_eight(out, |lane| {
            calls += 1;
            (*out)[lane] ^ calls
        })
    };
    assert_eq!(lanes, from_fn(|lane| before[lane] ^ (lane as i16 + 1)));
});

on_every_backend!(stock_hashes, |simd, rng| {
    let (src, mask) = (rng.random(), (1 << rng.random_range(9..=13)) - 1);
    assert_eq!(simd.stock_hashes::<true>(&src, mask), Reference.stock_hashes::<true>(&src, mask));
    assert_eq!(simd.stock_hashes::<false>(&src, mask), Reference.stock_hashes::<false>(&src, mask));
});

on_every_backend!(above_ramp, |simd, rng| {
    let floor: i16 = rng.random();
    let values = RAMP.map(|lane| match rng.random() {
        true => floor.wrapping_add(lane + rng.random_range(-1..=1)),
        false => rng.random(),
    });
    assert_eq!(simd.above_ramp(&values, floor), Reference.above_ramp(&values, floor));
});

on_every_backend!(full_nibbles, |simd, rng| {
    let bytes = rng.random();
    assert_eq!(simd.full_nibbles(&bytes), Reference.full_nibbles(&bytes));
});

on_every_backend!(read_tags, |simd, rng| {
    let items = rng.random();
    let starts = from_fn::<_, 8, _>(|tag| 2 * tag as i16 + rng.random_range(0..8)).into();
    assert_eq!(simd.read_tags(&items, starts), Reference.read_tags(&items, starts));
});

on_every_backend!(pick, |simd, rng| {
    let halves = rng.random::<[[u8; 16]; 2]>().map(Into::into);
    let (skip, lanes) = (rng.random_range(0..=16), rng.random::<[u8; 16]>().map(|i| i % 16).into());
    assert_eq!(simd.pick(halves, skip, lanes), Reference.pick(halves, skip, lanes));
});

on_every_backend!(tile, |simd, rng| {
    let (seed, period) = (rng.random(), rng.random_range(1..=SHORT_PERIOD));
    assert_eq!(simd.tile(&seed, period), Reference.tile(&seed, period));
});

on_every_backend!(count_bits, |simd, rng| {
    let byte = rng.random();
    assert_eq!(simd.count_bits(byte), Reference.count_bits(byte));
});

on_every_backend!(operations_on_two_blocks, |simd, rng| {
    use Op::*;
    let a: Block = rng.random();
    let b = a.map(|byte| if rng.random() { byte } else { rng.random() });
    for op in [Add, Sub, And, Or, Xor, Min, Max, Equal, ZipLow, ZipHigh] {
        assert_eq!(simd.apply(op, a, b), Reference.apply(op, a, b), "{op:?}");
    }
});

on_every_backend!(operations_on_one_block, |simd, rng| {
    let (block, mask, table, other): (Block, u32, _, _) = rng.random();
    assert_eq!(simd.splat(block[0]), Reference.splat(block[0]));
    assert_eq!(simd.join(&table, &other), Reference.join(&table, &other));
    assert_eq!(simd.bits_at(block, mask % 8), Reference.bits_at(block, mask % 8));
    assert_eq!(simd.spread_bits(mask), Reference.spread_bits(mask));
    assert_eq!(simd.running_sums(block), Reference.running_sums(block));
    assert_eq!(simd.splat_last(block), Reference.splat_last(block));
    assert_eq!(simd.least(block), Reference.least(block));
    let keys = block.map(|byte| byte % 16);
    assert_eq!(simd.look_up(&table, keys), Reference.look_up(&table, keys));
});

on_every_backend!(transpose, |simd, rng| {
    let rows: [Block; HALF] = rng.random();
    let columns = Bytes::transpose(rows.map(|row| Bytes::new(simd, row))).map(|column| column.0);
    let expected = from_fn(|j| from_fn(|i| rows[i % HALF][i / HALF * HALF + j]));
    assert_eq!(columns, expected);
});
