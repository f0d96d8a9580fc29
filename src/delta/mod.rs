//! A row written as its difference from an older one.
//!
//! [`encode`] turns a *base* and a *target* into a *delta*, and [`decode`] turns the base and the
//! delta back into the target. The codec needs no column boundaries: it follows edits in place,
//! insertions, deletions, and content that moved or repeats. The format is this crate's own, not
//! pglz; `docs/delta.md` specifies it.
//!
//! ```
//! use pglzx::delta;
//!
//! let old = b"hits=41; a long description that nobody has touched; seen=09:15";
//! let new = b"hits=42; a long description that nobody has touched; seen=09:16";
//! let patch = delta::encode(old, new)?;
//! assert!(patch.len() < 16);
//! assert_eq!(delta::decode(old, &patch)?, new);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A delta is never more than 6 bytes longer than what lies between the rows' common prefix and
//! suffix. To ask for a minimum saving, pass [`encode_into`] a short buffer.
//!
//! To replay a log of changed pages, use [`Decoder::apply_in_place`].
//!
//! # A wrong base
//!
//! A base of another length is always an error, and so is a delta that was cut short or extended.
//! But a plain delta has no checksum: **a wrong base of the right length, or a changed byte in the
//! delta, can give a wrong target and no error**. Where the container does not rule those out, use
//! [`Encoder::checked`] and [`Decoder::require_checked`].

// The most used helpers are `inline(always)` only in a release build. Without optimisation each
// inlined copy has stack slots of its own, and the frames would outgrow a small stack.
mod apply;
mod checksum;
mod compare;
mod decode;
mod edit;
mod encode;
mod error;
mod format;
mod index;
mod overwrite;
mod page;
mod page_search;
mod parse;
mod redo;
mod rehearse;
mod search;
mod writer;

#[cfg(feature = "alloc")]
pub use {decode::decode, encode::encode};

pub use decode::{Decoder, decode_into, target_len};
pub use encode::{Encoder, encode_into};
pub use error::{DecodeError, EncodeError};
pub use format::{MAX_LARGE_LEN, MAX_LEN};
