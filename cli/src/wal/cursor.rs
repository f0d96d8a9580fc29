//! Follows one timeline's records from page to page, and tells the end of WAL from damage.
//!
//! WAL has no end marker: it stops at zeros, or at what a recycled file held before. So where the
//! chain of records stops, the cursor only makes a note. If good WAL turns up after that, the stop
//! was damage and is reported. If none does, it was the end.

use super::header::{PageHeader, PageKind};
use super::record::{Body, CRC_AT, HEADER_LEN, KEPT_LEN, RecordHeader};
use super::{Event, Fields, Lsn, Problem, Record, Segment};
use std::sync::Arc;

/// Records start at multiples of this.
const ALIGNMENT: usize = 8;

/// Takes each event, with the timeline on which the WAL at that place was first written.
pub(super) type Emit<'a> = dyn FnMut(u32, Event) + 'a;

#[derive(Clone, Default)]
pub(super) struct Cursor {
    chain: Chain,
    /// The record that is being put together, and as much of its start as is worth keeping.
    open: Option<OpenRecord>,
    kept: Vec<u8>,
    /// Where the chain stopped, if that may have been the end of WAL.
    stop: Option<Problem>,
    /// Whether damage has been reported since the last good record of this file.
    in_damage: bool,
    page_timeline: u32,
    timeline: u32,
}

/// What is known of the record before the next one.
#[derive(Clone, Copy, Default)]
enum Chain {
    /// Nothing, but the page header says where the next one starts.
    #[default]
    Unknown,
    /// It starts here, and the next one follows it directly.
    After(Lsn),
    /// It starts here or later. The next one has to be searched for.
    Lost(Lsn),
}

#[derive(Clone)]
struct OpenRecord {
    file: Arc<str>,
    lsn: Lsn,
    len: usize,
    read: usize,
    /// The CRC of the bytes after the header, so far.
    crc: u32,
}

/// How far the file has been used.
#[derive(PartialEq, Eq)]
pub(super) enum Flow {
    NextPage,
    /// A switch record has ended the segment early.
    NextSegment,
}

impl Cursor {
    /// Lets the next file's damage be reported, even if it runs on from the last file's.
    pub fn begin_file(&mut self) {
        self.in_damage = false;
    }

    /// Whether the last thing read was what may be the end of WAL.
    pub fn has_stopped(&self) -> bool {
        self.stop.is_some()
    }

    /// Reads the page at `address`. Only the last page of a file may be short.
    pub fn page(&mut self, segment: &Segment, address: Lsn, page: &[u8], emit: &mut Emit) -> Flow {
        match segment.layout.classify(page, address) {
            // An abandoned timeline's segments can be recycled under their old positions.
            PageKind::Current(header) if header.timeline >= self.page_timeline => {
                return self.current_page(segment, header, page, emit);
            }
            PageKind::Bad(cause) => self.damage(segment.problem(address, cause), emit),
            _ => self.run_out(segment.problem(address, "the page is zeroed or out of date"), emit),
        }
        Flow::NextPage
    }

    /// Notes that the WAL stops, for a reason that is `problem` if it goes on later.
    pub fn run_out(&mut self, problem: Problem, emit: &mut Emit) {
        self.check_open_record(emit);
        self.stop.get_or_insert(problem);
        (self.open, self.chain) = (None, Chain::Unknown);
    }

    /// Reports `problem`, or the stop that led up to it, and drops the open record.
    fn damage(&mut self, problem: Problem, emit: &mut Emit) {
        let first = self.stop.take().unwrap_or(problem);
        self.report(first, emit);
        (self.open, self.chain) = (None, Chain::Unknown);
    }

    /// A record that never ends is normal at the end of WAL, unless the next record is inside it.
    pub fn check_open_record(&mut self, emit: &mut Emit) {
        let Some(open) = &self.open else { return };
        let mut inside = (HEADER_LEN..self.kept.len()).step_by(ALIGNMENT);
        let follows = |header: RecordHeader| header.previous == open.lsn && header.is_plausible();
        if inside.any(|at| RecordHeader::parse(&self.kept[at..]).is_some_and(follows)) {
            self.damage(open.bad_len(), emit);
        }
    }

    fn current_page(
        &mut self,
        segment: &Segment,
        header: PageHeader,
        page: &[u8],
        emit: &mut Emit,
    ) -> Flow {
        if header.timeline > segment.timeline {
            let cause = format!("the page is of the later timeline {}", header.timeline);
            self.damage(segment.problem(header.address, cause), emit);
            return Flow::NextPage;
        }
        self.page_timeline = header.timeline;
        self.timeline = self.timeline.max(header.timeline);
        self.join(segment, header, emit);

        let mut at = header.len();
        if self.open.is_none() {
            at = at.saturating_add(header.continued().min(page.len()));
        }
        loop {
            at = at.next_multiple_of(ALIGNMENT);
            if at >= page.len() {
                return Flow::NextPage;
            }
            if self.open.is_none()
                && !self.begin(segment, header.address.after(at), &page[at..], emit)
            {
                at += ALIGNMENT;
                continue;
            }
            let (start, began_here) = (at, self.kept.is_empty());
            at += self.append(&page[at..]);
            match self.close(segment, header.address.after(at), emit) {
                Some(Flow::NextSegment) => return Flow::NextSegment,
                Some(Flow::NextPage) => {}
                // Its length cannot be trusted, so search all that it seemed to cover.
                None => at = start + if began_here { ALIGNMENT } else { 0 },
            }
        }
    }

    /// Checks that a page takes up where the one before left off.
    fn join(&mut self, segment: &Segment, header: PageHeader, emit: &mut Emit) {
        let expected = self.open.as_ref().map_or(0, |open| open.len - open.read);
        if self.open.is_some() && header.continued() == expected {
            return;
        }
        if let Some(stop) = self.stop.take() {
            self.report(stop, emit);
        }
        match (self.open.take(), self.chain) {
            (_, Chain::Lost(_)) => self.chain = Chain::Unknown,
            (Some(_), _) if header.abandons_record() => {}
            (Some(open), _) => {
                let cause = format!(
                    "the record claims {} bytes, but the page at {} does not continue it",
                    open.len, header.address
                );
                self.damage(open.problem(cause), emit);
            }
            (None, Chain::After(_)) if header.continued() > 0 => {
                let cause = "the page continues a record that did not begin";
                self.damage(segment.problem(header.address, cause), emit);
            }
            (None, _) => {}
        }
    }

    /// Opens the record at the start of `bytes`, if there can be one.
    fn begin(&mut self, segment: &Segment, lsn: Lsn, bytes: &[u8], emit: &mut Emit) -> bool {
        let Some(len) = Fields(bytes).u32().map(|len| len as usize) else { return false };
        let links = |header: RecordHeader| self.chain.admits(header.previous, lsn);
        if let Chain::Lost(_) = self.chain {
            if !RecordHeader::parse(bytes).is_some_and(|h| h.is_plausible() && links(h)) {
                return false;
            }
        } else if !RecordHeader::is_possible_len(len) {
            let problem = segment.problem(lsn, format!("bad record length {len}"));
            // With the right link to the record before, it is no leftover.
            let is_linked = RecordHeader::parse(bytes).is_some_and(links);
            self.lose(lsn, problem, is_linked && matches!(self.chain, Chain::After(_)), emit);
            return false;
        }
        self.open = Some(OpenRecord { file: segment.name.clone(), lsn, len, read: 0, crc: 0 });
        self.kept.clear();
        true
    }

    /// Gives the open record its share of `bytes`, and returns how many that was.
    fn append(&mut self, bytes: &[u8]) -> usize {
        let Some(open) = &mut self.open else { return 0 };
        let bytes = &bytes[..bytes.len().min(open.len - open.read)];
        let header_part = HEADER_LEN.saturating_sub(open.read).min(bytes.len());
        open.crc = crc32c::crc32c_append(open.crc, &bytes[header_part..]);
        open.read += bytes.len();
        self.kept.extend_from_slice(&bytes[..bytes.len().min(KEPT_LEN - self.kept.len())]);
        bytes.len()
    }

    /// Checks the open record as far as it has come, and emits it if it is whole. `None` means
    /// that it is no record.
    fn close(&mut self, segment: &Segment, end: Lsn, emit: &mut Emit) -> Option<Flow> {
        let Some(header) = RecordHeader::parse(&self.kept) else { return Some(Flow::NextPage) };
        let open = self.open.take()?;
        let is_linked = self.chain.admits(header.previous, open.lsn);
        if !is_linked {
            let cause = format!("the record has the bad back link {}", header.previous);
            self.lose(open.lsn, open.problem(cause), false, emit);
            return None;
        }
        if open.read < open.len {
            self.open = Some(open);
            return Some(Flow::NextPage);
        }
        if crc32c::crc32c_append(open.crc, &self.kept[..CRC_AT]) != header.crc {
            self.lose(open.lsn, open.problem("the record's CRC is wrong"), true, emit);
            return None;
        }

        if let Some(stop) = self.stop.take() {
            self.report(stop, emit);
        }
        (self.chain, self.in_damage) = (Chain::After(open.lsn), false);
        let event = match Body::parse(&self.kept, open.len) {
            Some(Body { images, main_data }) => {
                let named = header.named_timeline(main_data).unwrap_or(0);
                self.timeline = self.timeline.max(named.min(segment.timeline));
                let OpenRecord { ref file, lsn, len, .. } = open;
                Event::Record(Record { file, timeline: segment.timeline, lsn, end, len, images })
            }
            None => Event::Problem(open.problem("the record's block headers are malformed")),
        };
        emit(self.timeline, event);
        Some(if header.is_switch() { Flow::NextSegment } else { Flow::NextPage })
    }

    /// Starts to search, since there is no record at `lsn`. While searching, that is no news.
    fn lose(&mut self, lsn: Lsn, problem: Problem, is_damage: bool, emit: &mut Emit) {
        if let Chain::Lost(_) = self.chain {
            return;
        }
        if is_damage {
            self.damage(problem, emit);
        } else {
            self.stop.get_or_insert(problem);
        }
        self.chain = Chain::Lost(lsn);
    }

    /// Emits the first problem of a damaged stretch.
    fn report(&mut self, problem: Problem, emit: &mut Emit) {
        if !std::mem::replace(&mut self.in_damage, true) {
            emit(self.timeline, Event::Problem(problem));
        }
    }
}

impl Chain {
    /// Whether the record at `lsn` can link back to `previous`.
    fn admits(self, previous: Lsn, lsn: Lsn) -> bool {
        match self {
            Self::Unknown => previous < lsn,
            Self::After(last) => previous == last,
            Self::Lost(floor) => (floor..lsn).contains(&previous),
        }
    }
}

impl OpenRecord {
    fn problem(&self, cause: impl Into<String>) -> Problem {
        Problem { file: self.file.clone(), lsn: Some(self.lsn), cause: cause.into() }
    }

    fn bad_len(&self) -> Problem {
        self.problem(format!(
            "the record claims {} bytes, but the next one starts sooner",
            self.len
        ))
    }
}
