//! Output to a file, a device or standard output, with the habits of lz4 and zstd.

use crate::args::Destination;
use crate::input::Input;
use crate::staging::Staged;
use crate::terminal::Printable;
use anyhow::{Context, Result, bail, ensure};
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

const STDOUT: &str = "standard output";

/// A destination that has been checked, so that a command can fail before it does its work.
pub struct Output {
    name: String,
    sink: Sink,
    force: bool,
}

enum Sink {
    /// Standard output, a device or a FIFO, which is written in place.
    Stream(File),
    /// A regular file, which appears once it is whole.
    File(Staged),
}

impl Output {
    /// Opens the destination of what is made from `inputs`. Where the user names none, it is
    /// standard output if the last input is standard input, else `default` of that input's path.
    pub fn open(
        destination: &Destination,
        inputs: &[&Input],
        default: impl FnOnce(&Path) -> Result<PathBuf>,
    ) -> Result<Self> {
        let path = match &destination.output {
            _ if destination.stdout => None,
            Some(path) => (path.as_os_str() != "-").then(|| path.clone()),
            None => {
                inputs.last().and_then(|input| input.path.as_deref()).map(default).transpose()?
            }
        };
        let name = path.as_ref().map_or(STDOUT.into(), |path| path.display().to_string());
        let sink = Sink::open(path.as_deref(), inputs, destination.force);
        Ok(Self { sink: sink.with_context(|| name.clone())?, name, force: destination.force })
    }

    /// Fails if binary data would reach a terminal.
    pub fn allow_binary(&self) -> Result<()> {
        ensure!(
            self.force || !matches!(&self.sink, Sink::Stream(file) if file.is_terminal()),
            "will not write binary data to a terminal: use -o FILE, a pipe or --force"
        );
        Ok(())
    }

    /// Writes the whole result.
    pub fn write(self, bytes: &[u8]) -> Result<()> {
        if let Err(refusal) = self.allow_binary() {
            let harmless = |c: char| !c.is_control() || matches!(c, '\t' | '\n' | '\r');
            ensure!(str::from_utf8(bytes).is_ok_and(|text| text.chars().all(harmless)), refusal);
        }
        match self.sink {
            Sink::Stream(mut file) => file.write_all(bytes),
            Sink::File(mut file) => {
                file.write(bytes).and_then(|()| file.sync()).and_then(|()| file.publish(self.force))
            }
        }
        .context(self.name)
    }
}

impl Sink {
    fn open(path: Option<&Path>, inputs: &[&Input], force: bool) -> Result<Self> {
        let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let Some(path) = path else {
            refuse_input(&stdout.metadata()?, inputs)?;
            return Ok(Self::Stream(stdout));
        };
        let existing = match fs::metadata(path) {
            Ok(existing) => existing,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                ensure!(force || !path.is_symlink(), "is a broken link: use --force to replace it");
                return Ok(Self::File(stage(path, inputs, None)?));
            }
            Err(error) => bail!(error),
        };
        refuse_input(&existing, inputs)?;
        ensure!(!existing.is_dir(), "is a folder, not a file");
        if same_file(&existing, &stdout.metadata()?) {
            return Ok(Self::Stream(stdout));
        }
        let holds_data = existing.is_file() || existing.file_type().is_block_device();
        ensure!(force || !holds_data, "already exists: use --force to replace it");
        if existing.is_file() {
            // Replace the file that a link leads to, and keep the link.
            return Ok(Self::File(stage(&path.canonicalize()?, inputs, Some(&existing))?));
        }
        Ok(Self::Stream(File::options().write(true).open(path)?))
    }
}

/// Prints a report to standard output.
pub fn print(report: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = Printable(BufWriter::new(io::stdout().lock()));
    report(&mut out).and_then(|()| out.flush()).context(STDOUT)
}

fn refuse_input(output: &Metadata, inputs: &[&Input]) -> Result<()> {
    let is_input = inputs.iter().any(|input| same_file(output, &input.metadata));
    ensure!(!(is_input && output.is_file()), "is also the input: choose another output");
    Ok(())
}

fn same_file(a: &Metadata, b: &Metadata) -> bool {
    (a.dev(), a.ino()) == (b.dev(), b.ino())
}

/// Starts a file that is shown to nobody who could not read the inputs or the file it replaces.
fn stage(path: &Path, inputs: &[&Input], replaced: Option<&Metadata>) -> io::Result<Staged> {
    let files = inputs.iter().map(|input| &input.metadata).filter(|file| file.is_file());
    let mode = files.clone().chain(replaced).fold(0o666, |mode, file| mode & (file.mode() | 0o600));
    let staged = Staged::create(path, mode)?;
    let Some(group) = files.clone().chain(replaced).map(Metadata::gid).next() else {
        return Ok(staged);
    };
    let is_shared = files.map(Metadata::gid).all(|other| other == group);
    let created = staged.file().metadata()?;
    if is_shared && created.gid() == group {
        return Ok(staged);
    }

    // Someone of the wrong group may have opened that file already, so start a private one.
    let staged = Staged::create(path, 0o600)?;
    let mut mode = created.mode() & 0o777;
    if !is_shared || fchown(staged.file(), None, Some(group)).is_err() {
        // The input's group now counts among the others, who get no more than it had.
        mode &= 0o700 | (mode >> 3 & 0o007);
    }
    // This fails only where the file system keeps no permissions.
    let _ = staged.file().set_permissions(Permissions::from_mode(mode));
    Ok(staged)
}
