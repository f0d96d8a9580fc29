//! Levels `fast` and `balanced` with one technique switched off, for the benchmarks.
//!
//! This is not part of the API, and may change or go in any release.

use crate::encode::{Job, Scratch, balanced, fast};
use crate::simd::*;
use crate::{CompressError, Level, Strategy};
use core::mem::MaybeUninit;

/// What to switch off or swap.
#[derive(Clone, Copy, Debug)]
pub enum Variant {
    /// A table of `1 << bits` buckets, up to 4096, whatever the input's size.
    TableBits(u32),
    /// A rolling hash, which takes in a byte at a time, in place of a vector of hashes at once.
    RollingHash,
    /// Matches extended a byte at a time.
    ScalarExtension,
    /// `fast` without its shortcut for rows of one width.
    NoStride,
}

/// [`compress_into`](crate::compress_into) under `variant`. It has no effect on `stock` and `max`,
/// or if `dst` is shorter than `src`.
pub fn compress_into(
    src: &[u8],
    dst: &mut [u8],
    level: Level,
    variant: Variant,
) -> Result<usize, CompressError> {
    fn run(level: Level, backend: impl Dispatch, job: Job<'_>) -> Result<usize, CompressError> {
        let kernel = if level == Level::Fast { fast } else { balanced };
        let len = Scratch::with(&mut [], |scratch| kernel(backend, job, scratch));
        len.map_err(|_| CompressError::Incompressible)
    }

    if !matches!(level, Level::Fast | Level::Balanced) || dst.len() < src.len() {
        return crate::compress_into(src, dst, level);
    }
    // SAFETY: the emitter writes only initialised bytes.
    let mut job = Job::new(src, unsafe { crate::buffer::as_uninit(dst) }, &Strategy::DEFAULT)?;
    let backend = VectorBackend::detect();
    match variant {
        Variant::RollingHash => return run(level, Scalar::<HASHING, _>(backend), job),
        Variant::ScalarExtension => return run(level, Scalar::<COMPARING, _>(backend), job),
        Variant::TableBits(bits) => job.table_bits = bits,
        Variant::NoStride => job.follows_strides = false,
    }
    run(level, backend, job)
}

const HASHING: bool = true;
const COMPARING: bool = false;

/// A backend, or a kernel on one, in which the reference does either the hashing or the comparing.
#[derive(Clone, Copy)]
struct Scalar<const PART: bool, T>(T);

impl<const PART: bool> Dispatch for Scalar<PART, VectorBackend> {
    fn run<K: Kernel>(self, kernel: K) -> K::Output {
        self.0.run(Scalar::<PART, K>(kernel))
    }
}

impl<const PART: bool, K: Kernel> Kernel for Scalar<PART, K> {
    type Output = K::Output;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> K::Output {
        self.0.run(Scalar::<PART, S>(simd))
    }
}

/// Passes each operation on: to the reference if its condition holds, and else to the backend.
macro_rules! forward {
    ($([$($fn:tt)*] $name:ident $(<const $flag:ident>)? ($($arg:ident: $type:ty),*) -> $result:ty,
        if $scalar:expr;)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe)]
        $($fn)* $name $(<const $flag: bool>)? (self, $($arg: $type),*) -> $result {
            // SAFETY: the caller keeps the same operation's contract.
            unsafe {
                match $scalar {
                    true => Reference.$name $(::<$flag>)? ($($arg),*),
                    false => self.0.$name $(::<$flag>)? ($($arg),*),
                }
            }
        }
    )*};
}

impl<const PART: bool, S: Simd> Lanes for Scalar<PART, S> {}

impl<const PART: bool, S: Simd> Simd for Scalar<PART, S> {
    #[inline(always)]
    fn call<T>(self, body: impl FnOnce() -> T) -> T {
        self.0.call(body)
    }

    forward! {
        [unsafe fn] equal_mask(a: *const u8, b: *const u8) -> u32, if PART == COMPARING;
        [unsafe fn] common_prefix(a: *const u8, b: *const u8) -> usize, if PART == COMPARING;
        [fn] stamps(src: &[u8; STAMP_READ], by: u32, at: u32) -> [u32; BLOCK], if PART == HASHING;
        [fn] stock_hashes<const SIGNED>(src: &[u8; LANES + STOCK_KEY - 1], mask: i16)
            -> [i16; LANES], if PART == HASHING;
        [fn] links(new: &[u32; BLOCK], old: &[u32; BLOCK], first: u16) -> ([u16; BLOCK], u32),
            if false;
        [fn] above_ramp(values: &[i16; LANES], floor: i16) -> u16, if false;
        [fn] store_four(out: &mut MaybeUninit<Quad>, value: impl FnMut(usize) -> u32) -> (), if false;
        [unsafe fn] store_eight(out: *mut [i16; 8], value: impl FnMut(usize) -> i16) -> (), if false;
    }
}
