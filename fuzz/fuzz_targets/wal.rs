//! The WAL reader: it never panics, reads sound WAL exactly, and keeps all that precedes damage.

#![no_main]

#[path = "../../cli/tests/support/writer.rs"]
mod writer;

use libfuzzer_sys::fuzz_target;
use pglzx_cli::wal::{BLOCK_SIZE, Event, Layout, Lsn, Reader, Segment};
use writer::{Block, Writer, body};

const PAGE_SIZE: usize = 1024;
/// More WAL than this finds nothing new, and slows the search.
const ENOUGH: usize = 32 * PAGE_SIZE;

fuzz_target!(|input: &[u8]| {
    let mut wal = Writer::new(1, PAGE_SIZE);
    wal.record(10, 0, &[]);
    let (mut malformed, mut damage) = (Vec::new(), Vec::new());

    // The input is a script, so that records get the right CRC and the search gets past it.
    let mut script = input;
    while let [step, a, b, len, rest @ ..] = script
        && wal.bytes.len() < ENOUGH
    {
        let number = u16::from_le_bytes([*a, *b]);
        let bytes;
        (bytes, script) = rest.split_at(rest.len().min(usize::from(*len)));
        match step % 8 {
            0 => _ = wal.record(10, 0, &body(&[], &vec![*len; usize::from(number % 3000)])),
            1 => malformed.push(wal.record(*a | 1, *b, bytes)),
            2 => {
                let image = Some((step / 8, 24, number, bytes.to_vec()));
                let blocks = [Block { image, ..Block::default() }];
                malformed.push(wal.record(10, 0, &body(&blocks, &[])));
            }
            3 => {
                wal.abandon_record();
                wal.record(0, 0xd0, &[]);
            }
            4 => wal.promote(wal.timeline + 1),
            _ => damage.push((usize::from(number), bytes)),
        }
    }

    let (records, problems) = read(&wal, &wal.bytes, 0);
    let mut seen = [records, problems.clone()].concat();
    seen.sort_unstable();
    assert!(seen.iter().eq(wal.records.iter().map(|(start, _)| start)));
    assert!(problems.iter().all(|lsn| malformed.contains(lsn)));

    let mut damaged = wal.bytes.clone();
    let mut sound = damaged.len();
    for (at, bytes) in damage {
        let at = at % wal.bytes.len();
        sound = sound.min(at);
        damaged.iter_mut().skip(at).zip(bytes).for_each(|(old, new)| *old = *new);
        if bytes.is_empty() {
            damaged.truncate(at);
        }
    }
    let (after, _) = read(&wal, &damaged, 0);
    assert!(after.is_sorted_by(|a, b| a < b));
    for &(start, end) in &wal.records {
        let is_sound = end <= wal.start + sound as u64 && !problems.contains(&start);
        assert!(!is_sound || after.contains(&start));
    }
    let _ = Layout::parse(&damaged);

    // A piece may start at any byte.
    let (in_piece, _) = read(&wal, &damaged, sound / 3);
    assert!(in_piece.is_sorted_by(|a, b| a < b));
});

/// Where the records and the problems of `bytes` are, from the offset `from` on.
fn read(wal: &Writer, bytes: &[u8], from: usize) -> (Vec<u64>, Vec<u64>) {
    let layout = Layout::parse(&wal.bytes).unwrap();
    let (timeline, start) = (wal.timeline, Lsn(wal.start).after(from));
    let segment = Segment { name: "fuzz".into(), layout, timeline, start, partial: true };
    let (mut reader, mut records, mut problems) = (Reader::default(), Vec::new(), Vec::new());
    let mut visit = |event: Event| match event {
        Event::Record(record) => {
            records.push(record.lsn.0);
            record.images.iter().for_each(|image| _ = image.restore(&mut [0; BLOCK_SIZE]));
        }
        Event::Problem(problem) => problems.extend(problem.lsn.map(|lsn| lsn.0)),
        Event::Gap(gap) => panic!("{gap:?} in one segment"),
    };
    reader.read(&segment, bytes.get(from..).unwrap_or_default(), &mut visit);
    reader.finish(&mut visit);
    (records, problems)
}
