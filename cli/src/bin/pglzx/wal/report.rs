//! The report, for people.

use super::advice::advise;
use super::method::Method;
use super::survey::{Cost, STORED_AS, Survey};
use crate::text::{count, percent, seconds, size};
use pglzx::Backend;
use std::fmt::Display;
use std::io::{self, Write};

const GAPS_SHOWN: usize = 5;
const ARCHIVES: &str = "\
An archive's own compression can reverse this order, since it gains little on compressed images.";

pub fn write(survey: &Survey, top: usize, out: &mut dyn Write) -> io::Result<()> {
    overview(survey, out)?;
    if survey.counts.image_count() > 0 {
        methods(survey, out)?;
        writeln!(out, "{ARCHIVES}")?;
        relations(survey, top, out)?;
    }
    let advice = advise(survey);
    writeln!(out, "\nWith pglzx: {}", advice.with_pglzx.replace(". ", ".\n  "))?;
    // Scripts take this from the last line.
    writeln!(out, "\nOn the server as it is, with no new software:")?;
    writeln!(out, "Recommendation: {}", advice.as_it_is)
}

fn overview(survey: &Survey, out: &mut dyn Write) -> io::Result<()> {
    let counts = &survey.counts;
    write!(out, "read     {}", count(survey.segments, "segment"))?;
    if let Some((start, end)) = counts.span {
        let (versions, timelines) = (list(&survey.versions), list(&survey.timelines));
        write!(out, " of PostgreSQL {versions}, timeline {timelines}, {start} to {end}")?;
    }
    writeln!(out)?;
    if survey.clusters > 1 {
        writeln!(out, "mixed    the segments are from {} clusters", survey.clusters)?;
    }
    let skipped =
        [(survey.unused_segments, "unused segment"), (survey.duplicate_segments, "duplicate")];
    for (number, what) in skipped.into_iter().filter(|&(number, _)| number > 0) {
        writeln!(out, "skipped  {}", count(number, what))?;
    }
    for gap in survey.gaps.iter().take(GAPS_SHOWN) {
        writeln!(out, "gap      {} to {} on timeline {}", gap.start, gap.end, gap.timeline)?;
    }
    if let more @ 1.. = survey.gap_count.saturating_sub(GAPS_SHOWN as u64) {
        writeln!(out, "gap      and {more} more")?;
    }
    if survey.problem_count > 0 {
        writeln!(out, "broken   in {}", count(survey.problem_count, "place"))?;
    }

    writeln!(out, "records  {}, in {} of WAL", counts.records, size(survey.wal_bytes()))?;
    let (bytes, share) = (counts.image_bytes, percent(counts.image_bytes, survey.wal_bytes()));
    write!(out, "images   {}, in {}: {share:.1}% of the WAL", counts.image_count(), size(bytes))?;
    let kinds = counts.images.iter().zip(STORED_AS).filter(|&(&number, _)| number > 0);
    match list(kinds.map(|(number, name)| format!("{number} {name}"))) {
        kinds if kinds.is_empty() => writeln!(out)?,
        kinds => writeln!(out, " ({kinds})")?,
    }
    if let columnar @ 1.. = counts.columnar_count() {
        let images = count(columnar, "columnar image");
        writeln!(out, "note     stock PostgreSQL cannot replay this WAL: it holds {images}")?;
    }
    Ok(())
}

fn methods(survey: &Survey, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\nThe same work with each method (pglzx on {}):", Backend::detect())?;
    writeln!(
        out,
        "  method                         WAL  against now     images        CPU  per image"
    )?;
    for each in survey.predictions() {
        let name = match each.method {
            Method::Pglz => "PostgreSQL's pglz".into(),
            Method::Pglzx(level) => format!("pglzx {level}"),
            Method::Columnar(level) => format!("pglzx columnar {level}"),
            method => method.name().into(),
        };
        writeln!(
            out,
            "  {name:<23} {:>10} {:>+11.1}% {:>10} {:>10} {:>7.1} us",
            size(each.wal_bytes),
            percent(each.wal_bytes, survey.wal_bytes()) - 100.0,
            size(each.image_bytes),
            seconds(each.cpu),
            each.cpu.as_secs_f64() * 1e6 / survey.counts.image_count() as f64,
        )?;
    }
    Ok(())
}

fn relations(survey: &Survey, top: usize, out: &mut dyn Write) -> io::Result<()> {
    let heaviest = survey.heaviest(top);
    if heaviest.is_empty() {
        return Ok(());
    }
    let names: Vec<String> = (heaviest.iter())
        .map(|(id, _)| format!("{}/{}/{}", id.tablespace, id.database, id.filenode))
        .collect();
    let width = names.iter().map(String::len).fold("relation".len(), usize::max);

    writeln!(out, "\nThe heaviest relations (tablespace/database/filenode): image bytes and CPU")?;
    write!(out, "  {:<width$} {:>8} {:>9}", "relation", "images", "now")?;
    columns(&survey.methods, survey.methods.iter().map(|method| method.name()), out)?;
    for (name, (_, images)) in names.iter().zip(heaviest) {
        write!(out, "  {name:<width$} {:>8} {:>9}", images.count, size(images.bytes))?;
        columns(&survey.methods, images.costs.iter().map(|cost| size(cost.bytes)), out)?;
        if let [_off, costs @ ..] = &images.costs[..]
            && !costs.is_empty()
        {
            write!(out, "  {:width$} {:28}", "", "")?;
            columns(&survey.methods[1..], costs.iter().map(|&Cost { cpu, .. }| seconds(cpu)), out)?;
        }
    }
    Ok(())
}

/// Writes a cell for each method, as wide as a size or as the method's name.
fn columns(
    methods: &[Method],
    cells: impl Iterator<Item: Display>,
    out: &mut dyn Write,
) -> io::Result<()> {
    for (method, cell) in methods.iter().zip(cells) {
        write!(out, " {cell:>0$}", method.name().len().max(9))?;
    }
    writeln!(out)
}

fn list(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
