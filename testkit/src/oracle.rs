//! PostgreSQL's real `pglz_compress` and `pglz_decompress`, built by `pq-src`.

extern crate pq_src;

use pglzx::Strategy;
use std::sync::{Mutex, PoisonError};

unsafe extern "C" {
    fn pglz_compress(src: *const u8, len: i32, dst: *mut u8, strategy: *const Strategy) -> i32;
    fn pglz_decompress(src: *const u8, len: i32, dst: *mut u8, raw: i32, complete: bool) -> i32;
    safe fn pglz_maximum_compressed_size(raw: i32, total: i32) -> i32;
    safe static PGLZ_strategy_default: &'static Strategy;
    safe static PGLZ_strategy_always: &'static Strategy;
}

/// PostgreSQL's compressor keeps its tables in statics.
static COMPRESSOR: Mutex<()> = Mutex::new(());

fn int32(len: usize) -> i32 {
    len.try_into().expect("PostgreSQL takes 32-bit lengths")
}

/// Compresses into `dst`, which holds `src.len() + 4` bytes or more. `None` is a refusal.
pub fn compress_into(src: &[u8], dst: &mut [u8], strategy: &Strategy) -> Option<usize> {
    assert!(dst.len() >= src.len() + 4);
    let _lock = COMPRESSOR.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: `dst` has the size that PostgreSQL asks for, `Strategy` has the layout of
    // `PGLZ_Strategy`, and the lock is held.
    let len = unsafe { pglz_compress(src.as_ptr(), int32(src.len()), dst.as_mut_ptr(), strategy) };
    len.try_into().ok()
}

/// PostgreSQL's stream for `src`, or `None` for a refusal.
pub fn compress(src: &[u8], strategy: &Strategy) -> Option<Vec<u8>> {
    let mut dst = vec![0; src.len() + 4];
    let len = compress_into(src, &mut dst, strategy)?;
    dst.truncate(len);
    Some(dst)
}

/// Decodes with `dst.len()` as the raw size. `None` is PostgreSQL's -1.
pub fn decompress_into(src: &[u8], dst: &mut [u8], complete: bool) -> Option<usize> {
    let (len, raw) = (int32(src.len()), int32(dst.len()));
    // SAFETY: both lengths are those of the slices.
    let len = unsafe { pglz_decompress(src.as_ptr(), len, dst.as_mut_ptr(), raw, complete) };
    len.try_into().ok()
}

/// The bytes that PostgreSQL decodes, or `None` for its -1.
pub fn decompress(src: &[u8], raw_size: usize, complete: bool) -> Option<Vec<u8>> {
    let mut dst = vec![0; raw_size];
    let len = decompress_into(src, &mut dst, complete)?;
    dst.truncate(len);
    Some(dst)
}

/// `PGLZ_strategy_default` and `PGLZ_strategy_always`.
pub fn strategies() -> [Strategy; 2] {
    [*PGLZ_strategy_default, *PGLZ_strategy_always]
}

/// How much of a stream PostgreSQL fetches for a slice of `raw_size` bytes.
pub fn maximum_compressed_size(raw_size: usize, stream_len: usize) -> usize {
    pglz_maximum_compressed_size(int32(raw_size), int32(stream_len)) as usize
}
