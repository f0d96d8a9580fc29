//! The decoder's loop: parse a batch, then copy its literals and matches.
//!
//! It only tells good streams from bad. `items::explain` or the streaming decoder finds the cause
//! afterwards.

use super::batch::{End, Place, Scratch};
use super::history::History;
use super::output::Output;
use crate::format::maximum_compressed_size;
use crate::simd::{Kernel, Simd, outlined};
use core::mem::MaybeUninit;

/// One call of the decoder. It gives the bytes decoded, or `None` for PostgreSQL's -1.
pub(super) struct Decode<'a, 'b> {
    pub stream: &'a [u8],
    pub dst: &'a mut [MaybeUninit<u8>],
    pub partial: bool,
    /// With this, `stream` is a piece that starts at a control byte. The call then gives no
    /// verdict, and always returns how much of `dst` is decoded.
    pub piece: Option<&'a mut Piece<'b>>,
}

/// What a streaming decoder adds to a call.
pub(super) struct Piece<'a> {
    history: History<'a>,
    written: usize,
    /// Where the call stopped: at the end of either buffer, or before a tag that is bad or cut.
    pub stop: Place,
}

impl<'a> Piece<'a> {
    /// # Safety
    ///
    /// The call's `dst` starts with `written` decoded bytes.
    #[inline(always)]
    pub unsafe fn new(history: History<'a>, written: usize) -> Self {
        Self { history, written, stop: Place::START }
    }
}

impl Kernel for Decode<'_, '_> {
    type Output = Option<usize>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Option<usize> {
        let Self { stream, dst, partial, piece } = self;
        // No item beyond this is reached before the output is full.
        let (reached, unreached) =
            stream.split_at(maximum_compressed_size(dst.len(), stream.len()));
        let (written, history) =
            piece.as_ref().map_or((0, History::NONE), |p| (p.written, p.history));
        // SAFETY: the promise of `Piece::new`.
        let mut output = unsafe { Output::new(dst, written, history) };
        let mut scratch = MaybeUninit::<Scratch>::uninit();
        // SAFETY: a `Scratch` is made of `MaybeUninit` alone.
        let scratch = unsafe { scratch.assume_init_mut() };

        let mut stream = reached;
        let accepted = loop {
            let front = stream;
            let mut batch = {
                let (scratch, stream) = (&mut *scratch, &mut stream);
                outlined!(simd, move scratch.parse(simd, stream))
            };
            let appended = output.append(simd, &mut batch);
            if appended.is_ok() && !output.is_full() && !stream.is_empty() {
                continue;
            }
            if let Some(piece) = piece {
                let (Ok(cursor) | Err(cursor), clipped) = (appended, output.clipped);
                piece.stop = outlined!(simd, move batch.locate(front, cursor, clipped));
                piece.stop.read += reached.len() - front.len();
                break true;
            }
            let Ok(cursor) = appended else { break false };
            if output.is_full() {
                let used_up = cursor.read == batch.len() && batch.end() == End::Clean;
                break partial || (used_up && stream.is_empty() && unreached.is_empty());
            }
            break partial && batch.end() != End::CutTag;
        };
        let decoded = output.finish();
        accepted.then_some(decoded)
    }
}
