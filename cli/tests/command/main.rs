//! The `pglzx` binary, run as a user runs it.

mod advice;
mod bench;
mod files;
mod other;
mod salvage;
#[path = "../support/mod.rs"]
mod support;
mod values;
mod wal;
mod wal_archives;
mod wal_damage;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

/// A folder to run in, with the command on the `PATH`.
struct Sandbox(tempfile::TempDir);

impl Sandbox {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The names in a folder, hidden ones too.
    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, script: &str) -> Command {
        let binary = PathBuf::from(env!("CARGO_BIN_EXE_pglzx"));
        let path =
            format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(&self.0).env("PATH", path).stdin(Stdio::null());
        command
    }

    fn run(&self, script: &str) -> Output {
        self.command(script).output().unwrap()
    }

    /// Runs a script that must succeed without a message, and returns its output.
    #[track_caller]
    fn ok(&self, script: &str) -> Vec<u8> {
        let output = self.run(script);
        let messages = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && messages.is_empty(), "{script}: {messages}");
        output.stdout
    }

    #[track_caller]
    fn text(&self, script: &str) -> String {
        String::from_utf8(self.ok(script)).unwrap()
    }

    /// Runs a script that must exit with 1 and say each of `phrases`, and returns its output.
    #[track_caller]
    fn fails(&self, script: &str, phrases: &[&str]) -> Vec<u8> {
        let output = self.run(script);
        let messages = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{script}: {messages}");
        assert!(phrases.iter().all(|phrase| messages.contains(phrase)), "{script}: {messages}");
        output.stdout
    }
}

/// Text that compresses to about a quarter.
fn prose(lines: usize) -> Vec<u8> {
    (0..lines).flat_map(|n| format!("line {} of a stored value\n", n * n).into_bytes()).collect()
}

fn noise(len: usize) -> Vec<u8> {
    use rand::{Rng, SeedableRng, rngs::SmallRng};
    SmallRng::seed_from_u64(len as u64).random_iter().take(len).collect()
}
