//! The vector operations that the algorithms are written over, and the choice of backend.
//!
//! An algorithm is a [`Kernel`]: one inlined body, generic over [`Simd`]. [`Backend::run`] enters
//! it once per call, through a wrapper that enables the backend's instructions. Every backend
//! computes the same values, so the choice never shows in the output.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod neon;
mod portable;
mod reference;
pub(crate) mod repeat;
pub(crate) mod stock_hash;

#[cfg(feature = "unstable-ablation")]
pub(crate) use reference::Reference;

use crate::format::{MAX_MATCH, MAX_OFFSET};
use core::fmt;

/// The bytes that one operation of [`Simd`] reads.
pub(crate) const BLOCK: usize = 32;

/// The bytes that [`Simd::stamps`] reads.
pub(crate) const STAMP_READ: usize = BLOCK + 8;

/// A position plus the hash of the four bytes there, whose low 12 bits are cleared. Where two
/// stamps differ by a valid offset, their positions do too, and their bytes very likely agree.
#[inline(always)]
pub(crate) const fn stamp(word: u32, multiplier: u32, position: u32) -> u32 {
    (word.wrapping_mul(multiplier) & !(MAX_OFFSET as u32)).wrapping_add(position)
}

/// A set of vector instructions. Holding a value proves that the CPU has them.
pub(crate) trait Simd: Copy + repeat::Repeat + stock_hash::StockHash {
    /// Runs `kernel` in a function of its own, with these instructions enabled.
    fn run<K: Kernel>(self, kernel: K) -> K::Output;

    /// A mask with bit `i` set where `a[i] == b[i]`, over one [`BLOCK`].
    ///
    /// # Safety
    ///
    /// A block is readable at `a` and at `b`.
    unsafe fn equal_mask(self, a: *const u8, b: *const u8) -> u32;

    /// How many leading bytes of two blocks agree.
    ///
    /// # Safety
    ///
    /// A block is readable at `a` and at `b`.
    #[inline(always)]
    unsafe fn common_prefix(self, a: *const u8, b: *const u8) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.equal_mask(a, b) }.trailing_ones() as usize
    }

    /// Gives each of a block of positions its [`stamp`]. The first is at `src`, and is `position`.
    ///
    /// # Safety
    ///
    /// [`STAMP_READ`] bytes are readable at `src`.
    unsafe fn stamps(self, src: *const u8, multiplier: u32, position: u32) -> [u32; BLOCK];

    /// Subtracts `old` from `new`, lane by lane. Returns the differences that a tag can hold as an
    /// offset, with 0 for the others, and a mask of the lanes that are not 0.
    fn offsets(self, new: &[u32; BLOCK], old: &[u32; BLOCK]) -> ([u16; BLOCK], u32);

    /// Calls `value` for each of four lanes in order, and writes the results to `out`. They go in
    /// wide stores, because stores are what linking waits for.
    ///
    /// # Safety
    ///
    /// `out` is writable, and aligned to its size.
    #[inline(always)]
    unsafe fn store_four(self, out: *mut [u32; 4], mut value: impl FnMut(usize) -> u32) {
        for half in 0..2 {
            let (a, b) = (u64::from(value(2 * half)), u64::from(value(2 * half + 1)));
            let both = if cfg!(target_endian = "little") { b << 32 | a } else { a << 32 | b };
            // SAFETY: the caller's promise. Volatile keeps the compiler from splitting the store.
            unsafe { out.cast::<u64>().add(half).write_volatile(both) };
        }
    }

    /// The length of the match at `src[at]` with the bytes `offset` before it, up to the format's
    /// longest and the end of `src`.
    ///
    /// # Safety
    ///
    /// `offset <= at <= src.len()`.
    #[inline(always)]
    unsafe fn match_len(self, src: &[u8], at: usize, offset: usize) -> usize {
        debug_assert!(offset <= at && at <= src.len());
        let rest = src.len() - at;
        let mut len = 0;
        // SAFETY: every read at `here + len` ends within `rest`, and `there` is no later.
        unsafe {
            let here = src.as_ptr().add(at);
            let there = here.sub(offset);
            while len + BLOCK <= rest {
                let same = self.common_prefix(here.add(len), there.add(len));
                if same < BLOCK || len + BLOCK >= MAX_MATCH {
                    return (len + same).min(MAX_MATCH);
                }
                // Not `same`: the next load must not wait for this comparison.
                len += BLOCK;
            }
            while len < rest && *here.add(len) == *there.add(len) {
                len += 1;
            }
        }
        len.min(MAX_MATCH)
    }
}

/// One call of an algorithm, with its arguments.
pub(crate) trait Kernel {
    type Output;

    /// The algorithm. It and all that it calls must be `#[inline(always)]`: a function that is
    /// left out of line is compiled without the backend's instructions.
    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

/// A set of vector instructions that this CPU has. Every backend gives the same bytes.
///
/// ```
/// use pglzx::{Backend, Compressor, Level};
///
/// let input = [7; 500];
/// let best = pglzx::compress(&input, Level::Fast);
/// for backend in Backend::available() {
///     assert_eq!(Compressor::new(Level::Fast).backend(backend).compress(&input), best);
/// }
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Backend(Kind);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
    Neon,
    Portable,
    Reference,
}

impl Backend {
    /// The vectors that every CPU of the build's target has, such as SSE2.
    pub const PORTABLE: Backend = Backend(Kind::Portable);
    /// Plain loops over bytes, which the others are tested against.
    pub const REFERENCE: Backend = Backend(Kind::Reference);

    /// The fastest backend on this CPU, which calls use unless they are given another.
    #[inline]
    pub fn detect() -> Backend {
        Self::native().unwrap_or(Self::PORTABLE)
    }

    /// Every backend that runs on this CPU, the fastest first.
    pub fn available() -> impl Iterator<Item = Backend> {
        Self::native().into_iter().chain([Self::PORTABLE, Self::REFERENCE])
    }

    /// `avx2`, `neon`, `portable` or `reference`.
    pub const fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(_) => "avx2",
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            Kind::Neon => "neon",
            Kind::Portable => "portable",
            Kind::Reference => "reference",
        }
    }

    #[inline]
    #[allow(unreachable_code)]
    fn native() -> Option<Backend> {
        #[cfg(target_arch = "x86_64")]
        return avx2::Avx2::detect().map(|avx2| Backend(Kind::Avx2(avx2)));
        #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
        return Some(Backend(Kind::Neon));
        None
    }

    #[inline]
    pub(crate) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(avx2) => avx2.run(kernel),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            Kind::Neon => neon::Neon.run(kernel),
            Kind::Portable => portable::Portable.run(kernel),
            Kind::Reference => reference::Reference.run(kernel),
        }
    }
}

impl Default for Backend {
    fn default() -> Self {
        Self::detect()
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
