//! `pglzx wal`: one thread reads records, and the others restore and recompress their images.

mod advice;
mod extract;
mod json;
pub mod method;
mod progress;
mod report;
mod survey;
mod worker;

use crate::args::Wal;
use crate::output::print;
use crate::text::count;
use anyhow::{Result, ensure};
use extract::Extractor;
use method::Method;
use pglzx_cli::wal::{self, Event, Found, Lsn, Problem, Reader};
use std::cell::Cell;
use std::num::NonZero;
use std::ops::Range;
use std::sync::{Mutex, mpsc};
use std::thread;
use survey::Survey;
use worker::{Batch, Worker};

pub fn run(args: &Wal) -> Result<()> {
    let range = args.start.unwrap_or(Lsn(0))..args.end.unwrap_or(Lsn(u64::MAX));
    ensure!(range.start <= range.end, "--start is after --end");
    let mut found = wal::find(&args.paths);
    let is_empty = found.segments.is_empty() && (found.unused == 0 || !found.problems.is_empty());
    if is_empty && found.problems.is_empty() {
        found.problems.extend(args.paths.iter().map(|path| Problem {
            file: path.to_string_lossy().into(),
            lsn: None,
            cause: "no WAL segments there".into(),
        }));
    }
    keep_problems_within(&mut found, &range);

    let folder = args.extract.as_deref().filter(|_| !is_empty);
    let extractor = folder.map(|folder| Extractor::new(folder, args.force)).transpose()?;
    let methods = Method::chosen(&args.method);
    let survey = Mutex::new(Survey::new(&found, &range, &methods));
    let jobs = args.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);

    thread::scope(|scope| {
        // The channel holds one batch, so the reader waits for the workers and memory is bounded.
        let (sender, receiver) = mpsc::sync_channel(1);
        let receiver = std::sync::Arc::new(Mutex::new(receiver));
        for _ in 0..jobs {
            let worker = Worker::new(&methods, extractor.as_ref(), &survey);
            let receiver = receiver.clone();
            thread::Builder::new().spawn_scoped(scope, move || worker.serve(&receiver))?;
        }
        drop(receiver);
        read(&found, &range, &survey, &sender);
        anyhow::Ok(())
    })?;

    let survey = survey::lock(&survey).finish()?;
    let printed = print(|out| match args.json {
        true => json::write(&survey, args.top, out),
        false if is_empty => Ok(()),
        false => report::write(&survey, args.top, out),
    });
    extractor.iter().for_each(Extractor::warn_of_stale_headers);
    ensure!(!is_empty, "no WAL was read");
    let problems = count(survey.problem_count, "problem");
    ensure!(survey.problem_count == 0, "{problems} found: the report covers the rest of the WAL");
    printed
}

/// Drops the files that cannot be read, if their names put them outside `range`.
fn keep_problems_within(found: &mut Found, range: &Range<Lsn>) {
    let size = found.segments.iter().map(|file| file.segment.layout.segment_size()).max();
    found.problems.retain(|problem| {
        let extent = problem.lsn.zip(size).map(|(start, size)| start..start.after(size));
        extent.is_none_or(|extent| wal::overlaps(range, extent))
    });
}

/// Reads every segment, and sends the records in `range` to the workers.
fn read(
    found: &Found,
    range: &Range<Lsn>,
    survey: &Mutex<Survey>,
    workers: &mpsc::SyncSender<Batch>,
) {
    let mut batch = Batch::default();
    for cluster in found.segments.chunk_by(|a, b| a.segment.layout == b.segment.layout) {
        // Whether its pages have the usual size, once its first image has told.
        let is_readable = Cell::new(None);
        let mut visit = |event: Event| match event {
            _ if is_readable.get() == Some(false) => {}
            Event::Record(record) => {
                if let (None, Some(image)) = (is_readable.get(), record.images.first()) {
                    let checked = image.check_block_size();
                    is_readable.set(Some(checked.is_ok()));
                    if let Err(cause) = checked {
                        let (file, lsn) = (record.file.clone(), Some(record.lsn));
                        return survey::lock(survey).add_problem(Problem { file, lsn, cause });
                    }
                }
                batch.add(&record);
                if batch.is_full() {
                    // If no worker is left, they have panicked, and the scope passes that on.
                    let _ = workers.send(std::mem::take(&mut batch));
                }
            }
            Event::Problem(problem) => survey::lock(survey).add_problem(problem),
            Event::Gap(gap) => survey::lock(survey).add_gap(gap),
        };
        let mut reader = Reader::within(range.clone());
        for file in cluster {
            if reader.wants(&file.segment) && is_readable.get() != Some(false) {
                if !survey::lock(survey).begin_segment() {
                    return;
                }
                file.read(&mut reader, &mut visit);
            }
        }
        reader.finish(&mut visit);
    }
    let _ = workers.send(batch);
}
