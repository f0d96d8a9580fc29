//! `pglzx inspect`.

use crate::args::Inspect;
use crate::input::Input;
use crate::output::print;
use crate::terminal::NEXT_LINE;
use crate::text::{count, percent};
use crate::value::{self, Damage, Place, Step, StepKind, Stored, Value};
use anyhow::{Context, Result, bail};
use std::io::{self, Write};

/// The most literals on a line, and the most bytes shown of a match.
const SHOWN: usize = 32;
/// The output that is kept to show matches from: no format reaches further back.
const HISTORY: usize = 1 << 16;

pub fn run(args: &Inspect) -> Result<()> {
    let input = Input::open(args.value.input.as_deref())?;
    let Stored { bytes, form, chunks } = value::load(&input, &args.value)?;
    let value = Value::new(&bytes, form).with_context(|| input.name.clone())?;

    let (mut literals, mut matches, mut matched) = (0, 0, 0);
    let fault = value.walk(|step| match step.kind {
        StepKind::Literals(bytes) => literals += bytes.len() as u64,
        StepKind::Match { len, .. } => (matches, matched) = (matches + 1, matched + len as u64),
    });
    let damage = Damage::of(fault, (literals + matched) as usize, &chunks);
    let printed = print(|out| {
        writeln!(out, "form      {}", value.title())?;
        let gap = if chunks.has_gap { " before the gap" } else { "" };
        writeln!(out, "stored    {}{gap}", count(bytes.len() as u64, "byte"))?;
        let raw_len = value.raw_len().map_or(literals + matched, |len| len as u64);
        if let Some(advice) = value.fetch_advice() {
            return writeln!(out, "raw       {}\n{advice}", count(raw_len, "byte"));
        }
        let share = percent(bytes.len() as u64, raw_len);
        let share =
            if chunks.has_gap { String::new() } else { format!(" (stored in {share:.1}%)") };
        writeln!(out, "raw       {}{share}", count(raw_len, "byte"))?;
        writeln!(out, "literals  {literals}")?;
        writeln!(out, "matches   {matches}, for {}", count(matched, "byte"))?;
        if !args.summary {
            list(&value, out)?;
        }
        match &damage {
            None => writeln!(out, "\n{}", value.caveat()),
            Some(Damage { place: Place::AtOrBefore(at), cause, .. }) => {
                point_at(*at, cause, &bytes, out)
            }
            Some(damage) => writeln!(out, "\n{}", damage.to_string().replace(NEXT_LINE, "\n")),
        }
    });
    match damage {
        Some(damage) => bail!("{}: {}: {damage}", input.name, value.title()),
        None => printed,
    }
}

fn list(value: &Value, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n{:>10} {:>10}  item     length  offset  bytes", "input", "output")?;
    let mut listing = Listing { out, recent: Vec::new(), run: None };
    let mut result = Ok(());
    value.walk(|step| {
        if result.is_ok() {
            result = listing.add(step);
        }
    });
    result.and_then(|()| listing.end_run())
}

/// Prints steps, with neighbouring literals on one line.
struct Listing<'a> {
    out: &'a mut dyn Write,
    /// The end of the output so far.
    recent: Vec<u8>,
    /// Literals not yet printed: where they start in the input and the output, and how many.
    run: Option<(usize, usize, usize)>,
}

impl Listing<'_> {
    fn add(&mut self, step: Step) -> io::Result<()> {
        match step.kind {
            StepKind::Literals(bytes) => {
                for (index, &byte) in bytes.iter().enumerate() {
                    self.push(byte);
                    let run = self.run.get_or_insert((step.at + index, step.raw_pos + index, 0));
                    run.2 += 1;
                    if run.2 == SHOWN {
                        self.end_run()?;
                    }
                }
                Ok(())
            }
            StepKind::Match { offset, len } => {
                self.end_run()?;
                let mut shown = Vec::new();
                for index in 0..len {
                    let byte = self.recent[self.recent.len() - offset];
                    self.push(byte);
                    shown.extend((index < SHOWN).then_some(byte));
                }
                let Step { at, raw_pos, .. } = step;
                let (shown, more) = (shown.escape_ascii(), if len > SHOWN { "..." } else { "" });
                writeln!(
                    self.out,
                    "{at:>10} {raw_pos:>10}  match   {len:>7} {offset:>7}  \"{shown}\"{more}"
                )
            }
        }
    }

    fn push(&mut self, byte: u8) {
        if self.recent.len() == 2 * HISTORY {
            self.recent.drain(..HISTORY);
        }
        self.recent.push(byte);
    }

    fn end_run(&mut self) -> io::Result<()> {
        let Some((at, raw_pos, len)) = self.run.take() else { return Ok(()) };
        let shown = self.recent[self.recent.len() - len..].escape_ascii();
        writeln!(self.out, "{at:>10} {raw_pos:>10}  literal {len:>7} {:>7}  \"{shown}\"", "")
    }
}

/// Shows the input around a byte that no stream can have.
fn point_at(at: usize, cause: &str, bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
    let start = at.saturating_sub(8);
    write!(out, "\n{start:>10} ")?;
    for byte in bytes.iter().skip(start).take(16) {
        write!(out, " {byte:02x}")?;
    }
    let indent = 12 + 3 * (at - start);
    writeln!(out, "\n{:indent$}^^ {cause}", "")
}
