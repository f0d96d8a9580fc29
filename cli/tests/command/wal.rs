//! `pglzx wal`, on generated folders. `server/check.py` tries it on real ones.

use crate::support::workload::fill;
use crate::support::writer::{Block, SEGMENT, Writer, body};
use crate::{Sandbox, noise};
use pglzx::{Level, columnar};
use pglzx_datagen::relations::{PageKind, without_hole};
use rand::{SeedableRng, rngs::SmallRng};
use serde_json::Value;
use std::io::Write;

/// Three segments in the folder `wal`, their names, and the pages of their images.
fn cluster() -> (Sandbox, Writer, Vec<String>, Vec<Vec<u8>>) {
    let (sandbox, mut writer) = (Sandbox::new(), Writer::new(16, 8192));
    let pages = fill(&mut writer, &mut SmallRng::seed_from_u64(1), 2 * SEGMENT + 100_000);
    let names = writer.segments().into_iter().map(|(name, bytes)| {
        sandbox.write(&format!("wal/{name}"), bytes);
        format!("wal/{name}")
    });
    let names = names.collect();
    (sandbox, writer, names, pages)
}

fn parse(json: Vec<u8>) -> Value {
    serde_json::from_slice(&json).unwrap()
}

fn report(sandbox: &Sandbox, arguments: &str) -> Value {
    parse(sandbox.ok(&format!("pglzx wal --json -m off {arguments}")))
}

#[test]
fn it_counts_and_extracts() {
    let (sandbox, writer, _, mut pages) = cluster();
    let whole = report(&sandbox, "wal --extract pages");
    assert_eq!(whole["records"], writer.records.len());
    assert_eq!(whole["images"], pages.len());
    assert!(whole["wal_bytes"].as_u64().unwrap().abs_diff(writer.bytes.len() as u64) < 100);
    assert_eq!(report(&sandbox, "wal --jobs 5"), whole);

    let names = sandbox.list("pages");
    let mut saved: Vec<_> =
        names.iter().map(|name| sandbox.read(&format!("pages/{name}"))).collect();
    saved.sort();
    pages.sort();
    assert!(saved == pages);
    assert!(names[0].starts_with("00000001-00000000-0100") && names[0].ends_with("_main"));
    sandbox.fails("pglzx wal wal --extract pages", &["pages: is not empty", "--force"]);
    sandbox.fails("ulimit -f 4; pglzx wal wal --extract full", &["full/00000001-"]);
    assert_eq!(sandbox.list("full"), [""; 0]);

    let (start, end) = (writer.records[10].0, writer.records[19].1);
    assert_eq!(report(&sandbox, &format!("wal -s 0/{start:X} -e 0/{end:x}"))["records"], 10);
}

#[test]
fn a_prediction_is_the_size_of_the_wal_written_that_way() {
    let (sandbox, mut page) = (Sandbox::new(), crate::prose(400)[..8192].to_vec());
    page[12..16].copy_from_slice([100u16, 3000].map(u16::to_le_bytes).as_flattened());
    let joined = [&page[..100], &page[3000..]].concat();
    let images = [
        ("off", 0, joined.clone()),
        ("balanced", 4, pglzx::compress(&joined, pglzx::Level::Balanced).unwrap()),
        ("lz4", 8, lz4::block::compress(&joined, None, false).unwrap()),
        ("zstd", 16, zstd::bulk::compress(&joined, 3).unwrap()),
    ];
    for (method, info, bytes) in &images {
        let mut writer = Writer::new(1, 8192);
        let block = Block { image: Some((info | 3, 100, 2900, bytes.clone())), ..Block::default() };
        for len in 0..16 {
            writer.record(10, 0, &body(std::slice::from_ref(&block), &noise(len)));
        }
        sandbox.write(method, &writer.segments()[0].1);
    }
    let reports =
        images.each_ref().map(|(m, ..)| parse(sandbox.ok(&format!("pglzx wal --json {m}"))));
    for from in &reports {
        for ((method, ..), written) in images.iter().zip(&reports) {
            assert_eq!(from["methods"][method]["wal_bytes"], written["wal_bytes"]);
            assert_eq!(from["methods"][method]["image_bytes"], written["image_bytes"]);
        }
    }
    let text = sandbox.text("pglzx wal off -m lz4");
    assert!(text.lines().last().unwrap().starts_with("Recommendation: wal_compression = lz4: "));
}

/// A segment with an image of each page, at a level of the columnar codec or plain, and the number
/// of columnar images in it.
fn segment_of(pages: &[Vec<u8>], level: Option<Level>) -> (Vec<u8>, usize) {
    let (mut writer, mut count) = (Writer::new(1, 8192), 0);
    for (page, number) in pages.iter().zip(0..) {
        let joined = without_hole(page);
        let hole_len = (page.len() - joined.len()) as u16;
        let has_hole = u8::from(hole_len > 0);
        let offset = u16::from_le_bytes([page[12], page[13]]) * u16::from(has_hole);
        let image = level.map(|level| columnar::encode(&joined, level).unwrap());
        let image = image.filter(|image| image.len() + 2 * usize::from(has_hole) < joined.len());
        count += usize::from(image.as_deref().is_some_and(columnar::is_columnar));
        let (info, bytes) = image.map_or((0, joined), |image| (4, image));
        let image = Some((info | 2 | has_hole, offset, hole_len, bytes));
        writer.record(10, 0, &body(&[Block { number, image, ..Block::default() }], b""));
    }
    (writer.segments().remove(0).1, count)
}

/// Pages of tables and indexes with their holes zeroed, and two without a hole that barely shrink.
fn table_pages() -> Vec<Vec<u8>> {
    let rng = &mut pglzx_datagen::rng(1);
    let mut page = |kind: PageKind| {
        let mut page = kind.generate(rng, 8192);
        let [lower, upper] = [12, 14].map(|at| u16::from_le_bytes([page[at], page[at + 1]]));
        page[lower.into()..upper.into()].fill(0);
        page
    };
    let pages = [PageKind::Heap, PageKind::BtreeLeaf].repeat(20).into_iter().map(&mut page);
    pages.chain([16, 1500].map(|zeros| [vec![0; zeros], noise(8192 - zeros)].concat())).collect()
}

#[test]
fn columnar_images_are_read_and_predicted() {
    let (sandbox, pages) = (Sandbox::new(), table_pages());
    sandbox.write("plain", segment_of(&pages, None).0);
    let predicted = parse(sandbox.ok("pglzx wal --json -m columnar-fast,columnar-balanced plain"));
    for level in [Level::Fast, Level::Balanced] {
        let (name, (segment, count)) =
            (format!("columnar-{level}"), segment_of(&pages, Some(level)));
        sandbox.write(&name, segment);
        let written = report(&sandbox, &format!("{name} --extract {level}"));
        assert!(count > 20 && written["images_stored_as"]["columnar"] == count);
        assert_ne!(written["images_stored_as"]["plain"], 0);
        for key in ["wal_bytes", "image_bytes"] {
            assert_eq!(predicted["methods"][&name][key], written[key]);
            assert_eq!(written["methods"]["off"][key], predicted[key]);
        }
        let saved = sandbox.list(level.name()).into_iter();
        assert!(saved.map(|file| sandbox.read(&format!("{level}/{file}"))).eq(pages.clone()));

        let text = sandbox.text(&format!("pglzx wal -m stock {name}"));
        assert!(
            text.contains(&format!("cannot replay this WAL: it holds {count} columnar images"))
        );
    }
}

#[test]
fn an_untidy_archive_reads_like_a_tidy_one() {
    let (sandbox, writer, names, _) = cluster();
    let segments = writer.segments();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&segments[0].1).unwrap();
    let mut lz4 = lz4::EncoderBuilder::new().build(Vec::new()).unwrap();
    lz4.write_all(&segments[1].1).unwrap();

    let [first, second, third] = [0, 1, 2].map(|index| &segments[index].0);
    for (name, bytes) in [
        (format!("0000000100000000/{first}-0a1b.gz"), gzip.finish().unwrap()),
        (format!("{second}.lz4"), lz4.finish().0),
        (format!("{second}.partial"), segments[1].1[..5000].to_vec()),
        (format!("{third}.partial.zst"), zstd::bulk::compress(&segments[2].1, 1).unwrap()),
        ("000000010000000000000013".into(), segments[0].1.clone()),
        ("000000010000000000000014".into(), vec![0; SEGMENT]),
        ("000000010000000000000015.partial".into(), vec![]),
        (format!("{first}.00000028.backup.gz"), noise(50)),
        (format!("{first}.sha256"), noise(64)),
        ("00000002.history".into(), noise(50)),
        (format!("archive_status/{first}.done"), vec![]),
    ] {
        sandbox.write(&format!("archive/{name}"), bytes);
    }
    let tidy = report(&sandbox, "wal");
    for paths in ["archive", "archive/*"] {
        let untidy = report(&sandbox, paths);
        assert_eq!(
            (&untidy["records"], &untidy["relations"]),
            (&tidy["records"], &tidy["relations"])
        );
        assert_eq!(
            (&untidy["unused_segments"], &untidy["duplicate_segments"]),
            (&3.into(), &1.into())
        );
    }
    assert_eq!(report(&sandbox, &format!("{} {}", names[2], names[0]))["gap_count"], 1);
    assert_eq!(report(&sandbox, "archive/000000010000000000000014")["records"], 0);

    for name in [format!("0000000100000000/{first}-0a1b.gz"), format!("{second}.lz4")] {
        let bytes = sandbox.read(&format!("archive/{name}"));
        sandbox.write(&format!("archive/{name}"), &bytes[..bytes.len() - 3]);
        sandbox.fails("pglzx wal -m off archive", &[&name]);
    }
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
fn what_is_not_our_wal_is_called_so() {
    let (sandbox, _, names, _) = cluster();
    let mut segment = sandbox.read(&names[0]);
    for (magic, phrase) in
        [(0xD10Du16, "PostgreSQL 14"), (0xD11A, "newer than 18"), (7, "not a WAL")]
    {
        segment[..2].copy_from_slice(&magic.to_le_bytes());
        sandbox.write("file", &segment);
        sandbox.fails("pglzx wal file", &["file: ", phrase]);
    }
    sandbox.fails("printf BZh9 >file; pglzx wal file", &["bzip2"]);
    sandbox.fails(": >file; pglzx wal file", &["empty"]);
    sandbox.fails("mkdir none; pglzx wal none", &["none: no WAL segments"]);
    sandbox.fails("pglzx wal -m off wal absent", &["absent: No such file"]);
}
