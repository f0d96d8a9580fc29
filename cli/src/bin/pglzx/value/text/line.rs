//! One line of psql's output: its cells, and whether it is only decoration. Each function takes
//! time in proportion to the line.

/// What ends a cell: the column separators and quotes of psql, CSV, SQL and arrays.
const CELL_ENDS: &[char] = &['|', '│', '║', ',', ';', '\t', '"', '\'', '`', '{', '}', ':'];
/// What marks a line that psql has wrapped.
const WRAP_MARKS: &[char] = &['.', '…', '+', '↵'];
/// What psql prints for the commands that surround a query.
const COMMAND_TAGS: &[&str] = &["BEGIN", "START TRANSACTION", "COMMIT", "ROLLBACK", "SET", "RESET"];
/// The digits of the longest integer that may stand beside a value.
const LONGEST_NUMBER: usize = 10;

/// What comes before and after `\x`, or the `0x` with which some clients start a cell.
pub fn split_at_marker(line: &str) -> Option<(&str, &str)> {
    let ends_cell = |before: &&str| {
        let last = before.chars().rfind(|c| CELL_ENDS.contains(c) || !is_padding(*c));
        last.is_none_or(|c| CELL_ENDS.contains(&c))
    };
    line.match_indices(['x', 'X']).find_map(|(at, _)| {
        let before = &line[..at];
        let before = before.strip_suffix('\\').or(before.strip_suffix('0').filter(ends_cell))?;
        Some((before, &line[at + 1..]))
    })
}

/// The cell at the start of `rest`, and what follows it. Spaces may group its digits, but a short
/// word after a long run of them is the next column of a table without borders.
pub fn split_cell(rest: &str) -> (&str, &str) {
    let rest = rest.trim_start_matches(' ');
    let cell = rest.split(CELL_ENDS).next().unwrap_or_default();
    let mut words = cell.split(char::is_whitespace);
    let run = words.next().unwrap_or_default();
    let next = words.find(|word| !word.is_empty());
    let has_neighbour = run.len() > 16 && next.is_some_and(|next| next.len() <= LONGEST_NUMBER);
    rest.split_at(if has_neighbour { run.len() } else { cell.len() })
}

/// The cells that hold something.
pub fn cells(line: &str) -> impl Iterator<Item = &str> {
    fields(line, false)
}

pub fn words(line: &str) -> impl Iterator<Item = &str> {
    fields(line, true)
}

/// The [`cells`], or the [`words`].
pub fn fields(line: &str, ends_at_space: bool) -> impl Iterator<Item = &str> {
    line.split(move |c: char| CELL_ENDS.contains(&c) || (ends_at_space && c.is_whitespace()))
        .map(|field| field.trim_matches(is_padding))
        .filter(|field| !field.is_empty())
}

/// The characters of a cell that must be hex digits.
pub fn digits(cell: &str) -> impl Iterator<Item = char> {
    cell.trim_matches(is_padding).chars().filter(|c| !c.is_whitespace())
}

pub fn is_hex(cell: &str) -> bool {
    digits(cell).all(|c| c.is_ascii_hexdigit())
}

/// Whether a cell is hex that cannot be an id or a name.
pub fn is_long_hex(cell: &str) -> bool {
    cell.len() > LONGEST_NUMBER && is_hex(cell)
}

/// Whether a line is a column's name and then a value.
pub fn starts_with_name(line: &str) -> bool {
    let mut words = words(line);
    let is_name = |word: &str| {
        word.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '?'))
            && !is_long_hex(word)
            && (!is_hex(word) || cells(line).nth(1).is_some())
    };
    words.next().is_some_and(is_name) && words.next().is_some()
}

/// Whether a line is a row's integers, and then the empty cell of a NULL.
pub fn has_null_value(line: &str) -> bool {
    line.starts_with(|c: char| c.is_ascii_digit())
        && line.ends_with([',', '|', '│'])
        && words(line).all(|word| word.parse::<u32>().is_ok())
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || WRAP_MARKS.contains(&c)
}

pub fn is_decoration(line: &str) -> bool {
    let prompt = line.split(' ').next().unwrap_or_default();
    let is_prompt = prompt.ends_with(['#', '>']) && prompt.contains(['=', '-', '(']);
    is_prompt
        || cells(line).next().is_none()
        || is_rule(line)
        || is_record_title(line)
        || is_row_count(line)
        || line.starts_with("Time: ")
        || COMMAND_TAGS.iter().any(|tag| line.trim_end_matches(';').eq_ignore_ascii_case(tag))
}

pub fn is_rule(line: &str) -> bool {
    line.chars().all(|c| matches!(c, '-' | '+' | '|' | ' ' | '\u{2500}'..'\u{2580}'))
        && line.contains(['-', '─', '═'])
}

/// The line above each row of the expanded format.
pub fn is_record_title(line: &str) -> bool {
    line.contains("[ RECORD ") || line.starts_with("* Record ")
}

/// `(2 rows)`, in any language.
pub fn is_row_count(line: &str) -> bool {
    line.starts_with('(') && line.ends_with(')') && split_at_marker(line).is_none()
}
