//! What holds for every pair of rows.

use crate::rows::{changed_span, pair, rng};
use crate::spec;
use pglzx::Backend;
use pglzx::delta::{self, EncodeError, Encoder, MAX_LEN};
use rand::Rng;

/// Calls `check` with seeded pairs, most of them short.
fn for_pairs(seed: u64, mut check: impl FnMut(&[u8], &[u8])) {
    let rng = &mut rng(seed);
    for (count, most) in [(4000, 80), (3000, 600), (400, 8192), (30, MAX_LEN)] {
        for _ in 0..count {
            let (base, target) = pair(rng, most);
            check(&base, &target);
        }
    }
}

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
