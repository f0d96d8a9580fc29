//! Hex as psql prints it, in any of its table formats, or as other tools do.
//!
//! Rows are joined in order, since that is how an external value's chunks come. Once the value has
//! begun, a line that is neither hex nor psql's own decoration is an error, and is never skipped.

use anyhow::{Result, bail, ensure};
use std::borrow::Cow;

/// What ends a cell: the column separators and quotes of psql, CSV, SQL and arrays.
const CELL_ENDS: &[char] = &['|', '│', '║', ',', ';', '\t', '"', '\'', '`', '{', '}', ':'];
/// What marks a line that psql has wrapped.
const WRAP_MARKS: &[char] = &['.', '…', '+', '↵'];

/// Whether `input` is free of the control characters that every stream and size word has.
pub fn is_text(input: &[u8]) -> bool {
    let is_text = |unit: u16| unit >= 0x20 || matches!(unit as u8, b'\t' | b'\n' | b'\r' | 0x1a);
    match utf16(input) {
        Some(mut units) => units.all(is_text),
        None => input.iter().all(|&byte| is_text(byte.into())),
    }
}

/// The bytes that `input` spells.
pub fn parse(input: &[u8]) -> Result<Vec<u8>> {
    let text = match utf16(input) {
        Some(units) => Cow::Owned(String::from_utf16_lossy(&units.collect::<Vec<_>>())),
        None => String::from_utf8_lossy(input),
    };
    let table = Table(text.trim_start_matches('\u{feff}').trim_end_matches('\x1a'));
    let marked = table.content().find(|(line, _)| after_marker(line).is_some());
    let Some((first_line, first)) = marked.or_else(|| table.first_bare_hex()) else {
        bail!(no_hex(table.0));
    };
    // The expanded format gives each column a line, which starts with the column's name.
    let is_expanded = table.has_record_titles() || starts_with_name(first_line);

    let mut digits = Digits::new();
    for (line, number) in table.content().skip_while(|&(_, number)| number < first) {
        let cell = if let Some(rest) = after_marker(line) {
            ensure!(
                after_marker(rest).is_none(),
                "line {number} holds several values: select one column, or one element of t_attrs"
            );
            ensure!(
                digits.is_whole(),
                "the value before line {number} has an odd number of digits"
            );
            first_cell(rest)
        } else if is_expanded && marked.is_some() && starts_with_name(line) {
            continue;
        } else if is_expanded && number == first {
            cells(line).flat_map(str::split_whitespace).last().unwrap_or_default()
        } else {
            match cells(line).collect::<Vec<_>>()[..] {
                [cell] => cell,
                _ => bail!("line {number} has several columns: select the value alone"),
            }
        };
        if let Err(bad) = digits.add(cell) {
            bail!("line {number}: {bad:?} is not a hex digit (for binary input, use --binary)");
        }
    }
    ensure!(digits.is_whole(), "the hex has an odd number of digits: was it cut short?");
    Ok(digits.bytes)
}

/// The whole text.
struct Table<'a>(&'a str);

impl<'a> Table<'a> {
    /// Each line, with its number.
    fn lines(&self) -> impl Iterator<Item = (&'a str, usize)> {
        self.0.split(if self.0.contains('\n') { '\n' } else { '\r' }).map(str::trim).zip(1..)
    }

    fn content(&self) -> impl Iterator<Item = (&'a str, usize)> {
        self.lines().filter(|(line, _)| !is_decoration(line))
    }

    fn has_record_titles(&self) -> bool {
        self.lines().any(|(line, _)| is_record_title(line))
    }

    /// Where a value without `\x` begins. A column's name can be hex too, so this skips what the
    /// table's shape shows to be a header.
    fn first_bare_hex(&self) -> Option<(&'a str, usize)> {
        let (top, last) = (self.content().next()?.1, self.content().last()?.1);
        let rule = self.lines().find(|&(line, at)| (top..last).contains(&at) && is_rule(line));
        // Wrapped hex never starts with its shortest line.
        let mut content = self.content().map(|(line, _)| line);
        let starts_with_word = content.next().zip(content.next()).is_some_and(|(first, second)| {
            first.len() < second.len() && first.chars().all(char::is_alphabetic)
        });
        let header_end = match rule {
            _ if self.has_record_titles() => 0,
            Some((_, number)) => number,
            None if top < last && self.lines().any(|(line, _)| is_row_count(line)) => top,
            None if starts_with_word => top,
            None => 0,
        };
        let ends_in_hex = |line| cells(line).last().is_some_and(is_hex);
        self.content().find(|&(line, number)| number > header_end && ends_in_hex(line))
    }
}

/// Hex digits, gathered into bytes. A wrapped line can end in half a byte.
struct Digits {
    bytes: Vec<u8>,
    high: Option<u8>,
}

impl Digits {
    fn new() -> Self {
        Self { bytes: Vec::new(), high: None }
    }

    /// Adds a cell, or returns its first character that has no place there.
    fn add(&mut self, cell: &str) -> Result<(), char> {
        for c in cell.trim_matches(is_padding).chars().filter(|c| !c.is_whitespace()) {
            let digit = c.to_digit(16).ok_or(c)? as u8;
            match self.high.take() {
                Some(high) => self.bytes.push(high << 4 | digit),
                None => self.high = Some(digit),
            }
        }
        Ok(())
    }

    fn is_whole(&self) -> bool {
        self.high.is_none()
    }
}

/// The code units after a byte order mark, which is what PowerShell's `>` writes.
fn utf16(input: &[u8]) -> Option<impl Iterator<Item = u16>> {
    let (unit, rest): (fn([u8; 2]) -> u16, _) = match input {
        [0xff, 0xfe, rest @ ..] => (u16::from_le_bytes, rest),
        [0xfe, 0xff, rest @ ..] => (u16::from_be_bytes, rest),
        _ => return None,
    };
    // Any bytes make code units, so ask for the ASCII that hex is.
    let units = rest.as_chunks().0.iter().map(move |&pair| unit(pair));
    let ascii = units.clone().filter(|&unit| unit < 0x80 || is_box_drawing(unit.into())).count();
    (2 * ascii > units.len()).then_some(units)
}

/// What follows `\x`, or the `0x` with which some clients start a cell.
fn after_marker(line: &str) -> Option<&str> {
    let is_marker = |&(at, _): &(usize, &str)| {
        let before = &line[..at];
        before.ends_with('\\')
            || before.strip_suffix('0').is_some_and(|rest| cells(rest).next().is_none())
    };
    line.match_indices(['x', 'X']).find(is_marker).map(|(at, _)| &line[at + 1..])
}

/// The cells of a line that hold something.
fn cells(line: &str) -> impl Iterator<Item = &str> {
    line.split(CELL_ENDS).map(|cell| cell.trim_matches(is_padding)).filter(|cell| !cell.is_empty())
}

/// The cell at the start of `rest`. Spaces may group its digits, but a short word after a long run
/// of them is the next column of a table without borders.
fn first_cell(rest: &str) -> &str {
    let cell = rest.split(CELL_ENDS).next().unwrap_or_default();
    let mut words = cell.split_whitespace();
    match words.next().zip(words.next()) {
        Some((run, next)) if run.len() > 16 && next.len() <= 10 => run,
        _ => cell,
    }
}

fn is_hex(cell: &str) -> bool {
    Digits::new().add(cell).is_ok()
}

/// Whether a line is a column's name and then a value.
fn starts_with_name(line: &str) -> bool {
    let mut words = cells(line).flat_map(str::split_whitespace);
    let is_name = |word: &str| {
        word.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '?'))
            && (!is_hex(word) || cells(line).nth(1).is_some())
    };
    words.next().is_some_and(is_name) && words.next().is_some()
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || WRAP_MARKS.contains(&c)
}

fn is_decoration(line: &str) -> bool {
    let prompt = line.split(' ').next().unwrap_or_default();
    let is_prompt = prompt.ends_with(['#', '>']) && prompt.contains(['=', '-', '(']);
    is_prompt
        || cells(line).next().is_none()
        || is_rule(line)
        || is_record_title(line)
        || is_row_count(line)
        || line.starts_with("Time: ")
}

fn is_rule(line: &str) -> bool {
    line.contains(['-', '─', '═'])
        && line.chars().all(|c| matches!(c, '-' | '+' | '|' | ' ') || is_box_drawing(c.into()))
}

fn is_box_drawing(code: u32) -> bool {
    (0x2500..0x2580).contains(&code)
}

/// The line above each row of the expanded format.
fn is_record_title(line: &str) -> bool {
    line.contains("[ RECORD ") || line.starts_with("* Record ")
}

/// `(2 rows)`, in any language.
fn is_row_count(line: &str) -> bool {
    line.starts_with('(') && line.ends_with(')') && after_marker(line).is_none()
}

fn no_hex(text: &str) -> &'static str {
    if text.contains("\\000") {
        "this is bytea's escape format: run SET bytea_output = hex, and select the value again"
    } else if text.contains("(0 rows)") {
        "the query returned no rows"
    } else {
        "not a stored value: it is text with no hex in it (for binary input, use --binary)"
    }
}
