//! Follows the WAL from segment to segment, across gaps and timelines.

use super::cursor::Cursor;
use super::record::timeline_before;
use super::sink::{Seen, Sink};
use super::{Event, Gap, Layout, Lsn, Problem, overlaps};
use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

/// What is known of a segment, or of a piece of one, before it is read.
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
    /// The position after the segment's last byte.
    pub fn end(&self) -> Lsn {
        self.layout.segment_start(self.start).after(self.layout.segment_size())
    }

    /// Whether it starts somewhere inside the segment.
    pub(super) fn is_piece(&self) -> bool {
        self.layout.segment_start(self.start) != self.start
    }

    pub(super) fn problem(&self, lsn: Lsn, cause: impl Into<String>) -> Problem {
        Problem { file: self.name.clone(), lsn: Some(lsn), cause: cause.into() }
    }
}

/// Reads segments, which must come in order of cluster, then position, then timeline.
///
/// A timeline's first segment repeats its parent's records up to the fork. Those are reported once.
pub struct Reader {
    range: Range<Lsn>,
    /// The cluster and the start of the segment that was read last.
    position: Option<(Layout, Lsn)>,
    /// Each timeline's cursor, now and as it was at `position`.
    cursors: BTreeMap<u32, Cursor>,
    parents: BTreeMap<u32, Cursor>,
    seen: Seen,
}

impl Default for Reader {
    fn default() -> Self {
        Self::within(Lsn(0)..Lsn(u64::MAX))
    }
}

impl Reader {
    /// A reader that reports only the records within `range`, and the faults that touch it.
    pub fn within(range: Range<Lsn>) -> Self {
        let (cursors, parents, seen) = Default::default();
        Self { range, position: None, cursors, parents, seen }
    }

    /// Whether to read `segment`: it lies in the range, or it can show that what looks like the end
    /// of WAL in the range is damage.
    pub fn wants(&self, segment: &Segment) -> bool {
        let cursor = self.cursors.get(&segment.timeline);
        let stop =
            cursor.filter(|c| c.segment.layout == segment.layout).and_then(Cursor::stopped_at);
        overlaps(&self.range, stop.unwrap_or(segment.start)..segment.end())
    }

    /// Reads one segment from `source`, which gives its bytes uncompressed.
    pub fn read(&mut self, segment: &Segment, mut source: impl Read, visit: &mut dyn FnMut(Event)) {
        self.read_from(segment, &mut source, visit);
    }

    fn read_from(
        &mut self,
        segment: &Segment,
        source: &mut dyn Read,
        visit: &mut dyn FnMut(Event),
    ) {
        self.advance(segment, visit);
        let (layout, mut page) = (segment.layout, Vec::new());
        let mut next_page = |page: &mut Vec<u8>, address| {
            page.clear();
            let len = layout.page_size() - layout.page_offset(address);
            source.take(len as u64).read_to_end(page)
        };
        let mut address = segment.start;
        let mut outcome = next_page(&mut page, address);
        let mut cursor = self.resume(segment, &page, visit);
        let sink = &mut Sink { seen: &mut self.seen, range: &self.range, visit };

        // The padding after a switch is read too, since an archive's checksum comes last.
        while !page.is_empty() && (address < segment.end() || segment.is_piece()) {
            cursor.page(address, &page, sink);
            address = address.after(page.len());
            page.clear();
            if outcome.is_ok() {
                outcome = next_page(&mut page, address);
            }
        }

        let (len, size) = (address.0 - segment.start.0, layout.segment_size());
        let is_cut = address < segment.end() && !segment.partial;
        let fault = match outcome {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof && segment.partial => None,
            Err(error) => Some(format!("cannot read on: {error}")),
            Ok(_) if !page.is_empty() => Some(format!("the file is longer than {size} bytes")),
            Ok(_) => {
                is_cut.then(|| format!("the file is cut short: it holds {len} of {size} bytes"))
            }
        };
        if is_cut {
            cursor.skip(sink);
            cursor.end = segment.end();
        } else if segment.partial {
            cursor.excuse();
        }
        if let Some(cause) = fault {
            let last = Lsn(segment.end().0 - 1);
            sink.damage(segment.problem(address.min(last), cause), last);
        }

        // Of two pieces that overlap, the one that reaches further leads on.
        if let Some(mut other) = self.cursors.remove(&segment.timeline) {
            if other.end > cursor.end {
                std::mem::swap(&mut other, &mut cursor);
            }
            other.close(sink);
        }
        self.cursors.insert(segment.timeline, cursor);
    }

    /// Ends the WAL. Call it after the last segment.
    pub fn finish(&mut self, visit: &mut dyn FnMut(Event)) {
        let sink = &mut Sink { seen: &mut self.seen, range: &self.range, visit };
        self.cursors.values_mut().for_each(|cursor| cursor.close(sink));
    }

    /// Takes the segment that was just read for one that the server has yet to fill.
    pub(super) fn excuse(&mut self, segment: &Segment) {
        self.cursors.entry(segment.timeline).and_modify(Cursor::excuse);
    }

    /// Moves on to `segment`'s position, and closes the cursors that end before it.
    fn advance(&mut self, segment: &Segment, visit: &mut dyn FnMut(Event)) {
        let (layout, start) = (segment.layout, segment.layout.segment_start(segment.start));
        if self.position.is_some_and(|(ours, _)| ours != layout) {
            self.finish(visit);
            self.cursors.clear();
        }
        if self.position.replace((layout, start)) != self.position {
            let sink = &mut Sink { seen: &mut self.seen, range: &self.range, visit };
            self.cursors.values_mut().filter(|c| c.end < start).for_each(|c| c.close(sink));
            self.parents = self.cursors.clone();
            // A piece that was cut from joined segments can reach into this one.
            if self.cursors.values().all(|cursor| cursor.end <= start) {
                self.seen = Seen::default();
            }
        }
    }

    /// The cursor that leads into `segment`: its own timeline's, or else that of its parent.
    fn resume(&mut self, segment: &Segment, page: &[u8], visit: &mut dyn FnMut(Event)) -> Cursor {
        let (timeline, start) = (segment.timeline, segment.start);
        let leading = match self.cursors.get(&timeline) {
            Some(own) if own.end > start => None,
            Some(_) => self.cursors.remove(&timeline),
            None => timeline_before(page).and_then(|parent| self.parents.get(&parent)).cloned(),
        };
        let Some(mut cursor) = leading.filter(|cursor| cursor.end <= start) else {
            return Cursor::new(segment);
        };
        if cursor.end < start {
            let sink = &mut Sink { seen: &mut self.seen, range: &self.range, visit };
            let gap = Gap { timeline, start: cursor.skip(sink), end: start };
            sink.gap(gap);
        }
        (cursor.segment, cursor.end) = (segment.clone(), start);
        cursor
    }
}
