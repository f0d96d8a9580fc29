//! The greedy parse of one stretch, in several places at once.
//!
//! A search cannot start until the one before has found its length, so a plain greedy parse leaves
//! the CPU waiting. Here the stretch is cut into *legs*, which take turns. Each leg but the first
//! starts at a guess, but two greedy parses of the same bytes soon meet and then stay together. So
//! the parse is carried from the end of each leg until it meets the next, and is the plain one.

pub(super) use super::emit::Found;
use super::stretch::{MAX_STRETCH, Stretch};
use crate::format::MIN_MATCH;
use crate::hint::cold;
use crate::simd::{Simd, outlined};
use core::mem::MaybeUninit;

const LEGS: usize = 4;
/// A stretch with fewer slots left is parsed in one go.
const MIN_SPAN: usize = 512;
const LEG_MATCHES: usize = (MAX_STRETCH / LEGS).div_ceil(MIN_MATCH);

/// Room for the matches of one stretch.
pub(super) type List = [MaybeUninit<Found>; LEGS * LEG_MATCHES];

/// A level's search. Its result depends on the slot alone.
///
/// # Safety
///
/// A match that it returns lies in the input, and fits a tag.
pub(super) unsafe trait Search: Copy {
    /// The source and length of the match at `slot`, or `None` if its link was a hash collision.
    ///
    /// # Safety
    ///
    /// `slot` is in `stretch` and has a candidate. It is before the input's tail, unless `TAIL`.
    unsafe fn at<S: Simd, const TAIL: bool>(
        self,
        simd: S,
        stretch: &Stretch<'_>,
        slot: usize,
    ) -> Option<(usize, usize)>;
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
    let legs;
    let legs: &[Leg] = if from + MIN_SPAN <= end {
        let spare = &mut *spare;
        // SAFETY: the slots are in the stretch, before the tail.
        legs = outlined!(simd, move unsafe { walker.take_turns(from, end, spare) });
        &legs
    } else {
        &[]
    };
    // SAFETY: `whole` is a greedy parse within the stretch, so its matches fit.
    unsafe {
        for leg in legs {
            walker.join(&mut whole, leg);
        }
        while walker.advance::<false>(&mut whole.slot, end, whole.next) {
            whole.next = whole.next.add(1);
        }
        while walker.advance::<true>(&mut whole.slot, stretch.end, whole.next) {
            whole.next = whole.next.add(1);
        }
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
    /// Writes the next match that starts before `end` to `out`, if there is one, and moves `slot`
    /// on.
    ///
    /// # Safety
    ///
    /// `slot` is from [`Stretch::next`], `end` is in the stretch or ends it, and unless `TAIL` it
    /// is not after the tail's start. `out` is writable if there is a match.
    #[inline(always)]
    unsafe fn advance<const TAIL: bool>(
        &self,
        slot: &mut usize,
        end: usize,
        out: *mut Found,
    ) -> bool {
        while *slot < end {
            // SAFETY: the caller's promise.
            unsafe {
                if let Some((source, len)) =
                    self.search.at::<S, TAIL>(self.simd, &self.stretch, *slot)
                {
                    out.write(Found::new(*slot, *slot + len, *slot - source));
                    *slot = self.stretch.next(*slot + len);
                    return true;
                }
                cold();
                *slot = self.stretch.next(*slot + 1);
            }
        }
        false
    }

    /// Cuts the slots from `from` to `end` into legs, and parses each.
    ///
    /// # Safety
    ///
    /// The slots are in the stretch, before the tail.
    #[inline(always)]
    unsafe fn take_turns(self, from: usize, end: usize, matches: &mut List) -> [Leg; LEGS] {
        let cut = |leg: usize| from + (end - from) * leg / LEGS;
        let mut row: *mut Found = matches.as_mut_ptr().cast();
        // SAFETY: each cut is in the stretch.
        let mut slots: [usize; LEGS] =
            core::array::from_fn(|i| unsafe { self.stretch.next(cut(i)) });
        let mut legs = core::array::from_fn(|i| {
            let first = row.wrapping_add(i * LEG_MATCHES);
            Leg { slot: 0, end: cut(i + 1), first, next: first }
        });
        // In memory, so that the registers are left to the searches.
        let state: &mut [Leg; LEGS] = core::hint::black_box(&mut legs);
        loop {
            let mut busy = false;
            macro_rules! turns {
                ($($i:literal)*) => {$(
                    let out = row.wrapping_add($i * LEG_MATCHES);
                    // SAFETY: a leg that finds a match has found one in each turn, and has room for
                    // all.
                    if unsafe { self.advance::<false>(&mut slots[$i], state[$i].end, out) } {
                        (state[$i].next, busy) = (out.wrapping_add(1), true);
                    }
                )*};
            }
            turns!(0 1 2 3);
            if !busy {
                break;
            }
            row = row.wrapping_add(1);
        }
        for (leg, slot) in legs.iter_mut().zip(slots) {
            leg.slot = slot;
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
                if !self.advance::<false>(&mut whole.slot, leg.end, whole.next) {
                    return;
                }
                whole.next = whole.next.add(1);
            }
            let count = leg.next.offset_from_unsigned(theirs);
            whole.next.copy_from_nonoverlapping(theirs, count);
            (whole.slot, whole.next) = (leg.slot, whole.next.add(count));
        }
    }
}
