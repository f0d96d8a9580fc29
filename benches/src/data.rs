//! Data sets: seeded ones, and those read from a folder.

use pglzx_testkit::data::{self, Kind, PAGE_SIZE};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Enough distinct input that the branch predictor cannot learn it from one round to the next.
pub const SET_BYTES: usize = 2 << 20;

/// The record sizes that are compared, from PostgreSQL's least to a large TOAST value.
pub const SIZES: [usize; 8] = [32, 128, 512, 2 << 10, 8 << 10, 64 << 10, 1 << 20, 10 << 20];

/// Values that are each compressed on their own.
pub struct Set {
    /// Its name in tables.
    pub name: String,
    /// The values, none of them empty.
    pub records: Vec<Vec<u8>>,
}

impl Set {
    /// `bytes`, cut into records of `each` bytes.
    pub fn cut(name: impl Into<String>, bytes: &[u8], each: usize) -> Set {
        Set { name: name.into(), records: bytes.chunks(each).map(Vec::from).collect() }
    }

    /// The size of all records together.
    pub fn bytes(&self) -> usize {
        self.records.iter().map(Vec::len).sum()
    }

    /// Whether most records have a header that states PostgreSQL's page size and layout version.
    pub fn is_pages(&self) -> bool {
        let stated = (PAGE_SIZE as u16 | 4).to_le_bytes();
        let pages = self.records.iter().filter(|record| record.get(18..20) == Some(&stated));
        2 * pages.count() > self.records.len()
    }
}

/// Page images, documents, random bytes, runs and short periods, in records of up to 8 KB.
pub fn built_in() -> Vec<Set> {
    use Kind::*;
    let set = |kind: Kind| {
        let bytes = kind.generate(&mut data::rng(1), SET_BYTES);
        let mut set = Set::cut(kind.name(), &bytes, PAGE_SIZE);
        if matches!(kind, Heap | Btree) {
            set.records.iter_mut().for_each(cut_hole);
        }
        set
    };
    [Heap, Btree, Text, Json, Random, Runs, Periods].map(set).into()
}

/// JSON in records of `size` bytes.
pub fn sized(size: usize) -> Set {
    let bytes = Kind::Json.generate(&mut data::rng(2), size.max(SET_BYTES));
    Set::cut(size_name(size), &bytes, size)
}

/// A size as `32 B`, `8 KB` or `10 MB`, in units of 1024.
pub fn size_name(size: usize) -> String {
    match size {
        ..1024 => format!("{size} B"),
        1024..1048576 => format!("{} KB", size >> 10),
        _ => format!("{} MB", size >> 20),
    }
}

/// The sets of the folder that `PGLZX_BENCH_DATA` names, or else the built-in ones.
pub fn from_environment() -> Result<Vec<Set>, String> {
    env::var_os("PGLZX_BENCH_DATA").map_or_else(|| Ok(built_in()), |dir| read_folder(dir.as_ref()))
}

/// Reads a set from each `*.rec` file, in which a record is a little-endian `u32` length and that
/// many bytes. The page files of `pglzx wal --extract` make one more set, without their holes.
pub fn read_folder(dir: &Path) -> Result<Vec<Set>, String> {
    let entries = fs::read_dir(dir).and_then(|dir| dir.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(|error| describe(dir, error))?;
    paths.sort();

    let (mut sets, mut pages) = (Vec::new(), Vec::new());
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let read = || fs::read(&path).map_err(|error| describe(&path, error));
        if let Some(name) = name.strip_suffix(".rec") {
            let records = split_records(&read()?).map_err(|cause| describe(&path, cause))?;
            sets.push(Set { name: name.into(), records });
        } else if ["_main", "_fsm", "_vm", "_init"].iter().any(|fork| name.ends_with(fork)) {
            let mut page = read()?;
            if page.len() != PAGE_SIZE {
                return Err(describe(&path, format!("{} bytes are not a page", page.len())));
            }
            cut_hole(&mut page);
            pages.push(page);
        }
    }
    if !pages.is_empty() {
        sets.push(Set { name: "page-images".into(), records: pages });
    }
    if sets.is_empty() {
        return Err(describe(dir, "no *.rec files and no page images"));
    }
    Ok(sets)
}

fn describe(path: &Path, cause: impl std::fmt::Display) -> String {
    format!("{}: {cause}", path.display())
}

fn split_records(mut rest: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    let mut records = Vec::new();
    while !rest.is_empty() {
        let record;
        (record, rest) = (rest.split_first_chunk())
            .and_then(|(len, rest)| rest.split_at_checked(u32::from_le_bytes(*len) as usize))
            .ok_or_else(|| format!("record {} is cut short", records.len() + 1))?;
        records.push(record.to_vec());
    }
    records.retain(|record| !record.is_empty());
    if records.is_empty() { Err("no records".into()) } else { Ok(records) }
}

/// Removes the zeros between `pd_lower` and `pd_upper`, as WAL does before it compresses a page.
fn cut_hole(page: &mut Vec<u8>) {
    let field = |at: usize| usize::from(u16::from_le_bytes([page[at], page[at + 1]]));
    let hole = field(12)..field(14);
    if hole.start >= 24 && page.get(hole.clone()).is_some_and(|hole| hole.iter().all(|&b| b == 0)) {
        page.drain(hole);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_file_is_whole_or_refused() {
        assert_eq!(split_records(b"\x02\0\0\0ab\x01\0\0\0c").unwrap(), [&b"ab"[..], b"c"]);
        assert_eq!(split_records(b"\x01\0\0\0a\x02\0\0\0b").unwrap_err(), "record 2 is cut short");
        assert_eq!(split_records(b"\x01\0").unwrap_err(), "record 1 is cut short");
        assert_eq!(split_records(b"").unwrap_err(), "no records");
    }

    #[test]
    fn sets_of_pages_are_told_from_others() {
        let pages = built_in().into_iter().filter(Set::is_pages).map(|set| set.name);
        assert_eq!(pages.collect::<Vec<_>>(), ["heap", "btree"]);
    }

    #[test]
    fn only_a_hole_of_zeros_is_cut() {
        let mut page = vec![0; PAGE_SIZE];
        page[12..16].copy_from_slice(&[100, 0, 200, 0]);
        let mut live = page.clone();
        live[150] = 1;
        cut_hole(&mut page);
        cut_hole(&mut live);
        assert_eq!((page.len(), live.len()), (PAGE_SIZE - 100, PAGE_SIZE));
    }
}
