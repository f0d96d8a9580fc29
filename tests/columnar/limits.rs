//! Each limit of the format, in an image that is just inside it and one that is just outside.

use pglzx::columnar::{self, Error};
use pglzx_testkit::check::columnar::decoder;
use pglzx_testkit::columnar::Writer;

/// Writes `len` into the image, and returns its page if it is then valid. If not, it must be refused.
#[track_caller]
fn decode(image: &Writer, len: usize) -> Option<Vec<u8>> {
    let mut image = image.bytes.clone();
    image[4..6].copy_from_slice(&((len - 1) as u16 & 0x7fff).to_be_bytes());
    let page = decoder(&image, len).map(|(page, _)| page);
    assert!(columnar::decode(&image, len) == page.clone().ok_or(Error::Corrupt));
    page
}

/// An image up to the end of its header, in which `special` is `size`.
fn header(lower: usize, size: usize) -> Writer {
    let (mut image, mut words) = (Writer::default(), [0; 12]);
    (words[6], words[8], words[9]) = (lower, size, size);
    image.bytes(&[1, 0, 0, 1, 0, 0]);
    words.iter().flat_map(|&word| (word as u16).to_le_bytes()).for_each(|byte| image.small(byte));
    image
}

/// An image up to the end of its bands of pointers, which are all alike. The unit is 4.
fn pointers(size: usize, count: usize, length: usize, kind: u8) -> Writer {
    let mut image = header(24 + 4 * count, size);
    image.u(2, 0b10);
    for _ in (0..count).step_by(512) {
        for byte in [length as u8, (length >> 8) as u8, kind] {
            image.u(2, 0b10);
            image.small(byte);
        }
    }
    image
}

/// An image of 1,024 bytes with `count` items of `length` bytes, up to the columns of their table.
fn table(count: usize, length: usize, width: usize) -> Writer {
    let mut image = pointers(1024, count, length, 0);
    image.u(4, 0b0010);
    image.n(4, width - 1);
    image
}

/// Ends an image after its pointers, with `text` bytes of 7 as its items.
fn with_text(mut image: Writer, text: usize) -> Writer {
    image.u(3, 0);
    for at in (0..text).step_by(8192) {
        image.flag(false);
        image.bytes(&vec![7; 8192.min(text - at)]);
    }
    image
}

#[test]
fn the_shortest_image_is_a_page_of_zeros() {
    let mut image = header(0, 0);
    image.u(4, 0);
    assert_eq!(image.bytes, [1, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
    for (len, is_valid) in [(23, false), (24, true), (32_768, true), (32_769, false)] {
        assert!(decode(&image, len) == is_valid.then(|| vec![0; len]), "{len}");
    }
}

#[test]
fn the_longest_image() {
    // One row, of 14,500 columns that take 36 bits each, and then of columns that take one.
    let image = |width: usize| {
        let mut image = pointers(32_768, 1, width, 0);
        image.u(4, 0b0010);
        image.n(4, width - 1);
        for _ in 0..14_500 {
            image.u(8, 0b11_001 << 3 | 7);
            image.small(1);
            image.u(7 + 2, 1);
            image.n(1, 0);
            image.u(8, 9);
        }
        (14_500..=width).for_each(|_| _ = image.flag(false));
        image
    };
    let width = 16_400 + 8 * (65_540 - image(16_400).bytes.len());
    assert_eq!(image(width).bytes.len(), 65_540);
    assert_eq!(decode(&image(width), 32_768).unwrap()[32_760], 9);
    assert!(decode(&image(width + 8), 32_768).is_none());
}

#[test]
fn the_number_of_pointers() {
    let is_valid = |count, len| decode(&with_text(pointers(32_768, count, 0, 6), 0), len).is_some();
    assert_eq!([is_valid(2048, 32_768), is_valid(2049, 32_768)], [true, false]);
    assert_eq!([is_valid(10, 64), is_valid(10, 63)], [true, false]);
    for (lower, size, is_valid) in
        [(24, 256, true), (27, 256, true), (23, 256, false), (24, 0, false)]
    {
        let mut image = header(lower, size);
        image.u(2, 0b10);
        assert_eq!(decode(&with_text(image, 0), 256).is_some(), is_valid, "{lower}, {size}");
    }
}

#[test]
fn the_parts_of_a_pointer() {
    for (kind, offset, is_valid) in [(7, 0x7fff, true), (7, 0x8000, false), (9, 0, false)] {
        let mut image = pointers(1024, 1, 0, kind);
        image.n(6, offset);
        let pointer = decode(&with_text(image, 0), 1024).map(|page| page[24..28].to_vec());
        assert_eq!(pointer, is_valid.then(|| vec![0xff, 0xff, 1, 0]));
    }
    // An offset that is not given must fit too.
    for (length, is_valid) in [(257, true), (256, false)] {
        let image = with_text(pointers(33_024, 1, length, 0), length);
        assert_eq!(decode(&image, 32_768).is_some(), is_valid);
    }
}

#[test]
fn the_place_of_an_item() {
    for (offset, length, is_valid) in [(1020, 4, true), (1020, 5, false), (920, 4, false)] {
        let mut image = pointers(1024, 1, length, 1);
        image.u(8, offset / 4);
        assert_eq!(decode(&with_text(image, length), 100).is_some(), is_valid);
    }
}

#[test]
fn the_number_and_the_total_length_of_spans() {
    for (strays, is_valid) in [(48, true), (49, false)] {
        let mut image = pointers(32_768, 2000, 1, 0);
        for stray in 0..strays {
            image.flag(true);
            image.n(4, if stray == 0 { 8000 } else { 0 });
            image.n(4, 0);
        }
        assert_eq!(decode(&with_text(image, 2000 + strays), 32_768).is_some(), is_valid);
    }
    for (length, is_valid) in [(512, true), (513, false)] {
        let mut image = pointers(1024, 2, length, 1);
        image.u(16, 0x4040);
        assert_eq!(decode(&with_text(image, 2 * length), 1024).is_some(), is_valid);
    }
}

#[test]
fn the_fields_of_a_table() {
    for (width, is_valid) in [(1024, true), (1025, false)] {
        let mut image = pointers(1024, 0, 0, 0);
        image.u(4, 0b0010);
        image.n(4, width - 1);
        image.flag(false);
        assert_eq!(decode(&image, 1024).is_some(), is_valid, "{width}");
    }
    for (length, is_valid) in [(2, true), (1, false)] {
        let mut image = table(3, length, 2);
        image.u(5, 0b10000);
        assert_eq!(decode(&image, 1024).is_some(), is_valid);
    }
}

#[test]
fn the_columns_that_one_refers_to() {
    // After a constant column and `j - 1` like it comes one that adds 5 to column `j - 1 - d`.
    for (j, d, is_valid) in [(1, 0, true), (1, 1, false), (16, 15, true), (15, 15, false)] {
        let mut image = table(3, j + 1, j + 1);
        image.u(2, 0b10);
        image.small(2);
        image.u(j - 1, 0);
        image.u(8, 0b11_100 << 3);
        image.small(5);
        image.u(2 + 4 + 1, d << 1);
        let last = decode(&image, 1024).map(|page| page[1024 - (j + 1).next_multiple_of(4) + j]);
        assert_eq!(last, is_valid.then_some(7), "{j}, {d}");
    }
    // A first column can neither repeat nor take a carry.
    let steps = |mode: usize| (5 + 14, mode << 14);
    for ((bits, column), is_valid) in
        [(steps(0b11_010), true), (steps(0b11_011), false), ((1, 0), false)]
    {
        let mut image = table(1, 1, 1);
        image.u(bits + 1, column << 1);
        assert_eq!(decode(&image, 1024).is_some(), is_valid, "{column:b}");
    }
}

#[test]
fn a_list_of_exceptions() {
    for (count, row, is_valid) in [(3, 2, true), (4, 2, false), (1, 3, false)] {
        let mut image = table(3, 1, 1);
        image.u(5 + 3 + 1 + 2, 0b11_001 << 6 | 1);
        image.n(1, count - 1);
        (1..=count).for_each(|byte| image.u(2 + 8, row << 8 | byte));
        image.flag(false);
        assert_eq!(decode(&image, 1024).map(|page| page[1012]), is_valid.then_some(3));
    }
}

#[test]
fn the_place_of_a_posting_list() {
    for (start, count, is_valid) in [(8, 2, true), (7, 2, false), (9, 2, false), (8, 3, false)] {
        let mut image = pointers(1024, 1, 20, 0);
        image.u(2, 0b01);
        for byte in [0, 0, start, 0, count, 0x20, 0, 0x20, 1, 2, 3, 4, 5, 6] {
            image.u(2, 0b10);
            image.small(byte);
        }
        image.flag(false);
        let list = decode(&image, 1024).map(|page| page[1012..].to_vec());
        assert_eq!(list, is_valid.then(|| [1, 2, 3, 4, 5, 6].repeat(2)), "{start}, {count}");
    }
}

/// An image whose one item is a compressed segment of `len` bytes, up to the flag of its literals.
/// `numbers` are those of its box.
fn segment(len: usize, numbers: &[usize], m: usize) -> Writer {
    let (mut image, mut matches) = (pointers(1024, 1, len, 0), Writer::default());
    numbers.iter().zip([1, 2, 7].iter().cycle()).for_each(|(&n, &k)| matches.n(k, n));
    image.u(4, 0b0001);
    image.boxed(&matches);
    image.n(8, m);
    image
}

#[test]
fn the_matches_of_a_segment() {
    let text = |numbers: &[usize], literals: &[u8]| {
        let mut image = segment(8, numbers, literals.len());
        image.flag(false);
        image.bytes(literals);
        decode(&image, 1024).map(|page| page[1016..].to_vec())
    };
    assert_eq!(text(&[2, 2, 1, 0], b"ab").unwrap(), b"abababab");
    assert_eq!(text(&[2, 2, 2, 0], b"ab"), None, "a match from before the segment");
    assert_eq!(text(&[2, 3, 1, 0], b"ab"), None, "a match past its end");
    assert_eq!(text(&[2, 2, 1, 1], b"abc"), None, "a literal past its end");
    assert_eq!(text(&[2, 2, 1, 0], b"a"), None, "too few literals");
    assert_eq!(text(&[2, 2, 1, 0], b"abc"), None, "a literal that is not used");
    assert_eq!(text(&[2, 2, 1, 0, 0, 0], b"ab"), None, "a box that goes on");
}

#[test]
fn a_huffman_code() {
    // Each box has one literal, whose code is a byte's first bit. The last has `more` bytes too.
    let text = |changes: &[usize], more: usize| {
        let mut image = segment(4, &[4], 4);
        image.flag(true);
        changes.iter().for_each(|&change| image.n(0, change));
        [0, 0x80, 0x80].into_iter().for_each(|byte| image.bytes(&[0, 1, byte]));
        image.bytes(&[&[0, 1 + more as u8, 0][..], &vec![0; more]].concat());
        decode(&image, 1024).map(|page| page[1020..].to_vec())
    };
    assert_eq!(text(&[0, 21, 0], 0).unwrap(), [1, 2, 2, 1]);
    assert_eq!(text(&[&[0; 254][..], &[21, 0]].concat(), 0).unwrap(), [254, 255, 255, 254]);
    assert_eq!(text(&[&[0; 255][..], &[21, 0]].concat(), 0), None, "an incomplete code");
    assert_eq!(text(&[19, 1, 0], 0), None, "too many codes");
    assert_eq!(text(&[23], 0), None, "a length of 0");
    assert_eq!(text(&[2, 23, 0], 0), None, "a length of 13");
    assert_eq!(text(&[0, 21, 0], 1), None, "a box that goes on");
}
