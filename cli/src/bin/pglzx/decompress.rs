//! `pglzx decompress`.

use crate::args::Decompress;
use crate::compress::EXTENSION;
use crate::input::Input;
use crate::output::Output;
use crate::terminal::{NEXT_LINE, warn};
use crate::text::count;
use crate::value::{self, Damage, Form, Stored, Value};
use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};

pub fn run(args: &Decompress) -> Result<()> {
    ensure!(
        !args.value.raw || args.value.size.is_some() || args.salvage,
        "a bare stream does not hold its raw size: give --size N, or --salvage to decode it all"
    );
    let input = Input::open(args.value.input.as_deref())?;
    let output = Output::open(&args.output, &[&input], without_extension)?;
    let name = &input.name;

    let Stored { bytes, form, chunks } = value::load(&input, &args.value)?;
    let value = Value::new(&bytes, form).with_context(|| name.clone())?;
    if let Some(advice) = value.fetch_advice() {
        bail!("{name}: {}", advice.lines().map(str::trim).collect::<Vec<_>>().join(NEXT_LINE));
    }
    let title = value.title();
    if chunks.flaws.is_empty()
        && let Some(raw) = value.decode().with_context(|| name.clone())?
    {
        if args.salvage || (form == Form::Plain(None) && chunks.ends_full) {
            warn(format_args!("{name}: {title}: {}", value.caveat()));
        }
        return output.write(&raw);
    }

    let mut decoded = 0;
    let fault = value.walk(|step| decoded += step.kind.len());
    let damage = Damage::of(fault, decoded, &chunks);
    let damage = damage.context("the decoder refused a stream that has no fault")?;
    let problem = format!("{name}: {title}: {damage}");
    ensure!(decoded > 0, problem);
    let of = value.raw_len().map(|len| format!(", of {len}")).unwrap_or_default();
    let saved = count(decoded as u64, "decoded byte") + &of;
    let trust = damage.trust();
    ensure!(args.salvage, "{problem}{NEXT_LINE}--salvage writes the {saved}{NEXT_LINE}{trust}");
    // The damage is the news even if the write fails, as it does when the reader has left.
    match value.salvage().and_then(|raw| output.write(&raw)) {
        Ok(()) => bail!("{problem}{NEXT_LINE}wrote the {saved}{NEXT_LINE}{trust}"),
        Err(error) => {
            bail!("{problem}{NEXT_LINE}could not write the {saved}: {error:#}{NEXT_LINE}{trust}")
        }
    }
}

fn without_extension(path: &Path) -> Result<PathBuf> {
    ensure!(
        path.extension().is_some_and(|extension| extension == EXTENSION),
        "{}: does not end in .{EXTENSION}: name the output with -o FILE, or -c for standard output",
        path.display()
    );
    Ok(path.with_extension(""))
}
