//! A payload of any method as its literals and matches, up to the first fault.
//!
//! Each function reads `bytes[start..]`, and gives positions in `bytes`. A match that it visits
//! never starts before the output, and the steps never add up to more than the raw size.

use super::Place;
use pglzx::datum::MAX_LEN;
use pglzx::{DecompressError, ItemKind};
use std::cmp::Ordering;

/// An LZ4 block ends in at least this many literals, if it has a match.
const LZ4_LAST_LITERALS: usize = 5;

#[derive(Clone, Copy)]
pub struct Step<'a> {
    /// Where it is in the input.
    pub at: usize,
    /// Where it goes in the output.
    pub raw_pos: usize,
    pub kind: StepKind<'a>,
}

#[derive(Clone, Copy)]
pub enum StepKind<'a> {
    Literals(&'a [u8]),
    Match { offset: usize, len: usize },
}

impl StepKind<'_> {
    /// The bytes that it writes.
    pub fn len(&self) -> usize {
        match *self {
            Self::Literals(bytes) => bytes.len(),
            Self::Match { len, .. } => len,
        }
    }
}

pub struct Fault {
    pub cause: String,
    pub place: Place,
}

impl Fault {
    fn too_short(decoded: usize, raw_len: usize) -> Self {
        let cause = format!("the input ends after {decoded} of {raw_len} raw bytes");
        Self { cause, place: Place::EndsEarly }
    }

    fn too_long(raw_len: usize) -> Self {
        let cause = format!("the input goes on past the raw size of {raw_len}");
        Self { cause, place: Place::Unknown }
    }

    pub fn wrong_length(stated: usize, actual: usize) -> Self {
        let (cause, place) = match actual < stated {
            true => ("the input is cut short", Place::EndsEarly),
            false => ("the input is too long", Place::Unknown),
        };
        Self {
            cause: format!("{cause}: it has {actual} bytes, and its header states {stated}"),
            place,
        }
    }

    fn bad_offset(at: usize, offset: usize, decoded: usize) -> Self {
        let cause = format!(
            "at byte {at}, a match has the bad offset {offset}, with {decoded} bytes decoded"
        );
        Self { cause, place: Place::AtOrBefore(at) }
    }
}

pub fn plain<'a>(
    bytes: &'a [u8],
    start: usize,
    raw_len: Option<usize>,
    mut visit: impl FnMut(Step<'a>),
) -> Result<(), Fault> {
    let len = bytes.len() - start;
    let raw_len = raw_len.unwrap_or(len);
    let kind = StepKind::Literals(&bytes[start..][..len.min(raw_len)]);
    visit(Step { at: start, raw_pos: 0, kind });
    match len.cmp(&raw_len) {
        Ordering::Less => Err(Fault::too_short(len, raw_len)),
        Ordering::Equal => Ok(()),
        Ordering::Greater => Err(Fault::too_long(raw_len)),
    }
}

/// What a pglz stream yields if its last match is not clipped.
pub fn pglz_len(stream: &[u8]) -> usize {
    let lens = pglzx::items(stream).map_while(Result::ok).map(|item| match item.kind {
        ItemKind::Literal(_) => 1,
        ItemKind::Match { len, .. } => len,
    });
    lens.sum()
}

/// Follows PostgreSQL's decoder. Without `raw_len`, the stream may end after any item.
pub fn pglz<'a>(
    bytes: &'a [u8],
    start: usize,
    raw_len: Option<usize>,
    mut visit: impl FnMut(Step<'a>),
) -> Result<(), Fault> {
    let limit = raw_len.unwrap_or(MAX_LEN);
    let mut items = pglzx::items(&bytes[start..]);
    let (mut decoded, mut next) = (0, start);
    while decoded < limit {
        let item = match items.next() {
            Some(Ok(item)) => item,
            Some(Err(DecompressError::BadOffset { stream_pos, offset, .. })) => {
                return Err(Fault::bad_offset(start + stream_pos, offset, decoded));
            }
            Some(Err(DecompressError::TruncatedTag { .. })) => {
                let cause = format!("the input ends inside a tag, with {decoded} bytes decoded");
                return Err(Fault { cause, place: Place::EndsEarly });
            }
            Some(Err(error)) => {
                return Err(Fault { cause: error.to_string(), place: Place::Unknown });
            }
            None if raw_len.is_none() => return Ok(()),
            None => return Err(Fault::too_short(decoded, limit)),
        };
        let at = start + item.stream_pos;
        let (kind, size) = match item.kind {
            ItemKind::Literal(_) => (StepKind::Literals(&bytes[at..=at]), 1),
            // The last match may run past the raw size, and is clipped.
            ItemKind::Match { offset, len } => {
                let size = if bytes[at] & 15 == 15 { 3 } else { 2 };
                (StepKind::Match { offset, len: len.min(limit - decoded) }, size)
            }
        };
        visit(Step { at, raw_pos: decoded, kind });
        (decoded, next) = (decoded + kind.len(), at + size);
    }
    if next < bytes.len() { Err(Fault::too_long(limit)) } else { Ok(()) }
}

/// Reads an LZ4 block: sequences of a token, literals, an offset and the rest of a length.
pub fn lz4<'a>(
    bytes: &'a [u8],
    start: usize,
    raw_len: usize,
    mut visit: impl FnMut(Step<'a>),
) -> Result<(), Fault> {
    let (mut at, mut decoded) = (start, 0);
    let cut = |decoded| Fault::too_short(decoded, raw_len);
    loop {
        let token = *bytes.get(at).ok_or_else(|| cut(decoded))?;
        at += 1;
        let wanted = lz4_length(token >> 4, bytes, &mut at).ok_or_else(|| cut(decoded))?;
        let len = wanted.min(bytes.len() - at).min(raw_len - decoded);
        visit(Step { at, raw_pos: decoded, kind: StepKind::Literals(&bytes[at..at + len]) });
        (at, decoded) = (at + len, decoded + len);
        if decoded == raw_len {
            let is_whole = len == wanted && at == bytes.len();
            return if is_whole { Ok(()) } else { Err(Fault::too_long(raw_len)) };
        }

        let tag = at;
        let offset = bytes[at..].first_chunk().ok_or_else(|| cut(decoded))?;
        let offset = usize::from(u16::from_le_bytes(*offset));
        if offset == 0 || offset > decoded {
            return Err(Fault::bad_offset(tag, offset, decoded));
        }
        at += 2;
        let len = lz4_length(token & 15, bytes, &mut at).ok_or_else(|| cut(decoded))?;
        let len = len.saturating_add(4);
        if len.saturating_add(LZ4_LAST_LITERALS) > raw_len - decoded {
            return Err(Fault::too_long(raw_len));
        }
        visit(Step { at: tag, raw_pos: decoded, kind: StepKind::Match { offset, len } });
        decoded += len;
    }
}

/// A length that starts as `nibble` and, from 15, goes on in the bytes at `at`.
fn lz4_length(nibble: u8, bytes: &[u8], at: &mut usize) -> Option<usize> {
    let (mut len, mut goes_on) = (usize::from(nibble), nibble == 15);
    while goes_on {
        let byte = *bytes.get(*at)?;
        *at += 1;
        (len, goes_on) = (len.saturating_add(usize::from(byte)), byte == 255);
    }
    Some(len)
}
