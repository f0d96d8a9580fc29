//! The parts of the format, so that a test can tell which of them it has reached.

use std::collections::BTreeSet;

/// What an image makes use of.
pub type Features = BTreeSet<Feature>;

macro_rules! features {
    ($($name:ident)*) => {
        /// A branch of the format. The decoder in [`spec`](super::spec) shows where each is taken.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[allow(missing_docs)]
        pub enum Feature { $($name),* }

        impl Feature {
            /// Every feature of version 1.
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

features! {
    LengthImplied LengthGiven NoPointers Unit4 Unit8 WholePage HoleCutOut SeveralPointerBands
    EmptyPointer Redirect OffsetPredicted OffsetAside OffsetMovesCursor
    ItemsOverlap Stray PostingList SeveralListBands
    TableFromStart TableFromEnd SeveralTables SixteenTables SeveralTableBands
    ColumnRepeated ColumnConstant ColumnStored ColumnPacked ColumnSteps ColumnStepsWithCarry
    ColumnRelative ColumnHex ColumnDictionary ColumnSameKeys KeyPastDictionary
    NoExceptions ExceptionList ExceptionMask SameExceptions
    SegmentStored SeveralSegments Match MatchOverlaps
    LiteralsStored Huffman ShortestCode LongestCode
}

impl Feature {
    /// By the three bits after `11`.
    pub(super) const COLUMN_MODES: [Self; 8] = [
        Self::ColumnStored,
        Self::ColumnPacked,
        Self::ColumnSteps,
        Self::ColumnStepsWithCarry,
        Self::ColumnRelative,
        Self::ColumnHex,
        Self::ColumnDictionary,
        Self::ColumnSameKeys,
    ];
    /// By their `u2`.
    pub(super) const EXCEPTIONS: [Self; 4] =
        [Self::NoExceptions, Self::ExceptionList, Self::ExceptionMask, Self::SameExceptions];

    /// Those that are not in `used`.
    pub fn missing_from(used: &Features) -> Vec<Self> {
        Self::ALL.iter().copied().filter(|feature| !used.contains(feature)).collect()
    }
}
