//! The backward half of the parse: each match grows towards the one before, and may swallow it.

use crate::encode::found::{Found, List};
use core::hint::select_unpredictable;

/// Grows each of `matches` backwards, but not before the slot `from`, and lists those that are left
/// in `grown`. A match goes if the next leaves at most one byte of it, since a literal is cheaper
/// than a tag.
#[inline(never)]
pub(super) fn grow<'m>(mut from: usize, matches: &[Found], grown: &'m mut List) -> &'m [Found] {
    let Some(first) = matches.first().filter(|_| matches.len() <= grown.len()) else { return &[] };
    // The last match so far, and its index. The first match swallows this stand-in for it.
    let (mut at, mut end, mut last) = (first.at(), first.end(), 0);
    // The last match goes if `found` leaves at most `may_leave` bytes of it.
    let mut step = |from: usize, found: &Found, may_leave: usize| {
        let keep = at + may_leave < found.earliest();
        let from = select_unpredictable(keep, end, from);
        (at, end, last) = (found.earliest().max(from), found.end(), last + usize::from(keep));
        // SAFETY: there are no more matches than there were.
        unsafe { grown.get_unchecked_mut(last) }.write(*found).set_at(at);
        from
    };
    // The stream's first match must not move later, or it could miss `first_success_by`. So a match
    // that has nothing but literals since slot 0 goes only if none of it is left.
    let mut matches = matches.iter();
    while from == 0
        && let Some(found) = matches.next()
    {
        from = step(from, found, 0);
    }
    matches.fold(from, |from, found| step(from, found, 1));
    // SAFETY: the list is written up to and including `last`.
    unsafe { core::slice::from_raw_parts(grown.as_ptr().cast(), last + 1) }
}
