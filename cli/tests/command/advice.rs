//! What `pglzx wal` measures and advises. The rule has its own tests, on tables of figures.

use crate::Sandbox;
use crate::support::writer::{Block, Writer, body};
use pglzx::{Level, columnar};
use pglzx_datagen::relations::PageKind;
use serde_json::Value;

/// The flags of a page image that say how it is stored.
const PLAIN: u8 = 0;
const PGLZ: u8 = 4;
const ZSTD: u8 = 16;

/// Writes the folder `wal`, with images of tables' and indexes' pages, each stored by `pack`.
fn wal_of(images: u32, flag: u8, pack: fn(&[u8]) -> Option<Vec<u8>>) -> Sandbox {
    let (sandbox, mut writer) = (Sandbox::new(), Writer::new(1, 8192));
    let rng = &mut pglzx_datagen::rng(1);
    for number in 0..images {
        let page = [PageKind::Heap, PageKind::BtreeLeaf][number as usize % 2].generate(rng, 8192);
        let packed = pack(&page).filter(|bytes| bytes.len() < page.len());
        let (flag, bytes) = packed.map_or((PLAIN, page), |bytes| (flag, bytes));
        let image = Some((flag | 2, 0, 0, bytes));
        writer.record(10, 0, &body(&[Block { number, image, ..Block::default() }], b""));
    }
    for (name, bytes) in writer.segments() {
        sandbox.write(&format!("wal/{name}"), bytes);
    }
    sandbox
}

fn report(sandbox: &Sandbox, flags: &str) -> Value {
    serde_json::from_slice(&sandbox.ok(&format!("pglzx wal --json wal {flags}"))).unwrap()
}

fn advice(report: &Value) -> [String; 2] {
    ["recommendation", "pglzx_recommendation"].map(|key| report[key].as_str().unwrap().into())
}

#[test]
fn postgresqls_own_pglz_is_measured_soundly_from_many_threads() {
    let report = report(&wal_of(600, PLAIN, |_| None), "-m pglz,stock --jobs 8");
    let methods = &report["methods"];
    for key in ["wal_bytes", "image_bytes"] {
        assert_eq!(methods["pglz"][key], methods["stock"][key]);
        assert!(methods["pglz"][key].as_u64() < methods["off"][key].as_u64());
    }
    assert!(methods["pglz"]["cpu_seconds"].as_f64().unwrap() > 0.0);
}

#[test]
fn every_run_gives_the_same_two_recommendations() {
    let sandbox = wal_of(130, PLAIN, |_| None);
    let [as_it_is, with_pglzx] = advice(&report(&sandbox, "--jobs 1"));
    assert!(as_it_is.starts_with("wal_compression = zstd: ") && !as_it_is.contains("pglzx"));
    assert!(as_it_is.contains("built without zstd"), "{as_it_is}");
    assert!(with_pglzx.contains("pglzx.wal_columnar = on") && with_pglzx.contains("every standby"));

    for jobs in [2, 7] {
        let text = sandbox.text(&format!("pglzx wal wal --jobs {jobs}"));
        assert_eq!(text.lines().last().unwrap(), format!("Recommendation: {as_it_is}"));
        assert!(text.replace("\n  ", " ").contains(&format!("\nWith pglzx: {with_pglzx}\n")));
        assert!(text.contains("\n  PostgreSQL's pglz ") && text.contains("can reverse this order"));
    }
}

#[test]
fn a_server_that_has_taken_the_advice_is_left_alone() {
    let sandbox = wal_of(30, ZSTD, |page| zstd::bulk::compress(page, 3).ok());
    assert!(advice(&report(&sandbox, ""))[0].starts_with("wal_compression = zstd: keep it"));

    let sandbox = wal_of(30, PGLZ, |page| columnar::encode(page, Level::Balanced).ok());
    let [as_it_is, with_pglzx] = advice(&report(&sandbox, ""));
    assert!(as_it_is.starts_with("wal_compression = pglz: keep it"), "{as_it_is}");
    assert!(with_pglzx.starts_with("no change is worth it"), "{with_pglzx}");
}

#[test]
fn only_what_was_measured_is_advised() {
    let sandbox = wal_of(30, PLAIN, |_| None);
    for (methods, as_it_is, with_pglzx) in [
        ("off", "none: --method", "none: --method"),
        ("max", "none: --method", "none: --method"),
        ("balanced", "none: --method", "wal_compression = pglz, pglzx.wal_compression_level = bal"),
        ("stock", "wal_compression = pglz: ", "wal_compression = pglz: the same WAL as pglz, for"),
        ("lz4", "wal_compression = lz4: ", "none: --method"),
    ] {
        let advice = advice(&report(&sandbox, &format!("-m {methods}")));
        assert!(advice[0].starts_with(as_it_is) && advice[1].starts_with(with_pglzx), "{advice:?}");
    }
    let [as_it_is, _] = advice(&report(&sandbox, "-m zstd"));
    assert!(as_it_is.ends_with(" than now. The server must be built with zstd"), "{as_it_is}");
}
