//! Version 1 of the delta format, which `docs/delta.md` specifies.
//!
//! A delta is a [`Splice`] (one edit, in a header of fixed size) or a script (any number of
//! steps), and either may be wrapped in checksums. The first byte says which.

/// The longest base and the longest target: 65,535 bytes.
pub const MAX_LEN: usize = u16::MAX as usize;
/// The limit of an encoder or a decoder that is set to `large`: 65,536 bytes, a page of 64 KiB.
/// A splice cannot hold this length, so such a page's delta is always a script.
pub const MAX_LARGE_LEN: usize = MAX_LEN + 1;

/// Opens a script whose base is as long as its target.
pub(super) const TAG_SCRIPT: u8 = 0x10;
/// Opens a script that also gives the base's length.
pub(super) const TAG_SCRIPT_RESIZED: u8 = 0x11;
/// Opens the checksums of the base and the target, which a plain delta follows.
pub(super) const TAG_CHECKED: u8 = 0x12;
/// This byte and all above it open a splice.
pub(super) const TAG_SPLICE: u8 = 0x80;

/// The tag and the two checksums.
pub(super) const CHECKED_HEADER: usize = 9;

/// The header of a single edit: the base's prefix, the rest of the delta, the base's suffix.
#[derive(Clone, Copy)]
pub(super) struct Splice {
    pub prefix: usize,
    pub suffix: usize,
    /// The base's length plus the target's, modulo 2^16: a change to either one shows.
    pub length_sum: u16,
}

impl Splice {
    pub const HEADER: usize = 6;
    const TAG_BIT: u16 = (TAG_SPLICE as u16) << 8;

    /// The tag leaves the prefix 15 bits. A longer prefix is stored with both lengths complemented,
    /// which a reader knows by a sum that no real pair has.
    #[inline(always)]
    pub fn to_bytes(self) -> [u8; Self::HEADER] {
        let (prefix, suffix) = (self.prefix as u16, self.suffix as u16);
        let (first, second) = if prefix < Self::TAG_BIT {
            (prefix, suffix)
        } else if self.prefix + self.suffix < MAX_LEN {
            (!prefix, !suffix)
        } else {
            // Equal rows of the greatest length, whose complements would have a real sum.
            (0, u16::MAX)
        };
        let ([a, b], [c, d]) = ((first | Self::TAG_BIT).to_be_bytes(), second.to_be_bytes());
        let [e, f] = self.length_sum.to_be_bytes();
        [a, b, c, d, e, f]
    }

    #[inline(always)]
    pub fn from_bytes([a, b, c, d, e, f]: [u8; Self::HEADER]) -> Self {
        let first = u16::from_be_bytes([a, b]) & !Self::TAG_BIT;
        let second = u16::from_be_bytes([c, d]);
        let complemented = first.checked_add(second).is_none();
        let (prefix, suffix) = if complemented { (!first, !second) } else { (first, second) };
        Self {
            prefix: prefix.into(),
            suffix: suffix.into(),
            length_sum: u16::from_be_bytes([e, f]),
        }
    }
}

/// What a script's step does after its literals: the top two bits of its token.
///
/// The *shift* is the script's one piece of state. Target byte `i` lines up with base byte
/// `i + shift`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Op {
    /// Copies the base bytes that line up.
    Keep = 0,
    /// Changes the shift, then copies.
    Move = 1,
    /// Copies earlier bytes of the target.
    Repeat = 2,
    /// Copies the base bytes that line up, and replaces those that a bitmap marks.
    Patch = 3,
}

/// A token's field with this value is continued by a number.
pub(super) const FIELD_MAX: usize = 7;
/// The length field that means "to the end of the target".
pub(super) const LENGTH_REST: usize = 0;
/// Any other length is its field plus this.
pub(super) const LENGTH_BIAS: usize = 2;
/// The shortest operation that does not end the target.
pub(super) const MIN_LENGTH: usize = LENGTH_BIAS + 1;

/// Packs an operation, a literal field and a length field.
#[inline(always)]
pub(super) fn token(op: Op, literals: usize, length: usize) -> u8 {
    (op as u8) << 6 | (literals.min(FIELD_MAX) as u8) << 3 | length.min(FIELD_MAX) as u8
}

/// The inverse of [`token`].
#[inline(always)]
pub(super) fn split_token(token: u8) -> (Op, usize, usize) {
    let op = match token >> 6 {
        0 => Op::Keep,
        1 => Op::Move,
        2 => Op::Repeat,
        _ => Op::Patch,
    };
    (op, usize::from(token >> 3) & FIELD_MAX, usize::from(token) & FIELD_MAX)
}

/// The bytes of a number, which has seven bits in each.
#[inline(always)]
pub(super) fn number_len(number: usize) -> usize {
    1 + usize::from(number >= 1 << 7) + usize::from(number >= 1 << 14)
}

/// Maps 0, -1, 1, -2, ... to 0, 1, 2, 3, ...
#[inline(always)]
pub(super) fn zigzag(value: isize) -> usize {
    (value << 1 ^ value >> (isize::BITS - 1)) as usize
}

/// The inverse of [`zigzag`].
#[inline(always)]
pub(super) fn unzigzag(number: usize) -> isize {
    (number >> 1) as isize ^ -((number & 1) as isize)
}
