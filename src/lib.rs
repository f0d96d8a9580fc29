//! PostgreSQL's pglz format, at SIMD speed.
//!
//! Stock PostgreSQL decodes every stream that this crate writes, and this crate decodes every
//! stream that PostgreSQL writes. A stream does not hold its raw size, so keep that beside it.
//!
//! ```
//! use pglzx::Level;
//!
//! let text = b"to be or not to be, ".repeat(20);
//! let stream = pglzx::compress(&text, Level::Balanced)?;
//! assert!(stream.len() < 40);
//! assert_eq!(pglzx::decompress(&stream, text.len())?, text);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Like PostgreSQL's, the compressor *refuses* input that is too short or that shrinks too
//! little, and the caller stores such input as it is. [`Strategy`] sets those limits, and
//! [`Compressor`] takes one.
//!
//! # Guarantees
//!
//! The functions that write to a caller's buffer never panic, touch nothing outside the buffers
//! that they are given, and allocate nothing ([`Level::Max`] aside, unless it is given a
//! workspace). Output depends on the input, the strategy and the level, never on the CPU's features
//! or an earlier call. [`Level::Stock`] alone follows the platform's `char`, as PostgreSQL does.
//!
//! # Features
//!
//! The crate is `no_std`. `alloc` adds the functions that return a `Vec`. `std`, the default,
//! implies `alloc`.

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

#[cfg(feature = "unstable-ablation")]
#[doc(hidden)]
pub mod ablation;
mod buffer;
pub mod columnar;
pub mod datum;
mod decode;
pub mod delta;
mod encode;
#[cfg(feature = "ffi")]
mod ffi;
mod format;
mod hint;
mod level;
pub mod page;
mod simd;
mod strategy;

#[cfg(feature = "std")]
pub use decode::Reader;
pub use decode::{DecompressError, Decompressor, Item, ItemKind, Items, Progress, StreamDecoder};
#[cfg(feature = "alloc")]
pub use decode::{decompress, decompress_partial};
pub use decode::{decompress_into, decompress_partial_into, items};
#[cfg(feature = "alloc")]
pub use encode::compress;
pub use encode::{Compressor, compress_into};
pub use format::{MAX_INPUT_SIZE, compress_bound, maximum_compressed_size, maximum_raw_size};
pub use level::{Level, UnknownLevel};
pub use simd::Backend;
pub use strategy::{CompressError, Strategy};

/// Runs the README's example as a test.
#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../README.md")]
struct Readme;
