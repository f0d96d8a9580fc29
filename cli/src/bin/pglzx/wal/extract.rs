//! `--extract`: each restored page in a file of its own.

use crate::staging::Staged;
use anyhow::{Context, Result, ensure};
use pglzx_cli::wal::{Image, Lsn, Relation};
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct Extractor {
    folder: PathBuf,
    has_written: AtomicBool,
}

impl Extractor {
    /// Makes the folder. Pages hold a database's rows, so only their owner may read them.
    pub fn new(folder: &Path, force: bool) -> Result<Self> {
        let name = || folder.display().to_string();
        DirBuilder::new().recursive(true).mode(0o700).create(folder).with_context(name)?;
        let is_empty = fs::read_dir(folder).with_context(name)?.next().is_none();
        ensure!(is_empty || force, "{}: is not empty: use --force to write into it", name());
        Ok(Self { folder: folder.to_owned(), has_written: false.into() })
    }

    /// Writes a page under the name that PostgreSQL 18's `pg_waldump --save-fullpage` gives it.
    pub fn write<B>(&self, timeline: u32, lsn: Lsn, image: &Image<B>, page: &[u8]) -> Result<()> {
        let (high, low) = lsn.halves();
        let Image { relation: Relation { tablespace, database, filenode }, block, fork, .. } =
            image;
        let path = self.folder.join(format!(
            "{timeline:08X}-{high:08X}-{low:08X}.{tablespace}.{database}.{filenode}.{block}_{fork}"
        ));
        self.has_written.store(true, Relaxed);
        Staged::create(&path, 0o600)
            .and_then(|mut file| file.write(page).and_then(|()| file.publish(true)))
            .with_context(|| path.display().to_string())
    }

    /// The server sets a page's LSN after it has logged the image, and its checksum later still.
    pub fn warn_of_stale_headers(&self) {
        if self.has_written.load(Relaxed) {
            crate::warn(
                "warning: each page's checksum and LSN are stale, as in its image: \
                 a server with data checksums will refuse such a page in a table's file",
            );
        }
    }
}
