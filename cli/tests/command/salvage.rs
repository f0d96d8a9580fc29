//! Damaged values: what `--salvage` and `inspect` write, and what they claim of it.

use crate::values::{datums, hex};
use crate::{Sandbox, noise, prose};
use rand::{Rng, SeedableRng, rngs::SmallRng};

/// A full chunk of a server with 8 KB pages.
const CHUNK: usize = 1996;
const SOUND: &str = "they are sound";
const UNSURE: &str = "is known to be sound";
const UNLOCATED: &str = "cannot be located";

/// Rows of a TOAST table: `chunk_seq` and `chunk_data`.
type Rows = Vec<(usize, Vec<u8>)>;

fn rows(stored: &[u8]) -> Rows {
    stored.chunks(CHUNK).map(<[u8]>::to_vec).enumerate().collect()
}

/// A table with this header, and a `line` for each row, in which SEQ and HEX are filled in.
fn print(rows: &Rows, header: &str, line: &str) -> String {
    let fill = |(seq, data): &(usize, Vec<u8>)| {
        line.replace("SEQ", &seq.to_string()).replace("HEX", &hex(data))
    };
    header.to_owned() + &rows.iter().map(fill).collect::<String>()
}

fn csv(rows: &Rows) -> String {
    print(rows, "chunk_id,chunk_seq,chunk_data\n", "16400,SEQ,\\xHEX\n")
}

/// A value, and its rows under pglz and under lz4, which are seven or more.
fn external() -> (Vec<u8>, [Rows; 2]) {
    let value = prose(2500);
    let stored = datums(&value).map(|datum| rows(&datum[4..]));
    assert!(stored.iter().all(|rows| rows.len() >= 7));
    (value, stored)
}

#[test]
fn rows_are_put_in_order_and_a_gap_is_named_in_each_layout() {
    let (sandbox, (value, [mut rows, _])) = (Sandbox::new(), external());
    rows.swap(0, 3);
    rows.reverse();
    let mut without_one = rows.clone();
    without_one.retain(|&(seq, _)| seq != 1);
    for (header, line) in [
        (" chunk_seq | chunk_data\n---+---\n", "  SEQ | \\xHEX\n"),
        ("", "16400|SEQ|\\xHEX\n"),
        ("", "\\\\xHEX\tSEQ\t0\n"),
        ("", "SEQ \\xHEX\n"),
        ("ctid,chunk_data,chunk_seq\n", "\"(0,1)\",0xHEX,SEQ\n"),
        ("chunk_seq,encode\n", "SEQ,HEX\n"),
        ("encode chunk_seq\n------ ---------\n", "HEX   SEQ\n"),
        ("", "-[ RECORD 1 ]--\nchunk_id | 16400\nchunk_seq | SEQ\nchunk_data | \\xHEX\n"),
        ("", "chunk_data|\\xHEX\nchunk_seq|SEQ\n\n"),
    ] {
        sandbox.write("in", print(&rows, header, line));
        assert!(sandbox.ok("pglzx decompress -c in") == value, "{line}");
        sandbox.write("in", print(&without_one, header, line));
        let saved = sandbox.fails("pglzx decompress --salvage -c in", &["chunk 1 is missing"]);
        assert!(saved.len() > 2 * CHUNK && value.starts_with(&saved), "{line}");
    }
}

#[test]
fn a_flawed_chunk_is_named() {
    type Change = fn(&mut Rows);
    let (sandbox, (value, [rows, _])) = (Sandbox::new(), external());
    let cases: [(Change, &[&str]); 13] = [
        (
            |rows| rows.iter_mut().for_each(|row| row.1.truncate(1498)),
            &["0 is short", "were probably cut"],
        ),
        (|rows| rows.last_mut().unwrap().1.clear(), &["is empty", SOUND]),
        (|rows| drop(rows.drain(2..5)), &["chunks 2 to 4 are missing", SOUND]),
        (|rows| drop(rows.remove(0)), &["chunk 0 is missing"]),
        (|rows| *rows = vec![rows[3].clone()], &["chunks 0 to 2 are missing"]),
        (|rows| rows.truncate(4), &["probably chunk 4 is missing", UNSURE]),
        (|rows| rows.push(rows[2].clone()), &["chunk 2 is repeated, with the same bytes"]),
        (|rows| rows[4].0 = 2, &["chunk 2 is repeated with other", "chunk 4 is missing"]),
        (|rows| rows[2].0 = u32::MAX as usize, &["chunk 2 is missing"]),
        (|rows| rows[3].1.truncate(10), &["chunk 3 is short, with 10 bytes for 1996", SOUND]),
        (|rows| rows[3].1.push(0), &["chunk 3 is too long"]),
        (|rows| rows.last_mut().unwrap().1.truncate(9), &["is short, or a byte is", UNLOCATED]),
        (|rows| *rows = vec![(0, rows[0].1[..900].to_vec()), (1, vec![0])], &["0 is short"]),
    ];
    for (change, phrases) in cases {
        let mut rows = rows.clone();
        change(&mut rows);
        sandbox.write("in", csv(&rows));
        assert!(value.starts_with(&sandbox.fails("pglzx decompress --salvage -c in", phrases)));
        assert!(sandbox.fails("pglzx decompress -c in", phrases).is_empty());
        assert!(!sandbox.fails("pglzx inspect -s in", &phrases[..1]).contains(&b'^'));
    }

    // A fault in the stream ahead of the gap shows that the chunks there are not sound either.
    let mut rows = rows;
    rows[0].1[100..104].fill(0xff);
    rows.remove(3);
    sandbox.write("in", csv(&rows));
    sandbox.fails("pglzx decompress --salvage -c in", &["3 is missing", "bad offset", UNSURE]);
}

#[test]
fn a_null_chunk_is_named() {
    let (sandbox, (value, [mut rows, _])) = (Sandbox::new(), external());
    rows[3].1.clear();
    for table in
        [csv(&rows), print(&rows, " chunk_seq | chunk_data\n---+---\n", "  SEQ | \\xHEX\n")]
    {
        sandbox.write("in", table.replace("\\x\n", "\n"));
        let saved = sandbox.fails("pglzx decompress --salvage -c in", &["chunk 3 is empty", SOUND]);
        assert!(saved.len() > 3 * CHUNK && value.starts_with(&saved));
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Changed,
    Lost,
    /// Two rows change places.
    Reordered,
    /// Two rows exchange their data, and keep their numbers.
    Swapped,
    Cut,
}

impl Fault {
    /// Returns the first chunk that it touched.
    fn apply(self, rows: &mut Rows, rng: &mut SmallRng) -> usize {
        let seq = rng.random_range(0..rows.len());
        let other = (seq + rng.random_range(1..rows.len())) % rows.len();
        let len = rows[seq].1.len();
        let at = rng.random_range(0..len);
        match self {
            Self::Changed => rows[seq].1[at] ^= rng.random_range(1..=255),
            Self::Lost => drop(rows.remove(seq)),
            Self::Reordered => rows.swap(seq, other),
            Self::Swapped => (rows[seq].0, rows[other].0) = (other, seq),
            Self::Cut => drop(rows[seq].1.drain(at..rng.random_range(at + 1..=len))),
        }
        if self == Self::Swapped {
            rows.sort();
        }
        seq
    }
}

/// `--nocapture` shows how often each fault goes unnoticed.
#[test]
fn no_wrong_byte_is_called_sound() {
    use Fault::*;
    let (sandbox, (value, stored)) = (Sandbox::new(), external());
    let rng = &mut SmallRng::seed_from_u64(1);
    for (method, rows) in ["pglz", "lz4"].into_iter().zip(stored) {
        for (fault, trials) in
            [(Changed, 300), (Lost, 40), (Reordered, 20), (Swapped, 40), (Cut, 60)]
        {
            let (mut unnoticed, mut called_sound) = (0, 0);
            for trial in 0..trials {
                let mut damaged = rows.clone();
                let seq = fault.apply(&mut damaged, rng);
                let has_seq = trial % 4 != 0;
                let table = if has_seq { csv(&damaged) } else { print(&damaged, "", "\\xHEX\n") };
                sandbox.write("in", table);
                let run = sandbox.run("exec pglzx decompress --salvage -c in");
                let (saved, said) = (run.stdout, String::from_utf8(run.stderr).unwrap());
                let case = format!("{method}, {fault:?} {trial} in chunk {seq}: {said}");

                assert!(matches!(run.status.code(), Some(0 | 1)), "{case}");
                assert!(
                    saved.is_empty() || said.contains(SOUND) != said.contains(UNSURE),
                    "{case}"
                );
                assert!(!said.contains(SOUND) || value.starts_with(&saved), "{case}");
                if has_seq && fault == Reordered {
                    assert!(run.status.success() && saved == value, "{case}");
                } else if has_seq && matches!(fault, Lost | Cut) {
                    let flaw = if fault == Lost { "missing" } else { "short" };
                    assert!(said.contains(&format!("chunk {seq} is {flaw}")), "{case}");
                    assert_eq!(said.contains(SOUND), (1..rows.len() - 1).contains(&seq), "{case}");
                    assert!(!run.status.success(), "{case}");
                }
                unnoticed += usize::from(run.status.success() && saved != value);
                called_sound += usize::from(said.contains(SOUND));
            }
            println!(
                "{method} {fault:?}: of {trials}, {unnoticed} unnoticed, {called_sound} sound"
            );
        }
    }
}

#[test]
fn damage_that_cannot_be_located_gets_no_caret() {
    let sandbox = Sandbox::new();
    // Each is "ab", a match of 10 and "c": as they are 13 bytes, one of the lengths is wrong.
    for arguments in ["--raw --size 12", "--raw --size 14"] {
        sandbox.write("in", "046162070263");
        let listing = sandbox.fails(&format!("pglzx inspect {arguments} in"), &[UNLOCATED]);
        let listing = String::from_utf8(listing).unwrap();
        assert!(listing.contains(UNLOCATED) && !listing.contains('^'), "{listing}");
        sandbox.fails(&format!("pglzx decompress --salvage -c {arguments} in"), &[UNSURE]);
    }
}

#[test]
fn a_value_that_decodes_is_not_called_sound() {
    let sandbox = Sandbox::new();
    for (stored, phrase) in [("0c0000000461620702", UNSURE), ("0c0000000461620802", "probably")] {
        sandbox.write("in", stored);
        assert!(sandbox.text("pglzx inspect in").contains(phrase));
        let run = sandbox.run("pglzx decompress --salvage -c in");
        assert!(run.status.success() && String::from_utf8_lossy(&run.stderr).contains(phrase));
        assert_eq!(run.stdout, b"abababababab");
    }
}

#[test]
fn salvage_writes_what_decodes() {
    let (sandbox, value) = (Sandbox::new(), prose(100));
    for datum in datums(&value) {
        let half = datum.len() / 2;
        let overwritten = [&datum[..half], &vec![0xff; datum.len() - half]].concat();
        let extended = [&datum[..], b"more"].concat();
        for input in [&datum[..half], &datum[4..half], &overwritten, &overwritten[4..], &extended] {
            sandbox.write("in", input);
            assert!(sandbox.fails("pglzx decompress -c in", &["--salvage", UNSURE]).is_empty());
            sandbox.fails("pglzx decompress --salvage in -fo out", &["wrote the", UNSURE]);
            let saved = sandbox.read("out");
            let right =
                saved.iter().zip(&value).take_while(|(ours, theirs)| ours == theirs).count();
            assert!(right > value.len() / 3);
            // Overwritten bytes can pass for literals until a match gives them away.
            assert!(right == saved.len() || input.ends_with(&[0xff; 4]));
        }
    }
}

#[test]
fn damage_is_reported_when_the_output_fails() {
    let (sandbox, (_, [mut rows, _])) = (Sandbox::new(), external());
    rows.remove(5);
    sandbox.write("in", csv(&rows));
    for arguments in ["decompress --salvage -c in", "inspect in"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = sandbox.command(&format!("pglzx {arguments}")).stdout(writer).output().unwrap();
        assert_eq!(run.status.code(), Some(1), "{arguments}");
        assert!(String::from_utf8_lossy(&run.stderr).contains("chunk 5 is missing"));
    }
    let script = "ulimit -f 8; pglzx decompress --salvage in -o out";
    sandbox.fails(script, &["chunk 5 is missing", "could not write"]);
    assert_eq!(sandbox.list("."), ["in"]);
}

#[test]
fn an_uncompressed_value_is_not_damage() {
    let sandbox = Sandbox::new();
    let (text, binary) = ("naïve ".repeat(1000).into_bytes(), noise(7000));
    for (value, flag) in [(&text, ""), (&text, "--chunks"), (&binary, "--plain --size 7000")] {
        let mut rows = rows(value);
        rows.reverse();
        sandbox.write("in", csv(&rows));
        assert!(sandbox.ok(&format!("pglzx decompress {flag} -c in")) == *value);
        assert!(sandbox.text(&format!("pglzx inspect -s {flag} in")).contains("uncompressed"));

        rows.retain(|&(seq, _)| seq != 2);
        sandbox.write("in", csv(&rows));
        let script = format!("pglzx decompress --salvage {flag} -c in");
        assert!(sandbox.fails(&script, &["chunk 2 is missing", SOUND]) == value[..2 * CHUNK]);
    }

    // Only the pointer tells other bytes from a compressed value whose start is lost.
    for value in (3000..3040).map(noise) {
        sandbox.write("in", csv(&rows(&value)));
        let said = String::from_utf8(sandbox.run("pglzx decompress -c in").stderr).unwrap();
        assert!(said.contains("--plain") && !said.contains("damage"), "{said}");
    }

    // A client that cuts every line to one width leaves chunks that all have the same size.
    sandbox.write("in", csv(&rows(&text)));
    for script in ["cut -c -3000 in", "tail -n +2 in | cut -d , -f 3 | cut -c -3000"] {
        let script = format!("{script} | pglzx decompress --salvage");
        assert!(sandbox.fails(&script, &["0 is short", "probably cut"]).is_empty());
    }

    sandbox.write("in", csv(&rows(&text[..2 * CHUNK])));
    sandbox.fails("pglzx decompress --plain --size 7000 -c in", &["chunk 2 is missing"]);
    let said = sandbox.run("pglzx decompress -c in").stderr;
    assert!(String::from_utf8_lossy(&said).contains("a lost end does not show"));
}
