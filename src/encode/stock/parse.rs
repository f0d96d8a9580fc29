//! The greedy parse of one stretch.
//!
//! Most of it is the work of the [`legs`]. Each but the first starts at a guess, but two greedy
//! parses of the same bytes soon meet and then stay together. So the parse is carried from the end
//! of each leg until it meets the next, and is the plain one.

use super::best::Best;
use super::legs::{self, LEG_MATCHES, LEGS, Leg};
use super::search::Finder;
use crate::encode::compare::tail_start;
use crate::encode::found::Found;
use crate::format::MIN_MATCH;
use crate::simd::{BLOCK, STOCK_KEY, Simd, outlined};
use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// Fewer slots than this are parsed without legs.
const MIN_SPAN: usize = 512;
/// The matches after which the parse gives up on meeting a leg. It is also more than a tail has.
const PATIENCE: usize = BLOCK;

/// Room for the matches of one stretch. Each leg lists its own here too, [`PATIENCE`] entries after
/// the most that the legs before it can have.
pub(super) type List = [MaybeUninit<Found>; PATIENCE + LEGS * LEG_MATCHES];

pub(super) struct Parse<'a, S> {
    finder: Finder<'a, S>,
    /// The first slot that is not searched.
    slot: usize,
    /// A [`List`], and the matches at its front.
    list: *mut Found,
    count: usize,
    borrow: PhantomData<&'a mut List>,
}

impl<'a, S: Simd> Parse<'a, S> {
    /// A parse from `slot` on.
    ///
    /// # Safety
    ///
    /// The slot starts the finder's stretch.
    #[inline(always)]
    pub unsafe fn new(finder: Finder<'a, S>, slot: usize, list: &'a mut List) -> Self {
        Self { finder, slot, list: list.as_mut_ptr().cast(), count: 0, borrow: PhantomData }
    }

    /// The first slot that is not searched.
    #[inline(always)]
    pub fn slot(&self) -> usize {
        self.slot
    }

    #[inline(always)]
    pub fn matches(&self) -> &[Found] {
        // SAFETY: the first `count` matches have been written.
        unsafe { core::slice::from_raw_parts(self.list, self.count) }
    }

    /// Lists the matches that start before `end`.
    ///
    /// # Safety
    ///
    /// The parse has no match yet, and `end` is not after the stretch's end.
    #[inline(always)]
    pub unsafe fn run(&mut self, end: usize) {
        let slots = self.slot..end.min(tail_start(self.finder.window));
        // SAFETY: the slots are in the stretch, before the tail, and the legs are joined in order.
        unsafe {
            if slots.len() >= MIN_SPAN {
                for leg in &legs::run(self.finder, slots, self.list.add(PATIENCE)) {
                    self.join(leg);
                    self.advance(leg.end, usize::MAX);
                }
            }
            self.advance(end, usize::MAX);
        }
    }

    /// Goes on until the parse meets `leg`, and then takes over the rest of that one's matches.
    ///
    /// # Safety
    ///
    /// The parse has been taken to the end of the leg before this one, and no further.
    #[inline(always)]
    unsafe fn join(&mut self, leg: &Leg) {
        let (mut theirs, mut their_end) = (leg.first, 0);
        for _ in 0..PATIENCE {
            // SAFETY: `theirs` stays among the leg's matches, and the parse's own stay before them.
            unsafe {
                while theirs < leg.next && (*theirs).at() < self.slot {
                    (their_end, theirs) = ((*theirs).end(), theirs.add(1));
                }
                // The leg came by every slot that is not inside one of its matches.
                if their_end <= self.slot {
                    let count = leg.next.offset_from_unsigned(theirs);
                    self.list.add(self.count).copy_from(theirs, count);
                    (self.slot, self.count) = (self.slot.max(leg.slot), self.count + count);
                    return;
                } else if self.slot >= leg.end {
                    return;
                }
                self.advance(leg.end, 1);
            }
        }
    }

    /// Lists up to `most` more of the matches that start before `end`, without legs.
    ///
    /// # Safety
    ///
    /// `end` is not after the stretch's end.
    #[inline(always)]
    pub unsafe fn advance(&mut self, end: usize, most: usize) {
        let (Finder { simd, window, .. }, limit) = (self.finder, self.count.saturating_add(most));
        let tail = tail_start(window);
        if self.slot < end.min(tail) {
            // SAFETY: the caller's promise, and the slots are before the tail.
            outlined!(simd, unsafe { self.greedy::<false>(end.min(tail), limit) });
        }
        if (tail..end).contains(&self.slot) {
            // SAFETY: the caller's promise.
            outlined!(simd, unsafe { self.greedy::<true>(end, limit) });
        }
    }

    /// Lists matches that start before `end`, until there are `limit` in all.
    ///
    /// # Safety
    ///
    /// `end` is not after the stretch's end, nor, unless `TAIL`, after the start of the tail.
    #[inline(always)]
    unsafe fn greedy<const TAIL: bool>(&mut self, end: usize, limit: usize) {
        let Self { finder, mut slot, list, mut count, .. } = *self;
        // Where a hash covers four bytes, keys of one hash that agree in three agree in all.
        let least = Best::least(if TAIL { MIN_MATCH } else { STOCK_KEY });
        while slot < end && count < limit {
            // SAFETY: the slot is in the stretch.
            slot = unsafe { finder.chains.next(slot) };
            if slot >= end {
                break;
            }
            // SAFETY: the slot is in the stretch, and has a candidate.
            let best = unsafe {
                let search = finder.search::<TAIL>(slot, finder.chains.previous(slot as isize));
                // Short input has short chains, and the few searches between legs matter little.
                if TAIL { search.run(&mut 0) } else { search.walk() }
            };
            if best.reaches(least) {
                // SAFETY: the list has room for a match every four slots, and for the tail's.
                unsafe { best.found_at(slot).store(list.add(count)) };
                (slot, count) = (slot + best.len(), count + 1);
            } else {
                slot += 1;
            }
        }
        (self.slot, self.count) = (slot, count);
    }
}
