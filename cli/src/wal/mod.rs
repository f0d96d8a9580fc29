//! Reads the WAL of PostgreSQL 13 to 18, as a stream of records.
//!
//! [`find`] turns paths into segments, in reading order. A [`Reader`] takes them one by one, and
//! reports each record and each fault as an [`Event`]. Its memory is bounded whatever the WAL
//! holds or claims.

mod archive;
mod copies;
mod cursor;
mod files;
mod header;
mod image;
mod lsn;
mod name;
mod probe;
mod reader;
mod record;
mod sink;
mod source;
mod strays;
mod unpack;
mod unreadable;
mod walk;

pub use files::{Found, SegmentFile, find};
pub use header::Layout;
pub use image::{BLOCK_SIZE, Compression, Image, Relation};
pub use lsn::{Lsn, overlaps};
pub use reader::{Reader, Segment};
pub use record::Record;

use std::fmt;
use std::sync::Arc;

/// What a [`Reader`] finds.
#[derive(Debug)]
pub enum Event<'a> {
    /// A record whose CRC is right.
    Record(Record<'a>),
    /// Damage. The reader goes on at the next record that it can trust.
    Problem(Problem),
    /// WAL that is not there to read, which is no damage.
    Gap(Gap),
}

/// Broken WAL, or a file that is not WAL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The file's path.
    pub file: Arc<str>,
    /// Where it is, unless it concerns the whole file.
    pub lsn: Option<Lsn>,
    /// What is wrong.
    pub cause: String,
}

impl Problem {
    fn of_file(file: impl Into<Arc<str>>, cause: impl ToString) -> Self {
        Self { file: file.into(), lsn: None, cause: cause.to_string() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lsn {
            Some(lsn) => write!(f, "{}: LSN {lsn}: {}", self.file, self.cause),
            None => write!(f, "{}: {}", self.file, self.cause),
        }
    }
}

/// A stretch of one timeline that was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap {
    /// The timeline of the segment that follows.
    pub timeline: u32,
    /// The first position that is missing.
    pub start: Lsn,
    /// The first position that is there again.
    pub end: Lsn,
}

/// Takes little-endian fields off the front of a slice.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn bytes(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }
}
