//! Positions in the WAL.

use std::{fmt, ops::Range, str::FromStr};

/// A log sequence number: a byte position, which PostgreSQL writes as two halves in hex.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lsn(pub u64);

impl Lsn {
    /// The position `bytes` further on.
    #[must_use]
    pub fn after(self, bytes: usize) -> Self {
        Self(self.0.saturating_add(bytes as u64))
    }

    /// The upper and the lower 32 bits.
    pub fn halves(self) -> (u32, u32) {
        ((self.0 >> 32) as u32, self.0 as u32)
    }
}

/// Whether each stretch of WAL starts before the other ends.
pub fn overlaps(a: &Range<Lsn>, b: Range<Lsn>) -> bool {
    a.start < b.end && b.start < a.end
}

impl fmt::Display for Lsn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (high, low) = self.halves();
        write!(f, "{high:X}/{low:08X}")
    }
}

impl FromStr for Lsn {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let half = |digits| u32::from_str_radix(digits, 16).ok().map(u64::from);
        let halves = text.trim().split_once('/');
        let position = halves.and_then(|(high, low)| Some(half(high)? << 32 | half(low)?));
        position.map(Self).ok_or("expected an LSN, such as 0/16B3748")
    }
}
