//! Works out whether bytes are a datum or an external value's chunks. It never picks between two
//! readings that are both likely: it names the flags instead.

use super::{Chunks, Form, StepKind, Value};
use crate::terminal::NEXT_LINE;
use anyhow::{Result, bail, ensure};
use pglzx::columnar::is_columnar;
use pglzx::datum::{Datum, Header, Storage};

/// The bytes that a damaged value must decode to before its form is believed. A stream that is
/// read from the wrong place seldom survives its first match.
const CONVINCING: usize = 24;
/// Past this length, a datum has a header of four bytes, which is never text.
const LONGEST_SHORT_DATUM: usize = 127;
const COLUMNAR: &str = "this starts as a columnar page image, which is no pglz stream: \
    `pglzx wal --extract` restores those from WAL";

/// The form of `bytes`, given the one that the user has `stated` and the rows they came in.
pub fn form(bytes: &[u8], stated: Option<Form>, rows: &Chunks) -> Result<Form> {
    ensure!(!(matches!(stated, Some(Form::Bare(_))) && is_columnar(bytes)), COLUMNAR);
    if let Some(form) = stated.filter(|&form| form != Form::Chunks) {
        return Ok(form);
    }
    let are_chunks = stated.is_some() || rows.are_numbered;
    let datum = Datum::parse(bytes).ok().map(|datum| datum.header().storage);
    // A stream of the right length does not happen by chance, as a right length alone does.
    let is_stream = stated.is_none() && matches!(datum, Some(Storage::Pglz | Storage::Lz4));
    let chunks = Reading::of(bytes, Form::Chunks);
    // An empty stream proves nothing, and the server does not write one.
    if chunks.fault.is_none() && (bytes.len() > 4 || stated.is_some()) {
        if is_stream && Reading::of(bytes, Form::Datum).fault.is_none() {
            return Ok(Form::Datum);
        }
        ensure!(
            are_chunks || datum != Some(Storage::Plain),
            "ambiguous: the input is both a valid datum and an external value's valid chunks; \
             choose with --datum or --chunks"
        );
        return Ok(Form::Chunks);
    }
    if datum.is_some() && (!are_chunks || (is_stream && !chunks.convinces)) {
        return Ok(Form::Datum);
    }
    // The chunks of an uncompressed value have no header, so only text can be told from damage.
    if (are_chunks || rows.count > 0) && bytes.len() > LONGEST_SHORT_DATUM && is_text(bytes) {
        return Ok(Form::Plain(None));
    }

    let as_chunks = chunks.fault.as_deref().unwrap_or("there is no stream");
    if are_chunks {
        ensure!(
            chunks.convinces || (stated.is_some() && has_likely_sizes(bytes)),
            "these chunks do not start as a compressed value does ({as_chunks}){NEXT_LINE}\
             if `pglzx inspect` of their pointer calls them uncompressed, give --plain; \
             if not, their start is lost"
        );
        return Ok(Form::Chunks);
    }
    // The chunks of a value of a few particular sizes start with the same three bytes.
    ensure!(!is_columnar(bytes), "{COLUMNAR}; if it is a value's damaged chunks, give --chunks");
    let datum = Reading::of(bytes, Form::Datum);
    match (datum.convinces, chunks.convinces) {
        (true, false) => Ok(Form::Datum),
        (false, true) => Ok(Form::Chunks),
        _ => bail!(
            "not a whole datum or a compressed value's chunks; name its form with a flag\
             {NEXT_LINE}as --datum: {}{NEXT_LINE}as --chunks: {as_chunks}{NEXT_LINE}\
             an uncompressed value's chunks need --plain, and a bare stream --raw --size N",
            datum.fault.unwrap_or_default()
        ),
    }
}

/// How bytes fare in one form.
struct Reading {
    fault: Option<String>,
    /// Whether they are a stream in that form, though a damaged one.
    convinces: bool,
}

impl Reading {
    fn of(bytes: &[u8], form: Form) -> Self {
        let value = match Value::new(bytes, form) {
            Ok(value) => value,
            Err(error) => return Self { fault: Some(error.to_string()), convinces: false },
        };
        let mut has_match = false;
        let damage = value.walk(|step| has_match |= matches!(step.kind, StepKind::Match { .. }));
        // Any bytes pass for an uncompressed datum of the wrong length, and many for literals.
        let has_stream = matches!(value.storage(), Storage::Pglz | Storage::Lz4)
            && (has_match || form == Form::Datum || has_likely_sizes(bytes));
        let convinces = has_stream && damage.as_ref().is_some_and(|bad| bad.decoded >= CONVINCING);
        Self { fault: damage.map(|damage| damage.cause), convinces }
    }
}

/// Whether the first word could be the raw size of these chunks, or of a few more.
fn has_likely_sizes(chunks: &[u8]) -> bool {
    // No byte of either method yields more than 255.
    let likely = chunks.len().saturating_sub(4)..chunks.len().max(4096).saturating_mul(255);
    Header::parse_chunks(chunks).is_ok_and(|header| likely.contains(&header.raw_len))
}

/// Whether `bytes` are UTF-8 with no control character, as no stream is. They may stop anywhere.
fn is_text(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
        && str::from_utf8(bytes).err().is_none_or(|error| error.error_len().is_none())
}
