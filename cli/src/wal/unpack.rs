//! Takes apart what may hold several segments: a tar, or segments that are joined end to end.

use super::archive::{self, Bytes, TAR_BLOCK};
use super::header::{LONG_LEN, SEGMENT_SIZES};
use super::source::{Source, Spool};
use super::{Layout, name};
use std::cell::Cell;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;

/// The most that is read of the headers before a tar's member, all of which go into memory.
const MAX_TAR_HEADERS: u64 = 4 << 20;
/// The most that is kept of a member's path, counted from its end.
const MAX_MEMBER_PATH: usize = 256;
/// One byte more than any segment, so that a longer file shows.
pub(super) const MAX_LEN: u64 = *SEGMENT_SIZES.end() as u64 + 1;

/// The sources that have been found so far.
#[derive(Default)]
pub(super) struct Unpacker {
    pub sources: Vec<Source>,
    spool: Spool,
}

impl Unpacker {
    /// Adds what is in `input`. If that is the regular file `file` and is not compressed, its parts
    /// are later read where they lie.
    pub fn add(&mut self, path: &str, input: Bytes, file: Option<&Path>) -> io::Result<()> {
        let (bytes, was_compressed) = archive::open(input, path)?;
        let (head, bytes) = archive::peek(bytes, TAR_BLOCK)?;
        let file = file.filter(|_| !was_compressed);
        if archive::is_tar(&head) {
            self.add_members(path, bytes, file)
        } else {
            self.add_segments(path, bytes, file)
        }
    }

    fn add_segments(
        &mut self,
        path: &str,
        mut bytes: Bytes,
        file: Option<&Path>,
    ) -> io::Result<()> {
        let (mut at, mut size) = (0, MAX_LEN);
        loop {
            let (head, all) = archive::peek(Box::new(&mut bytes), LONG_LEN)?;
            let part = match at {
                0 => path.to_owned(),
                _ if head.is_empty() => return Ok(()),
                MAX_LEN => return Err(io::Error::other("it is longer than any WAL segment")),
                _ => format!("{path}/from byte {at}"),
            };
            size = Layout::parse(&head).map_or(size, |layout| layout.segment_size() as u64);
            let (source, copied) = match file {
                Some(file) => {
                    let source = Source::in_file(&part, file, at..at + size);
                    (source, io::copy(&mut all.take(size), &mut io::sink()))
                }
                None => self.spool.keep(&part, &mut all.take(size))?,
            };
            self.sources.push(source.unpacked());
            copied?;
            at += size;
        }
    }

    fn add_members(&mut self, path: &str, bytes: Bytes, file: Option<&Path>) -> io::Result<()> {
        let allowance = Cell::new(0);
        let input = match file {
            Some(file) => TarInput::File(File::open(file)?),
            None => TarInput::Stream(bytes, 0),
        };
        let mut tar = tar::Archive::new(Metered { input, allowance: &allowance });
        // Reading to the very end also checks a compressed tar's checksum.
        tar.set_ignore_zeros(true);
        let mut members = tar.entries_with_seek()?;
        loop {
            allowance.set(MAX_TAR_HEADERS);
            let Some(member) = members.next().transpose()? else { return Ok(()) };
            allowance.set(u64::MAX);

            let inner = shortened(&member.path_bytes());
            let (kind, at) = (member.header().entry_type(), member.raw_file_position());
            if name::stem(&inner) == "pg_wal" && name::is_tar(&inner) {
                return Err(io::Error::other("it holds pg_wal.tar: unpack the outer tar first"));
            } else if !name::is_segment(&inner) || !(kind.is_file() || kind.is_gnu_sparse()) {
                continue;
            }
            let path = format!("{path}/{}", inner.trim_start_matches("./"));
            let (source, copied) = match file.filter(|_| kind.is_file()) {
                Some(file) => {
                    (Source::in_file(&path, file, at..at.saturating_add(member.size())), Ok(0))
                }
                None => self.spool.keep(&path, &mut member.take(MAX_LEN))?,
            };
            self.sources.push(source);
            copied?;
        }
    }
}

/// A member's path, for messages. Those rely on a name without NUL, as a real file's is.
fn shortened(path: &[u8]) -> String {
    let (lost, kept) = path.split_at(path.len().saturating_sub(MAX_MEMBER_PATH));
    let kept = String::from_utf8_lossy(kept).replace('\0', "\u{fffd}");
    if lost.is_empty() { kept } else { format!("...{kept}") }
}

enum TarInput<'a> {
    File(File),
    /// With the count of the bytes that have been taken from it.
    Stream(Bytes<'a>, u64),
}

/// A tar that fails once its reader has used up an allowance. To skip a member is free.
struct Metered<'a> {
    input: TarInput<'a>,
    allowance: &'a Cell<u64>,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = match &mut self.input {
            TarInput::File(file) => file.read(buffer)?,
            TarInput::Stream(bytes, at) => bytes.read(buffer).inspect(|&len| *at += len as u64)?,
        };
        let left = self.allowance.get().checked_sub(len as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("a tar header is too long"))?);
        Ok(len)
    }
}

impl Seek for Metered<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let (position, is_inside) = match (&mut self.input, to) {
            (TarInput::File(file), _) => {
                let position = file.seek(to)?;
                (position, position <= file.metadata()?.len())
            }
            (TarInput::Stream(bytes, at), SeekFrom::Current(len @ 0..)) => {
                let skipped = io::copy(&mut bytes.take(len as u64), &mut io::sink())?;
                *at += skipped;
                (*at, skipped == len as u64)
            }
            _ => return Err(ErrorKind::NotSeekable.into()),
        };
        is_inside.then_some(position).ok_or_else(|| io::Error::other("the tar is cut short"))
    }
}
