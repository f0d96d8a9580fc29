//! Operations on a block of byte lanes. As in [`ops`](super::ops), each body is the definition.

use super::BLOCK;
use core::array::from_fn;
use core::ops::{Add, BitAnd, BitOr, BitXor, Sub};

pub(crate) type Block = [u8; BLOCK];
/// Half a block. Shuffles do not cross from one half to the other.
pub(crate) const HALF: usize = BLOCK / 2;

/// An operation on two blocks. Bytes are unsigned, and sums wrap.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Op {
    Add,
    Sub,
    And,
    Or,
    Xor,
    Min,
    Max,
    /// 255 where they are equal, else 0.
    Equal,
    /// In each half, the first eight bytes of the two in turn.
    ZipLow,
    /// In each half, the last eight bytes of the two in turn.
    ZipHigh,
}

/// The part of [`Simd`](super::Simd) that [`Bytes`] is built on.
pub(crate) trait Lanes: Copy {
    #[inline(always)]
    fn apply(self, op: Op, a: Block, b: Block) -> Block {
        let zip = |i: usize, skip: usize| [a, b][i % 2][i / HALF * HALF + i % HALF / 2 + skip];
        from_fn(|i| match op {
            Op::Add => a[i].wrapping_add(b[i]),
            Op::Sub => a[i].wrapping_sub(b[i]),
            Op::And => a[i] & b[i],
            Op::Or => a[i] | b[i],
            Op::Xor => a[i] ^ b[i],
            Op::Min => a[i].min(b[i]),
            Op::Max => a[i].max(b[i]),
            Op::Equal => u8::from(a[i] == b[i]).wrapping_neg(),
            Op::ZipLow => zip(i, 0),
            Op::ZipHigh => zip(i, HALF / 2),
        })
    }

    #[inline(always)]
    fn splat(self, byte: u8) -> Block {
        [byte; BLOCK]
    }

    #[inline(always)]
    fn join(self, low: &[u8; HALF], high: &[u8; HALF]) -> Block {
        wide::bytemuck::cast([*low, *high])
    }

    /// A mask with that `bit` of lane `i` in bit `i`. `bit` is below 8.
    #[inline(always)]
    fn bits_at(self, block: Block, bit: u32) -> u32 {
        (0..BLOCK).fold(0, |mask, i| mask | u32::from(block[i] >> bit & 1) << i)
    }

    /// 255 in lane `i` if bit `i` of `mask` is set, else 0.
    #[inline(always)]
    fn spread_bits(self, mask: u32) -> Block {
        from_fn(|i| ((mask >> i & 1) as u8).wrapping_neg())
    }

    /// The entry of `table` for each of `keys`, which are below 16.
    #[inline(always)]
    fn look_up(self, table: &[u8; HALF], keys: Block) -> Block {
        keys.map(|key| table[usize::from(key) % HALF])
    }

    /// The sum of each lane and all before it.
    #[inline(always)]
    fn running_sums(self, block: Block) -> Block {
        let mut sum = 0u8;
        block.map(|byte| {
            sum = sum.wrapping_add(byte);
            sum
        })
    }

    /// The last lane, in every lane.
    #[inline(always)]
    fn splat_last(self, block: Block) -> Block {
        self.splat(block[BLOCK - 1])
    }

    #[inline(always)]
    fn least(self, block: Block) -> u8 {
        block.into_iter().fold(u8::MAX, u8::min)
    }
}

/// A block and its backend, so that the operations can be written as operators.
#[derive(Clone, Copy)]
pub(crate) struct Bytes<S>(pub Block, S);

macro_rules! binary {
    ($($(#[$doc:meta])* $visibility:vis $name:ident = $op:ident,)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        $visibility fn $name(self, other: Self) -> Self {
            self.with(self.1.apply(Op::$op, self.0, other.0))
        }
    )*};
}

macro_rules! operators {
    ($($operator:ident::$name:ident = $op:ident,)*) => {$(
        impl<S: Lanes> $operator for Bytes<S> {
            type Output = Self;
            binary!($name = $op,);
        }
    )*};
}

operators! {
    Add::add = Add,
    Sub::sub = Sub,
    BitAnd::bitand = And,
    BitOr::bitor = Or,
    BitXor::bitxor = Xor,
}

impl<S: Lanes> Bytes<S> {
    binary! {
        pub min = Min,
        pub max = Max,
        /// 255 where they are equal, else 0.
        pub equal = Equal,
        zip_low = ZipLow,
        zip_high = ZipHigh,
    }

    #[inline(always)]
    pub fn new(simd: S, block: Block) -> Self {
        Self(block, simd)
    }

    #[inline(always)]
    pub fn splat(simd: S, byte: u8) -> Self {
        Self(simd.splat(byte), simd)
    }

    #[inline(always)]
    fn with(self, block: Block) -> Self {
        Self(block, self.1)
    }

    /// 255 where it is at most `other`, else 0.
    #[inline(always)]
    pub fn at_most(self, other: Self) -> Self {
        self.min(other).equal(self)
    }

    /// For lanes of 0 or 255: `yes` where it is 255, else `no`.
    #[inline(always)]
    pub fn select(self, yes: Self, no: Self) -> Self {
        no ^ (self & (yes ^ no))
    }

    #[inline(always)]
    pub fn top_bits(self) -> u32 {
        self.bits_at(7)
    }

    #[inline(always)]
    pub fn bits_at(self, bit: u32) -> u32 {
        self.1.bits_at(self.0, bit)
    }

    #[inline(always)]
    pub fn least(self) -> u8 {
        self.1.least(self.0)
    }

    #[inline(always)]
    pub fn greatest(self) -> u8 {
        !(self ^ Self::splat(self.1, u8::MAX)).least()
    }

    /// Transposes the square that the first halves of `blocks` make, and that of the second halves.
    #[inline(always)]
    pub fn transpose(blocks: [Self; HALF]) -> [Self; HALF] {
        Self::riffle(Self::riffle(Self::riffle(Self::riffle(blocks))))
    }

    /// Rotates the eight bits of each byte's row and column number by one place.
    #[inline(always)]
    fn riffle(blocks: [Self; HALF]) -> [Self; HALF] {
        let mut riffled = blocks;
        for i in 0..HALF / 2 {
            riffled[2 * i] = blocks[i].zip_low(blocks[i + HALF / 2]);
            riffled[2 * i + 1] = blocks[i].zip_high(blocks[i + HALF / 2]);
        }
        riffled
    }
}
