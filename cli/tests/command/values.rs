//! The forms of a value, the ways of printing one, and `inspect`.

use crate::{Sandbox, noise, prose};
use pglzx::{Level, datum};

pub fn hex(bytes: &[u8]) -> String {
    let nibbles = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    nibbles.map(|nibble| char::from(b"0123456789abcdef"[usize::from(nibble)])).collect()
}

fn wrap(text: &str, width: usize, joint: &str) -> String {
    let lines = text.as_bytes().chunks(width).map(|line| str::from_utf8(line).unwrap());
    lines.collect::<Vec<_>>().join(joint)
}

/// The pglz datum and the lz4 datum of a value.
pub fn datums(value: &[u8]) -> [Vec<u8>; 2] {
    let block = lz4::block::compress(value, None, false).unwrap();
    let words = [(block.len() as u32 + 8) << 2 | 2, value.len() as u32 | 1 << 30];
    let lz4 = [words.map(u32::to_le_bytes).as_flattened(), &block].concat();
    [datum::compress(value, Level::Stock).unwrap(), lz4]
}

#[test]
fn each_form_is_recognised_in_binary_and_in_hex() {
    let (sandbox, value) = (Sandbox::new(), prose(100));
    for datum in datums(&value) {
        for stored in [&datum[..], &datum[4..]] {
            for input in [stored.to_vec(), format!("\\x{}\n", hex(stored)).into_bytes()] {
                sandbox.write("in", input);
                assert_eq!(sandbox.ok("pglzx decompress -c in"), value);
            }
        }
    }
    assert_eq!(sandbox.ok("echo 02610f0151 | pglzx decompress --raw --size 100"), [b'a'; 100]);
    assert_eq!(sandbox.ok("printf '\\015hello' | pglzx decompress"), b"hello");
}

#[test]
fn hex_is_read_however_it_was_printed() {
    let (sandbox, value) = (Sandbox::new(), prose(30));
    let digits = hex(&datums(&value)[0]);
    let table = format!(" t_attrs \n---------\n \\x{digits}\n(1 row)\n\n");
    let units: Vec<u16> = format!("\u{feff}列列列\n{table}").encode_utf16().collect();
    let encoded = [
        units.iter().copied().flat_map(u16::to_le_bytes).collect(),
        units.iter().copied().flat_map(u16::to_be_bytes).collect(),
        [b"donn\xe9es\n", table.as_bytes()].concat(),
    ];
    let printed = [
        digits.clone(),
        table.to_uppercase(),
        table.replace('\n', "\r\n"),
        table.replace('\n', "\r"),
        format!("\u{feff}{table}Time: 0,412 ms\n"),
        format!("db=# select '\\x00';\n{table}db=# "),
        format!("abc\n{digits}\n(1 Zeile)\n"),
        format!("0x{digits}"),
        format!("BEGIN\nSET\n{table}ROLLBACK\n"),
        format!("id,data\n10,{digits}\n"),
        format!("data;name\n\"{digits}\";\"a b\"\n"),
        format!(" lp | data\n---+---\n 1 | 0x{digits}\n"),
        format!("1|\\x{}\n2|\\x{}\n", &digits[8..50], &digits[50..]),
        format!("face\n{digits}\n"),
        format!("* Record 1\nface {digits}\n"),
        format!("lp value len\n-- ----- ---\n 1 \\x{digits} 12\n"),
        format!("seq|0\ndata|\\x{}\n", wrap(&digits[8..], 200, "\n\nseq|1\ndata|\\x")),
        format!("'\\x{digits}'::bytea"),
        format!("\"\\\\x{digits}\""),
        wrap(&digits, 2, " "),
        wrap(&digits, 60, "\n"),
        format!(" \\x{}\n", wrap(&digits, 61, ".\n.")),
        format!(
            "-[ RECORD 1 ]--\nlp  | 1\nval | \\x{}\nlen | 12\n",
            wrap(&digits, 50, ".\n    |.")
        ),
        format!(" 0 | \\x{}\n(2 rows)\n", wrap(&digits[8..], 200, "\n 1 | \\x")),
    ];
    for input in printed.map(String::into_bytes).into_iter().chain(encoded) {
        sandbox.write("in", &input);
        assert_eq!(sandbox.ok("pglzx decompress -c in"), value, "{}", input.escape_ascii());
    }
}

#[test]
fn input_that_is_no_value_gets_its_own_message() {
    let sandbox = Sandbox::new();
    let cases: [(&[u8], &str); 18] = [
        (b"\\x09616263\npostgres@db:~$ \n", "line 2 has several columns, or is no part"),
        (b"\\\0x\x000\x009\x006\x001\0\n\0", "iconv -f UTF-16LE"),
        (b"", "empty"),
        (b"\\x0961626\n", "odd number"),
        (b"\\x0961\n62g3\n", "line 2: 'g'"),
        (b"\\x0961 | \\x6263\n", "several values"),
        (b"\\x0761 62\n\\x076364\n", "several values"),
        (b"\\x0961\nERROR:  canceled\n", "line 2"),
        (b"chunk_seq,chunk_data\n0,\\x0961\n,\\x6263\n", "chunk_seq is not"),
        (b"0961626364656667686970717273747576777879808182838g\n0761\n", "line 1: 'g'"),
        (b"chunk_id,chunk_seq,d\n7,0e0,\\x0961\n7,1e0,\\x6263\n", "chunk_seq is not"),
        (b"id,data\n1,0961626364656667686970717273747576777879808182838O\n", "line 2: 'O'"),
        (b"\x1b[31m\\x09616263\x1b[0m\n", "line 1: '\\u{1b}'"),
        (b"\\034\\000\\000\\000abc", "bytea_output"),
        (b" t\n---\n(0 rows)\n", "no rows"),
        (b"Just some words.\n", "no hex"),
        (b"\x02a\x0f\x01\x51", "--raw --size N"),
        (b"\\x0112142700 00b80b0000 10400000 06400000", "chunk_id = 16400"),
    ];
    for (input, phrase) in cases {
        sandbox.write("in", input);
        sandbox.fails("pglzx decompress in -o out", &["in: ", phrase]);
    }
    sandbox.fails("pglzx decompress --raw in -o out", &["--size"]);
    assert_eq!(sandbox.list("."), ["in"]);
}

#[test]
fn other_ways_of_printing_bytes_are_named() {
    let sandbox = Sandbox::new();
    let listed = "00000000  36 00 00 00 64 00 00 00  02 61 0f 01 51           |6...d....a..Q|\n";
    for (input, phrase) in [
        ("NgAAAGQAAAACYQ8BUQ==\n", "`base64 -d FILE`"),
        ("  encode  \n--------\n NgAAAGQAAAACYQ8BUQ==\n(1 row)\n", "base64"),
        (&format!("{}\nAAAA\n", "NgAAAGQAAAACYQ8B".repeat(4)), "base64"),
        ("6\\000\\000\\000d\\000\\000\\000\x02a\x0f\x01Q\n", "escape format"),
        ("00000000: 3600 0000 6400 0000 0261 0f01 51         6...d....a..Q\n", "`xxd -r FILE`"),
        (&format!("{listed}*\n00000040\n"), "`xxd -p FILE`"),
        ("0000000 0036 0000 0064 0000 6102 010f 0051\n000000d\n", "`xxd -p FILE`"),
        ("000000 36 00 00 00 64 00 00 00 02 61 0f 01 51\n00000d\n", "`xxd -p FILE`"),
        (&format!("{listed}0000000d\n"), "`cut -c 11-58 FILE`"),
    ] {
        sandbox.write("in", input);
        sandbox.fails("pglzx decompress -c in", &[phrase]);
        sandbox.fails("pglzx decompress --raw --salvage -c in", &[phrase]);
    }
    assert_eq!(sandbox.ok("cut -c 11-58 in | pglzx decompress"), [b'a'; 100]);

    // `c` and `i` are the headers of short datums of just these lengths.
    for line in [format!("cg{}\n", "a".repeat(46)), format!("igEA{}", "AFgb".repeat(12))] {
        sandbox.write("in", &line);
        sandbox.fails("pglzx decompress -c in", &["ambiguous", "base64", "--binary"]);
        assert_eq!(sandbox.text("pglzx decompress --binary -c in"), line[1..]);
    }
}

#[test]
fn what_compress_wrote_needs_no_flag() {
    let sandbox = Sandbox::new();
    let reads_as_chunks = |datum: &Vec<u8>| {
        datum::Datum::parse_chunks(datum).is_ok_and(|chunks| chunks.decompress().is_ok())
    };
    let runs = (32..3000).map(|len| vec![b'a'; len]).chain((1..400).map(prose));
    let mut values: Vec<_> = (runs.chain((32..3000).map(|len| prose(200)[..len].to_vec())))
        .filter(|value| reads_as_chunks(&datum::compress(value, Level::Stock).unwrap()))
        .collect();
    assert!(!values.is_empty());
    // As it is, this would be valid chunks. The next one's bare stream starts as UTF-16 does.
    values.extend([b"\x02a\x0f\x01\x11".to_vec(), vec![0xff; 1000]]);
    for value in values {
        sandbox.write("in", &value);
        assert!(sandbox.ok("pglzx compress -l stock <in | pglzx decompress") == value);
        let bare =
            format!("pglzx compress --raw <in | pglzx decompress --raw --size {}", value.len());
        assert!(sandbox.ok(&bare) == value);
    }

    // The first word of a compressed datum of 16,383 bytes is a byte order mark.
    let literals = [&b"\0"[..], b"literals"].concat().repeat(1820);
    sandbox.write("in", [b"\xfe\xff\0\0", &14_555_u32.to_le_bytes(), &literals[..16_375]].concat());
    assert!(sandbox.ok("pglzx decompress -c in") == b"literals".repeat(1820)[..14_555]);
}

#[test]
fn a_long_line_takes_linear_time() {
    let sandbox = Sandbox::new();
    // Time that grew with the square of these would be minutes.
    for piece in ["g0x", "0,", " ", "0X.", "x"] {
        sandbox.write("in", piece.repeat(1_500_000 / piece.len()));
        sandbox.fails("ulimit -t 30; pglzx decompress -c in", &["in: "]);
    }
}

#[test]
fn running_out_of_memory_on_hex_leaves_nothing() {
    let sandbox = Sandbox::new();
    // 200 MB of UTF-16 fit, and their text does not fit beside them.
    sandbox.write("in", [&b"\xff\xfe"[..], &b"0\0".repeat(4096)].concat());
    let file = std::fs::File::options().write(true).open(sandbox.path("in"));
    file.unwrap().set_len(200_000_000).unwrap();
    sandbox.fails("ulimit -v 400000; pglzx decompress in -o out", &["in: out of memory"]);
    assert_eq!(sandbox.list("."), ["in"]);
}

#[test]
fn two_good_readings_are_never_chosen_between() {
    let sandbox = Sandbox::new();
    // The chunks of 36 bytes are 9 long, so their size word is a plain datum's too.
    sandbox.write("in", b"\x24\0\0\0\x02a\x0f\x01\x11");
    sandbox.fails("pglzx decompress -c in", &["ambiguous", "--datum", "--chunks"]);
    assert_eq!(sandbox.ok("pglzx decompress -c in --chunks"), [b'a'; 36]);
    assert_eq!(sandbox.ok("pglzx decompress -c in --datum"), b"\x02a\x0f\x01\x11");

    // `1` is the one-byte header of a datum of 24 bytes.
    sandbox.write("in", "196162636465666768696a6b");
    sandbox.fails("pglzx decompress -c in", &["ambiguous", "--hex", "--binary"]);
    assert_eq!(sandbox.ok("pglzx decompress -c in --hex"), b"abcdefghijk");
    assert_eq!(sandbox.ok("pglzx decompress -c in --binary"), b"96162636465666768696a6b");
}

#[test]
fn inspect_lists_the_items_and_points_at_the_bad_byte() {
    let sandbox = Sandbox::new();
    let listing = sandbox.text("echo 0c000000 0461620702 | pglzx inspect");
    let rows: Vec<Vec<&str>> =
        listing.lines().map(|row| row.split_whitespace().collect()).collect();
    assert_eq!(rows[0], ["form", "pglz", "chunks"]);
    assert_eq!(rows[7], ["5", "0", "literal", "2", "\"ab\""]);
    assert_eq!(rows[8], ["7", "2", "match", "10", "2", "\"ababababab\""]);

    let listing =
        sandbox.fails("echo 0461620703 | pglzx inspect --raw", &["at byte 3", "offset 3"]);
    let listing = String::from_utf8(listing).unwrap();
    let [.., bytes, pointer] = listing.lines().collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!(bytes.find("07"), pointer.find("^^"));
}

#[test]
fn inspect_and_decompress_agree_on_mutated_values() {
    let sandbox = Sandbox::new();
    for datum in datums(&prose(8)) {
        for (at, flip) in noise(datum.len()).into_iter().enumerate().step_by(2) {
            let mut mutated = datum.clone();
            mutated[at] ^= flip;
            sandbox.write("in", mutated);
            let [inspect, decompress] = ["inspect", "decompress --salvage -c"]
                .map(|command| sandbox.run(&format!("pglzx {command} in")).status.code());
            assert!(inspect == decompress && matches!(inspect, Some(0 | 1)), "byte {at}");
        }
    }
}

#[test]
fn a_columnar_image_is_called_so() {
    let (sandbox, rng) = (Sandbox::new(), &mut pglzx_datagen::rng(1));
    let image = pglzx::columnar::encode(&pglzx_datagen::btree_page(rng), pglzx::Level::Fast);
    sandbox.write("image", image.unwrap());
    for command in ["decompress -c", "decompress -c --raw --size 8192", "inspect", "inspect --raw"]
    {
        let script = format!("pglzx {command} image");
        assert!(sandbox.fails(&script, &["image: ", "a columnar page image"]).is_empty());
    }

    // The chunks of a value of 2^24 + 1 bytes start with the same bytes.
    let value = vec![7; (1 << 24) + 1];
    let stream = pglzx::compress(&value, pglzx::Level::Fast).unwrap();
    sandbox.write("chunks", [&[1, 0, 0, 1], &stream[..]].concat());
    assert!(sandbox.ok("pglzx decompress -c chunks") == value);
}
