//! The `pglzx` command.

mod args;
mod bench;
mod compress;
mod decompress;
mod delta;
mod input;
mod inspect;
mod manual;
mod output;
mod staging;
mod text;
mod value;
mod wal;

use args::{Cli, Command};
use clap::Parser;
use std::io::{self, Write};
use std::process::ExitCode;

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Compress(args) => compress::run(&args),
        Command::Decompress(args) => decompress::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Wal(args) => wal::run(&args),
        Command::Delta(args) => delta::run(&args),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man => manual::page(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            warn(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// Whether the reader of our output has left, as `head` does once it has enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if that is closed.
fn warn(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "pglzx: {message}");
}
