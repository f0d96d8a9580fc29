//! `bench`, `delta`, `completions` and `man`.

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
    assert!(!report.contains("columnar"), "these are no pages");
    for level in ["stock", "fast"] {
        let row = report.lines().find(|row| row.trim().starts_with(level)).unwrap();
        assert_eq!(row.split_whitespace().nth(4), Some("1"), "one block is refused: {row}");
    }
    assert!(sandbox.fails("pglzx bench mixed absent", &["absent: "]).is_empty());
}

#[test]
fn bench_has_data_of_its_own() {
    let output = Sandbox::new().run("pglzx bench -l fast");
    let report = String::from_utf8(output.stdout).unwrap();
    assert_eq!(report.matches("all verified").count(), 3);
    assert_eq!(report.matches("columnar-fast").count(), 2, "for the two sets of pages");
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
}

#[test]
fn a_delta_applies_to_its_own_base_only() {
    let sandbox = Sandbox::new();
    let (old, mut new, mut wrong) = (prose(50), prose(50), prose(50));
    (new[10], new[900], wrong[500]) = (b'X', b'Y', b'Z');
    for (name, row) in [("old", &old), ("new", &new), ("wrong", &wrong)] {
        sandbox.write(name, row);
    }
    sandbox.ok("pglzx delta encode old new -o checked && pglzx delta apply old checked -o back");
    assert!(sandbox.read("checked").len() < 40 && sandbox.read("back") == new);
    sandbox.fails("pglzx delta apply wrong checked -o out", &["checked on wrong: "]);
    sandbox.fails("pglzx delta encode old new -fo old", &["is also the input"]);
    assert!(!sandbox.path("out").exists());

    let plain = sandbox.ok("pglzx delta encode --unchecked old - <new | tee plain");
    assert!(plain.len() < sandbox.read("checked").len());
    assert_eq!(sandbox.ok("pglzx delta apply old - <plain"), new);

    sandbox.write("longest", noise(65535));
    let back =
        sandbox.ok("pglzx delta encode /dev/null - <longest | pglzx delta apply /dev/null -");
    assert!(back == noise(65535));
    sandbox.fails("echo >>longest; pglzx delta encode -c old longest", &["longest: ", "65535"]);
}

#[test]
fn completions_and_the_manual_know_the_options() {
    let sandbox = Sandbox::new();
    for command in ["completions bash", "completions zsh", "completions fish", "man"] {
        let text = sandbox.text(&format!("pglzx {command}"));
        assert!(["salvage", "extract", "unchecked"].iter().all(|flag| text.contains(flag)));
    }
}
