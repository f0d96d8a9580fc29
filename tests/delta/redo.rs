//! Redo in place.

use crate::agreement::check;
use crate::rows::{for_pairs, length, noise, pair, rng};
use crate::scripts::{checked, script};
use crate::spec;
use pglzx::delta::DecodeError::*;
use pglzx::delta::{self, Decoder, Encoder, MAX_LARGE_LEN, MAX_LEN};
use rand::Rng;
use rand::rngs::SmallRng;
use std::collections::HashMap;
use std::mem::{MaybeUninit, discriminant};

const LARGE: Decoder = Decoder::new().large(true);
const CHECKED: Encoder = Encoder::new().checked(true);

/// A base, a target, and a generated script between them.
fn scripted(rng: &mut SmallRng, base_len: usize, target_len: usize) -> [Vec<u8>; 3] {
    let (base, delta) = (noise(rng, base_len), script(rng, base_len, target_len));
    let target = spec::decode_large(&base, &delta).unwrap();
    [base, target, delta]
}

/// A short base, a target, and a plain delta from the encoder or the generator.
fn short_case(rng: &mut SmallRng) -> [Vec<u8>; 3] {
    if rng.random() {
        let (base, target) = pair(rng, 200);
        let delta = delta::encode(&base, &target).unwrap();
        return [base, target, delta];
    }
    let base_len = length(rng, 300);
    let target_len = if rng.random() { base_len } else { length(rng, 300) };
    scripted(rng, base_len, target_len)
}

#[test]
fn the_encoders_deltas_apply() {
    let rng = &mut rng(10);
    for_pairs(1, |base, target| {
        let delta = Encoder::new().checked(rng.random()).encode(base, target).unwrap();
        let capacity = base.len().max(target.len()) + length(rng, 40);
        assert_eq!(check(Decoder::new(), base, &delta, capacity), Ok(target.len()));
    });
}

#[test]
fn generated_scripts_apply_once() {
    let rng = &mut rng(2);
    let pages = (9..=16).flat_map(|bits| [(1 << bits, 1 << bits); 4]);
    let mut lengths: Vec<_> = pages.chain([(MAX_LARGE_LEN, 9), (MAX_LEN, MAX_LARGE_LEN)]).collect();
    for _ in 0..2000 {
        let len = length(rng, 600);
        lengths.extend([(len, len), (len, length(rng, 600))]);
    }
    for (base_len, target_len) in lengths {
        let [base, target, plain] = scripted(rng, base_len, target_len);
        let (mut delta, capacity) = (checked(&base, &target, &plain), base_len.max(target_len));
        assert!(LARGE.decode(&base, &plain).unwrap() == target);
        assert_eq!(check(LARGE, &base, &plain, capacity), Ok(target_len));
        assert_eq!(check(LARGE, &base, &delta, capacity), Ok(target_len));
        let again = if base == target { Ok(target_len) } else { Err(AlreadyApplied) };
        assert_eq!(check(LARGE, &target, &delta, target_len), again);
        assert_eq!(LARGE.check_base(&target, &delta), again.map(|_| ()));

        // The one fault that shows only after every step has been taken.
        delta[8] ^= 1;
        assert_eq!(check(LARGE, &base, &delta, capacity), Err(WrongTarget));
    }
}

#[test]
fn damage_gets_the_one_shot_verdict_and_changes_nothing() {
    let (rng, mut verdicts) = (&mut rng(3), HashMap::new());
    for _ in 0..4000 {
        let [base, target, plain] = short_case(rng);
        let sound = if rng.random() { checked(&base, &target, &plain) } else { plain };
        for page in [&base, &base, &base, &target] {
            let mut delta = sound.clone();
            for _ in 0..rng.random_range(1..=2) {
                let at = rng.random_range(0..delta.len());
                match rng.random_range(0..8) {
                    0 => delta.truncate(at + 1),
                    1 => delta.insert(at + 1, rng.random()),
                    2 => delta[at] = rng.random(),
                    _ => delta[at] ^= 1 << rng.random_range(0..8),
                }
            }
            let decoder =
                Decoder::new().large(rng.random()).require_checked(rng.random_ratio(1, 8));
            let room = if rng.random_ratio(1, 8) { 0 } else { target.len() + length(rng, 200) };
            let verdict = check(decoder, page, &delta, page.len().max(room));
            *verdicts.entry(verdict.as_ref().err().map(discriminant)).or_insert(0) += 1;
        }
    }
    // Success, and every error but that of the workspace.
    assert!(verdicts.len() == 12 && verdicts.values().all(|&count| count > 20), "{verdicts:?}");
}

#[test]
fn a_checked_delta_that_was_cut_or_extended_says_so_before_and_after_its_redo() {
    let rng = &mut rng(4);
    for _ in 0..200 {
        let [base, target, plain] = short_case(rng);
        let (delta, capacity) = (checked(&base, &target, &plain), base.len().max(target.len()));
        for page in [&base, &target] {
            for len in 0..delta.len() {
                assert_eq!(check(LARGE, page, &delta[..len], capacity), Err(Truncated));
            }
            let extended = [&delta[..], &[rng.random()]].concat();
            assert_eq!(check(LARGE, page, &extended, capacity), Err(TrailingBytes));
        }
    }
    // Here the base's length, as the cut splice implies it, wraps around to zero.
    let base = noise(rng, MAX_LEN);
    let delta = CHECKED.encode(&base, &[&base[..9], b"new"].concat()).unwrap();
    assert_eq!(check(LARGE, &base, &delta[..delta.len() - 1], MAX_LEN), Err(Truncated));
}

#[test]
fn each_page_has_its_cause() {
    let (base, target) = (b"left 1 right", b"left 22 right");
    let (plain, delta) = (delta::encode(base, target).unwrap(), CHECKED.encode(base, target));
    let (strict, delta) = (LARGE.require_checked(true), delta.unwrap());
    assert_eq!(check(strict, base, &delta, 13), Ok(13));
    assert_eq!(check(strict, base, &delta, 12), Err(OutputTooSmall { needed: 13 }));
    assert_eq!(check(strict, base, &plain, 13), Err(NotChecked));
    assert_eq!(check(strict, b"LEFT 1 right", &delta, 13), Err(WrongBase));
    assert_eq!(check(strict, b"left", &delta, 13), Err(WrongBase));
    assert_eq!(check(strict, target, &delta, 13), Err(AlreadyApplied));
    assert_eq!(strict.decode(target, &delta), Err(WrongBase));
    assert_eq!(check(LARGE, target, &plain, 13), Err(LengthMismatch));
    assert_eq!(check(strict, base, &CHECKED.encode(base, base).unwrap(), 12), Ok(12));
    // A script for a base of 11 bytes, behind the checksum of this one.
    assert_eq!(check(strict, base, &checked(base, b"", &[0x11, 0, 11]), 12), Err(OutOfRange));
    let result = strict.apply_in_place(&mut [0; 11], 12, &delta, &mut []);
    assert_eq!(result, Err(OutputTooSmall { needed: 12 }));
}

/// Every page that ends in its own CRC-32C has one checksum, which must not pass for "applied".
#[test]
fn a_page_with_both_checksums_is_taken_for_the_base() {
    let [base, target] = [b"left 1 right", b"left 2 right"].map(|body| {
        let trailer = u32::from_be_bytes(spec::crc32c(body)).to_le_bytes();
        [&body[..], &trailer].concat()
    });
    let delta = CHECKED.encode(&base, &target).unwrap();
    assert_eq!(delta[1..5], delta[5..9]);
    assert_eq!(LARGE.check_base(&base, &delta), Ok(()));
    assert_eq!(check(LARGE, &base, &delta, 16), Ok(16));
}

#[test]
fn the_lengths_alone_decide_whether_a_workspace_will_do() {
    let (on_stack, most) = (Decoder::MAX_LEN_ON_STACK, MAX_LARGE_LEN);
    for (capacity, size, needed) in [
        (512, 0, None),
        (512, 1, Some(512)),
        (512, 511, Some(512)),
        (512, 512, None),
        (on_stack, 0, None),
        (on_stack + 1, 0, Some(on_stack + 1)),
        (2 * most, most - 1, Some(most)),
        (2 * most, most, None),
    ] {
        let (mut buffer, mut workspace) = (vec![0; capacity], Box::new_uninit_slice(size));
        // One delta that needs no workspace, and one that is no delta.
        for (delta, verdict) in [(&[0x10, 4, 0][..], Ok(4)), (&[], Err(Truncated))] {
            let verdict = needed.map_or(verdict, |needed| Err(WorkspaceTooSmall { needed }));
            assert_eq!(LARGE.apply_in_place(&mut buffer, 4, delta, &mut workspace), verdict);
        }
    }
}

/// What is copied goes through the workspace, so this bounds the work of a redo without a clock.
#[test]
fn an_edit_in_place_saves_only_what_it_overwrites() {
    let base = noise(&mut rng(5), MAX_LEN);
    for (edits, is_splice) in [(&[700][..], true), (&[10, 700, 701, 60_000], false)] {
        let mut target = base.clone();
        edits.iter().for_each(|&at| target[at] ^= 1);
        let plain = delta::encode(&base, &target).unwrap();
        assert_eq!(plain[0] >= 0x80, is_splice);
        for (delta, most) in [(checked(&base, &target, &plain), 32 * edits.len()), (plain, 0)] {
            let mut page = base.clone();
            let mut workspace: Vec<_> = base.iter().map(|byte| MaybeUninit::new(!byte)).collect();
            LARGE.apply_in_place(&mut page, MAX_LEN, &delta, &mut workspace).unwrap();
            // SAFETY: the workspace was initialised, and gets only bytes of the page.
            let after = workspace.iter().map(|byte| unsafe { byte.assume_init() });
            let saved = after.zip(&base).filter(|(after, byte)| after == *byte).count();
            assert!(page == target && saved <= most, "{saved} bytes were saved");
        }
    }
}
