//! Properties of the WAL reader, on generated WAL.

mod support;

use pglzx_cli::wal::{BLOCK_SIZE, Event, Gap, Layout, Lsn, Problem, Reader, Segment};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use support::workload::{fill, imaged_block};
use support::writer::{SEGMENT, Writer, body};

#[derive(Default)]
struct Seen {
    records: Vec<(u64, u64)>,
    pages: Vec<Vec<u8>>,
    problems: Vec<Problem>,
    gaps: Vec<Gap>,
}

/// Reads files by their names, with the layout of `writer`.
fn read(writer: &Writer, mut files: Vec<(String, Vec<u8>)>) -> Seen {
    let layout = Layout::parse(&writer.bytes).unwrap();
    let (mut reader, mut seen) = (Reader::default(), Seen::default());
    let mut visit = |event: Event| match event {
        Event::Record(record) => {
            seen.records.push((record.lsn.0, record.end.0));
            for image in record.images {
                let mut page = [0xee; BLOCK_SIZE];
                image.restore(&mut page).unwrap();
                seen.pages.push(page.to_vec());
            }
        }
        Event::Problem(problem) => seen.problems.push(problem),
        Event::Gap(gap) => seen.gaps.push(gap),
    };
    files.sort_by_key(|(name, _)| (name[8..24].to_owned(), name.clone()));
    for (name, bytes) in files {
        let field = |at: usize| u64::from_str_radix(&name[at..at + 8], 16).unwrap();
        let (timeline, start) = (field(0) as u32, Lsn(field(8) << 32 | field(16) << 20));
        let partial = name.ends_with(".partial");
        let segment = Segment { name: name.into(), layout, timeline, start, partial };
        reader.read(&segment, &bytes[..], &mut visit);
    }
    reader.finish(&mut visit);
    seen
}

fn generate(seed: u64, len: usize) -> (Writer, Vec<Vec<u8>>, SmallRng) {
    let mut rng = SmallRng::seed_from_u64(seed);
    // The second segment starts a new 4 GB of LSNs.
    let mut writer = Writer::new(4095, [8192, 1024, 65536][seed as usize % 3]);
    let pages = fill(&mut writer, &mut rng, len);
    (writer, pages, rng)
}

fn assert_sound(seen: &Seen, records: &[(u64, u64)]) {
    assert_eq!(seen.problems, []);
    assert!(seen.records == records, "{} of {} records", seen.records.len(), records.len());
}

fn places(seen: &Seen) -> Vec<u64> {
    seen.problems.iter().map(|problem| problem.lsn.unwrap().0).collect()
}

#[test]
fn every_record_and_page_comes_back() {
    for seed in 0..9 {
        let (mut writer, mut pages, mut rng) = generate(seed, 1_200_000);
        writer.abandon_record();
        pages.extend(fill(&mut writer, &mut rng, 50_000));
        writer.switch();
        pages.extend(fill(&mut writer, &mut rng, 50_000));

        let seen = read(&writer, writer.segments());
        assert_sound(&seen, &writer.records);
        assert!(seen.pages == pages && pages.len() > 50 && seen.gaps.is_empty());
    }
}

#[test]
fn a_header_may_be_split_anywhere() {
    for gap in (0..=40).step_by(8) {
        for boundary in [8192, SEGMENT] {
            let mut writer = Writer::new(1, 8192);
            while boundary - writer.bytes.len().next_multiple_of(8) > gap {
                let room = boundary - writer.bytes.len().next_multiple_of(8) - gap;
                let len = if room > 200 { 64 } else { room };
                writer.record(10, 0, &body(&[], &vec![1; len - 26]));
            }
            if gap % 16 == 0 {
                writer.switch();
            }
            writer.record(10, 0, &body(&[], b"split"));
            assert_sound(&read(&writer, writer.segments()), &writer.records);
        }
    }
}

#[test]
fn a_record_may_be_longer_than_what_is_kept_of_it() {
    let (mut writer, mut pages, mut rng) = generate(0, 1000);
    let (page, block) = imaged_block(&mut rng);
    pages.push(page);
    let lsn = writer.record(10, 0, &body(&[block], &vec![5; 6 * SEGMENT]));
    writer.record(10, 0, &[]);
    let seen = read(&writer, writer.segments());
    assert_sound(&seen, &writer.records);
    assert!(seen.pages == pages);

    let mut files = writer.segments();
    files[5].1[500_000] ^= 1;
    assert_eq!(read(&writer, files).problems[0].lsn, Some(Lsn(lsn)));
}

#[test]
fn the_end_of_wal_is_no_error_wherever_it_falls() {
    for seed in 0..60 {
        let (writer, _, mut rng) = generate(seed, 150_000);
        // A standby receives whole records or whole pages, and writes them over a recycled file.
        let mut old = Writer::new(7, writer.page_size);
        fill(&mut old, &mut rng, 200_000);
        let (_, end) = writer.records[rng.random_range(0..writer.records.len())];
        let mut cut = (end - writer.start) as usize;
        if seed % 2 == 0 {
            cut = cut.next_multiple_of(writer.page_size).min(writer.bytes.len());
        }
        let whole = writer.records.iter().take_while(|r| r.1 <= writer.start + cut as u64).count();

        let (name, _) = &writer.segments()[0];
        for mut file in [vec![0; SEGMENT], old.segments().remove(0).1] {
            file[..cut].copy_from_slice(&writer.bytes[..cut]);
            assert_sound(&read(&writer, vec![(name.clone(), file)]), &writer.records[..whole]);
        }
        let partial = (format!("{name}.partial"), writer.bytes[..cut].to_vec());
        assert_sound(&read(&writer, vec![partial]), &writer.records[..whole]);
    }
}

#[test]
fn damage_is_reported_and_costs_only_the_records_near_it() {
    let mut reported = 0;
    for seed in 0..30 {
        let (writer, _, mut rng) = generate(seed, 200_000);
        let size = writer.page_size as u64;
        for _ in 0..25 {
            // Not the last record: damage there is the end of WAL, to PostgreSQL too.
            let (start, end) = writer.records[rng.random_range(0..writer.records.len() - 2)];
            let first = match rng.random_range(0..3) {
                0 => start + rng.random_range(0..24),
                1 => start / size * size + rng.random_range(0..24),
                _ => rng.random_range(start..end),
            };
            let mut files = writer.segments();
            let at = (first - writer.start) as usize;
            let len = if rng.random_ratio(1, 4) && at + 100_000 < writer.bytes.len() {
                files[0].1[at..at + 9000].fill(rng.random_range(0..2) * 0xa5);
                9000
            } else {
                files[0].1[at] ^= 1 << rng.random_range(0..8);
                1
            };

            let seen = read(&writer, files);
            let near = first / size * size..(first + len).next_multiple_of(size);
            let lost = writer.records.iter().filter(|r| seen.records.binary_search(r).is_err());
            let lost: Vec<_> = lost.collect();
            let context = format!("seed {seed}, {len} bytes at {}", Lsn(first));
            assert_eq!(seen.records.len() + lost.len(), writer.records.len(), "{context}");
            assert!(lost.iter().all(|r| r.1 >= near.start && r.0 < near.end + size), "{context}");
            assert!(lost.is_empty() || !seen.problems.is_empty(), "{context}: a silent loss");
            reported += usize::from(!lost.is_empty());
        }
    }
    assert!(reported > 500);
}

#[test]
fn a_length_that_claims_gigabytes_is_damage() {
    for claim in [0x3fff_0000u32, u32::MAX] {
        let mut writer = Writer::new(1, 8192);
        let starts = [0; 3].map(|_| writer.record(10, 0, &body(&[], b"short")));
        let mut files = writer.segments();
        files[0].1[(starts[1] - writer.start) as usize..][..4]
            .copy_from_slice(&claim.to_le_bytes());
        let problems = read(&writer, files).problems;
        assert_eq!(problems.iter().map(|p| p.lsn).collect::<Vec<_>>(), [Some(Lsn(starts[1]))]);
    }
}

#[test]
fn a_missing_segment_is_a_gap() {
    let (writer, ..) = generate(3, 3 * SEGMENT + 5000);
    for missing in 0..3 {
        let mut files = writer.segments();
        files.remove(missing);
        let start = writer.start + (missing * SEGMENT) as u64;
        let end = start + SEGMENT as u64;
        let mut records = writer.records.clone();
        records.retain(|record| record.1 <= start || record.0 >= end);

        let seen = read(&writer, files);
        assert_sound(&seen, &records);
        let gap = Gap { timeline: 1, start: Lsn(start), end: Lsn(end) };
        assert_eq!(seen.gaps, Vec::from_iter((missing > 0).then_some(gap)));
    }
}

#[test]
fn timelines_share_their_records_once() {
    for seed in 0..6 {
        let (mut parent, _, mut rng) = generate(seed, SEGMENT + 100_000);
        let (mut child, shared) = (parent.clone(), parent.records.len());
        child.promote(2);
        fill(&mut child, &mut rng, SEGMENT);
        // The old primary runs on for a while.
        fill(&mut parent, &mut rng, 30_000);

        for parent_files in [1, 2] {
            let mut files = parent.segments()[..parent_files].to_vec();
            files.extend(child.segments().split_off(1));
            let mut records = child.records.clone();
            if parent_files == 2 {
                records.extend(&parent.records[shared..]);
            }
            let mut seen = read(&parent, files);
            seen.records.sort_unstable();
            records.sort_unstable();
            assert_sound(&seen, &records);
            assert_eq!(seen.gaps, []);
        }
    }
}

#[test]
fn a_malformed_record_with_a_good_crc_is_reported() {
    let mut writer = Writer::new(1, 8192);
    let mut rng = SmallRng::seed_from_u64(1);
    let good = body(&[imaged_block(&mut rng).1], b"main");
    let bodies = [&good[..good.len() - 1], &good[..9], &[40; 30], &[254, 255, 255, 255, 255]];
    let starts = bodies.map(|body| Some(Lsn(writer.record(10, 0, body))));
    writer.record(10, 0, &good);

    let seen = read(&writer, writer.segments());
    assert_eq!(seen.problems.iter().map(|problem| problem.lsn).collect::<Vec<_>>(), starts);
    assert_eq!(seen.records, writer.records[4..]);
}

#[test]
fn a_promotion_pads_its_segment_with_copies_of_a_page() {
    for seed in 0..30 {
        let (mut writer, _, mut rng) = generate(seed, 1000 + 3000 * seed as usize);
        let (size, fork) = (writer.page_size, writer.bytes.len());
        let mut page = writer.bytes[(fork - 1) / size * size..].to_vec();
        page.resize(size, 0);
        writer.promote(2);
        fill(&mut writer, &mut rng, seed as usize % 2 * 20_000);

        let mut files = writer.segments();
        let written = writer.bytes.len().next_multiple_of(size);
        files[0].1[written..].chunks_mut(size).for_each(|copy| copy.copy_from_slice(&page));
        assert_sound(&read(&writer, files), &writer.records);
    }
}

#[test]
fn an_abandoned_timeline_may_be_recycled_under_its_old_positions() {
    let (mut parent, _, mut rng) = generate(0, 50_000);
    let mut child = parent.clone();
    child.promote(2);
    fill(&mut parent, &mut rng, 2 * SEGMENT);
    let (name, bytes) = parent.segments().remove(1);
    let files = vec![child.segments().remove(0), (name.replacen("00000001", "00000002", 1), bytes)];
    assert_sound(&read(&child, files), &child.records);
}

#[test]
fn a_torn_last_record_is_the_end_of_wal() {
    for seed in 0..90 {
        let (mut writer, _, mut rng) = generate(seed, 30_000);
        let whole = writer.records.clone();
        let len = [100, 3000, 150_000][seed as usize / 3 % 3];
        let lsn = writer.record(10, 0, &body(&[], &vec![7; len]));
        // A crash keeps some sectors of a write and loses others, in any order.
        let (start, end) = ((lsn - writer.start) as usize, writer.bytes.len());
        let from = rng.random_range(start..end - 30);
        let to = if rng.random() { end } else { end.min(from + 512) };
        let mut files = writer.segments();
        files[0].1[from..to].fill(rng.random_range(0..2) * 0xa5);
        assert_sound(&read(&writer, files), &whole);
    }
}

/// Recovery would not accept a record on a page with a bad header, but its CRC vouches for it.
#[test]
fn a_missing_page_header_costs_no_record() {
    for seed in 0..30 {
        let (writer, _, mut rng) = generate(seed, 300_000);
        let at = seed as usize / 3 % 4 * writer.page_size;
        let mut files = writer.segments();
        files[0].1[at..at + 24].fill(rng.random_range(0..2) * 0xa5);
        let seen = read(&writer, files);
        assert!(seen.records == writer.records, "seed {seed}");
        assert_eq!(places(&seen), [writer.start + at as u64]);
    }
}

#[test]
fn every_record_that_damage_has_not_touched_is_read() {
    for seed in 0..300 {
        let (writer, _, mut rng) = generate(seed, 150_000);
        let (start, _) = writer.records[rng.random_range(0..writer.records.len() - 1)];
        let (mut files, at) = (writer.segments(), (start - writer.start) as usize);
        let touched = if seed % 2 == 0 {
            // A wrong length hides the records after it.
            files[0].1[at + rng.random_range(0..4)] ^= 1 << rng.random_range(0..8);
            at..at + 4
        } else {
            files[0].1[at / 2..at + 4].fill(0);
            at / 2..at + 4
        };
        let sound = [0..touched.start, touched.end..SEGMENT].map(|at| writer.records_within(at));
        let seen = read(&writer, files);
        // Zeros may fall on bytes that were zero.
        assert!(
            sound.concat().iter().all(|r| seen.records.binary_search(r).is_ok()),
            "seed {seed}"
        );
        assert!(seen.records.iter().all(|record| writer.records.binary_search(record).is_ok()));
        assert_eq!(seen.problems.len(), 1, "seed {seed}: {:?}", seen.problems);
    }
}

#[test]
fn wal_that_is_stored_in_a_record_is_not_read() {
    let (mut writer, ..) = generate(0, 20_000);
    let inner = writer.bytes.clone();
    for shift in 0..8 {
        writer.record(10, 0, &body(&[], &[&vec![0; shift], &inner[..]].concat()));
    }
    assert_sound(&read(&writer, writer.segments()), &writer.records);
}

#[test]
fn a_resource_manager_at_which_recovery_ends_is_damage() {
    for (magic, first_custom) in [(0xD118, 128), (0xD10D, 256)] {
        let mut writer = Writer::new(1, 8192);
        writer.magic = magic;
        // The last one is bad, and no crash could have left it.
        let starts =
            (0..=255).chain([22]).map(|id| (usize::from(id), writer.record(id, 0x10, &[])));
        let bad = starts.filter(|(id, _)| (22..first_custom).contains(id)).map(|(_, lsn)| lsn);
        let bad: Vec<u64> = bad.collect();
        let seen = read(&writer, writer.segments());
        assert_eq!(places(&seen), bad);
        assert_eq!(seen.records.len() + bad.len(), writer.records.len());
        assert!(seen.problems[0].cause.contains("resource manager id 22"));
    }
}

#[test]
fn a_fork_supplies_the_records_that_its_parent_has_lost() {
    let (parent, _, mut rng) = generate(0, 100_000);
    let mut child = parent.clone();
    child.promote(2);
    fill(&mut child, &mut rng, 10_000);
    let mut files = [parent.segments(), child.segments()].concat();
    files[0].1[30_000..50_000].fill(0);
    let mut seen = read(&parent, files);
    seen.records.sort_unstable();
    assert!(seen.records == child.records && seen.problems.len() == 1);
}

#[test]
fn a_file_that_was_copied_half_written_is_no_damage_before_a_gap() {
    let (writer, ..) = generate(0, 2 * SEGMENT + 5000);
    let mut files = writer.segments();
    files[0].1[SEGMENT / 2..].fill(0);
    files.remove(1);
    let seen = read(&writer, files);
    let sound = [0..SEGMENT / 2, 2 * SEGMENT..3 * SEGMENT].map(|at| writer.records_within(at));
    assert_sound(&seen, &sound.concat());
    let [start, end] = [SEGMENT / 2, 2 * SEGMENT].map(|at| Lsn(writer.start).after(at));
    assert_eq!(seen.gaps, [Gap { timeline: 1, start, end }]);
}
