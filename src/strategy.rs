//! PostgreSQL's rules for when to compress and when to give up, and the one place that reads them.

use crate::format::{GROUP_ITEMS, LONG_MATCH, MAX_MATCH};
use core::fmt;

/// When to compress and when to give up. It has the layout and meaning of `PGLZ_Strategy`.
///
/// ```
/// use pglzx::{CompressError, Compressor, Level, Strategy};
///
/// let stock = Compressor::new(Level::Stock);
/// assert!(matches!(stock.compress(b"aaaaa"), Err(CompressError::TooSmall { .. })));
/// assert_eq!(stock.strategy(Strategy::ALWAYS).compress(b"aaaaa")?, [2, b'a', 1, 1]);
/// # Ok::<(), CompressError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Strategy {
    /// Shorter input is refused.
    pub min_input_size: i32,
    /// Longer input is refused.
    pub max_input_size: i32,
    /// The result must save more than this percentage. Clamped to 0 to 99.
    pub min_comp_rate: i32,
    /// The input is refused once this many bytes are written without a match.
    pub first_success_by: i32,
    /// A match of this length ends the search at its position. Clamped to 17 to 273, but 0 or
    /// less refuses every input.
    pub match_size_good: i32,
    /// The percentage by which `match_size_good` falls with each candidate. Clamped to 0 to 100.
    pub match_size_drop: i32,
}

impl Strategy {
    /// What PostgreSQL uses for TOAST and WAL: `PGLZ_strategy_default`.
    pub const DEFAULT: Strategy = Strategy {
        min_input_size: 32,
        max_input_size: i32::MAX,
        min_comp_rate: 25,
        first_success_by: 1024,
        match_size_good: 128,
        match_size_drop: 10,
    };

    /// Accepts any result that is shorter than its input: `PGLZ_strategy_always`.
    pub const ALWAYS: Strategy = Strategy {
        min_input_size: 0,
        max_input_size: i32::MAX,
        min_comp_rate: 0,
        first_success_by: i32::MAX,
        match_size_good: 128,
        match_size_drop: 6,
    };

    /// The limits for an input of `len` bytes, or the reason to refuse it unread.
    #[inline]
    pub(crate) fn admit(&self, len: usize) -> Result<Limits, CompressError> {
        if self.match_size_good <= 0 {
            return Err(CompressError::Disabled);
        }
        let min = self.min_input_size.max(1) as usize;
        if len < min {
            return Err(CompressError::TooSmall { len, min });
        }
        let max = self.max_input_size.max(0) as usize;
        if len > max {
            return Err(CompressError::TooLarge { len, max });
        }

        // PostgreSQL divides first where its `int32` product would overflow, and so rounds lower.
        let percent = 100 - self.min_comp_rate.clamp(0, 99) as usize;
        let too_long =
            if len > i32::MAX as usize / 100 { len / 100 * percent } else { len * percent / 100 };

        // `n` literals take `n + ceil(n / 8)` bytes. Find the least `n` that reaches the limit.
        let written = self.first_success_by.max(0) as usize;
        let literals = written - (written + GROUP_ITEMS - 1) / (GROUP_ITEMS + 1);

        Ok(Limits {
            max_output: too_long.saturating_sub(1),
            first_match_before: literals,
            good_match: (self.match_size_good as usize).clamp(LONG_MATCH - 1, MAX_MATCH),
            good_drop: self.match_size_drop.clamp(0, 100) as usize,
        })
    }
}

impl Default for Strategy {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// A [`Strategy`], worked out for one input of at least one byte.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// The longest stream that is accepted.
    pub max_output: usize,
    /// The input is refused if an item starts at this index with no match before it.
    pub first_match_before: usize,
    /// `match_size_good`, clamped.
    pub good_match: usize,
    /// `match_size_drop`, clamped.
    pub good_drop: usize,
}

/// Why the compressor wrote no stream. The caller stores the input as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CompressError {
    /// The input is empty, or shorter than the strategy's `min_input_size`.
    TooSmall {
        /// The input's length.
        len: usize,
        /// The least length that the strategy takes.
        min: usize,
    },
    /// The input is longer than the strategy's `max_input_size`.
    TooLarge {
        /// The input's length.
        len: usize,
        /// The greatest length that the strategy takes.
        max: usize,
    },
    /// The stream would save less than `min_comp_rate`, or no match came by `first_success_by`.
    Incompressible,
    /// The strategy's `match_size_good` is 0 or less, which refuses every input.
    Disabled,
    /// The output buffer is shorter than the longest stream that the strategy accepts or, with
    /// [`Compressor::fit_output`](crate::Compressor::fit_output), than this input's stream.
    /// [`compress_bound`](crate::compress_bound) is always enough.
    OutputTooSmall {
        /// The size that is enough for this input and strategy.
        needed: usize,
    },
    /// Level `max`, or a page call, was given too small a workspace, or none where it needs one.
    WorkspaceTooSmall {
        /// The size that is enough for this input.
        needed: usize,
    },
    /// An allocation failed.
    OutOfMemory,
}

impl CompressError {
    /// Whether the strategy turned the input down, as PostgreSQL's does with -1. The other errors
    /// are about the caller's memory.
    pub const fn is_refusal(&self) -> bool {
        use CompressError::*;
        matches!(self, TooSmall { .. } | TooLarge { .. } | Incompressible | Disabled)
    }
}

impl fmt::Display for CompressError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooSmall { len, min } => {
                write!(f, "input of {len} bytes is too small to compress (the least is {min})")
            }
            Self::TooLarge { len, max } => {
                write!(f, "input of {len} bytes is too large to compress (the most is {max})")
            }
            Self::Incompressible => f.write_str("input is incompressible"),
            Self::Disabled => f.write_str("the strategy's match_size_good refuses every input"),
            Self::OutputTooSmall { needed } => {
                write!(f, "output buffer is too small ({needed} bytes are needed)")
            }
            Self::WorkspaceTooSmall { needed } => {
                write!(f, "level max needs a workspace of {needed} bytes")
            }
            Self::OutOfMemory => f.write_str("out of memory"),
        }
    }
}

impl core::error::Error for CompressError {}
