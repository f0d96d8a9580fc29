//! Reading a tag.

use crate::format::MIN_MATCH;

/// A match, as the stream gives it. The offset is not checked yet.
pub(super) struct Tag {
    pub offset: usize,
    pub len: usize,
    /// Its bytes in the stream: 2 or 3.
    pub size: usize,
}

/// What a tag's first byte says. Loads are cheaper here than the shifts and selects they replace.
struct FirstByte {
    high_offset: [u32; 256],
    len: [u32; 256],
    /// All ones if a third byte adds to the length.
    extra_mask: [u32; 256],
    size: [u32; 256],
}

static FIRST_BYTE: FirstByte = {
    let mut table =
        FirstByte { high_offset: [0; 256], len: [0; 256], extra_mask: [0; 256], size: [2; 256] };
    let mut byte = 0;
    while byte < 256 {
        table.high_offset[byte] = (byte as u32 >> 4) << 8;
        table.len[byte] = ((byte & 15) + MIN_MATCH) as u32;
        if byte & 15 == 15 {
            (table.extra_mask[byte], table.size[byte]) = (0xff, 3);
        }
        byte += 1;
    }
    table
};

impl Tag {
    /// # Safety
    ///
    /// Three bytes are readable at `tag`.
    #[inline(always)]
    pub unsafe fn read(tag: *const u8) -> Tag {
        // SAFETY: the caller's promise.
        let (first, low, extra) = unsafe { (usize::from(*tag), *tag.add(1), *tag.add(2)) };
        let table = &FIRST_BYTE;
        Tag {
            offset: (table.high_offset[first] + u32::from(low)) as usize,
            len: (table.len[first] + (table.extra_mask[first] & u32::from(extra))) as usize,
            size: table.size[first] as usize,
        }
    }
}
