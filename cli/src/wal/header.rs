//! The header that starts each WAL page, and the longer one that starts each segment.

use super::{Fields, Lsn};
use std::ops::RangeInclusive;

pub(super) const SHORT_LEN: usize = 24;
pub(super) const LONG_LEN: usize = 40;
/// The sizes that a server can give a WAL page and a segment. Both are powers of two.
pub(super) const PAGE_SIZES: RangeInclusive<u32> = 1 << 10..=1 << 16;
pub(super) const SEGMENT_SIZES: RangeInclusive<u32> = 1 << 20..=1 << 30;

const CONTINUES_RECORD: u16 = 1;
const LONG_HEADER: u16 = 2;
const ABANDONS_RECORD: u16 = 8;
const ALL_FLAGS: u16 = 15;

/// Each version's page magic. Their page and record headers are all the same.
const VERSIONS: [(u16, u8); 6] =
    [(0xD106, 13), (0xD10D, 14), (0xD110, 15), (0xD113, 16), (0xD116, 17), (0xD118, 18)];

/// What all the segments of one cluster share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Layout {
    system_id: u64,
    magic: u16,
    segment_size: u32,
    page_size: u32,
}

impl Layout {
    /// Reads the start of a segment, or says why it is not one that can be read.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let not_wal = "not a WAL segment: it does not start with a WAL page header";
        match Self::stated(bytes) {
            Some(layout) if layout.version() != 0 => Ok(layout),
            _ => Err(Self::unsupported(bytes).unwrap_or_else(|| not_wal.into())),
        }
    }

    /// Names the server that wrote a segment, if it is one whose WAL cannot be read.
    pub(super) fn unsupported(bytes: &[u8]) -> Option<String> {
        let layout = Self::fields(bytes)?;
        let swapped = Self {
            magic: layout.magic.swap_bytes(),
            segment_size: layout.segment_size.swap_bytes(),
            page_size: layout.page_size.swap_bytes(),
            ..layout
        };
        if swapped.is_sane() {
            return Some("WAL of a big-endian server, which this command does not read".into());
        }
        let version = match Self::stated(bytes)?.magic {
            _ if layout.version() != 0 => return None,
            0xD101 => "PostgreSQL 12",
            ..0xD101 => "PostgreSQL 11 or older",
            0xD119.. => "a PostgreSQL newer than 18",
            _ => "another version of PostgreSQL",
        };
        Some(format!("WAL of {version} (page magic {:04X}): only 13 to 18 are read", layout.magic))
    }

    /// The layout of a file that has lost its long header, and with it the cluster's number.
    pub(super) fn inferred(header: PageHeader, segment_size: u32, page_size: u32) -> Self {
        Self { system_id: 0, magic: header.magic, segment_size, page_size }
    }

    /// PostgreSQL's major version.
    pub fn version(&self) -> u8 {
        version(self.magic)
    }

    /// The number that `initdb` gave the cluster, or 0 if no file states it.
    pub fn system_id(&self) -> u64 {
        self.system_id
    }

    /// The bytes in a segment.
    pub fn segment_size(&self) -> usize {
        self.segment_size as usize
    }

    /// The bytes in a WAL page.
    pub fn page_size(&self) -> usize {
        self.page_size as usize
    }

    /// The bytes of WAL that a byte of records takes, once page headers are counted.
    pub fn overhead(&self) -> f64 {
        self.page_size() as f64 / (self.page_size() - SHORT_LEN) as f64
    }

    /// The start of the segment that holds `lsn`.
    pub(super) fn segment_start(&self, lsn: Lsn) -> Lsn {
        Lsn(lsn.0 - lsn.0 % u64::from(self.segment_size))
    }

    pub(super) fn page_offset(&self, lsn: Lsn) -> usize {
        (lsn.0 % u64::from(self.page_size)) as usize
    }

    /// The length of the header that belongs on the page that holds `lsn`.
    pub(super) fn header_len(&self, lsn: Lsn) -> usize {
        let is_first = lsn.0 % u64::from(self.segment_size) < self.page_size.into();
        if is_first { LONG_LEN } else { SHORT_LEN }
    }

    fn stated(bytes: &[u8]) -> Option<Self> {
        let is_long = PageHeader::parse(bytes)?.is_long();
        Self::fields(bytes).filter(|layout| is_long && layout.is_sane())
    }

    fn fields(bytes: &[u8]) -> Option<Self> {
        let (magic, mut fields) = (Fields(bytes).u16()?, Fields(bytes.get(SHORT_LEN..)?));
        let (system_id, segment_size, page_size) = (fields.u64()?, fields.u32()?, fields.u32()?);
        Some(Self { system_id, magic, segment_size, page_size })
    }

    fn is_sane(&self) -> bool {
        self.magic >> 12 == 0xD
            && self.segment_size.is_power_of_two()
            && self.page_size.is_power_of_two()
            && SEGMENT_SIZES.contains(&self.segment_size)
            && PAGE_SIZES.contains(&self.page_size)
    }

    /// Checks the header of the page at `address`, as recovery would. `None` means that the bytes
    /// hold no whole header.
    pub(super) fn check(
        &self,
        page: &[u8],
        address: Lsn,
        timelines: RangeInclusive<u32>,
    ) -> Option<Result<PageHeader, BadPage>> {
        if self.page_offset(address) > 0 || page.len() < self.header_len(address) {
            return None;
        }
        let header = PageHeader::parse(page)?;
        let is_ours = |stated: Self| stated == *self || self.system_id == 0;
        let mut stale_until = None;
        let cause = if page[..SHORT_LEN] == [0; SHORT_LEN] {
            "the page header is zeroed".into()
        } else if header.magic != self.magic {
            format!("bad page magic {:04X}", header.magic)
        } else if !header.has_valid_flags() || header.len() < self.header_len(address) {
            format!("bad page flags {:04X}", header.flags)
        } else if header.address != address || header.timeline < *timelines.start() {
            // A recycled file holds older pages, and those of an abandoned timeline. After a
            // promotion, the rest of the segment is filled with copies of the last page.
            let is_older = header.address < address || header.timeline < *timelines.start();
            if is_older && self.page_offset(header.address) == 0 {
                stale_until = Some(header.address.after(self.page_size()));
            }
            format!("the page belongs at {} on timeline {}", header.address, header.timeline)
        } else if header.timeline > *timelines.end() {
            format!("the page is of the later timeline {}", header.timeline)
        } else if header.is_long() && !Self::stated(page).is_some_and(is_ours) {
            "the segment's header is damaged, or another cluster's".into()
        } else {
            return Some(Ok(header));
        };
        Some(Err(BadPage { cause, stale_until }))
    }
}

fn version(magic: u16) -> u8 {
    VERSIONS.iter().find(|(known, _)| *known == magic).map_or(0, |&(_, version)| version)
}

/// A page at which recovery would stop.
pub(super) struct BadPage {
    pub cause: String,
    /// If it is a leftover from elsewhere in the WAL, the position at which it ended there.
    pub stale_until: Option<Lsn>,
}

#[derive(Clone, Copy)]
pub(super) struct PageHeader {
    magic: u16,
    flags: u16,
    pub timeline: u32,
    pub address: Lsn,
    remaining: u32,
}

impl PageHeader {
    pub fn parse(page: &[u8]) -> Option<Self> {
        let mut fields = Fields(page);
        Some(Self {
            magic: fields.u16()?,
            flags: fields.u16()?,
            timeline: fields.u32()?,
            address: Lsn(fields.u64()?),
            remaining: fields.u32()?,
        })
    }

    /// Parses a header wherever it is found. So much has to fit that no other bytes pass by chance.
    pub fn recognize(bytes: &[u8]) -> Option<Self> {
        Self::parse(bytes).filter(|header| {
            header.version() != 0
                && header.has_valid_flags()
                && header.timeline > 0
                && header.address.0.is_multiple_of((*PAGE_SIZES.start()).into())
                && bytes.get(SHORT_LEN - 4..SHORT_LEN) == Some(&[0; 4])
        })
    }

    pub fn version(&self) -> u8 {
        version(self.magic)
    }

    pub fn len(&self) -> usize {
        if self.is_long() { LONG_LEN } else { SHORT_LEN }
    }

    /// The bytes still to come of a record that began on an earlier page.
    pub fn continued(&self) -> usize {
        if self.flags & CONTINUES_RECORD != 0 { self.remaining as usize } else { 0 }
    }

    /// Whether a crash cut the record before short, and the server wrote on from here.
    pub fn abandons_record(&self) -> bool {
        self.flags & ABANDONS_RECORD != 0
    }

    fn has_valid_flags(&self) -> bool {
        self.flags & !ALL_FLAGS == 0 && (self.flags & CONTINUES_RECORD == 0 || self.remaining > 0)
    }

    pub fn is_long(&self) -> bool {
        self.flags & LONG_HEADER != 0
    }
}
