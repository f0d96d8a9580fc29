//! Where `pglzx wal` finds segments, and what it says of files that it cannot read.
//! `server/backups.py` tries it on what the real tools write.

use crate::support::writer::SEGMENT;
use crate::wal::{cluster, parse, report};
use crate::{Sandbox, noise};
use lzma_rust2::{LzmaOptions, LzmaWriter, XzOptions, XzWriter};
use std::io::Write;

const EXTENSIONS: [&str; 7] = ["gz", "lz4", "zst", "bz2", "xz", "lzma", "br"];

fn compress(extension: &str, bytes: &[u8]) -> Vec<u8> {
    fn filled<W: Write>(mut encoder: W, bytes: &[u8]) -> W {
        encoder.write_all(bytes).unwrap();
        encoder
    }
    let out = Vec::new();
    match extension {
        "gz" => {
            filled(flate2::write::GzEncoder::new(out, flate2::Compression::fast()), bytes).finish()
        }
        "lz4" => Ok(filled(lz4::EncoderBuilder::new().build(out).unwrap(), bytes).finish().0),
        "zst" => zstd::encode_all(bytes, 1),
        "bz2" => {
            filled(bzip2::write::BzEncoder::new(out, bzip2::Compression::fast()), bytes).finish()
        }
        "xz" => filled(XzWriter::new(out, XzOptions::with_preset(0)).unwrap(), bytes).finish(),
        "lzma" => {
            let encoder = LzmaWriter::new_use_header(out, &LzmaOptions::with_preset(0), None);
            filled(encoder.unwrap(), bytes).finish()
        }
        _ => Ok(stored_as_brotli(bytes)),
    }
    .unwrap()
}

/// Brotli's uncompressed blocks, which spare the tests an encoder that is slow to compile.
fn stored_as_brotli(bytes: &[u8]) -> Vec<u8> {
    let mut stream = Vec::new();
    for block in bytes.chunks(1 << 16) {
        // The first header follows one bit, which selects a window of 64 KB.
        let header = ((block.len() as u32 - 1) << 3 | 1 << 19) << u32::from(stream.is_empty());
        stream.extend(header.to_le_bytes()[..3].iter().chain(block));
    }
    [stream, vec![3]].concat()
}

fn tar_of(members: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    tar.into_inner().unwrap()
}

#[test]
fn an_untidy_archive_reads_like_a_tidy_one() {
    let (sandbox, writer, names, _) = cluster();
    let segments = writer.segments();
    let [first, second, third] = [0, 1, 2].map(|index| &segments[index].0);
    for (name, bytes) in [
        (format!("0000000100000000/{first}-0a1b.gz"), compress("gz", &segments[0].1)),
        (format!("{second}.lz4"), compress("lz4", &segments[1].1)),
        (format!("{second}.partial"), segments[1].1[..5000].to_vec()),
        (format!("{third}.partial.zst"), zstd::bulk::compress(&segments[2].1, 1).unwrap()),
        ("000000010000000000000013".into(), segments[0].1.clone()),
        ("000000010000000000000014".into(), vec![0; SEGMENT]),
        ("000000010000000000000015.partial".into(), vec![]),
        (format!("{first}.00000028.backup.gz"), noise(50)),
        (format!("{first}.sha256"), noise(64)),
        (format!("{first}.json"), b"{}".to_vec()),
        (format!("{first}.gz.asc"), b"-----BEGIN PGP SIGNATURE-----\n".to_vec()),
        ("000000010000000000000020.log".into(), b"copy failed\n".to_vec()),
        ("base.tar.gz.sha256sum".into(), b"0a1b  base.tar.gz\n".to_vec()),
        (format!("{third}.gz.part"), noise(64)),
        (format!("{third}-0a1b.gz.pgbackrest.tmp"), noise(64)),
        ("00000002.history".into(), noise(50)),
        (format!("archive_status/{first}.done"), vec![]),
    ] {
        sandbox.write(&format!("archive/{name}"), bytes);
    }
    let tidy = report(&sandbox, "wal");
    for paths in ["archive", "archive/*"] {
        let untidy = report(&sandbox, paths);
        assert_eq!(
            (&untidy["records"], &untidy["relations"]),
            (&tidy["records"], &tidy["relations"])
        );
        assert_eq!(
            (&untidy["unused_segments"], &untidy["duplicate_segments"]),
            (&3.into(), &1.into())
        );
    }
    assert_eq!(report(&sandbox, &format!("{} {}", names[2], names[0]))["gap_count"], 1);
    assert_eq!(report(&sandbox, "archive/000000010000000000000014")["records"], 0);

    for name in [format!("0000000100000000/{first}-0a1b.gz"), format!("{second}.lz4")] {
        let bytes = sandbox.read(&format!("archive/{name}"));
        sandbox.write(&format!("archive/{name}"), &bytes[..bytes.len() - 3]);
        sandbox.fails("pglzx wal -m off archive", &[&name]);
    }
}

#[test]
fn every_format_is_read_from_a_folder_and_from_a_pipe() {
    let (sandbox, writer, names, _) = cluster();
    let (segment, records) =
        (sandbox.read(&names[2]), writer.records_within(2 * SEGMENT..3 * SEGMENT));
    for extension in EXTENSIONS {
        let (bare, bytes) = (names[2].replace("wal", extension), compress(extension, &segment));
        // Barman gives a compressed segment no extension.
        for path in [format!("{bare}.{extension}"), bare] {
            sandbox.write(&path, &bytes);
            assert_eq!(report(&sandbox, &path)["records"], records.len(), "{path}");
        }
        let path = format!("{}.{extension}", names[2].replace("wal", extension));
        let piped = parse(sandbox.ok(&format!("cat {path} | pglzx wal --json -m off -")));
        assert_eq!(piped["records"], records.len(), "{path}");
        sandbox.write(&path, &bytes[..bytes.len() - 3]);
        sandbox.fails(&format!("pglzx wal -m off {path}"), &[&path, " data is "]);
    }
}

#[test]
fn a_repository_is_read_from_its_top_folder() {
    let (sandbox, writer, ..) = cluster();
    for (name, bytes) in writer.segments() {
        let folder = format!("repo/archive/main/18-1/{}", &name[..16]);
        sandbox.write(&format!("{folder}/{name}-0a1b.zst"), compress("zst", &bytes));
    }
    for other in ["archive/main/archive.info", "backup/main/1F/pg_data/base/1/1255.zst"] {
        sandbox.write(&format!("repo/{other}"), noise(100));
    }
    sandbox.write("repo/.wal-g/prefetch/running/000000010000000000000013", noise(100));
    sandbox.ok("cd repo; ln -s . one; ln -s . two; ln -s archive same; ln -s absent dangling");
    // Forty folders, with a trillion paths to the last.
    sandbox.ok("cd repo; for n in $(seq 40); do mkdir d$n; for l in a b; do ln -s ../d$((n + 1)) d$n/$l; done; done");
    assert_eq!(report(&sandbox, "repo"), report(&sandbox, "wal"));

    sandbox.ok("mkdir -p top/data/other; : >top/data/PG_VERSION; ln -s ../../wal top/data/pg_wal");
    sandbox.write("top/data/other/000000010000000000000013", noise(100));
    assert_eq!(report(&sandbox, "top"), report(&sandbox, "wal"));
    sandbox.fails("mkfifo wal/000000010000000000000013; pglzx wal -m off wal", &["not a regular"]);
}

#[test]
fn a_tar_is_read_in_any_order() {
    let (sandbox, writer, ..) = cluster();
    let (tidy, mut members) = (report(&sandbox, "wal"), writer.segments());
    members.reverse();
    members[0] =
        (format!("{}/{}.gz", "long".repeat(5000), members[0].0), compress("gz", &members[0].1));
    members.insert(1, (format!("archive_status/{}.done", members[1].0), vec![]));
    members.push(("base/1/1255".into(), noise(20_000)));
    let tar = tar_of(&members);
    for (name, bytes) in [
        ("plain/wal.tar", tar.clone()),
        ("packed/20240101.backup/20240101.backup.tgz", compress("gz", &tar)),
    ] {
        sandbox.write(name, &bytes);
        for arguments in [name, name.split('/').next().unwrap(), &format!("- <{name}")] {
            assert_eq!(report(&sandbox, arguments), tidy, "{arguments}");
        }
        sandbox.write("cut", &bytes[..bytes.len() - 10_000]);
        let found = parse(sandbox.fails("pglzx wal --json -m off cut", &["cut: ", "cut short"]));
        assert_eq!(found["records"], tidy["records"]);
    }

    // Only what cannot be read in place needs the temporary folder.
    sandbox.ok("TMPDIR=absent pglzx wal -m off plain");
    sandbox.fails("TMPDIR=absent pglzx wal -m off packed", &["backup.tgz: ", "absent (TMPDIR)"]);
    sandbox.ok("mkdir scratch; TMPDIR=scratch pglzx wal -m off packed; rmdir scratch");

    // Beside `pg_wal.tar`, the tables' tars are not even opened.
    sandbox.ok("cd plain; mv wal.tar pg_wal.tar; echo >base.tar.gz; echo >16384.tar.gz");
    assert_eq!(report(&sandbox, "plain"), tidy);
    sandbox.write("outer.tar", tar_of(&[("backup/pg_wal.tar".into(), tar)]));
    sandbox.fails("pglzx wal outer.tar", &["unpack the outer tar"]);
}

#[test]
fn joined_segments_are_read_in_any_order() {
    let (sandbox, _, names, _) = cluster();
    let tidy = report(&sandbox, "wal");
    sandbox.ok(&format!("cat {} {} {} >joined", names[1], names[2], names[0]));
    for script in
        ["cat wal/* | pglzx wal -", "cat joined | pglzx wal /dev/stdin", "pglzx wal joined"]
    {
        assert_eq!(parse(sandbox.ok(&format!("{script} --json -m off"))), tidy, "{script}");
    }
    sandbox.fails("pglzx wal -", &["standard input: ", "empty"]);
}

#[test]
fn what_a_format_claims_cannot_take_memory() {
    let (sandbox, _, names, _) = cluster();
    let segment = sandbox.read(&names[2]);
    let mut lzma = compress("lzma", &segment);
    lzma[1..5].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    // The block's header gives the window in its fifth byte, and ends with a CRC.
    let (mut xz, mut crc) = (compress("xz", &segment), flate2::Crc::new());
    xz[16] = 36;
    crc.update(&xz[12..20]);
    xz[20..24].copy_from_slice(&crc.sum().to_le_bytes());
    let mut zstd = compress("zst", &segment);
    zstd[5] = (30 - 10) << 3;
    for (extension, bytes) in [("lzma", lzma), ("xz", xz), ("zst", zstd), ("br", vec![0x11, 30, 0])]
    {
        let path = format!("{}.{extension}", names[2]);
        sandbox.write(&path, bytes);
        sandbox.fails(&format!("pglzx wal {path}"), &[&path, "window takes too much memory"]);
    }

    for kind in [tar::EntryType::GNULongName, tar::EntryType::GNULongLink, tar::EntryType::XHeader]
    {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(1 << 40);
        header.set_cksum();
        sandbox.write("header", header.as_bytes());
        sandbox.fails("cat header /dev/zero | pglzx wal -", &["a tar header is too long"]);
    }
}

#[test]
fn a_file_that_cannot_be_read_is_called_what_it_probably_is() {
    let (_, writer, ..) = cluster();
    let (name, segment) = writer.segments().remove(0);
    let starting = |start: &[u8]| [start, &noise(5000)].concat();
    for (extension, bytes, phrase) in [
        ("-0a1b.gz", starting(b"Salted__"), "encrypted by pgBackRest"),
        (".gpg", starting(b"\x85\x01\x0c"), "probably encrypted"),
        (".asc", b"-----BEGIN PGP MESSAGE-----\n".to_vec(), "encrypted by PGP"),
        (".lz4", noise(5000), "probably encrypted"),
        (".br", noise(5000), "encrypted"),
        ("", noise(SEGMENT), "probably encrypted"),
        (".lz4", lz4::block::compress(&segment, None, true).unwrap(), "no frame"),
        (".lzo", starting(b"\x89LZO\0"), "lzop"),
        (".gz", b"<Error>Access Denied</Error>\n".to_vec(), "probably text"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("wal/{name}{extension}"), bytes);
        sandbox.fails("pglzx wal wal", &[&format!("wal/{name}{extension}: "), phrase]);
    }
}

#[test]
fn control_characters_in_names_do_not_reach_the_terminal() {
    let (sandbox, writer, ..) = cluster();
    let (name, mut segment) = writer.segments().remove(0);
    segment[5000] ^= 1;
    let folder = "\x1b]0;title\x07\u{9b}2J\x7f";
    let mut tar = tar_of(&[(format!("{folder}/{name}"), segment.clone()), (folder.into(), vec![])]);
    // The library's own error quotes the name of a member whose length is no number.
    let last = tar.len() - 3 * 512;
    tar[last + 124..last + 156].fill(b'?');
    sandbox.write("top/wal.tar", tar);
    sandbox.write(&format!("top/{folder}/000000010000000000000011"), b"words");
    for flags in ["", "--json"] {
        let output = sandbox.run(&format!("pglzx wal -m off {flags} top"));
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.matches("title").count() >= 3, "{text:?}");
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    }
}

#[test]
fn what_is_not_our_wal_is_called_so() {
    let (sandbox, _, names, _) = cluster();
    let mut segment = sandbox.read(&names[0]);
    for (magic, phrase) in
        [(0xD101u16, "PostgreSQL 12"), (0xD11A, "newer than 18"), (7, "not a WAL")]
    {
        segment.chunks_mut(8192).for_each(|page| page[..2].copy_from_slice(&magic.to_le_bytes()));
        sandbox.write("file", &segment);
        sandbox.fails("pglzx wal file", &["file: ", phrase]);
    }
    sandbox.fails("printf BZh9 >file; pglzx wal file", &["bzip2"]);
    sandbox.fails(": >file; pglzx wal file", &["empty"]);
    sandbox.fails("pglzx wal -m off wal absent", &["absent: No such file"]);
}
