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
use anyhow::{Result, bail, ensure};
use extract::Extractor;
use method::Method;
use pglzx_cli::wal::{self, Event, Found, Lsn, Reader};
use std::num::NonZero;
use std::sync::{Mutex, mpsc};
use std::thread;
use survey::Survey;
use worker::{Batch, Worker};

pub fn run(args: &Wal) -> Result<()> {
    let range = args.start.unwrap_or(Lsn(0))..args.end.unwrap_or(Lsn(u64::MAX));
    ensure!(range.start <= range.end, "--start is after --end");
    let mut found = wal::find(&args.paths);
    if found.segments.is_empty() && (found.unused == 0 || !found.problems.is_empty()) {
        let Some(last) = found.problems.pop() else {
            let paths: Vec<_> = args.paths.iter().map(|path| path.display().to_string()).collect();
            bail!("{}: no WAL segments there", paths.join(", "));
        };
        found.problems.iter().for_each(crate::warn);
        bail!("{last}");
    }
    found
        .segments
        .retain(|file| file.segment.start < range.end && range.start < file.segment.end());

    let extractor =
        args.extract.as_deref().map(|dir| Extractor::new(dir, args.force)).transpose()?;
    let methods = Method::chosen(&args.method);
    let survey = Mutex::new(Survey::new(&found, &methods));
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
        false => report::write(&survey, args.top, out),
    });
    let problems = count(survey.problem_count, "problem");
    ensure!(survey.problem_count == 0, "{problems} found: the report covers the rest of the WAL");
    printed
}

/// Reads every segment, and sends the records in `range` to the workers.
fn read(
    found: &Found,
    range: &std::ops::Range<Lsn>,
    survey: &Mutex<Survey>,
    workers: &mpsc::SyncSender<Batch>,
) {
    let mut batch = Batch::default();
    let mut visit = |event: Event| match event {
        Event::Record(record) if range.start <= record.lsn && record.end <= range.end => {
            batch.add(&record);
            if batch.is_full() {
                // If no worker is left, they have panicked, and the scope passes that on.
                let _ = workers.send(std::mem::take(&mut batch));
            }
        }
        Event::Problem(problem) if problem.lsn < Some(range.end) => {
            survey::lock(survey).add_problem(problem);
        }
        Event::Gap(gap) => survey::lock(survey).add_gap(gap),
        _ => {}
    };
    let mut reader = Reader::default();
    for file in &found.segments {
        if !survey::lock(survey).begin_segment() {
            return;
        }
        file.read(&mut reader, &mut visit);
    }
    reader.finish(&mut visit);
    let _ = workers.send(batch);
}
