//! The compressor against PostgreSQL's rules, its compressor and its decoder.

use super::{dirty_stack, same};
use crate::guard::{Guarded, Side};
use crate::oracle;
use pglzx::{Backend, CompressError, Compressor, Level, Strategy};

type Outcome = Result<Vec<u8>, CompressError>;

/// The least size of stream that PostgreSQL refuses for `len` bytes.
pub fn refusal_limit(len: usize, strategy: &Strategy) -> usize {
    let percent = (100 - strategy.min_comp_rate.clamp(0, 99)) as usize;
    if len > 21_474_836 { len / 100 * percent } else { len * percent / 100 }
}

/// One call, into the smallest buffer that is allowed. `fill` is what the output, the workspace
/// and the stack hold before it.
fn call(src: &[u8], compressor: Compressor, strategy: &Strategy, side: Side, fill: u8) -> Outcome {
    let src = Guarded::copy(src, side);
    let mut dst = Guarded::filled(refusal_limit(src.len(), strategy).saturating_sub(1), fill, side);
    let mut workspace = Guarded::filled(compressor.workspace_size(src.len()), fill, side);
    dirty_stack(u16::from_ne_bytes([fill; 2]));
    // SAFETY: neither buffer is read again.
    let (dst, workspace) = unsafe { (dst.as_uninit(), workspace.as_uninit()) };
    let result = compressor.strategy(*strategy).compress_with_workspace(&src, dst, workspace);
    assert!(result.as_ref().err().is_none_or(CompressError::is_refusal), "{result:?}");
    result.map(|stream| stream.to_vec())
}

/// Compresses on the fastest backend, between guard pages.
pub fn compress(src: &[u8], level: Level, strategy: &Strategy) -> Outcome {
    call(src, Compressor::new(level), strategy, Side::Back, 0xa5)
}

/// The level keeps to the strategy, and PostgreSQL decodes its stream, whole and in a slice.
pub fn round_trip(src: &[u8], level: Level, strategy: &Strategy) -> Outcome {
    let result = compress(src, level, strategy);
    verify(src, level, strategy, &result);
    result
}

/// Level `stock` gives PostgreSQL's bytes, or refuses as it does.
pub fn stock(src: &[u8], strategy: &Strategy) {
    is_postgresqls(src, strategy, &compress(src, Level::Stock, strategy));
}

/// Every backend gives one result. The guard page changes sides from one to the next.
pub fn backends(src: &[u8], level: Level, strategy: &Strategy) -> Outcome {
    let expected = compress(src, level, strategy);
    let sides = [Side::Front, Side::Back].into_iter().cycle();
    for (backend, side) in Backend::available().zip(sides) {
        let found = call(src, Compressor::new(level).backend(backend), strategy, side, 0x01);
        let context = format_args!("{level} on {backend}, {} bytes, {strategy:?}", src.len());
        same(found.as_deref(), expected.as_deref(), context);
    }
    expected
}

/// The result does not depend on what the output, the workspace or the stack held.
pub fn compressor_leaves_no_stale_bytes(src: &[u8], level: Level, strategy: &Strategy) {
    let [zeros, ones] =
        [0x00, 0xff].map(|fill| call(src, Compressor::new(level), strategy, Side::Back, fill));
    let context = format_args!("stale bytes at {level}, {} bytes, {strategy:?}", src.len());
    same(ones.as_deref(), zeros.as_deref(), context);
}

/// With the tables in a workspace and an output buffer of any size, the result is still `expected`,
/// or else the size that it needs.
pub fn tight_buffers(src: &[u8], level: Level, strategy: &Strategy, expected: &Outcome) {
    let compressor = Compressor::new(level).strategy(*strategy).fit_output(true);
    let needed = expected.as_ref().map_or(0, Vec::len);
    let sizes = [needed, needed.saturating_sub(1), needed * (src.len() % 16) / 16];
    for (size, side) in sizes.into_iter().zip(Side::BOTH.into_iter().cycle()) {
        let mut dst = Guarded::filled(size, 0xa5, side);
        let workspace_size = compressor.small_stack_workspace_size(src.len());
        let mut workspace = Guarded::filled(workspace_size, size as u8, side);
        // SAFETY: neither buffer is read again.
        let (dst, workspace) = unsafe { (dst.as_uninit(), workspace.as_uninit()) };
        let found = compressor.compress_with_workspace(src, dst, workspace).map(|stream| &*stream);
        let too_small = CompressError::OutputTooSmall { needed };
        let expected = if size < needed { Err(&too_small) } else { expected.as_deref() };
        let context = format_args!("{level} into {size}, {} bytes, {strategy:?}", src.len());
        same(found.as_deref(), expected, context);
    }
}

/// [`backends`], [`round_trip`] and, at that level, [`stock`].
pub fn compressor(src: &[u8], level: Level, strategy: &Strategy) -> Outcome {
    let result = backends(src, level, strategy);
    verify(src, level, strategy, &result);
    if level == Level::Stock {
        is_postgresqls(src, strategy, &result);
    }
    result
}

/// [`compressor`] at every level.
pub fn every_level(src: &[u8], strategy: &Strategy) {
    for &level in Level::ALL {
        _ = compressor(src, level, strategy);
    }
}

/// The first `len` bytes of `src` come from as much of its stream as PostgreSQL would fetch.
pub fn slice(src: &[u8], stream: &[u8], len: usize) {
    let fetched = &stream[..pglzx::maximum_compressed_size(len, stream.len())];
    let theirs = oracle::decompress(fetched, len, false).ok_or("refused");
    same(theirs.as_deref(), Ok(&src[..len]), format_args!("PostgreSQL's slice of {len}"));
    let mut dst = Guarded::filled(len, 0xa5, Side::Back);
    let ours = pglzx::decompress_partial_into(&Guarded::copy(fetched, Side::Back), &mut dst);
    same(ours.as_ref().map(|&n| &dst[..n]), Ok(&src[..len]), format_args!("slice of {len}"));
}

fn is_postgresqls(src: &[u8], strategy: &Strategy, result: &Outcome) {
    same(
        result.as_deref().map_err(|_| &"refused"),
        oracle::compress(src, strategy).as_deref().ok_or(&"refused"),
        format_args!("stock against PostgreSQL, {} bytes, {strategy:?}", src.len()),
    );
}

fn verify(src: &[u8], level: Level, strategy: &Strategy, result: &Outcome) {
    let context = format_args!("{level}, {} bytes, {strategy:?}", src.len());
    let sizes = strategy.min_input_size.max(1)..=strategy.max_input_size;
    let admitted = strategy.match_size_good > 0 && sizes.contains(&(src.len() as i32));
    let was_read = matches!(result, Ok(_) | Err(CompressError::Incompressible));
    assert_eq!(was_read, admitted, "{context}: {:?}", result.as_ref().map(Vec::len));
    let Ok(stream) = result else { return };

    assert!(stream.len() < refusal_limit(src.len(), strategy), "{context}: saves too little");
    let written = written_before_first_match(stream);
    assert!((written as i32) < strategy.first_success_by, "{context}: no match in {written} bytes");

    let whole = oracle::decompress(stream, src.len(), true).ok_or("refused");
    same(whole.as_deref(), Ok(src), format_args!("{context}: PostgreSQL's decoder"));
    // PostgreSQL forgives a last match that runs over. With room for it, it would show.
    let roomy = oracle::decompress(stream, src.len() + 1, false).map(|raw| raw.len());
    assert_eq!(roomy, Some(src.len()), "{context}: the last match runs over");
    slice(src, stream, src.len());
    slice(src, stream, src.len() / 3);
}

/// The count that PostgreSQL holds against `first_success_by` as it reaches the first match.
fn written_before_first_match(stream: &[u8]) -> usize {
    let groups = stream.iter().step_by(9).take_while(|&&control| control == 0).count();
    let literals = 8 * groups + stream[9 * groups].trailing_zeros() as usize;
    literals + literals.div_ceil(8)
}
