//! Holds a redo in place to the one-shot decoder. The fuzz target `redo` shares this file.

use crate::spec;
use pglzx::delta::DecodeError::{self, *};
use pglzx::delta::Decoder;
use pglzx_testkit::guard::{Guarded, Side};

/// Applies `delta` to `page` in a buffer of `capacity` bytes, with a workspace and without, between
/// guard pages. Returns the verdict, which each way must share.
pub fn check(
    decoder: Decoder,
    page: &[u8],
    delta: &[u8],
    capacity: usize,
) -> Result<usize, DecodeError> {
    let mut before = page.to_vec();
    before.extend((page.len()..capacity).map(|at| (at % 239) as u8));
    let mut after = before.clone();
    let one_shot = decoder.decode_into(page, delta, &mut after);
    let after = if one_shot.is_ok() { &after } else { &before };

    let verdict = match one_shot {
        Err(error @ (WrongBase | BaseLength { .. } | LengthMismatch)) => {
            let cause = decoder.check_base(page, delta).unwrap_err();
            assert_explains(cause, error, decoder, page, delta);
            Err(cause)
        }
        other => other,
    };
    let size = Decoder::workspace_size(capacity);
    let on_stack = (capacity <= Decoder::MAX_LEN_ON_STACK).then_some((0, Side::Back));
    for (size, side) in Side::BOTH.map(|side| (size, side)).into_iter().chain(on_stack) {
        let (mut buffer, delta) = (Guarded::copy(&before, side), Guarded::copy(delta, side));
        let mut workspace = Guarded::filled(size, 0xdd, side);
        // SAFETY: the workspace is not read again.
        let workspace = unsafe { workspace.as_uninit() };
        assert_eq!(decoder.apply_in_place(&mut buffer, page.len(), &delta, workspace), verdict);
        assert!(*buffer == **after, "wrong bytes after {verdict:?}");
    }
    verdict
}

/// `cause` is what a redo must say where the one-shot decoder refuses the base with `error`.
fn assert_explains(
    cause: DecodeError,
    error: DecodeError,
    decoder: Decoder,
    page: &[u8],
    delta: &[u8],
) {
    if delta[0] != 0x12 || (error == WrongBase && delta[5..9] != spec::crc32c(page)) {
        assert_eq!(cause, error);
    } else if error == WrongBase && well_formed_len(decoder, &delta[9..]) == Some(page.len()) {
        assert_eq!(cause, AlreadyApplied);
    } else {
        assert!(matches!(cause, Truncated | TrailingBytes | OutOfRange), "{cause:?}");
    }
}

/// The target's length, if a plain delta decodes from a base of the length that it names.
fn well_formed_len(decoder: Decoder, plain: &[u8]) -> Option<usize> {
    let decoder = decoder.require_checked(false);
    let base_len = match decoder.decode(&[], plain) {
        Err(BaseLength { expected, .. }) => expected,
        Err(LengthMismatch) => {
            let sum = u16::from_be_bytes([plain[4], plain[5]]);
            sum.wrapping_sub(decoder.target_len(plain).ok()? as u16).into()
        }
        _ => 0,
    };
    spec::decode_large(&vec![0; base_len], plain).map(|target| target.len())
}
