//! What `pglzx wal` calls damage, and what it reads all the same.

use crate::support::workload::fill;
use crate::support::writer::{Block, SEGMENT, Writer, body};
use crate::wal::{cluster, extract, parse, report};
use crate::{Sandbox, noise, prose};
use pglzx::columnar;
use rand::{SeedableRng, rngs::SmallRng};
use serde_json::Value;

/// The report of a run that must find damage, and say each of `phrases`.
#[track_caller]
fn broken(sandbox: &Sandbox, arguments: &str, phrases: &[&str]) -> Value {
    parse(sandbox.fails(&format!("pglzx wal --json -m off {arguments}"), phrases))
}

fn lsn(position: u64) -> String {
    format!("0/{position:08X}")
}

#[test]
fn broken_wal_is_named_and_the_rest_is_read() {
    let (sandbox, writer, names, _) = cluster();
    let sound = sandbox.read(&names[1]);
    let (lsn, _) = *writer.records.iter().find(|r| r.0 > writer.start + 1_500_000).unwrap();
    let changed = |at: usize, len: usize, byte: u8| {
        [&sound[..at], &vec![byte; len], &sound[at + len..]].concat()
    };
    for (bytes, phrase) in [
        (changed(lsn as usize % SEGMENT + 20, 4, 1), format!("LSN 0/{lsn:08X}: the record's CRC")),
        (changed(0, 8192, 0), "LSN 0/01100000".into()),
        (changed(0, 100, 0xff), "LSN 0/01100000".into()),
        (changed(11, 1, 0), "LSN 0/01100000".into()),
        (changed(SEGMENT / 2, SEGMENT / 2, 0), "LSN 0/01180000".into()),
        (sound[..SEGMENT / 2].to_vec(), "cut short".into()),
        ([&sound[..], b"x"].concat(), "longer than".into()),
    ] {
        sandbox.write(&names[1], bytes);
        let report = parse(sandbox.fails("pglzx wal --json -m off wal", &[&names[1], &phrase]));
        assert_eq!(report["problem_count"], 1, "{phrase}");
        assert_eq!(report["end"], format!("0/{:08X}", writer.lsn()));
        assert!(report["records"].as_u64().unwrap() > writer.records.len() as u64 * 2 / 3);
    }
}

#[test]
fn an_image_that_does_not_decode_is_a_problem() {
    let (sandbox, mut writer) = (Sandbox::new(), Writer::new(1, 8192));
    for (info, offset, len) in [(0, 0, 0), (4, 0, 0), (8, 0, 0), (16, 0, 0), (5, 8000, 9000)] {
        let block = Block { image: Some((info, offset, len, noise(99))), ..Block::default() };
        writer.record(10, 0, &body(&[block], b""));
    }
    for (version, hole_len) in [(columnar::VERSION, 0), (columnar::VERSION, 9000), (200, 0)] {
        let bytes = [&columnar::MAGIC[..], &[version, 0xff]].concat();
        let image = Some((4 | u8::from(hole_len > 0), hole_len.min(24), hole_len, bytes));
        writer.record(10, 0, &body(&[Block { image, ..Block::default() }], b""));
    }
    sandbox.write("segment", &writer.segments()[0].1);
    let phrases =
        ["segment: LSN 0/00100028", "columnar image is damaged", "version 200", "8 problems"];
    sandbox.fails("pglzx wal segment", &phrases);
}

#[test]
fn a_blank_segment_is_damage_only_between_sound_ones() {
    let (sandbox, writer, names, _) = cluster();
    let sound = [0..SEGMENT, 2 * SEGMENT..3 * SEGMENT].map(|at| writer.records_within(at).len());
    for blank in [vec![0; SEGMENT], sandbox.read(&names[0])] {
        sandbox.write(&names[1], blank);
        let found = broken(&sandbox, "wal", &[&names[1], "LSN 0/01100000"]);
        assert_eq!(found["records"], sound[0] + sound[1]);
        assert!(found["problem_count"] == 1 && found["gap_count"] == 0);
        for (edge, records) in [(&names[0], sound[0]), (&names[2], sound[1])] {
            let found = report(&sandbox, &format!("{edge} {}", names[1]));
            assert!(found["records"] == records && found["unused_segments"] == 1);
        }
    }
}

#[test]
fn a_blank_segment_before_a_new_timeline_is_damage() {
    let (sandbox, mut writer) = (Sandbox::new(), Writer::new(1, 8192));
    fill(&mut writer, &mut SmallRng::seed_from_u64(1), SEGMENT + 5000);
    writer.switch();
    let parent = writer.segments();
    writer.promote(2);
    for (name, bytes) in parent.iter().chain(writer.segments().last()) {
        sandbox.write(&format!("wal/{name}"), bytes);
    }
    assert_eq!(report(&sandbox, "wal")["records"], writer.records.len());
    sandbox.write(&format!("wal/{}", parent[1].0), vec![0; SEGMENT]);
    broken(&sandbox, "wal", &[&parent[1].0]);
}

#[test]
fn another_clusters_segment_in_an_unbroken_run_is_damage() {
    let (sandbox, _, names, _) = cluster();
    let change_cluster = |name: &str| {
        let mut segment = sandbox.read(name);
        segment[24] ^= 1;
        sandbox.write(name, segment);
    };
    for name in &names {
        change_cluster(name);
        assert_eq!(broken(&sandbox, "wal", &[name, "another cluster's"])["clusters"], 1);
        change_cluster(name);
    }

    // In a folder of its own, it is a cluster of its own.
    change_cluster(&names[2]);
    sandbox.ok(&format!("mkdir other && mv {} other", names[2]));
    assert_eq!(report(&sandbox, "wal other")["clusters"], 2);
}

#[test]
fn damage_counts_only_within_the_range() {
    let (sandbox, writer, names, _) = cluster();
    let (first, sound) = (writer.records_within(0..SEGMENT).len(), sandbox.read(&names[1]));
    let mut segment = sound.clone();
    segment[100_000..200_000].fill(0);
    sandbox.write(&names[1], segment);
    let after = writer.records_within(SEGMENT + 200_000..3 * SEGMENT);
    let found = report(&sandbox, &format!("wal --start {}", lsn(after[0].0)));
    assert_eq!(found["records"], after.len());
    assert_eq!(report(&sandbox, "wal --end 0/1100000")["records"], first);
    broken(&sandbox, "wal --start 0/1120000", &[&names[1]]);

    // Only the next segment shows that these zeros are not the end of WAL.
    sandbox.write(&names[1], [&sound[..SEGMENT / 2], &vec![0; SEGMENT / 2]].concat());
    broken(&sandbox, "wal --end 0/11F0000", &[&names[1]]);

    sandbox.write(&names[1], sound);
    for unreadable in [vec![], noise(SEGMENT)] {
        sandbox.write(&names[0], unreadable);
        assert_eq!(report(&sandbox, "wal --start 0/1100000")["segments"], 2);
        broken(&sandbox, "wal", &[&names[0]]);
    }
}

#[test]
fn the_copy_with_more_sound_records_counts() {
    let (sandbox, writer, names, _) = cluster();
    let sound = sandbox.read(&names[1]);
    let changed = |at: usize| [&sound[..at], &[!sound[at]], &sound[at + 1..]].concat();
    let half = [&sound[..SEGMENT / 2], &vec![0; SEGMENT / 2]].concat();
    // Two are damaged only in a record that they share with a neighbour.
    let last = writer.records_within(0..2 * SEGMENT).last().unwrap().1;
    assert!(sound[2] & 1 != 0 && (last as usize % SEGMENT) < SEGMENT - 16);
    let cut = [9000, 10, 0].map(|len| sound[..len].to_vec());
    for worse in [changed(500_000), changed(40), changed(SEGMENT - 1), half].into_iter().chain(cut)
    {
        for folder in ["a", "z"] {
            sandbox.write(&names[1].replace("wal", folder), &worse);
            for paths in [format!("{folder} wal"), format!("wal {folder}")] {
                let found = report(&sandbox, &paths);
                assert!(
                    found["records"] == writer.records.len() && found["duplicate_segments"] == 1
                );
            }
        }
    }

    // A `.partial` file counts too, if the whole one has less.
    sandbox.write(&format!("{}.partial", names[2]), sandbox.read(&names[2]));
    sandbox.write(&names[2], &sandbox.read(&names[2])[..9000]);
    assert_eq!(report(&sandbox, "wal")["records"], writer.records.len());
}

#[test]
fn a_lone_segment_is_read_whatever_has_become_of_its_start() {
    let (sandbox, writer, names, _) = cluster();
    let sound = sandbox.read(&names[1]);
    for path in [&names[1].replace("wal", "alone"), "unnamed"] {
        for (lost, byte) in [(0..24, 0), (0..40, 0xa5), (12..13, 1), (0..8192, 0), (0..300_001, 0)]
        {
            let mut segment = sound.clone();
            segment[lost.clone()].fill(byte);
            sandbox.write(path, segment);
            let found = broken(&sandbox, path, &[path]);
            let records = writer.records_within(SEGMENT + lost.end..2 * SEGMENT);
            assert_eq!(found["records"], records.len(), "{path}, {lost:?}");
            assert_eq!(found["start"], lsn(records[0].0));
        }
    }
}

#[test]
fn a_piece_of_a_segment_is_read() {
    let (sandbox, writer, names, _) = cluster();
    for piece in [0..50_000, 81_920..163_840, 12_345..700_001, 900_004..SEGMENT, 900_000..1_500_000]
    {
        sandbox.write("piece", &writer.bytes[piece.clone()]);
        let records = writer.records_within(piece.clone());
        for arguments in ["piece", "- <piece"] {
            let found = report(&sandbox, arguments);
            assert_eq!(found["records"], records.len(), "{piece:?}");
            assert_eq!(found["start"], lsn(records[0].0));
        }
        assert_eq!(report(&sandbox, "piece wal")["records"], writer.records.len());
    }
    sandbox.ok(&format!("split -b 81920 {} part-", names[0]));
    assert_eq!(report(&sandbox, "part-*")["records"], writer.records_within(0..SEGMENT).len());

    // Under a segment's name, it is not what recovery would take.
    sandbox.write(&names[0], &writer.bytes[8192..SEGMENT]);
    let found = broken(&sandbox, "wal", &[&names[0], "does not start where"]);
    assert_eq!(found["records"], writer.records_within(8192..3 * SEGMENT).len());
}

#[test]
fn json_is_printed_even_if_nothing_was_read() {
    let sandbox = Sandbox::new();
    sandbox.ok("mkdir none; echo words >text");
    for (path, cause) in [("none", "no WAL segments"), ("text", "text"), ("absent", "No such")] {
        let found = broken(&sandbox, &format!("{path} --extract pages"), &[path, cause]);
        assert!(found["records"] == 0 && found["problems"][0]["file"] == path);
        assert_eq!(sandbox.fails(&format!("pglzx wal {path}"), &[path, cause]), b"");
    }
    assert_eq!(sandbox.list("."), ["none", "text"]);
}

/// A page of `size` bytes with a hole from 100 to 500, and its image without that hole.
fn page_of(size: usize) -> (Vec<u8>, Vec<u8>) {
    let mut page = prose(2000)[..size].to_vec();
    let header = [100, 500, size as u16, size as u16 | 4];
    page[12..20].copy_from_slice(header.map(u16::to_le_bytes).as_flattened());
    page[100..500].fill(0);
    let joined = [&page[..100], &page[500..]].concat();
    (page, joined)
}

fn segment_with(magic: u16, images: Vec<(u8, u16, u16, Vec<u8>)>) -> Vec<u8> {
    let mut writer = Writer::new(1, 8192);
    writer.magic = magic;
    for image in images {
        writer.record(10, 0, &body(&[Block { image: Some(image), ..Block::default() }], b""));
    }
    writer.segments().remove(0).1
}

#[test]
fn the_image_flags_of_13_and_14_are_read() {
    let (page, joined) = page_of(8192);
    let stream = pglzx::compress(&joined, pglzx::Level::Stock).unwrap();
    for (magic, version) in [(0xD106, 13), (0xD10D, 14)] {
        // There, 2 means compressed, and 4 that recovery applies the image.
        let images = vec![(7, 100, 400, stream.clone()), (4, 0, 0, page.clone())];
        let sandbox = Sandbox::new();
        sandbox.write("segment", segment_with(magic, images));
        let found = extract(&sandbox, "segment --extract pages");
        assert!(found["versions"][0] == version && found["images_stored_as"]["pglz"] == 1);
        let saved = sandbox.list("pages").into_iter();
        assert!(
            saved
                .map(|name| sandbox.read(&format!("pages/{name}")))
                .eq([page.clone(), page.clone()])
        );
    }
}

#[test]
fn another_block_size_is_named_and_no_page_is_written() {
    for kb in [1, 4, 16, 32] {
        let (page, joined) = page_of(kb * 1024);
        for image in [
            (3, 100, 400, joined.clone()),
            (2, 0, 0, page),
            (7, 100, 400, pglzx::compress(&joined, pglzx::Level::Stock).unwrap()),
            (11, 100, 400, lz4::block::compress(&joined, None, false).unwrap()),
            (19, 100, 400, zstd::bulk::compress(&joined, 1).unwrap()),
        ] {
            let sandbox = Sandbox::new();
            sandbox.write("segment", segment_with(0xD118, vec![image; 3]));
            let phrase = format!("block size of {kb} KB");
            assert_eq!(broken(&sandbox, "segment --extract pages", &[&phrase])["problem_count"], 1);
            assert_eq!(sandbox.list("pages"), [""; 0]);
        }
    }
}
