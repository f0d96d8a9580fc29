//! Why a delta was not made, or not applied.

use super::MAX_LEN;
use core::fmt;

/// Why the encoder returned no delta.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EncodeError {
    /// The base or the target is longer than [`MAX_LEN`], or than
    /// [`MAX_LARGE_LEN`](super::MAX_LARGE_LEN) for an encoder that is set to `large`.
    TooLarge {
        /// The length of the longer one.
        len: usize,
    },
    /// The delta is longer than the output buffer.
    DoesNotFit,
    /// The workspace is shorter than [`Encoder::WORKSPACE_SIZE`](super::Encoder::WORKSPACE_SIZE).
    WorkspaceTooSmall {
        /// The size that is required.
        needed: usize,
    },
}

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge { len } => {
                write!(f, "an input of {len} bytes is over the delta limit of {MAX_LEN}")
            }
            Self::DoesNotFit => f.write_str("the delta does not fit the output buffer"),
            Self::WorkspaceTooSmall { needed } => {
                write!(f, "the workspace is too small: {needed} bytes are needed")
            }
        }
    }
}

impl core::error::Error for EncodeError {}

/// Why a delta could not be applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecodeError {
    /// The input is not a delta, or is one of a later version.
    UnknownFormat {
        /// The byte that should name the version and the form.
        tag: u8,
    },
    /// The delta ends before its target is complete.
    Truncated,
    /// The delta goes on after its target is complete.
    TrailingBytes,
    /// A length or a position in the delta lies outside the base or the target.
    OutOfRange,
    /// The delta was made from a base of another length.
    BaseLength {
        /// The length that the delta names.
        expected: usize,
        /// The length of the base that was given.
        actual: usize,
    },
    /// The base or the delta has the wrong length. The delta of a single edit has room for only
    /// one check of both.
    LengthMismatch,
    /// The target is longer than the output buffer.
    OutputTooSmall {
        /// The target's length.
        needed: usize,
    },
    /// A checked delta was required, and this one is plain.
    NotChecked,
    /// The base does not have the checksum that a checked delta names.
    WrongBase,
    /// The result does not have the checksum that a checked delta names.
    WrongTarget,
    /// What was given as the base is the target of this checked delta, so recovery can skip it.
    /// The `decode` calls report this as [`WrongBase`](Self::WrongBase).
    AlreadyApplied,
    /// The workspace is too short for a buffer of this length, whatever the delta.
    WorkspaceTooSmall {
        /// The length that is enough.
        needed: usize,
    },
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownFormat { tag } => {
                write!(f, "not a delta, or one of a later version (tag {tag:#04x})")
            }
            Self::Truncated => f.write_str("the delta is cut short"),
            Self::TrailingBytes => f.write_str("the delta has bytes after its end"),
            Self::OutOfRange => f.write_str("the delta is damaged: it points outside its rows"),
            Self::BaseLength { expected, actual } => {
                write!(f, "the delta needs a base of {expected} bytes, and this one has {actual}")
            }
            Self::LengthMismatch => {
                f.write_str("the delta is damaged, or was made from a base of another length")
            }
            Self::OutputTooSmall { needed } => {
                write!(f, "the output buffer is too small for a target of {needed} bytes")
            }
            Self::NotChecked => f.write_str("the delta has no checksums"),
            Self::WrongBase => {
                f.write_str("the delta was made from another base: the base's checksum differs")
            }
            Self::WrongTarget => f.write_str("the delta is damaged: the result's checksum differs"),
            Self::AlreadyApplied => f.write_str("the delta has already been applied"),
            Self::WorkspaceTooSmall { needed } => {
                write!(f, "the workspace is too small: this buffer needs one of {needed} bytes")
            }
        }
    }
}

impl core::error::Error for DecodeError {}
