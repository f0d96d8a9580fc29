//! The emitter: the one place that knows how items and control bytes are written.
//!
//! A control byte falls inside a literal run wherever the eighth item does, which is a branch that
//! no predictor learns. So items are first laid end to end on a [`Stage`], with a byte each that
//! gives their kind. A second loop then moves them out eight at a time, behind their control byte.
//! Only that loop touches the caller's buffer.

use super::compare::tail_start;
use super::found::Found;
use crate::format::{GROUP_ITEMS, LONG_MATCH, MAX_MATCH, MAX_OFFSET, MIN_MATCH};
use crate::hint::{cold, opaque_effect};
use crate::simd::{BLOCK, Simd, outlined};
use core::mem::MaybeUninit;
use core::ptr;

/// The stream would break one of the strategy's limits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Refused;

/// A copy of `len` bytes from `offset` bytes back.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Match {
    pub offset: usize,
    pub len: usize,
}

/// The stage is drained once it holds this many bytes.
const DRAIN_AT: usize = 1 << 10;
/// Past [`DRAIN_AT`] there is room for a block of literals and a tag, which are added before the
/// next check, and for the block of zeros that draining pads the items with.
const STAGE_SIZE: usize = DRAIN_AT + 3 * BLOCK;
/// The bytes of eight long tags.
const MAX_GROUP: usize = 3 * GROUP_ITEMS;

/// For each length, its tag without the offset. The top byte is its kind, for the [`Stage`].
static LENGTH_FIELDS: [u32; MAX_MATCH + 1] = {
    let mut fields = [0; MAX_MATCH + 1];
    let mut len = MIN_MATCH;
    while len <= MAX_MATCH {
        fields[len] = match len.checked_sub(LONG_MATCH) {
            None => 1 << 24 | (len - MIN_MATCH),
            Some(extra) => 2 << 24 | extra << 16 | 15,
        } as u32;
        len += 1;
    }
    fields
};

/// Where items wait for their control bytes. It is not a part of the [`Emitter`], so that the
/// emitter's two counts can stay in registers.
pub(super) struct Stage {
    /// Items, end to end.
    bytes: [MaybeUninit<u8>; STAGE_SIZE],
    /// Each item's size less one: 0 for a literal, 1 or 2 for a tag. Those after the last item are
    /// all 0, so a literal needs no store here.
    kinds: [MaybeUninit<u8>; STAGE_SIZE],
    out: *mut u8,
    capacity: usize,
    /// The longest stream that is accepted. At least `capacity`.
    limit: usize,
    /// The stream's length so far. What lies past `capacity` is counted and not written.
    written: usize,
}

impl Stage {
    /// Writes every whole group out, and moves what is left to the front. Returns the bytes and
    /// items that are left.
    ///
    /// # Safety
    ///
    /// The stage holds `items` items in `bytes` bytes, fewer than `STAGE_SIZE - BLOCK`.
    #[inline(never)]
    unsafe fn drain(&mut self, bytes: usize, items: usize) -> Result<(usize, usize), Refused> {
        let groups = items / GROUP_ITEMS;
        let (staged, kinds) = (self.bytes.as_mut_ptr().cast::<u8>(), self.kinds.as_mut_ptr());
        let (out, capacity, mut written) = (self.out, self.capacity, self.written);
        let mut taken = 0;
        // SAFETY: the caller leaves room for a block after the items.
        unsafe { staged.add(bytes).write_bytes(0, BLOCK) };
        // Groups are copied at the longest size, unless the buffer may end within that.
        let has_room = written + bytes + groups + MAX_GROUP < capacity;
        for group in 0..groups {
            // SAFETY: the group's kinds are written. Thanks to the zeros, so are `MAX_GROUP` bytes
            // from its first item on. Each write to `out` is checked against `capacity`.
            unsafe {
                let (control, size) = describe(*kinds.add(group * GROUP_ITEMS).cast());
                let (from, to) = (staged.add(taken), out.wrapping_add(written));
                if has_room || written + MAX_GROUP < capacity {
                    to.add(1).cast::<[u8; MAX_GROUP]>().write(*from.cast());
                } else if written + size < capacity {
                    cold();
                    ptr::copy_nonoverlapping(from, to.add(1), size);
                    // Or the compiler would merge both copies into one call.
                    opaque_effect();
                } else if written + size < self.limit {
                    (written, taken) = (written + 1 + size, taken + size);
                    continue;
                } else {
                    return Err(Refused);
                }
                to.write(control);
                written += 1 + size;
                taken += size;
            }
        }
        // SAFETY: both sources start at the first item that is left, and end inside the stage. No
        // kind after the first `items` was other than 0.
        unsafe {
            ptr::copy(staged.add(taken), staged, MAX_GROUP);
            let left = kinds.add(groups * GROUP_ITEMS).cast::<[u8; GROUP_ITEMS]>().read();
            kinds.write_bytes(0, items);
            kinds.cast::<[u8; GROUP_ITEMS]>().write(left);
        }
        self.written = written;
        Ok((bytes - taken, items % GROUP_ITEMS))
    }
}

/// A group's control byte, and the size of its eight items.
#[inline(always)]
fn describe(kinds: [u8; GROUP_ITEMS]) -> (u8, usize) {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let kinds = u64::from_le_bytes(kinds);
    // One product gathers the low bit of each byte in its top byte, the other their sum.
    let control = ((kinds | kinds >> 1) & ONES).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    (control as u8, GROUP_ITEMS + (kinds.wrapping_mul(ONES) >> 56) as usize)
}

/// Turns literals and matches into a stream that is short enough, or refuses.
pub(super) struct Emitter<'a> {
    stage: &'a mut Stage,
    /// Bytes on the stage. Below `DRAIN_AT` between calls.
    bytes: usize,
    /// Items on the stage. At most `bytes`.
    items: usize,
}

impl<'a> Emitter<'a> {
    /// An emitter that refuses once the stream is longer than `limit`. Where `out` is shorter than
    /// that it goes on counting, so that the buffer's size never changes a level's decisions.
    #[inline(always)]
    pub fn new(
        stage: &'a mut MaybeUninit<Stage>,
        out: &'a mut [MaybeUninit<u8>],
        limit: usize,
    ) -> Self {
        let raw = stage.as_mut_ptr();
        // SAFETY: these are all of the stage's fields that need a value.
        let stage = unsafe {
            (&raw mut (*raw).out).write(out.as_mut_ptr().cast());
            (&raw mut (*raw).capacity).write(out.len().min(limit));
            (&raw mut (*raw).limit).write(limit);
            (&raw mut (*raw).written).write(0);
            (&raw mut (*raw).kinds).write_bytes(0, 1);
            stage.assume_init_mut()
        };
        Self { stage, bytes: 0, items: 0 }
    }

    /// Writes `matches`, whose slots count from `src[base]`, each after its literals. `from` is the
    /// first byte that is not yet written, and moves on.
    ///
    /// # Safety
    ///
    /// The matches fit a tag each, and lie in `src` from `from` on, in order and apart.
    #[inline(always)]
    pub unsafe fn sequences<S: Simd>(
        &mut self,
        simd: S,
        src: &[u8],
        base: usize,
        from: &mut usize,
        mut matches: &[Found],
    ) -> Result<(), Refused> {
        // SAFETY: the caller's promise.
        let window = unsafe { src.get_unchecked(base..) };
        let tail = tail_start(window);
        let in_tail = matches.iter().rev().take_while(|found| found.at() >= tail).count();
        while let Some((found, rest)) = matches.split_first() {
            let short_run = from.checked_sub(base).filter(|slot| found.at() - slot <= BLOCK);
            if let Some(slot) = short_run
                && matches.len() > in_tail
            {
                let (emitter, early) =
                    (&mut *self, matches.get(..matches.len() - in_tail).unwrap_or_default());
                // SAFETY: the caller's promise, and these matches start before the tail.
                let (slot, count) =
                    outlined!(simd, move unsafe { emitter.short_sequences(window, slot, early) });
                (*from, matches) = (base + slot, matches.get(count..).unwrap_or_default());
                self.make_room()?;
                continue;
            }
            // SAFETY: the caller's promise.
            unsafe { self.sequence(src, *from, base + found.at(), found.to_match())? };
            (*from, matches) = (base + found.end(), rest);
        }
        Ok(())
    }

    /// [`Self::sequences`] in a loop with no call in it, up to a full stage or over a block of
    /// literals. Returns the first slot that is not written, and how many matches are.
    ///
    /// # Safety
    ///
    /// As for [`Self::sequences`], with `window` for `src` and a `base` of 0. No match starts in
    /// the input's tail.
    #[inline(always)]
    unsafe fn short_sequences(
        &mut self,
        window: &[u8],
        mut from: usize,
        matches: &[Found],
    ) -> (usize, usize) {
        let mut left = matches.iter();
        let stage = self.stage.bytes.as_mut_ptr().cast::<u8>();
        let first_kind = self.stage.kinds.as_mut_ptr().cast::<u8>();
        let (mut to, mut kind) =
            (stage.wrapping_add(self.bytes), first_kind.wrapping_add(self.items));
        let full = stage.wrapping_add(DRAIN_AT);
        while let Some(found) = left.as_slice().first()
            && to < full
        {
            let literals = found.at() - from;
            if literals > BLOCK {
                cold();
                break;
            }
            // SAFETY: a block is readable before the tail, and the stage is below `DRAIN_AT`.
            unsafe {
                ptr::copy_nonoverlapping(window.as_ptr().add(from), to, BLOCK);
                (to, kind) = (to.add(literals), kind.add(literals));
                to = to.add(write_tag(to, kind, found.to_match()));
            }
            (kind, from) = (kind.wrapping_add(1), found.end());
            left.next();
        }
        (self.bytes, self.items) = (to.addr() - stage.addr(), kind.addr() - first_kind.addr());
        (from, matches.len() - left.len())
    }

    /// Writes the literals `src[from..at]`, and then a match.
    ///
    /// # Safety
    ///
    /// `from <= at <= src.len()` and `found.len <= MAX_MATCH`.
    #[inline(always)]
    pub unsafe fn sequence(
        &mut self,
        src: &[u8],
        from: usize,
        at: usize,
        found: Match,
    ) -> Result<(), Refused> {
        // SAFETY: the caller's promise. `literals` leaves room for a tag.
        unsafe {
            self.literals(src, from, at)?;
            self.tag(found);
        }
        self.make_room()
    }

    /// The length of the stream after `literals` more literals, or a byte less. It still holds
    /// after a refusal.
    #[inline(always)]
    pub fn len_after(&self, literals: usize) -> usize {
        self.stage.written + self.bytes + literals + (self.items + literals) / GROUP_ITEMS
    }

    /// [`Self::len_after`], or a refusal if that is too long already.
    #[inline(always)]
    pub fn checked_len_after(&self, literals: usize) -> Result<usize, Refused> {
        let len = self.len_after(literals);
        if len > self.stage.limit { Err(Refused) } else { Ok(len) }
    }

    /// Writes the literals from `src[from]` on, ends the stream, and returns its length. If that
    /// is more than the buffer's, the buffer does not hold the stream.
    #[inline(always)]
    pub fn finish(mut self, src: &[u8], from: usize) -> Result<usize, Refused> {
        // The stream's size is known by now, and a refusal need not write it out.
        let rest = src.len().saturating_sub(from);
        let staged = self.bytes + rest + (self.items + rest).div_ceil(GROUP_ITEMS);
        if self.stage.written + staged > self.stage.limit {
            return Err(Refused);
        }
        // SAFETY: the range lies in `src`. What is left after `drain` is less than a group, with
        // its kinds at the front, and the write to `out` is checked.
        unsafe {
            self.literals(src, from.min(src.len()), src.len())?;
            let (bytes, items) = self.stage.drain(self.bytes, self.items)?;
            let Stage { out, capacity, written, .. } = *self.stage;
            if items == 0 {
                return Ok(written);
            }
            if written + bytes < capacity {
                let (kinds, to) = (self.stage.kinds.as_ptr().cast::<[u8; 8]>(), out.add(written));
                to.write(describe(kinds.read()).0);
                ptr::copy_nonoverlapping(self.stage.bytes.as_ptr().cast(), to.add(1), bytes);
            }
            Ok(written + 1 + bytes)
        }
    }

    /// Stages `src[from..to]`, and leaves at most `DRAIN_AT + BLOCK` bytes on the stage.
    ///
    /// # Safety
    ///
    /// `from <= to <= src.len()`.
    #[inline(always)]
    unsafe fn literals(&mut self, src: &[u8], mut from: usize, to: usize) -> Result<(), Refused> {
        debug_assert!(from <= to && to <= src.len());
        // SAFETY: each copy reads inside `src`, and `make_room` follows each whole block.
        unsafe {
            while to - from > BLOCK {
                self.stage_literals(src.as_ptr().add(from), BLOCK, BLOCK);
                self.make_room()?;
                from += BLOCK;
            }
            if from + BLOCK <= src.len() {
                self.stage_literals(src.as_ptr().add(from), BLOCK, to - from);
            } else {
                self.stage_literals(src.as_ptr().add(from), to - from, to - from);
            }
        }
        Ok(())
    }

    /// Copies `copied` bytes to the stage, and keeps the first `kept` as literals.
    ///
    /// # Safety
    ///
    /// `kept <= copied <= BLOCK`, that much is readable at `from`, and `self.bytes < DRAIN_AT`.
    #[inline(always)]
    unsafe fn stage_literals(&mut self, from: *const u8, copied: usize, kept: usize) {
        // SAFETY: the stage has more than a block after `DRAIN_AT`.
        unsafe {
            ptr::copy_nonoverlapping(
                from,
                self.stage.bytes.as_mut_ptr().add(self.bytes).cast(),
                copied,
            );
        }
        self.bytes += kept;
        self.items += kept;
    }

    /// Stages a tag.
    ///
    /// # Safety
    ///
    /// `self.bytes <= DRAIN_AT + BLOCK` and `len <= MAX_MATCH`.
    #[inline(always)]
    unsafe fn tag(&mut self, found: Match) {
        let Stage { bytes, kinds, .. } = self.stage;
        // SAFETY: the stage has two blocks after `DRAIN_AT + BLOCK`.
        self.bytes += unsafe {
            write_tag(
                bytes.as_mut_ptr().add(self.bytes).cast(),
                kinds.as_mut_ptr().add(self.items).cast(),
                found,
            )
        };
        self.items += 1;
    }

    #[inline(always)]
    fn make_room(&mut self) -> Result<(), Refused> {
        if self.bytes >= DRAIN_AT {
            // SAFETY: the counts are the stage's, and at most a block and a tag past `DRAIN_AT`.
            (self.bytes, self.items) = unsafe { self.stage.drain(self.bytes, self.items)? };
        }
        Ok(())
    }
}

/// Writes a tag and its kind, and returns its size.
///
/// # Safety
///
/// Four bytes are writable at `to`, one at `kind`, and `len <= MAX_MATCH`.
#[inline(always)]
unsafe fn write_tag(to: *mut u8, kind: *mut u8, Match { offset, len }: Match) -> usize {
    debug_assert!((1..=MAX_OFFSET).contains(&offset) && (MIN_MATCH..=MAX_MATCH).contains(&len));
    // SAFETY: the caller's promise.
    unsafe {
        let fields = *LENGTH_FIELDS.get_unchecked(len);
        let extra = (fields >> 24) as usize;
        // Multiplying makes two copies of the offset, 12 bits apart. After the shift, the first
        // has its high nibble where the tag wants it, and the second its low byte.
        to.cast::<[u8; 4]>().write((fields | (offset as u32 * 0x1001) >> 4 & 0xfff0).to_le_bytes());
        kind.write(extra as u8);
        1 + extra
    }
}
