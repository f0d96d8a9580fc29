//! The compression levels, with their names and numbers.

use core::{fmt, str::FromStr};

/// How hard the compressor searches. All levels write one format, and one decoder reads it.
///
/// ```
/// # use pglzx::Level;
/// assert_eq!("fast".parse(), Ok(Level::Fast));
/// assert_eq!(Level::try_from(3), Ok(Level::Max));
/// assert_eq!(Level::default().to_string(), "balanced");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Level {
    /// The very bytes and refusals of PostgreSQL's compressor on this platform.
    Stock = 0,
    /// About LZ4's speed and size: 5 to 15% larger than `Stock` on most pages and documents, and up
    /// to three times as large on data of few distinct values. Gives up early on input that does
    /// not compress.
    Fast = 1,
    /// Within 3% of `Stock` over a set of like values, and smaller on most pages and documents.
    /// About one value in a hundred is over that, by up to a fifth. Much faster, except on data of
    /// few distinct values.
    #[default]
    Balanced = 2,
    /// The smallest stream that the format allows. The only level that needs working memory.
    Max = 3,
}

impl Level {
    /// Every level, in the order of their numbers.
    pub const ALL: &'static [Level] = &[Level::Stock, Level::Fast, Level::Balanced, Level::Max];

    /// The level's name, as the command line and the server's settings spell it.
    pub const fn name(self) -> &'static str {
        match self {
            Level::Stock => "stock",
            Level::Fast => "fast",
            Level::Balanced => "balanced",
            Level::Max => "max",
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Level {
    type Err = UnknownLevel;

    fn from_str(name: &str) -> Result<Self, UnknownLevel> {
        let named = |level: &Level| level.name().eq_ignore_ascii_case(name);
        Self::ALL.iter().copied().find(named).ok_or(UnknownLevel)
    }
}

impl TryFrom<i32> for Level {
    type Error = UnknownLevel;

    #[inline]
    fn try_from(number: i32) -> Result<Self, UnknownLevel> {
        Self::ALL.get(number as usize).copied().ok_or(UnknownLevel)
    }
}

/// A name or number that is no [`Level`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownLevel;

impl fmt::Display for UnknownLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("unknown level: expected stock, fast, balanced or max")
    }
}

impl core::error::Error for UnknownLevel {}
