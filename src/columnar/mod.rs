//! A page image by columns: about half of zstd's bytes, at about LZ4's speed.
//!
//! A page of a table or an index is an array of rows that resemble each other. Turned on its side,
//! most of its byte columns are constant, count up, or take a few bits. This codec needs no catalog
//! and no earlier page to find that, and any bytes make the round trip.
//!
//! ```
//! use pglzx::{Level, columnar};
//!
//! # let page = [0; 8192];
//! let image = columnar::encode(&page, Level::Balanced)?;
//! assert_eq!(columnar::decode(&image, page.len())?, page);
//! # Ok::<(), columnar::Error>(())
//! ```
//!
//! **Stock PostgreSQL cannot read a columnar image.** It refuses one, and never restores a wrong
//! page from it. Where columns would not gain, the encoder writes a plain pglz stream, and the
//! decoder takes both. It must be told the raw size, and there is no checksum.
//! `docs/columnar-format.md` has the format.

mod api;
mod band;
mod decode;
mod encode;
mod error;
mod format;
mod plain;
mod pointer;
mod spans;

pub use api::{Decoder, Encoder, bound, decode_into, encode_into, is_columnar};
#[cfg(feature = "alloc")]
pub use api::{decode, encode};
pub use error::Error;
pub(crate) use plain::Pglz;

/// How every columnar image starts. To a pglz decoder it is a match at offset 0, which
/// PostgreSQL 15 and later refuse.
pub const MAGIC: [u8; 3] = [1, 0, 0];
/// The version of the format that the encoder writes. It follows [`MAGIC`].
pub const VERSION: u8 = 1;
/// The longest input that can become a columnar image: PostgreSQL's largest page. Longer input
/// becomes a pglz stream.
pub const MAX_LEN: usize = 32768;
