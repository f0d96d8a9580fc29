//! Works out whether input is hex or binary, and a datum or chunks. It never picks between two
//! readings that both hold: it names the flags instead.

use super::{Form, Value, hex};
use crate::args;
use crate::input::Input;
use crate::terminal::NEXT_LINE;
use anyhow::{Context, Result, bail, ensure};
use pglzx::columnar::is_columnar;
use pglzx::datum::{self, Datum, Storage};

/// How much is looked at to choose the size limit.
const PEEK: usize = 4096;
/// The bytes that a damaged value must decode to before its form is believed. A stream that is
/// read from the wrong place seldom survives its first match.
const CONVINCING: usize = 24;
const COLUMNAR: &str = "this starts as a columnar page image, which is no pglz stream: \
    `pglzx wal --extract` restores those from WAL";

/// Reads a value, and returns its bytes and their form.
pub fn load(input: &Input, args: &args::Value) -> Result<(Vec<u8>, Form)> {
    let mut bytes = Vec::new();
    input.read_some(&mut bytes, PEEK)?;
    // A bare stream of literals is an eighth longer than its value.
    let limit = datum::compress_bound(datum::MAX_LEN) + if args.raw { 1 << 27 } else { 0 };
    if !args.binary && hex::is_text(&bytes) {
        input.read_rest(&mut bytes, limit.saturating_mul(3), "a value in hex")?;
    } else {
        input.read_rest(&mut bytes, limit, "a stored value")?;
    }
    interpret(bytes, args).with_context(|| input.name.clone())
}

fn interpret(input: Vec<u8>, args: &args::Value) -> Result<(Vec<u8>, Form)> {
    let stated = [(args.datum, Form::Datum), (args.chunks, Form::Chunks)]
        .into_iter()
        .chain([(args.raw, Form::Bare(args.size))])
        .find_map(|(given, form)| given.then_some(form));
    ensure!(args.raw || !input.is_empty(), "the input is empty");

    let is_hex = args.hex || (!args.binary && is_hex(&input, stated)?);
    let bytes = if is_hex { hex::parse(&input)? } else { input };
    ensure!(!(args.raw && is_columnar(&bytes)), COLUMNAR);
    let form = stated.map_or_else(|| find_form(&bytes), Ok)?;
    Ok((bytes, form))
}

fn is_hex(input: &[u8], stated: Option<Form>) -> Result<bool> {
    if input.is_empty() || !hex::is_text(input) {
        return Ok(false);
    }
    // A short datum of text has a header that is a printable character too.
    if !matches!(stated, None | Some(Form::Datum)) || Datum::parse(input).is_err() {
        return Ok(true);
    }
    ensure!(
        hex::parse(input).is_err(),
        "ambiguous: the input is both hex and a binary datum; choose with --hex or --binary"
    );
    Ok(false)
}

fn find_form(bytes: &[u8]) -> Result<Form> {
    let fits = Datum::parse(bytes).is_ok();
    let [datum, chunks] = [Form::Datum, Form::Chunks].map(|form| Value::new(bytes, form));
    let chunks_damage = chunks.as_ref().map(|chunks| chunks.walk(|_| {}));
    // An empty stream proves nothing, and the server does not write one.
    let chunks_hold = matches!(chunks_damage, Ok(None)) && bytes.len() > 4;
    let chunks_convince = matches!(&chunks_damage, Ok(Some(bad)) if bad.decoded >= CONVINCING);
    if fits && !chunks_hold {
        return Ok(Form::Datum);
    }

    let datum_damage = datum.as_ref().map(|datum| datum.walk(|_| {}));
    if chunks_hold {
        ensure!(
            !matches!(datum_damage, Ok(None)),
            "ambiguous: the input is both a valid datum and an external value's valid chunks; \
             choose with --datum or --chunks"
        );
        return Ok(Form::Chunks);
    }

    // The chunks of a value of a few particular sizes start with the same three bytes.
    ensure!(!is_columnar(bytes), "{COLUMNAR}; if it is a value's damaged chunks, give --chunks");

    // Any bytes pass for an uncompressed datum of the wrong length, so only a stream convinces.
    let has_stream = matches!(&datum, Ok(v) if matches!(v.storage(), Storage::Pglz | Storage::Lz4));
    let datum_convinces =
        has_stream && matches!(&datum_damage, Ok(Some(bad)) if bad.decoded >= CONVINCING);
    match (datum_convinces, chunks_convince) {
        (true, false) => Ok(Form::Datum),
        (false, true) => Ok(Form::Chunks),
        _ => {
            let [datum, chunks] = [datum_damage, chunks_damage].map(|verdict| match verdict {
                Ok(Some(damage)) => damage.to_string(),
                Ok(None) => "there is no stream".into(),
                Err(error) => error.to_string(),
            });
            bail!(
                "not a whole datum or an external value's chunks; name its form with a flag{NEXT_LINE}\
                 as --datum: {datum}{NEXT_LINE}as --chunks: {chunks}{NEXT_LINE}\
                 a bare stream needs --raw --size N"
            )
        }
    }
}
