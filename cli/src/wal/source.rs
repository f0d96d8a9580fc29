//! Bytes that may hold a segment, and that can be read more than once and in any order.

use super::archive::{self, Bytes};
use super::name::Name;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

pub(super) struct Source {
    /// Its path. That of a tar's member is the tar's, as if that were a folder, and then its own.
    pub path: Arc<str>,
    store: Store,
    range: Range<u64>,
    /// Whether its compression, if it had any, is already undone.
    is_unpacked: bool,
}

enum Store {
    /// A file, and when it had last changed when it was found.
    File(PathBuf, Option<SystemTime>),
    Spool(Arc<File>),
}

impl Source {
    /// That range of `file`, which goes by `path`.
    pub fn in_file(path: &str, file: &Path, range: Range<u64>) -> Self {
        let store = Store::File(file.to_owned(), modified(fs::metadata(file)));
        Self { path: path.into(), store, range, is_unpacked: false }
    }

    /// The same source, with bytes that are taken as they are, whatever its name suggests.
    pub fn unpacked(self) -> Self {
        Self { is_unpacked: true, ..self }
    }

    pub fn name(&self) -> Option<Name> {
        Name::of(&self.path)
    }

    /// Its bytes, uncompressed.
    pub fn open(&self) -> io::Result<Bytes<'static>> {
        let range = self.range.clone();
        let stored: Bytes = match &self.store {
            Store::File(path, _) => Box::new(Part(Arc::new(File::open(path)?), range)),
            Store::Spool(file) => Box::new(zstd::Decoder::new(Part(file.clone(), range))?),
        };
        if self.is_unpacked { Ok(stored) } else { Ok(archive::open(stored, &self.path)?.0) }
    }

    /// Whether it has been written to or renamed since it was found, as by a running server.
    pub fn has_changed(&self) -> bool {
        matches!(&self.store, Store::File(path, then) if modified(fs::metadata(path)) != *then)
    }
}

fn modified(metadata: io::Result<fs::Metadata>) -> Option<SystemTime> {
    metadata.and_then(|metadata| metadata.modified()).ok()
}

struct Part(Arc<File>, Range<u64>);

impl Read for Part {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(file, range) = self;
        let room = (range.end - range.start).min(buffer.len() as u64) as usize;
        let len = file.read_at(&mut buffer[..room], range.start)?;
        range.start += len as u64;
        Ok(len)
    }
}

/// Keeps what comes from a pipe or a compressed tar, where segments can come in any order and only
/// once. It is a temporary file without a name, so nothing is left of it however the process ends.
#[derive(Default)]
pub(super) struct Spool(Option<Arc<File>>);

impl Spool {
    /// Stores `bytes`. If they end in an error, that comes with the source of what preceded it.
    pub fn keep(
        &mut self,
        path: &str,
        bytes: &mut dyn Read,
    ) -> io::Result<(Source, io::Result<u64>)> {
        let explain = |error: io::Error| {
            let folder = std::env::temp_dir();
            io::Error::other(format!(
                "cannot unpack it in {} (TMPDIR): {}",
                folder.display(),
                error.kind()
            ))
        };
        let file = match &self.0 {
            Some(file) => file,
            None => self.0.insert(Arc::new(tempfile::tempfile().map_err(explain)?)),
        };
        let start = file.as_ref().stream_position()?;
        let mut encoder = zstd::Encoder::new(file.as_ref(), 1)?;
        let copied = io::copy(bytes, &mut encoder);
        let range = start..encoder.finish().map_err(explain)?.stream_position()?;
        let store = Store::Spool(file.clone());
        Ok((Source { path: path.into(), store, range, is_unpacked: false }, copied))
    }
}
