//! From the paths that a user gives to the segments that are worth reading.

use super::header::{LONG_LEN, MAX_PAGE_SIZE, PageHeader, PageKind};
use super::{Event, Gap, Layout, Lsn, Problem, Reader, Segment, archive};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The hex digits of a segment's name, and of a folder in a pgBackRest or Barman archive.
const NAME_DIGITS: usize = 24;
const FOLDER_DIGITS: usize = 16;
/// The extensions of files that are named after a segment or a timeline, and are not segments.
const COMPANIONS: [&str; 9] =
    ["history", "backup", "ready", "done", "summary", "tmp", "md5", "sha1", "sha256"];

/// What [`find`] found.
#[derive(Default)]
pub struct Found {
    /// The segments, in the order that a [`Reader`] needs.
    pub segments: Vec<SegmentFile>,
    /// The files that should be WAL and cannot be read as such.
    pub problems: Vec<Problem>,
    /// How many segments are recycled or zero-filled, and hold no WAL yet.
    pub unused: u64,
    /// How many are second copies of a segment.
    pub duplicates: u64,
}

/// A segment on disk.
pub struct SegmentFile {
    /// What it holds.
    pub segment: Segment,
    path: PathBuf,
    modified: Option<SystemTime>,
}

/// Finds the segments among `paths`: files, and folders of them or data directories.
pub fn find(paths: &[PathBuf]) -> Found {
    let (mut found, mut files) = (Found::default(), Vec::new());
    for path in paths {
        if let Err(error) = list(path, &mut files, &mut found) {
            found.fail(path, error);
        }
    }

    let mut headless = Vec::new();
    for path in files {
        match probe(&path) {
            Ok(Probe::Segment(file)) => found.segments.push(file),
            Ok(Probe::Unused) => found.unused += 1,
            Ok(Probe::Headless(cause)) => headless.push((path, cause)),
            // A running server has recycled it since the folder was listed.
            Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => {}
            Err(error) => found.fail(&path, error),
        }
    }
    for (path, cause) in headless {
        found.adopt(path, cause);
    }

    let place =
        |file: &SegmentFile| (file.segment.layout, file.segment.start, file.segment.timeline);
    let count = found.segments.len();
    found.segments.sort_by_key(|file| (place(file), file.segment.partial));
    found.segments.dedup_by_key(|file| place(file));
    found.duplicates = (count - found.segments.len()) as u64;
    found
}

impl Found {
    fn fail(&mut self, path: &Path, cause: impl ToString) {
        let file = path.display().to_string().into();
        self.problems.push(Problem { file, lsn: None, cause: cause.to_string() });
    }

    /// Reads a file with a damaged first page by the layout of a segment in the same folder.
    fn adopt(&mut self, path: PathBuf, cause: String) {
        let sibling = self.segments.iter().find(|file| file.path.parent() == path.parent());
        let Some((layout, name)) = sibling.map(|file| file.segment.layout).zip(Name::of(&path))
        else {
            return self.fail(&path, cause);
        };
        let file = SegmentFile::new(path, layout, name.timeline, name.start(layout));
        if has_current_page(&file).unwrap_or(false) {
            self.segments.push(file);
        } else {
            self.problems.push(file.segment.problem(file.segment.start, cause));
        }
    }
}

impl SegmentFile {
    fn new(path: PathBuf, layout: Layout, timeline: u32, start: Lsn) -> Self {
        let partial = file_name(&path).contains(".partial");
        let segment =
            Segment { name: path.display().to_string().into(), layout, timeline, start, partial };
        Self { segment, modified: modified(fs::metadata(&path)), path }
    }

    /// Gives the file to `reader`.
    ///
    /// A running server may extend or recycle the file meanwhile, which looks like damage. So a
    /// fault in a file that has changed since [`find`] is reported as a gap.
    pub fn read(&self, reader: &mut Reader, visit: &mut dyn FnMut(Event)) {
        let segment = &self.segment;
        let result = File::open(&self.path).and_then(|file| {
            reader.read(segment, archive::open(&file)?, &mut |event| match event {
                Event::Problem(Problem { lsn: Some(start), .. })
                    if modified(file.metadata()) != self.modified =>
                {
                    let end = start.after(segment.layout.page_size()).min(segment.end());
                    visit(Event::Gap(Gap { timeline: segment.timeline, start, end }));
                }
                event => visit(event),
            });
            Ok(())
        });
        match result {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                visit(Event::Problem(segment.problem(segment.start, error.to_string())));
            }
            _ => {}
        }
    }
}

/// Adds the files that `path` stands for.
fn list(path: &Path, files: &mut Vec<PathBuf>, found: &mut Found) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    if is_companion(&file_name(path)) {
        return Ok(());
    }
    if metadata.is_file() {
        files.push(path.to_owned());
        return Ok(());
    }
    if !metadata.is_dir() {
        return Err(io::Error::other("not a regular file or a folder"));
    }
    if path.join("PG_VERSION").exists() && path.join("pg_wal").is_dir() {
        return list(&path.join("pg_wal"), files, found);
    }

    let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    for entry in entries {
        let name = file_name(&entry);
        let is_subfolder = name.len() == FOLDER_DIGITS && is_hex(&name) && entry.is_dir();
        if is_subfolder || Name::of(&entry).is_some() {
            match list(&entry, files, found) {
                Err(error) if error.kind() != io::ErrorKind::NotFound || entry.is_symlink() => {
                    found.fail(&entry, error);
                }
                _ => {}
            }
        }
    }
    Ok(())
}

/// Whether this is one of the things that live beside segments, and that `pg_wal/*` brings in.
fn is_companion(name: &str) -> bool {
    let mut parts = name.split('.');
    let is_numbered = parts.next().is_some_and(|stem| stem.len() >= 8 && is_hex(stem));
    (is_numbered && parts.any(|part| COMPANIONS.contains(&part)))
        || name.starts_with("xlogtemp.")
        || matches!(name, "archive_status" | "summaries" | "RECOVERYHISTORY")
}

/// The numbers in a segment's name.
#[derive(Clone, Copy)]
struct Name {
    timeline: u32,
    high: u32,
    index: u32,
}

impl Name {
    /// Takes 24 hex digits, then any extensions or a checksum after a dash.
    fn of(path: &Path) -> Option<Self> {
        let name = file_name(path);
        let digits =
            name.split(['.', '-']).next().filter(|s| s.len() == NAME_DIGITS && is_hex(s))?;
        let number = |at: usize| u32::from_str_radix(&digits[at..at + 8], 16).ok();
        Some(Self { timeline: number(0)?, high: number(8)?, index: number(16)? })
    }

    fn start(self, layout: Layout) -> Lsn {
        let offset = u64::from(self.index) * layout.segment_size() as u64;
        Lsn((u64::from(self.high) << 32).saturating_add(offset))
    }
}

enum Probe {
    Segment(SegmentFile),
    Unused,
    /// It has no valid first page, for this reason.
    Headless(String),
}

/// Looks at the start of a file.
fn probe(path: &Path) -> io::Result<Probe> {
    let (file, mut head) = (File::open(path)?, Vec::new());
    let (mut source, name) = (archive::open(&file)?, Name::of(path));
    let is_partial = file_name(path).contains(".partial");
    match source.by_ref().take(LONG_LEN as u64).read_to_end(&mut head) {
        Ok(LONG_LEN) => {}
        Ok(_) if is_partial => return Ok(Probe::Unused),
        Err(error) if is_partial && error.kind() == io::ErrorKind::UnexpectedEof => {
            return Ok(Probe::Unused);
        }
        Ok(0) => return Ok(Probe::Headless("the file is empty".into())),
        other => _ = other?,
    }
    if name.is_some() && is_zero_filled(head.chain(source))? {
        return Ok(Probe::Unused);
    }

    let (layout, header) = match (Layout::parse(&head), PageHeader::parse(&head)) {
        (Ok(layout), Some(header)) => (layout, header),
        (layout, _) => return Ok(Probe::Headless(layout.err().unwrap_or_default())),
    };
    let holds = Lsn(header.address.0 & !(layout.segment_size() as u64 - 1));
    let (timeline, start) = name.map_or((u32::MAX, holds), |n| (n.timeline, n.start(layout)));
    let mut file = SegmentFile::new(path.to_owned(), layout, timeline, start);
    if name.is_none() {
        file.segment.timeline = last_timeline(&file)?;
    }
    Ok(if holds == start || second_page_is_current(&file)? {
        Probe::Segment(file)
    } else if holds > start && header.timeline == timeline {
        Probe::Headless(format!("the file is misnamed: it holds the WAL from {holds}"))
    } else {
        Probe::Unused
    })
}

fn is_zero_filled(mut source: impl Read) -> io::Result<bool> {
    let mut buffer = vec![0; MAX_PAGE_SIZE];
    loop {
        match source.read(&mut buffer)? {
            0 => return Ok(true),
            len if buffer[..len].iter().fold(0, |all, byte| all | byte) != 0 => return Ok(false),
            _ => {}
        }
    }
}

/// Whether any page was written for its place in the file.
fn has_current_page(file: &SegmentFile) -> io::Result<bool> {
    Ok(latest_writer(file, usize::MAX)?.is_some())
}

/// Tells a damaged address in the first page from a recycled file.
fn second_page_is_current(file: &SegmentFile) -> io::Result<bool> {
    Ok(latest_writer(file, 2)?.is_some())
}

/// The timeline that a file would have in its name.
fn last_timeline(file: &SegmentFile) -> io::Result<u32> {
    Ok(latest_writer(file, usize::MAX)?.unwrap_or(1))
}

/// The timeline of the last current page among the first `pages` of a file.
fn latest_writer(file: &SegmentFile, pages: usize) -> io::Result<Option<u32>> {
    let Segment { layout, start, .. } = file.segment;
    let handle = File::open(&file.path)?;
    let (mut source, mut page) = (archive::open(&handle)?, vec![0; layout.page_size()]);
    let mut writer = None;
    for offset in (0..layout.segment_size()).step_by(page.len()).take(pages) {
        if source.read_exact(&mut page).is_err() {
            break;
        }
        if let PageKind::Current(header) = layout.classify(&page, start.after(offset)) {
            writer = Some(header.timeline);
        }
    }
    Ok(writer)
}

fn file_name(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn modified(metadata: io::Result<fs::Metadata>) -> Option<SystemTime> {
    metadata.and_then(|metadata| metadata.modified()).ok()
}
