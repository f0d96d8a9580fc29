//! Several greedy parses of one stretch, which take turns.
//!
//! A search cannot start until the one before has found its length, and a candidate cannot be tried
//! until its link is loaded, so one parse leaves the CPU waiting. Here the stretch is cut into
//! *legs*, and each leg's next search is made ready while the others have their turns.
//!
//! While shortcuts save long walks, as on rows of a table, a turn is a whole search. Once they do
//! not, two legs walk their chains side by side, so that each one's links load in the other's wait.

use super::best::Best;
use super::history::STRETCH;
use super::search::{Finder, Search};
use crate::encode::found::Found;
use crate::hint::cold;
use crate::simd::{STOCK_KEY, Simd, outlined};
use core::hint::select_unpredictable;
use core::ops::Range;
use core::ptr;

pub(super) const LEGS: usize = 4;
/// The most matches of one leg. Before the tail, each takes four slots or more.
pub(super) const LEG_MATCHES: usize = (STRETCH / LEGS).div_ceil(STOCK_KEY);
/// Each stretch starts with the credit for this many shortcuts that do not pay.
const FIRST_CREDIT: isize = 8;

/// A parse that starts at a guess. It is *ready* for the search at its slot, or else *finished*.
pub(super) struct Leg {
    /// The next slot to search, and the first that is not this leg's.
    pub slot: usize,
    pub end: usize,
    /// Its first match, and where its next goes.
    pub first: *mut Found,
    pub next: *mut Found,
    /// The first candidate of `slot`, while that is before `end`.
    candidate: isize,
    /// The leg whose turn comes after this one's.
    successor: *mut Leg,
}

/// Cuts `slots` into legs and parses them. One of them may be left unfinished.
///
/// # Safety
///
/// The slots are in the finder's stretch, before the tail. `list` has room for [`LEG_MATCHES`] for
/// each leg.
#[inline(always)]
pub(super) unsafe fn run<S: Simd>(
    finder: Finder<'_, S>,
    slots: Range<usize>,
    list: *mut Found,
) -> [Leg; LEGS] {
    let cut = |leg: usize| slots.start + slots.len() * leg / LEGS;
    let mut legs = core::array::from_fn(|i| {
        let first = list.wrapping_add(i * LEG_MATCHES);
        Leg {
            slot: cut(i),
            end: cut(i + 1),
            first,
            next: first,
            candidate: 0,
            successor: ptr::null_mut(),
        }
    });
    // SAFETY: the caller's promise, and the legs are made ready first.
    unsafe {
        for leg in &mut legs {
            leg.go_to(finder, leg.slot);
        }
        let all = &mut legs;
        outlined!(finder.simd, move walk_singly(finder, all));
        let all = &mut legs;
        outlined!(finder.simd, move walk_in_pairs(finder, all));
    }
    legs
}

/// Gives each leg a whole search in turn, for as long as shortcuts pay.
///
/// # Safety
///
/// The legs are the finder's, and each is ready or finished.
#[inline(always)]
unsafe fn walk_singly<S: Simd>(finder: Finder<'_, S>, legs: &mut [Leg; LEGS]) {
    let mut credit = FIRST_CREDIT;
    while let Some([mut turn]) = line_up(legs) {
        loop {
            // SAFETY: the legs in a line are ready, and it is left once one is not.
            let is_ready = unsafe {
                let leg = &mut *turn;
                let search = leg.search(finder);
                turn = leg.successor;
                leg.record(finder, search.slot(), search.run(&mut credit))
            };
            if credit <= 0 {
                return;
            } else if !is_ready {
                break;
            }
        }
    }
}

/// Has two lines of legs try a candidate each in turn, until at most one leg is unfinished.
///
/// # Safety
///
/// As for [`walk_singly`].
#[inline(always)]
unsafe fn walk_in_pairs<S: Simd>(finder: Finder<'_, S>, legs: &mut [Leg; LEGS]) {
    while let Some([mut left, mut right]) = line_up(legs) {
        // SAFETY: the legs in the lines are ready, and the lines are left once one is not. The
        // search that this cuts short has changed nothing.
        unsafe {
            let mut searches = [(*left).search(finder), (*right).search(finder)];
            while step(finder, &mut left, &mut searches[0])
                && step(finder, &mut right, &mut searches[1])
            {}
        }
    }
}

/// Tries a candidate for the leg whose `turn` it is. If that ends its `search`, the turn passes on.
/// Returns false if it finishes the leg.
///
/// # Safety
///
/// The search is that leg's and is not over, and the leg's successor is ready.
#[inline(always)]
unsafe fn step<'a, S: Simd>(
    finder: Finder<'a, S>,
    turn: &mut *mut Leg,
    search: &mut Search<'a, S, false>,
) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(best) = search.step() {
            cold();
            let leg = &mut **turn;
            *turn = leg.successor;
            if !leg.record(finder, search.slot(), best) {
                return false;
            }
            *search = (**turn).search(finder);
        }
    }
    true
}

/// Deals the unfinished legs out to `N` lines, in each of which the turn goes round. Returns the
/// first leg of each line, or `None` if a line would be empty.
#[inline(always)]
fn line_up<const N: usize>(legs: &mut [Leg; LEGS]) -> Option<[*mut Leg; N]> {
    let (mut firsts, mut count) = ([ptr::null_mut(); N], 0);
    for leg in legs.iter_mut().filter(|leg| leg.slot < leg.end).map(ptr::from_mut) {
        let first: &mut *mut Leg = &mut firsts[count % N];
        // SAFETY: both point to legs.
        unsafe {
            if count < N {
                (*first, (*leg).successor) = (leg, leg);
            } else {
                ((*leg).successor, (**first).successor) = ((**first).successor, leg);
            }
        }
        count += 1;
    }
    (count >= N).then_some(firsts)
}

impl Leg {
    /// Makes the first search from the slot `from` on ready. Returns false if the leg has none.
    ///
    /// # Safety
    ///
    /// `from` is in the leg, or at most a match after its last slot.
    #[inline(always)]
    unsafe fn go_to<S>(&mut self, finder: Finder<'_, S>, from: usize) -> bool {
        // SAFETY: the caller's promise.
        self.slot = unsafe { finder.chains.next(from) };
        if self.slot >= self.end {
            cold();
            return false;
        }
        // SAFETY: the slot is in the stretch.
        self.candidate = unsafe { finder.chains.previous(self.slot as isize) };
        true
    }

    /// The search at the leg's slot.
    ///
    /// # Safety
    ///
    /// The leg is ready.
    #[inline(always)]
    unsafe fn search<'a, S>(&self, finder: Finder<'a, S>) -> Search<'a, S, false> {
        // SAFETY: the caller's promise.
        unsafe { finder.search(self.slot, self.candidate) }
    }

    /// Lists `best` if it is a match, and goes on as [`Self::go_to`] does. No branch waits for the
    /// search's result, since nothing predicts whether its candidates were mere collisions.
    ///
    /// # Safety
    ///
    /// `slot` is the leg's, and `best` is its search's result.
    #[inline(always)]
    unsafe fn record<S: Simd>(&mut self, finder: Finder<'_, S>, slot: usize, best: Best) -> bool {
        let (is_match, next) = (best.reaches(Best::least(STOCK_KEY)), self.next);
        // SAFETY: the leg has room for a match at any of its slots.
        unsafe {
            best.found_at(slot).store(next);
            self.next = select_unpredictable(is_match, next.add(1), next);
            self.go_to(finder, slot + select_unpredictable(is_match, best.len(), 1))
                && self.skip_collision(finder)
        }
    }

    /// Skips the leg's slot if its search would find nothing but one hash collision, as many do.
    /// That takes no branch, where the search would end in one that is often mispredicted. Returns
    /// false if it finishes the leg.
    ///
    /// # Safety
    ///
    /// The leg is ready.
    #[inline(always)]
    unsafe fn skip_collision<S: Simd>(&mut self, finder: Finder<'_, S>) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            let is_futile = self.search(finder).is_lone_collision();
            self.go_to(finder, self.slot + usize::from(is_futile))
        }
    }
}
