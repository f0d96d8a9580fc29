//! A leaf of a btree on one to three random columns.

use super::column::Column;
use super::page::{DEAD, NORMAL, Page, align};
use crate::length;
use crate::pages::item_pointer;
use rand::{Rng, rngs::SmallRng};

const HAS_VARWIDTH: u16 = 0x4000;
/// In `t_info`: `t_tid` describes a high key or a posting list, and is no row's address.
const ALT_TID: u16 = 0x2000;
/// In such a `t_tid`, beside the number of addresses.
const IS_POSTING: u16 = 0x2000;

pub(super) fn leaf(rng: &mut SmallRng, size: usize) -> Vec<u8> {
    let mut columns: Vec<_> = (0..=length(rng, 2)).map(|_| Column::choose(rng, 60)).collect();
    let flags = if columns.iter().any(Column::is_varlena) { HAS_VARWIDTH } else { 0 };
    let keys = sorted_keys(rng, &mut columns, size / 16);
    // Rows are numbered through the table, and follow the keys only if it is clustered.
    let (is_clustered, per_block) = (rng.random(), rng.random_range(5..200));
    let (mut row, longest_list) = (length(rng, 1 << 24), length(rng, size / 40).max(1));
    let address = |row: usize| item_pointer((row / per_block) as u32, (row % per_block + 1) as u16);

    let left = length(rng, 1 << 16) as u32;
    let special = [left, left + 1 + length(rng, 1 << 16) as u32, 0, 1].map(u32::to_le_bytes);
    let mut page = Page::new(rng, size, special.as_flattened());
    let high_key = keys.last().expect("a page has room for several keys");
    page.push(NORMAL, tuple(item_pointer(0, columns.len() as u16), flags | ALT_TID, high_key, &[]));
    for equal in keys.chunk_by(Vec::eq).flat_map(|equal| equal.chunks(longest_list)) {
        row = if is_clustered { row + 1 } else { rng.random_range(0..1 << 22) };
        let (key, mut list) = (&equal[0], Vec::new());
        let item = if equal.len() == 1 {
            tuple(address(row), flags, key, &[])
        } else {
            for _ in equal {
                row += if is_clustered { 1 } else { 1 + length(rng, 5000) };
                list.extend(address(row));
            }
            let list_at = item_pointer(8 + key.len() as u32, IS_POSTING | equal.len() as u16);
            tuple(list_at, flags | ALT_TID, key, &list)
        };
        if !page.push(if rng.random_ratio(1, 200) { DEAD } else { NORMAL }, item) {
            break;
        }
    }

    // A split writes the keys in order. Each later insertion takes the lowest address.
    let mut order: Vec<_> = (0..page.slots.len()).collect();
    let inserted = if rng.random() { rng.random_range(0..=order.len()) } else { 0 };
    for done in 0..inserted {
        let slot = order.remove(rng.random_range(0..order.len() - done));
        order.push(slot);
    }
    page.finish(rng, &order)
}

/// `count` keys in order, each padded to the alignment of an item.
fn sorted_keys(rng: &mut SmallRng, columns: &mut [Column], count: usize) -> Vec<Vec<u8>> {
    let mut keys = vec![(Vec::new(), Vec::new()); count];
    for (order, key) in &mut keys {
        for column in &mut *columns {
            let value = column.value(rng);
            order.push(column.sort_key(&value));
            column.append(&value, key);
        }
        align(key, 8);
    }
    keys.sort();
    keys.into_iter().map(|(_, key)| key).collect()
}

fn tuple(tid: impl Iterator<Item = u8>, flags: u16, key: &[u8], list: &[u8]) -> Vec<u8> {
    let len = (8 + key.len() + list.len()).next_multiple_of(8);
    let mut tuple: Vec<_> = tid.chain((flags | len as u16).to_le_bytes()).collect();
    tuple.extend([key, list].concat());
    tuple.resize(len, 0);
    tuple
}
