//! From the files that were found to the segments that are worth reading, in reading order.

use super::probe::{Content, Start, named, probe};
use super::source::Source;
use super::{Event, Gap, Layout, Lsn, Problem, Reader, Segment, copies, name, strays, walk};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// What [`find`] found.
#[derive(Default)]
pub struct Found {
    /// The segments, in the order that a [`Reader`] needs.
    pub segments: Vec<SegmentFile>,
    /// The files that should be WAL and cannot be read as such. One that is named as a segment of
    /// a known cluster has that segment's start as its position.
    pub problems: Vec<Problem>,
    /// How many segments are recycled or zero-filled, and hold no WAL yet.
    pub unused: u64,
    /// How many are second copies of a segment.
    pub duplicates: u64,
}

/// A segment in a file, in a tar, or from standard input.
pub struct SegmentFile {
    /// What it holds.
    pub segment: Segment,
    pub(super) source: Source,
    /// The timeline of the WAL before it.
    parent: u32,
}

/// Finds the segments among `paths`: files, tars, folders with either at any depth, and `-` for
/// standard input.
pub fn find(paths: &[PathBuf]) -> Found {
    let (sources, problems) = walk::list(paths);
    let mut found = Found { problems, ..Found::default() };
    let mut starts: Vec<_> = sources.iter().map(Start::read).collect();
    strays::overrule(&sources, &mut starts);
    let nearby = nearby_layouts(&sources, &starts);

    let (mut blanks, mut unreadable) = (Vec::new(), Vec::new());
    for ((source, start), nearby) in sources.into_iter().zip(starts).zip(nearby) {
        let file = |segment: Segment, source| {
            let parent = start.map_or(segment.timeline, |start| start.parent);
            SegmentFile { segment, source, parent }
        };
        match probe(&source, start, nearby) {
            Ok(Content::Wal(segment)) => {
                if segment.is_piece() && source.name().is_some() && !name::is_partial(&source.path)
                {
                    let cause = "the file does not start where its segment does";
                    found.problems.push(segment.problem(segment.start, cause));
                }
                found.segments.push(file(segment, source));
            }
            Ok(Content::Blank(segment)) => blanks.push(file(segment, source)),
            Ok(Content::Unused) => found.unused += 1,
            // A running server has recycled it since the folder was listed.
            Err(_) if source.has_changed() => {}
            Err(error) => {
                let place = source.name().zip(start.map(|start| start.layout).or(nearby));
                let segment = place.map(|(name, layout)| named(&source, name, layout));
                unreadable.push((segment, Problem::of_file(source.path, error)));
            }
        }
    }
    found.add_blanks(blanks);

    // The name settles a tie, so that the order of the paths never does.
    let mut all = found.segments;
    all.sort_by_cached_key(|file| (file.place(), file.segment.partial, file.segment.name.clone()));
    let count = all.len();
    found.segments = copies::keep_best(all);
    found.duplicates = (count - found.segments.len()) as u64;
    found.add_unreadable(unreadable);
    found
}

/// For each source, the layout of the nearest one that states its own: the last before it or the
/// first after it, whichever shares more of its path.
fn nearby_layouts(sources: &[Source], starts: &[Option<Start>]) -> Vec<Option<Layout>> {
    let stating: Vec<usize> = (0..starts.len()).filter(|&index| starts[index].is_some()).collect();
    let nearest = |(index, source): (usize, &Source)| {
        let shared = |&&other: &&usize| {
            source.path.bytes().zip(sources[other].path.bytes()).take_while(|(a, b)| a == b).count()
        };
        let (before, after) = stating.split_at(stating.partition_point(|&other| other < index));
        let other = after.first().into_iter().chain(before.last()).max_by_key(shared)?;
        starts[*other].map(|start| start.layout)
    };
    sources.iter().enumerate().map(nearest).collect()
}

impl Found {
    /// A file that cannot be read is only the worse copy, if another has all of its segment.
    fn add_unreadable(&mut self, files: Vec<(Option<Segment>, Problem)>) {
        let whole = self.segments.iter().filter(|file| !file.segment.partial);
        let places: BTreeSet<_> = whole.map(SegmentFile::place).collect();
        for (segment, problem) in files {
            let place = segment.map(|segment| (segment.layout, segment.start, segment.timeline));
            if place.is_some_and(|place| places.contains(&place)) {
                self.duplicates += 1;
            } else {
                self.problems.push(Problem { lsn: place.map(|(_, start, _)| start), ..problem });
            }
        }
    }

    /// Adds the blank segments that have WAL before and after them, where a [`Reader`] will find
    /// them to be damage. The others wait to be written.
    fn add_blanks(&mut self, blanks: Vec<SegmentFile>) {
        let places: BTreeSet<_> = self.segments.iter().map(SegmentFile::place).collect();
        // In order, so that each timeline is left with its last position.
        let mut used: Vec<_> = self.segments.iter().collect();
        used.sort_by_key(|file| file.segment.start);
        let mut last = BTreeMap::new();
        for SegmentFile { segment, parent, .. } in used {
            last.extend(
                [segment.timeline, *parent].map(|each| ((segment.layout, each), segment.start)),
            );
        }
        for blank in blanks {
            let Segment { layout, start, timeline, partial, .. } = blank.segment;
            let mut earlier = places.range((layout, Lsn(0), 0)..(layout, start, 0));
            let is_between = earlier.any(|&(.., earlier)| earlier <= timeline)
                && last.get(&(layout, timeline)) > Some(&start);
            if is_between && !partial && !places.contains(&blank.place()) {
                self.segments.push(blank);
            } else {
                self.unused += 1;
            }
        }
    }
}

impl SegmentFile {
    /// Gives the file to `reader`.
    ///
    /// A running server may extend or recycle the file meanwhile, which looks like damage. So a
    /// fault in a file that has changed since [`find`] is reported as a gap.
    pub fn read(&self, reader: &mut Reader, visit: &mut dyn FnMut(Event)) {
        let Self { segment, source, .. } = self;
        let bytes = match source.open() {
            Ok(bytes) => bytes,
            Err(_) if source.has_changed() => return,
            Err(error) => {
                return visit(Event::Problem(segment.problem(segment.start, error.to_string())));
            }
        };
        reader.read(segment, bytes, &mut |event| match event {
            Event::Problem(Problem { lsn: Some(start), file, .. })
                if file == segment.name && source.has_changed() =>
            {
                let end = start.after(segment.layout.page_size()).min(segment.end());
                visit(Event::Gap(Gap { timeline: segment.timeline, start, end }));
            }
            event => visit(event),
        });
        if source.has_changed() {
            reader.excuse(segment);
        }
    }

    pub(super) fn place(&self) -> (Layout, Lsn, u32) {
        (self.segment.layout, self.segment.start, self.segment.timeline)
    }
}
