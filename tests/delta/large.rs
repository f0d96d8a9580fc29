//! The encoder on input of 65,536 bytes, which no splice can hold.

use crate::rows::{changed_span, edited, noise, page_pair, rng};
use crate::spec;
use pglzx::Backend;
use pglzx::delta::{Decoder, EncodeError, Encoder, MAX_LARGE_LEN};
use pglzx_testkit::guard::{Guarded, Side};
use rand::Rng;

const PAGE: usize = MAX_LARGE_LEN;
const ENCODER: Encoder = Encoder::new().large(true);

/// The delta, once it has been seen to decode, to keep its bounds and to need all of its bytes.
fn verified(encoder: Encoder, base: &[u8], target: &[u8]) -> Vec<u8> {
    let delta = encoder.encode(base, target).unwrap();
    assert!(Decoder::new().large(true).decode(base, &delta).unwrap() == target);
    assert!(delta.len() <= encoder.bound(target.len()));
    let mut dst = vec![0; delta.len()];
    assert_eq!(encoder.encode_into(base, target, &mut dst), Ok(delta.len()));
    assert!(dst == delta);
    assert_eq!(encoder.encode_into(base, target, &mut dst[1..]), Err(EncodeError::DoesNotFit));
    delta
}

#[test]
fn edited_pages_are_restored_from_the_same_bytes_on_every_backend() {
    let rng = &mut rng(1);
    for round in 0..60 {
        let (page, mut other) = page_pair(rng, PAGE);
        if round % 2 == 0 {
            other = edited(rng, &page, PAGE);
        }
        let (base, target) = if rng.random() { (page, other) } else { (other, page) };
        let encoder = ENCODER.checked(round % 5 == 0);
        let delta = verified(encoder, &base, &target);
        assert!(spec::decode_large(&base, &delta).unwrap() == target);

        let side = Side::BOTH[rng.random_range(0..2)];
        let (base, target) = (Guarded::copy(&base, side), Guarded::copy(&target, side));
        for backend in Backend::available() {
            let mut dst = Guarded::filled(delta.len(), 0, side);
            let result = encoder.backend(backend).encode_into(&base, &target, &mut dst);
            assert!(result == Ok(delta.len()) && *dst == delta, "{backend}");
        }
    }
}

#[test]
fn a_single_edit_keeps_its_bound_at_the_limits_of_each_field() {
    let (page, new) = (noise(&mut rng(2), PAGE), noise(&mut rng(3), PAGE));
    let edges = [0, 2, 3, 8, 9, 136, 137, 16392, 16393, PAGE - 7, PAGE - 3, PAGE - 1, PAGE];
    for (prefix, suffix) in edges.iter().flat_map(|&prefix| edges.map(|suffix| (prefix, suffix))) {
        let Some(removed) = PAGE.checked_sub(prefix + suffix) else { continue };
        for added in [0, removed.min(7), removed] {
            let other = [&page[..prefix], &new[..added], &page[prefix + removed..]].concat();
            let overhead = if added == removed { 14 } else { 18 };
            for (base, target) in [(&page, &other), (&other, &page)] {
                let len = verified(ENCODER, base, target).len();
                assert!(len <= changed_span(base, target) + overhead, "{prefix} {added} {suffix}");
            }
        }
    }
}

#[test]
fn the_bound_is_reached() {
    let (base, target) = (noise(&mut rng(4), PAGE), noise(&mut rng(5), PAGE));
    assert_eq!(verified(ENCODER, &base, &target).len(), PAGE + 8);
    for encoder in [ENCODER, ENCODER.checked(true)] {
        assert_eq!(verified(encoder, &base[1..], &target).len(), encoder.bound(PAGE));
    }
}

#[test]
fn both_ends_of_a_page_are_in_reach() {
    let base = noise(&mut rng(6), PAGE);
    for by in [100, 32768, PAGE - 100] {
        let target = [&base[by..], &base[..by]].concat();
        assert!(verified(ENCODER, &base, &target).len() <= 20, "rotated by {by}");
    }
}

#[test]
fn input_over_the_large_limit_is_refused() {
    let (long, refusal) = (vec![0; PAGE + 1], EncodeError::TooLarge { len: PAGE + 1 });
    for (base, target) in [(&long[..], &long[1..]), (&[], &long)] {
        assert_eq!(ENCODER.encode(base, target), Err(refusal));
        assert_eq!(ENCODER.encode_into(base, target, &mut [0; 99]), Err(refusal));
    }
}
