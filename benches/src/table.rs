//! Markdown tables that also line up on a terminal.

use std::fmt;

/// A label column and columns of figures.
pub struct Table(Vec<Vec<String>>);

impl Table {
    /// A table with this header.
    pub fn new(corner: &str, columns: impl IntoIterator<Item = impl ToString>) -> Table {
        let mut table = Table(Vec::new());
        table.row(corner, columns);
        table
    }

    /// Adds a row, with as many cells as the header has.
    pub fn row(&mut self, label: &str, cells: impl IntoIterator<Item = impl ToString>) {
        let cells = cells.into_iter().map(|cell| cell.to_string());
        self.0.push([label.to_string()].into_iter().chain(cells).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| self.0.iter().map(|row| row[column].len()).fold(3, usize::max);
        for (index, row) in self.0.iter().enumerate() {
            write!(f, "| {:1$} |", row[0], width(0))?;
            for (column, cell) in row.iter().enumerate().skip(1) {
                write!(f, " {cell:>0$} |", width(column))?;
            }
            if index == 0 {
                write!(f, "\n| {} |", "-".repeat(width(0)))?;
                (1..row.len())
                    .try_for_each(|column| write!(f, " {:->1$} |", ":", width(column)))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

/// A ratio of speeds to two digits, since a third would be noise. A dash stands for none.
pub fn times(ratio: Option<f64>) -> String {
    match ratio {
        None => "-".into(),
        Some(x @ ..0.01) => format!("{x:.3}x"),
        Some(x @ ..0.995) => format!("{x:.2}x"),
        Some(x @ ..9.95) => format!("{x:.1}x"),
        Some(x) => format!("{x:.0}x"),
    }
}
