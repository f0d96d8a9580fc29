//! A linked stretch, as the searches of `fast` and `balanced` read it.

use super::compare::tail_start;
use crate::format::MAX_MATCH;
use crate::hint::{cold, opaque_effect};
use core::ops::Range;

/// The longest stretch.
pub(super) const MAX_STRETCH: usize = 2048;
/// The slots that one load of the flags is sure to cover.
const LOOKAHEAD: usize = 56;

/// Each slot's link, and a flag where that leads to a candidate: so a parse can go from match to
/// match without visiting a literal.
#[derive(Clone, Copy)]
pub(super) struct Stretch<'a> {
    /// The input from slot 0 on, and that slot's position.
    pub window: &'a [u8],
    pub base: usize,
    /// The stretch's first slot, and the one after its last.
    pub start: usize,
    pub end: usize,
    /// Where slot 0's link and flag would be.
    links: *const u16,
    flags: *const u8,
}

impl<'a> Stretch<'a> {
    /// The bytes of ones that follow the flags. They end a search that starts up to a match later.
    pub const FLAGS_AFTER: usize = (MAX_MATCH / 8 + 8).next_multiple_of(4);
    pub const FLAGS: usize = MAX_STRETCH / 8 + Self::FLAGS_AFTER;

    /// # Safety
    ///
    /// `slots` count from `base`, start at a block and lie in `src`. For the lifetime,
    /// `links[slot]` is at most `slot` and less than a window before it, and `flags` has a bit for
    /// each slot of their blocks, set only where the link is below the slot, and then
    /// [`Self::FLAGS_AFTER`].
    #[inline(always)]
    pub unsafe fn new(
        src: &'a [u8],
        base: usize,
        slots: Range<usize>,
        links: *const u16,
        flags: *const u8,
    ) -> Self {
        // SAFETY: the caller's promise.
        let window = unsafe { src.get_unchecked(base..) };
        let Range { start, end } = slots;
        Self { window, base, start, end, links, flags: flags.wrapping_sub(start / 8) }
    }

    /// The first slot of the input's tail.
    #[inline(always)]
    pub fn tail(&self) -> usize {
        tail_start(self.window)
    }

    /// The last slot before this one in its bucket. If that is out of reach, it is any slot up to
    /// this one.
    ///
    /// # Safety
    ///
    /// `slot` is in the stretch or, where chains are kept, before it.
    #[inline(always)]
    pub unsafe fn previous(&self, slot: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { *self.links.wrapping_add(slot) }.into()
    }

    /// The first slot from `from` on that has a candidate. At least `self.end` if there is none.
    ///
    /// # Safety
    ///
    /// `from` is in the stretch, or at most [`MAX_MATCH`] after its last slot.
    #[inline(always)]
    pub unsafe fn next(&self, mut from: usize) -> usize {
        debug_assert!((self.start..self.end + MAX_MATCH).contains(&from));
        let flags_at = |slot: usize| {
            // SAFETY: the caller's promise. The ones after the flags end the loop in time.
            let flags = unsafe { *self.flags.wrapping_add(slot / 8).cast() };
            u64::from_le_bytes(flags) >> (slot % 8)
        };
        let mut flags = flags_at(from);
        while flags == 0 {
            cold();
            opaque_effect();
            from += LOOKAHEAD;
            flags = flags_at(from);
        }
        from + flags.trailing_zeros() as usize
    }
}
