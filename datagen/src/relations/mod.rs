//! Whole pages of tables and indexes with a random schema, at any `BLCKSZ`, little-endian.
//!
//! Some pages are clean, and others have been lived in: pruned, updated, and with stale bytes in
//! their padding and their hole.

mod btree;
mod column;
mod heap;
mod page;
mod pointerless;

use rand::{Rng, rngs::SmallRng};

/// Each `BLCKSZ` that PostgreSQL can be built with.
pub const PAGE_SIZES: [usize; 6] = [1024, 2048, 4096, 8192, 16384, 32768];

/// A kind of page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageKind {
    /// Rows of 1 to 24 attributes.
    Heap,
    /// Sorted keys behind a high key, some with posting lists.
    BtreeLeaf,
    /// A GIN data leaf: segments of packed row addresses, and no line pointers.
    GinLeaf,
    /// A btree's metapage, which has no line pointers.
    Meta,
    /// Two bits for each heap page, where the header says that the hole is.
    VisibilityMap,
}

impl PageKind {
    /// Every kind.
    pub const ALL: [Self; 5] =
        [Self::Heap, Self::BtreeLeaf, Self::GinLeaf, Self::Meta, Self::VisibilityMap];

    /// A whole page of `size` bytes, which is one of [`PAGE_SIZES`].
    pub fn generate(self, rng: &mut SmallRng, size: usize) -> Vec<u8> {
        assert!(PAGE_SIZES.contains(&size), "no page has {size} bytes");
        match self {
            Self::Heap => heap::page(rng, size),
            Self::BtreeLeaf => btree::leaf(rng, size),
            Self::GinLeaf => pointerless::gin_leaf(rng, size),
            Self::Meta => pointerless::meta(rng, size),
            Self::VisibilityMap => pointerless::visibility_map(rng, size),
        }
    }

    /// A page as WAL holds it: without its hole, unless it is of the visibility map.
    pub fn image(self, rng: &mut SmallRng, size: usize) -> Vec<u8> {
        let page = self.generate(rng, size);
        if self == Self::VisibilityMap { page } else { without_hole(&page) }
    }

    /// Any kind, and mostly one with rows.
    pub fn choose(rng: &mut SmallRng) -> Self {
        match rng.random_range(0..16) {
            0..8 => Self::Heap,
            8..13 => Self::BtreeLeaf,
            13 => Self::GinLeaf,
            14 => Self::Meta,
            _ => Self::VisibilityMap,
        }
    }
}

/// `page` without the bytes from `pd_lower` to `pd_upper`, or all of it if those make no sense.
pub fn without_hole(page: &[u8]) -> Vec<u8> {
    let bound = |at: usize| usize::from(u16::from_le_bytes([page[at], page[at + 1]]));
    if page.len() >= page::HEADER_SIZE {
        let (lower, upper) = (bound(12), bound(14));
        if page::HEADER_SIZE <= lower && lower < upper && upper <= page.len() {
            return [&page[..lower], &page[upper..]].concat();
        }
    }
    page.to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_lie_apart_between_the_hole_and_the_special_space() {
        let (rng, mut states, mut items) = (&mut crate::rng(1), [0; 4], 0);
        for size in PAGE_SIZES.repeat(200) {
            let kind = PageKind::choose(rng);
            let page = kind.generate(rng, size);
            let [lower, upper, special] =
                [12, 14, 16].map(|at| usize::from(u16::from_le_bytes([page[at], page[at + 1]])));
            assert!(24 <= lower && lower <= upper && upper <= special && special <= size);
            assert_eq!((page.len(), without_hole(&page).len()), (size, size - (upper - lower)));
            if !matches!(kind, PageKind::Heap | PageKind::BtreeLeaf) {
                continue;
            }
            let mut spans = Vec::new();
            for &pointer in page[24..lower].as_chunks().0 {
                let pointer = u32::from_le_bytes(pointer) as usize;
                states[pointer >> 15 & 3] += 1;
                spans.extend((pointer >> 17 > 0).then_some((pointer & 0x7fff, pointer >> 17)));
            }
            spans.sort();
            items += spans.len();
            let end = spans.iter().fold(upper, |end, &(at, len)| {
                assert!(at >= end && at % 8 == 0, "{kind:?} of {size} bytes");
                at + len
            });
            assert!(end <= special);
        }
        assert!(items > 50_000 && !states.contains(&0), "{items} items, states {states:?}");
    }
}
