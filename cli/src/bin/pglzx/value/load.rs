//! Reads a value, in binary or in hex. Where both readings hold, it names the flags that choose.

use super::text::{self, foreign};
use super::{Chunks, Form, Value, chunks, detect};
use crate::args;
use crate::input::Input;
use anyhow::{Context, Result, anyhow, bail, ensure};
use pglzx::datum::{self, Datum};

/// How much is looked at to tell text from binary.
const PEEK: usize = 4096;

pub struct Stored {
    pub bytes: Vec<u8>,
    pub form: Form,
    pub chunks: Chunks,
}

pub fn load(input: &Input, args: &args::Value) -> Result<Stored> {
    let mut bytes = Vec::new();
    input.read_some(&mut bytes, PEEK)?;
    let start = text::decode(&bytes)?;
    let is_text = !args.binary && (text::is_printed(&start) || foreign::is_escaped(&start));
    // A bare stream of literals is an eighth longer than its value.
    let limit = datum::compress_bound(datum::MAX_LEN) + if args.raw { 1 << 27 } else { 0 };
    if is_text {
        input.read_rest(&mut bytes, limit.saturating_mul(3), "a value in hex")?;
    } else {
        input.read_rest(&mut bytes, limit, "a stored value")?;
    }
    interpret(bytes, is_text, args).with_context(|| input.name.clone())
}

fn interpret(input: Vec<u8>, is_text: bool, args: &args::Value) -> Result<Stored> {
    let stated = [(args.datum, Form::Datum), (args.chunks, Form::Chunks)]
        .into_iter()
        .chain([(args.plain, Form::Plain(args.size)), (args.raw, Form::Bare(args.size))])
        .find_map(|(given, form)| given.then_some(form));
    ensure!(args.raw || !input.is_empty(), "the input is empty");

    if !args.hex && (!is_text || is_binary_after_all(&input, stated)?) {
        let form = detect::form(&input, stated, &Chunks::default())
            .map_err(|error| foreign::unmarked_utf16(&input).map_or(error, |e| anyhow!(e)))?;
        return Ok(Stored { bytes: input, form, chunks: Chunks::default() });
    }
    let text = text::decode(&input)?;
    drop(input);
    if let Some(listing) = foreign::listing(&text) {
        bail!(listing);
    }
    from_hex(&text, stated).map_err(|error| foreign::encoding(&text).map_or(error, |e| anyhow!(e)))
}

fn from_hex(text: &str, stated: Option<Form>) -> Result<Stored> {
    let (bytes, chunks) = chunks::join(text::parse(text)?, |bytes| decodes(bytes, stated))?;
    let flaws = chunks.flaws.join("; ");
    ensure!(!(chunks.has_gap && bytes.is_empty()), "{flaws}: nothing before that can be saved");
    let form = detect::form(&bytes, stated, &chunks);
    Ok(Stored { form: if flaws.is_empty() { form? } else { form.context(flaws)? }, bytes, chunks })
}

/// Whether input that starts like text is a binary value. One can start with a byte order mark,
/// and the header of a short datum can be a printable character.
fn is_binary_after_all(input: &[u8], stated: Option<Form>) -> Result<bool> {
    let is_short_datum = Datum::parse(input).is_ok_and(|datum| datum.header().payload_pos == 1);
    if !is_short_datum || !matches!(stated, None | Some(Form::Datum)) {
        return Ok(decodes(input, stated));
    }
    let text = text::decode(input)?;
    ensure!(
        text::parse(&text).is_err(),
        "ambiguous: the input is both hex and a binary datum; choose with --hex or --binary"
    );
    let base64 = foreign::is_base64(text.trim()).then_some(foreign::BASE64);
    match base64.or_else(|| foreign::encoding(&text)) {
        Some(other) => bail!("ambiguous: for a binary datum give --binary; otherwise {other}"),
        None => Ok(true),
    }
}

/// Whether `bytes` are a whole value, by a size that they or the user state.
fn decodes(bytes: &[u8], stated: Option<Form>) -> bool {
    let holds = |form| Value::new(bytes, form).is_ok_and(|value| value.walk(|_| {}).is_none());
    match stated {
        Some(Form::Plain(None)) => false,
        Some(form) => holds(form),
        None => holds(Form::Datum) || holds(Form::Chunks),
    }
}
