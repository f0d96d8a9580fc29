//! The streaming decoder beside the one-shot decoder, on PostgreSQL's streams in TOAST chunks.
//!
//! `PGLZX_BENCH_DATA` names a folder of data sets to use in place of the built-in ones.

use pglzx::{Decompressor, Strategy};
use pglzx_benches::data::{self, size_name};
use pglzx_benches::{table::Table, task::Task, timer};
use pglzx_testkit::oracle;
use std::hint::black_box;
use std::time::Duration;

/// The bytes of a value in one row of a TOAST table.
const TOAST_CHUNK: usize = 1996;
/// The sizes of the output buffer, which each call reuses.
const ROOMS: [usize; 4] = [1 << 10, 4 << 10, 8 << 10, 64 << 10];

fn main() -> Result<(), String> {
    let columns = ["one-shot, MB/s".into()].into_iter().chain(ROOMS.map(size_name));
    let mut table = Table::new("speed / one-shot, by output buffer", columns);
    for set in data::from_environment()? {
        let compress = |raw| Some((oracle::compress(raw, &Strategy::DEFAULT)?, raw));
        let values: &[(Vec<u8>, &[u8])] =
            &set.records.iter().map(Vec::as_slice).filter_map(compress).collect::<Vec<_>>();
        let Some(longest) = values.iter().map(|(_, raw)| raw.len()).max() else { continue };
        let bytes = values.iter().map(|(_, raw)| raw.len()).sum();

        let mut buffer = vec![1; longest];
        let mut tasks = vec![Task {
            bytes,
            run: Box::new(move || {
                for (stream, raw) in values {
                    pglzx::decompress_into(stream, black_box(&mut buffer[..raw.len()])).unwrap();
                }
            }),
        }];
        for room in ROOMS {
            let mut buffer = vec![1; room];
            for (stream, raw) in values {
                let mut found = Vec::<u8>::new();
                in_chunks(stream, raw.len(), &mut buffer, |output| found.extend(output));
                assert!(found == *raw, "a record of {} decodes to other bytes", set.name);
            }
            let run = move || {
                for (stream, raw) in values {
                    in_chunks(stream, raw.len(), &mut buffer, |output| _ = black_box(output));
                }
            };
            tasks.push(Task { bytes, run: Box::new(run) });
        }
        let speeds = timer::race(&mut tasks, Duration::from_secs(1));
        let ratios = speeds[1..].iter().map(|speed| format!("{:.2}x", speed / speeds[0]));
        table.row(&set.name, [format!("{:.0}", speeds[0])].into_iter().chain(ratios));
    }
    print!("{table}");
    Ok(())
}

fn in_chunks(stream: &[u8], raw_size: usize, buffer: &mut [u8], mut take: impl FnMut(&[u8])) {
    let mut decoder = Decompressor::new().stream(raw_size);
    for mut chunk in stream.chunks(TOAST_CHUNK) {
        while !chunk.is_empty() {
            let progress = decoder.decode(chunk, buffer).unwrap();
            take(&buffer[..progress.written]);
            chunk = &chunk[progress.read..];
        }
    }
    decoder.finish().unwrap();
}
