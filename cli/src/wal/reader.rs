//! Follows the WAL from segment to segment, across gaps and timelines.

use super::cursor::{Cursor, Emit, Flow};
use super::header::PageHeader;
use super::{Event, Gap, Layout, Lsn, Problem};
use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::Arc;

/// What is known of a segment before it is read.
#[derive(Clone, Debug)]
pub struct Segment {
    /// The file's path, for messages.
    pub name: Arc<str>,
    /// The cluster that it is from.
    pub layout: Layout,
    /// The timeline in its name.
    pub timeline: u32,
    /// The position of its first byte.
    pub start: Lsn,
    /// Whether it may end early, as a `.partial` file may.
    pub partial: bool,
}

impl Segment {
    /// The position after its last byte.
    pub fn end(&self) -> Lsn {
        self.start.after(self.layout.segment_size())
    }

    pub(super) fn problem(&self, lsn: Lsn, cause: impl Into<String>) -> Problem {
        Problem { file: self.name.clone(), lsn: Some(lsn), cause: cause.into() }
    }
}

/// Reads segments, which must come in order of cluster, then position, then timeline.
///
/// A timeline's first segment repeats its parent's records up to the fork. Those are reported once.
#[derive(Default)]
pub struct Reader {
    layout: Option<Layout>,
    /// The start of the segment that was read last.
    position: Lsn,
    /// Each timeline's cursor at `position`, and at the end of the segments that start there.
    before: HashMap<u32, Cursor>,
    after: HashMap<u32, Cursor>,
    /// Each timeline's end of its last segment, and start of its last record.
    segments_end: HashMap<u32, Lsn>,
    last_record: HashMap<u32, Lsn>,
}

impl Reader {
    /// Reads one segment from `source`, which gives its bytes uncompressed.
    pub fn read(&mut self, segment: &Segment, mut source: impl Read, visit: &mut dyn FnMut(Event)) {
        self.advance(segment, visit);
        let mut page = Vec::with_capacity(segment.layout.page_size());
        let mut next_page = |page: &mut Vec<u8>| {
            page.clear();
            source.by_ref().take(segment.layout.page_size() as u64).read_to_end(page)
        };
        let mut outcome = next_page(&mut page);
        let mut cursor = self.resume(segment, &page, visit);

        let last_record = &mut self.last_record;
        let emit: &mut Emit = &mut |timeline, event| match &event {
            Event::Record(record) if last_record.get(&timeline) >= Some(&record.lsn) => {}
            Event::Record(record) => {
                last_record.insert(timeline, record.lsn);
                visit(event);
            }
            _ => visit(event),
        };

        // The padding after a switch is read too, since an archive's checksum comes last.
        let (mut address, mut flow) = (segment.start, Flow::NextPage);
        while address < segment.end() {
            if flow == Flow::NextPage && !page.is_empty() {
                flow = cursor.page(segment, address, &page, emit);
            }
            address = address.after(page.len());
            if outcome.is_err() || page.len() < segment.layout.page_size() {
                page.clear();
                break;
            }
            outcome = next_page(&mut page);
        }

        let is_short = address < segment.end();
        let (len, size) = (address.0 - segment.start.0, segment.layout.segment_size());
        let cut = || format!("the file is cut short: it holds {len} of {size} bytes");
        let fault = match outcome {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof && segment.partial => None,
            Err(error) => Some(format!("cannot read on: {error}")),
            Ok(_) if !page.is_empty() => Some(format!("the file is longer than {size} bytes")),
            Ok(_) => (is_short && !segment.partial).then(cut),
        };
        if is_short && flow == Flow::NextPage {
            cursor.run_out(segment.problem(address, cut()), emit);
        }
        // What follows a file that is known to be incomplete is read afresh.
        let expects_more =
            !(is_short && fault.is_some() || segment.partial && cursor.has_stopped());
        if let Some(cause) = fault {
            emit(segment.timeline, Event::Problem(segment.problem(address, cause)));
        }
        self.segments_end.insert(segment.timeline, segment.end());
        self.after.insert(segment.timeline, if expects_more { cursor } else { Cursor::default() });
    }

    /// Ends the WAL. Call it after the last segment.
    pub fn finish(&mut self, visit: &mut dyn FnMut(Event)) {
        for (_, mut cursor) in self.after.drain() {
            cursor.check_open_record(&mut |_, event| visit(event));
        }
    }

    /// Moves on to `segment`'s position, and keeps the cursors that end right there.
    fn advance(&mut self, segment: &Segment, visit: &mut dyn FnMut(Event)) {
        if self.layout != Some(segment.layout) {
            self.finish(visit);
            *self = Self { layout: Some(segment.layout), ..Self::default() };
        } else if segment.start == self.position.after(segment.layout.segment_size()) {
            self.before = std::mem::take(&mut self.after);
        } else if segment.start != self.position {
            self.finish(visit);
            self.before.clear();
        }
        self.position = segment.start;
    }

    /// The cursor that leads into `segment`: its own timeline's, or else that of the timeline
    /// which wrote its first page.
    fn resume(&self, segment: &Segment, page: &[u8], visit: &mut dyn FnMut(Event)) -> Cursor {
        let writer = PageHeader::parse(page).map_or(segment.timeline, |header| header.timeline);
        let known = |timeline: &u32| self.segments_end.contains_key(timeline);
        let Some(timeline) = [segment.timeline, writer].into_iter().find(known) else {
            return Cursor::default();
        };
        let (start, end) = (self.segments_end[&timeline], segment.start);
        if start < end {
            visit(Event::Gap(Gap { timeline: segment.timeline, start, end }));
        }
        let mut cursor = self.before.get(&timeline).cloned().unwrap_or_default();
        cursor.begin_file();
        cursor
    }
}
