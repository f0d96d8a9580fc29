//! `pglzx bench`: reads the inputs, and prints a table for each.

mod tally;

use crate::args::Bench;
use crate::input::Input;
use crate::output::print;
use crate::text::{count, percent, size};
use crate::wal::method::Method;
use anyhow::{Context, Result};
use pglzx::Backend;
use pglzx_cli::wal::BLOCK_SIZE;
use pglzx_datagen::Kind;
use std::io::{self, Write};
use tally::Tally;

/// How much of a file is in memory at once. It is far more than a branch predictor can learn.
const BATCH: usize = 512 * BLOCK_SIZE;
/// What is measured when no file is named.
const SAMPLES: [(&str, Kind); 3] = [
    ("generated heap pages", Kind::Heap),
    ("generated index pages", Kind::Btree),
    ("generated JSON documents", Kind::Json),
];
const PAGES_NOT_VALUES: &str = "\
This measures pages, not values: a TOAST table's pages hold pieces of values that are mostly
compressed already.";

pub fn run(args: &Bench) -> Result<()> {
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
            let mut data = kind.generate(&mut pglzx_datagen::rng(1), 256 * BLOCK_SIZE);
            measure(name, &args.level, |batch| {
                batch.append(&mut data);
                Ok(())
            })?;
        }
    }
    let mut saw_pages = false;
    for path in &args.files {
        let input = Input::open(Some(path))?;
        saw_pages |= measure(&input.name, &args.level, |batch| input.read_some(batch, BATCH))?;
    }
    if saw_pages {
        print(|out| writeln!(out, "\n{PAGES_NOT_VALUES}"))?;
    }
    Ok(())
}

/// Measures and prints one input, and says whether it starts with pages of a relation. `fill`
/// appends its next batch, or nothing at its end.
fn measure(
    name: &str,
    named: &[Method],
    mut fill: impl FnMut(&mut Vec<u8>) -> Result<()>,
) -> Result<bool> {
    let mut batch = Vec::new();
    fill(&mut batch)?;
    let has_pages = batch.chunks(BLOCK_SIZE).any(is_page);
    let is_wanted = |method: &Method| match named {
        [] => has_pages || !matches!(method, Method::Columnar(_)),
        _ => named.contains(method),
    };
    let mut tallies: Vec<Tally> = Method::codecs().filter(is_wanted).map(Tally::new).collect();
    let mut total = 0;
    while !batch.is_empty() {
        total += batch.len() as u64;
        for tally in &mut tallies {
            tally.add(&batch).with_context(|| format!("{name}: {}", tally.method.name()))?;
        }
        batch.clear();
        fill(&mut batch)?;
    }
    print(|out| {
        if total == 0 {
            return writeln!(out, "\n{name}: empty, nothing to measure");
        }
        let blocks = count(total.div_ceil(BLOCK_SIZE as u64), "block");
        writeln!(out, "\n{name}: {}, {blocks}, all verified", size(total))?;
        table(&tallies, out)
    })?;
    Ok(has_pages)
}

/// Whether a block's header states PostgreSQL's page size and layout version.
fn is_page(block: &[u8]) -> bool {
    block.len() == BLOCK_SIZE && block[18..20] == (BLOCK_SIZE as u16 | 4).to_le_bytes()
}

fn table(tallies: &[Tally], out: &mut dyn Write) -> io::Result<()> {
    let pglz = tallies.iter().find(|tally| tally.method == Method::Pglz);
    let width = tallies.iter().map(|tally| tally.method.name().len()).fold(8, usize::max);
    let ratios = if pglz.is_some() { "  beside pglz: size compress decode" } else { "" };
    writeln!(out, "  {:width$}      size  of raw refused   compress     decode{ratios}", "level")?;
    for tally in tallies {
        let (name, share) = (tally.method.name(), percent(tally.stored, tally.raw));
        let [compress, decode] =
            tally.speeds().map(|speed| speed.map_or("-".into(), |mb| format!("{mb:.0} MB/s")));
        write!(out, "  {name:width$} {:>9} {share:>6.1}% ", size(tally.stored))?;
        write!(out, "{:>7} {compress:>10} {decode:>10}", tally.refused)?;
        match pglz {
            Some(_) if tally.method == Method::Pglz => write!(out, "  PostgreSQL's own code")?,
            Some(pglz) => {
                let [compress, decode] = [0, 1].map(|which| {
                    let speeds = tally.speeds()[which].zip(pglz.speeds()[which]);
                    speeds.map_or("-".into(), |(ours, theirs)| format!("{:.1}x", ours / theirs))
                });
                let size = tally.stored as f64 / pglz.stored as f64;
                write!(out, " {size:>17.2}x {compress:>8} {decode:>6}")?;
            }
            None => {}
        }
        let is_columnar = matches!(tally.method, Method::Columnar(_));
        writeln!(out, "{}", if is_columnar { "  stock cannot read it" } else { "" })?;
    }
    Ok(())
}
