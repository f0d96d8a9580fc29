//! Levels `fast` and `balanced` with one technique switched off, for the benchmarks.
//!
//! This is not part of the API, and may change or go in any release.

use crate::encode::Technique;
use crate::simd::{Reference, Simd};
use crate::{CompressError, Level};

/// What to switch off or swap.
#[derive(Clone, Copy, Debug)]
pub enum Variant {
    /// A table of `1 << bits` buckets, up to 4096, whatever the input's size.
    TableBits(u32),
    /// A rolling hash, a byte at a time, in place of a block of hashes at once.
    RollingHash,
    /// Matches extended a byte at a time.
    ScalarExtension,
    /// `fast` without its shortcut for rows of one width.
    NoStride,
}

/// [`compress_into`](crate::compress_into) under `variant`. It has no effect on `stock` and `max`.
pub fn compress_into(
    src: &[u8],
    dst: &mut [u8],
    level: Level,
    variant: Variant,
) -> Result<usize, CompressError> {
    let compressor = crate::Compressor::new(level);
    if !matches!(level, Level::Fast | Level::Balanced) {
        return compressor.compress_into(src, dst);
    }
    // SAFETY: the emitter writes only initialised bytes.
    let dst = unsafe { crate::buffer::as_uninit(dst) };
    let stream = match variant {
        Variant::RollingHash => compressor.compress_using(src, dst, &mut [], RollingHash),
        Variant::ScalarExtension => compressor.compress_using(src, dst, &mut [], ScalarExtension),
        _ => compressor.compress_using(src, dst, &mut [], variant),
    };
    stream.map(|stream| stream.len())
}

impl Technique for Variant {
    #[inline(always)]
    fn fixed_table_bits(self) -> Option<u32> {
        if let Variant::TableBits(bits) = self { Some(bits) } else { None }
    }

    #[inline(always)]
    fn follows_strides(self) -> bool {
        !matches!(self, Variant::NoStride)
    }
}

#[derive(Clone, Copy)]
struct RollingHash;

impl Technique for RollingHash {
    #[inline(always)]
    fn hasher<S: Simd>(self, _: S) -> impl Simd {
        Reference
    }
}

#[derive(Clone, Copy)]
struct ScalarExtension;

impl Technique for ScalarExtension {
    #[inline(always)]
    fn comparer<S: Simd>(self, _: S) -> impl Simd {
        Reference
    }
}
