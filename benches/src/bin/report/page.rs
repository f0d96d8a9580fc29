//! Writes results into the repository's performance page.

use std::fs;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/performance.md");
const PLOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/performance.svg");

/// Replaces what stands between the section's two markers.
pub fn write_section(section: &str, text: &str) -> Result<(), String> {
    let page = fs::read_to_string(PAGE).map_err(|error| format!("{PAGE}: {error}"))?;
    let (begin, end) = (format!("<!-- begin {section} -->"), format!("<!-- end {section} -->"));
    let missing = |marker| format!("{PAGE}: no line {marker}");
    let (before, rest) = page.split_once(&begin).ok_or_else(|| missing(&begin))?;
    let (_, after) = rest.split_once(&end).ok_or_else(|| missing(&end))?;
    replace(PAGE, &format!("{before}{begin}\n{text}{end}{after}"))
}

pub fn write_plot(svg: &str) -> Result<(), String> {
    replace(PLOT, svg)
}

fn replace(path: &str, text: &str) -> Result<(), String> {
    let staged = format!("{path}.new");
    let written = fs::write(&staged, text).and_then(|()| fs::rename(&staged, path));
    written.map_err(|error| format!("{path}: {error}"))
}
