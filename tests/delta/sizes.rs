//! How small a delta is, for each kind of edit.

use crate::rows::{changed_span, length, noise, rng, row};
use pglzx::delta::{self, MAX_LEN};
use pglzx_testkit::updates::{self, Edit, Fields, WORKLOADS};
use rand::Rng;
use rand::seq::SliceRandom;

/// The length of the delta, once it has been seen to decode.
fn size(base: &[u8], target: &[u8]) -> usize {
    let delta = delta::encode(base, target).unwrap();
    assert!(delta::decode(base, &delta).unwrap() == target);
    delta.len()
}

/// What prefix and suffix would cost.
fn trimmed(base: &[u8], target: &[u8]) -> usize {
    changed_span(base, target) + 4
}

#[test]
fn a_single_edit_costs_six_bytes_more_than_it_adds() {
    let rng = &mut rng(1);
    for most in [[40; 3000].as_slice(), &[9000; 1000], &[MAX_LEN; 100]].concat() {
        let len = rng.random_range(0..=most);
        let base = row(rng, len);
        let start = rng.random_range(0..=len);
        let end = start + length(rng, len - start);
        let added = length(rng, most - (len - (end - start)));
        let target = [&base[..start], &row(rng, added), &base[end..]].concat();
        assert!(size(&base, &target) <= added + 6, "{added} bytes for {start}..{end} of {len}");
    }
}

#[test]
fn a_single_edit_keeps_its_bound_at_the_limits_of_each_field() {
    let (row, new) = (noise(&mut rng(2), MAX_LEN), noise(&mut rng(3), MAX_LEN));
    let edges = [0, 1, 127, 128, 16384, 32767, 32768, 32769, MAX_LEN - 1, MAX_LEN];
    for (prefix, suffix) in
        edges.into_iter().flat_map(|prefix| edges.map(|suffix| (prefix, suffix)))
    {
        let Some(most) = MAX_LEN.checked_sub(prefix + suffix) else { continue };
        for (removed, added) in [(0, 0), (0, most), (most, 0), (most, most), (most, most.min(1))] {
            let base = &row[..prefix + removed + suffix];
            let target = [&base[..prefix], &new[..added], &base[prefix + removed..]].concat();
            assert!(size(base, &target) <= added + 6, "{prefix} {removed} {added} {suffix}");
        }
    }
}

#[test]
fn scattered_edits_take_a_tenth_of_prefix_and_suffix() {
    let rng = &mut rng(4);
    let (mut ours, mut theirs) = (0, 0);
    for _ in 0..500 {
        let (base, target) = updates::scattered_edits(rng);
        assert!(size(&base, &target) <= 56);
        ours += size(&base, &target);
        theirs += trimmed(&base, &target);
    }
    assert!(ours * 10 <= theirs, "{ours} against {theirs}");
}

#[test]
fn edits_around_a_long_field_take_a_few_bytes() {
    for (name, most) in [("counter", 20), ("jsonb", 80)] {
        let workload = WORKLOADS.iter().find(|workload| workload.name == name).unwrap();
        for (base, target) in workload.updates(200) {
            assert!(size(&base, &target) <= most, "{name}");
        }
    }
}

#[test]
fn tiny_fields_are_not_written_again() {
    let rng = &mut rng(5);
    let mut share = |kind, edit| {
        let (base, target) = updates::fields(rng, kind, 100, edit);
        100 * size(&base, &target) / target.len()
    };
    assert!(share(Fields::Negated, |i| [Edit::Change, Edit::Keep][i % 2]) <= 66);
    assert!(share(Fields::Integers, |i| [Edit::Change, Edit::Keep][i % 2]) <= 40);
    assert!(share(Fields::Uniform, |_| Edit::Change) <= 4);
    assert!(share(Fields::Words, |i| if i % 10 == 0 { Edit::Null } else { Edit::Keep }) <= 10);
}

#[test]
fn insertions_and_deletions_cost_a_few_bytes_each() {
    let rng = &mut rng(6);
    for _ in 0..200 {
        let base = noise(rng, 8000);
        let (mut target, mut added) = (Vec::new(), 0);
        for piece in base.chunks(1000) {
            let (inserted, deleted) = (length(rng, 200), length(rng, 200));
            target.extend(noise(rng, inserted));
            target.extend(&piece[deleted..]);
            added += inserted;
        }
        assert!(size(&base, &target) <= added + 8 * 7 + 5);
    }
}

#[test]
fn all_of_the_longest_base_is_in_reach() {
    let rng = &mut rng(7);
    let base = noise(rng, MAX_LEN);
    for start in (0..MAX_LEN - 200).step_by(997) {
        assert!(size(&base, &base[start..start + 200]) <= 12, "from {start}");
    }
    for by in [100, 4096, 32768, MAX_LEN - 100] {
        assert!(size(&base, &[&base[by..], &base[..by]].concat()) <= 20, "rotated by {by}");
    }
    let mut pieces: Vec<_> = base.chunks(256).collect();
    pieces.shuffle(rng);
    assert!(size(&base, &pieces.concat()) <= 7 * pieces.len());
}

#[test]
fn moved_content_is_found_after_much_that_is_new() {
    let rng = &mut rng(8);
    for new_len in [10, 100, 1000, 10_000] {
        let base = noise(rng, 8000);
        let target = [&noise(rng, new_len), &base[1000..5000], &noise(rng, 50)].concat();
        assert!(size(&base, &target) <= new_len + 50 + 16, "after {new_len}");
    }
}

#[test]
fn repeated_content_is_written_once() {
    let rng = &mut rng(9);
    for period in (1..=40).chain([64, 100]) {
        let target = noise(rng, period).repeat(4000 / period);
        assert!(size(&noise(rng, 1000), &target) <= 2 * period + 12, "period {period}");
    }
    let base = noise(rng, 1000);
    assert!(size(&base, &base.repeat(8)) <= 8 * 6);
}

#[test]
fn an_entry_in_a_pages_directory_costs_a_few_bytes() {
    let rng = &mut rng(10);
    for size in [512, 4096, 32768] {
        for _ in 0..50 {
            let base = noise(rng, size);
            let (mut target, entry) = (base.clone(), rng.random_range(8..size / 4));
            target.copy_within(entry..size / 2, entry + 2);
            rng.fill(&mut target[entry..entry + 2]);
            target[4] ^= 1;
            assert!(self::size(&base, &target) <= 22, "entry {entry} of {size}");
        }
    }
}

#[test]
fn records_that_move_within_a_page_are_not_written_again() {
    let rng = &mut rng(11);
    let record = |rng: &mut _| [b"the same header".as_slice(), &noise(rng, 49)].concat();
    for count in [8, 128, 512] {
        let mut records: Vec<_> = (0..count).map(|_| record(rng)).collect();
        let base = records.concat();
        records.reverse();
        let size = size(&base, &records.concat());
        assert!(size <= 9 * count, "{size} bytes for {count} records");
    }
}

#[test]
fn a_new_record_borrows_from_its_neighbours() {
    let rng = &mut rng(12);
    let mut fields: Vec<_> = (0..12).map(|_| noise(rng, 8)).collect();
    let mut base = vec![0; 4096];
    base[2000..2096].copy_from_slice(&fields.concat());
    for _ in 0..50 {
        fields.shuffle(rng);
        let mut target = base.clone();
        target[1904..2000].copy_from_slice(&fields.concat());
        assert!(size(&base, &target) <= 60);
    }
}

#[test]
fn a_field_in_each_record_of_a_page_costs_little_more_than_a_bitmap() {
    let rng = &mut rng(13);
    let base: Vec<_> = (0..8192).map(|i| if i % 8 < 2 { rng.random() } else { 0 }).collect();
    let mut target = base.clone();
    target.iter_mut().step_by(8).for_each(|byte: &mut u8| *byte = byte.wrapping_add(1));
    assert!(size(&base, &target) <= 1024 + 8192 / 8 + 50);
}
