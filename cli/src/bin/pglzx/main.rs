//! The `pglzx` command.

mod args;
mod bench;
mod codec;
mod compress;
mod decompress;
mod delta;
mod input;
mod inspect;
mod manual;
mod output;
mod postgres;
mod staging;
mod terminal;
mod text;
mod value;
mod wal;

use args::{Cli, Command};
use clap::Parser;
use std::process::ExitCode;
use std::{env, io};
use terminal::{printable, warn};

fn main() -> ExitCode {
    let result = match parse().command {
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

/// Reads the command line. A complaint quotes an argument, which may be a file's name, so it is
/// made from printable copies.
fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        let shown = env::args_os().map(|argument| printable(&argument.to_string_lossy()));
        Cli::try_parse_from(shown).err().unwrap_or(error).exit()
    })
}

/// Whether the reader of our output has left, as `head` does once it has enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
