//! The decoder's API, and the headers of the three forms.

use super::DecodeError;
use super::apply::{self, Output, Reader, Target};
use super::checksum::checksum;
use super::format::*;
use crate::buffer::as_uninit;
#[cfg(feature = "alloc")]
use alloc::vec::Vec;
use core::mem::MaybeUninit;

/// Returns the target of a plain or checked delta.
#[cfg(feature = "alloc")]
pub fn decode(base: &[u8], delta: &[u8]) -> Result<Vec<u8>, DecodeError> {
    Decoder::new().decode(base, delta)
}

/// Writes the target of a plain or checked delta to the start of `dst`, and returns its length.
///
/// Nothing past that length is written. After an error the bytes before it are unspecified.
#[inline]
pub fn decode_into(base: &[u8], delta: &[u8], dst: &mut [u8]) -> Result<usize, DecodeError> {
    Decoder::new().decode_into(base, delta, dst)
}

/// The length of a delta's target, at most [`MAX_LEN`]. Only the header is read, so the delta may
/// still fail to decode.
pub fn target_len(delta: &[u8]) -> Result<usize, DecodeError> {
    Decoder::new().target_len(delta)
}

/// The decoder's settings. It holds no state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Decoder {
    pub(super) require_checked: bool,
    large: bool,
}

impl Decoder {
    /// A decoder of plain and checked deltas.
    pub const fn new() -> Self {
        Self { require_checked: false, large: false }
    }

    /// Refuses a plain delta, so that a success always means that the checksums agreed.
    #[must_use]
    pub const fn require_checked(mut self, require: bool) -> Self {
        self.require_checked = require;
        self
    }

    /// Raises the limit on a base and a target from [`MAX_LEN`] to [`MAX_LARGE_LEN`], for pages of
    /// 64 KiB. Without it, the delta of such a page is [`DecodeError::OutOfRange`].
    #[must_use]
    pub const fn large(mut self, large: bool) -> Self {
        self.large = large;
        self
    }

    /// The length of a delta's target, as [`target_len`] gives it, within this decoder's limit.
    pub fn target_len(&self, delta: &[u8]) -> Result<usize, DecodeError> {
        Ok(self.read_headers(delta)?.1.target_len)
    }

    /// Returns the target in a new vector.
    #[cfg(feature = "alloc")]
    pub fn decode(&self, base: &[u8], delta: &[u8]) -> Result<Vec<u8>, DecodeError> {
        let mut target = alloc::vec![0; self.target_len(delta)?];
        self.decode_into(base, delta, &mut target)?;
        Ok(target)
    }

    /// Writes the target to `dst`, as [`decode_into`] does, and returns its length.
    #[inline]
    pub fn decode_into(
        &self,
        base: &[u8],
        delta: &[u8],
        dst: &mut [u8],
    ) -> Result<usize, DecodeError> {
        // SAFETY: the decoder writes only initialised bytes.
        let dst = unsafe { as_uninit(dst) };
        self.decode_into_uninit(base, delta, dst).map(|target| target.len())
    }

    /// Writes the target to uninitialised memory, and returns the part that holds it.
    pub fn decode_into_uninit<'a>(
        &self,
        base: &[u8],
        delta: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
    ) -> Result<&'a mut [u8], DecodeError> {
        let (sums, plain) = self.read_headers(delta)?;
        match sums {
            Some(sums) if sums.base != checksum(base) => return Err(DecodeError::WrongBase),
            None if self.require_checked => return Err(DecodeError::NotChecked),
            _ => {}
        }
        plain.check_base_len(base.len())?;
        let needed = plain.target_len;
        let dst = dst.get_mut(..needed).ok_or(DecodeError::OutputTooSmall { needed })?;
        let target = if let Some(splice) = plain.splice {
            let mut target = Target::new(base, dst);
            apply::splice(splice, base.len(), plain.body, &mut target)?;
            target.into_bytes()
        } else {
            build_from_script(base, plain.body, dst)?
        };
        match sums {
            Some(sums) if sums.target != checksum(target) => Err(DecodeError::WrongTarget),
            _ => Ok(target),
        }
    }

    #[inline(always)]
    pub(super) fn read_headers<'a>(
        &self,
        delta: &'a [u8],
    ) -> Result<(Option<Checksums>, PlainDelta<'a>), DecodeError> {
        let (sums, delta) = split_checksums(delta)?;
        Ok((sums, PlainDelta::read(delta, self.large)?))
    }
}

/// Out of line, so that the loop has the registers to itself.
#[inline(never)]
fn build_from_script<'a>(
    base: &[u8],
    body: &[u8],
    dst: &'a mut [MaybeUninit<u8>],
) -> Result<&'a mut [u8], DecodeError> {
    let mut target = Target::new(base, dst);
    apply::script(body, &mut target)?;
    Ok(target.into_bytes())
}

#[derive(Clone, Copy)]
pub(super) struct Checksums {
    pub base: [u8; 4],
    pub target: [u8; 4],
}

/// The checksums, if there are any, and the plain delta.
#[inline(always)]
fn split_checksums(delta: &[u8]) -> Result<(Option<Checksums>, &[u8]), DecodeError> {
    let mut reader = Reader(delta);
    if reader.byte()? != TAG_CHECKED {
        return Ok((None, delta));
    }
    let sums = Checksums { base: reader.array()?, target: reader.array()? };
    Ok((Some(sums), reader.0))
}

/// A plain delta whose header has been read.
pub(super) struct PlainDelta<'a> {
    /// `None` for a script.
    pub splice: Option<Splice>,
    pub base_len: usize,
    pub target_len: usize,
    body: &'a [u8],
}

impl<'a> PlainDelta<'a> {
    #[inline(always)]
    fn read(delta: &'a [u8], large: bool) -> Result<Self, DecodeError> {
        let mut reader = Reader(delta);
        let (splice, base_len, target_len) = match delta.first() {
            Some(TAG_SPLICE..) => {
                let splice = Splice::from_bytes(reader.array()?);
                let target_len = splice.prefix + reader.0.len() + splice.suffix;
                (Some(splice), splice.length_sum.wrapping_sub(target_len as u16).into(), target_len)
            }
            Some(&(TAG_SCRIPT | TAG_SCRIPT_RESIZED)) => {
                let resized = reader.byte()? == TAG_SCRIPT_RESIZED;
                let target_len = reader.number()?;
                (None, if resized { reader.number()? } else { target_len }, target_len)
            }
            Some(&tag) => return Err(DecodeError::UnknownFormat { tag }),
            None => return Err(DecodeError::Truncated),
        };
        let longer = base_len.max(target_len);
        if longer > MAX_LEN && !(large && splice.is_none() && longer <= MAX_LARGE_LEN) {
            return Err(DecodeError::OutOfRange);
        }
        Ok(Self { splice, base_len, target_len, body: reader.0 })
    }

    #[inline(always)]
    pub fn check_base_len(&self, actual: usize) -> Result<(), DecodeError> {
        match self.splice {
            _ if actual == self.base_len => Ok(()),
            Some(_) => Err(DecodeError::LengthMismatch),
            None => Err(DecodeError::BaseLength { expected: self.base_len, actual }),
        }
    }

    #[inline(always)]
    pub fn run(&self, target: &mut impl Output) -> Result<(), DecodeError> {
        match self.splice {
            Some(splice) => apply::splice(splice, self.base_len, self.body, target),
            None => apply::script(self.body, target),
        }
    }
}
