//! The list of backends, and the choice among them.

use super::{BLOCK, Dispatch, Kernel, SHORT_PERIOD, Simd, outlined};
use core::{ffi::CStr, fmt};

/// Builds [`VectorBackend`] from rows of `module::Type = name`. Each type implements [`Simd`], and
/// has a `detect` that makes one if the CPU can run it.
macro_rules! vector_backends {
    ($($(#[$cfg:meta])? $module:ident::$type:ident = $name:literal,)*) => {
        /// Any backend but the reference.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum VectorBackend {
            $($(#[$cfg])? $type($module::$type),)*
        }

        impl VectorBackend {
            #[inline]
            fn available() -> impl Iterator<Item = Self> {
                [$($(#[$cfg])? $module::$type::detect().map(Self::$type),)*].into_iter().flatten()
            }

            pub const fn name(self) -> &'static CStr {
                match self {
                    $($(#[$cfg])? Self::$type(_) => $name,)*
                }
            }
        }

        impl Dispatch for VectorBackend {
            #[inline]
            fn run<K: Kernel>(self, kernel: K) -> K::Output {
                match self {
                    $($(#[$cfg])? Self::$type(simd) => outlined!(simd, move kernel.run(simd)),)*
                }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod neon;
mod portable;
pub(super) mod reference;

// The fastest comes first.
vector_backends! {
    #[cfg(target_arch = "x86_64")]
    avx2::Avx2 = c"avx2",
    #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
    neon::Neon = c"neon",
    portable::Portable = c"portable",
}

impl VectorBackend {
    const PORTABLE: Self = Self::Portable(portable::Portable);

    /// The fastest on this CPU.
    #[inline]
    pub fn detect() -> Self {
        Self::available().next().unwrap_or(Self::PORTABLE)
    }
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
pub struct Backend(Option<VectorBackend>);

impl Backend {
    /// The vectors that every CPU of the build's target has, such as SSE2.
    pub const PORTABLE: Backend = Backend(Some(VectorBackend::PORTABLE));
    /// Plain loops over bytes, which the others are tested against.
    pub const REFERENCE: Backend = Backend(None);

    /// The fastest backend on this CPU, which calls use unless they are given another.
    #[inline]
    pub fn detect() -> Backend {
        Backend(Some(VectorBackend::detect()))
    }

    /// Every backend that runs on this CPU, the fastest first.
    pub fn available() -> impl Iterator<Item = Backend> {
        VectorBackend::available().map(|vectors| Backend(Some(vectors))).chain([Self::REFERENCE])
    }

    /// `avx2`, `neon`, `portable` or `reference`.
    pub const fn name(self) -> &'static str {
        let Some(vectors) = self.0 else { return "reference" };
        match vectors.name().to_str() {
            Ok(name) => name,
            Err(_) => "",
        }
    }
}

impl Dispatch for Backend {
    #[inline]
    fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self.0 {
            Some(vectors) => vectors.run(kernel),
            None => outlined!(reference::Reference, move kernel.run(reference::Reference)),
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

/// The bit of a mask's byte that belongs to each lane.
const LANE_BITS: [[u8; 8]; BLOCK / 8] = [[1, 2, 4, 8, 16, 32, 64, 128]; BLOCK / 8];

/// For a backend with a byte shuffle: the byte of the seed that each lane of [`Simd::tile`] takes.
#[allow(dead_code, reason = "some targets have no such backend")]
#[inline(always)]
fn tile_shuffle(period: usize) -> &'static [u8; BLOCK] {
    static SHUFFLES: [[u8; BLOCK]; SHORT_PERIOD] = {
        let mut table = [[0; BLOCK]; SHORT_PERIOD];
        let mut i = 0;
        while i < SHORT_PERIOD * BLOCK {
            let (row, lane) = (i / BLOCK, i % BLOCK);
            table[row][lane] = (lane % (row + 1)) as u8;
            i += 1;
        }
        table
    };
    &SHUFFLES[(period - 1) % SHORT_PERIOD]
}
