//! Ways of printing bytes that the command does not read. Each gets its name, and a command that
//! converts it.

use super::line::{cells, is_hex};

const XXD: &str = "this is xxd's listing: convert it with `xxd -r FILE`";
const HEXDUMP: &str = "this is the listing of hexdump -C: convert it with `cut -c 11-58 FILE`";
const LISTING: &str = "this is a listing with offsets, as of hexdump or od, which may leave out \
    lines or swap bytes: give the file that it lists, or list that with `xxd -p FILE`";
pub const BASE64: &str = "this looks like base64: convert its lines with `base64 -d FILE`, \
    or select the bytea without encode()";
const UTF16: &str =
    "this is UTF-16 with no byte order mark: convert it with `iconv -f UTF-16LE -t UTF-8 FILE`";
const ESCAPE: &str = "this is bytea's escape format: run SET bytea_output = hex and select the \
    bytea again, without encode(), or convert what psql -At printed with \
    `perl -pe 'chomp if eof; s/\\\\(\\\\|\\d{3})/$1 eq \"\\\\\" ? $1 : chr oct $1/ge' FILE`";

/// The message for a listing whose lines start with offsets, which would pass for hex.
pub fn listing(text: &str) -> Option<&'static str> {
    let first = text.lines().find(|line| is_listed(line))?;
    Some(match first.trim_end() {
        _ if text.lines().any(|line| line.trim() == "*") => LISTING,
        line if line.split(' ').next().is_some_and(|offset| offset.ends_with(':')) => XXD,
        line if line.ends_with('|') && line.find('|') == Some(60) => HEXDUMP,
        _ => LISTING,
    })
}

/// Whether a line is an offset and then shorter groups of digits.
fn is_listed(line: &str) -> bool {
    let mut words = line.split_whitespace().map(|word| word.trim_end_matches(':'));
    let [offset, group, next] = [(); 3].map(|()| words.next().filter(|word| is_hex(word)));
    let (Some(offset), Some(group)) = (offset, group) else { return false };
    (6..=8).contains(&offset.len())
        && offset.ends_with('0')
        && (2..offset.len()).contains(&group.len())
        && (offset.bytes().all(|digit| digit == b'0') || next.map(str::len) == Some(group.len()))
}

/// The message for text that holds no value in hex, if it is in another of bytea's encodings.
pub fn encoding(text: &str) -> Option<&'static str> {
    if is_escaped(text) {
        return Some(ESCAPE);
    }
    // Words and mistyped hex are made of base64's letters too.
    let is_scrambled = |cell: &str| {
        (cell.len() >= 24 || is_base64(cell))
            && cell.bytes().all(is_base64_digit)
            && cell.bytes().skip(1).any(|byte| byte.is_ascii_uppercase())
            && cell.bytes().any(|byte| byte.is_ascii_lowercase())
            && cell.bytes().filter(|byte| !byte.is_ascii_hexdigit()).count() > 1
    };
    let mut cells = text.split(['\n', '\r']).flat_map(cells);
    (!text.contains("\\x") && cells.any(is_scrambled)).then_some(BASE64)
}

/// The message for bytes that hold no value, if they are ASCII in UTF-16.
pub fn unmarked_utf16(bytes: &[u8]) -> Option<&'static str> {
    let is_ascii = |unit: &[u8]| matches!(unit, [b'\t'..=b'~', 0]);
    (bytes.len() > 8 && bytes.chunks(2).all(is_ascii)).then_some(UTF16)
}

/// Whether zeros are spelled out. `encode(..., 'escape')` leaves the other control characters.
pub fn is_escaped(text: &str) -> bool {
    text.contains("\\000") && !text.contains('\0')
}

pub fn is_base64(line: &str) -> bool {
    line.len().is_multiple_of(4) && line.bytes().all(is_base64_digit)
}

fn is_base64_digit(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}
