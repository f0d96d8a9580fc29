//! Chooses the tables: which bytes of the items line up well enough to be columns.
//!
//! For a sample of the rows, it guesses what each column would cost, and what its bytes would cost
//! in the text. A table is as wide as saves most.

use crate::columnar::band::PaddedPage;
use crate::columnar::spans::{Span, Table};
use crate::simd::{BLOCK, Bytes, Simd, outlined};

/// The rows that are compared with the row before. Costs are in bits for all of them together.
const SAMPLES: usize = 16;
const MIN_ROWS: usize = 3;
const MANY_ROWS: usize = 32;
/// The bits of a table's own fields, and of a constant column.
const TABLE_BITS: i32 = 20;
const CONSTANT_BITS: i32 = 3;
/// The bits of a byte that differs from the one above, in a column where few do.
const CHANGE_BITS: i16 = 11;
/// The search for a wider table stops once the columns after the best width have lost this much.
const PATIENCE: i32 = 500;

/// What sets a level's tables apart.
#[derive(Clone, Copy)]
struct Tuning {
    /// What a byte costs in the text, in quarters of a bit: one that is like the byte above it, and
    /// the kinds that are not. They are fitted to the pages of fifteen schemas.
    repeat: i16,
    binary: i16,
    printable: i16,
    zero: i16,
    /// The bits of the fields of a column that is not constant. `fast` adds some for its time.
    column_bits: i32,
    /// Many rows of one length, up to this, become columns with no survey.
    plain_width: usize,
}

const FAST: Tuning = Tuning {
    repeat: 8,
    binary: 33,
    printable: 29,
    zero: 19,
    column_bits: 44,
    plain_width: usize::MAX,
};
const THOROUGH: Tuning =
    Tuning { repeat: 12, binary: 36, printable: 20, zero: 16, column_bits: 20, plain_width: 16 };

pub(super) struct Survey {
    tuning: Tuning,
    step: Step,
}

/// The kinds of table, in the order in which they are tried.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    /// The start of each item, again and again while that uses up the shortest.
    Head,
    /// The end of each item, where fields of fixed size follow those that vary.
    Foot,
    Done,
}

impl Survey {
    #[inline(always)]
    pub fn new(is_thorough: bool) -> Self {
        Self { tuning: if is_thorough { THOROUGH } else { FAST }, step: Step::Head }
    }

    #[inline(always)]
    pub fn next_table<S: Simd>(
        &mut self,
        simd: S,
        page: &PaddedPage<'_>,
        items: &[Span],
    ) -> Option<Table> {
        outlined!(simd, {
            while self.step != Step::Done {
                let Some((shortest, longest)) = lengths(items) else { break };
                let step = self.step;
                let table = Table { from_end: step == Step::Foot, width: shortest };
                let is_plain = step == Step::Head
                    && shortest == longest
                    && items.len() >= MANY_ROWS
                    && shortest <= self.tuning.plain_width;
                let width =
                    if is_plain { shortest } else { self.best_width(simd, page, items, table) };
                self.step = match step {
                    _ if width == longest => Step::Done,
                    Step::Head if width == shortest => Step::Head,
                    Step::Head => Step::Foot,
                    _ => Step::Done,
                };
                if width > 0 {
                    return Some(Table { width, ..table });
                }
            }
            None
        })
    }

    /// How many of `table`'s columns to take.
    #[inline(always)]
    fn best_width<S: Simd>(
        &self,
        simd: S,
        page: &PaddedPage<'_>,
        items: &[Span],
        table: Table,
    ) -> usize {
        let rows = items.iter().map(|&span| u32::from(!span.is_empty())).sum::<u32>() as usize;
        if rows < MIN_ROWS {
            return 0;
        }
        let pairs = sample(items, table, rows);
        // What a table's and a column's own fields cost, as a share of the sample's.
        let share = |bits: i32| bits * SAMPLES as i32 / (rows as i32).max(1);
        let overheads = [share(CONSTANT_BITS), share(self.tuning.column_bits)];
        let (mut best, mut saved, mut width) = (share(TABLE_BITS), 0, 0);
        for first in (0..table.width).step_by(BLOCK) {
            let count = BLOCK.min(table.width - first);
            let shift = if table.from_end { (first + count).wrapping_neg() } else { first };
            let savings = self.savings(simd, page, &pairs, shift, overheads);
            for i in 0..count {
                saved += i32::from(savings[if table.from_end { count - 1 - i } else { i } % BLOCK]);
                if saved >= best {
                    (best, width) = (saved, first + i + 1);
                }
            }
            if saved < best - PATIENCE {
                break;
            }
        }
        width
    }

    /// What each of a block of columns would save, `shift` bytes from where the `pairs` start.
    #[inline(always)]
    fn savings<S: Simd>(
        &self,
        simd: S,
        page: &PaddedPage<'_>,
        pairs: &[[u16; 2]; SAMPLES],
        shift: usize,
        [constant_overhead, overhead]: [i32; 2],
    ) -> [i16; BLOCK] {
        let splat = |byte: u8| Bytes::splat(simd, byte);
        let (none, all) = (splat(0), splat(u8::MAX));
        let (mut low, mut high, mut step_low, mut step_high) = (all, none, all, none);
        let (mut changes, mut texts, mut zeros, mut is_hex) = (none, none, none, all);
        for &[above, row] in pairs {
            let (above, row) = (load(simd, page, above, shift), load(simd, page, row, shift));
            let step = (row - above) ^ splat(0x80);
            (low, high) = (low.min(row), high.max(row));
            (step_low, step_high) = (step_low.min(step), step_high.max(step));
            // A true lane is -1.
            let is_new = row.equal(above) ^ all;
            changes = changes - is_new;
            texts = texts - (is_new & (row - splat(b' ')).at_most(splat(b'~' - b' ')));
            zeros = zeros - (is_new & row.equal(none));
            is_hex = is_hex
                & ((row - splat(b'0')).at_most(splat(9)) | (row - splat(b'a')).at_most(splat(5)));
        }
        let range = (high - low).min(step_high - step_low).min(is_hex.select(splat(15), all));
        let mut width = splat(8);
        for bits in 0..8 {
            width = width + range.at_most(splat((1 << bits) - 1));
        }

        let cost = self.tuning;
        let mut savings = [0; BLOCK];
        // Through memory, so that the loop is compiled to vector code.
        let lanes = [changes.0, texts.0, zeros.0, width.0];
        let [changes, texts, zeros, width] = core::hint::black_box(&lanes);
        for (i, saving) in savings.iter_mut().enumerate() {
            let (changes, texts) = (i16::from(changes[i]), i16::from(texts[i]));
            let (zeros, width) = (i16::from(zeros[i]), i16::from(width[i]));
            let in_text = cost.repeat * (SAMPLES as i16 - changes)
                + cost.binary * (changes - texts - zeros)
                + cost.printable * texts
                + cost.zero * zeros;
            let as_column = (SAMPLES as i16 * width).min(CHANGE_BITS * changes);
            let is_raw = as_column == SAMPLES as i16 * 8;
            let overhead = if changes == 0 {
                constant_overhead
            } else if is_raw {
                overhead / 3
            } else {
                overhead
            };
            // Raw bytes never gain by being a column, and matches may yet find them repeated.
            let most = if is_raw { -1 } else { i16::MAX };
            *saving = most.min((in_text >> 2) - as_column - overhead as i16);
        }
        savings
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, page: &PaddedPage<'_>, start: u16, shift: usize) -> Bytes<S> {
    Bytes::new(simd, *page.at(start.wrapping_add(shift as u16)))
}

/// The shortest and the longest of the items that are not used up.
#[inline(always)]
fn lengths(items: &[Span]) -> Option<(usize, usize)> {
    let (mut shortest, mut longest) = (u16::MAX, 0);
    for span in items {
        let len = span.len() as u16;
        (shortest, longest) = (shortest.min(len.wrapping_sub(1)), longest.max(len));
    }
    (longest > 0).then_some((usize::from(shortest) + 1, longest.into()))
}

/// Where pairs of neighbouring rows start or end, spread evenly over the table's `rows`.
#[inline(always)]
fn sample(items: &[Span], table: Table, rows: usize) -> [[u16; 2]; SAMPLES] {
    let edge = |span: &Span| if table.from_end { span.end() } else { span.start() } as u16;
    let mut taken = [0; 256];
    let mut pairs = [[0; 2]; SAMPLES];
    if rows == items.len() {
        for (i, pair) in pairs.iter_mut().enumerate() {
            let row = (2 * i + 1) * (rows - 1) / (2 * SAMPLES);
            *pair = [row, row + 1].map(|row| items.get(row).map_or(0, edge));
        }
        return pairs;
    }
    let mut count = 0;
    for span in items {
        let Some(out) = taken.get_mut(count) else { break };
        *out = edge(span);
        count += usize::from(!span.is_empty());
    }
    for (i, pair) in pairs.iter_mut().enumerate() {
        let row = (2 * i + 1) * count.saturating_sub(1) / (2 * SAMPLES);
        *pair = [row, row + 1].map(|row| taken[row % 256]);
    }
    pairs
}
