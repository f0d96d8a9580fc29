//! Files that appear whole or not at all.
//!
//! A file is written under a hidden name beside its own, then renamed. The hidden file is removed
//! after an error, and before a signal ends the process.

use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::Signals;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{mem, ptr, thread};
use tempfile::NamedTempFile;

/// The hidden files that exist now. `None` until signals are being watched.
static HIDDEN: Mutex<Option<Vec<PathBuf>>> = Mutex::new(None);

/// A file that is being written. Dropping it leaves nothing behind.
pub struct Staged {
    file: NamedTempFile,
    path: PathBuf,
    // Declared after `file`, so that the file stays listed until it is gone.
    _listing: Listing,
}

/// An entry of [`HIDDEN`].
struct Listing(PathBuf);

impl Staged {
    /// Starts the file that will be `path`, with `mode` less the umask.
    pub fn create(path: &Path, mode: u32) -> io::Result<Self> {
        let mut hidden = hidden();
        if hidden.is_none() {
            watch_signals()?;
        }
        let hidden = hidden.get_or_insert_default();
        let folder = path.parent().unwrap_or(Path::new("."));
        let file = tempfile::Builder::new()
            .prefix(".pglzx-")
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(folder)
            // The full error names the hidden file, which means nothing to the user.
            .map_err(|error| io::Error::from(error.kind()))
            .map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => io::Error::other("its folder does not exist"),
                _ => error,
            })?;
        hidden.push(file.path().to_owned());
        Ok(Self { _listing: Listing(file.path().to_owned()), file, path: path.to_owned() })
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.as_file_mut().write_all(bytes)
    }

    /// Waits for the disk. Some file systems report that they are full only here.
    pub fn sync(&self) -> io::Result<()> {
        self.file.as_file().sync_all()
    }

    /// Gives the file its name. Without `replace` it fails if that name has been taken meanwhile.
    pub fn publish(self, replace: bool) -> io::Result<()> {
        let Self { file, path, _listing } = self;
        let renamed = if replace { file.persist(path) } else { file.persist_noclobber(path) };
        renamed.map(drop).map_err(|failure| failure.error)
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        if let Some(hidden) = hidden().as_mut() {
            hidden.retain(|path| *path != self.0);
        }
    }
}

fn hidden() -> MutexGuard<'static, Option<Vec<PathBuf>>> {
    HIDDEN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn watch_signals() -> io::Result<()> {
    let watched = [SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ];
    let mut signals = Signals::new(watched.into_iter().filter(|&signal| !is_ignored(signal)))?;
    thread::Builder::new().spawn(move || {
        // Once SIGXFSZ is caught, a write past `ulimit -f` fails like one to a full disk.
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            // The lock is held to the end, so that no other file is started.
            let hidden = hidden();
            for path in hidden.iter().flatten() {
                let _ = fs::remove_file(path);
            }
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

/// Whether our parent, such as `nohup`, has asked that `signal` be ignored.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only fills it.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
