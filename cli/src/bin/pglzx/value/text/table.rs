//! Hex as psql prints it, in any of its table formats, or as other tools do.
//!
//! Once the value has begun, a line that is neither hex nor psql's own decoration is an error, and
//! is never skipped.

use super::Rows;
use super::line::{self, cells, is_hex, is_long_hex, split_at_marker, starts_with_name, words};
use anyhow::{Context, Result, bail, ensure};

/// A run of letters and digits this long is data, and no column's name or title.
const DATA_RUN: usize = 48;

/// A line, with its number.
type Line<'a> = (&'a str, usize);

/// The rows that `text` spells.
pub fn parse(text: &str) -> Result<Rows> {
    let table = Table(text.trim_end_matches('\x1a'));
    let marked = table.content().find(|(line, _)| split_at_marker(line).is_some());
    let Some((first_line, first)) = marked.or_else(|| table.first_bare_hex()) else {
        ensure!(!text.contains("(0 rows)"), "the query returned no rows");
        table.content().try_for_each(refuse_mistyped)?;
        bail!("not a stored value: it is text with no hex in it (for binary input, use --binary)");
    };
    // The expanded format gives each column a line, which starts with the column's name.
    let is_expanded = table.has_record_titles() || starts_with_name(first_line);

    let mut rows = Rows::default();
    let header = table.content().take_while(|&(_, number)| number < first).last();
    rows.has_chunk_seq = header.is_some_and(|(line, _)| names_chunk_seq(line));
    match marked {
        Some(_) => table.read_marked(first, is_expanded, &mut rows)?,
        None => table.read_bare((first_line, first), is_expanded, &mut rows)?,
    }
    ensure!(rows.is_whole(), "the hex has an odd number of digits: was it cut short?");
    Ok(rows)
}

/// The whole text.
struct Table<'a>(&'a str);

impl<'a> Table<'a> {
    fn lines(&self) -> impl Iterator<Item = Line<'a>> {
        self.0.split(if self.0.contains('\n') { '\n' } else { '\r' }).map(str::trim).zip(1..)
    }

    fn content(&self) -> impl Iterator<Item = Line<'a>> {
        self.lines().filter(|(line, _)| !line::is_decoration(line))
    }

    fn has_record_titles(&self) -> bool {
        self.lines().any(|(line, _)| line::is_record_title(line))
    }

    /// Reads values that start with `\x`, of which the first is on line `first`.
    fn read_marked(&self, first: usize, is_expanded: bool, rows: &mut Rows) -> Result<()> {
        for (line, number) in self.content() {
            if let Some((before, rest)) = split_at_marker(line) {
                ensure!(
                    split_at_marker(rest).is_none(),
                    "line {number} holds several values: \
                     select one column, or one element of t_attrs"
                );
                let (cell, after) = line::split_cell(rest);
                rows.begin(number)?;
                rows.add_hex(cell, number)?;
                rows.add_numbers(words(before).chain(words(after)))?;
            } else if is_expanded && starts_with_name(line) {
                if words(line).count() == 2 {
                    rows.has_chunk_seq |= names_chunk_seq(line);
                    rows.add_numbers(words(line))?;
                }
            } else if line::has_null_value(line) {
                rows.begin(number)?;
                rows.add_numbers(words(line))?;
            } else if number > first {
                rows.add_hex(only_cell(line, number)?, number)?;
            }
        }
        Ok(())
    }

    /// Reads values without `\x`. Only other columns can show where one of their rows begins.
    fn read_bare(&self, first: Line, is_expanded: bool, rows: &mut Rows) -> Result<()> {
        let ends_at_space = rows.has_chunk_seq;
        let fields = |line| line::fields(line, ends_at_space);
        let columns = fields(first.0).count();
        let column = fields(first.0).position(is_long_hex);
        let is_alone = fields(first.0).filter(|field| is_long_hex(field)).count() == 1;
        let column = column.filter(|_| columns > 1 && is_alone);

        for (line, number) in self.content() {
            if number < first.1 {
                refuse_mistyped((line, number))?;
            } else if let Some(column) = column.filter(|_| fields(line).count() == columns) {
                rows.begin(number)?;
                for (index, field) in fields(line).enumerate() {
                    match index == column {
                        true => rows.add_hex(field, number)?,
                        false => rows.add_numbers([field].into_iter())?,
                    }
                }
            } else if number == first.1 {
                let last_word = words(line).last().filter(|_| is_expanded);
                rows.begin(number)?;
                rows.add_hex(last_word.map_or_else(|| only_cell(line, number), Ok)?, number)?;
            } else {
                rows.add_hex(only_cell(line, number)?, number)?;
            }
        }
        Ok(())
    }

    /// Where a value without `\x` begins. A column's name can be hex too, so this skips what the
    /// table's shape shows to be a header.
    fn first_bare_hex(&self) -> Option<Line<'a>> {
        let (top, last) = (self.content().next()?.1, self.content().last()?.1);
        let rule =
            self.lines().find(|&(line, at)| (top..last).contains(&at) && line::is_rule(line));
        // Wrapped hex never starts with its shortest line.
        let mut content = self.content().map(|(line, _)| line);
        let starts_with_word = content.next().zip(content.next()).is_some_and(|(first, second)| {
            first.len() < second.len() && first.chars().all(char::is_alphabetic)
        });
        let header_end = match rule {
            _ if self.has_record_titles() => 0,
            Some((_, number)) => number,
            None if top < last && self.lines().any(|(line, _)| line::is_row_count(line)) => top,
            None if starts_with_word => top,
            None => 0,
        };
        let has_hex = |line| cells(line).last().is_some_and(is_hex) || cells(line).any(is_long_hex);
        self.content().find(|&(line, number)| number > header_end && has_hex(line))
    }
}

/// Fails if a line that would be skipped holds data, with something in it that is no hex digit.
fn refuse_mistyped((line, number): Line) -> Result<()> {
    let mut runs = line.split(|c: char| !c.is_ascii_alphanumeric());
    if runs.any(|run| run.len() >= DATA_RUN) {
        let data = cells(line).max_by_key(|cell| cell.len());
        Rows::default().add_hex(data.unwrap_or(line), number)?;
    }
    Ok(())
}

fn only_cell(line: &str, number: usize) -> Result<&str> {
    let mut cells = cells(line);
    let cell = cells.next().filter(|_| cells.next().is_none());
    cell.with_context(|| {
        format!(
            "line {number} has several columns, or is no part of the value: \
             select the bytea without encode(), and give only the query's output"
        )
    })
}

/// Whether a header has that column. An echoed query's `ORDER BY chunk_seq` does not count.
fn names_chunk_seq(line: &str) -> bool {
    let mut columns = words(line).take_while(|word| !word.eq_ignore_ascii_case("by"));
    columns.any(|word| word.eq_ignore_ascii_case("chunk_seq"))
}
