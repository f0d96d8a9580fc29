//! Damaged deltas and wrong bases.

use crate::rows::{for_pairs, noise, pair, rng};
use crate::spec;
use pglzx::delta::{self, DecodeError, Decoder, Encoder, MAX_LEN};
use pglzx_testkit::guard::{Guarded, Side};
use rand::Rng;

const CHECKED: Encoder = Encoder::new().checked(true);

#[test]
fn a_delta_of_another_length_is_an_error() {
    let rng = &mut rng(1);
    for _ in 0..1500 {
        let (base, target) = pair(rng, 300);
        let mut delta = Encoder::new().checked(rng.random()).encode(&base, &target).unwrap();
        for len in 0..delta.len() {
            assert!(delta::decode(&base, &delta[..len]).is_err(), "cut to {len}");
        }
        for _ in 0..4 {
            delta.push(rng.random());
            assert!(delta::decode(&base, &delta).is_err());
        }
    }
}

#[test]
fn every_cut_of_a_long_splice_is_an_error() {
    let rng = &mut rng(2);
    let base = noise(rng, 300);
    let target = [&base[..150], &noise(rng, MAX_LEN - 300), &base[150..]].concat();
    let delta = delta::encode(&base, &target).unwrap();
    let mut dst = vec![0; MAX_LEN];
    for len in 6..delta.len() {
        let result = delta::decode_into(&base, &delta[..len], &mut dst);
        assert_eq!(result, Err(DecodeError::LengthMismatch));
    }
}

#[test]
fn a_base_of_another_length_is_an_error() {
    let rng = &mut rng(30);
    for_pairs(3, |base, target| {
        let delta = delta::encode(base, target).unwrap();
        let longer = [base, &[0; 300]].concat();
        let lengths = [0, base.len().saturating_sub(1), base.len() + 1, base.len() + 256];
        for len in lengths.into_iter().chain([rng.random_range(0..longer.len())]) {
            match delta::decode(&longer[..len], &delta) {
                Ok(_) => assert_eq!(len, base.len()),
                Err(DecodeError::LengthMismatch) => assert!(delta[0] >= 0x80),
                Err(error) => {
                    assert_eq!(error, DecodeError::BaseLength { expected: base.len(), actual: len })
                }
            }
        }
    });
}

#[test]
fn a_wrong_base_of_the_right_length_shows_only_in_a_checked_delta() {
    let (base, wrong, target) = (b"left 1 right", b"LEFT 1 right", b"left 2 right");
    let plain = delta::encode(base, target).unwrap();
    assert_eq!(delta::decode(wrong, &plain).unwrap(), b"LEFT 2 right");
    let checked = CHECKED.encode(base, target).unwrap();
    assert_eq!(delta::decode(wrong, &checked), Err(DecodeError::WrongBase));

    let strict = Decoder::new().require_checked(true);
    assert_eq!(strict.decode(base, &plain), Err(DecodeError::NotChecked));
    assert_eq!(strict.decode(base, &checked).unwrap(), target);
}

#[test]
fn a_checked_delta_never_gives_a_wrong_target() {
    let (rng, strict) = (&mut rng(4), Decoder::new().require_checked(true));
    for _ in 0..400 {
        let (mut base, target) = pair(rng, 200);
        let mut delta = CHECKED.encode(&base, &target).unwrap();
        assert_eq!(spec::decode(&base, &delta).unwrap(), target);
        for at in 0..delta.len() {
            let flip = 1 << rng.random_range(0..8);
            delta[at] ^= flip;
            assert!(strict.decode(&base, &delta).ok().is_none_or(|result| result == target));
            delta[at] ^= flip;
        }
        if let Some(at) = base.len().checked_sub(1) {
            base[rng.random_range(0..=at)] ^= 1;
            assert_eq!(strict.decode(&base, &delta), Err(DecodeError::WrongBase));
        }
    }
}

#[test]
fn damage_gets_the_verdict_of_the_specification() {
    let rng = &mut rng(50);
    let (mut accepted, mut refused) = (0, 0);
    for_pairs(5, |base, target| {
        let sound = delta::encode(base, target).unwrap();
        for side in Side::BOTH.repeat(2) {
            let mut delta = Guarded::copy(&sound, side);
            for _ in 0..rng.random_range(1..=3) {
                let at = rng.random_range(0..delta.len());
                delta[at] ^= if rng.random() { rng.random() } else { 1 << rng.random_range(0..8) };
            }
            let mut dst = Guarded::filled(delta::target_len(&delta).unwrap_or(0), 0xee, side);
            let result = delta::decode_into(&Guarded::copy(base, side), &delta, &mut dst);
            assert_eq!(result.ok().map(|len| &dst[..len]), spec::decode(base, &delta).as_deref());
            *(if result.is_ok() { &mut accepted } else { &mut refused }) += 1;
        }
    });
    assert!(accepted > 1000 && refused > 1000, "{accepted} accepted, {refused} refused");
}

#[test]
fn a_large_decoder_takes_one_more_byte_and_only_in_a_script() {
    let (large, page) = (Decoder::new().large(true), vec![7; MAX_LEN + 2]);
    let cases: [(usize, &[u8], Result<usize, DecodeError>); 7] = [
        (MAX_LEN + 1, b"\x10\x80\x80\x04\x00", Ok(MAX_LEN + 1)),
        (MAX_LEN + 1, b"\x11\x01\x80\x80\x04\x00", Ok(1)),
        (0, b"\x11\x80\x80\x04\x00\x88x\x00", Ok(MAX_LEN + 1)),
        (MAX_LEN + 2, b"\x10\x81\x80\x04\x00", Err(DecodeError::OutOfRange)),
        (MAX_LEN + 2, b"\x11\x01\x81\x80\x04\x00", Err(DecodeError::OutOfRange)),
        (0, b"\x11\x81\x80\x04\x00\x88x\x00", Err(DecodeError::OutOfRange)),
        (MAX_LEN, b"\x80\x00\xff\xff\xff\xffx", Err(DecodeError::OutOfRange)),
    ];
    for (base_len, delta, verdict) in cases {
        let base = &page[..base_len];
        assert_eq!(large.decode(base, delta).map(|target| target.len()), verdict);
        assert_eq!(spec::decode_large(base, delta).map(|target| target.len()), verdict.ok());
        assert_eq!(delta::decode(base, delta), Err(DecodeError::OutOfRange));
    }
}

#[test]
fn each_fault_has_its_error() {
    use DecodeError::*;
    let cases: [(&str, &[u8], DecodeError); 16] = [
        ("empty", &[], Truncated),
        ("a later version", &[0x20, 4, 0], UnknownFormat { tag: 0x20 }),
        ("zeros", &[0; 8], UnknownFormat { tag: 0 }),
        ("checked twice", &[0x12; 20], UnknownFormat { tag: 0x12 }),
        ("no steps", &[0x10, 4], Truncated),
        ("a spare byte", &[0x10, 4, 0, 0], TrailingBytes),
        ("a number of four bytes", &[0x10, 0x84, 0x80, 0x80, 0], OutOfRange),
        ("a target over the limit", &[0x11, 0x80, 0x80, 4, 4, 0], OutOfRange),
        ("a copy past the target", &[0x11, 3, 4, 0x02], OutOfRange),
        ("a copy past the base", &[0x11, 5, 4, 0x00], OutOfRange),
        ("a move before the base", &[0x10, 4, 0x40, 1], OutOfRange),
        ("a repeat before the target", &[0x10, 4, 0x88, b'x', 1], OutOfRange),
        ("a mark past the patch", &[0x10, 4, 0xc0, 0x10, b'x'], OutOfRange),
        ("an empty move", &[0x11, 1, 4, 0x48, b'x', 0], OutOfRange),
        ("a prefix and suffix that overlap", &[0x80, 3, 0, 3, 0, 10], OutOfRange),
        ("a wrong sum", &[0x80, 4, 0, 0, 0, 9], LengthMismatch),
    ];
    for (fault, delta, error) in cases {
        assert_eq!(delta::decode(b"base", delta), Err(error), "{fault}");
        assert_eq!(spec::decode(b"base", delta), None, "{fault}");
    }
    let mut checked = CHECKED.encode(b"base", b"case").unwrap();
    *checked.last_mut().unwrap() = b'v';
    assert_eq!(delta::decode(b"base", &checked), Err(WrongTarget));
}
