//! Writes WAL as a server does, for the tests and the fuzzer. It shares no code with the reader.

#![allow(dead_code, reason = "each user takes a part of it")]

pub const SEGMENT: usize = 1 << 20;
pub const MAGIC: u16 = 0xD118;

/// One block reference of a record.
#[derive(Clone, Default)]
pub struct Block {
    pub filenode: u32,
    pub number: u32,
    /// `bimg_info`, the hole's offset and length, and the stored bytes.
    pub image: Option<(u8, u16, u16, Vec<u8>)>,
    pub data: Vec<u8>,
}

/// What follows a record's header.
pub fn body(blocks: &[Block], main_data: &[u8]) -> Vec<u8> {
    let (mut head, mut data) = (Vec::new(), Vec::<u8>::new());
    for (id, block) in blocks.iter().enumerate() {
        let is_same = id > 0 && blocks[id - 1].filenode == block.filenode;
        let flags =
            [(block.image.is_some(), 0x10), (!block.data.is_empty(), 0x20), (is_same, 0x80)];
        head.extend([id as u8, flags.iter().map(|&(set, bit)| u8::from(set) * bit).sum()]);
        head.extend((block.data.len() as u16).to_le_bytes());
        if let Some((info, offset, len, bytes)) = &block.image {
            head.extend([bytes.len() as u16, *offset].map(u16::to_le_bytes).as_flattened());
            head.push(*info);
            if info & 1 != 0 && info & 0x1c != 0 {
                head.extend(len.to_le_bytes());
            }
            data.extend(bytes);
        }
        if !is_same {
            head.extend([1663, 5, block.filenode].map(u32::to_le_bytes).as_flattened());
        }
        head.extend(block.number.to_le_bytes());
        data.extend(&block.data);
    }
    match u8::try_from(main_data.len()) {
        Ok(0) => {}
        Ok(len) => head.extend([255, len]),
        Err(_) => head.extend([254].into_iter().chain((main_data.len() as u32).to_le_bytes())),
    }
    [&head, &data, main_data].concat()
}

/// A stretch of WAL that starts at a segment.
#[derive(Clone)]
pub struct Writer {
    pub start: u64,
    pub page_size: usize,
    pub timeline: u32,
    pub magic: u16,
    pub bytes: Vec<u8>,
    /// Where each record starts and ends.
    pub records: Vec<(u64, u64)>,
    abandoned: bool,
}

impl Writer {
    pub fn new(segment_number: u64, page_size: usize) -> Self {
        let start = segment_number * SEGMENT as u64;
        let (bytes, records) = Default::default();
        Self { start, page_size, timeline: 1, magic: MAGIC, bytes, records, abandoned: false }
    }

    /// Appends a record, and returns where it starts.
    pub fn record(&mut self, manager: u8, info: u8, body: &[u8]) -> u64 {
        let previous = self.records.last().map_or(self.start - 64, |&(start, _)| start);
        let mut record = [24 + body.len() as u32, 700].map(u32::to_le_bytes).concat();
        record.extend(previous.to_le_bytes());
        record.extend([info, manager, 0, 0]);
        record.extend(crc32c::crc32c_append(crc32c::crc32c(body), &record).to_le_bytes());
        record.extend(body);

        self.bytes.resize(self.bytes.len().next_multiple_of(8), 0);
        self.begin_page(0);
        let (lsn, mut rest) = (self.lsn(), &record[..]);
        while !rest.is_empty() {
            self.begin_page(rest.len());
            let room = self.page_size - self.bytes.len() % self.page_size;
            let (here, later) = rest.split_at(room.min(rest.len()));
            self.bytes.extend(here);
            rest = later;
        }
        self.records.push((lsn, self.lsn()));
        lsn
    }

    /// Ends the segment early.
    pub fn switch(&mut self) {
        self.record(0, 0x40, &[]);
        self.bytes.resize(self.bytes.len().next_multiple_of(SEGMENT), 0);
    }

    /// Leaves the first page of a long record, as a crash does.
    pub fn abandon_record(&mut self) {
        let lsn = self.record(10, 0, &body(&[], &vec![1; 2 * self.page_size]));
        self.records.pop();
        self.bytes.truncate(((lsn - self.start) as usize).next_multiple_of(self.page_size));
        self.abandoned = true;
    }

    /// Goes on in a new timeline, as a promoted standby does.
    pub fn promote(&mut self, timeline: u32) {
        let main_data = [0, 0, timeline, self.timeline].map(u32::to_le_bytes);
        self.timeline = timeline;
        self.record(0, 0x90, &body(&[], main_data.as_flattened()));
    }

    /// Each segment's name and bytes. The last is filled with zeros.
    pub fn segments(&self) -> Vec<(String, Vec<u8>)> {
        let numbered = self.bytes.chunks(SEGMENT).zip(self.start / SEGMENT as u64..);
        let segments = numbered.map(|(bytes, number)| {
            let mut bytes = bytes.to_vec();
            bytes.resize(SEGMENT, 0);
            (format!("{:08X}{:08X}{:08X}", self.timeline, number >> 12, number & 0xfff), bytes)
        });
        segments.collect()
    }

    /// The records that lie wholly within these offsets.
    pub fn records_within(&self, offsets: std::ops::Range<usize>) -> Vec<(u64, u64)> {
        let (start, end) = (self.start + offsets.start as u64, self.start + offsets.end as u64);
        self.records.iter().filter(|record| start <= record.0 && record.1 <= end).copied().collect()
    }

    pub fn lsn(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    /// Writes a page header if one is due, for a record with `remaining` bytes to come.
    fn begin_page(&mut self, remaining: usize) {
        if !self.bytes.len().is_multiple_of(self.page_size) {
            return;
        }
        let (address, is_long) = (self.lsn(), self.bytes.len().is_multiple_of(SEGMENT));
        let abandons = std::mem::take(&mut self.abandoned);
        let flags = u16::from(remaining > 0) | u16::from(is_long) << 1 | u16::from(abandons) << 3;
        self.bytes.extend([self.magic, flags].map(u16::to_le_bytes).as_flattened());
        self.bytes.extend(self.timeline.to_le_bytes());
        self.bytes.extend([address, remaining as u64].map(u64::to_le_bytes).as_flattened());
        if is_long {
            let words = [0x5eed, 7, SEGMENT as u32, self.page_size as u32];
            self.bytes.extend(words.map(u32::to_le_bytes).as_flattened());
        }
    }
}
