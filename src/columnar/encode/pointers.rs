//! Writes the line pointers: three columns, and the offsets that cannot be guessed.

use super::{Encoder, writer::number};
use crate::buffer::zeroed;
use crate::columnar::band::{Columns, Height, Strip};
use crate::columnar::format::{BAND, HEADER, Header, POINTER, order};
use crate::columnar::pointer::{Placement, Pointer};
use crate::columnar::spans::Span;
use crate::simd::{BLOCK, Simd, outlined};
use core::mem::MaybeUninit;

/// Also lists the items in the encoder's spans, and returns where the pointers end. `None` if they
/// are not those of an array of items.
#[inline(always)]
pub(super) fn write<S: Simd>(encoder: &mut Encoder<'_, '_, S>, header: Header) -> Option<usize> {
    let Encoder { simd, out, page, columns, band, spans, .. } = encoder;
    let pointers = page.bytes.get(HEADER..header.lower)?.as_chunks::<POINTER>().0;
    let mut placement = Placement::new(header, page.bytes.len(), alignment(pointers)?)?;
    placement.holds_all(pointers).then_some(())?;
    out.flag(placement.shift == 3);

    for pointers in pointers.chunks(BAND) {
        let (height, room) = (Height::new(pointers.len()), &mut [MaybeUninit::uninit(); BAND]);
        let (given, mut given_count) = (zeroed(room, pointers.len()), 0);
        spans.add_items(
            pointers.len(),
            #[inline(always)]
            |items| {
                let count;
                (count, given_count) =
                    outlined!(*simd, split(&mut placement, pointers, columns, items, given))?;
                Some(count)
            },
        )?;
        let mut strip = Strip { top: [0; _], varying: 0 };
        for (number, column) in columns.first_three().into_iter().enumerate() {
            height.fill_up(column);
            let rows = column.get(..height.blocks() * BLOCK)?;
            let varies = rows.iter().fold(0, |any, byte| any | byte ^ column[0]) != 0;
            strip.top[number] = column[0];
            strip.varying |= u32::from(varies) << number;
        }
        band.start(height);
        band.write(*simd, out, columns, 0..3, strip);
        out.local(
            #[inline(always)]
            |out| {
                for &bytes in given.iter().take(given_count) {
                    let Pointer { offset, len, .. } = Pointer::read(bytes);
                    let (code, bits) = match len {
                        0 => number(offset, order::REDIRECT),
                        _ => (offset as u32 >> placement.shift, placement.offset_bits),
                    };
                    out.put(code, bits);
                }
            },
        );
    }
    Some(HEADER + POINTER * pointers.len())
}

/// Fills the three columns, and lists the `items` and the pointers whose offsets are `given`.
/// Returns how many there are of each.
#[inline(always)]
fn split(
    shared: &mut Placement,
    pointers: &[[u8; POINTER]],
    columns: &mut Columns,
    items: &mut [Span],
    given: &mut [[u8; POINTER]],
) -> Option<(usize, usize)> {
    let [low, high, kinds] = columns.first_three();
    for (((&bytes, low), high), kind) in pointers.iter().zip(low).zip(high).zip(&mut *kinds) {
        let Pointer { flags, len, .. } = Pointer::read(bytes);
        (*low, *high, *kind) = (len as u8, (len >> 8) as u8, flags << 1);
    }

    if shared.pass_all_guessed(pointers) {
        for (&bytes, item) in pointers.iter().zip(items) {
            let Pointer { offset, len, .. } = Pointer::read(bytes);
            *item = shared.span(offset, len);
        }
        return Some((pointers.len(), 0));
    }

    let (mut placement, mut count, mut given_count) = (*shared, 0, 0);
    for (&bytes, kind) in pointers.iter().zip(kinds) {
        let Pointer { offset, len, .. } = Pointer::read(bytes);
        if len > 0 {
            *items.get_mut(count)? = placement.span(offset, len);
            count += 1;
            let room = placement.room(len);
            if offset == placement.guess(room) {
                placement.pass_guessed(offset);
                continue;
            }
            placement.pass_given(offset, room);
        } else if offset == 0 {
            continue;
        }
        *kind |= 1;
        *given.get_mut(given_count)? = bytes;
        given_count += 1;
    }
    *shared = placement;
    Some((count, given_count))
}

/// Items start at multiples of 8, or of 4 on some 32-bit systems. Returns the power of two.
#[inline(always)]
fn alignment(pointers: &[[u8; POINTER]]) -> Option<u32> {
    let item_offset = |pointer: Pointer| if pointer.len > 0 { pointer.offset as u32 } else { 0 };
    let offsets = pointers.iter().fold(8, |bits, &bytes| bits | item_offset(Pointer::read(bytes)));
    Some(offsets.trailing_zeros()).filter(|&shift| shift >= 2)
}
