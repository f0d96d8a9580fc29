//! Finds the bytes that lie in no item and are not zero: the special space, and whatever old rows
//! have left in padding, between items and in the hole.

use super::Writer;
use crate::buffer::{chunk, zeroed};
use crate::columnar::MAX_LEN;
use crate::columnar::format::{HEADER, order};
use crate::columnar::spans::{Span, Spans};
use core::{hint::select_unpredictable, mem::MaybeUninit, ops::Range};

/// The starts of any two items are a multiple of this apart.
const UNIT: usize = 4;

/// Writes where the strays from `at` on are, and adds them to `spans`. `None` if that makes too
/// many.
#[inline(always)]
pub(super) fn write(
    out: &mut Writer<'_>,
    spans: &mut Spans,
    page: &[u8],
    mut at: usize,
) -> Option<()> {
    let room = &mut [MaybeUninit::uninit(); MAX_LEN / UNIT];
    let reach = zeroed(room, page.len().div_ceil(UNIT));
    let phase = spans.items().first().map_or(0, |item| item.start() % UNIT);
    note_reach(spans.items(), page, reach)?;

    // An item that starts inside another is passed over. Its bytes are then coded twice.
    let mut last_end = HEADER;
    while at < page.len() {
        let first = (at + UNIT - 1 - phase) / UNIT;
        let mut later = (first..).zip(reach.get(first..).unwrap_or_default());
        let (start, end) = match later.find(|(_, end)| **end != 0) {
            Some((unit, &end)) => (unit * UNIT + phase, end.into()),
            None => (page.len(), page.len()),
        };
        if let Some(stray) = without_zeros(page, at..start) {
            spans.add_stray(Span::new(stray.start, stray.end))?;
            out.flag(true);
            out.number(stray.start - last_end, order::SPAN);
            out.number(stray.len() - 1, order::SPAN);
            last_end = stray.end;
        }
        at = end;
    }
    out.flag(false);
    spans.fit(page.len()).then_some(())
}

/// Notes at each item's start how far the page is accounted for from there: by the item, by padding
/// of zeros, and by the item before it in the list if that comes next in the page.
#[inline(always)]
fn note_reach(items: &[Span], page: &[u8], reach: &mut [u16]) -> Option<()> {
    let (mut last_start, mut last_reach) = (0, 0);
    for items in items.chunks(8) {
        // Where each of eight ends at the start of the one before, only the last needs a note.
        let (mut before, mut is_run) = (last_start, false);
        if let Some(items) = items.first_chunk::<8>() {
            is_run = true;
            for item in items {
                (is_run, before) = (is_run & (item.end() == before), item.start());
            }
        }
        if is_run {
            last_start = before;
            *reach.get_mut(last_start / UNIT)? = last_reach as u16;
            continue;
        }
        for item in items {
            let padding = last_start.wrapping_sub(item.end());
            let mut joins = padding == 0;
            if (1..8).contains(&padding) {
                let last = u64::from_be_bytes(*chunk(page, (last_start as u32).checked_sub(8)?)?);
                joins = last.trailing_zeros() as usize >= 8 * padding;
            }
            (last_start, last_reach) =
                (item.start(), select_unpredictable(joins, last_reach, item.end()));
            *reach.get_mut(last_start / UNIT)? = last_reach as u16;
        }
    }
    Some(())
}

/// `gap` less the zeros at its ends, if anything is left.
#[inline(always)]
fn without_zeros(page: &[u8], gap: Range<usize>) -> Option<Range<usize>> {
    const ZEROS: [u8; 16] = [0; 16];
    let (mut bytes, mut start) = (page.get(gap.clone())?, gap.start);
    while let Some((&ZEROS, rest)) = bytes.split_first_chunk() {
        (bytes, start) = (rest, start + ZEROS.len());
    }
    while let Some((rest, &ZEROS)) = bytes.split_last_chunk() {
        bytes = rest;
    }
    let first = bytes.iter().position(|&byte| byte != 0)?;
    Some(start + first..start + 1 + bytes.iter().rposition(|&byte| byte != 0)?)
}
