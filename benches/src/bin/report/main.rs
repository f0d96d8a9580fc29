//! Measures what `docs/performance.md` reports, and prints it or writes it into that page.

mod cliffs;
mod columnar;
mod page;
mod peers;
mod plot;
mod techniques;

use clap::{Parser, ValueEnum};
use pglzx_benches::data;
use std::cell::LazyCell;
use std::path::PathBuf;
use std::process::ExitCode;

/// Measures what docs/performance.md reports.
///
/// The exit status is 1 if `cliffs` or `scaling` finds one, and 2 after an error.
#[derive(Parser)]
#[command(bin_name = "benches/report", args_override_self = true)]
struct Options {
    /// Measure its *.rec files, or the page images of `pglzx wal --extract`, not generated data
    #[arg(long, value_name = "FOLDER")]
    data: Option<PathBuf>,
    /// Put the results into docs/performance.md and docs/performance.svg
    #[arg(long)]
    write: bool,
    /// All by default: `files` with --data, and `built-in` without
    #[arg(value_name = "SECTION")]
    sections: Vec<Section>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    /// Every level and peer on the files of --data
    Files,
    /// The same on generated pages, prose, JSON, random bytes, runs and periods
    BuiltIn,
    /// Columnar images beside LZ4 and zstd, on the sets of pages
    Columnar,
    /// Speed by the size of a record
    Sizes,
    /// `fast` and `balanced` with one technique switched off
    Techniques,
    /// Each backend beside the one in use
    Backends,
    /// Input on which pglzx might be slower than PostgreSQL
    Cliffs,
    /// Whether time per byte grows with the input
    Scaling,
}

/// Returns the cliffs that were found.
fn run(options: Options) -> Result<Vec<String>, String> {
    use Section::*;
    let (sets, headline, caption) = match &options.data {
        Some(folder) => (data::read_folder(folder)?, Files, "captured records"),
        None if options.sections.contains(&Files) => return Err("`files` needs --data".into()),
        None => (data::built_in(), BuiltIn, "generated data"),
    };
    let mut all = vec![headline, Columnar, Sizes, Techniques, Backends, Cliffs, Scaling];
    all.retain(|&section| section != Columnar || sets.iter().any(data::Set::is_pages));
    let sections = if options.sections.is_empty() { &all } else { &options.sections };
    // The plot and the section `columnar` show one measurement.
    let pages = LazyCell::new(|| columnar::measure(&sets));

    let mut found = Vec::new();
    for &section in sections {
        let name = section.to_possible_value().expect("no section is skipped");
        let name = name.get_name();
        // The page has no place for a second set of data, or for a check that passed.
        let (text, marker) = match section {
            _ if section == headline => {
                let results = peers::measure(&sets);
                if options.write {
                    let mut rows = vec![(caption, results.means()?)];
                    rows.extend(
                        pages
                            .iter()
                            .map(|pages| ("the page images alone", pages.means_of(|_| true))),
                    );
                    page::write_plot(&plot::draw(&rows))?;
                }
                (results.tables(caption), Some("peers"))
            }
            Files | BuiltIn => (peers::measure(&data::built_in()).tables("generated data"), None),
            Columnar => {
                (columnar::tables(pages.as_ref().ok_or("no data set is of pages")?), Some(name))
            }
            Sizes => (peers::measure(&data::SIZES.map(data::sized)).speeds(), Some(name)),
            Techniques => (techniques::techniques(&sets)?, Some(name)),
            Backends => (techniques::backends(&sets)?, Some(name)),
            Cliffs => (cliffs::against_postgresql(&mut found), Some(name)),
            Scaling => (cliffs::scaling(&mut found), None),
        };
        println!("## {name}\n\n{text}");
        if let Some(marker) = marker.filter(|_| options.write) {
            page::write_section(marker, &text)?;
        }
    }
    Ok(found)
}

fn main() -> ExitCode {
    match run(Options::parse()) {
        Ok(cliffs) => {
            cliffs.iter().for_each(|cliff| eprintln!("cliff: {cliff}"));
            ExitCode::from(u8::from(!cliffs.is_empty()))
        }
        Err(error) => {
            eprintln!("report: {error}");
            ExitCode::from(2)
        }
    }
}
