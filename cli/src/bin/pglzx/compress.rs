//! `pglzx compress`.

use crate::args::Compress;
use crate::input::Input;
use crate::output::Output;
use crate::value::{Chunks, Form, detect};
use anyhow::{Context, Result};
use pglzx::{Compressor, Level, Strategy, datum};

/// The extension that `compress` adds to a name and `decompress` takes off.
pub const EXTENSION: &str = "pglz";

pub fn run(args: &Compress) -> Result<()> {
    let input = Input::open(args.input.as_deref())?;
    let output = Output::open(&args.output, &[&input], |path| {
        let mut name = path.as_os_str().to_owned();
        name.extend([".".as_ref(), std::ffi::OsStr::new(EXTENSION)]);
        Ok(name.into())
    })?;
    output.allow_binary()?;

    let value = input.read_all(datum::MAX_LEN, "a PostgreSQL value")?;
    let stored =
        if args.raw { bare_stream(&value, args.level) } else { readable_datum(&value, args.level) };
    output.write(&stored.context(input.name)?)
}

/// A datum that `decompress` reads with no flag. The header of an uncompressed one is four times
/// its length, so one that holds a stream of just that ratio would be valid chunks too. Such a
/// value is stored as a stream, though that saves nothing.
fn readable_datum(value: &[u8], level: Level) -> Result<Vec<u8>> {
    let mut datum = datum::compress(value, level)?;
    if !matches!(detect::form(&datum, None, &Chunks::default()), Ok(Form::Datum)) {
        let stream = bare_stream(value, level)?;
        let header = [(stream.len() as u32 + 8) << 2 | 2, value.len() as u32];
        datum.clear();
        datum.try_reserve_exact(8 + stream.len())?;
        datum.extend(header.map(u32::to_le_bytes).as_flattened().iter().chain(&stream));
    }
    Ok(datum)
}

/// A stream for any input. A bare stream has no way to say "stored as it is", so where the
/// server's strategy refuses, any saving will do, and failing that a stream of literals.
fn bare_stream(value: &[u8], level: Level) -> Result<Vec<u8>> {
    for strategy in [Strategy::DEFAULT, Strategy::ALWAYS] {
        match Compressor::new(level).strategy(strategy).compress(value) {
            Err(error) if error.is_refusal() => {}
            result => return Ok(result?),
        }
    }
    let mut stream = Vec::new();
    stream.try_reserve_exact(value.len() + value.len().div_ceil(8))?;
    for literals in value.chunks(8) {
        stream.push(0);
        stream.extend_from_slice(literals);
    }
    Ok(stream)
}
