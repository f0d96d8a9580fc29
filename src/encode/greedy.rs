//! The greedy parse of one stretch, in several places at once.
//!
//! A search cannot start until the one before has found its length, so a plain greedy parse leaves
//! the CPU waiting. Here the stretch is cut into *legs*, which take turns. Each leg but the first
//! starts at a guess, but two greedy parses of the same bytes soon meet and then stay together. So
//! the parse is carried from the end of each leg until it meets the next, and is the plain one.

use super::found::{Found, List};
use super::stretch::Stretch;
use crate::format::MAX_MATCH;
use crate::hint::cold;
use crate::simd::{Simd, outlined};

const LEGS: usize = 4;
/// A stretch with fewer slots left is parsed in one go.
const MIN_SPAN: usize = 320;

/// A level's search. Its result depends on the slot alone.
///
/// # Safety
///
/// A match that it returns starts at the slot, and lies in the input and fits a tag, grown or not.
pub(super) unsafe trait Search: Copy {
    /// The match at `slot`, or `None` if its link was a hash collision.
    ///
    /// # Safety
    ///
    /// `slot` is in `stretch` and has a candidate. It is before the input's tail, unless `TAIL`.
    unsafe fn at<S: Simd, const TAIL: bool>(
        self,
        simd: S,
        stretch: &Stretch<'_>,
        slot: usize,
    ) -> Option<Found>;
}

/// The greedy parse's matches, from the slot `from` to the stretch's end, listed in `joined`.
///
/// # Safety
///
/// `from` is as for [`Stretch::next`], and `search` may be used on this stretch.
#[inline(always)]
pub(super) unsafe fn parse<'m, S: Simd>(
    simd: S,
    search: impl Search,
    stretch: &Stretch<'_>,
    from: usize,
    joined: &'m mut List,
    spare: &mut List,
) -> &'m [Found] {
    let (walker, end) =
        (Walker { simd, search, stretch: *stretch }, stretch.end.min(stretch.tail()));
    let first: *mut Found = joined.as_mut_ptr().cast();
    // SAFETY: the caller's promise.
    let mut whole = Leg { slot: unsafe { stretch.next(from) }, end, first, next: first };
    // Parses that start at different places in a long repeat never meet, so that is passed first.
    // SAFETY: `whole` is a greedy parse within the stretch, and its last match has been written.
    while unsafe {
        walker.advance::<false>(&mut whole, end)
            && whole.next > first
            && (*whole.next.sub(1)).len() == MAX_MATCH
    } {}
    let (from, legs) = (whole.slot, &mut None);
    let legs: &[Leg] = if from + MIN_SPAN <= end {
        let spare = &mut *spare;
        // SAFETY: the slots are in the stretch, before the tail.
        legs.insert(outlined!(simd, move unsafe { walker.take_turns(from, end, spare) }))
    } else {
        &[]
    };
    // SAFETY: `whole` is a greedy parse within the stretch, so its matches fit.
    unsafe {
        for leg in legs {
            walker.join(&mut whole, leg);
        }
        while walker.advance::<false>(&mut whole, end) {}
        while walker.advance::<true>(&mut whole, stretch.end) {}
        core::slice::from_raw_parts(first, whole.next.offset_from_unsigned(first))
    }
}

#[derive(Clone, Copy)]
struct Leg {
    /// The next slot to search, and the first that is not this leg's.
    slot: usize,
    end: usize,
    /// Its first match, and where its next goes.
    first: *mut Found,
    next: *mut Found,
}

#[derive(Clone, Copy)]
struct Walker<'a, S, T> {
    simd: S,
    search: T,
    stretch: Stretch<'a>,
}

impl<S: Simd, T: Search> Walker<'_, S, T> {
    /// Makes the leg's next search if that is before `end`, and returns whether it was.
    ///
    /// # Safety
    ///
    /// The leg's slot is from [`Stretch::next`], and it has room for its matches. `end` is in the
    /// stretch or ends it, and unless `TAIL` it is not after the tail's start.
    #[inline(always)]
    unsafe fn advance<const TAIL: bool>(&self, leg: &mut Leg, end: usize) -> bool {
        if leg.slot >= end {
            return false;
        }
        // SAFETY: the caller's promise.
        unsafe {
            let after = if let Some(found) =
                self.search.at::<S, TAIL>(self.simd, &self.stretch, leg.slot)
            {
                let out = leg.next;
                leg.next = out.add(1);
                found.store(out);
                found.end()
            } else {
                cold();
                leg.slot + 1
            };
            leg.slot = self.stretch.next(after);
        }
        true
    }

    /// Cuts the slots from `from` to `end` into legs, and parses each.
    ///
    /// # Safety
    ///
    /// The slots are in the stretch, before the tail.
    #[inline(always)]
    unsafe fn take_turns(self, from: usize, end: usize, matches: &mut List) -> [Leg; LEGS] {
        let cut = |leg: usize| from + (end - from) * leg / LEGS;
        let (list, room) = (matches.as_mut_ptr().cast::<Found>(), matches.len() / LEGS);
        let mut legs = core::array::from_fn(|i| {
            // SAFETY: each cut is in the stretch.
            let (slot, first) = (unsafe { self.stretch.next(cut(i)) }, list.wrapping_add(i * room));
            Leg { slot, end: cut(i + 1), first, next: first }
        });
        // In memory, so that the registers are left to the searches.
        let [a, b, c, d]: &mut [Leg; LEGS] = core::hint::black_box(&mut legs);
        loop {
            // SAFETY: the caller's promise, and the list has room for each quarter's matches.
            let last_goes_on = unsafe {
                self.advance::<false>(a, a.end);
                self.advance::<false>(b, b.end);
                self.advance::<false>(c, c.end);
                self.advance::<false>(d, d.end)
            };
            if !last_goes_on && a.slot >= a.end && b.slot >= b.end && c.slot >= c.end {
                break;
            }
        }
        legs
    }

    /// Takes `whole` to the end of `leg`. Once the two have met, it takes over that one's matches.
    ///
    /// # Safety
    ///
    /// `leg` is finished, and `whole` has got to its start and has room for its matches.
    #[inline(always)]
    unsafe fn join(&self, whole: &mut Leg, leg: &Leg) {
        let mut theirs = leg.first;
        // SAFETY: the caller's promise. `theirs` stays among the leg's matches.
        unsafe {
            loop {
                while theirs < leg.next && (*theirs).at() < whole.slot {
                    theirs = theirs.add(1);
                }
                if theirs < leg.next && (*theirs).at() == whole.slot {
                    break;
                }
                if !self.advance::<false>(whole, leg.end) {
                    return;
                }
            }
            let count = leg.next.offset_from_unsigned(theirs);
            whole.next.copy_from_nonoverlapping(theirs, count);
            (whole.slot, whole.next) = (leg.slot, whole.next.add(count));
        }
    }
}
