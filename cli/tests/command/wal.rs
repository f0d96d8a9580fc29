//! `pglzx wal`, on generated folders. `server/check.py` tries it on real ones.

use crate::support::workload::fill;
use crate::support::writer::{Block, SEGMENT, Writer, body};
use crate::{Sandbox, noise};
use pglzx::{Level, columnar};
use pglzx_datagen::relations::{PageKind, without_hole};
use rand::{SeedableRng, rngs::SmallRng};
use serde_json::Value;

/// Three segments in the folder `wal`, their names, and the pages of their images.
pub fn cluster() -> (Sandbox, Writer, Vec<String>, Vec<Vec<u8>>) {
    let (sandbox, mut writer) = (Sandbox::new(), Writer::new(16, 8192));
    let pages = fill(&mut writer, &mut SmallRng::seed_from_u64(1), 2 * SEGMENT + 100_000);
    let names = writer.segments().into_iter().map(|(name, bytes)| {
        sandbox.write(&format!("wal/{name}"), bytes);
        format!("wal/{name}")
    });
    let names = names.collect();
    (sandbox, writer, names, pages)
}

pub fn parse(json: Vec<u8>) -> Value {
    serde_json::from_slice(&json).unwrap()
}

pub fn report(sandbox: &Sandbox, arguments: &str) -> Value {
    parse(sandbox.ok(&format!("pglzx wal --json -m off {arguments}")))
}

/// The report of a run with `--extract`, which warns of what is stale in the pages.
pub fn extract(sandbox: &Sandbox, arguments: &str) -> Value {
    let output = sandbox.run(&format!("pglzx wal --json -m off {arguments}"));
    let messages = String::from_utf8_lossy(&output.stderr);
    let has_warned =
        messages.lines().count() == 1 && messages.contains("checksum and LSN are stale");
    assert!(output.status.success() && has_warned, "{messages}");
    parse(output.stdout)
}

#[test]
fn it_counts_and_extracts() {
    let (sandbox, writer, _, mut pages) = cluster();
    let whole = extract(&sandbox, "wal --extract pages");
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
        let written = extract(&sandbox, &format!("{name} --extract {level}"));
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
