//! The shortest path through one segment, grown a repeat at a time.
//!
//! The best path to a position ends with a literal, a short tag or a long tag. A tag costs the same
//! wherever in its range it starts, so it should start where the path to there is cheapest.
//!
//! That is always one of the range's first two positions, because a path that is cut short costs no
//! more than the whole. The one exception is a cut two bytes into a short tag: those take 18 bits
//! as literals where the tag took 17, and then the next position has the tag itself. So there are
//! five ways to reach a position: a literal, and two starts for each kind of tag.
//!
//! Few positions need all five. One long tag from a repeat's start is cheaper than any two items
//! over 18 bytes or more, so while it reaches, only an item that starts before the repeat's new
//! bytes can beat it. Those bytes then do not depend on each other, and are covered [`LANES`] at a
//! time.

use super::Repeat;
use crate::encode::emit::Match;
use crate::format::{LITERAL_BITS, LONG_MATCH, MAX_MATCH, MAX_OFFSET, MIN_MATCH, tag_bits};
use crate::simd::LANES;
use core::hint::select_unpredictable;
use core::mem::MaybeUninit;
use core::ops::Range;

const MAX_SHORT: usize = LONG_MATCH - 1;
const SHORT_BITS: usize = tag_bits(MAX_SHORT);
const LONG_BITS: usize = tag_bits(LONG_MATCH);
/// Lanes are read and written whole, so there are this many steps on each side of a segment's.
pub(super) const MARGIN: usize = 2 * LANES;

/// The end of a path: its cost in bits, above its last item's length, above that item's offset. An
/// offset of 0 stands for a run of literals.
///
/// The cost wraps at 11 bits, which is enough to compare paths that end near each other.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Step(u32);

impl Step {
    const LEN_SHIFT: u32 = 12;
    const COST_SHIFT: u32 = 21;

    /// This path, and one more item.
    #[inline(always)]
    fn then(self, bits: usize, len: usize, offset: usize) -> Self {
        Self(self.0 & u32::MAX << Self::COST_SHIFT | offset as u32).grown(bits, len)
    }

    #[inline(always)]
    fn then_literal(self) -> Self {
        self.then(LITERAL_BITS, 1, 0)
    }

    /// This path, with a last item that is dearer by `bits` and longer by `len`.
    #[inline(always)]
    fn grown(self, bits: usize, len: usize) -> Self {
        Self(self.0.wrapping_add((bits << Self::COST_SHIFT | len << Self::LEN_SHIFT) as u32))
    }

    /// The cheaper path, or at one cost that whose last item is shorter.
    #[inline(always)]
    fn cheaper(self, other: Self) -> Self {
        Self(other.0.wrapping_add_signed((self.0.wrapping_sub(other.0) as i32).min(0)))
    }

    #[inline(always)]
    fn len(self) -> usize {
        ((self.0 % (1 << Self::COST_SHIFT)) >> Self::LEN_SHIFT) as usize
    }

    #[inline(always)]
    fn offset(self) -> usize {
        self.0 as usize & MAX_OFFSET
    }
}

pub(super) struct Path<'a> {
    /// The best path to each position. All are written up to `end`, the margin before included.
    steps: &'a mut [MaybeUninit<Step>],
    /// The position of `steps[0]`, which wraps in the first segment.
    origin: usize,
    /// The first position that the path does not cover.
    end: usize,
}

impl<'a> Path<'a> {
    /// An empty path, or `None` if there are too few `steps` for `segment` and the margins.
    #[inline(always)]
    pub fn new(steps: &'a mut [MaybeUninit<Step>], segment: Range<usize>) -> Option<Self> {
        let steps = steps.get_mut(..segment.len() + 2 * MARGIN)?;
        steps.get_mut(..=MARGIN)?.fill(MaybeUninit::new(Step(0)));
        Some(Self { steps, origin: segment.start.wrapping_sub(MARGIN), end: segment.start })
    }

    /// Covers the bytes up to `end`, none of which ends a match.
    ///
    /// # Safety
    ///
    /// `end` is no later than the segment's.
    #[inline(always)]
    pub unsafe fn literals(&mut self, end: usize) {
        let mut at = self.end;
        // The first turn is harmless where there are no literals, and cheaper than a branch.
        loop {
            // SAFETY: the steps are written up to `at`, which is in the segment.
            unsafe {
                let first = self.read::<Step>(at).then_literal();
                self.write(at + 1, lanes(|lane| first.grown(lane * LITERAL_BITS, lane)));
            }
            at += LANES;
            if at >= end {
                break;
            }
        }
        self.end = self.end.max(end);
    }

    /// Covers the bytes up to the end of `repeat`. It is the longest match that ends with each of
    /// them from its third byte on, and no match ends with those before.
    ///
    /// # Safety
    ///
    /// `repeat` lies in the segment, is at least a match long, and has an offset that fits a tag.
    /// It starts less than a tag before the path's end, and ends after it.
    #[inline(always)]
    pub unsafe fn follow(&mut self, repeat: Repeat) {
        let Repeat { start, end, offset } = repeat;
        // SAFETY: the caller's promise.
        unsafe { self.literals(start + MIN_MATCH - 1) };
        let next = self.end + 1;
        // SAFETY: the steps before `next` are written, and it is a match or more past `start`.
        unsafe {
            let whole = self.tag(start, next + 1, 0, offset);
            if end - start <= MAX_SHORT {
                let literal = self.read::<Step>(self.end).then_literal();
                self.write(next, self.tag(start, next, SHORT_BITS, offset).cheaper(literal));
                self.write(next + 1, lanes(|lane| whole.grown(SHORT_BITS, lane)));
            } else {
                self.write(next, self.best_step(repeat, next));
                self.follow_one_tag(repeat, next + 1, whole);
                self.follow_more_tags(repeat, next.max(start + MAX_MATCH) + 1);
            }
        }
        self.end = end;
    }

    /// Writes the steps from `at` on that one tag from the repeat's start can reach. `whole` is
    /// that tag as far as `at`, not yet paid for.
    ///
    /// # Safety
    ///
    /// As for [`Self::follow`]. `at` is the repeat's second new step, and those before are written.
    #[inline(always)]
    unsafe fn follow_one_tag(&mut self, repeat: Repeat, at: usize, whole: Step) {
        // SAFETY: the lanes start in the margin at the earliest.
        let short = unsafe { self.tags(at, MAX_SHORT, repeat.offset) };
        let steps = lanes(|lane| {
            let whole = whole.grown(0, lane);
            let far = short[lane].cheaper(whole.grown(LONG_BITS, 0));
            select_unpredictable(whole.len() <= MAX_SHORT, whole.grown(SHORT_BITS, 0), far)
        });
        // SAFETY: each write starts at most one past the repeat, and leaves no gap before it.
        unsafe {
            self.write(at, steps);
            let mut done = LANES;
            while at + done <= repeat.end.min(repeat.start + MAX_MATCH) {
                let first = whole.grown(LONG_BITS, done);
                self.write(at + done, lanes(|lane| first.grown(0, lane)));
                done += LANES;
            }
        }
    }

    /// Writes the steps from `at` through the repeat's end. Two literals cost more than a short tag
    /// there, so a literal can only follow a tag, and no lane waits for another.
    ///
    /// # Safety
    ///
    /// As for [`Self::follow`]. If `at <= end`, the steps before `at` are written, and no tag from
    /// the repeat's start reaches it.
    #[inline(always)]
    unsafe fn follow_more_tags(&mut self, Repeat { end, offset, .. }: Repeat, mut at: usize) {
        while at <= end {
            // SAFETY: the caller's promise.
            unsafe {
                let (tags, before) = (self.any_tags(at, offset), self.any_tags(at - 1, offset));
                self.write(at, lanes(|lane| tags[lane].cheaper(before[lane].then_literal())));
            }
            at += LANES;
        }
    }

    /// The cheapest paths to the positions from `at` on that end with a tag of either kind.
    ///
    /// # Safety
    ///
    /// The steps of the [`MAX_MATCH`] positions before `at` are written.
    #[inline(always)]
    unsafe fn any_tags(&self, at: usize, offset: usize) -> [Step; LANES] {
        // SAFETY: the caller's promise.
        let (short, long) =
            unsafe { (self.tags(at, MAX_SHORT, offset), self.tags(at, MAX_MATCH, offset)) };
        lanes(|lane| short[lane].cheaper(long[lane]))
    }

    /// [`Self::tag`] for the positions from `at` on, where a tag of `longest` bytes fits.
    ///
    /// # Safety
    ///
    /// `longest > LANES`, and the steps of that many positions before `at` are written.
    #[inline(always)]
    unsafe fn tags(&self, at: usize, longest: usize, offset: usize) -> [Step; LANES] {
        let from = |len: usize| {
            // SAFETY: the lanes end before `at`.
            let steps: [Step; LANES] = unsafe { self.read(at.wrapping_sub(len)) };
            lanes(|lane| steps[lane].then(tag_bits(longest), len, offset))
        };
        let (first, second) = (from(longest), from(longest - 1));
        lanes(|lane| first[lane].cheaper(second[lane]))
    }

    /// The cheapest of the five ways to reach `at`.
    ///
    /// # Safety
    ///
    /// The steps before `at` are written, and it is a match or more past the repeat's start.
    #[inline(always)]
    unsafe fn best_step(&self, Repeat { start, offset, .. }: Repeat, at: usize) -> Step {
        let len = at - start;
        // SAFETY: the caller's promise.
        unsafe {
            let literal = self.read::<Step>(at - 1).then_literal();
            let short = self.tag(at - len.min(MAX_SHORT), at, SHORT_BITS, offset);
            // Where this is too short for a long tag, the short one is cheaper.
            let long = self.tag(at - len.min(MAX_MATCH), at, LONG_BITS, offset);
            short.cheaper(long).cheaper(literal)
        }
    }

    /// The cheapest path to `end` whose last item is a tag of `bits` bits from `start` or later.
    ///
    /// # Safety
    ///
    /// The steps of `start` and the next position are written, and `end` is a match past `start`.
    #[inline(always)]
    unsafe fn tag(&self, start: usize, end: usize, bits: usize, offset: usize) -> Step {
        let second = start + usize::from(end - start > MIN_MATCH);
        // SAFETY: the caller's promise.
        let from = |at: usize| unsafe { self.read::<Step>(at) }.then(bits, end - at, offset);
        from(start).cheaper(from(second))
    }

    /// # Safety
    ///
    /// `T` is one step or an array of them, and those from `position` on are written.
    #[inline(always)]
    unsafe fn read<T>(&self, position: usize) -> T {
        let index = position.wrapping_sub(self.origin);
        debug_assert!(index + size_of::<T>() / size_of::<Step>() <= self.steps.len());
        // SAFETY: the caller's promise.
        unsafe { self.steps.as_ptr().add(index).cast::<T>().read() }
    }

    /// # Safety
    ///
    /// `T` is one step or an array of them, and those from `position` on end within the margin.
    #[inline(always)]
    unsafe fn write<T>(&mut self, position: usize, steps: T) {
        let index = position.wrapping_sub(self.origin);
        debug_assert!(index + size_of::<T>() / size_of::<Step>() <= self.steps.len());
        // SAFETY: the caller's promise.
        unsafe { self.steps.as_mut_ptr().add(index).cast::<T>().write(steps) }
    }

    /// The best path's matches in order, each with its position.
    #[inline(always)]
    pub fn matches(mut self) -> impl Iterator<Item = (usize, Match)> {
        // Walk back, and stack each tag with its position where the walk has already been. That
        // takes two steps' room, and a tag covers at least three.
        let (start, top) = (self.origin.wrapping_add(MARGIN), self.end + MIN_MATCH);
        let (mut at, mut stack) = (self.end, top);
        while at > start {
            // SAFETY: each item starts in the segment, and the stack stays above the walk.
            unsafe {
                let step: Step = self.read(at);
                at -= step.len();
                self.write(stack - 2, [Step(at as u32), step]);
                stack -= 2 * usize::from(step.offset() != 0);
            }
        }
        (0..(top - stack) / 2).map(move |index| {
            // SAFETY: the walk has written these.
            let [at, step]: [Step; 2] = unsafe { self.read(stack + 2 * index) };
            (at.0 as usize, Match { len: step.len(), offset: step.offset() })
        })
    }
}

/// The steps of [`LANES`] positions. The compiler turns this into vectors.
#[inline(always)]
fn lanes(step: impl Fn(usize) -> Step) -> [Step; LANES] {
    let mut steps = [Step(0); LANES];
    for (lane, place) in steps.iter_mut().enumerate() {
        *place = step(lane);
    }
    steps
}
