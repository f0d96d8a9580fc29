//! From the paths that a user gives to the files that may hold WAL.

use super::source::Source;
use super::unpack::Unpacker;
use super::{Problem, archive, name, unreadable};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// The bytes that tell a note from data. Any tar or segment has a zero among them.
const NOTE_LEN: usize = 512;

#[derive(Default)]
struct Walk {
    unpacker: Unpacker,
    problems: Vec<Problem>,
    /// The device and inode of each folder, since links can lead to one in countless ways.
    folders: HashSet<(u64, u64)>,
}

/// The sources under `paths`, and what could not be listed.
pub(super) fn list(paths: &[PathBuf]) -> (Vec<Source>, Vec<Problem>) {
    let mut walk = Walk::default();
    for path in paths {
        let text = path.to_string_lossy();
        if path == Path::new("-") {
            let added = walk.unpacker.add("standard input", Box::new(io::stdin().lock()), None);
            walk.note("standard input", added);
        } else if path.is_dir() {
            walk.add_folder(path);
        // A pattern brings in side files too. One that is named alone is meant.
        } else if paths.len() == 1
            || !(name::is_side_file(&text) || is_note(path))
            || !path.exists()
        {
            let added = walk.add_file(path);
            walk.note(&text, added);
        }
    }
    (walk.unpacker.sources, walk.problems)
}

impl Walk {
    fn add_file(&mut self, path: &Path) -> io::Result<()> {
        let (text, is_regular) = (path.to_string_lossy(), fs::metadata(path)?.is_file());
        if is_regular && name::is_segment(&text) {
            self.unpacker.sources.push(Source::in_file(&text, path, 0..u64::MAX));
            return Ok(());
        }
        self.unpacker.add(&text, Box::new(File::open(path)?), is_regular.then_some(path))
    }

    fn add_folder(&mut self, root: &Path) {
        let mut entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Ok(folder) if folder.file_type().is_dir() => {
                    let wal = folder.path().join("pg_wal");
                    if !self.enters(&folder) {
                        entries.skip_current_dir();
                    } else if folder.path().join("PG_VERSION").exists() && wal.is_dir() {
                        entries.skip_current_dir();
                        self.add_folder(&wal);
                    }
                }
                Ok(file) if may_hold_wal(file.path()) => {
                    let added = match file.file_type().is_file() {
                        true => self.add_file(file.path()),
                        false => Err(io::Error::other("not a regular file or a folder")),
                    };
                    self.note_entry(file.path(), added);
                }
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    // A link back to a folder above is no `io::Error`, and hides nothing.
                    let matters = path.is_dir() || may_hold_wal(&path);
                    if let Some(error) = error.into_io_error().filter(|_| matters) {
                        self.note_entry(&path, Err(error));
                    }
                }
            }
        }
    }

    /// Hidden folders hold snapshots and half-fetched files, and `tar_partitions` WAL-G's tables.
    fn enters(&mut self, folder: &DirEntry) -> bool {
        let name = folder.file_name().to_string_lossy();
        let is_aside = folder.depth() > 0 && (name.starts_with('.') || name == "tar_partitions");
        let is_new = |metadata: fs::Metadata| self.folders.insert((metadata.dev(), metadata.ino()));
        !is_aside && name != "lost+found" && folder.metadata().map_or(true, is_new)
    }

    /// A running server may have recycled a file since its folder was listed.
    fn note_entry(&mut self, path: &Path, outcome: io::Result<()>) {
        let is_gone = |error: &io::Error| error.kind() == ErrorKind::NotFound && !path.is_symlink();
        if !outcome.as_ref().is_err_and(is_gone) {
            self.note(&path.to_string_lossy(), outcome);
        }
    }

    fn note(&mut self, path: &str, outcome: io::Result<()>) {
        let is_expected =
            |error: &io::Error| error.kind() == ErrorKind::UnexpectedEof && name::is_partial(path);
        let error = outcome.err().filter(|error| !is_expected(error));
        self.problems.extend(error.map(|error| Problem::of_file(path, error)));
    }
}

/// Segments and tars, but for those in which `pg_basebackup` has put only the tables.
fn may_hold_wal(path: &Path) -> bool {
    let text = path.to_string_lossy();
    let has_only_tables = || {
        let stem = name::stem(&text);
        (stem == "base" || stem.parse::<u32>().is_ok())
            && ["pg_wal.tar", "pg_wal.tar.gz"].iter().any(|wal| path.with_file_name(wal).exists())
    };
    (name::is_segment(&text) || name::is_tar(&text) && !has_only_tables()) && !is_note(path)
}

/// Whether it is text about a segment or a tar, such as a log or a signature, of any extension.
fn is_note(path: &Path) -> bool {
    let is_plain_text =
        |head: &[u8]| unreadable::is_text(head) && unreadable::by_signature(head).is_none();
    name::has_foreign_extension(&path.to_string_lossy())
        && path.is_file()
        && File::open(path)
            .and_then(|file| archive::peek(Box::new(file), NOTE_LEN))
            .is_ok_and(|(head, _)| is_plain_text(&head))
}
