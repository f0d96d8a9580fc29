//! What differs from one CPU to another, and what must not.

use crate::matches;
use pglzx::{Backend, Level, Strategy};
use pglzx_testkit::data::{self, Kind};
use pglzx_testkit::digest::{digest, pinned};
use pglzx_testkit::{check, stream};
use std::{ffi::c_char, fs};

#[test]
fn the_native_backend_is_in_use() {
    #[cfg(target_arch = "x86_64")]
    let expected = if is_x86_feature_detected!("avx2") { "avx2" } else { "portable" };
    #[cfg(not(target_arch = "x86_64"))]
    let expected = if cfg!(target_arch = "aarch64") { "neon" } else { "portable" };
    assert_eq!(Backend::detect().name(), expected);
    assert_eq!(Backend::available().next(), Some(Backend::detect()));
}

#[test]
fn stock_follows_the_sign_of_char() {
    // Three bytes from the end PostgreSQL hashes 0x81 alone. That is the bucket of the first word
    // where `char` is signed, and of the second where it is not.
    for (word, signed) in [(b"\x81abY", true), (b"\x81pbI", false)] {
        let src = [&word[..], &[0; 40], &word[..3]].concat();
        let stream = check::compressor(&src, Level::Stock, &Strategy::ALWAYS).unwrap();
        assert_eq!(matches(&stream).contains(&(44, 44, 3)), signed == (c_char::MIN != 0));
    }
    let arm_linux = cfg!(all(target_arch = "aarch64", target_os = "linux"));
    assert!(!arm_linux || c_char::MIN == 0);
}

#[test]
fn balanced_ignores_the_sign_of_char() {
    // Four letters are searched as `stock` does. As above, the tail matches if the hash is signed.
    let word = [0x80, 0x1, 0xe2, 0x18];
    let letters = Kind::FourLetters.generate(&mut data::rng(1), 5000);
    let src = [&letters[..], &word, &[0; 40], &word[..3]].concat();
    let stream = check::compressor(&src, Level::Balanced, &Strategy::ALWAYS).unwrap();
    assert_eq!(matches(&stream).last(), Some(&(src.len() - 3, 44, 3)));
}

/// These bytes may change between releases, but not between CPUs. After a change to a level, to the
/// delta encoder or to the generators, run this test on x86-64 with `PGLZX_REFRESH_DIGESTS=1`, and
/// then run `.ci/cross`.
#[test]
#[cfg_attr(not(target_pointer_width = "64"), ignore = "`SmallRng` is another generator here")]
fn every_cpu_writes_the_same_bytes() {
    let mut table = String::from("# kind, then: input, fast, balanced, max, delta\n");
    for kind in Kind::ALL {
        let rng = &mut data::rng(1);
        let inputs = [60, 700, 3000, 8192, 8192, 20_000].map(|len| kind.generate(rng, len));
        let mut digests = vec![digest(inputs.iter().cloned())];
        for level in [Level::Fast, Level::Balanced, Level::Max] {
            let compress = |src: &Vec<u8>| check::compress(src, level, &Strategy::ALWAYS);
            digests.push(digest(inputs.iter().flat_map(compress)));
        }
        digests.push(digest(inputs.iter().map(|base| {
            let mut target = base.clone();
            (0..12).for_each(|_| stream::mutate(rng, &mut target));
            target.extend(&base[base.len() / 3..]);
            pglzx::delta::encode(base, &target).unwrap()
        })));
        let digests: Vec<_> = digests.iter().map(|digest| format!("{digest:016x}")).collect();
        table += &format!("{:15} {}\n", kind.name(), digests.join(" "));
    }

    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/codec/digests.txt");
    pinned(path, &table);
}

/// The same for a 32-bit CPU, on inputs that no generator makes.
#[test]
fn every_cpu_writes_the_same_bytes_for_stored_inputs() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/streams");
    let files = ["btree", "heap", "json", "limits"];
    let mut inputs = files.map(|name| fs::read(format!("{folder}/{name}.raw")).unwrap()).to_vec();
    inputs.push(inputs.concat().repeat(3));
    inputs.push(inputs[4].iter().map(|byte| b'a' + byte % 4).collect());

    let outputs = inputs.iter().flat_map(|src| {
        let target = [&src[3000..5000], &src[..2000], &inputs[2][..500]].concat();
        [Level::Fast, Level::Balanced, Level::Max]
            .map(|level| check::compress(src, level, &Strategy::ALWAYS).unwrap())
            .into_iter()
            .chain([pglzx::delta::encode(&src[..6000], &target).unwrap()])
    });
    assert_eq!(digest(outputs), 1_760_419_038_545_034_574, "see \"Digests\" in docs/testing.md");
}
