//! Seeded rows and edits.

use pglzx::delta::MAX_LEN;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

pub fn rng(seed: u64) -> SmallRng {
    SmallRng::seed_from_u64(seed)
}

pub fn noise(rng: &mut SmallRng, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    rng.fill(&mut bytes[..]);
    bytes
}

/// `len` bytes of one of several kinds, most of them repetitive enough to mislead a parser.
pub fn row(rng: &mut SmallRng, len: usize) -> Vec<u8> {
    let period = rng.random_range(1..70);
    let unit = noise(rng, period);
    match rng.random_range(0..6) {
        0 => vec![unit[0]; len],
        1 => (0..len).map(|i| unit[i % period]).collect(),
        2 => (0..len).map(|_| rng.random_range(0..2)).collect(),
        3 => (0..len).map(|i| if i % 4 == 0 { rng.random() } else { 0 }).collect(),
        4 => (0..len)
            .map(|i| if i % period == 0 { rng.random() } else { unit[i % period] })
            .collect(),
        _ => noise(rng, len),
    }
}

/// A length up to `most`, as likely to have few bits as many.
pub fn length(rng: &mut SmallRng, most: usize) -> usize {
    let bits = rng.random_range(0..=most.max(1).ilog2() + 1);
    rng.random_range(0..=most.min(1 << bits))
}

/// A base of up to `most` bytes, and a target that is some edits of every kind away.
pub fn pair(rng: &mut SmallRng, most: usize) -> (Vec<u8>, Vec<u8>) {
    let len = if rng.random() { length(rng, most) } else { rng.random_range(0..=most) };
    let base = row(rng, len);
    let target = edited(rng, &base, MAX_LEN);
    (base, target)
}

/// `base` after some edits of every kind, cut to `most` bytes.
pub fn edited(rng: &mut SmallRng, base: &[u8], most: usize) -> Vec<u8> {
    let mut target = base.to_vec();
    for _ in 0..length(rng, 24) {
        let start = rng.random_range(0..=target.len());
        let span = start..start + length(rng, target.len() - start);
        match rng.random_range(0..6) {
            0 => drop(target.drain(span)),
            1 => rng.fill(&mut target[span]),
            2 => {
                let len = length(rng, 300);
                target.splice(start..start, row(rng, len));
            }
            3 => {
                let by = rng.random_range(0..=span.len());
                target[span].rotate_left(by);
            }
            4 => {
                let (copy, to) = (target[span].to_vec(), rng.random_range(0..=target.len()));
                target.splice(to..to, copy);
            }
            _ => span.step_by(rng.random_range(2..12)).for_each(|at| target[at] = rng.random()),
        }
        target.truncate(most);
    }
    target
}

/// A page of `size` bytes, and the same page after edits that leave the rest where it is.
pub fn page_pair(rng: &mut SmallRng, size: usize) -> (Vec<u8>, Vec<u8>) {
    let mut base = Vec::new();
    while base.len() < size {
        let len = length(rng, size);
        base.extend(row(rng, len));
    }
    base.truncate(size);
    let mut target = base.clone();
    for _ in 0..=length(rng, 12) {
        let len = length(rng, size);
        let [start, from] = [(); 2].map(|()| match rng.random_range(0..8) {
            0 => 0,
            1 => size - len,
            _ => rng.random_range(0..=size - len),
        });
        let new = match rng.random_range(0..4) {
            0 => row(rng, len),
            1 => edited(rng, &target[from..][..len], len),
            2 => target[from..].chunks(rng.random_range(3..30)).rev().flatten().copied().collect(),
            _ => edited(rng, &target[start..][..len], len),
        };
        target[start..][..len].iter_mut().zip(new).for_each(|(to, byte)| *to = byte);
    }
    (base, target)
}

/// The bytes of `target` between the prefix and the suffix that it shares with `base`.
pub fn changed_span(base: &[u8], target: &[u8]) -> usize {
    let prefix = base.iter().zip(target).take_while(|(a, b)| a == b).count();
    let (old, new) = (base[prefix..].iter().rev(), target[prefix..].iter().rev());
    target.len() - prefix - old.zip(new).take_while(|(a, b)| a == b).count()
}

/// Calls `check` with seeded pairs of rows and of pages, most of them short.
pub fn for_pairs(seed: u64, mut check: impl FnMut(&[u8], &[u8])) {
    let rng = &mut rng(seed);
    for (count, most) in [(4000, 80), (3000, 600), (400, 8192), (30, MAX_LEN)] {
        for _ in 0..count {
            let (base, target) = pair(rng, most);
            check(&base, &target);
        }
    }
    for (count, size) in [(1000, 512), (200, 4096), (10, 32768)] {
        for _ in 0..count {
            let (base, target) = page_pair(rng, size);
            check(&base, &target);
        }
    }
}
