//! The emitter: the one place that knows how items and control bytes are written.
//!
//! A control byte falls inside a literal run wherever the eighth item does, which is a branch that
//! no predictor learns. So items are first laid end to end on a [`Stage`], with a byte each that
//! gives their kind. A second loop then moves them out eight at a time, behind their control byte.
//! Only that loop touches the caller's buffer.

use super::compare::match_len;
use crate::format::{GROUP_ITEMS, LONG_MATCH, MAX_MATCH, MAX_OFFSET, MIN_MATCH};
use crate::simd::{BLOCK, Simd};
use core::hint::select_unpredictable;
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
const DRAIN_AT: usize = 1024;
/// Past [`DRAIN_AT`] there is room for a block of literals and a tag, which are added before the
/// next check, and for the block of zeros that draining pads the items with.
const STAGE_SIZE: usize = DRAIN_AT + 3 * BLOCK;
/// The bytes of eight long tags.
const MAX_GROUP: usize = 3 * GROUP_ITEMS;

/// For each length, the three bytes of its tag without the offset, and then the tag's kind.
const LENGTH_FIELDS: [u32; MAX_MATCH + 1] = {
    let mut fields = [0; MAX_MATCH + 1];
    let mut len = MIN_MATCH;
    while len <= MAX_MATCH {
        fields[len] = u32::from_le_bytes(match len.checked_sub(LONG_MATCH) {
            None => [(len - MIN_MATCH) as u8, 0, 0, 1],
            Some(extra) => [15, 0, extra as u8, 2],
        });
        len += 1;
    }
    fields
};

/// Where items wait for their control bytes. It is not a part of the [`Emitter`], so that the
/// emitter's two counts can stay in registers.
pub(super) struct Stage {
    /// Items, end to end.
    bytes: [MaybeUninit<u8>; STAGE_SIZE],
    /// Each item's size less one: 0 for a literal, 1 or 2 for a tag.
    kinds: [MaybeUninit<u8>; STAGE_SIZE],
    out: *mut u8,
    capacity: usize,
    written: usize,
}

impl Stage {
    #[inline(always)]
    pub fn uninit() -> MaybeUninit<Self> {
        MaybeUninit::uninit()
    }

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
        for group in 0..groups {
            // SAFETY: the group's kinds are written. Thanks to the zeros, so are `MAX_GROUP` bytes
            // from its first item on. Each write to `out` is checked against `capacity`.
            unsafe {
                let (control, size) = describe(*kinds.add(group * GROUP_ITEMS).cast());
                let (from, to) = (staged.add(taken), out.add(written));
                if written + MAX_GROUP < capacity {
                    ptr::copy_nonoverlapping(from, to.add(1), MAX_GROUP);
                } else if written + size < capacity {
                    ptr::copy(from, to.add(1), size);
                } else {
                    return Err(Refused);
                }
                to.write(control);
                written += 1 + size;
                taken += size;
            }
        }
        // SAFETY: both sources start at the first item that is left, and end inside the stage.
        unsafe {
            ptr::copy(staged.add(taken), staged, MAX_GROUP);
            ptr::copy(kinds.add(groups * GROUP_ITEMS), kinds, GROUP_ITEMS);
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

/// Turns literals and matches into a stream that fits the output buffer, or refuses.
pub(super) struct Emitter<'a> {
    stage: &'a mut Stage,
    /// Bytes on the stage. Below `DRAIN_AT` between calls.
    bytes: usize,
    /// Items on the stage. At most `bytes`.
    items: usize,
}

impl<'a> Emitter<'a> {
    /// An emitter that refuses once the stream outgrows `out`.
    #[inline(always)]
    pub fn new(stage: &'a mut MaybeUninit<Stage>, out: &'a mut [MaybeUninit<u8>]) -> Self {
        let raw = stage.as_mut_ptr();
        // SAFETY: these are all of the stage's fields that need a value.
        let stage = unsafe {
            (&raw mut (*raw).out).write(out.as_mut_ptr().cast());
            (&raw mut (*raw).capacity).write(out.len());
            (&raw mut (*raw).written).write(0);
            stage.assume_init_mut()
        };
        Self { stage, bytes: 0, items: 0 }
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

    /// Whether [`Self::short_sequence`] can take `literals` literals.
    #[inline(always)]
    pub fn takes_short(&self, literals: usize) -> bool {
        literals <= BLOCK && self.bytes + BLOCK + 3 < DRAIN_AT
    }

    /// [`Self::sequence`] with no check and no call.
    ///
    /// # Safety
    ///
    /// `self.takes_short(literals)`, a block is readable at `from`, and
    /// `found.len <= MAX_MATCH`.
    #[inline(always)]
    pub unsafe fn short_sequence(&mut self, from: *const u8, literals: usize, found: Match) {
        // SAFETY: the caller's promise, by which the stage stays below `DRAIN_AT`.
        unsafe {
            self.stage_literals(from, BLOCK, literals);
            self.tag(found);
        }
    }

    /// [`Self::short_sequence`] if `wanted`, and nothing if not, without a branch.
    ///
    /// # Safety
    ///
    /// As for [`Self::short_sequence`].
    #[inline(always)]
    pub unsafe fn short_sequence_if(
        &mut self,
        wanted: bool,
        from: *const u8,
        literals: usize,
        found: Match,
    ) {
        let (bytes, items) = (self.bytes, self.items);
        // SAFETY: the caller's promise.
        unsafe { self.short_sequence(from, literals, found) };
        self.bytes = select_unpredictable(wanted, self.bytes, bytes);
        self.items = select_unpredictable(wanted, self.items, items);
    }

    /// Writes the literals `src[from..at]`, and then all that repeats at `offset` from `at` on, in
    /// as many matches as it takes. Returns the first byte that it has not written, which is `from`
    /// if there is no match.
    ///
    /// # Safety
    ///
    /// `from <= at <= src.len()` and `offset <= at`.
    #[inline(always)]
    pub unsafe fn match_run<S: Simd>(
        &mut self,
        simd: S,
        src: &[u8],
        mut from: usize,
        mut at: usize,
        offset: usize,
    ) -> Result<usize, Refused> {
        // SAFETY: the caller's promise, which each match keeps true.
        unsafe {
            loop {
                let len = match_len(simd, src, at, offset);
                if len < MIN_MATCH {
                    return Ok(from);
                }
                self.sequence(src, from, at, Match { offset, len })?;
                at += len;
                from = at;
                if len < MAX_MATCH {
                    return Ok(from);
                }
            }
        }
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
        if len > self.stage.capacity { Err(Refused) } else { Ok(len) }
    }

    /// Writes the literals from `src[from]` on, ends the stream, and returns its length.
    #[inline(always)]
    pub fn finish(mut self, src: &[u8], from: usize) -> Result<usize, Refused> {
        // The stream's size is known by now, and a refusal need not write it out.
        let rest = src.len().saturating_sub(from);
        let staged = self.bytes + rest + (self.items + rest).div_ceil(GROUP_ITEMS);
        if self.stage.written + staged > self.stage.capacity {
            return Err(Refused);
        }
        // SAFETY: the range lies in `src`. What is left after `drain` is less than a group, with
        // its kinds at the front, and the write to `out` is checked.
        unsafe {
            self.literals(src, from.min(src.len()), src.len())?;
            self.stage.kinds.as_mut_ptr().add(self.items).write_bytes(0, GROUP_ITEMS);
            let (bytes, items) = self.stage.drain(self.bytes, self.items)?;
            let Stage { out, capacity, written, .. } = *self.stage;
            if items == 0 {
                return Ok(written);
            }
            if written + bytes >= capacity {
                return Err(Refused);
            }
            out.add(written).write(describe(self.stage.kinds.as_ptr().cast::<[u8; 8]>().read()).0);
            ptr::copy_nonoverlapping(self.stage.bytes.as_ptr().cast(), out.add(written + 1), bytes);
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
            self.stage.kinds.as_mut_ptr().add(self.items).write_bytes(0, BLOCK);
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
    unsafe fn tag(&mut self, Match { offset, len }: Match) {
        debug_assert!((1..=MAX_OFFSET).contains(&offset) && (MIN_MATCH..=MAX_MATCH).contains(&len));
        // SAFETY: `len` is at most `MAX_MATCH`, and the stage has two blocks after
        // `DRAIN_AT + BLOCK`.
        unsafe {
            // Multiplying makes two copies of the offset, 12 bits apart. After the shift, the first
            // has its high nibble where the tag wants it, and the second its low byte.
            let tag = *LENGTH_FIELDS.get_unchecked(len) | (offset as u32 * 0x1001) >> 4 & 0xfff0;
            let kind = tag >> 24;
            self.stage
                .bytes
                .as_mut_ptr()
                .add(self.bytes)
                .cast::<[u8; 4]>()
                .write(tag.to_le_bytes());
            self.stage.kinds.as_mut_ptr().add(self.items).cast::<u8>().write(kind as u8);
            self.bytes += 1 + kind as usize;
        }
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
