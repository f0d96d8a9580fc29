//! The command line. Its comments are the help text and the manual page.

use crate::wal::method::Method;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueHint};
use pglzx::Level;
use pglzx_cli::wal::Lsn;
use std::num::NonZero;
use std::path::PathBuf;

/// PostgreSQL's pglz format at SIMD speed: compress and rescue values, and measure your own WAL
#[derive(Parser)]
#[command(name = "pglzx", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compress a file into a PostgreSQL datum
    ///
    /// Without -o, FILE is written to FILE.pglz and standard input to standard output. Input that
    /// does not compress is stored as it is, as the server would store it.
    Compress(Compress),
    /// Decode a datum, an external value's chunks or a bare stream
    ///
    /// The input is binary, or the hex that psql prints. Without -o, FILE.pglz is written to FILE
    /// and standard input to standard output.
    Decompress(Decompress),
    /// List a value's literals and matches, and say what is known of any damage
    ///
    /// It takes the same input as decompress, and exits with 1 if the value is damaged.
    Inspect(Inspect),
    /// Measure each level beside PostgreSQL's pglz, lz4 and zstd, on the 8 KB blocks of your files
    ///
    /// Every block's round trip is verified. A table's or an index's file is measured with the
    /// columnar codec too. On a TOAST table's file this measures pages, not values. Without a file
    /// it runs on generated pages and documents.
    Bench(Bench),
    /// Report what each level, columnar images, lz4 and zstd would make of your WAL
    ///
    /// It reads the WAL of PostgreSQL 13 to 18, and changes nothing there. Broken WAL is named by
    /// file and LSN; the rest is still reported, and the exit status is 1.
    Wal(Wal),
    /// Write a row as its difference from an older one, or apply such a delta
    #[command(subcommand)]
    Delta(Delta),
    /// Print a completion script for a shell
    Completions {
        /// The shell that will read the script
        shell: clap_complete::Shell,
    },
    /// Print the manual page, as roff
    Man,
}

#[derive(Args)]
pub struct Compress {
    /// The file to compress; - or none for standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub input: Option<PathBuf>,
    /// How hard to search; stock gives PostgreSQL's very bytes
    #[arg(short, long, default_value_t, value_parser = level(), ignore_case = true)]
    pub level: Level,
    /// Write a bare stream, which does not hold its raw size
    #[arg(long)]
    pub raw: bool,
    #[command(flatten)]
    pub output: Destination,
}

#[derive(Args)]
pub struct Decompress {
    #[command(flatten)]
    pub value: Value,
    /// Write what decodes of a damaged value, say how far that can be trusted, and exit with 1
    #[arg(long)]
    pub salvage: bool,
    #[command(flatten)]
    pub output: Destination,
}

#[derive(Args)]
pub struct Inspect {
    #[command(flatten)]
    pub value: Value,
    /// Leave out the list of literals and matches
    #[arg(short, long)]
    pub summary: bool,
}

#[derive(Args)]
pub struct Bench {
    /// A table's or an index's file, a WAL segment, or any other; - for standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub files: Vec<PathBuf>,
    /// Measure these rows only; the ratios need pglz, which is PostgreSQL's own code
    #[arg(short, long, value_delimiter = ',', value_parser = method(Method::codecs()), ignore_case = true)]
    pub level: Vec<Method>,
}

#[derive(Args)]
pub struct Wal {
    /// Segments, tars, a data directory, or a backup tool's folder; - for standard input
    #[arg(value_name = "PATH", required = true, value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
    /// Write each restored page to this folder, named as pg_waldump --save-fullpage names it
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub extract: Option<PathBuf>,
    /// Extract into a folder that is not empty
    #[arg(short, long, requires = "extract")]
    pub force: bool,
    /// Leave out the records that start before this position
    #[arg(short, long, value_name = "LSN")]
    pub start: Option<Lsn>,
    /// Leave out the records that end after this position
    #[arg(short, long, value_name = "LSN")]
    pub end: Option<Lsn>,
    /// Measure these methods only; off alone just checks and counts
    #[arg(short, long, value_delimiter = ',', value_parser = method(Method::all()), ignore_case = true)]
    pub method: Vec<Method>,
    /// List this many of the heaviest relations
    #[arg(long, value_name = "N", default_value_t = 5)]
    pub top: usize,
    /// Compress on this many threads [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
}

#[derive(Subcommand)]
pub enum Delta {
    /// Write the delta that turns BASE into TARGET
    ///
    /// Each holds at most 65535 bytes. The delta has a checksum of both, so that applying it to
    /// the wrong base is an error.
    Encode {
        /// The old row; - for standard input
        #[arg(value_hint = ValueHint::FilePath)]
        base: PathBuf,
        /// The new row; - for standard input
        #[arg(value_hint = ValueHint::FilePath)]
        target: PathBuf,
        /// Leave out the checksums: a wrong base or a damaged delta can then go unnoticed
        #[arg(long)]
        unchecked: bool,
        #[command(flatten)]
        output: Destination,
    },
    /// Write the target that DELTA makes of BASE
    Apply {
        /// The old row; - for standard input
        #[arg(value_hint = ValueHint::FilePath)]
        base: PathBuf,
        /// The delta; - for standard input
        #[arg(value_hint = ValueHint::FilePath)]
        delta: PathBuf,
        #[command(flatten)]
        output: Destination,
    },
}

/// A stored value, and what the user says of its form.
#[derive(Args)]
pub struct Value {
    /// The file that holds the value; - or none for standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub input: Option<PathBuf>,
    /// The input is a whole datum, as in pageinspect's t_attrs
    #[arg(long, group = "form")]
    pub datum: bool,
    /// The input is the joined chunks of a compressed external value
    #[arg(long, group = "form")]
    pub chunks: bool,
    /// The input is the chunks of an external value that is not compressed
    #[arg(long, groups = ["form", "headless"])]
    pub plain: bool,
    /// The input is a bare pglz stream
    #[arg(long, groups = ["form", "headless"])]
    pub raw: bool,
    /// The raw size of a bare stream or of uncompressed chunks, in bytes
    #[arg(long, value_name = "N", requires = "headless", conflicts_with_all = ["datum", "chunks"])]
    pub size: Option<usize>,
    /// The input is hex
    #[arg(long, group = "encoding")]
    pub hex: bool,
    /// The input is binary, even if it looks like hex
    #[arg(long, group = "encoding")]
    pub binary: bool,
}

/// Where a command's result goes.
#[derive(Args)]
pub struct Destination {
    /// Write to this file; - for standard output
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    /// Write to standard output
    #[arg(short = 'c', long, conflicts_with = "output")]
    pub stdout: bool,
    /// Replace an existing file, or write binary data to a terminal
    #[arg(short, long)]
    pub force: bool,
}

fn level() -> impl TypedValueParser<Value = Level> {
    PossibleValuesParser::new(Level::ALL.iter().map(|level| level.name()))
        .try_map(|name| name.parse::<Level>())
}

fn method(offered: impl Iterator<Item = Method>) -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(offered.map(Method::name)).try_map(|name| {
        Method::all()
            .find(|method| method.name().eq_ignore_ascii_case(&name))
            .ok_or("unknown method")
    })
}
