//! Valid images of random choices, most of which no encoder would make.

use super::bits::{Writer, width};
use crate::data::{length, random};
use rand::{Rng, rngs::SmallRng, seq::IndexedRandom, seq::SliceRandom};

/// A valid image of some `len` bytes, which are 24 to 32,768. Its spans do not overlap.
pub fn synthesise(rng: &mut SmallRng, len: usize) -> Vec<u8> {
    let mut image = Image { rng, bits: Writer::default(), items: Vec::new() };
    image.bits.bytes(&[1, 0, 0, 1]);
    let free = image.header_and_pointers(len);
    let strays = image.strays(free);
    image.posting_lists();
    image.tables();
    let text = strays + image.items.iter().sum::<usize>();
    (0..text).step_by(8192).for_each(|at| image.segment(8192.min(text - at)));
    image.bits.bytes
}

struct Image<'a> {
    rng: &'a mut SmallRng,
    bits: Writer,
    /// The length of each item's span.
    items: Vec<usize>,
}

impl Image<'_> {
    /// Returns the range that neither a pointer nor an item has taken.
    fn header_and_pointers(&mut self, len: usize) -> (usize, usize) {
        let (rng, bits) = (&mut *self.rng, &mut self.bits);
        let size = (len + length(rng, 32_768 - len)).next_multiple_of(256);
        let (hole, unit) = (size - len, *[4, 8].choose(rng).unwrap());
        let (shortest, spread) = (*[1, 1, 8, 8, 60].choose(rng).unwrap(), length(rng, 1000));
        let most = 2000.min((len - 24) / (4 + shortest));
        let count = if rng.random() { length(rng, most) } else { rng.random_range(0..=most) };
        let (lower, special) = (24 + 4 * count, (size - length(rng, 16)) / unit * unit);
        let mut header = random(rng, 24);
        header[12..14].copy_from_slice(&(lower as u16).to_le_bytes());
        header[16..18].copy_from_slice(&(special as u16).to_le_bytes());
        header[19] = (size / 256) as u8;
        if bits.flag(rng.random()) {
            header[14..16].copy_from_slice(&((lower + hole) as u16).to_le_bytes());
        } else {
            bits.u(15, len - 1);
        }
        header.into_iter().for_each(|byte| bits.small(byte));
        if !bits.flag(rng.random_ratio(7, 8)) {
            return (24, len);
        }
        bits.flag(unit == 8);

        // Each item lies below those before it, at `last`.
        let (mut cursor, mut last) = (special, special);
        for first in (0..count).step_by(512) {
            let (mut rows, mut offsets) = (Vec::new(), Vec::new());
            for _ in first..count.min(first + 512) {
                let (mut item, mut given) =
                    (shortest + length(rng, spread), rng.random_ratio(1, 4));
                let gap = if given && rng.random() { unit } else { 0 };
                let room = item.next_multiple_of(unit);
                if last < hole + lower + room + gap || rng.random_ratio(1, 16) {
                    item = 0;
                    offsets.extend(given.then(|| (false, length(rng, 0x7fff))));
                } else {
                    given |= cursor != last;
                    last -= room + gap;
                    cursor = if gap == 0 { last } else { cursor };
                    offsets.extend(given.then_some((true, last / unit)));
                    self.items.push(item);
                }
                let flags = rng.random_range(0..4) << 1 | u8::from(given);
                rows.push([item as u8, (item >> 8) as u8, flags]);
            }
            stored_band(bits, &rows);
            for (has_item, offset) in offsets {
                if has_item { bits.u(width((size - 1) / unit), offset) } else { bits.n(6, offset) }
            }
        }
        (lower, last.saturating_sub(hole))
    }

    /// Returns their total length.
    fn strays(&mut self, (mut at, limit): (usize, usize)) -> usize {
        let (mut end, mut total) = (24, 0);
        for _ in 0..length(self.rng, 48) {
            if at >= limit {
                break;
            }
            at += length(self.rng, limit - at - 1);
            let len = 1 + length(self.rng, limit - at - 1);
            self.bits.flag(true);
            self.bits.n(4, at - end);
            self.bits.n(4, len - 1);
            (at, end, total) = (at + len, at + len, total + len);
        }
        self.bits.flag(false);
        total
    }

    fn posting_lists(&mut self) {
        let (rng, mut heads, mut rows) = (&mut *self.rng, Vec::new(), 0);
        if !self.bits.flag(self.items.iter().all(|&len| len >= 8) && rng.random()) {
            return;
        }
        for len in &mut self.items {
            let mut head: [u8; 8] = rng.random();
            head[7] |= 0x20;
            if head[5] & head[7] & 0x20 != 0 {
                let start = 8 + length(rng, *len - 8);
                let count = (*len - start) / 6 - length(rng, (*len - start) / 6);
                head[2..4].copy_from_slice(&(start as u16).to_le_bytes());
                (head[4], head[5]) = (count as u8, head[5] & 0xf0 | (count >> 8) as u8);
                (*len, rows) = (start, rows + count);
            }
            *len -= 8;
            heads.push(head);
        }
        heads.chunks(512).for_each(|heads| stored_band(&mut self.bits, heads));
        self.bands(rows, 6);
    }

    fn tables(&mut self) {
        let count = if self.rng.random_ratio(1, 8) { 16 } else { length(self.rng, 5) };
        for _ in 0..count {
            let most = self.items.iter().copied().filter(|&len| len > 0).min().unwrap_or(9);
            let width = most - length(self.rng, most - 1);
            self.bits.flag(true);
            self.bits.flag(self.rng.random());
            self.bits.n(4, width - 1);
            let mut rows = 0;
            for len in self.items.iter_mut().filter(|len| **len > 0) {
                (*len, rows) = (*len - width, rows + 1);
            }
            self.bands(rows, width);
        }
        if count < 16 {
            self.bits.flag(false);
        }
    }

    fn bands(&mut self, rows: usize, width: usize) {
        for first in (0..rows).step_by(512) {
            let mut band = Band { n: 512.min(rows - first), c: 1, exceptions: 0 };
            (0..width).for_each(|j| self.column(&mut band, j));
        }
    }

    fn column(&mut self, band: &mut Band, j: usize) {
        if !self.bits.flag(j == 0 || self.rng.random_ratio(7, 8)) {
            return;
        }
        if !self.bits.flag(self.rng.random_ratio(7, 8)) {
            return self.small();
        }
        let mode = match self.rng.random_range(0..8) {
            0b011 | 0b100 if j == 0 => 0b010,
            mode => mode,
        };
        self.bits.u(3, mode);
        match mode {
            0b000 => self.bits.bytes(&random(self.rng, band.n)),
            0b001 => self.packed(band),
            0b010 | 0b011 => {
                self.packed(band);
                self.noise(8);
            }
            0b100 => {
                self.packed(band);
                self.bits.u(4, self.rng.random_range(0..j.min(16)));
            }
            0b101 => self.noise(4 * band.n),
            0b110 => {
                band.c = self.rng.random_range(1..=16);
                self.bits.u(4, band.c - 1);
                self.noise(width(band.c - 1) * band.n + 8 * band.c);
            }
            _ => self.noise(8 * band.c),
        }
    }

    fn packed(&mut self, band: &mut Band) {
        let (n, bits, kind) = (band.n, self.rng.random_range(0..8), self.rng.random_range(0..4));
        self.bits.u(3, bits);
        self.small();
        self.noise(bits * n);
        self.bits.u(2, kind);
        if kind == 1 {
            // In any order, and a row may come twice.
            let count = 1 + length(self.rng, n - 1);
            let mut rows: Vec<_> = (0..count).map(|_| self.rng.random_range(0..n)).collect();
            self.bits.n(1, count - 1);
            for &row in &rows {
                self.bits.u(width(n - 1), row);
                self.noise(8);
            }
            rows.sort();
            rows.dedup();
            band.exceptions = rows.len();
        } else if kind > 1 {
            if kind == 2 {
                let share = self.rng.random_range(0..=8);
                let rows = (0..n).filter(|_| self.bits.flag(self.rng.random_ratio(share, 8)));
                band.exceptions = rows.count();
            }
            self.noise(8 * band.exceptions);
        }
    }

    fn segment(&mut self, len: usize) {
        let (rng, bits) = (&mut *self.rng, &mut self.bits);
        if !bits.flag(rng.random_ratio(7, 8)) {
            return bits.bytes(&random(rng, len));
        }
        let (longest_run, longest_match) = (length(rng, len), length(rng, len));
        let (mut matches, mut at, mut m) = (Writer::default(), 0, 0);
        loop {
            let run = length(rng, longest_run).max(usize::from(at == 0));
            let run = if at + run + 4 > len { len - at } else { run };
            matches.n(1, run);
            (at, m) = (at + run, m + run);
            if at == len {
                break;
            }
            let extra = length(rng, longest_match.min(len - at - 4));
            matches.n(2, extra);
            matches.n(7, if rng.random_ratio(1, 8) { at - 1 } else { length(rng, at - 1) });
            at += extra + 4;
        }
        bits.boxed(&matches);
        bits.n(8, m);
        if bits.flag(rng.random()) { self.huffman(m) } else { bits.bytes(&random(rng, m)) }
    }

    fn huffman(&mut self, m: usize) {
        let (rng, bits) = (&mut *self.rng, &mut self.bits);
        // A complete code stays so when one of its codes is split in two.
        let (mut lengths, is_skewed) = (vec![1, 1], rng.random());
        for _ in 0..length(rng, 254) {
            let last = lengths.len() - 1;
            let at =
                if is_skewed && lengths[last] < 11 { last } else { rng.random_range(0..=last) };
            if lengths[at] < 11 {
                lengths[at] += 1;
                lengths.push(lengths[at]);
            }
        }
        let mut by_byte = lengths.clone();
        by_byte.resize(256, 12_usize);
        by_byte.shuffle(rng);
        let (mut before, end) = (12, by_byte.iter().rposition(|&length| length < 12).unwrap());
        for &length in &by_byte[..=end] {
            bits.n(0, 2 * length.abs_diff(before) - usize::from(length < before));
            before = length;
        }

        lengths.sort();
        let (mut codes, mut next) = (Vec::new(), 0);
        for length in lengths {
            codes.push((length, next >> (11 - length)));
            next += 1 << (11 - length);
        }
        for count in [m / 4, m / 4, m / 4, m - m / 4 * 3] {
            let mut contents = Writer::default();
            for _ in 0..count {
                let &(length, code) = codes.choose(rng).unwrap();
                contents.u(length, code);
            }
            bits.boxed(&contents);
        }
    }

    fn small(&mut self) {
        if self.bits.flag(self.rng.random()) {
            self.noise(8);
        }
    }

    fn noise(&mut self, bits: usize) {
        (0..bits).for_each(|_| _ = self.bits.flag(self.rng.random()));
    }
}

/// What decides how many bits a column has.
struct Band {
    n: usize,
    c: usize,
    exceptions: usize,
}

fn stored_band<const WIDTH: usize>(bits: &mut Writer, rows: &[[u8; WIDTH]]) {
    for j in 0..WIDTH {
        bits.u(5, 0b11_000);
        bits.bytes(&rows.iter().map(|row| row[j]).collect::<Vec<_>>());
    }
}
