//! What holds for every pair of rows.

use crate::rows::{changed_span, for_pairs, noise, rng};
use crate::spec;
use pglzx::Backend;
use pglzx::delta::{self, DecodeError, EncodeError, Encoder, MAX_LEN};
use pglzx_testkit::guard::{Guarded, Side};
use rand::Rng;
use std::mem::MaybeUninit;

#[test]
fn both_decoders_restore_the_target() {
    for_pairs(1, |base, target| {
        let delta = delta::encode(base, target).unwrap();
        assert_eq!(delta::decode(base, &delta).unwrap(), target);
        assert_eq!(spec::decode(base, &delta).unwrap(), target);
        assert_eq!(delta::target_len(&delta), Ok(target.len()));
        assert!(delta.len() <= changed_span(base, target) + 6);
    });
}

#[test]
fn every_backend_writes_the_same_bytes() {
    for_pairs(2, |base, target| {
        let delta = delta::encode(base, target);
        for backend in Backend::available() {
            assert_eq!(Encoder::new().backend(backend).encode(base, target), delta, "{backend}");
        }
    });
}

#[test]
fn the_buffer_decides_only_whether_the_delta_is_returned() {
    let rng = &mut rng(30);
    for_pairs(3, |base, target| {
        let encoder = Encoder::new().checked(rng.random_ratio(1, 4));
        let delta = encoder.encode(base, target).unwrap();
        for capacity in [delta.len(), delta.len() + rng.random_range(1..40)] {
            let mut dst = vec![rng.random(); capacity];
            assert_eq!(encoder.encode_into(base, target, &mut dst), Ok(delta.len()));
            assert_eq!(dst[..delta.len()], delta);
        }
        for capacity in [delta.len() - 1, rng.random_range(0..delta.len())] {
            let result = encoder.encode_into(base, target, &mut vec![0; capacity]);
            assert_eq!(result, Err(EncodeError::DoesNotFit));
        }
    });
}

#[test]
fn buffers_need_no_slack() {
    let rng = &mut rng(40);
    for_pairs(4, |base, target| {
        let delta = delta::encode(base, target).unwrap();
        for side in Side::BOTH {
            let (base, target) = (Guarded::copy(base, side), Guarded::copy(target, side));
            for backend in Backend::available() {
                let encoder = Encoder::new().backend(backend);
                let mut short = Guarded::filled(rng.random_range(0..delta.len()), 0, side);
                assert!(encoder.encode_into(&base, &target, &mut short).is_err());
                let mut exact = Guarded::filled(delta.len(), 0, side);
                assert_eq!(encoder.encode_into(&base, &target, &mut exact), Ok(delta.len()));
            }
            let mut dst = Guarded::filled(target.len(), rng.random(), side);
            let result = delta::decode_into(&base, &Guarded::copy(&delta, side), &mut dst);
            assert_eq!((result, &*dst), (Ok(target.len()), &*target));
        }
    });
}

#[test]
fn neither_a_workspace_nor_the_large_limit_shows_in_the_delta() {
    let rng = &mut rng(70);
    // It starts with noise, and then holds the table of the pair before.
    let mut memory = as_uninit(&noise(rng, Encoder::WORKSPACE_SIZE + 8));
    for_pairs(7, |base, target| {
        let encoder = Encoder::new().checked(rng.random_ratio(1, 4));
        let delta = encoder.encode(base, target).unwrap();
        let workspace = &mut memory[rng.random_range(0..8)..][..Encoder::WORKSPACE_SIZE];
        let (encoder, mut dst) = (encoder.large(rng.random()), Box::new_uninit_slice(delta.len()));
        assert_eq!(
            encoder.encode_with_workspace(base, target, &mut dst, workspace).unwrap(),
            delta
        );
    });
}

#[test]
fn a_short_workspace_is_refused_even_where_no_table_is_needed() {
    let needed = Encoder::WORKSPACE_SIZE;
    for len in [0, needed - 1] {
        let (mut dst, mut workspace) = (Box::new_uninit_slice(99), Box::new_uninit_slice(len));
        let result = Encoder::new().encode_with_workspace(b"old", b"new", &mut dst, &mut workspace);
        assert_eq!(result, Err(EncodeError::WorkspaceTooSmall { needed }));
    }
}

fn as_uninit(bytes: &[u8]) -> Vec<MaybeUninit<u8>> {
    bytes.iter().copied().map(MaybeUninit::new).collect()
}

#[test]
fn the_decoder_writes_the_target_and_nothing_more() {
    for_pairs(5, |base, target| {
        let (delta, needed) = (delta::encode(base, target).unwrap(), target.len());
        let mut dst = vec![0xa5; needed + 64];
        assert_eq!(delta::decode_into(base, &delta, &mut dst), Ok(needed));
        assert_eq!(dst, [target, &[0xa5; 64]].concat());
        if needed > 0 {
            let result = delta::decode_into(base, &delta, &mut dst[..needed - 1]);
            assert_eq!(result, Err(DecodeError::OutputTooSmall { needed }));
        }
    });
}

#[test]
fn input_over_the_limit_is_refused() {
    let long = noise(&mut rng(6), MAX_LEN + 1);
    let mut dst = vec![0; 2 * MAX_LEN];
    for (base, target) in [(&long[..], &long[1..]), (&long[1..], &long), (&[], &long), (&long, &[])]
    {
        for encoder in [Encoder::new(), Encoder::new().checked(true)] {
            let refusal = EncodeError::TooLarge { len: MAX_LEN + 1 };
            assert_eq!(encoder.encode(base, target), Err(refusal));
            assert_eq!(encoder.encode_into(base, target, &mut dst), Err(refusal));
        }
    }
    // A splice keeps lengths modulo 2^16, which must not let a longer base through.
    let delta = delta::encode(b"", b"new").unwrap();
    assert_eq!(delta::decode(&long, &delta), Err(DecodeError::LengthMismatch));
}
