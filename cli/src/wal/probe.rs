//! Works out where in the WAL a file belongs, whatever has become of its start.

use super::archive;
use super::header::{PAGE_SIZES, PageHeader, SEGMENT_SIZES, SHORT_LEN};
use super::name::{self, Name};
use super::record::timeline_before;
use super::source::Source;
use super::unpack::MAX_LEN;
use super::{Event, Layout, Lsn, Reader, Segment, unreadable};
use std::io::{self, ErrorKind, Read};

/// Enough of a segment for its header, and for a record that begins a timeline.
const START_LEN: usize = 256;
const CHUNK_LEN: usize = 1 << 16;
const USUAL_PAGE_SIZE: u32 = 8192;

/// What the long header at the start of a file says.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub layout: Layout,
    pub header: PageHeader,
    /// The timeline of the WAL before it.
    pub parent: u32,
}

pub(super) enum Content {
    Wal(Segment),
    /// Zeros or older WAL, under the name of this segment.
    Blank(Segment),
    /// Nothing yet, and it has no place that is known.
    Unused,
}

impl Start {
    pub fn read(source: &Source) -> Option<Self> {
        let (bytes, _) = archive::peek(source.open().ok()?, START_LEN).ok()?;
        let (layout, header) = (Layout::parse(&bytes).ok()?, PageHeader::parse(&bytes)?);
        Some(Self { layout, header, parent: timeline_before(&bytes).unwrap_or(header.timeline) })
    }
}

/// Says what `source` holds. `nearby` is the layout of a file close to it, in case it states none.
pub(super) fn probe(
    source: &Source,
    start: Option<Start>,
    nearby: Option<Layout>,
) -> io::Result<Content> {
    let name = source.name();
    if let Some((name, start)) = name.zip(start) {
        return place_by_name(source, name, start.layout, start.header.address, start.header);
    }
    let mut pages = Pages::default();
    let scanned = pages.scan(source);
    let Some((origin, header)) = pages.first else {
        match scanned {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof && is_partial(source) => {}
            scanned => scanned?,
        }
        return place_without_header(source, &pages, nearby);
    };

    let nearby = nearby.filter(|layout| layout.version() == header.version());
    let layout = start.map(|start| start.layout).or(nearby);
    let layout = layout.unwrap_or_else(|| pages.infer_layout(name, header));
    let size = layout.segment_size();
    let at = |start, timeline| {
        let partial = pages.len < size as u64 || layout.segment_start(start) != start;
        Segment { name: source.path.clone(), layout, timeline, start, partial }
    };
    if let Some(name) = name {
        let is_shifted = origin.0.abs_diff(name.start(size).0) < size as u64
            && origin != name.start(size)
            && pages
                .latest
                .is_none_or(|(latest, _)| latest <= origin && latest != name.start(size));
        return match is_shifted {
            true => Ok(Content::Wal(at(origin, name.timeline))),
            false => place_by_name(source, name, layout, origin, header),
        };
    }

    // If the later pages disagree with the first, either they are stale or its address is damaged.
    let first = at(origin, header.timeline);
    Ok(Content::Wal(match pages.latest.map(|(origin, timeline)| at(origin, timeline)) {
        Some(latest) if latest.start >= origin || count_sound(source, &first) < 2 => latest,
        _ => first,
    }))
}

/// `header` is the file's first, and by it the file starts at `origin`.
fn place_by_name(
    source: &Source,
    name: Name,
    layout: Layout,
    origin: Lsn,
    header: PageHeader,
) -> io::Result<Content> {
    let segment = named(source, name, layout);
    if origin == segment.start || count_sound(source, &segment) > 0 {
        Ok(Content::Wal(segment))
    } else if origin > segment.start && header.timeline == name.timeline {
        Err(io::Error::other(format!("the file is misnamed: it holds the WAL from {origin}")))
    } else {
        Ok(Content::Blank(segment))
    }
}

fn place_without_header(
    source: &Source,
    pages: &Pages,
    nearby: Option<Layout>,
) -> io::Result<Content> {
    if let Some(cause) = Layout::unsupported(&pages.head) {
        return Err(io::Error::other(cause));
    }
    let is_zeros = pages.len > 0 && !pages.has_data;
    match source.name().zip(nearby).map(|(name, layout)| named(source, name, layout)) {
        _ if is_partial(source) && pages.len < SHORT_LEN as u64 => Ok(Content::Unused),
        Some(segment) if is_zeros => Ok(Content::Blank(segment)),
        Some(segment) if count_sound(source, &segment) > 0 => Ok(Content::Wal(segment)),
        None if is_zeros && (source.name().is_some() || nearby.is_some()) => Ok(Content::Unused),
        _ => Err(io::Error::other(unreadable::by_content(&pages.head))),
    }
}

pub(super) fn named(source: &Source, name: Name, layout: Layout) -> Segment {
    let (timeline, start) = (name.timeline, name.start(layout.segment_size()));
    Segment { name: source.path.clone(), layout, timeline, start, partial: is_partial(source) }
}

fn is_partial(source: &Source) -> bool {
    name::is_partial(&source.path)
}

fn count_sound(source: &Source, segment: &Segment) -> u64 {
    tally([(source, segment)]).0
}

/// The sound records and the problems in these files, read one after the other.
pub(super) fn tally<'a>(files: impl IntoIterator<Item = (&'a Source, &'a Segment)>) -> (u64, u64) {
    let (mut reader, mut records, mut problems) = (Reader::default(), 0, 0);
    let mut visit = |event: Event| match event {
        Event::Record(_) => records += 1,
        Event::Problem(_) => problems += 1,
        Event::Gap(_) => {}
    };
    for (source, segment) in files {
        if let Ok(bytes) = source.open() {
            reader.read(segment, bytes, &mut visit);
        }
    }
    reader.finish(&mut visit);
    (records, problems)
}

/// The page headers at any offset of a file. Each gives an *origin*: the position that the file's
/// first byte has, if that page is where it belongs.
#[derive(Default)]
struct Pages {
    head: Vec<u8>,
    len: u64,
    has_data: bool,
    first: Option<(Lsn, PageHeader)>,
    previous: Option<Lsn>,
    /// The latest origin on which two headers in a row agree, and the timeline of its last page.
    latest: Option<(Lsn, u32)>,
    /// Every bit that is set in some page's address.
    address_bits: u64,
}

impl Pages {
    fn scan(&mut self, source: &Source) -> io::Result<()> {
        let (mut bytes, mut chunk) = (source.open()?.take(MAX_LEN), Vec::new());
        loop {
            // A header may lie across the end of the last chunk.
            chunk.drain(..chunk.len().saturating_sub(SHORT_LEN - 1));
            let (carried, offset) = (chunk.len(), self.len - chunk.len() as u64);
            let outcome = bytes.by_ref().take(CHUNK_LEN as u64).read_to_end(&mut chunk);
            if self.len == 0 {
                self.head.clone_from(&chunk);
            }
            self.len += (chunk.len() - carried) as u64;
            if chunk.iter().fold(0, |all, byte| all | byte) != 0 {
                self.has_data = true;
                for (bytes, at) in chunk.windows(SHORT_LEN).zip(offset..) {
                    if let Some(header) = PageHeader::recognize(bytes) {
                        self.add(header, at);
                    }
                }
            }
            if outcome? == 0 {
                return Ok(());
            }
        }
    }

    fn add(&mut self, header: PageHeader, at: u64) {
        let Some(origin) = header.address.0.checked_sub(at).map(Lsn) else { return };
        self.first.get_or_insert((origin, header));
        self.address_bits |= header.address.0;
        let is_confirmed = self.previous.replace(origin) == Some(origin);
        if is_confirmed && self.latest.is_none_or(|(latest, _)| latest <= origin) {
            self.latest = Some((origin, header.timeline));
        }
    }

    fn infer_layout(&self, name: Option<Name>, header: PageHeader) -> Layout {
        let largest = if self.latest.is_some() { *PAGE_SIZES.end() } else { USUAL_PAGE_SIZE };
        let page_size = 1 << self.address_bits.trailing_zeros().min(largest.ilog2());

        let (least, most) = SEGMENT_SIZES.into_inner();
        let sizes = || (least.ilog2()..=most.ilog2()).map(|log| 1_u32 << log);
        let is_long_enough = |size: &u32| u64::from(*size) >= self.len;
        let segment_size = name.and_then(|name| {
            let holds_page = |&size: &u32| {
                let start = name.start(size as usize);
                (start..start.after(size as usize)).contains(&header.address)
            };
            sizes().filter(is_long_enough).find(holds_page).or_else(|| sizes().find(is_long_enough))
        });
        // Without a name, the largest size asks for no long header that may not be due.
        Layout::inferred(header, segment_size.unwrap_or(most), page_size)
    }
}
