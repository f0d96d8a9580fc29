//! A value that was printed: from the bytes of a text file to the rows of hex in it.

pub mod foreign;
mod line;
mod rows;
mod table;

pub use rows::Rows;
pub use table::parse;

use anyhow::{Context, Result};
use encoding_rs::{CoderResult, UTF_8};

/// The text in `bytes`: UTF-8, or what a byte order mark says. It is decoded into a buffer of
/// ours, since the library aborts where it cannot allocate its own.
pub fn decode(mut bytes: &[u8]) -> Result<String> {
    let (mut decoder, mut text) = (UTF_8.new_decoder(), String::new());
    loop {
        // The margin is more than any one character takes, so each round gets further.
        text.try_reserve_exact(bytes.len() + 16).ok().context(rows::OUT_OF_MEMORY)?;
        match decoder.decode_to_string(bytes, &mut text, true) {
            (CoderResult::InputEmpty, ..) => return Ok(text),
            (CoderResult::OutputFull, read, _) => bytes = &bytes[read..],
        }
    }
}

/// Whether `text` is free of the control characters that every stream and size word has. DOS ends
/// a file with 0x1a, and a terminal's colours start with 0x1b.
pub fn is_printed(text: &str) -> bool {
    text.bytes().all(|byte| byte >= b' ' || matches!(byte, b'\t' | b'\n' | b'\r' | 0x1a | 0x1b))
}
