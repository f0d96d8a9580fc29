//! `pglzx bench`.

use crate::{Sandbox, noise, prose};
use pglzx::{Level, columnar};

#[test]
fn bench_reports_each_file_and_level() {
    let sandbox = Sandbox::new();
    sandbox.write("mixed", [noise(8192), prose(400)].concat());
    sandbox.write("empty", "");
    let output = sandbox.run("pglzx bench -l stock,fast mixed empty");
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && report.contains(pglzx::Backend::detect().name()));
    assert!(report.contains("3 blocks, all verified") && report.contains("empty: empty"));
    assert!(!report.contains("columnar") && !report.contains("TOAST"), "these are no pages");
    for level in ["stock", "fast"] {
        let row = report.lines().find(|row| row.trim().starts_with(level)).unwrap();
        assert_eq!(row.split_whitespace().nth(4), Some("1"), "one block is refused: {row}");
    }
    assert!(sandbox.fails("pglzx bench mixed absent", &["absent: "]).is_empty());
}

#[test]
fn bench_has_data_of_its_own() {
    let output = Sandbox::new().run("pglzx bench");
    let report = String::from_utf8(output.stdout).unwrap();
    assert_eq!(report.matches("all verified").count(), 3);
    assert_eq!(report.matches("columnar-fast").count(), 2, "for the two sets of pages");
    for name in ["pglz", "stock", "fast", "balanced", "max", "lz4", "zstd"] {
        assert_eq!(report.matches(&format!("\n  {name} ")).count(), 3, "{name}");
    }
}

#[test]
fn bench_tries_columns_on_a_relations_file() {
    let (sandbox, rng) = (Sandbox::new(), &mut pglzx_datagen::rng(1));
    let blocks = [vec![0; 8192], pglzx_datagen::heap_page(rng).into(), noise(8192), noise(1)];
    sandbox.write("table", blocks.concat());
    let report = String::from_utf8(sandbox.run("pglzx bench table").stdout).unwrap();
    for level in [Level::Fast, Level::Balanced] {
        let stored =
            |block: &Vec<u8>| columnar::encode(block, level).unwrap().len().min(block.len());
        let share = 100.0 * blocks.iter().map(stored).sum::<usize>() as f64 / (3.0 * 8192.0 + 1.0);
        let row = report.lines().find(|row| row.contains(&format!("columnar-{level}"))).unwrap();
        let cells: Vec<_> = row.split_whitespace().collect();
        assert_eq!(cells[3..5], [&format!("{share:.1}%"), "2"], "{row}");
        assert!(row.ends_with("stock cannot read it"));
    }
    assert!(report.contains("pages, not values: a TOAST"));
}

#[test]
fn bench_holds_each_row_against_postgresqls_own_pglz() {
    let (sandbox, text) = (Sandbox::new(), prose(600));
    sandbox.write("text", &text);
    let output = sandbox.run("pglzx bench -l zstd,lz4,stock,pglz text");
    let report = String::from_utf8(output.stdout).unwrap();
    let row = |name: &str| -> Vec<&str> {
        let row = report.lines().find(|row| row.starts_with(&format!("  {name} ")));
        row.unwrap().split_whitespace().collect()
    };
    let number = |cell: &str| cell.trim_end_matches('x').parse::<f64>().unwrap();
    let total = |pack: fn(&[u8]) -> Vec<u8>| text.chunks(8192).flat_map(pack).count() as f64;

    let (pglz, stock) = (row("pglz"), total(|block| pglzx::compress(block, Level::Stock).unwrap()));
    assert_eq!(pglz[1..5], row("stock")[1..5]);
    for (name, stored) in [
        ("stock", stock),
        ("lz4", total(|block| lz4::block::compress(block, None, false).unwrap())),
        ("zstd", total(|block| zstd::bulk::compress(block, 3).unwrap())),
    ] {
        let row = row(name);
        assert_eq!(row[3], format!("{:.1}%", 100.0 * stored / text.len() as f64), "{report}");
        assert_eq!(row[9], format!("{:.2}x", stored / stock), "{report}");
        for (speed, ratio) in [(5, 10), (7, 11)] {
            // The printed speeds and ratios are rounded.
            let (ours, theirs, ratio) =
                (number(row[speed]), number(pglz[speed]), number(row[ratio]));
            let range = (ours - 0.5) / (theirs + 0.5) - 0.05..=(ours + 0.5) / (theirs - 0.5) + 0.05;
            assert!(range.contains(&ratio), "{report}");
        }
    }
}
