//! Passes on what the cursors find: once each, and only if it lies in the range that is wanted.

use super::{Event, Gap, Lsn, Problem, Record, overlaps};
use std::collections::BTreeMap;
use std::ops::Range;

/// The most runs that are told apart. Each piece of damage in a segment starts another.
const MAX_RUNS: usize = 10_000;
/// The most problems that are remembered. Only one that a fork inherits can come up twice, and
/// that is among the first.
const MAX_PROBLEMS: usize = 16;

/// What the files for one position have given so far. A timeline's first segment repeats its
/// parent's records up to the fork, and pieces of a segment may overlap.
#[derive(Default)]
pub(super) struct Seen {
    /// Runs of linked records: from the timeline that wrote them and the first, to the last.
    runs: BTreeMap<(u32, Lsn), Lsn>,
    problems: Vec<Problem>,
}

pub(super) struct Sink<'a> {
    pub seen: &'a mut Seen,
    pub range: &'a Range<Lsn>,
    pub visit: &'a mut dyn FnMut(Event),
}

impl Sink<'_> {
    /// `writer` is the timeline on which the record was first written, and `previous` its back link.
    pub fn record(&mut self, record: Record, writer: u32, previous: Lsn) {
        let (runs, lsn) = (&mut self.seen.runs, record.lsn);
        let is_full = runs.len() >= MAX_RUNS;
        match runs.range_mut((writer, Lsn(0))..=(writer, lsn)).next_back() {
            Some((_, last)) if *last >= lsn => return,
            Some((_, last)) if *last == previous || is_full => *last = lsn,
            _ => _ = runs.insert((writer, lsn), lsn),
        }
        if self.range.start <= lsn && record.end <= self.range.end {
            (self.visit)(Event::Record(record));
        }
    }

    /// `last_lost` is the latest position at which a record that it has cost can start.
    pub fn damage(&mut self, problem: Problem, last_lost: Lsn) {
        let start = problem.lsn.unwrap_or_default();
        let is_wanted = start < self.range.end && self.range.start <= start.max(last_lost);
        if is_wanted && !self.seen.problems.contains(&problem) {
            let has_room = self.seen.problems.len() < MAX_PROBLEMS;
            self.seen.problems.extend(has_room.then(|| problem.clone()));
            (self.visit)(Event::Problem(problem));
        }
    }

    pub fn gap(&mut self, gap: Gap) {
        if overlaps(self.range, gap.start..gap.end) {
            (self.visit)(Event::Gap(gap));
        }
    }
}
