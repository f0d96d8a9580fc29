//! A stored value in any of the forms that users hold one, whole or damaged.

mod chunks;
mod damage;
pub mod detect;
mod load;
mod steps;
mod text;

pub use chunks::Chunks;
pub use damage::{Damage, Place};
pub use load::{Stored, load};
pub use steps::{Step, StepKind};

use anyhow::Result;
use pglzx::datum::{self, Datum, DatumError, Header, Storage};
use steps::Fault;

/// What surrounds the stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Datum,
    Chunks,
    /// There is no stream: the chunks are the value. Its size is the user's word or unknown.
    Plain(Option<usize>),
    /// Nothing, so the raw size is the user's word or unknown.
    Bare(Option<usize>),
}

/// Input, read in one form. Only the header is known to be sane.
pub struct Value<'a> {
    bytes: &'a [u8],
    form: Form,
    /// `None` for the forms that have none.
    header: Option<Header>,
}

impl<'a> Value<'a> {
    pub fn new(bytes: &'a [u8], form: Form) -> Result<Self, DatumError> {
        let header = match form {
            Form::Datum => Some(Header::parse(bytes)?),
            Form::Chunks => Some(Header::parse_chunks(bytes)?),
            Form::Plain(Some(len)) | Form::Bare(Some(len)) if len > datum::MAX_LEN => {
                return Err(DatumError::TooLarge { len });
            }
            Form::Plain(_) | Form::Bare(_) => None,
        };
        Ok(Self { bytes, form, header })
    }

    /// The form and the method, such as `pglz datum`.
    pub fn title(&self) -> &'static str {
        match (self.form, self.storage()) {
            (Form::Bare(_), _) => "bare pglz stream",
            (Form::Plain(_), _) => "uncompressed chunks",
            (Form::Chunks, Storage::Lz4) => "lz4 chunks",
            (Form::Chunks, _) => "pglz chunks",
            (Form::Datum, Storage::Lz4) => "lz4 datum",
            (Form::Datum, Storage::Pglz) => "pglz datum",
            (Form::Datum, Storage::External(_)) => "external pointer",
            (Form::Datum, _) => "uncompressed datum",
        }
    }

    /// The length that the value is said to have.
    pub fn raw_len(&self) -> Option<usize> {
        match self.form {
            Form::Plain(size) | Form::Bare(size) => size,
            _ => self.header.map(|header| header.raw_len),
        }
    }

    /// For an external pointer, how to get the value that it points to.
    pub fn fetch_advice(&self) -> Option<String> {
        let Storage::External(pointer) = self.storage() else { return None };
        let then = if Some(pointer.chunks_len) < self.raw_len() {
            "Give the result to pglzx.".into()
        } else {
            format!(
                "They are uncompressed: decompress the result with --plain --size {}",
                pointer.chunks_len
            )
        };
        Some(format!(
            "this is a pointer to {} bytes of chunks in a TOAST table. In psql:\n  \
             SELECT {}::regclass AS toast \\gset\n  \
             SELECT chunk_seq, chunk_data FROM :toast WHERE chunk_id = {} ORDER BY chunk_seq;\n\
             {then}",
            pointer.chunks_len, pointer.toast_relation, pointer.chunk_id
        ))
    }

    /// The value, or `None` if it is damaged.
    pub fn decode(&self) -> Result<Option<Vec<u8>>> {
        let decoded = match self.form {
            Form::Datum => Datum::parse(self.bytes).and_then(|datum| decode_datum(&datum)),
            Form::Chunks => Datum::parse_chunks(self.bytes).and_then(|datum| decode_datum(&datum)),
            Form::Bare(Some(len)) if len > pglzx::maximum_raw_size(self.bytes.len()) => {
                return Ok(None);
            }
            Form::Bare(Some(len)) => pglzx::decompress(self.bytes, len).map_err(Into::into),
            Form::Plain(_) | Form::Bare(None) => {
                return self.walk(|_| {}).is_none().then(|| self.salvage()).transpose();
            }
        };
        match decoded {
            Err(error @ DatumError::OutOfMemory) => Err(error.into()),
            decoded => Ok(decoded.ok()),
        }
    }

    /// What to say of a value in which no fault was found.
    pub fn caveat(&self) -> &'static str {
        match self.form {
            Form::Plain(None) | Form::Bare(None) => {
                "no fault found, but no byte is known to be sound: there is no checksum, \
                 and without --size a lost end does not show"
            }
            _ if self.is_clipped() => {
                "it decodes, but is probably damaged, and no byte is known to be sound: \
                 its last match runs past the raw size, which no compressor writes"
            }
            _ => {
                "no fault found, but no byte is known to be sound: there is no checksum, \
                 and most changed bytes decode without an error"
            }
        }
    }

    fn is_clipped(&self) -> bool {
        let stream = &self.bytes[self.header.map_or(0, |header| header.payload_pos)..];
        self.storage() == Storage::Pglz && Some(steps::pglz_len(stream)) > self.raw_len()
    }

    /// All that decodes before the first fault shows.
    pub fn salvage(&self) -> Result<Vec<u8>> {
        let (mut len, mut raw) = (0, Vec::new());
        self.walk(|step| len += step.kind.len());
        raw.try_reserve_exact(len)?;
        self.walk(|step| match step.kind {
            StepKind::Literals(bytes) => raw.extend_from_slice(bytes),
            StepKind::Match { offset, len } => {
                (0..len).for_each(|_| raw.push(raw[raw.len() - offset]));
            }
        });
        Ok(raw)
    }

    /// Visits the literals and matches up to the first fault, and returns that. It allocates nothing
    /// for the value, whatever the header claims.
    pub fn walk(&self, mut visit: impl FnMut(Step<'a>)) -> Option<Damage> {
        let actual = self.bytes.len();
        let (start, stated) =
            self.header.map_or((0, actual), |header| (header.payload_pos, header.stored_len));
        let end = stated.min(actual);
        let mut decoded = 0;
        let visit = |step: Step<'a>| {
            decoded += step.kind.len();
            visit(step);
        };
        let bytes = &self.bytes[..end];
        let fault = match self.storage() {
            Storage::Pglz => steps::pglz(bytes, start, self.raw_len(), visit),
            Storage::Lz4 => steps::lz4(bytes, start, self.raw_len().unwrap_or(0), visit),
            _ => {
                steps::plain(bytes, start, self.raw_len().filter(|_| self.header.is_none()), visit)
            }
        };
        let Fault { cause, place } = match fault {
            Err(fault) if stated == actual || matches!(fault.place, Place::AtOrBefore(_)) => fault,
            Ok(()) if stated == actual => return None,
            _ => Fault::wrong_length(stated, actual),
        };
        Some(Damage { cause, place, decoded })
    }

    fn storage(&self) -> Storage {
        let bare = if matches!(self.form, Form::Plain(_)) { Storage::Plain } else { Storage::Pglz };
        self.header.map_or(bare, |header| header.storage)
    }
}

/// Decodes a datum of either method.
fn decode_datum(datum: &Datum) -> Result<Vec<u8>, DatumError> {
    let Header { storage: Storage::Lz4, raw_len, .. } = *datum.header() else {
        return datum.decompress();
    };
    // liblz4 lets an offset of 0 pass, and the walk also proves the size before it is allocated.
    steps::lz4(datum.payload(), 0, raw_len, |_| {}).map_err(|_| DatumError::Lz4)?;
    let mut raw = Vec::new();
    raw.try_reserve_exact(raw_len).map_err(|_| DatumError::OutOfMemory)?;
    raw.resize(raw_len, 0);
    match lz4::block::decompress_to_buffer(datum.payload(), Some(raw_len as i32), &mut raw) {
        Ok(len) if len == raw_len => Ok(raw),
        _ => Err(DatumError::Lz4),
    }
}
