//! The decoder's first pass: a batch of the stream without its control bytes, and where its
//! tags are.
//!
//! A decoder that follows the control bits guesses wrong about once per group. Here a table turns
//! a control byte into the positions of all its tags at once, and the copy pass then runs down one
//! flat list, with literal runs that no control byte interrupts.

use super::copy;
use super::tag::Tag;
use crate::format::GROUP_ITEMS;
use crate::hint::{opaque, prefetch};
use crate::simd::{BLOCK, Simd};
use core::mem::MaybeUninit;
use wide::u16x8;

/// A batch takes the groups that start within this many bytes of stream. Its [`Scratch`] then
/// takes 4 KB of stack.
const BATCH_BYTES: usize = 1920;
/// Each group's address waits for the one before, so the CPU cannot run ahead into a stream that
/// is not in the cache. The parser asks for it this far in advance.
const READ_AHEAD: usize = 1024;
const CACHE_LINE: usize = 64;
/// Parsing a group reads its control byte and a block, which holds the longest group.
const GROUP_READ: usize = 1 + BLOCK;
/// The most that a group's items take if no tag is long.
const SHORT_GROUP: usize = 2 * GROUP_ITEMS;
/// Room for a batch, the end of the stream, and the blocks that are written past them.
const CAPACITY: usize = BATCH_BYTES + 4 * BLOCK;

/// Ends the list of tags. It is far beyond any position, so the copy pass meets it only where it
/// already branches for a long run of literals.
pub(super) const NO_TAG: u16 = u16::MAX;

/// Where each control byte puts its tags, if all of them are short.
struct Layouts {
    /// The positions of the tags among the group's items, in order.
    positions: [[u16; GROUP_ITEMS]; 256],
    /// The same, as a bit for each position.
    starts: [u16; 256],
    /// Row `n` moves all tags but the first `n` on by a byte.
    shifts: [[u16; GROUP_ITEMS]; 16],
}

static LAYOUTS: Layouts = {
    let (mut positions, mut starts) = ([[0; GROUP_ITEMS]; 256], [0; 256]);
    let mut shifts = [[0; GROUP_ITEMS]; 16];
    let mut item = 0;
    while item < GROUP_ITEMS {
        let mut control = 0usize;
        while control < 256 {
            if control >> item & 1 != 0 {
                let earlier = (control & ((1 << item) - 1)).count_ones() as usize;
                positions[control][earlier] = (item + earlier) as u16;
                starts[control] |= 1 << (item + earlier);
            }
            if control <= item {
                shifts[control][item] = 1;
            }
            control += 1;
        }
        item += 1;
    }
    Layouts { positions, starts, shifts }
};

/// The memory that a [`Batch`] lives in.
pub(super) struct Scratch {
    items: [MaybeUninit<u8>; CAPACITY],
    tags: [MaybeUninit<u16>; CAPACITY / 2],
}

/// Whole groups of a stream, or its last ones, with the control bytes taken out. Only
/// [`Scratch::parse`] makes one.
pub(super) struct Batch<'a> {
    items: *const u8,
    len: usize,
    tags: *const u16,
    end: End,
    scratch: core::marker::PhantomData<&'a Scratch>,
}

impl Batch<'_> {
    /// The literals and tags. A [`BLOCK`] of initialised bytes follows the first [`Self::len`].
    #[inline(always)]
    pub fn items(&self) -> *const u8 {
        self.items
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The position among the items of each tag, and then [`NO_TAG`]. Every listed tag is whole.
    #[inline(always)]
    pub fn tags(&self) -> *const u16 {
        self.tags
    }

    #[inline(always)]
    pub fn end(&self) -> End {
        self.end
    }

    /// The tag that `listed` points to, if it stands at `read` and has this offset. It then just
    /// lengthens the match that ends at `read`.
    ///
    /// # Safety
    ///
    /// `listed` points into the list of tags, and `read <= self.len`.
    #[inline(always)]
    pub unsafe fn continuation(
        &self,
        read: usize,
        listed: *const u16,
        offset: usize,
    ) -> Option<Tag> {
        // SAFETY: the caller's promise, and a block is readable at `len`.
        let (at, tag) = unsafe { (usize::from(*listed), Tag::read(self.items.add(read))) };
        (at == read && tag.offset == offset).then_some(tag)
    }
}

/// What follows the items of a batch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    /// More groups, or nothing.
    Clean,
    /// The stream's last byte, a control byte with no item.
    SpareControl,
    /// A tag that the end of the stream cuts short.
    CutTag,
}

/// How much of a [`Scratch`] is filled.
#[derive(Clone, Copy, Default)]
struct Filled {
    bytes: usize,
    tags: usize,
}

impl Scratch {
    /// Parses the front of `stream`, which starts at a control byte, and moves it on.
    #[inline(always)]
    pub fn parse<S: Simd>(&mut self, simd: S, stream: &mut &[u8]) -> Batch<'_> {
        for at in (CACHE_LINE..stream.len().min(READ_AHEAD)).step_by(CACHE_LINE) {
            prefetch(stream.as_ptr().wrapping_add(at));
        }
        let mut filled = Filled::default();
        let stop = stream.len().saturating_sub(GROUP_READ - 1).min(BATCH_BYTES);
        // SAFETY: a group that starts before `stop` can be read, and ends within the stream.
        // The groups fit the scratch, since they start within [`BATCH_BYTES`].
        unsafe {
            let read = self.parse_groups(simd, stream.as_ptr(), stop, &mut filled).0;
            *stream = stream.get_unchecked(read..);
        }
        let mut end = End::Clean;
        if (1..GROUP_READ).contains(&stream.len()) {
            // SAFETY: so far, at most [`BATCH_BYTES`] and a group are filled.
            end = unsafe { self.parse_last(simd, core::mem::take(stream), &mut filled) };
        }
        let (items, tags) = (self.items.as_mut_ptr(), self.tags.as_mut_ptr().cast::<u16>());
        // SAFETY: `CAPACITY` leaves room for both.
        unsafe {
            items.add(filled.bytes).write_bytes(0, BLOCK);
            tags.add(filled.tags).write(NO_TAG);
        }
        Batch { items: items.cast(), len: filled.bytes, tags, end, scratch: Default::default() }
    }

    /// Parses the last bytes of a stream from a padded copy, and drops what the padding added.
    ///
    /// # Safety
    ///
    /// `rest` has 1 to [`BLOCK`] bytes, and at most [`BATCH_BYTES`] and a block are filled.
    #[inline(always)]
    unsafe fn parse_last<S: Simd>(&mut self, simd: S, rest: &[u8], filled: &mut Filled) -> End {
        let mut padded = [0; BLOCK + GROUP_READ];
        let earlier = filled.tags;
        // SAFETY: `padded` has a group's read after each byte of `rest`, and `CAPACITY` has room
        // for these groups.
        let (read, last) = unsafe {
            copy::exact(rest.as_ptr(), padded.as_mut_ptr(), rest.len());
            self.parse_groups(simd, padded.as_ptr(), rest.len(), filled)
        };
        filled.bytes -= read - rest.len();
        let mut end = if last + 1 == rest.len() { End::SpareControl } else { End::Clean };
        while filled.tags > earlier {
            // SAFETY: this tag has just been listed.
            let at = usize::from(unsafe { self.tags.get_unchecked(filled.tags - 1).assume_init() });
            if at < filled.bytes {
                // SAFETY: the items up to `filled.bytes` are written.
                let long = unsafe { self.items.get_unchecked(at).assume_init() } & 15 == 15;
                if at + 2 + usize::from(long) <= filled.bytes {
                    break;
                }
                (filled.bytes, end) = (at, End::CutTag);
            }
            filled.tags -= 1;
        }
        end
    }

    /// Adds the groups that start before `stream + stop`. Returns where the next one starts, and
    /// where the last one did.
    ///
    /// # Safety
    ///
    /// [`GROUP_READ`] bytes are readable at each position before `stop`, and
    /// `filled.bytes + stop` is at most [`BATCH_BYTES`] and two blocks.
    #[inline(always)]
    unsafe fn parse_groups<S: Simd>(
        &mut self,
        simd: S,
        stream: *const u8,
        stop: usize,
        filled: &mut Filled,
    ) -> (usize, usize) {
        let (items, tags) = (self.items.as_mut_ptr().cast::<u8>(), self.tags.as_mut_ptr());
        let (mut next, mut last, stop) = (stream, stream, stream.wrapping_add(stop));
        while next < stop {
            last = next;
            prefetch(next.wrapping_add(READ_AHEAD));
            // SAFETY: a control byte and a block are readable at `next`.
            let (control, body) = unsafe { (*next, next.add(1)) };
            let mut group = Group::with_short_tags(simd, control, filled.bytes);
            // SAFETY: as above, and the caller leaves room for this group's items.
            let could_be_long = unsafe {
                copy::fixed::<SHORT_GROUP>(body, items.add(filled.bytes));
                simd.full_nibbles(&*body.cast())
            };
            // The next group cannot start before this sum is known. `opaque` makes the compiler add
            // the constant first, while `control` is still being loaded.
            next = opaque(body.wrapping_add(GROUP_ITEMS)).wrapping_add(group.tags);

            if group.unchecked & could_be_long != 0 {
                // SAFETY: as above. With long tags, a group has up to eight more bytes.
                unsafe {
                    copy::fixed::<GROUP_ITEMS>(
                        body.add(SHORT_GROUP),
                        items.add(filled.bytes + SHORT_GROUP),
                    )
                };
                let long_tags = group.allow_for_long_tags(could_be_long);
                next = next.wrapping_add(long_tags);
                filled.bytes += long_tags;
            }
            // SAFETY: a tag takes two bytes or more, so the list needs half the items' capacity.
            unsafe { tags.add(filled.tags).cast::<u16x8>().write_unaligned(group.positions) };
            filled.bytes += GROUP_ITEMS + group.tags;
            filled.tags += group.tags;
        }
        (next.addr() - stream.addr(), last.addr() - stream.addr())
    }
}

/// The tags under one control byte.
struct Group {
    tags: usize,
    /// Where each starts in the batch. The lanes after the last tag mean nothing.
    positions: u16x8,
    /// A bit for the start, within the group, of each tag that may still prove long.
    unchecked: u32,
}

impl Group {
    /// The layout of a group that starts at `at`, if none of its tags is long.
    #[inline(always)]
    fn with_short_tags<S: Simd>(simd: S, control: u8, at: usize) -> Group {
        let row = usize::from(control);
        Group {
            tags: simd.count_bits(control),
            positions: u16x8::from(LAYOUTS.positions[row]) + u16x8::splat(at as u16),
            unchecked: LAYOUTS.starts[row].into(),
        }
    }

    /// Corrects the layout for the long tags, and counts them.
    #[inline(always)]
    fn allow_for_long_tags(&mut self, could_be_long: u32) -> usize {
        let mut long_tags = 0;
        loop {
            // Two tags each time round: a step that finds none costs less than a mispredicted exit.
            long_tags += self.allow_for_next(could_be_long) + self.allow_for_next(could_be_long);
            if self.unchecked & could_be_long == 0 {
                return long_tags;
            }
        }
    }

    /// Moves the tags after the next long one on by a byte. Returns 1 if there was one, else 0.
    #[inline(always)]
    fn allow_for_next(&mut self, could_be_long: u32) -> usize {
        let long = self.unchecked & could_be_long;
        let up_to_first = long ^ long.wrapping_sub(1);
        self.unchecked = (self.unchecked & !up_to_first) << 1;
        let checked = self.tags - self.unchecked.count_ones() as usize;
        self.positions += u16x8::from(LAYOUTS.shifts[checked % LAYOUTS.shifts.len()]);
        usize::from(long != 0)
    }
}
