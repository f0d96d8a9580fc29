//! The constants and size bounds of the stream format (`docs/format.md`).

/// Items under one control byte.
pub(crate) const GROUP_ITEMS: usize = 8;
/// The shortest match.
pub(crate) const MIN_MATCH: usize = 3;
/// The shortest match that takes a three-byte tag.
pub(crate) const LONG_MATCH: usize = 18;
/// The longest match.
pub(crate) const MAX_MATCH: usize = 273;
/// The furthest that a match reaches back.
pub(crate) const MAX_OFFSET: usize = 4095;

/// The size of a literal, its control bit included.
pub(crate) const LITERAL_BITS: usize = 9;

/// The size of the tag for a match of `len` bytes, its control bit included.
#[inline(always)]
pub(crate) const fn tag_bits(len: usize) -> usize {
    if len < LONG_MATCH { 17 } else { 25 }
}

/// The longest input that the compressor takes. PostgreSQL counts in `int32`, and its own values
/// stop at 1 GB.
pub const MAX_INPUT_SIZE: usize = i32::MAX as usize;

/// A size of output buffer that is enough for `input_len` bytes at any level and strategy.
/// It is PostgreSQL's `PGLZ_MAX_OUTPUT`.
pub const fn compress_bound(input_len: usize) -> usize {
    input_len.saturating_add(4)
}

/// How much of a stream of `stream_len` bytes is enough to decode its first `raw_len` bytes.
///
/// ```
/// # use pglzx::Level;
/// let value: Vec<u8> = (0..9000u32).flat_map(|n| (n / 3).to_le_bytes()).collect();
/// let stream = pglzx::compress(&value, Level::Balanced)?;
///
/// let fetched = &stream[..pglzx::maximum_compressed_size(100, stream.len())];
/// assert_eq!(pglzx::decompress_partial(fetched, 100)?, value[..100]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub const fn maximum_compressed_size(raw_len: usize, stream_len: usize) -> usize {
    // All literals, then a long tag of which only the first byte of output is wanted.
    let worst = raw_len.saturating_add(raw_len.div_ceil(GROUP_ITEMS) + 2);
    if worst < stream_len { worst } else { stream_len }
}

/// An upper bound on the bytes that a stream of `stream_len` bytes decodes to. Check a stored raw
/// size against it before allocating.
///
/// ```
/// assert_eq!(pglzx::maximum_raw_size(25), 8 * 273);
/// ```
pub const fn maximum_raw_size(stream_len: usize) -> usize {
    // The densest group is a control byte and eight long tags.
    const GROUP_BYTES: usize = 1 + 3 * GROUP_ITEMS;
    let rest = (stream_len % GROUP_BYTES).saturating_sub(1);
    let tags = stream_len / GROUP_BYTES * GROUP_ITEMS + rest / 3;
    let last = [0, 1, LONG_MATCH - 1][rest % 3];
    tags.saturating_mul(MAX_MATCH).saturating_add(last)
}
