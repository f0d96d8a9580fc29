//! `pglzx decompress`.

use crate::args::Decompress;
use crate::compress::EXTENSION;
use crate::input::Input;
use crate::output::Output;
use crate::terminal::NEXT_LINE;
use crate::text::count;
use crate::value::{self, Value};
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

    let (bytes, form) = value::load(&input, &args.value)?;
    let value = Value::new(&bytes, form).with_context(|| name.clone())?;
    if let Some(advice) = value.fetch_advice() {
        bail!("{name}: {}", advice.lines().map(str::trim).collect::<Vec<_>>().join(NEXT_LINE));
    }
    if let Some(raw) = value.decode().with_context(|| name.clone())? {
        return output.write(&raw);
    }

    let damage = value.walk(|_| {}).context("the decoder refused a stream that has no bad byte")?;
    let problem = format!("{name}: {}: {damage}", value.title());
    let sound = count(damage.decoded as u64, "byte");
    ensure!(damage.decoded > 0, problem);
    ensure!(args.salvage, "{problem}; --salvage writes the {sound} before that");
    output.write(&value.salvage().with_context(|| name.clone())?)?;
    bail!("{problem}; wrote the {sound} before that")
}

fn without_extension(path: &Path) -> Result<PathBuf> {
    ensure!(
        path.extension().is_some_and(|extension| extension == EXTENSION),
        "{}: does not end in .{EXTENSION}: name the output with -o FILE, or -c for standard output",
        path.display()
    );
    Ok(path.with_extension(""))
}
