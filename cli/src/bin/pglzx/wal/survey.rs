//! The totals that the reader and the workers add to, and that the reports print.

use super::method::Method;
use super::progress::Progress;
use anyhow::{Error, Result};
use pglzx_cli::wal::{Found, Gap, Lsn, Problem, Record, Relation, Segment, overlaps};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The names of the kinds of stored image, in the order of `Compression`, and then one more.
pub const STORED_AS: [&str; 5] = ["plain", "pglz", "lz4", "zstd", "columnar"];
const COLUMNAR: usize = STORED_AS.len() - 1;
/// The most relations that are tracked. Past it the lighter half is forgotten, so that a workload
/// that makes tables without end cannot make memory grow with its WAL.
const MAX_RELATIONS: usize = 100_000;
/// The most problems and gaps that are kept for the report.
const MAX_LISTED: usize = 1000;

/// What can be counted without restoring an image.
#[derive(Default)]
pub struct Counts {
    pub records: u64,
    /// Their lengths, with the padding after each.
    record_bytes: u64,
    /// The images of each kind in [`STORED_AS`].
    pub images: [u64; STORED_AS.len()],
    pub image_bytes: u64,
    /// From the start of the first record to the end of the last.
    pub span: Option<(Lsn, Lsn)>,
}

/// The restored images of one relation, or of all.
#[derive(Default)]
pub struct Images {
    pub count: u64,
    /// As they are stored.
    pub bytes: u64,
    /// One for each method.
    pub costs: Vec<Cost>,
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub bytes: u64,
    pub cpu: Duration,
}

/// What the whole WAL would have been with one method.
#[derive(Clone, Copy)]
pub struct Prediction {
    pub method: Method,
    pub wal_bytes: u64,
    pub image_bytes: u64,
    pub cpu: Duration,
}

#[derive(Default)]
pub struct Survey {
    pub versions: BTreeSet<u8>,
    pub timelines: BTreeSet<u32>,
    pub clusters: u64,
    pub segments: u64,
    pub unused_segments: u64,
    pub duplicate_segments: u64,
    pub counts: Counts,
    pub gaps: Vec<Gap>,
    pub gap_count: u64,
    pub problems: Vec<Problem>,
    pub problem_count: u64,
    pub methods: Vec<Method>,
    /// For each method, the bytes that it would add to the records.
    growth: Vec<i64>,
    all: Images,
    relations: HashMap<Relation, Images>,
    overhead: f64,
    progress: Progress,
    failure: Option<Error>,
}

pub fn lock(survey: &Mutex<Survey>) -> MutexGuard<'_, Survey> {
    survey.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The bytes from the start of a record to the start of the next.
pub fn padded(record_len: usize) -> u64 {
    record_len.next_multiple_of(8) as u64
}

impl Counts {
    pub fn add(&mut self, record: &Record) {
        self.records += 1;
        self.record_bytes += padded(record.len);
        for image in &record.images {
            let kind = if image.is_columnar() { COLUMNAR } else { image.compression as usize };
            self.images[kind] += 1;
            self.image_bytes += image.bytes.len() as u64;
        }
        self.cover(record.lsn, record.end);
    }

    pub fn image_count(&self) -> u64 {
        self.images.iter().sum()
    }

    pub fn columnar_count(&self) -> u64 {
        self.images[COLUMNAR]
    }

    fn merge(&mut self, other: &Self) {
        self.records += other.records;
        self.record_bytes += other.record_bytes;
        self.images.iter_mut().zip(other.images).for_each(|(ours, theirs)| *ours += theirs);
        self.image_bytes += other.image_bytes;
        if let Some((start, end)) = other.span {
            self.cover(start, end);
        }
    }

    fn cover(&mut self, start: Lsn, end: Lsn) {
        let (first, last) = self.span.unwrap_or((start, end));
        self.span = Some((first.min(start), last.max(end)));
    }
}

impl Images {
    pub fn new(methods: usize) -> Self {
        Self { costs: vec![Cost::default(); methods], ..Self::default() }
    }

    fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.bytes += other.bytes;
        for (ours, theirs) in self.costs.iter_mut().zip(&other.costs) {
            ours.bytes += theirs.bytes;
            ours.cpu += theirs.cpu;
        }
    }
}

impl Survey {
    pub fn new(found: &Found, range: &Range<Lsn>, methods: &[Method]) -> Self {
        let is_within = |segment: &&Segment| overlaps(range, segment.start..segment.end());
        let segments = || found.segments.iter().map(|file| &file.segment).filter(is_within);
        let clusters: BTreeSet<u64> = segments().map(|each| each.layout.system_id()).collect();
        let mut survey = Self {
            versions: segments().map(|segment| segment.layout.version()).collect(),
            timelines: segments().map(|segment| segment.timeline).collect(),
            clusters: clusters.len() as u64,
            segments: segments().count() as u64,
            unused_segments: found.unused,
            duplicate_segments: found.duplicates,
            methods: methods.to_vec(),
            growth: vec![0; methods.len()],
            all: Images::new(methods.len()),
            overhead: segments().next().map_or(1.0, |segment| segment.layout.overhead()),
            progress: Progress::new(segments().count()),
            ..Self::default()
        };
        found.problems.iter().for_each(|problem| survey.add_problem(problem.clone()));
        survey
    }

    /// Notes that the next segment is about to be read. Returns whether it is still wanted.
    pub fn begin_segment(&mut self) -> bool {
        self.progress.begin_segment();
        self.progress.show(self.counts.image_count());
        self.failure.is_none()
    }

    pub fn add_batch(
        &mut self,
        counts: &Counts,
        growth: &[i64],
        relations: impl Iterator<Item = (Relation, Images)>,
    ) {
        self.counts.merge(counts);
        self.growth.iter_mut().zip(growth).for_each(|(ours, theirs)| *ours += theirs);
        for (relation, images) in relations {
            self.all.merge(&images);
            self.relations.entry(relation).and_modify(|ours| ours.merge(&images)).or_insert(images);
        }
        if self.relations.len() > MAX_RELATIONS {
            let ranked = self.heaviest(usize::MAX);
            let light: Vec<Relation> = ranked[MAX_RELATIONS / 2..].iter().map(|r| r.0).collect();
            light.iter().for_each(|relation| drop(self.relations.remove(relation)));
        }
        self.progress.show(self.counts.image_count());
    }

    /// Tells the user at once, and keeps it for the report.
    pub fn add_problem(&mut self, problem: Problem) {
        self.progress.clear();
        crate::warn(&problem);
        self.problem_count += 1;
        self.problems.extend((self.problems.len() < MAX_LISTED).then_some(problem));
    }

    pub fn add_gap(&mut self, gap: Gap) {
        self.gap_count += 1;
        self.gaps.extend((self.gaps.len() < MAX_LISTED).then_some(gap));
    }

    /// Ends the run with an error that is not the WAL's, such as a full disk.
    pub fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
    }

    /// Takes the totals, once all threads are done.
    pub fn finish(&mut self) -> Result<Self> {
        self.progress.clear();
        self.failure.take().map_or_else(|| Ok(std::mem::take(self)), Err)
    }

    /// The WAL that the records take: their bytes, their padding and their share of page headers.
    pub fn wal_bytes(&self) -> u64 {
        self.grown_by(0)
    }

    /// One for each method. The first is `off`.
    pub fn predictions(&self) -> Vec<Prediction> {
        let each = self.methods.iter().zip(&self.growth).zip(&self.all.costs);
        each.map(|((&method, &growth), cost)| Prediction {
            method,
            wal_bytes: self.grown_by(growth),
            image_bytes: cost.bytes,
            cpu: cost.cpu,
        })
        .collect()
    }

    /// The `count` relations whose images take the most WAL, heaviest first.
    pub fn heaviest(&self, count: usize) -> Vec<(Relation, &Images)> {
        let mut ranked: Vec<_> = self.relations.iter().map(|(&id, images)| (id, images)).collect();
        ranked.sort_unstable_by_key(|&(relation, images)| (Reverse(images.bytes), relation));
        ranked.truncate(count);
        ranked
    }

    fn grown_by(&self, growth: i64) -> u64 {
        (self.counts.record_bytes.saturating_add_signed(growth) as f64 * self.overhead) as u64
    }
}
