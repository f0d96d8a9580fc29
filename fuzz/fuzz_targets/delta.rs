//! The delta codec restores any target within its size bound, with the same bytes on every backend
//! and in every buffer. On any bytes, its decoder agrees with the one written from the format's page.
//!
//! An input is a mode, the base's length in two bytes, the base, and the rest.

#![no_main]

#[path = "../../tests/delta/spec.rs"]
mod spec;

use pglzx::Backend;
use pglzx::delta::{self, Decoder, EncodeError, Encoder, MAX_LARGE_LEN, MAX_LEN};
use std::mem::MaybeUninit;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&[mode, low, high], rest)) = bytes.split_first_chunk() else { return };
    let (base, rest) = rest.split_at(usize::from(u16::from_le_bytes([low, high])).min(rest.len()));
    match mode % 4 {
        0 => check_decoder(base, rest),
        1 => check_encoder(base, rest, mode),
        2 if mode & 4 == 0 => check_encoder(base, &edited(base, rest), mode),
        2 => {
            let page = stretched(base, 512 << (mode >> 5));
            check_encoder(&page, &edited_in_place(&page, rest), mode);
        }
        _ => {
            let base = stretched(base, (usize::from(mode).pow(3) / 200).min(MAX_LARGE_LEN));
            check_encoder(&base, &edited(&base, rest), mode);
        }
    }
});

/// `seed` over and over, with one byte changed in each round, to a length of `len`.
fn stretched(seed: &[u8], len: usize) -> Vec<u8> {
    let mut row = Vec::new();
    while row.len() < len {
        row.extend(seed);
        row.push((row.len() / 7) as u8);
    }
    row.truncate(len);
    row
}

/// The base after a series of edits, each given by five bytes.
fn edited(base: &[u8], recipe: &[u8]) -> Vec<u8> {
    let mut row = base.to_vec();
    for &[kind, a, b, c, d] in recipe.as_chunks().0.iter().take(32) {
        let start = usize::from(u16::from_le_bytes([a, b])) % (row.len() + 1);
        let span = start..row.len().min(start + (usize::from(c) << (kind >> 5)));
        match kind % 5 {
            0 => drop(row.drain(span)),
            1 => drop(row.splice(start..start, recipe.iter().take(c.into()).map(|byte| byte ^ d))),
            2 => span.step_by(usize::from(d % 16) + 1).for_each(|at| row[at] ^= d),
            3 => row.extend_from_within(span),
            _ => row[span.start..].rotate_left(span.len()),
        }
        row.truncate(MAX_LARGE_LEN);
    }
    row
}

/// The page after a series of edits that each keep to one part of it, given by fourteen bytes.
fn edited_in_place(base: &[u8], recipe: &[u8]) -> Vec<u8> {
    let mut page = base.to_vec();
    for [a, b, c, d, edits @ ..] in recipe.as_chunks::<14>().0.iter().take(16) {
        let start = usize::from(u16::from_le_bytes([*a, *b])) % page.len();
        let end = base.len().min(start + (usize::from(*c) << (d % 9)));
        let new = edited(&page[start..end], edits);
        page[start..end].iter_mut().zip(new).for_each(|(to, byte)| *to = byte);
    }
    page
}

/// Each buffer is an allocation of its exact size, so that the sanitizer sees a stray access.
fn check_encoder(base: &[u8], target: &[u8], mode: u8) {
    let (base, target) = (Box::<[u8]>::from(base), Box::<[u8]>::from(target));
    let large = base.len().max(target.len()) > MAX_LEN;
    let encoder = Encoder::new().checked(mode & 0x1c == 0x1c).large(large);
    let decoder = Decoder::new().large(large);
    let delta = encoder.encode(&base, &target).unwrap();
    // The script of a single edit also has a step for the prefix, and a move to the suffix.
    let span = changed_span(&base, &target) + if large { 7 } else { 0 };
    assert!(delta.len() <= encoder.bound(span.min(target.len())));
    assert!(decoder.decode(&base, &delta).unwrap() == *target);

    for backend in Backend::available() {
        let mut dst = vec![mode; delta.len()];
        assert_eq!(encoder.backend(backend).encode_into(&base, &target, &mut dst), Ok(dst.len()));
        assert_eq!(dst, delta, "{backend}");
    }
    let offset = usize::from(mode >> 2 & 3);
    let mut workspace = vec![MaybeUninit::new(mode); offset + Encoder::WORKSPACE_SIZE];
    let mut dst = Box::new_uninit_slice(delta.len());
    let result = encoder.encode_with_workspace(&base, &target, &mut dst, &mut workspace[offset..]);
    assert_eq!(result.unwrap(), delta);

    let mut short = vec![0; (delta.len() - 1) >> (mode >> 6)];
    assert_eq!(encoder.encode_into(&base, &target, &mut short), Err(EncodeError::DoesNotFit));
    assert!(decoder.decode(&base, &delta[..short.len()]).is_err());
}

fn check_decoder(base: &[u8], delta: &[u8]) {
    let (base, delta) = (Box::<[u8]>::from(base), Box::<[u8]>::from(delta));
    let mut dst = vec![0xee; delta::target_len(&delta).unwrap_or(0)];
    let result = delta::decode_into(&base, &delta, &mut dst);
    assert_eq!(result.ok().map(|len| &dst[..len]), spec::decode(&base, &delta).as_deref());
}

fn changed_span(base: &[u8], target: &[u8]) -> usize {
    let prefix = base.iter().zip(target).take_while(|(a, b)| a == b).count();
    let (old, new) = (base[prefix..].iter().rev(), target[prefix..].iter().rev());
    target.len() - prefix - old.zip(new).take_while(|(a, b)| a == b).count()
}
