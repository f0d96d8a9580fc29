//! The constants of the format. `docs/columnar-format.md` says what each is for.

/// The bytes of a page's header, and of each line pointer after it.
pub(super) const HEADER: usize = 24;
pub(super) const POINTER: usize = 4;
/// The bits of a raw length that the header does not imply.
pub(super) const LENGTH_BITS: u32 = 15;
/// The most line pointers, and the most spans, of an image.
pub(super) const MAX_SPANS: usize = 2048;
pub(super) const MAX_TABLES: usize = 16;
/// The most rows of a band.
pub(super) const BAND: usize = 512;
/// The bytes before the key of an index item, and of each row of its posting list.
pub(super) const INDEX_HEADER: usize = 8;
pub(super) const TID: usize = 6;

/// The orders of the numbers: each takes at least one bit more than this.
pub(super) mod order {
    pub const SPAN: u32 = 4;
    pub const TABLE: u32 = 4;
    pub const REDIRECT: u32 = 6;
    pub const EXCEPTIONS: u32 = 1;
    pub const LITERALS: u32 = 1;
    pub const MATCH: u32 = 2;
    pub const OFFSET: u32 = 7;
    pub const ALL_LITERALS: u32 = 8;
    pub const CODE_LENGTH: u32 = 0;
}

/// How a column is coded, unless it is constant or repeats the one before.
pub(super) mod mode {
    pub const BITS: u32 = 3;

    pub const RAW: u32 = 0;
    pub const PACKED: u32 = 1;
    pub const ABOVE: u32 = 2;
    pub const ABOVE_WITH_CARRY: u32 = 3;
    pub const LEFT: u32 = 4;
    pub const HEX: u32 = 5;
    pub const NEW_KEYS: u32 = 6;
    pub const OLD_KEYS: u32 = 7;
}

/// How a packed column names the rows that do not fit its width.
pub(super) mod exceptions {
    pub const BITS: u32 = 2;

    pub const NONE: u32 = 0;
    pub const LIST: u32 = 1;
    pub const FLAGS: u32 = 2;
    pub const AS_BEFORE: u32 = 3;
}

pub(super) const HEX_DIGITS: &[u8; 16] = b"0123456789abcdef";

/// The most text that is compressed in one piece.
pub(super) const SEGMENT: usize = 8192;
pub(super) const MIN_MATCH: usize = 4;
/// The longest Huffman code, and the length that stands for a byte with no code.
pub(super) const MAX_CODE: u32 = 11;
pub(super) const NO_CODE: u32 = MAX_CODE + 1;
/// The parts of a segment's literals, which a decoder reads side by side.
pub(super) const PARTS: usize = 4;

/// The bits that `value` takes.
#[inline(always)]
pub(super) const fn width_of(value: usize) -> u32 {
    usize::BITS - value.leading_zeros()
}

/// The fields of a page's header that the format reads.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub lower: usize,
    pub upper: usize,
    pub special: usize,
    pub page_size: usize,
}

impl Header {
    #[inline(always)]
    pub fn read(bytes: &[u8; HEADER]) -> Self {
        let field = |at: usize| u16::from_le_bytes([bytes[at], bytes[at + 1]]).into();
        Self { lower: field(12), upper: field(14), special: field(16), page_size: field(18) & !255 }
    }

    /// Whether `len` is the length of the page without its hole.
    #[inline(always)]
    pub fn is_cut_to(self, len: usize) -> bool {
        len + self.upper == self.page_size + self.lower
    }
}
