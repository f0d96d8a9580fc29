//! The shortest path through one segment, grown a byte at a time.
//!
//! The best path to a position ends with a literal, a short tag or a long tag. A tag costs the same
//! wherever in its range it starts, so it should start where the path to there is cheapest.
//!
//! That is always one of the range's first two positions, because a path that is cut short costs no
//! more than the whole. The one exception is a cut two bytes into a short tag: those take 18 bits
//! as literals where the tag took 17, and then the next position has the tag itself. So each
//! position compares five ways to reach it: a literal, and two starts for each kind of tag.

use super::Repeat;
use crate::encode::emit::Match;
use crate::format::{LONG_MATCH, MAX_MATCH, MIN_MATCH};
use core::mem::MaybeUninit;
use core::ops::Range;

/// The latest nodes are kept, as far back as a tag reaches.
const NODES: usize = (MAX_MATCH + 1).next_power_of_two();

/// A position in the low 32 bits, and in the high 32 the cost in bits of the best path to it. So
/// the lesser of two nodes is the cheaper, or the earlier if they cost the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Node(u64);

/// Each item's size, its control bit included.
const LITERAL_BITS: u64 = 9;
const SHORT_BITS: u64 = 17;
const LONG_BITS: u64 = 25;

impl Node {
    /// This node, with the cost of one more item of `bits` bits.
    #[inline(always)]
    fn plus(self, bits: u64) -> Self {
        Self(self.0 + (bits << 32))
    }

    #[inline(always)]
    fn position(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline(always)]
    fn at(self, position: usize) -> Self {
        Self(self.0 & !u64::from(u32::MAX) | position as u64)
    }

    #[inline(always)]
    fn cheaper(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }
}

pub(super) struct Path<'a> {
    /// For each byte so far, the last item of the best path through it: its length above its
    /// offset, in 16 bits each. A literal has length 1, and any offset.
    steps: &'a mut [MaybeUninit<u32>],
    segment: Range<usize>,
    nodes: [Node; NODES],
    /// The node at the path's end.
    last: Node,
    end: usize,
    /// The positions at which no tag may start, because the stream's first match would then come
    /// after `first_success_by`.
    barred: Range<usize>,
}

impl<'a> Path<'a> {
    /// An empty path, or `None` if there are fewer `steps` than bytes.
    #[inline(always)]
    pub fn new(steps: &'a mut [MaybeUninit<u32>], segment: Range<usize>) -> Option<Self> {
        let (steps, end) = (steps.get_mut(..segment.len())?, segment.start);
        let last = Node(0).at(end);
        Some(Self { steps, segment, nodes: [last; NODES], last, end, barred: 0..0 })
    }

    /// The first position that the path does not cover.
    #[inline(always)]
    pub fn end(&self) -> usize {
        self.end
    }

    /// Covers a byte that no match ends with.
    #[inline(always)]
    pub fn literal(&mut self) {
        self.advance(self.last.plus(LITERAL_BITS), 0);
    }

    /// Covers the first three bytes of the input's first repeat, and bars the paths whose first
    /// match would start at `deadline` or later.
    ///
    /// From here on every best path has a match. So only the two positions inside these three
    /// bytes can be such a start, and the cheapest start after them is the present end.
    #[inline(always)]
    pub fn begin(&mut self, first: Repeat, deadline: usize) {
        self.follow(Repeat { end: first.start + MIN_MATCH, ..first });
        self.barred = deadline..self.end;
        for position in self.barred.clone() {
            self.nodes[position % NODES] = self.last;
        }
    }

    /// Covers the bytes up to the end of `repeat`. It is the longest match that ends with each.
    #[inline(always)]
    pub fn follow(&mut self, Repeat { mut start, end, offset }: Repeat) {
        if self.barred.contains(&start) {
            start = self.barred.end;
            while self.end < end.min(start + MIN_MATCH - 1) {
                self.literal();
            }
        }
        if self.end < end && self.end + 1 == start + MIN_MATCH {
            self.advance_cheaply(self.nodes[start % NODES].plus(SHORT_BITS), offset);
        }
        let from_start = self.cheapest_from(start);
        while self.end < end.min(start + LONG_MATCH - 1) {
            self.advance_cheaply(from_start.plus(SHORT_BITS), offset);
        }
        while self.end < end {
            let next = self.end + 1;
            let short = self.cheapest_from(next - (LONG_MATCH - 1)).plus(SHORT_BITS);
            let long = self.cheapest_from((next - start).saturating_sub(MAX_MATCH) + start);
            self.advance_cheaply(short.cheaper(long.plus(LONG_BITS)), offset);
        }
    }

    /// The cheapest node from `position` on, which is one of the first two. The second may be too
    /// near for the caller's kind of tag, but then a cheaper kind from there is compared too.
    #[inline(always)]
    fn cheapest_from(&self, position: usize) -> Node {
        self.nodes[position % NODES].cheaper(self.nodes[(position + 1) % NODES])
    }

    /// Covers a byte by a literal or by a tag, whichever is cheaper. `tag` has that tag's start,
    /// and the cost of the path with it.
    #[inline(always)]
    fn advance_cheaply(&mut self, tag: Node, offset: usize) {
        self.advance(tag.cheaper(self.last.plus(LITERAL_BITS)), offset);
    }

    #[inline(always)]
    fn advance(&mut self, from: Node, offset: usize) {
        let next = self.end + 1;
        if let Some(step) = self.steps.get_mut(self.end - self.segment.start) {
            step.write(((next - from.position()) << 16 | offset) as u32);
        }
        (self.end, self.last) = (next, from.at(next));
        self.nodes[next % NODES] = self.last;
    }

    /// The best path's matches in order, each with its position.
    #[inline(always)]
    pub fn matches(self) -> impl Iterator<Item = (usize, Match)> {
        let covered = self.steps.len().min(self.end - self.segment.start);
        // SAFETY: `advance` has written the step of each byte that is covered.
        let steps: &mut [u32] =
            unsafe { core::slice::from_raw_parts_mut(self.steps.as_mut_ptr().cast(), covered) };

        // Walk back, and stack the items at the end of `steps`, where the walk has already been.
        let (mut end, mut first) = (covered, covered);
        while let Some(&step) = steps.get(end.wrapping_sub(1)) {
            (end, first) = (end - (step >> 16) as usize, first - 1);
            if let Some(item) = steps.get_mut(first) {
                *item = step;
            }
        }

        let mut end = self.segment.start;
        steps.get(first..).unwrap_or_default().iter().filter_map(move |&step| {
            let found = Match { len: (step >> 16) as usize, offset: step as u16 as usize };
            end += found.len;
            (found.len >= MIN_MATCH).then_some((end - found.len, found))
        })
    }
}
