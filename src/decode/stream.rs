//! The decoder for a stream that arrives in pieces.
//!
//! The kernel decodes straight into the caller's buffer, from a control byte to the end of either
//! buffer. The code here goes item by item over what it leaves: the rest of a group that the last
//! call began, a tag that spans two pieces, and a fault.

use super::batch::Place;
use super::history::Recent;
use super::items::{Control, parse_tag};
use super::kernel::{Decode, Piece};
use super::{DecompressError, Decompressor, copy};
use crate::Backend;
use crate::buffer::{as_uninit, written};
use crate::simd::Dispatch;
use core::fmt;
use core::mem::MaybeUninit;

/// Shorter input goes item by item.
const KERNEL_INPUT: usize = 24;
/// With less room, the kernel parses so far in vain that going item by item is faster.
const KERNEL_ROOM: usize = 192;

/// What one call of [`StreamDecoder::decode`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// The bytes of input that it used. The next call's input starts after them.
    pub read: usize,
    /// The bytes of output that it wrote.
    pub written: usize,
}

/// Decodes a stream that arrives in pieces. [`Decompressor::stream`] makes one.
///
/// However the input and the output are split, the bytes and the verdict are those of
/// [`Decompressor::decompress_into`]. It is plain data of about 4 KB, with no pointers.
///
/// ```
/// let mut decoder = pglzx::Decompressor::new().stream(8);
/// let (mut raw, mut buffer) = (Vec::new(), [0; 3]);
/// for mut piece in [0x04, b'a', b'b', 0x03, 0x02].chunks(2) {
///     while !piece.is_empty() {
///         let progress = decoder.decode(piece, &mut buffer)?;
///         raw.extend_from_slice(&buffer[..progress.written]);
///         piece = &piece[progress.read..];
///     }
/// }
/// assert_eq!(decoder.finish()?, 8);
/// assert_eq!(raw, b"abababab");
/// # Ok::<(), pglzx::DecompressError>(())
/// ```
#[derive(Clone)]
pub struct StreamDecoder {
    settings: Decompressor,
    raw_size: usize,
    /// The bytes that earlier calls have written and read.
    raw_pos: usize,
    stream_pos: usize,
    control: Control,
    /// The first `held` bytes of a tag that the end of a piece has cut.
    cut_tag: [u8; 2],
    held: u8,
    /// The bytes of the next tag's match that are written already.
    copied: usize,
    fault: Option<DecompressError>,
    recent: Recent,
}

// C callers hold one in a struct whose size and alignment are fixed for good.
const _: () = assert!(size_of::<StreamDecoder>() <= 4400 && align_of::<StreamDecoder>() <= 8);

/// The buffers of one call. The first `written` bytes of `dst` are decoded.
struct Call<'a> {
    input: &'a [u8],
    read: usize,
    /// It ends at the raw size, or before.
    dst: &'a mut [MaybeUninit<u8>],
    written: usize,
}

impl<'a> Call<'a> {
    #[inline(always)]
    fn unread(&self) -> &'a [u8] {
        self.input.get(self.read..).unwrap_or_default()
    }

    #[inline(always)]
    fn room(&self) -> usize {
        self.dst.len() - self.written
    }
}

impl StreamDecoder {
    #[inline]
    pub(super) const fn new(settings: Decompressor, raw_size: usize) -> Self {
        Self {
            settings,
            raw_size,
            raw_pos: 0,
            stream_pos: 0,
            control: Control::SPENT,
            cut_tag: [0; 2],
            held: 0,
            copied: 0,
            fault: None,
            recent: Recent::new(),
        }
    }

    /// Decodes until `input` is used up or `output` is full. Either may have any length.
    ///
    /// Pass the unread input again, with fresh room. The last byte of a tag stays unread until all
    /// of its match is written, so once a piece is used up, all of its output has been given. A
    /// call that has both input and room always reads, writes or fails.
    ///
    /// Input after the raw size is [`DecompressError::TrailingBytes`]. A
    /// [partial](Decompressor::partial) decoder counts it as read, and ignores it. Neither needs
    /// room for that.
    ///
    /// Up to 64 bytes of `output` after those written are set to zero, and the rest is left as it
    /// was.
    ///
    /// # Errors
    ///
    /// Every byte before a fault is given first. So a call that has written some returns them, and
    /// the error comes from the next call. Every later one repeats it, as does [`Self::finish`].
    #[inline]
    pub fn decode(&mut self, input: &[u8], output: &mut [u8]) -> Result<Progress, DecompressError> {
        // SAFETY: what a copy moves past the decoded bytes is zeroed before the call returns.
        self.decode_uninit(input, unsafe { as_uninit(output) })
    }

    /// Like [`Self::decode`], into uninitialised memory. It initialises the bytes that it counts as
    /// written.
    pub fn decode_uninit(
        &mut self,
        input: &[u8],
        output: &mut [MaybeUninit<u8>],
    ) -> Result<Progress, DecompressError> {
        self.decode_on(self.settings.backend.unwrap_or_else(Backend::detect), input, output)
    }

    /// The verdict on a stream that ends with the bytes read so far: how many it decodes to, or why
    /// it is bad. Only this can tell that a stream is cut short.
    pub fn finish(&self) -> Result<usize, DecompressError> {
        if let Some(fault) = self.fault {
            Err(fault)
        } else if self.held > 0 && self.copied == 0 {
            Err(DecompressError::TruncatedTag { stream_pos: self.tag_pos(0) })
        } else if self.settings.partial || self.remaining() == 0 {
            Ok(self.raw_pos)
        } else {
            Err(DecompressError::TooShort { decoded: self.raw_pos, expected: self.raw_size })
        }
    }

    /// The raw size less the bytes written. At 0, a partial decoder needs no more input.
    #[inline]
    pub fn remaining(&self) -> usize {
        self.raw_size - self.raw_pos
    }

    /// Whether no further input can change the output or the verdict.
    #[cfg(feature = "std")]
    pub(super) fn is_settled(&self) -> bool {
        self.fault.is_some() || (self.settings.partial && self.remaining() == 0)
    }

    pub(crate) fn decode_on(
        &mut self,
        backend: impl Dispatch,
        input: &[u8],
        output: &mut [MaybeUninit<u8>],
    ) -> Result<Progress, DecompressError> {
        if let Some(fault) = self.fault {
            return Err(fault);
        }
        let room = output.len().min(self.remaining());
        // If the rest of the value fits, nothing is parsed in vain.
        let least_room = if room == self.remaining() { 1 } else { KERNEL_ROOM };
        let mut call = Call { input, read: 0, dst: &mut output[..room], written: 0 };
        loop {
            if self.control == Control::SPENT
                && call.unread().len() >= KERNEL_INPUT
                && call.room() >= least_room
            {
                self.run_kernel(backend, &mut call);
            }
            if self.step(&mut call).is_none() {
                break;
            }
        }
        self.end_call(call)
    }

    #[inline(always)]
    fn run_kernel(&mut self, backend: impl Dispatch, call: &mut Call) {
        let unread = call.unread();
        let stream = unread.get(..self.likely_input(call)).unwrap_or(unread);
        // SAFETY: a `Call` has that many bytes decoded.
        let mut piece = unsafe { Piece::new(self.recent.history(), call.written) };
        let decode = Decode { stream, dst: call.dst, partial: true, piece: Some(&mut piece) };
        call.written = backend.run(decode).unwrap_or(call.written);
        let Place { read, control, copied } = piece.stop;
        (call.read, self.control, self.copied) = (call.read + read, control, copied);
    }

    /// A little more input than should fill the output, by the stream's rate so far. The kernel
    /// parses ahead, and what it has parsed is lost when the output is full.
    #[inline(always)]
    fn likely_input(&self, call: &Call) -> usize {
        let (read, written) =
            (self.stream_pos.saturating_add(call.read), self.raw_pos + call.written);
        if read < 256 {
            return usize::MAX;
        }
        let written_per_16 = (written / (read / 16)).max(1);
        (call.room() / written_per_16).saturating_add(3).saturating_mul(18)
    }

    /// Takes one control byte or one item. `None` if the call is over.
    #[inline(always)]
    fn step(&mut self, call: &mut Call) -> Option<()> {
        let &byte = call.unread().first()?;
        // A match that is under way may end at the raw size, which takes no room.
        if call.room() == 0 && self.copied == 0 {
            return None;
        }
        if self.control == Control::SPENT {
            self.control = Control::new(byte);
        } else if self.control.next_is_tag() {
            return self.tag(call);
        } else {
            call.dst.get_mut(call.written)?.write(byte);
            call.written += 1;
            self.control.skip();
        }
        call.read += 1;
        Some(())
    }

    /// Writes what fits of the next tag's match. `None` unless that finishes it.
    #[inline(always)]
    fn tag(&mut self, call: &mut Call) -> Option<()> {
        let (held, unread) = (usize::from(self.held), call.unread());
        let byte = |at: usize| match at.checked_sub(held) {
            Some(at) => unread.get(at).copied().unwrap_or(0),
            None => self.cut_tag.get(at).copied().unwrap_or(0),
        };
        let (bytes, known) = ([byte(0), byte(1), byte(2)], (held + unread.len()).min(3));
        let Some((offset, len, size)) = parse_tag(&bytes[..known]) else {
            (self.cut_tag, self.held) = ([bytes[0], bytes[1]], known as u8);
            call.read = call.input.len();
            return None;
        };
        let raw_pos = self.raw_pos + call.written;
        if offset == 0 || offset > call.written + self.recent.history().len() {
            let stream_pos = self.tag_pos(call.read);
            self.fault = Some(DecompressError::BadOffset { stream_pos, raw_pos, offset });
            return None;
        }
        let wanted = len.saturating_sub(self.copied).min(self.raw_size - raw_pos);
        let len = wanted.min(call.room());
        // SAFETY: the offset is checked, and the copy is clipped. If any of the match is left after
        // the history's part, its source starts with the buffer or later.
        unsafe {
            let to = call.dst.as_mut_ptr().add(call.written).cast::<u8>();
            let done = match offset.checked_sub(call.written) {
                Some(before) => self.recent.history().copy_to(to, before, len),
                None => 0,
            };
            copy::short_match(to.add(done), offset, len - done);
        }
        call.written += len;
        if len < wanted {
            self.copied += len;
            return None;
        }
        call.read += size - held;
        (self.held, self.copied) = (0, 0);
        self.control.skip();
        Some(())
    }

    /// Where the next tag starts in the stream, when a call has read `read` bytes.
    #[inline(always)]
    fn tag_pos(&self, read: usize) -> usize {
        self.stream_pos.saturating_add(read) - usize::from(self.held)
    }

    #[inline(always)]
    fn end_call(&mut self, call: Call) -> Result<Progress, DecompressError> {
        let mut progress = Progress { read: call.read, written: call.written };
        self.stream_pos = self.stream_pos.saturating_add(call.read);
        self.raw_pos += call.written;
        if self.remaining() > 0 {
            // SAFETY: a `Call` has that many bytes decoded.
            self.recent.push(unsafe { written(call.dst, call.written) });
        } else if self.settings.partial {
            progress.read = call.input.len();
        } else if call.read < call.input.len() {
            self.fault = Some(DecompressError::TrailingBytes { stream_pos: self.stream_pos });
        }
        match self.fault {
            Some(fault) if progress.written == 0 => Err(fault),
            _ => Ok(progress),
        }
    }
}

impl fmt::Debug for StreamDecoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StreamDecoder")
            .field("settings", &self.settings)
            .field("raw_size", &self.raw_size)
            .field("raw_pos", &self.raw_pos)
            .field("stream_pos", &self.stream_pos)
            .field("fault", &self.fault)
            .finish_non_exhaustive()
    }
}
