//! Input from a file or from standard input.

use crate::terminal::printable;
use anyhow::{Context, Result, bail, ensure};
use std::fs::{File, Metadata};
use std::io::{self, IsTerminal, Read, Seek};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

/// An open input, which knows its name for messages.
pub struct Input {
    file: File,
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    pub name: String,
    pub metadata: Metadata,
}

impl Input {
    /// Opens `path`, or standard input for `-`. With no path at all it will not wait on a terminal.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        ensure!(
            path.is_some() || !io::stdin().is_terminal(),
            "no input: name a file, or - to read from the terminal"
        );
        let path = path.filter(|path| path.as_os_str() != "-");
        let name = path.map_or("standard input".into(), |path| printable(&path.to_string_lossy()));
        let file = match path {
            Some(path) => File::open(path),
            None => io::stdin().as_fd().try_clone_to_owned().map(File::from),
        };
        let file = file.with_context(|| name.clone())?;
        let metadata = file.metadata().with_context(|| name.clone())?;
        ensure!(!metadata.is_dir(), "{name}: is a folder, not a file");
        Ok(Self { file, path: path.map(Path::to_owned), name, metadata })
    }

    /// Appends up to `len` bytes to `buffer`, and fewer only at the end of the input.
    pub fn read_some(&self, buffer: &mut Vec<u8>, len: usize) -> Result<()> {
        (&self.file).take(len as u64).read_to_end(buffer).with_context(|| self.name.clone())?;
        Ok(())
    }

    /// Appends the rest of the input to `buffer`, which may grow to `limit`, the limit of `what`.
    /// A file that is longer is refused unread.
    pub fn read_rest(&self, buffer: &mut Vec<u8>, limit: usize, what: &str) -> Result<()> {
        let name = &self.name;
        if self.metadata.is_file() {
            let position = (&self.file).stream_position().with_context(|| name.clone())?;
            let rest = self.metadata.len().saturating_sub(position);
            let len = rest + buffer.len() as u64;
            if len > limit as u64 {
                bail!("{name}: {len} bytes is too large: the limit of {what} is {limit} bytes");
            }
            buffer.try_reserve_exact(rest as usize).with_context(|| name.clone())?;
        }
        self.read_some(buffer, limit.saturating_add(1).saturating_sub(buffer.len()))?;
        ensure!(buffer.len() <= limit, "{name}: too large: the limit of {what} is {limit} bytes");
        Ok(())
    }

    /// The whole input, under the limit of [`read_rest`](Self::read_rest).
    pub fn read_all(&self, limit: usize, what: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_rest(&mut bytes, limit, what)?;
        Ok(bytes)
    }
}
