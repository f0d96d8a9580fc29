//! Measures what `docs/performance.md` reports, and prints it or writes it into that page.

mod cliffs;
mod page;
mod peers;
mod plot;
mod techniques;

use pglzx_benches::data::{self, Set};
use std::path::PathBuf;
use std::process::ExitCode;

const USAGE: &str = "\
usage: benches/report [--data FOLDER] [--write] [SECTION...]

  --data FOLDER  measure its *.rec files, or the page images of `pglzx wal --extract`
  --write        put the results into docs/performance.md and docs/performance.svg
  SECTION        files (needs --data), built-in, sizes, techniques, backends, cliffs, scaling;
                 all by default

The exit status is 1 if `cliffs` or `scaling` finds one, and 2 after an error.";

const SECTIONS: [&str; 7] =
    ["files", "built-in", "sizes", "techniques", "backends", "cliffs", "scaling"];

#[derive(Default)]
struct Options {
    data: Option<PathBuf>,
    write: bool,
    sections: Vec<&'static str>,
}

fn parse_options() -> Result<Option<Options>, String> {
    let mut options = Options::default();
    let mut args = std::env::args_os().skip(1);
    while let Some(arg) = args.next() {
        match &*arg.to_string_lossy() {
            "-h" | "--help" => return Ok(None),
            "--write" => options.write = true,
            "--data" => options.data = Some(args.next().ok_or("--data needs a folder")?.into()),
            word => match SECTIONS.iter().find(|&&section| section == word) {
                Some(section) => options.sections.push(section),
                None => return Err(format!("unknown argument {word}\n{USAGE}")),
            },
        }
    }
    if options.sections.is_empty() {
        options
            .sections
            .extend(SECTIONS.iter().filter(|&&s| s != "files" || options.data.is_some()));
    } else if options.sections.contains(&"files") && options.data.is_none() {
        return Err("the section `files` needs --data".into());
    }
    Ok(Some(options))
}

/// Returns the cliffs that were found.
fn run(options: &Options) -> Result<Vec<String>, String> {
    let files = options.data.as_deref().map(data::read_folder).transpose()?;
    let built_in = data::built_in();
    let (chosen, plotted, caption): (&[Set], _, _) = match &files {
        Some(files) => (files, "files", "captured records"),
        None => (&built_in, "built-in", "generated data"),
    };
    let mut found = Vec::new();
    for &section in &options.sections {
        let text = match section {
            "files" | "built-in" => {
                let results = peers::measure(if section == "files" { chosen } else { &built_in });
                if options.write && section == plotted {
                    page::write_plot(&plot::draw(&results.means()?, caption))?;
                }
                results.tables()
            }
            "sizes" => peers::measure(&data::SIZES.map(data::sized)).rows_only(),
            "techniques" => techniques::techniques(chosen, caption)?,
            "backends" => techniques::backends(chosen, caption)?,
            "cliffs" => cliffs::against_postgresql(&mut found),
            _ => cliffs::scaling(&mut found),
        };
        println!("## {section}\n\n{text}");
        if options.write {
            page::write_section(section, &text)?;
        }
    }
    Ok(found)
}

fn main() -> ExitCode {
    let outcome = parse_options().and_then(|options| match options {
        Some(options) => run(&options),
        None => {
            println!("{USAGE}");
            Ok(Vec::new())
        }
    });
    match outcome {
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
