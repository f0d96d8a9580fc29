//! Old and new rows of typical UPDATEs, laid out as the data of a PostgreSQL tuple.

use rand::{Rng, rngs::SmallRng};

/// An old row and the new one.
pub type Update = (Vec<u8>, Vec<u8>);

/// What the tiny fields of a row hold.
#[derive(Clone, Copy, Debug)]
pub enum Fields {
    /// `int4` below a million, which a change negates: all four bytes differ.
    Negated,
    /// `int4` below 1000, each with its own value.
    Integers,
    /// `int4`, with one value in all the old fields and another in the changed ones.
    Uniform,
    /// `text` of two to six letters, so that a change often shifts the rest.
    Words,
}

impl Fields {
    /// Every kind.
    pub const ALL: [Fields; 4] =
        [Fields::Negated, Fields::Integers, Fields::Uniform, Fields::Words];
}

/// One kind of UPDATE.
pub struct Workload {
    /// What it changes.
    pub name: &'static str,
    /// Makes one pair of rows.
    pub make: fn(&mut SmallRng, Fields) -> Update,
}

impl Workload {
    /// `count` pairs, the same on every run. Their tiny fields take each kind in turn.
    pub fn updates(&self, count: usize) -> Vec<Update> {
        let rng = &mut crate::rng(2013);
        Fields::ALL.into_iter().cycle().take(count).map(|kind| (self.make)(rng, kind)).collect()
    }
}

/// The workloads of the server benchmark.
pub const WORKLOADS: [Workload; 12] = {
    use Edit::{Change, Keep, Null};
    const fn workload(name: &'static str, make: fn(&mut SmallRng, Fields) -> Update) -> Workload {
        Workload { name, make }
    }
    [
        workload("two-none", |rng, kind| fields(rng, kind, 2, |_| Keep)),
        workload("two-one", |rng, kind| fields(rng, kind, 2, |i| [Keep, Change][i])),
        workload("two-both", |rng, kind| fields(rng, kind, 2, |_| Change)),
        workload("long-none", |rng, _| unchanged_text(rng)),
        workload("ten-all", |rng, kind| fields(rng, kind, 10, |_| Change)),
        workload("hundred-all", |rng, kind| fields(rng, kind, 100, |_| Change)),
        workload("hundred-half", |rng, kind| fields(rng, kind, 100, |i| [Change, Keep][i / 50])),
        workload("hundred-null", |rng, kind| fields(rng, kind, 100, |i| [Null, Keep][i / 50])),
        workload("hundred-other", |rng, kind| fields(rng, kind, 100, |i| [Change, Keep][i % 2])),
        workload("counter", |rng, _| counter_and_timestamp(rng)),
        workload("jsonb", |rng, _| jsonb_and_timestamp(rng)),
        workload("random", |rng, _| (noise(rng, 1024), noise(rng, 1024))),
    ]
};

/// [`scattered_edits`], which the server benchmark does not have.
pub const SCATTERED: Workload = Workload { name: "scattered", make: |rng, _| scattered_edits(rng) };

/// What an UPDATE does to one field.
#[derive(Clone, Copy, PartialEq)]
pub enum Edit {
    /// Leaves it.
    Keep,
    /// Gives it a new value.
    Change,
    /// Sets it to NULL, which takes its bytes out of the row.
    Null,
}

/// A row of `count` tiny fields, and the row after `edit(i)` is done to each.
pub fn fields(rng: &mut SmallRng, kind: Fields, count: usize, edit: fn(usize) -> Edit) -> Update {
    let uniform = rng.random_range(0..1000u32);
    let mut value = |old: Option<&[u8]>| match kind {
        Fields::Negated => match old.and_then(|old| old.first_chunk()) {
            Some(&old) => (-i32::from_le_bytes(old)).to_le_bytes().to_vec(),
            None => rng.random_range(1..1_000_000i32).to_le_bytes().to_vec(),
        },
        Fields::Integers => rng.random_range(0..1000u32).to_le_bytes().to_vec(),
        Fields::Uniform => (uniform + u32::from(old.is_some())).to_le_bytes().to_vec(),
        Fields::Words => {
            let len = rng.random_range(2..=6);
            [vec![(len as u8 + 1) << 1 | 1], letters(rng, len)].concat()
        }
    };
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for i in 0..count {
        let before = value(None);
        match edit(i) {
            Edit::Keep => new.extend(&before),
            Edit::Change => new.extend(value(Some(&before))),
            Edit::Null => {}
        }
        old.extend(before);
    }
    (old, new)
}

/// A random row of 1 to 8 KB, and the row with 8 bytes replaced in two to four places.
pub fn scattered_edits(rng: &mut SmallRng) -> Update {
    let len = rng.random_range(1024..=8192);
    let old = noise(rng, len);
    let mut new = old.clone();
    for _ in 0..rng.random_range(2..=4) {
        let at = rng.random_range(0..=len - 8);
        rng.fill(&mut new[at..at + 8]);
    }
    (old, new)
}

fn unchanged_text(rng: &mut SmallRng) -> Update {
    let row = [noise(rng, 4), varlena(letters(rng, 1024))].concat();
    (row.clone(), row)
}

fn counter_and_timestamp(rng: &mut SmallRng) -> Update {
    let (count, text) = (rng.random_range(0..100_000u32), varlena(letters(rng, 1024)));
    let row = |count: u32| [&count.to_le_bytes()[..], &text].concat();
    with_timestamps(rng, row(count), row(count + 1))
}

/// An object of 40 strings, whose third takes a new value, mostly of another length.
fn jsonb_and_timestamp(rng: &mut SmallRng) -> Update {
    let value = |rng: &mut SmallRng| {
        let len = rng.random_range(10..=34);
        letters(rng, len)
    };
    let mut items: Vec<Vec<u8>> = (0..40).map(|i| format!("field_{i:02}").into_bytes()).collect();
    items.extend((0..40).map(|_| value(rng)));
    let old = jsonb_object(&items);
    items[42] = value(rng);
    with_timestamps(rng, old, jsonb_object(&items))
}

/// `items` are the keys, then the values. An entry holds its item's length, but every 32nd holds
/// the offset of the item's end.
fn jsonb_object(items: &[Vec<u8>]) -> Vec<u8> {
    const IS_OBJECT: usize = 0x2000_0000;
    const HAS_OFFSET: usize = 0x8000_0000;
    let mut words = vec![IS_OBJECT | (items.len() / 2)];
    let mut end = 0;
    for (i, item) in items.iter().enumerate() {
        end += item.len();
        words.push(if i % 32 == 0 { HAS_OFFSET | end } else { item.len() });
    }
    let entries = words.into_iter().flat_map(|word| (word as u32).to_le_bytes());
    varlena(entries.chain(items.concat()).collect())
}

/// Ends each row with an aligned timestamp. The new one is up to an hour later.
fn with_timestamps(rng: &mut SmallRng, old: Vec<u8>, new: Vec<u8>) -> Update {
    let stamp = |mut row: Vec<u8>, microseconds: u64| {
        row.resize(row.len().next_multiple_of(8), 0);
        row.extend(microseconds.to_le_bytes());
        row
    };
    let then = rng.random_range(1 << 49..1 << 50);
    (stamp(old, then), stamp(new, then + rng.random_range(1..3_600_000_000)))
}

fn varlena(data: Vec<u8>) -> Vec<u8> {
    [&((data.len() as u32 + 4) << 2).to_le_bytes()[..], &data].concat()
}

fn letters(rng: &mut SmallRng, len: usize) -> Vec<u8> {
    (0..len).map(|_| rng.random_range(b'a'..=b'z')).collect()
}

fn noise(rng: &mut SmallRng, len: usize) -> Vec<u8> {
    (0..len).map(|_| rng.random()).collect()
}
