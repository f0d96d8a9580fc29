//! `pglzx completions` and `pglzx man`, both made from the command line's definition.

use crate::args::Cli;
use crate::output::print;
use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use std::io::{self, Write};

const EXIT_STATUS: &str = "\
.SH \"EXIT STATUS\"
.TP
0
Success, or the reader of the output left early and no damage was found.
.TP
1
An error, a damaged value or broken WAL. A message names the file and the cause.
.TP
2
A mistake on the command line.
";

pub fn completions(shell: Shell) -> Result<()> {
    // The generator panics if a write fails, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "pglzx", &mut script);
    print(|out| out.write_all(&script))
}

/// Prints one page that covers every subcommand.
pub fn page() -> Result<()> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    print(|out| {
        let man = Man::new(command.clone());
        man.render_title(out)?;
        man.render_name_section(out)?;
        out.write_all(b".SH SYNOPSIS\n\\fBpglzx\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n")?;
        man.render_options_section(out)?;
        command.get_subcommands().try_for_each(|command| section(command, out))?;
        out.write_all(EXIT_STATUS.as_bytes())?;
        write!(out, ".SH COPYRIGHT\n{}", include_str!("../../../NOTICE"))
    })
}

fn section(command: &Command, out: &mut dyn Write) -> io::Result<()> {
    let (man, mut roff) = (Man::new(command.clone()), Vec::new());
    man.render_synopsis_section(&mut roff)?;
    man.render_description_section(&mut roff)?;
    if !command.has_subcommands() {
        man.render_options_section(&mut roff)?;
    }
    writeln!(out, ".SH \"{}\"", command.get_bin_name().unwrap_or_default().to_uppercase())?;
    // What would be the sections of a page of its own become paragraphs.
    for line in String::from_utf8_lossy(&roff).lines() {
        writeln!(out, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
    }
    command.get_subcommands().try_for_each(|command| section(command, out))
}
