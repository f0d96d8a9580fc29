//! Every message and report leaves through here, so that no file name can steer the terminal.

use std::fmt::Display;
use std::io::{self, Write};

/// Starts a further line of a message. A newline would be escaped, since a file name can hold
/// one; it cannot hold this.
pub const NEXT_LINE: &str = "\0";

/// Writes a message to standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn warn(message: impl Display) {
    let lines: Vec<_> = message.to_string().split(NEXT_LINE).map(printable).collect();
    let _ = writeln!(io::stderr(), "pglzx: {}", lines.join("\n  "));
}

/// `text` with its control characters as `\u001b`, which inside JSON still means the same.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || reorders_text {
            shown += &format!("\\u{:04x}", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Passes text on with no control character but the newline. So a report that names a file still
/// has to make that name [`printable`], as [`Input`](crate::input::Input) does.
pub struct Printable<W>(pub W);

impl<W: Write> Write for Printable<W> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        if text.iter().all(|byte| matches!(byte, b' '..=b'~' | b'\n')) {
            return self.0.write(text);
        }
        let lines: Vec<_> = String::from_utf8_lossy(text).split('\n').map(printable).collect();
        self.0.write_all(lines.join("\n").as_bytes()).map(|()| text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
