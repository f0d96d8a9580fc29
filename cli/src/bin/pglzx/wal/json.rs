//! The report, for programs. Its keys are stable: `docs/wal.md` lists them.

use super::advice::advise;
use super::survey::{STORED_AS, Survey};
use crate::text::percent;
use pglzx::Backend;
use serde_json::{Value, json};
use std::io::{self, Write};

pub fn write(survey: &Survey, top: usize, out: &mut dyn Write) -> io::Result<()> {
    let counts = &survey.counts;
    let methods = survey.predictions().into_iter().map(|each| {
        let figures = json!({
            "wal_bytes": each.wal_bytes,
            "image_bytes": each.image_bytes,
            "cpu_seconds": each.cpu.as_secs_f64(),
        });
        (each.method.name(), figures)
    });
    let relations = survey.heaviest(top).into_iter().map(|(relation, images)| {
        let methods = survey.methods.iter().zip(&images.costs).map(|(method, cost)| {
            (
                method.name(),
                json!({"image_bytes": cost.bytes, "cpu_seconds": cost.cpu.as_secs_f64()}),
            )
        });
        json!({
            "tablespace": relation.tablespace,
            "database": relation.database,
            "filenode": relation.filenode,
            "images": images.count,
            "image_bytes": images.bytes,
            "methods": Value::from_iter(methods),
        })
    });
    let gaps = survey.gaps.iter().map(|gap| {
        json!({"timeline": gap.timeline, "start": gap.start.to_string(), "end": gap.end.to_string()})
    });
    let problems = survey.problems.iter().map(|problem| {
        let lsn = problem.lsn.map(|lsn| lsn.to_string());
        json!({"file": *problem.file, "lsn": lsn, "cause": problem.cause})
    });

    let advice = advise(survey);
    let report = json!({
        "versions": survey.versions,
        "timelines": survey.timelines,
        "clusters": survey.clusters,
        "segments": survey.segments,
        "unused_segments": survey.unused_segments,
        "duplicate_segments": survey.duplicate_segments,
        "start": counts.span.map(|(start, _)| start.to_string()),
        "end": counts.span.map(|(_, end)| end.to_string()),
        "records": counts.records,
        "wal_bytes": survey.wal_bytes(),
        "images": counts.image_count(),
        "image_bytes": counts.image_bytes,
        "image_percent": percent(counts.image_bytes, survey.wal_bytes()),
        "images_stored_as": Value::from_iter(STORED_AS.into_iter().zip(counts.images)),
        "backend": Backend::detect().name(),
        "methods": Value::from_iter(methods),
        "relations": Value::from_iter(relations),
        "gap_count": survey.gap_count,
        "gaps": Value::from_iter(gaps),
        "problem_count": survey.problem_count,
        "problems": Value::from_iter(problems),
        "recommendation": advice.as_it_is,
        "pglzx_recommendation": advice.with_pglzx,
    });
    writeln!(out, "{report:#}")
}
