//! Writes generated data as a record file, for the benchmarks that are not in Rust.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, value_parser};
use pglzx_datagen::relations::{PAGE_SIZES, PageKind};
use pglzx_datagen::shapes::{SHAPES, Shape};
use pglzx_datagen::updates::{SCATTERED, WORKLOADS, Workload};
use pglzx_datagen::{Kind, document, rng};
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

/// Writes generated data to standard output, the same on every run.
///
/// The output is a record file: each record is a little-endian u32 length, then that many bytes.
#[derive(Parser)]
#[command(
    name = "datagen",
    after_help = "From a checkout:\n  \
    cargo run --quiet --release -p pglzx-datagen -- documents --megabytes 40 >documents.rec"
)]
enum Command {
    /// Data of one kind, cut into records of one size
    Values {
        #[arg(value_parser = one_of(Kind::ALL.into(), |kind| kind.name()))]
        kind: Kind,
        /// The bytes in each record
        #[arg(long, default_value_t = 8192, value_parser = value_parser!(u32).range(1..=1 << 30))]
        size: u32,
        /// The size of all records together; there is always one at least
        #[arg(long, default_value_t = 2)]
        megabytes: u16,
    },
    /// Values of one shape of ordinary data, such as an array or a log
    Shape {
        #[arg(value_parser = one_of(SHAPES.into(), |shape| shape.name))]
        shape: Shape,
        /// The bytes in each record
        #[arg(long, default_value_t = 8192, value_parser = value_parser!(u32).range(1..=1 << 30))]
        size: u32,
        /// The number of records
        #[arg(long, default_value_t = 32)]
        count: u32,
    },
    /// JSON documents of 3 to 50 KB. Each record is a whole one, in UTF-8, with no line break
    Documents {
        /// The size of all documents together
        #[arg(long, default_value_t = 2)]
        megabytes: u16,
    },
    /// Page images of random tables and indexes, without their holes, at each BLCKSZ in turn
    Images {
        /// The number of records
        #[arg(long, default_value_t = 256)]
        count: usize,
    },
    /// 512 UPDATEs of one kind, each as two records: the old row, then the new one
    Updates {
        #[arg(value_parser = one_of(WORKLOADS.iter().chain([&SCATTERED]).collect(), |w| w.name))]
        workload: &'static Workload,
    },
}

/// Parses the name of one of `all`.
fn one_of<T: Copy + Send + Sync + 'static>(
    all: Vec<T>,
    name: fn(&T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(name))
        .map(move |word| *all.iter().find(|one| name(one) == word).expect("clap has checked it"))
}

fn write(command: Command, mut out: impl Write) -> io::Result<()> {
    let mut put = |record: &[u8]| {
        out.write_all(&(record.len() as u32).to_le_bytes()).and_then(|()| out.write_all(record))
    };
    let rng = &mut rng(1);
    match command {
        Command::Values { kind, size, megabytes } => {
            let size = size as usize;
            let count = (usize::from(megabytes) * 1_000_000 / size).max(1);
            kind.generate(rng, count * size).chunks(size).try_for_each(put)?;
        }
        Command::Shape { shape, size, count } => {
            (0..count).try_for_each(|_| put(&shape.generate(rng, size as usize)))?;
        }
        Command::Documents { megabytes } => {
            let mut left = usize::from(megabytes) * 1_000_000;
            while left > 0 {
                let document = document(rng);
                put(&document)?;
                left = left.saturating_sub(document.len());
            }
        }
        Command::Images { count } => {
            for size in PAGE_SIZES.into_iter().cycle().take(count) {
                put(&PageKind::choose(rng).image(rng, size))?;
            }
        }
        Command::Updates { workload } => {
            // Enough that a branch predictor cannot learn them.
            for (old, new) in workload.updates(512) {
                put(&old).and_then(|()| put(&new))?;
            }
        }
    }
    out.flush()
}

fn main() -> ExitCode {
    if let Err(error) = write(Command::parse(), BufWriter::new(io::stdout().lock())) {
        eprintln!("datagen: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
