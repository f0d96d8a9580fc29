//! A line of progress on standard error, when that is a terminal.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(200);
/// Goes to the start of the line, and erases it.
const ERASE: &str = "\r\x1b[K";

#[derive(Default)]
pub struct Progress {
    /// When the line is next due, or `None` if there is no terminal.
    due: Option<Instant>,
    is_shown: bool,
    segment: usize,
    segments: usize,
}

impl Progress {
    pub fn new(segments: usize) -> Self {
        Self { due: io::stderr().is_terminal().then(Instant::now), segments, ..Self::default() }
    }

    pub fn begin_segment(&mut self) {
        // A segment past `--end` may be read too, to tell damage from the end of WAL.
        self.segment = self.segments.min(self.segment + 1);
    }

    pub fn show(&mut self, images: u64) {
        if self.due.is_some_and(|due| due <= Instant::now()) {
            let Self { segment, segments, .. } = *self;
            let _ = write!(io::stderr(), "{ERASE}segment {segment} of {segments}, {images} images");
            (self.due, self.is_shown) = (Some(Instant::now() + INTERVAL), true);
        }
    }

    pub fn clear(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            let _ = write!(io::stderr(), "{ERASE}");
        }
    }
}
