//! A redo in place gives the one-shot decoder's bytes and verdict on any delta, and changes nothing
//! when it fails.
//!
//! An input is a mode, the base's length in two bytes, and a delta. The base's bytes steer nothing,
//! so they are made up, as are the checksums, which a fuzzer could not guess.

#![no_main]

#[path = "../../tests/delta/agreement.rs"]
mod agreement;
#[path = "../../tests/delta/spec.rs"]
#[expect(dead_code, reason = "`decode` is for the other users of the file")]
mod spec;

use pglzx::delta::Decoder;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&[mode, low, high], plain)) = bytes.split_first_chunk() else { return };
    let flag = |bit: u8| mode >> bit & 1 == 1;
    let base_len = u32::from(u16::from_le_bytes([low, high])) + u32::from(flag(2));
    let base: Vec<u8> =
        (0..base_len).map(|at| (at.wrapping_mul(0x9e37_79b1) >> 24) as u8).collect();
    let decoder = Decoder::new().large(flag(3));
    let target_len = decoder.target_len(plain).unwrap_or(0);
    let target = decoder.decode(&base, plain).unwrap_or_else(|_| vec![0; target_len]);

    let checked = |wrong: u32| {
        let sums = [crc32c::crc32c(&base), crc32c::crc32c(&target) ^ wrong].map(u32::to_be_bytes);
        [&[0x12], sums.as_flattened(), plain].concat()
    };
    let (page, delta) = match mode % 4 {
        0 => (&base, plain.to_vec()),
        1 => (&base, checked(0)),
        2 => (&base, checked(1)),
        _ => (&target, checked(0)),
    };
    let room = (target_len + usize::from(mode >> 5)).saturating_sub(usize::from(flag(4)));
    _ = agreement::check(decoder, page, &delta, page.len().max(room));
});
