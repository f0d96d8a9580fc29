//! Follows one timeline's records from page to page, and tells the end of WAL from damage.
//!
//! WAL has no end marker. Recovery ends at the first thing that it cannot accept: zeros, what a
//! recycled file held before, or a record that a crash tore. So where recovery would stop, the
//! cursor only makes a note, and searches on. If a sound record turns up, the stop was damage. If
//! none does, it was the end.

use super::header::PageHeader;
use super::record::{CRC_AT, HEADER_LEN, KEPT_LEN, RecordHeader};
use super::sink::Sink;
use super::{Fields, Lsn, Problem, Record, Segment};
use std::sync::Arc;

/// Records start at multiples of this.
const ALIGNMENT: usize = 8;

#[derive(Clone)]
pub(super) struct Cursor {
    /// The file that is being read.
    pub segment: Segment,
    /// How far the WAL has been read.
    pub end: Lsn,
    chain: Chain,
    /// The start of the last sound record.
    last: Lsn,
    /// The timeline on which the WAL here was first written, or 0 before any page says so.
    timeline: u32,
    /// The record that runs on into the next page.
    open: Option<OpenRecord>,
    /// As much of the latest record's start as is worth keeping.
    kept: Vec<u8>,
    stop: Option<Stop>,
    /// A record that links back to before this is a leftover on the page that is being searched.
    stale_until: Lsn,
    /// A switch record leaves the rest of its segment unused, up to here.
    unused_until: Lsn,
}

/// What is known of the next record.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Chain {
    /// The page header says where it starts, but the record before it was not read.
    Fresh,
    /// It follows the last sound record directly.
    Linked,
    /// It has to be searched for.
    Lost,
}

/// The first place since the last sound record at which recovery would end.
#[derive(Clone)]
struct Stop {
    problem: Problem,
    /// Whether this is how a file looks that was copied before the server had filled it.
    is_unwritten: bool,
}

#[derive(Clone)]
struct OpenRecord {
    file: Arc<str>,
    lsn: Lsn,
    len: usize,
    read: usize,
    /// How much of it is on its first page.
    first_len: usize,
    /// The CRC of the bytes after the header, so far.
    crc: u32,
    /// Whether it is only the end of a record that began before the WAL at hand.
    is_tail: bool,
}

/// How many bytes a record took to end, or `None` if it runs on, or why it is no record.
type Extended = Result<Option<usize>, Stop>;

impl Cursor {
    pub fn new(segment: &Segment) -> Self {
        Self {
            segment: segment.clone(),
            end: segment.start,
            chain: Chain::Fresh,
            last: Lsn(0),
            timeline: 0,
            open: None,
            kept: Vec::new(),
            stop: None,
            stale_until: Lsn(0),
            unused_until: Lsn(0),
        }
    }

    /// Where recovery would have ended, if no sound record has followed yet.
    pub fn stopped_at(&self) -> Option<Lsn> {
        self.stop.as_ref()?.problem.lsn
    }

    /// Reads the page at `address`. At either end of a file, that may be a part of a page.
    pub fn page(&mut self, address: Lsn, page: &[u8], sink: &mut Sink) {
        let layout = self.segment.layout;
        let checked = layout.check(page, address, self.timeline.max(1)..=self.segment.timeline);
        let header = checked.as_ref().and_then(|checked| checked.as_ref().ok()).copied();
        self.end = address.after(page.len()).max(self.unused_until);
        if header.is_some_and(|header| header.is_long()) {
            // Without a long header before, the size of a segment was a guess.
            self.unused_until = Lsn(0);
        } else if address < self.unused_until {
            return;
        }

        let header_len = header.map_or(layout.header_len(address), |header| header.len());
        let start = header_len.saturating_sub(layout.page_offset(address)).min(page.len());
        let (body_at, body) = (address.after(start), &page[start..]);
        let mut stale_until = Lsn(0);
        if let Some(Err(bad)) = checked {
            // The records on it may be sound all the same, so the chain is kept.
            let problem = self.segment.problem(address, bad.cause);
            let is_unwritten = layout.segment_start(address) != address;
            self.stop.get_or_insert(Stop { problem, is_unwritten });
            stale_until = bad.stale_until.unwrap_or_default();
        }
        match header {
            Some(header) => self.enter(header, body_at),
            None if self.chain == Chain::Fresh => self.chain = Chain::Lost,
            None => {}
        }

        if let Some(taken) = self.continue_record(header, body_at, body, sink) {
            self.stale_until = stale_until;
            let file = self.segment.name.clone();
            self.scan(&file, body_at.after(taken), &body[taken..], sink);
        }
    }

    /// Takes note of a good page header.
    fn enter(&mut self, header: PageHeader, body_at: Lsn) {
        self.timeline = header.timeline;
        if self.chain == Chain::Fresh && self.open.is_none() && header.continued() > 0 {
            let tail = self.begin(&self.segment.name.clone(), body_at, header.continued());
            self.open = Some(OpenRecord { is_tail: true, ..tail });
        }
    }

    /// Gives the open record its share of a page. Returns how many bytes that was, or `None` if it
    /// runs on.
    fn continue_record(
        &mut self,
        header: Option<PageHeader>,
        body_at: Lsn,
        body: &[u8],
        sink: &mut Sink,
    ) -> Option<usize> {
        while let Some(mut open) = self.open.take() {
            let extended = match header {
                Some(header) if header.abandons_record() => break,
                Some(header) if header.continued() != open.len - open.read => {
                    Err(open.unfinished())
                }
                _ => self.extend(&mut open, body_at, body, sink),
            };
            match extended {
                Ok(taken) => {
                    self.open = taken.is_none().then_some(open);
                    return taken;
                }
                Err(stop) => self.reject(&open, stop, sink),
            }
        }
        if let Some(header) = header.filter(|header| header.continued() > 0) {
            let cause = "the page continues a record that did not begin";
            let problem = self.segment.problem(header.address, cause);
            self.lose(Stop { problem, is_unwritten: false });
        }
        Some(0)
    }

    /// Reads the records that start in `bytes`, which lie within one page.
    fn scan(&mut self, file: &Arc<str>, address: Lsn, bytes: &[u8], sink: &mut Sink) {
        let mut at = address.0.wrapping_neg() as usize % ALIGNMENT;
        while at < bytes.len() && address.after(at) >= self.unused_until {
            let (lsn, rest) = (address.after(at), &bytes[at..]);
            let Some(len) = Fields(rest).u32().map(|len| len as usize) else {
                self.chain = Chain::Lost;
                return;
            };
            at += if self.chain == Chain::Lost && !self.may_begin(lsn, len, rest) {
                ALIGNMENT
            } else {
                let mut record = self.begin(file, lsn, len);
                match self.extend(&mut record, lsn, rest, sink) {
                    Ok(Some(taken)) => taken.next_multiple_of(ALIGNMENT),
                    Ok(None) => return self.open = Some(record),
                    Err(stop) => {
                        self.lose(stop);
                        ALIGNMENT
                    }
                }
            };
        }
    }

    /// Whether a search should try these bytes as a record.
    fn may_begin(&self, lsn: Lsn, len: usize, bytes: &[u8]) -> bool {
        let fits =
            |header: RecordHeader| header.is_plausible() && self.admits(header.previous, lsn);
        RecordHeader::is_possible_len(len) && RecordHeader::parse(bytes).is_none_or(fits)
    }

    /// Whether the record at `lsn` can link back to `previous`. A record does not state its own
    /// position, so this is all that tells it from a leftover with a good CRC.
    fn admits(&self, previous: Lsn, lsn: Lsn) -> bool {
        let floor = match self.chain {
            Chain::Linked => return previous == self.last,
            Chain::Fresh => self.last,
            Chain::Lost if self.last > Lsn(0) => self.last.max(self.stale_until),
            Chain::Lost => {
                let size = self.segment.layout.segment_size() as u64;
                Lsn(self.segment.start.0.saturating_sub(size)).max(self.stale_until)
            }
        };
        (floor..lsn).contains(&previous)
    }

    fn begin(&mut self, file: &Arc<str>, lsn: Lsn, len: usize) -> OpenRecord {
        self.kept.clear();
        OpenRecord { file: file.clone(), lsn, len, read: 0, first_len: 0, crc: 0, is_tail: false }
    }

    /// Gives a record its share of `bytes`, checks it as far as it has come, and accepts it if it is
    /// whole.
    fn extend(
        &mut self,
        open: &mut OpenRecord,
        at: Lsn,
        bytes: &[u8],
        sink: &mut Sink,
    ) -> Extended {
        if !open.is_tail && !RecordHeader::is_possible_len(open.len) {
            return Err(open.stop(format!("bad record length {}", open.len), true));
        }
        let bytes = &bytes[..bytes.len().min(open.len - open.read)];
        let header_part = HEADER_LEN.saturating_sub(open.read).min(bytes.len());
        open.crc = crc32c::crc32c_append(open.crc, &bytes[header_part..]);
        if open.read == 0 {
            open.first_len = bytes.len();
        }
        open.read += bytes.len();
        self.kept.extend_from_slice(&bytes[..bytes.len().min(KEPT_LEN - self.kept.len())]);

        let taken = (open.read == open.len).then_some(bytes.len());
        let Some(header) = RecordHeader::parse(&self.kept).filter(|_| !open.is_tail) else {
            return Ok(taken);
        };
        if !self.admits(header.previous, open.lsn) {
            return Err(
                open.stop(format!("the record has the bad back link {}", header.previous), true)
            );
        }
        if taken.is_some() {
            if crc32c::crc32c_append(open.crc, &self.kept[..CRC_AT]) != header.crc {
                return Err(open.stop("the record's CRC is wrong".into(), false));
            }
            self.accept(open, header, at.after(bytes.len()), sink);
        }
        Ok(taken)
    }

    /// Passes on a record whose link and CRC are right, and the damage that led up to it.
    fn accept(&mut self, open: &OpenRecord, header: RecordHeader, end: Lsn, sink: &mut Sink) {
        if let Some(stop) = self.stop.take() {
            sink.damage(stop.problem, header.previous);
        }
        (self.chain, self.last) = (Chain::Linked, open.lsn);
        let Segment { layout, timeline, .. } = self.segment;
        if header.is_switch() {
            self.unused_until = layout.segment_start(end.after(layout.segment_size() - 1));
        }
        match header.body(&self.kept, layout.version()) {
            Ok(body) => {
                if let Some((named, _)) = header.named_timelines(body.main_data) {
                    self.timeline = self.timeline.max(named.min(timeline));
                }
                let OpenRecord { ref file, lsn, len, .. } = *open;
                let record = Record { file, timeline, lsn, end, len, images: body.images };
                let writer = if self.timeline == 0 { timeline } else { self.timeline };
                sink.record(record, writer, header.previous);
            }
            // No crash leaves such a record, so it is damage even if it is the last.
            Err(cause) => sink.damage(open.stop(cause, false).problem, open.lsn),
        }
    }

    /// Starts to search. While searching, another false start is no news.
    fn lose(&mut self, stop: Stop) {
        if std::mem::replace(&mut self.chain, Chain::Lost) != Chain::Lost {
            self.stop.get_or_insert(stop);
        }
    }

    /// Gives up a record that ran over the end of its page. Its length may be what is wrong, so the
    /// rest of that page is searched, which can open another.
    fn reject(&mut self, open: &OpenRecord, stop: Stop, sink: &mut Sink) {
        let later = self.stop.take_if(|stop| stop.problem.lsn > Some(open.lsn));
        self.lose(stop);
        let skipped = if open.is_tail { 0 } else { ALIGNMENT.min(open.first_len) };
        let rest = self.kept[skipped..open.first_len].to_vec();
        self.scan(&open.file, open.lsn.after(skipped), &rest, sink);
        // A bad page in the middle of a record says more than the record's wrong CRC.
        self.stop = later.or(self.stop.take());
    }

    /// Ends a stretch of WAL. It is no fault that the last record is unfinished.
    pub fn close(&mut self, sink: &mut Sink) {
        let had_stopped = self.stop.is_some();
        while let Some(open) = self.open.take() {
            self.reject(&open, open.unfinished(), sink);
        }
        self.stop.take_if(|_| !had_stopped);
        (self.chain, self.kept) = (Chain::Fresh, Vec::new());
    }

    /// Prepares for WAL that does not follow directly, and returns where the missing part starts.
    pub fn skip(&mut self, sink: &mut Sink) -> Lsn {
        self.close(sink);
        let unwritten = self.stop.take_if(|stop| stop.is_unwritten);
        unwritten.and_then(|stop| stop.problem.lsn).unwrap_or(self.end)
    }

    /// Takes a stop in this file for the point up to which the file has been written.
    pub fn excuse(&mut self) {
        let start = self.segment.start;
        if let Some(stop) = self.stop.as_mut().filter(|stop| stop.problem.lsn >= Some(start)) {
            stop.is_unwritten = true;
            self.end = stop.problem.lsn.unwrap_or(start);
        }
    }
}

impl OpenRecord {
    fn stop(&self, cause: String, is_unwritten: bool) -> Stop {
        let problem = Problem { file: self.file.clone(), lsn: Some(self.lsn), cause };
        Stop { problem, is_unwritten }
    }

    fn unfinished(&self) -> Stop {
        let cause =
            format!("the record claims {} bytes, but the WAL does not continue it", self.len);
        self.stop(cause, false)
    }
}
