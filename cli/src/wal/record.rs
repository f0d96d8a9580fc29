//! The inside of a record: its header, the headers of its blocks, their data, then its main data.
//!
//! That frame is the same for every resource manager, so custom ones need no code here.

use super::header::PageHeader;
use super::{BLOCK_SIZE, Compression, Fields, Image, Lsn, Relation};
use pglzx::page::Hole;
use std::sync::Arc;

pub(super) const HEADER_LEN: usize = 24;
/// The CRC ends the header. It covers the rest of the record, then the header before it.
pub(super) const CRC_AT: usize = 20;
/// A server cannot allocate a longer record.
const MAX_LEN: usize = 1 << 30;
/// Enough of a record for every block's header, image and data. Only main data can lie beyond.
pub(super) const KEPT_LEN: usize = (LAST_BLOCK_ID as usize + 2) * 2 * (1 << 16);

const LAST_BLOCK_ID: u8 = 32;
const TOP_XID_ID: u8 = 252;
const ORIGIN_ID: u8 = 253;
const LONG_DATA_ID: u8 = 254;
const SHORT_DATA_ID: u8 = 255;

const FORKS: [&str; 4] = ["main", "fsm", "vm", "init"];
const HAS_IMAGE: u8 = 0x10;
const HAS_DATA: u8 = 0x20;
const SAME_RELATION: u8 = 0x80;
const HAS_HOLE: u8 = 0x01;
/// The flags of a compressed image, in the order in which the server tests them.
const METHODS: [(u8, Compression); 3] =
    [(0x04, Compression::Pglz), (0x08, Compression::Lz4), (0x10, Compression::Zstd)];
const METHODS_BEFORE_15: [(u8, Compression); 1] = [(0x02, Compression::Pglz)];

const XLOG_MANAGER: u8 = 0;
const LAST_BUILT_IN_MANAGER: u8 = 21;
/// Extensions may register this id and the later ones, since PostgreSQL 15.
const FIRST_CUSTOM_MANAGER: u8 = 128;
const SHUTDOWN_CHECKPOINT: u8 = 0x00;
const SWITCH: u8 = 0x40;
const END_OF_RECOVERY: u8 = 0x90;

/// A whole record, with the right CRC.
#[derive(Debug)]
pub struct Record<'a> {
    /// The file that it starts in.
    pub file: &'a Arc<str>,
    /// The timeline of the file that it ends in.
    pub timeline: u32,
    /// Where it starts.
    pub lsn: Lsn,
    /// Where it ends, before any padding.
    pub end: Lsn,
    /// Its length, without padding or page headers.
    pub len: usize,
    /// Its page images.
    pub images: Vec<Image<&'a [u8]>>,
}

#[derive(Clone, Copy)]
pub(super) struct RecordHeader {
    pub len: usize,
    pub previous: Lsn,
    kind: u8,
    manager: u8,
    padding: u16,
    pub crc: u32,
}

impl RecordHeader {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        let (len, _xid) = (fields.u32()? as usize, fields.u32()?);
        Some(Self {
            len,
            previous: Lsn(fields.u64()?),
            kind: fields.u8()? & 0xf0,
            manager: fields.u8()?,
            padding: fields.u16()?,
            crc: fields.u32()?,
        })
    }

    pub fn is_possible_len(len: usize) -> bool {
        (HEADER_LEN..=MAX_LEN).contains(&len)
    }

    /// Whether a server could have written this, wherever it was found.
    pub fn is_plausible(&self) -> bool {
        Self::is_possible_len(self.len) && self.padding == 0
    }

    /// Whether the rest of the segment is unused.
    pub fn is_switch(&self) -> bool {
        (self.manager, self.kind) == (XLOG_MANAGER, SWITCH)
    }

    /// The timeline that a record names and the one before that, if it is of a kind that can begin
    /// one. They are the same if it does not.
    pub fn named_timelines(&self, main_data: &[u8]) -> Option<(u32, u32)> {
        let begins = matches!(self.kind, SHUTDOWN_CHECKPOINT | END_OF_RECOVERY);
        // In both, they follow a field of eight bytes.
        let mut fields = Fields(main_data.get(8..)?);
        fields.u32().zip(fields.u32()).filter(|_| self.manager == XLOG_MANAGER && begins)
    }

    /// Reads what follows the header of a record whose CRC is right, or says why recovery would
    /// end there all the same.
    pub fn body<'a>(&self, kept: &'a [u8], version: u8) -> Result<Body<'a>, String> {
        let is_custom = self.manager >= FIRST_CUSTOM_MANAGER && version >= 15;
        if self.manager > LAST_BUILT_IN_MANAGER && !is_custom {
            return Err(format!("the record has the bad resource manager id {}", self.manager));
        }
        Body::parse(kept, self.len, version)
            .ok_or_else(|| "the record's block headers are malformed".into())
    }
}

/// The timeline on which the WAL before `page` was written. That is the page's own, unless its
/// first record begins that timeline.
pub(super) fn timeline_before(page: &[u8]) -> Option<u32> {
    let header = PageHeader::recognize(page)?;
    let bytes = page.get(header.len()..).filter(|_| header.continued() == 0).unwrap_or_default();
    let named = RecordHeader::parse(bytes).and_then(|record| {
        let body = record.body(bytes.get(..record.len)?, header.version()).ok()?;
        record.named_timelines(body.main_data)
    });
    Some(named.map_or(header.timeline, |(_, previous)| previous))
}

/// What follows a record's header.
pub(super) struct Body<'a> {
    pub images: Vec<Image<&'a [u8]>>,
    /// As much of the main data as was kept.
    pub main_data: &'a [u8],
}

impl<'a> Body<'a> {
    /// Reads a record of `len` bytes, of which `kept` is the start. `None` means malformed.
    fn parse(kept: &'a [u8], len: usize, version: u8) -> Option<Self> {
        let mut fields = Fields(kept.get(HEADER_LEN..)?);
        let unread = |fields: &Fields| len.saturating_sub(kept.len() - fields.0.len());
        // The images with their lengths, each with the count of data bytes that precede it.
        let mut listed = Vec::new();
        let (mut data_len, mut main_len) = (0, None);
        let (mut relation, mut next_id) = (None, 0);

        while main_len.is_none() && unread(&fields) > data_len {
            match fields.u8()? {
                SHORT_DATA_ID => main_len = Some(usize::from(fields.u8()?)),
                LONG_DATA_ID => main_len = Some(fields.u32()? as usize),
                ORIGIN_ID => _ = fields.u16()?,
                TOP_XID_ID if version >= 14 => _ = fields.u32()?,
                id if (next_id..=LAST_BLOCK_ID).contains(&id) => {
                    next_id = id + 1;
                    let (image, block_data_len) =
                        block_header(&mut fields, &mut relation, version)?;
                    listed.extend(image.map(|image| (data_len, image)));
                    data_len += image.map_or(0, |image| image.bytes) + block_data_len;
                }
                _ => return None,
            }
        }
        if unread(&fields).checked_sub(data_len)? != main_len.unwrap_or(0) {
            return None;
        }

        let data = fields.bytes(data_len)?;
        let images = listed.into_iter().map(|(at, image)| {
            let Image { relation, fork, block, compression, hole, bytes: len } = image;
            Image { relation, fork, block, compression, hole, bytes: &data[at..at + len] }
        });
        Some(Self { images: images.collect(), main_data: fields.0 })
    }
}

/// Reads a block's header. Returns its image, with a length for its bytes, and its data's length.
fn block_header(
    fields: &mut Fields,
    relation: &mut Option<Relation>,
    version: u8,
) -> Option<(Option<Image<usize>>, usize)> {
    let (flags, data_len) = (fields.u8()?, usize::from(fields.u16()?));
    let fork = FORKS.get(usize::from(flags & 15))?;
    if (flags & HAS_DATA != 0) != (data_len > 0) {
        return None;
    }
    let image = if flags & HAS_IMAGE != 0 { Some(image_header(fields, version)?) } else { None };
    if flags & SAME_RELATION == 0 {
        let (tablespace, database, filenode) = (fields.u32()?, fields.u32()?, fields.u32()?);
        *relation = Some(Relation { tablespace, database, filenode });
    }
    let (relation, block) = ((*relation)?, fields.u32()?);
    let image = image.map(|(bytes, compression, hole)| Image {
        relation,
        fork,
        block,
        compression,
        hole,
        bytes,
    });
    Some((image, data_len))
}

/// Reads an image's length, compression and hole. Restoring the image checks that they agree.
fn image_header(fields: &mut Fields, version: u8) -> Option<(usize, Compression, Hole)> {
    let (len, offset, info) = (fields.u16()?, fields.u16()?, fields.u8()?);
    let methods = if version >= 15 { &METHODS[..] } else { &METHODS_BEFORE_15 };
    let method = methods.iter().find(|(flag, _)| info & flag != 0);
    let (has_hole, is_compressed) = (info & HAS_HOLE != 0, method.is_some());
    if has_hole != (offset > 0) || is_compressed && usize::from(len) == BLOCK_SIZE {
        return None;
    }
    let hole_len = match (has_hole, is_compressed) {
        (false, _) => 0,
        (true, false) => (BLOCK_SIZE as u16).saturating_sub(len),
        (true, true) => fields.u16()?,
    };
    let compression = method.map_or(Compression::Plain, |&(_, compression)| compression);
    Some((len.into(), compression, Hole { offset, len: hole_len }))
}
