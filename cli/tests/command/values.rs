//! The forms of a value, `inspect` and `--salvage`.

use crate::{Sandbox, noise, prose};
use pglzx::{Level, datum};

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn wrap(text: &str, width: usize, joint: &str) -> String {
    let lines = text.as_bytes().chunks(width).map(|line| str::from_utf8(line).unwrap());
    lines.collect::<Vec<_>>().join(joint)
}

/// The pglz datum and the lz4 datum of a value.
fn datums(value: &[u8]) -> [Vec<u8>; 2] {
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
    let utf16 = format!("\u{feff}{table}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let printed = [
        digits.clone(),
        table.to_uppercase(),
        table.replace('\n', "\r\n"),
        table.replace('\n', "\r"),
        format!("\u{feff}{table}Time: 0,412 ms\n"),
        format!("db=# select '\\x00';\n{table}db=# "),
        format!("abc\n{digits}\n(1 Zeile)\n"),
        format!("0x{digits}"),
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
    for input in printed.map(String::into_bytes).into_iter().chain([utf16]) {
        sandbox.write("in", &input);
        assert_eq!(sandbox.ok("pglzx decompress -c in"), value, "{}", input.escape_ascii());
    }
}

#[test]
fn input_that_is_no_value_gets_its_own_message() {
    let sandbox = Sandbox::new();
    let cases: [(&[u8], &str); 9] = [
        (b"", "empty"),
        (b"\\x0961626\n", "odd number"),
        (b"\\x0961\n62g3\n", "line 2: 'g'"),
        (b"\\x0961 | \\x6263\n", "several values"),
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
fn salvage_writes_what_comes_before_the_damage() {
    let (sandbox, value) = (Sandbox::new(), prose(100));
    for datum in datums(&value) {
        let half = datum.len() / 2;
        let overwritten = [&datum[..half], &vec![0xff; datum.len() - half]].concat();
        let extended = [&datum[..], b"more"].concat();
        for input in [&datum[..half], &datum[4..half], &overwritten, &overwritten[4..], &extended] {
            sandbox.write("in", input);
            assert!(sandbox.fails("pglzx decompress -c in", &["at byte", "--salvage"]).is_empty());
            sandbox.fails("pglzx decompress --salvage in -fo out", &["wrote the"]);
            let saved = sandbox.read("out");
            let sound =
                saved.iter().zip(&value).take_while(|(ours, theirs)| ours == theirs).count();
            assert!(sound > value.len() / 3);
            // Overwritten bytes can pass for literals until a match gives them away.
            assert!(sound == saved.len() || input.ends_with(&[0xff; 4]));
        }
        sandbox.write("in", datum);
        assert_eq!(sandbox.ok("pglzx decompress --salvage -c in"), value);
    }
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
