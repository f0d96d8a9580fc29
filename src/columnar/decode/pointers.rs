//! Reads the line pointers, and so finds the items.

use super::{Band, Reader};
use crate::columnar::band::{Columns, Height};
use crate::columnar::format::{BAND, Header, POINTER, order};
use crate::columnar::pointer::{Placement, Pointer};
use crate::columnar::spans::{Span, Spans};
use crate::simd::{Simd, outlined};

/// The header is in `page` already.
#[inline(always)]
pub(super) fn read<S: Simd>(
    simd: S,
    input: &mut Reader<'_>,
    columns: &mut Columns,
    spans: &mut Spans,
    page: &mut [u8],
) -> Option<()> {
    if !input.flag() {
        return Some(());
    }
    let image_len = page.len();
    let (header, rest) = page.split_first_chunk_mut()?;
    let mut placement = Placement::new(Header::read(header), image_len, 2 + input.get(1))?;
    let pointers = rest.as_chunks_mut::<POINTER>().0.get_mut(..placement.pointers)?;
    for pointers in pointers.chunks_mut(BAND) {
        Band::new(Height::new(pointers.len())).read(simd, input, columns, 0..3)?;
        spans.add_items(
            pointers.len(),
            #[inline(always)]
            |items| outlined!(simd, place(input, &mut placement, columns, pointers, items)),
        )?;
        placement.holds_all(pointers).then_some(())?;
    }
    Some(())
}

/// Makes `pointers` of their three columns and their offsets, and returns how many have `items`.
#[inline(always)]
fn place(
    input: &mut Reader<'_>,
    shared: &mut Placement,
    columns: &Columns,
    pointers: &mut [[u8; POINTER]],
    items: &mut [Span],
) -> Option<usize> {
    let [low, high, kinds] = [0, 1, 2].map(|number| columns.get(number).bytes());
    let mut excess = 0;
    // Until it has its offset, a pointer holds in its place whether that is given.
    for (((bytes, &low), &high), &kind) in pointers.iter_mut().zip(low).zip(high).zip(kinds) {
        let len = usize::from(u16::from_le_bytes([low, high]));
        *bytes = Pointer { offset: (kind & 1).into(), flags: kind >> 1, len }.to_bytes();
        excess |= high >> 7 | kind >> 3;
    }

    let (mut placement, mut count, mut offsets) = (*shared, 0, 0);
    for bytes in pointers {
        let Pointer { offset: is_given, len, .. } = Pointer::read(*bytes);
        let mut offset = 0;
        if len > 0 {
            let room = placement.room(len);
            if is_given == 0 {
                offset = placement.guess(room);
                placement.pass_guessed(offset);
            } else {
                offset = (input.get(placement.offset_bits) as usize) << placement.shift;
                placement.pass_given(offset, room);
            }
            *items.get_mut(count)? = placement.span(offset, len);
            count += 1;
        } else if is_given != 0 {
            offset = input.number(order::REDIRECT);
        }
        offsets |= offset;
        *bytes = (u32::from_le_bytes(*bytes) & !1 | offset as u32).to_le_bytes();
    }
    *shared = placement;
    (excess == 0 && offsets >> 15 == 0).then_some(count)
}
