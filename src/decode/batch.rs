//! The decoder's first pass: a batch of the stream without its control bytes, and a list
//! of its tags.
//!
//! A decoder that follows the control bits guesses wrong about once per group. Here a table turns
//! a control byte into the positions of all its tags at once, and they are read side by side. The
//! copy pass then runs down one flat list, with literal runs that no control byte interrupts.

use super::copy::{self, OVERSHOOT};
use super::items::Control;
use crate::format::{GROUP_ITEMS, LONG_MATCH};
use crate::hint::{opaque, prefetch};
use crate::simd::{BLOCK, Simd, Tag};
use core::mem::MaybeUninit;
use wide::i16x8;

/// A batch takes the groups that start within this many bytes of stream. Its [`Scratch`] then
/// takes 8 KB of stack, and a TOAST chunk is one batch.
const BATCH_BYTES: usize = 1984;
/// Each group's address waits for the one before, so the CPU cannot run ahead into a stream that
/// is not in the cache. The parser asks for it this far in advance.
const READ_AHEAD: usize = 1024;
const CACHE_LINE: usize = 64;
/// Parsing a group reads its control byte and a block, which holds the longest group.
const GROUP_READ: usize = 1 + BLOCK;
/// Room for a batch, the end of the stream, and the blocks that are written past them.
const CAPACITY: usize = BATCH_BYTES + 3 * BLOCK + OVERSHOOT;

/// Ends the list of tags. It is far beyond any position, so the copy pass meets it only where it
/// already branches for a long run of literals.
pub(super) const NO_TAG: u16 = u16::MAX;

/// Where each control byte puts its tags, if all of them are short. It is aligned so that no row
/// spans two cache lines.
#[repr(C, align(16))]
struct Layouts {
    /// The positions of the tags among the group's items, in order. Each lane after the last tag
    /// holds a position that such a tag could have.
    positions: [[i16; GROUP_ITEMS]; 256],
    /// Row `n` has `n` in each lane.
    repeated: [[i16; GROUP_ITEMS]; BLOCK],
    /// A bit for the position of each tag.
    starts: [u16; 256],
}

static LAYOUTS: Layouts = {
    let (mut positions, mut starts) = ([[0, 2, 4, 6, 8, 10, 12, 14]; 256], [0; 256]);
    let mut repeated = [[0; GROUP_ITEMS]; BLOCK];
    let mut item = 0;
    while item < GROUP_ITEMS {
        let mut row = 0usize;
        while row < 256 {
            if row >> item & 1 != 0 {
                let earlier = (row & ((1 << item) - 1)).count_ones() as usize;
                positions[row][earlier] = (item + earlier) as i16;
                starts[row] |= 1 << (item + earlier);
            }
            if row < BLOCK {
                repeated[row][item] = row as i16;
            }
            row += 1;
        }
        item += 1;
    }
    Layouts { positions, repeated, starts }
};

/// The memory that a [`Batch`] lives in. A tag takes two bytes or more, so the lists need half the
/// items' capacity.
pub(super) struct Scratch {
    items: [MaybeUninit<u8>; CAPACITY],
    positions: [MaybeUninit<u16>; CAPACITY / 2],
    tags: [MaybeUninit<Tag>; CAPACITY / 2],
}

/// Whole groups of a stream, or its last ones, with the control bytes taken out. Only
/// [`Scratch::parse`] makes one. Every listed tag is whole, and the list ends with [`NO_TAG`].
pub(super) struct Batch<'a> {
    scratch: &'a mut Scratch,
    filled: Filled,
    end: End,
}

/// A place in a batch: `read` bytes of its items are used, and the next tag has index `tag`.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    pub read: usize,
    pub tag: usize,
}

/// A place between two items of a stream, or in a match.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// The bytes of the stream before the item, or before its control byte if that is unread.
    pub read: usize,
    pub control: Control,
    /// The bytes of the item that are written, if it is a match.
    pub copied: usize,
}

impl Place {
    pub const START: Self = Self { read: 0, control: Control::SPENT, copied: 0 };
}

/// A run of literals and the match after it. After the last tag, the run is longer than any batch
/// and the match means nothing.
#[derive(Clone, Copy)]
pub(super) struct Sequence {
    /// The literals, clipped to the batch, are followed by [`OVERSHOOT`] initialised bytes.
    pub literals: *const u8,
    pub run: usize,
    /// Not checked yet.
    pub offset: usize,
    pub len: usize,
    /// The place between the run and the match.
    pub at_tag: Cursor,
}

impl Sequence {
    #[inline(always)]
    pub fn is_last(&self) -> bool {
        self.at_tag.read == usize::from(NO_TAG)
    }

    /// The place after the match.
    #[inline(always)]
    pub fn end(&self) -> Cursor {
        let Cursor { read, tag } = self.at_tag;
        Cursor { read: read + 3 - usize::from(self.len < LONG_MATCH), tag: tag + 1 }
    }
}

/// The items and tags of a batch up to some tag, where [`NO_TAG`] ends the list.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    scratch: &'a Scratch,
    /// Where its items end.
    pub len: usize,
}

impl Part<'_> {
    /// # Safety
    ///
    /// `cursor` is a place in this part.
    #[inline(always)]
    pub unsafe fn sequence(self, cursor: Cursor) -> Sequence {
        let (Scratch { items, positions, tags }, Cursor { read, tag }) = (self.scratch, cursor);
        // SAFETY: both lists are written up to and including their end.
        let (at, Tag { offset, len }, literals) = unsafe {
            let at = usize::from(positions.get_unchecked(tag).assume_init());
            (at, tags.get_unchecked(tag).assume_init(), items.as_ptr().add(read).cast())
        };
        let (offset, len) = (offset.into(), len.into());
        Sequence { literals, run: at - read, offset, len, at_tag: Cursor { read: at, tag } }
    }

    /// The sequence after `previous`, if it only lengthens that match.
    ///
    /// # Safety
    ///
    /// `previous` is a sequence of this part, and not its last.
    #[inline(always)]
    pub unsafe fn continuation(self, previous: &Sequence) -> Option<Sequence> {
        // SAFETY: the caller's promise.
        let next = unsafe { self.sequence(previous.end()) };
        (next.run == 0 && next.offset == previous.offset).then_some(next)
    }
}

impl Batch<'_> {
    /// The bytes of its literals and tags.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.filled.bytes
    }

    #[inline(always)]
    pub fn tags(&self) -> &[Tag] {
        // SAFETY: that many tags are written.
        unsafe { core::slice::from_raw_parts(self.scratch.tags.as_ptr().cast(), self.filled.tags) }
    }

    /// How many tags are long. It may count one that the end of the stream cuts short.
    #[inline(always)]
    pub fn long_tags(&self) -> usize {
        self.filled.long_tags
    }

    #[inline(always)]
    pub fn end(&self) -> End {
        self.end
    }

    /// Finds `cursor` in `stream`, whose front this batch was parsed from. If the match before the
    /// cursor lacks its last `clipped` bytes, the place is in that match.
    #[inline(always)]
    pub fn locate(&self, stream: &[u8], mut cursor: Cursor, clipped: usize) -> Place {
        let mut copied = 0;
        if clipped > 0
            && let Some((at, tag)) = self.tag_before(cursor)
        {
            (cursor, copied) = (at, usize::from(tag.len) - clipped);
        }
        let is_long = |tag: &Tag| u32::from(usize::from(tag.len) >= LONG_MATCH);
        let long_tags: u32 = self.tags().iter().take(cursor.tag).map(is_long).sum();
        let items = cursor.read - cursor.tag - long_tags as usize;
        let (groups, in_group) = (items / GROUP_ITEMS, items % GROUP_ITEMS);

        let mut first = cursor;
        for _ in 0..in_group {
            let literal = Cursor { read: first.read - 1, ..first };
            first = self.tag_before(first).map_or(literal, |(at, _)| at);
        }
        match stream.get(first.read + groups) {
            Some(&byte) if in_group > 0 || copied > 0 => {
                let mut control = Control::new(byte);
                (0..in_group).for_each(|_| control.skip());
                Place { read: cursor.read + groups + 1, control, copied }
            }
            _ => Place { read: cursor.read + groups, control: Control::SPENT, copied },
        }
    }

    /// The item that ends at `cursor` and its start, if it is a tag.
    #[inline(always)]
    fn tag_before(&self, cursor: Cursor) -> Option<(Cursor, Tag)> {
        let index = cursor.tag.checked_sub(1)?;
        let tag = *self.tags().get(index)?;
        // SAFETY: each tag has its position listed.
        let read =
            usize::from(unsafe { self.scratch.positions.get_unchecked(index).assume_init() });
        let end = read + 3 - usize::from(usize::from(tag.len) < LONG_MATCH);
        (end == cursor.read).then_some((Cursor { read, tag: index }, tag))
    }

    /// Ends the list before tag `tags`, if there is one, until the result is dropped.
    #[inline(always)]
    pub fn cut(&mut self, tags: usize) -> Cut<'_> {
        let tags = tags.min(self.filled.tags);
        // SAFETY: the list is written up to and including its end.
        let position = unsafe { self.scratch.positions.get_unchecked_mut(tags).assume_init_mut() };
        let position = core::mem::replace(position, NO_TAG);
        let len = usize::from(position).min(self.filled.bytes);
        Cut { scratch: self.scratch, tags, position, len }
    }
}

/// A batch whose list ends early. That spares the copy loops a test of each tag's index.
pub(super) struct Cut<'a> {
    scratch: &'a mut Scratch,
    tags: usize,
    /// What [`NO_TAG`] replaced.
    position: u16,
    len: usize,
}

impl Cut<'_> {
    #[inline(always)]
    pub fn part(&self) -> Part<'_> {
        Part { scratch: self.scratch, len: self.len }
    }
}

impl Drop for Cut<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(position) = self.scratch.positions.get_mut(self.tags) {
            position.write(self.position);
        }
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
    long_tags: usize,
}

impl Scratch {
    /// Parses the front of `stream`, which starts at a control byte, and moves it on.
    #[inline(always)]
    pub fn parse<S: Simd>(&mut self, simd: S, stream: &mut &[u8]) -> Batch<'_> {
        align_function();
        for at in (CACHE_LINE..READ_AHEAD).step_by(CACHE_LINE) {
            prefetch(stream.as_ptr().wrapping_add(at));
        }
        let mut filled = Filled::default();
        let stop = stream.len().saturating_sub(GROUP_READ - 1).min(BATCH_BYTES);
        // SAFETY: a group that starts before `stop` can be read, and ends within the stream.
        // The groups fit the scratch, since they start within [`BATCH_BYTES`].
        unsafe {
            let read = self.parse_groups(simd, stream.as_ptr(), stop, &mut filled);
            *stream = stream.get_unchecked(read..);
        }
        let mut end = End::Clean;
        if (1..GROUP_READ).contains(&stream.len()) {
            // SAFETY: so far, at most [`BATCH_BYTES`] and a group are filled.
            end = unsafe { self.parse_last(simd, core::mem::take(stream), &mut filled) };
        }
        // SAFETY: `CAPACITY` leaves room for all three.
        unsafe {
            self.items.as_mut_ptr().add(filled.bytes).write_bytes(0, OVERSHOOT);
            self.positions.get_unchecked_mut(filled.tags).write(NO_TAG);
            self.tags.get_unchecked_mut(filled.tags).write(Tag::default());
        }
        if !S::SHUFFLES {
            // SAFETY: that many positions are listed, and zeros follow the items.
            unsafe { self.read_listed_tags(filled.tags) };
        }
        Batch { scratch: self, filled, end }
    }

    /// Reads the tags afterwards, for a backend on which a group's unused lanes are not free.
    ///
    /// # Safety
    ///
    /// `count` positions are listed, and four bytes of items are written at each.
    #[inline(always)]
    unsafe fn read_listed_tags(&mut self, count: usize) {
        // Each tag's place first holds its bytes, so that the second loop can use vectors.
        for (tag, at) in self.tags.iter_mut().zip(&self.positions).take(count) {
            // SAFETY: the caller's promise, and a tag has four bytes.
            unsafe {
                let bytes = self.items.as_ptr().add(at.assume_init().into());
                copy::fixed::<4>(bytes.cast(), tag.as_mut_ptr().cast());
            }
        }
        for tag in self.tags.iter_mut().take(count) {
            // SAFETY: these bytes have just been written.
            tag.write(Tag::read(unsafe { *tag.as_ptr().cast() }));
        }
    }

    /// Parses the last bytes of a stream from a padded copy, and drops what the padding added.
    ///
    /// # Safety
    ///
    /// `rest` has 1 to [`BLOCK`] bytes, and at most `BATCH_BYTES + BLOCK` are filled.
    #[inline(always)]
    unsafe fn parse_last<S: Simd>(&mut self, simd: S, rest: &[u8], filled: &mut Filled) -> End {
        let mut padded = [0; BLOCK + GROUP_READ];
        let earlier = filled.tags;
        // SAFETY: `padded` has a group's read after each byte of `rest`, and `CAPACITY` has room
        // for these groups.
        let read = unsafe {
            copy::exact(rest.as_ptr(), padded.as_mut_ptr(), rest.len());
            self.parse_groups(simd, padded.as_ptr(), rest.len() - 1, filled)
        };
        let Some(padding) = read.checked_sub(rest.len()) else { return End::SpareControl };
        filled.bytes -= padding;
        let mut end = End::Clean;
        while filled.tags > earlier {
            // SAFETY: this tag has just been listed.
            let at = unsafe { self.positions.get_unchecked(filled.tags - 1).assume_init() };
            let at = usize::from(at);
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

    /// Adds the groups that start before `stream + stop`. Returns where the next one starts.
    ///
    /// # Safety
    ///
    /// [`GROUP_READ`] bytes are readable at each position before `stop`, and
    /// `filled.bytes + stop` is at most `BATCH_BYTES + 2 * BLOCK`.
    #[inline(always)]
    unsafe fn parse_groups<S: Simd>(
        &mut self,
        simd: S,
        stream: *const u8,
        stop: usize,
        filled: &mut Filled,
    ) -> usize {
        let (mut next, stop, before) = (stream, stream.wrapping_add(stop), *filled);
        while next < stop {
            prefetch(next.wrapping_add(READ_AHEAD));
            // SAFETY: a control byte and a block are readable at `next`.
            let (control, items) = unsafe { (*next, &*next.add(1).cast::<[u8; BLOCK]>()) };
            let mut group = Group::with_short_tags(simd, control);
            // The next group cannot start before this sum is known. `opaque` makes the compiler add
            // the constant first, while `control` is still being loaded.
            next = opaque(next.wrapping_add(1 + GROUP_ITEMS)).wrapping_add(group.tags);

            let at = filled.bytes;
            // SAFETY: the caller leaves room for this group's items.
            unsafe { copy::fixed::<BLOCK>(items.as_ptr(), self.items.as_mut_ptr().add(at).cast()) };
            let (base, could_be_long) = (i16x8::splat(at as i16), simd.full_nibbles(items));
            // Where rows are alike these branches are predicted, so the next group need not wait
            // for the count.
            if group.starts & could_be_long != 0 {
                let long_tags = group.allow_for_long_tags(could_be_long);
                next = next.wrapping_add(long_tags);
                filled.bytes += long_tags;
            }
            let positions = group.positions + base;
            // SAFETY: where there is room for the items, there is room for their tags.
            unsafe {
                let listed = filled.tags;
                self.positions.as_mut_ptr().add(listed).cast::<i16x8>().write_unaligned(positions);
                if S::SHUFFLES {
                    let tags = simd.read_tags(items, group.positions);
                    self.tags.as_mut_ptr().add(listed).cast::<[Tag; GROUP_ITEMS]>().write(tags);
                }
            }
            filled.bytes += GROUP_ITEMS + group.tags;
            filled.tags += group.tags;
        }
        // Counting the long tags in the loop would take a register that it needs.
        let (read, bytes) = (next.addr() - stream.addr(), filled.bytes - before.bytes);
        let groups = read - bytes;
        filled.long_tags += bytes - GROUP_ITEMS * groups - (filled.tags - before.tags);
        read
    }
}

/// Starts the function that this is inlined into on a cache line. The parser's speed otherwise
/// varies by 5% with where the linker puts it.
#[inline(always)]
fn align_function() {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: the directive aligns the function's own section, and adds at most a one-byte no-op.
    unsafe {
        core::arch::asm!(".p2align 6, , 1", options(nomem, nostack, preserves_flags));
    }
}

/// The tags under one control byte.
struct Group {
    tags: usize,
    /// Where each starts among the group's items. The lanes after the last tag mean nothing.
    positions: i16x8,
    /// A bit for the position that each would have if all were short.
    starts: u32,
}

impl Group {
    /// The layout of a group, if none of its tags is long.
    #[inline(always)]
    fn with_short_tags<S: Simd>(simd: S, control: u8) -> Group {
        let row = usize::from(control);
        Group {
            tags: simd.count_bits(control),
            positions: LAYOUTS.positions[row].into(),
            starts: LAYOUTS.starts[row].into(),
        }
    }

    /// Corrects the positions for the long tags, and counts them.
    #[inline(always)]
    fn allow_for_long_tags(&mut self, mut could_be_long: u32) -> usize {
        let (if_short, mut long_tags) = (self.positions, 0);
        // Only the lowest bit is sure to be a long tag, since that one moves those after it.
        let mut long = self.starts & could_be_long;
        while long != 0 {
            let first = i16x8::from(LAYOUTS.repeated[long.trailing_zeros() as usize]);
            self.positions -= if_short.simd_gt(first);
            long_tags += 1;
            could_be_long >>= 1;
            long = self.starts & could_be_long & !(long ^ (long - 1));
        }
        long_tags
    }
}
