//! A heap page of a random table.

use super::column::Column;
use super::page::{DEAD, NORMAL, Page, REDIRECT, UNUSED, align};
use crate::length;
use crate::pages::item_pointer;
use rand::{Rng, rngs::SmallRng};

const HAS_NULL: u16 = 0x0001;
const HAS_VARWIDTH: u16 = 0x0002;
const XMIN_COMMITTED: u16 = 0x0100;
const XMAX_INVALID: u16 = 0x0800;
const UPDATED: u16 = 0x2000;
const HOT_UPDATED: u16 = 0x4000;
const HEAP_ONLY: u16 = 0x8000;

/// A column, and the percentage of its values that are NULL.
type Attribute = (Column, u32);

pub(super) fn page(rng: &mut SmallRng, size: usize) -> Vec<u8> {
    let (count, has_nulls) = (1 + length(rng, 11) + rng.random_range(0..=12), rng.random());
    let mut table: Vec<Attribute> = (0..count)
        .map(|_| {
            let nulls = if has_nulls && rng.random() { length(rng, 100) as u32 } else { 0 };
            (Column::choose(rng, size / 2 / count), nulls)
        })
        .collect();
    // The percentages of rows that were updated, and that start a transaction.
    let (churn, commits) = (length(rng, 40) as u32, length(rng, 100) as u32);
    let (block, mut xid) = (length(rng, 1 << 20) as u32, rng.random_range(700..1 << 28_u32));

    let (mut page, mut order, mut late) = (Page::new(rng, size, &[]), Vec::new(), Vec::new());
    for number in 0.. {
        if rng.random_ratio(commits, 100) {
            xid += 1 + length(rng, 500) as u32;
        }
        let row = number as u16 + 1;
        let other_row = rng.random_range(1..=row);
        let later_xid = xid + length(rng, 1 << 16) as u32;
        let mut tuple = |rng: &mut SmallRng, xids: [u32; 2], ctid: u16, flags: [u16; 2]| {
            let mut tuple = [xids[0], xids[1], 0].map(u32::to_le_bytes).concat();
            tuple.extend(item_pointer(block, ctid));
            append_row(rng, &mut table, flags, &mut tuple);
            tuple
        };
        let fate = rng.random_ratio(churn, 100).then(|| rng.random_range(0..6));
        let (bits, item) = match fate {
            None => (NORMAL, tuple(rng, [xid, 0], row, [0, XMIN_COMMITTED | XMAX_INVALID])),
            Some(0) => (UNUSED, Vec::new()),
            Some(1) => (DEAD, Vec::new()),
            Some(2) => (REDIRECT | u32::from(other_row), Vec::new()),
            Some(3) => (NORMAL, tuple(rng, [xid, later_xid], other_row, [HOT_UPDATED, 0])),
            _ => (NORMAL, tuple(rng, [later_xid, 0], row, [HEAP_ONLY, UPDATED | XMAX_INVALID])),
        };
        if !page.push(bits, item) {
            break;
        }
        // A new version takes a line pointer that pruning freed, and the lowest address.
        match fate {
            Some(4..) => late.insert(rng.random_range(0..=late.len()), number),
            _ => order.push(number),
        }
    }
    page.finish(rng, &[order, late].concat())
}

/// Appends the two masks with these flags in them, `t_hoff`, the NULL bitmap and the values.
fn append_row(rng: &mut SmallRng, table: &mut [Attribute], flags: [u16; 2], tuple: &mut Vec<u8>) {
    let ([mask2, mut mask], mut data) = (flags, Vec::new());
    let mut bitmap = vec![0_u8; table.len().div_ceil(8)];
    for (number, (column, nulls)) in table.iter_mut().enumerate() {
        if rng.random_ratio(*nulls, 100) {
            mask |= HAS_NULL;
            continue;
        }
        bitmap[number / 8] |= 1 << (number % 8);
        mask |= if column.is_varlena() { HAS_VARWIDTH } else { 0 };
        let value = column.value(rng);
        column.append(&value, &mut data);
    }
    let bitmap = if mask & HAS_NULL == 0 { &[] } else { &bitmap[..] };
    tuple.extend([mask2 | table.len() as u16, mask].map(u16::to_le_bytes).as_flattened());
    tuple.push((tuple.len() + 1 + bitmap.len()).next_multiple_of(8) as u8);
    tuple.extend(bitmap);
    align(tuple, 8);
    tuple.extend(data);
}
