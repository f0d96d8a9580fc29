//! The header that starts each WAL page, and the longer one that starts each segment.

use super::{Fields, Lsn};

const SHORT_LEN: usize = 24;
pub(super) const LONG_LEN: usize = 40;
/// The largest WAL page that a server can be built with.
pub(super) const MAX_PAGE_SIZE: usize = 1 << 16;

const CONTINUES_RECORD: u16 = 1;
const LONG_HEADER: u16 = 2;
const ABANDONS_RECORD: u16 = 8;
const ALL_FLAGS: u16 = 15;

/// Each version's page magic. Their page and record headers are all the same.
const VERSIONS: [(u16, u8); 4] = [(0xD110, 15), (0xD113, 16), (0xD116, 17), (0xD118, 18)];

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
        let not_wal = || "not a WAL segment: it does not start with a WAL page header".to_owned();
        let (header, layout) = Self::fields(bytes).ok_or_else(not_wal)?;
        if !layout.is_sane() || header.flags & LONG_HEADER == 0 {
            let swapped = Self {
                magic: layout.magic.swap_bytes(),
                segment_size: layout.segment_size.swap_bytes(),
                page_size: layout.page_size.swap_bytes(),
                ..layout
            };
            let big_endian = "WAL of a big-endian server, which this command does not read";
            return Err(if swapped.is_sane() { big_endian.into() } else { not_wal() });
        }
        let version = match layout.magic {
            _ if layout.version() != 0 => return Ok(layout),
            0xD10D => "PostgreSQL 14",
            0xD106 => "PostgreSQL 13",
            0xD101 => "PostgreSQL 12",
            ..0xD101 => "PostgreSQL 11 or older",
            0xD119.. => "a PostgreSQL newer than 18",
            _ => "another version of PostgreSQL",
        };
        Err(format!("WAL of {version} (page magic {:04X}): only 15 to 18 are read", layout.magic))
    }

    /// PostgreSQL's major version.
    pub fn version(&self) -> u8 {
        VERSIONS.iter().find(|(magic, _)| *magic == self.magic).map_or(0, |&(_, version)| version)
    }

    /// The number that `initdb` gave the cluster.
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

    fn fields(bytes: &[u8]) -> Option<(PageHeader, Self)> {
        let header = PageHeader::parse(bytes)?;
        let mut fields = Fields(bytes.get(SHORT_LEN..)?);
        let (system_id, segment_size, page_size) = (fields.u64()?, fields.u32()?, fields.u32()?);
        Some((header, Self { system_id, magic: header.magic, segment_size, page_size }))
    }

    fn is_sane(&self) -> bool {
        self.magic >> 12 == 0xD
            && self.segment_size.is_power_of_two()
            && self.page_size.is_power_of_two()
            && (1 << 20..=1 << 30).contains(&self.segment_size)
            && (1024..=MAX_PAGE_SIZE).contains(&self.page_size())
    }

    /// Says what the page that should be at `address` is.
    pub(super) fn classify(&self, page: &[u8], address: Lsn) -> PageKind {
        let is_zero = page.iter().take(SHORT_LEN).all(|&byte| byte == 0);
        let Some(header) = PageHeader::parse(page).filter(|_| !is_zero) else {
            return PageKind::Unused;
        };
        let offset = |lsn: Lsn| lsn.0 % u64::from(self.segment_size);
        let starts_segment = offset(address) == 0;
        let cause = if header.magic != self.magic {
            format!("bad page magic {:04X}", header.magic)
        } else if header.flags & !ALL_FLAGS != 0 || header.is_long() != starts_segment {
            format!("bad page flags {:04X}", header.flags)
        } else if offset(header.address) != offset(address) {
            format!("the page says that it belongs at {}", header.address)
        } else if header.address != address || page.len() < header.len() {
            return PageKind::Unused;
        } else {
            return PageKind::Current(header);
        };
        PageKind::Bad(cause)
    }
}

pub(super) enum PageKind {
    /// Written for this position.
    Current(PageHeader),
    /// Zeros, or what a recycled file held before.
    Unused,
    Bad(String),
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

    fn is_long(&self) -> bool {
        self.flags & LONG_HEADER != 0
    }
}
