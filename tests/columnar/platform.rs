//! The encoder's bytes may change between releases, but not between CPUs. After a change to it or
//! to a generator, run these tests on x86-64 with `PGLZX_REFRESH_DIGESTS=1`, and then `.ci/cross`.

use crate::golden;
use pglzx::columnar;
use pglzx_testkit::check::columnar::LEVELS;
use pglzx_testkit::columnar::pages;
use pglzx_testkit::data::{self, relations::PAGE_SIZES, relations::PageKind};
use pglzx_testkit::digest::{digest, pinned};
use std::fs;

const HEADING: &str = "# pages, then: input, fast, balanced\n";

fn row(name: &str, pages: &[Vec<u8>]) -> String {
    let input = digest(pages.iter().cloned());
    let [fast, balanced] =
        LEVELS.map(|level| digest(pages.iter().map(|page| columnar::encode(page, level).unwrap())));
    format!("{name:15} {input:016x} {fast:016x} {balanced:016x}\n")
}

#[test]
#[cfg_attr(not(target_pointer_width = "64"), ignore = "`SmallRng` is another generator here")]
fn every_cpu_writes_the_same_bytes() {
    let mut table = String::from(HEADING);
    for kind in PageKind::ALL {
        let rng = &mut data::rng(1);
        let pages: Vec<_> =
            PAGE_SIZES.repeat(4).iter().map(|&size| kind.image(rng, size)).collect();
        table += &row(&format!("{kind:?}"), &pages);
    }
    table +=
        &row("any", &(0..100).map(|seed| pages::any(&mut data::rng(seed))).collect::<Vec<_>>());
    pinned(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/columnar/digests.txt"), &table);
}

/// The same for a 32-bit CPU.
#[test]
fn every_cpu_writes_the_same_bytes_for_stored_inputs() {
    let pages: Vec<_> = golden::files("page").iter().map(|path| fs::read(path).unwrap()).collect();
    let table = HEADING.to_owned() + &row("golden", &pages);
    pinned(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/columnar/digests-stored.txt"), &table);
}
