//! Redo in place: its API, its rule for the workspace, and the causes that it gives recovery.

use super::DecodeError::{self, *};
use super::checksum::checksum;
use super::decode::{Checksums, PlainDelta};
use super::overwrite::overwrite;
use super::rehearse::{Save, rehearse};
use super::{Decoder, MAX_LARGE_LEN};
use crate::buffer::{as_uninit, written};
use core::mem::MaybeUninit;

impl Decoder {
    /// The longest buffer that [`apply_in_place`](Self::apply_in_place) takes with an empty
    /// workspace: 32 KiB.
    pub const MAX_LEN_ON_STACK: usize = 32 << 10;

    /// The workspace that [`apply_in_place`](Self::apply_in_place) needs for a buffer of
    /// `buffer_len` bytes. It needs no alignment, and holds nothing between calls.
    pub const fn workspace_size(buffer_len: usize) -> usize {
        if buffer_len < MAX_LARGE_LEN { buffer_len } else { MAX_LARGE_LEN }
    }

    /// Replaces the base, which is the first `base_len` bytes of `buffer`, with the target, and
    /// returns the target's length. The bytes after the target stay as they were, and after any
    /// error all of them do.
    ///
    /// It takes every delta that [`decode_into`](Self::decode_into) takes. The time follows the
    /// bytes that change or move and not the buffer's length, but for the checksums of a checked
    /// delta.
    ///
    /// With [`workspace_size`](Self::workspace_size)`(buffer.len())` bytes of workspace, the call
    /// needs under 4 KiB of stack. An empty workspace will do for a buffer of up to
    /// [`MAX_LEN_ON_STACK`](Self::MAX_LEN_ON_STACK) bytes, and a delta that is checked or moves
    /// content may then take that much more stack.
    ///
    /// # Errors
    ///
    /// [`WorkspaceTooSmall`] for any other workspace, whatever the delta. [`OutputTooSmall`] if
    /// `buffer` is shorter than the base or the target. Otherwise those of
    /// [`check_base`](Self::check_base), and then those of `decode_into`.
    ///
    /// ```
    /// use pglzx::delta::{DecodeError, Decoder, Encoder};
    ///
    /// let (mut page, mut newer) = ([0; 4096], [0; 4096]);
    /// newer[100..105].copy_from_slice(b"hello");
    /// let delta = Encoder::new().checked(true).encode(&page, &newer)?;
    ///
    /// let decoder = Decoder::new().require_checked(true);
    /// decoder.apply_in_place(&mut page, 4096, &delta, &mut [])?;
    /// assert_eq!(page, newer);
    /// let again = decoder.apply_in_place(&mut page, 4096, &delta, &mut []);
    /// assert_eq!(again, Err(DecodeError::AlreadyApplied));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn apply_in_place(
        &self,
        buffer: &mut [u8],
        base_len: usize,
        delta: &[u8],
        workspace: &mut [MaybeUninit<u8>],
    ) -> Result<usize, DecodeError> {
        // SAFETY: all of `buffer` is initialised, and gets only bytes of its own and of the delta.
        unsafe { self.apply_in_place_uninit(as_uninit(buffer), base_len, delta, workspace) }
    }

    /// [`apply_in_place`](Self::apply_in_place) for a buffer that is uninitialised after the base.
    ///
    /// # Safety
    ///
    /// If `buffer` has `base_len` bytes, those are initialised.
    pub(crate) unsafe fn apply_in_place_uninit(
        &self,
        buffer: &mut [MaybeUninit<u8>],
        base_len: usize,
        delta: &[u8],
        workspace: &mut [MaybeUninit<u8>],
    ) -> Result<usize, DecodeError> {
        let needed = Self::workspace_size(buffer.len());
        let may_use_stack = workspace.is_empty() && needed <= Self::MAX_LEN_ON_STACK;
        if workspace.len() < needed && !may_use_stack {
            return Err(WorkspaceTooSmall { needed });
        }
        if buffer.len() < base_len {
            return Err(OutputTooSmall { needed: base_len });
        }
        // SAFETY: `buffer` has that many bytes, and the caller vouches for them.
        let (sums, plain) = self.admit(unsafe { written(buffer, base_len) }, delta)?;
        if buffer.len() < plain.target_len {
            return Err(OutputTooSmall { needed: plain.target_len });
        }
        let redo = Redo { plain, target_sum: sums.map(|sums| sums.target) };
        // SAFETY: `buffer` has room for the target, and `admit` checked that `plain.base_len` is
        // `base_len`. A failed `run` leaves the buffer as it was.
        unsafe {
            match redo.run(buffer, workspace) {
                Err(WorkspaceTooSmall { .. }) => redo.run_on_stack(buffer),
                result => result,
            }
        }?;
        Ok(redo.plain.target_len)
    }

    /// Whether `page` is the base of `delta`, as far as the delta's header can tell. Call it after
    /// a `decode` call has refused a base, to learn what recovery should do.
    ///
    /// # Errors
    ///
    /// A plain delta gives the errors of a `decode` call. The checksums of a checked one say more:
    ///
    /// - [`AlreadyApplied`]: `page` is the target and not the base, and the steps are well formed.
    /// - [`WrongBase`]: `page` has neither checksum.
    /// - [`Truncated`], [`TrailingBytes`] or [`OutOfRange`]: the delta is damaged. That includes a
    ///   length that differs where the checksum agrees, so a checked delta never gives
    ///   [`BaseLength`] or [`LengthMismatch`].
    pub fn check_base(&self, page: &[u8], delta: &[u8]) -> Result<(), DecodeError> {
        self.admit(page, delta).map(|_| ())
    }

    /// The headers of a delta whose base is `page`.
    #[inline(always)]
    fn admit<'a>(
        &self,
        page: &[u8],
        delta: &'a [u8],
    ) -> Result<(Option<Checksums>, PlainDelta<'a>), DecodeError> {
        let (sums, plain) = self.read_headers(delta)?;
        match sums {
            Some(sums) => identify(page, sums, &plain)?,
            None if self.require_checked => return Err(NotChecked),
            None => plain.check_base_len(page.len())?,
        }
        Ok((sums, plain))
    }
}

/// Succeeds if `page` has the checksum and the length of the base.
fn identify(page: &[u8], sums: Checksums, plain: &PlainDelta<'_>) -> Result<(), DecodeError> {
    let sum = checksum(page);
    if sum == sums.base {
        if page.len() == plain.base_len {
            return Ok(());
        }
        // A splice stores the sum of both lengths, so the base's gives the target's.
        let target_len = (plain.base_len + plain.target_len).wrapping_sub(page.len()) as u16;
        Err(wrong_length(plain, target_len.into()))
    } else if sum != sums.target {
        Err(WrongBase)
    } else if page.len() != plain.target_len {
        Err(wrong_length(plain, page.len()))
    } else {
        rehearse(plain, Save::Nothing, &[], &mut [])?;
        Err(AlreadyApplied)
    }
}

/// The fault of a delta whose lengths are known to be wrong. A script states them; a splice's
/// follow from where it ends.
fn wrong_length(plain: &PlainDelta<'_>, true_target_len: usize) -> DecodeError {
    match plain.splice {
        None => OutOfRange,
        Some(_) if plain.target_len < true_target_len => Truncated,
        Some(_) => TrailingBytes,
    }
}

/// A delta that has been matched with its base.
struct Redo<'a> {
    plain: PlainDelta<'a>,
    target_sum: Option<[u8; 4]>,
}

impl Redo<'_> {
    /// Applies the delta, or leaves `buffer` as it was. It fails with [`WorkspaceTooSmall`] at the
    /// first byte that it must save and cannot.
    ///
    /// # Safety
    ///
    /// `buffer` has room for the target, and starts with `plain.base_len` initialised bytes.
    unsafe fn run(
        &self,
        buffer: &mut [MaybeUninit<u8>],
        workspace: &mut [MaybeUninit<u8>],
    ) -> Result<(), DecodeError> {
        // The target's checksum can be taken only once it stands. To build it elsewhere would cost
        // a copy of the whole page, where an undo costs one of the bytes that change.
        let save = if self.target_sum.is_some() { Save::SourcesAndUndo } else { Save::Sources };
        rehearse(&self.plain, save, buffer, workspace)?;
        overwrite(&self.plain, buffer, workspace)?;
        // SAFETY: each byte of the target is from the delta or, as the rehearsal has made sure,
        // from within the base.
        let target = unsafe { written(buffer, self.plain.target_len) };
        if self.target_sum.is_some_and(|sum| sum != checksum(target)) {
            rehearse(&self.plain, save, workspace, buffer)?;
            return Err(WrongTarget);
        }
        Ok(())
    }

    /// Out of line, so that no other call pays for the frame.
    ///
    /// # Safety
    ///
    /// As for [`Redo::run`].
    #[inline(never)]
    unsafe fn run_on_stack(&self, buffer: &mut [MaybeUninit<u8>]) -> Result<(), DecodeError> {
        let mut workspace = [const { MaybeUninit::uninit() }; Decoder::MAX_LEN_ON_STACK];
        // SAFETY: the caller's promise.
        unsafe { self.run(buffer, &mut workspace) }
    }
}
