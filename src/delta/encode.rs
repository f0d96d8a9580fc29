//! The encoder's API, and its choice between a splice and a script.

use super::checksum::checksum;
use super::compare::{Comparison, common_prefix, common_suffix};
use super::edit::{Edit, SCRIPT_OVERHEAD};
use super::format::{CHECKED_HEADER, Splice, TAG_CHECKED};
use super::index::{self, Slots};
use super::parse::script;
use super::search::SHORT_CHANGE;
use super::writer::{Full, put};
use super::{EncodeError, MAX_LARGE_LEN, MAX_LEN};
use crate::Backend;
use crate::buffer::{as_uninit, written};
use crate::simd::{BLOCK, Dispatch, Kernel, Simd};
#[cfg(feature = "alloc")]
use alloc::vec::Vec;
use core::mem::MaybeUninit;

/// Fewer changed bytes than this are always a splice: a script could save too little.
const MIN_SCRIPT_CHANGE: usize = 16;
/// Fewer than [`SHORT_CHANGE`] are too, unless this many of them agree with the bytes they replace.
const MIN_AGREEMENT: u32 = 8;
/// No delta is shorter: a tag, a length, a token, and a literal or an operand.
const MIN_DELTA: usize = 4;

/// Returns the plain delta from `base` to `target`.
#[cfg(feature = "alloc")]
pub fn encode(base: &[u8], target: &[u8]) -> Result<Vec<u8>, EncodeError> {
    Encoder::new().encode(base, target)
}

/// Writes the plain delta from `base` to `target`, and returns its length.
///
/// The delta does not depend on the length of `dst`. If it is longer, the result is
/// [`EncodeError::DoesNotFit`]; it never is with [`Encoder::bound`] bytes. All of `dst` may be
/// overwritten in either case.
///
/// ```
/// use pglzx::delta::{EncodeError, encode_into};
///
/// // Take a delta only if it halves the row.
/// let (old, new) = (b"0123456789abcdefghij", b"nothing like the old");
/// assert_eq!(encode_into(old, new, &mut [0; 10]), Err(EncodeError::DoesNotFit));
/// ```
#[inline]
pub fn encode_into(base: &[u8], target: &[u8], dst: &mut [u8]) -> Result<usize, EncodeError> {
    Encoder::new().encode_into(base, target, dst)
}

/// The encoder's settings. It holds no state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Encoder {
    checked: bool,
    large: bool,
    backend: Option<Backend>,
}

impl Encoder {
    /// The bytes of workspace that [`Encoder::encode_with_workspace`] needs, for any input.
    pub const WORKSPACE_SIZE: usize = index::WORKSPACE_SIZE;

    /// An encoder of plain deltas, on the fastest backend.
    pub const fn new() -> Self {
        Self { checked: false, large: false, backend: None }
    }

    /// Adds the CRC-32C of the base and of the target, in 9 bytes. Every decoder verifies them.
    ///
    /// ```
    /// use pglzx::delta::{DecodeError, Encoder, decode};
    ///
    /// let delta = Encoder::new().checked(true).encode(b"old row", b"new row")?;
    /// assert_eq!(decode(b"old cow", &delta), Err(DecodeError::WrongBase));
    /// # Ok::<(), pglzx::delta::EncodeError>(())
    /// ```
    #[must_use]
    pub const fn checked(mut self, checked: bool) -> Self {
        self.checked = checked;
        self
    }

    /// Lifts the limit on the base and the target from [`MAX_LEN`] to [`MAX_LARGE_LEN`], so that a
    /// page of 64 KiB fits. The decoder of such a page must be set to `large` too. Shorter input
    /// gives the same delta either way.
    #[must_use]
    pub const fn large(mut self, large: bool) -> Self {
        self.large = large;
        self
    }

    /// Forces a backend, for a test or a benchmark. The result is the same on each.
    #[must_use]
    pub const fn backend(mut self, backend: Backend) -> Self {
        self.backend = Some(backend);
        self
    }

    /// The longest delta for a target of `target_len` bytes: 6 bytes more, or 11 if `large`, and
    /// another 9 if checked.
    pub const fn bound(&self, target_len: usize) -> usize {
        let plain = if self.large { SCRIPT_OVERHEAD } else { Splice::HEADER };
        target_len.saturating_add(plain + if self.checked { CHECKED_HEADER } else { 0 })
    }

    /// Returns the delta in a new vector.
    #[cfg(feature = "alloc")]
    pub fn encode(&self, base: &[u8], target: &[u8]) -> Result<Vec<u8>, EncodeError> {
        self.check_lengths(base, target)?;
        let mut scratch = Vec::with_capacity(self.bound(target.len()));
        Ok(self.encode_into_uninit(base, target, scratch.spare_capacity_mut())?.to_vec())
    }

    /// Writes the delta to `dst`, as [`encode_into`] does, and returns its length.
    #[inline]
    pub fn encode_into(
        &self,
        base: &[u8],
        target: &[u8],
        dst: &mut [u8],
    ) -> Result<usize, EncodeError> {
        // SAFETY: the encoder writes only initialised bytes.
        let dst = unsafe { as_uninit(dst) };
        self.encode_into_uninit(base, target, dst).map(|delta| delta.len())
    }

    /// Writes the delta to uninitialised memory, and returns the part that holds it.
    #[inline]
    pub fn encode_into_uninit<'a>(
        &self,
        base: &[u8],
        target: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
    ) -> Result<&'a mut [u8], EncodeError> {
        self.encode_on(self.backend.unwrap_or_else(Backend::detect), base, target, dst, None)
    }

    /// Like [`Encoder::encode_into_uninit`], but keeps its 32 KiB table in `workspace` and not on
    /// the stack, of which it then takes at most 8 KiB.
    ///
    /// The workspace has [`Encoder::WORKSPACE_SIZE`] bytes or more. Its alignment and its contents
    /// do not matter, and the delta is the same as without it.
    ///
    /// ```
    /// use pglzx::delta::{Encoder, decode};
    ///
    /// let (encoder, old) = (Encoder::new(), [0; 4096]);
    /// let mut workspace = Box::new_uninit_slice(Encoder::WORKSPACE_SIZE);
    /// let mut buffer = Box::new_uninit_slice(encoder.bound(4096));
    /// for new in [[1; 4096], [2; 4096]] {
    ///     let delta = encoder.encode_with_workspace(&old, &new, &mut buffer, &mut workspace)?;
    ///     assert_eq!(decode(&old, delta)?, new);
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn encode_with_workspace<'a>(
        &self,
        base: &[u8],
        target: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
        workspace: &mut [MaybeUninit<u8>],
    ) -> Result<&'a mut [u8], EncodeError> {
        let backend = self.backend.unwrap_or_else(Backend::detect);
        self.encode_on(backend, base, target, dst, Some(workspace))
    }

    /// Encodes on `backend`. Without a `workspace`, the table is on the stack.
    #[inline(always)]
    pub(crate) fn encode_on<'a>(
        &self,
        backend: impl Dispatch,
        base: &[u8],
        target: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
        workspace: Option<&mut [MaybeUninit<u8>]>,
    ) -> Result<&'a mut [u8], EncodeError> {
        self.check_lengths(base, target)?;
        let too_small = EncodeError::WorkspaceTooSmall { needed: Self::WORKSPACE_SIZE };
        let slots = workspace.map(|bytes| index::slots_in(bytes).ok_or(too_small)).transpose()?;
        if dst.len() < min_delta_len(target.len()) {
            return Err(EncodeError::DoesNotFit);
        }
        let len = if self.checked {
            write_checked(backend, base, target, dst, slots)
        } else {
            backend.run(Plain { base, target, dst, slots })
        };
        let len = len.map_err(|Full| EncodeError::DoesNotFit)?;
        // SAFETY: each form returns how many bytes it wrote from the start of `dst`.
        Ok(unsafe { written(dst, len) })
    }

    #[inline]
    fn check_lengths(&self, base: &[u8], target: &[u8]) -> Result<(), EncodeError> {
        let len = base.len().max(target.len());
        let limit = if self.large { MAX_LARGE_LEN } else { MAX_LEN };
        if len <= limit { Ok(()) } else { Err(EncodeError::TooLarge { len }) }
    }
}

/// No delta of a target is shorter, so a call with less room ends before it compares anything.
#[inline]
fn min_delta_len(target_len: usize) -> usize {
    // An empty target of the longest base is a script with no step.
    if (1..MIN_SCRIPT_CHANGE).contains(&target_len) { Splice::HEADER } else { MIN_DELTA }
}

#[inline(never)]
fn write_checked(
    backend: impl Dispatch,
    base: &[u8],
    target: &[u8],
    dst: &mut [MaybeUninit<u8>],
    slots: Option<&mut Slots>,
) -> Result<usize, Full> {
    let (header, dst) = dst.split_at_mut_checked(CHECKED_HEADER).ok_or(Full)?;
    let len = backend.run(Plain { base, target, dst, slots })?;
    let header = put(header, &[TAG_CHECKED])?;
    let header = put(header, &checksum(base))?;
    put(header, &checksum(target))?;
    Ok(CHECKED_HEADER + len)
}

/// Writes a plain delta. A single edit is always possible and any other script has to be shorter,
/// which is why no delta exceeds the changed bytes by more than that edit's header.
struct Plain<'a> {
    base: &'a [u8],
    target: &'a [u8],
    dst: &'a mut [MaybeUninit<u8>],
    slots: Option<&'a mut Slots>,
}

impl Kernel for Plain<'_> {
    type Output = Result<usize, Full>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Self { base, target, dst, slots } = self;
        let prefix = common_prefix(simd, base, target);
        let (old, new) = (base.get(prefix..).ok_or(Full)?, target.get(prefix..).ok_or(Full)?);
        let suffix = common_suffix(simd, old, new);
        let replaced = old.get(..old.len() - suffix).ok_or(Full)?;
        let changed = new.get(..new.len() - suffix).ok_or(Full)?;

        // Each use has its own, so that a short edit stays in registers.
        let edit = || Edit { base, target, prefix, suffix };
        if deserves_script(simd, replaced, changed) {
            let edit = edit();
            let room = dst.len().min(edit.delta_len() - 1);
            if let Ok(len) = script(simd, &edit, dst.get_mut(..room).ok_or(Full)?, slots) {
                return Ok(len);
            }
        }
        edit().write(dst)
    }
}

/// Whether to try a script where `changed` takes the place of `replaced`. The commonest UPDATE that
/// gains nothing gives one short field a new value, and it ends here.
#[inline(always)]
fn deserves_script<S: Simd>(simd: S, replaced: &[u8], changed: &[u8]) -> bool {
    if !(MIN_SCRIPT_CHANGE..SHORT_CHANGE).contains(&changed.len()) {
        return changed.len() >= SHORT_CHANGE;
    }
    // A new value is about as long as the old one. If it is much shorter, fields may have become
    // NULL, and the bytes that are left between them are worth finding.
    if replaced.len() >= changed.len() + MIN_SCRIPT_CHANGE {
        return true;
    }
    // The first block lined up at the start, and the last one lined up at the end.
    let both = replaced.len().min(changed.len());
    let tail = both.min(BLOCK);
    let mut agreement = Comparison::new(simd, replaced, 0, changed, 0).same.count_ones();
    if both > BLOCK || replaced.len() != changed.len() {
        let last =
            Comparison::new(simd, replaced, replaced.len() - tail, changed, changed.len() - tail);
        agreement = agreement.max(last.same.count_ones());
    }
    agreement >= MIN_AGREEMENT
}
