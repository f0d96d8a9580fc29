//! The causes of failure, and which one each of the crate's errors has.

use crate::delta::{DecodeError, EncodeError};
use crate::page::PageError;
use crate::{CompressError, DecompressError};
use core::ffi::{CStr, c_char};
use pglzx_error::*;

/// What a call that returns `ptrdiff_t` gives in place of a length. The numbers never change, and
/// later versions may add more. None is -1, which the other calls give for every failure.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum pglzx_error {
    /// Not a fault: the strategy turned the input down, so store it as it is.
    PGLZX_ERROR_REFUSED = -2,
    /// NULL for a buffer that is not empty, or a hole that ends outside its page.
    PGLZX_ERROR_BAD_ARGUMENT = -3,
    /// The options have an unknown level, flag or size.
    PGLZX_ERROR_BAD_OPTIONS = -4,
    /// A buffer that the call writes overlaps another.
    PGLZX_ERROR_OVERLAP = -5,
    /// A length is over the call's limit.
    PGLZX_ERROR_TOO_LARGE = -6,
    /// The result does not fit `dst_cap`.
    PGLZX_ERROR_DST_TOO_SMALL = -7,
    /// The workspace is too small, or the call needs one and has none.
    PGLZX_ERROR_WORKSPACE_TOO_SMALL = -8,
    /// The stream, image or delta ends too soon: it is cut short, or damaged.
    PGLZX_ERROR_TRUNCATED = -9,
    /// The stream, image or delta is damaged, or goes on after its end.
    PGLZX_ERROR_CORRUPT = -10,
    /// The input is not a delta, or is one of a later version.
    PGLZX_ERROR_UNKNOWN_FORMAT = -11,
    /// PGLZX_CHECKED is set, and the delta has no checksums.
    PGLZX_ERROR_NOT_CHECKED = -12,
    /// The base is not the one that the delta names, by its length or its checksum. A plain delta
    /// that is cut short or extended can give this too.
    PGLZX_ERROR_WRONG_BASE = -13,
    /// The base already is the target of this checked delta, so recovery may skip the record.
    PGLZX_ERROR_ALREADY_APPLIED = -14,
}

const NAMES: [(pglzx_error, &CStr); 13] = [
    (PGLZX_ERROR_REFUSED, c"refused by the strategy"),
    (PGLZX_ERROR_BAD_ARGUMENT, c"bad argument"),
    (PGLZX_ERROR_BAD_OPTIONS, c"unknown level, flag or size of options"),
    (PGLZX_ERROR_OVERLAP, c"buffers overlap"),
    (PGLZX_ERROR_TOO_LARGE, c"input too large"),
    (PGLZX_ERROR_DST_TOO_SMALL, c"output buffer too small"),
    (PGLZX_ERROR_WORKSPACE_TOO_SMALL, c"workspace too small"),
    (PGLZX_ERROR_TRUNCATED, c"cut short"),
    (PGLZX_ERROR_CORRUPT, c"damaged"),
    (PGLZX_ERROR_UNKNOWN_FORMAT, c"unknown format or later version"),
    (PGLZX_ERROR_NOT_CHECKED, c"delta has no checksums"),
    (PGLZX_ERROR_WRONG_BASE, c"delta is for another base"),
    (PGLZX_ERROR_ALREADY_APPLIED, c"delta is already applied"),
];

/// A few words for any call's result, such as "cut short". The string is static, and never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn pglzx_error_name(result: isize) -> *const c_char {
    let other = match result {
        0.. => c"no error",
        -1 => c"failed, in a call that gives no cause",
        _ => c"unknown error",
    };
    NAMES.iter().find(|(code, _)| *code as isize == result).map_or(other, |(_, name)| name).as_ptr()
}

/// Runs the body of a C function, and returns its length or the cause of its failure.
#[inline(always)]
pub(super) fn length_or_cause(body: impl FnOnce() -> Result<usize, pglzx_error>) -> isize {
    let len = body().and_then(|len| len.try_into().map_err(|_| PGLZX_ERROR_TOO_LARGE));
    len.unwrap_or_else(|cause| cause as isize)
}

impl From<CompressError> for pglzx_error {
    #[inline]
    fn from(error: CompressError) -> Self {
        use CompressError::*;
        match error {
            TooSmall { .. } | TooLarge { .. } | Incompressible | Disabled => PGLZX_ERROR_REFUSED,
            OutputTooSmall { .. } => PGLZX_ERROR_DST_TOO_SMALL,
            // These calls allocate nothing.
            WorkspaceTooSmall { .. } | OutOfMemory => PGLZX_ERROR_WORKSPACE_TOO_SMALL,
        }
    }
}

impl From<DecompressError> for pglzx_error {
    #[inline]
    fn from(error: DecompressError) -> Self {
        use DecompressError::*;
        match error {
            TruncatedTag { .. } | TooShort { .. } => PGLZX_ERROR_TRUNCATED,
            BadOffset { .. } | TrailingBytes { .. } | OutOfMemory => PGLZX_ERROR_CORRUPT,
        }
    }
}

impl From<PageError> for pglzx_error {
    #[inline]
    fn from(error: PageError) -> Self {
        use PageError::*;
        match error {
            BadPageSize { .. } | BadPageCount { .. } | UnevenPages | BadHole(_) => {
                PGLZX_ERROR_BAD_ARGUMENT
            }
            PageTooLarge { .. } => PGLZX_ERROR_TOO_LARGE,
            BadImageSize { .. } => PGLZX_ERROR_CORRUPT,
            Memory(error) => error.into(),
            Corrupt(error) => error.into(),
        }
    }
}

impl From<EncodeError> for pglzx_error {
    #[inline]
    fn from(error: EncodeError) -> Self {
        match error {
            EncodeError::TooLarge { .. } => PGLZX_ERROR_TOO_LARGE,
            EncodeError::DoesNotFit => PGLZX_ERROR_DST_TOO_SMALL,
            EncodeError::WorkspaceTooSmall { .. } => PGLZX_ERROR_WORKSPACE_TOO_SMALL,
        }
    }
}

impl From<DecodeError> for pglzx_error {
    #[inline]
    fn from(error: DecodeError) -> Self {
        use DecodeError::*;
        match error {
            UnknownFormat { .. } => PGLZX_ERROR_UNKNOWN_FORMAT,
            Truncated => PGLZX_ERROR_TRUNCATED,
            TrailingBytes | OutOfRange | WrongTarget => PGLZX_ERROR_CORRUPT,
            BaseLength { .. } | LengthMismatch | WrongBase => PGLZX_ERROR_WRONG_BASE,
            AlreadyApplied => PGLZX_ERROR_ALREADY_APPLIED,
            NotChecked => PGLZX_ERROR_NOT_CHECKED,
            OutputTooSmall { .. } => PGLZX_ERROR_DST_TOO_SMALL,
            WorkspaceTooSmall { .. } => PGLZX_ERROR_WORKSPACE_TOO_SMALL,
        }
    }
}
