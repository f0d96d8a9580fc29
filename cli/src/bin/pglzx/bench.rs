//! `pglzx bench`.

use crate::args::Bench;
use crate::input::Input;
use crate::output::print;
use crate::text::{count, percent, size};
use crate::wal::method::Method;
use anyhow::{Context, Result, ensure};
use pglzx::{Backend, Compressor, Level, columnar};
use pglzx_cli::clock::cpu_time;
use pglzx_datagen::Kind;
use std::mem::MaybeUninit;
use std::slice::from_raw_parts;
use std::time::Duration;

const BLOCK: usize = 8192;
/// How much of a file is in memory at once. It is far more than a branch predictor can learn.
const BATCH: usize = 512 * BLOCK;
/// The first batch is repeated for this long, so that a small file gets a steady figure.
const STEADY: Duration = Duration::from_millis(100);
/// What is measured when no file is named.
const SAMPLES: [(&str, Kind); 3] = [
    ("generated heap pages", Kind::Heap),
    ("generated index pages", Kind::Btree),
    ("generated JSON documents", Kind::Json),
];

/// One level's totals over one input.
struct Tally {
    level: Level,
    is_columnar: bool,
    raw: u64,
    stored: u64,
    refused: u64,
    /// The raw bytes of the blocks that were compressed, and so had to be decoded.
    decoded: u64,
    compress: Duration,
    decode: Duration,
}

pub fn run(args: &Bench) -> Result<()> {
    let levels = if args.level.is_empty() { Level::ALL } else { &args.level };
    // A mistyped name should not wait for the files before it.
    for path in args.files.iter().filter(|path| path.as_os_str() != "-") {
        path.metadata().with_context(|| path.display().to_string())?;
    }
    print(|out| writeln!(out, "backend {}, 8 KB blocks, one thread", Backend::detect()))?;
    if cfg!(debug_assertions) {
        crate::warn("this is a debug build: use --release for real speeds");
    }

    if args.files.is_empty() {
        for (name, kind) in SAMPLES {
            let mut data = kind.generate(&mut pglzx_datagen::rng(1), 256 * BLOCK);
            measure(name, levels, |batch| {
                batch.append(&mut data);
                Ok(())
            })?;
        }
    }
    for path in &args.files {
        let input = Input::open(Some(path))?;
        measure(&input.name, levels, |batch| input.read_some(batch, BATCH))?;
    }
    Ok(())
}

/// Measures and prints one input. `fill` appends its next batch, or nothing at its end.
fn measure(
    name: &str,
    levels: &[Level],
    mut fill: impl FnMut(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let mut tallies: Vec<Tally> = levels.iter().map(|&level| Tally::new(level, false)).collect();
    let (mut batch, mut total) = (Vec::new(), 0);
    loop {
        batch.clear();
        fill(&mut batch)?;
        if batch.is_empty() {
            break;
        }
        if total == 0 && batch.chunks(BLOCK).any(is_page) {
            let levels =
                levels.iter().filter(|level| matches!(level, Level::Fast | Level::Balanced));
            tallies.extend(levels.map(|&level| Tally::new(level, true)));
        }
        total += batch.len() as u64;
        for tally in &mut tallies {
            tally.add(&batch).with_context(|| format!("{name}: level {}", tally.name()))?;
        }
    }
    print(|out| {
        if total == 0 {
            return writeln!(out, "\n{name}: empty, nothing to measure");
        }
        let blocks = count(total.div_ceil(BLOCK as u64), "block");
        writeln!(out, "\n{name}: {}, {blocks}, all verified", size(total))?;
        let width = tallies.iter().map(|tally| tally.name().len()).fold(8, usize::max);
        writeln!(
            out,
            "  {:width$}      size  of raw  refused       compress         decode",
            "level"
        )?;
        tallies.iter().try_for_each(|tally| {
            writeln!(
                out,
                "  {:width$} {:>9} {:>6.1}% {:>8} {:>14} {:>14}{}",
                tally.name(),
                size(tally.stored),
                percent(tally.stored, tally.raw),
                tally.refused,
                speed(tally.raw, tally.compress),
                speed(tally.decoded, tally.decode),
                if tally.is_columnar { "  stock cannot read it" } else { "" },
            )
        })
    })
}

/// Whether a block's header states PostgreSQL's page size and layout version.
fn is_page(block: &[u8]) -> bool {
    block.len() == BLOCK && block[18..20] == (BLOCK as u16 | 4).to_le_bytes()
}

impl Tally {
    fn new(level: Level, is_columnar: bool) -> Self {
        let (compress, decode) = (Duration::ZERO, Duration::ZERO);
        Self { level, is_columnar, raw: 0, stored: 0, refused: 0, decoded: 0, compress, decode }
    }

    fn name(&self) -> &'static str {
        if self.is_columnar { Method::Columnar(self.level).name() } else { self.level.name() }
    }

    /// Writes a block's stream to `slot` and returns its length, or `None` if it is refused.
    fn pack(
        &self,
        block: &[u8],
        slot: &mut [MaybeUninit<u8>],
        workspace: &mut [MaybeUninit<u8>],
    ) -> Result<Option<usize>> {
        if self.is_columnar {
            let shorter = &mut slot[..block.len() - 1];
            return match columnar::Encoder::new(self.level).encode_into_uninit(block, shorter) {
                Err(columnar::Error::OutputTooSmall) => Ok(None),
                image => Ok(Some(image?.len())),
            };
        }
        match Compressor::new(self.level).compress_with_workspace(block, slot, workspace) {
            Err(error) if error.is_refusal() => Ok(None),
            stream => Ok(Some(stream?.len())),
        }
    }

    fn unpack(&self, stream: &[u8], block: &mut [u8]) -> Result<usize> {
        match self.is_columnar {
            true => Ok(columnar::decode_into(stream, block)?),
            false => Ok(pglzx::decompress_into(stream, block)?),
        }
    }

    /// Compresses, decodes and compares every block of `batch`.
    fn add(&mut self, batch: &[u8]) -> Result<()> {
        let least = if self.raw == 0 { STEADY } else { Duration::ZERO };
        let mut workspace =
            Box::new_uninit_slice(Compressor::new(self.level).workspace_size(BLOCK));
        // Both buffers are written once here, to keep page faults out of the timings.
        let mut slots = vec![MaybeUninit::new(1); batch.len().next_multiple_of(BLOCK)];
        let mut decoded = vec![1; batch.len()];

        let mut lengths = Vec::new();
        self.compress += best_time(least, || {
            lengths.clear();
            for (block, slot) in batch.chunks(BLOCK).zip(slots.chunks_mut(BLOCK)) {
                lengths.push(self.pack(block, slot, &mut workspace));
            }
        });
        let lengths: Vec<Option<usize>> = lengths.into_iter().collect::<Result<_>>()?;
        let streams: Vec<Option<&[u8]>> = (lengths.iter().zip(slots.chunks(BLOCK)))
            // SAFETY: the compressor has just written a stream of `len` bytes to this slot.
            .map(|(len, slot)| len.map(|len| unsafe { from_raw_parts(slot.as_ptr().cast(), len) }))
            .collect();

        let mut failure = None;
        self.decode += best_time(least, || {
            for (stream, block) in streams.iter().zip(decoded.chunks_mut(BLOCK)) {
                if let Some(stream) = stream {
                    failure = failure.take().or(self.unpack(stream, block).err());
                }
            }
        });

        for ((stream, block), back) in
            streams.iter().zip(batch.chunks(BLOCK)).zip(decoded.chunks(BLOCK))
        {
            match stream {
                Some(stream) => {
                    ensure!(block == back, "the block at byte {} came back changed", self.raw);
                    self.stored += stream.len() as u64;
                    self.decoded += block.len() as u64;
                }
                None => {
                    self.stored += block.len() as u64;
                    self.refused += 1;
                }
            }
            self.raw += block.len() as u64;
        }
        failure.map_or(Ok(()), Err)
    }
}

/// The shortest of as many runs of `work` as fill `least`, and of one at least.
fn best_time(least: Duration, mut work: impl FnMut()) -> Duration {
    let (mut best, mut spent) = (Duration::MAX, Duration::ZERO);
    for _ in 0..1000 {
        let time = cpu_time(&mut work);
        (best, spent) = (best.min(time), spent + time);
        if spent >= least {
            break;
        }
    }
    best
}

fn speed(bytes: u64, time: Duration) -> String {
    if bytes == 0 || time.is_zero() {
        return "-".into();
    }
    format!("{:.0} MB/s", bytes as f64 / 1e6 / time.as_secs_f64())
}
