//! `pglzx delta encode` and `pglzx delta apply`.

use crate::args::{Delta, Destination};
use crate::input::Input;
use crate::output::Output;
use anyhow::{Context, Result, bail, ensure};
use pglzx::delta::{self, Encoder};
use std::path::Path;

const ROW: &str = "a delta's base or target";

pub fn run(args: &Delta) -> Result<()> {
    match args {
        Delta::Encode { base, target, unchecked, output } => {
            let (base, target, output) = open(base, target, output)?;
            output.allow_binary()?;
            let old = base.read_all(delta::MAX_LEN, ROW)?;
            let new = target.read_all(delta::MAX_LEN, ROW)?;
            let patch = Encoder::new().checked(!unchecked).encode(&old, &new);
            output.write(&patch.context(target.name)?)
        }
        Delta::Apply { base, delta, output } => {
            let (base, patch, output) = open(base, delta, output)?;
            let old = base.read_all(delta::MAX_LEN, ROW)?;
            let longest = Encoder::new().checked(true).bound(delta::MAX_LEN);
            let new = delta::decode(&old, &patch.read_all(longest, "a delta")?);
            output.write(&new.with_context(|| format!("{} on {}", patch.name, base.name))?)
        }
    }
}

fn open(base: &Path, other: &Path, destination: &Destination) -> Result<(Input, Input, Output)> {
    let (base, other) = (Input::open(Some(base))?, Input::open(Some(other))?);
    ensure!(base.path.is_some() || other.path.is_some(), "only one input can be standard input");
    let output = Output::open(destination, &[&base, &other], |_| {
        bail!("name the output with -o FILE, or -c for standard output")
    })?;
    Ok((base, other, output))
}
