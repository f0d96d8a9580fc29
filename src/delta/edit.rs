//! Writes a target as one edit of its base: the delta that is always possible.
//!
//! That is a splice, unless an input is too long for one. Then a script says the same.

use super::format::*;
use super::writer::{Full, Writer, continuation_len, put};
use crate::hint::cold;
use core::mem::MaybeUninit;

/// How much longer than its target the script of one edit can be: a tag, two lengths, a token and
/// a count of literals. A step that copies a prefix or a suffix is no longer than what it copies.
pub(super) const SCRIPT_OVERHEAD: usize = 1 + 2 * 3 + 1 + 3;

/// A target that keeps `prefix` and `suffix` bytes of its base. They do not overlap in either.
pub(super) struct Edit<'a> {
    pub base: &'a [u8],
    pub target: &'a [u8],
    pub prefix: usize,
    pub suffix: usize,
}

impl Edit<'_> {
    /// How many bytes [`Edit::write`] writes.
    #[inline(always)]
    pub fn delta_len(&self) -> usize {
        if self.fits_splice() { Splice::HEADER + self.changed_len() } else { self.script_len() }
    }

    /// Writes the delta, and returns its length.
    #[inline(always)]
    pub fn write(&self, dst: &mut [MaybeUninit<u8>]) -> Result<usize, Full> {
        let Self { base, target, prefix, suffix } = *self;
        if !self.fits_splice() {
            cold();
            return Self { ..*self }.write_script(dst);
        }
        let changed = target.get(prefix..target.len() - suffix).ok_or(Full)?;
        let dst = dst.get_mut(..Splice::HEADER + changed.len()).ok_or(Full)?;
        let splice = Splice { prefix, suffix, length_sum: (base.len() + target.len()) as u16 };
        put(put(dst, &splice.to_bytes())?, changed)?;
        Ok(dst.len())
    }

    /// The same edit, without a prefix or a suffix that is too short for a step of a script.
    #[inline(always)]
    pub fn in_steps(&self) -> Self {
        let [prefix, suffix] =
            [self.prefix, self.suffix].map(|len| if len >= MIN_LENGTH { len } else { 0 });
        Self { prefix, suffix, ..*self }
    }

    /// The shift that lines up the ends of the base and the target.
    #[inline(always)]
    pub fn end_shift(&self) -> isize {
        self.base.len() as isize - self.target.len() as isize
    }

    #[inline(always)]
    fn fits_splice(&self) -> bool {
        self.base.len().max(self.target.len()) <= MAX_LEN
    }

    #[inline(always)]
    fn changed_len(&self) -> usize {
        self.target.len() - self.prefix - self.suffix
    }

    #[cold]
    fn script_len(&self) -> usize {
        let edit @ Self { base, target, prefix, suffix } = self.in_steps();
        let (literals, shift) = (edit.changed_len(), edit.end_shift());
        let header =
            1 + number_len(target.len()) + usize::from(shift != 0) * number_len(base.len());
        if prefix == target.len() {
            return header + usize::from(prefix > 0);
        }
        let keep = if prefix > 0 { 1 + continuation_len(prefix - LENGTH_BIAS) } else { 0 };
        let operand = if suffix > 0 && shift != 0 { number_len(zigzag(shift)) } else { 0 };
        header + keep + 1 + continuation_len(literals) + literals + operand
    }

    #[inline(never)]
    fn write_script(&self, dst: &mut [MaybeUninit<u8>]) -> Result<usize, Full> {
        let Self { base, target, prefix, suffix } = self.in_steps();
        let (capacity, shift) = (dst.len(), self.end_shift());
        let mut out = Writer::new(dst, base.len(), target)?;
        if prefix > 0 {
            out.copy_exactly(Op::Keep, 0, prefix, 0)?;
        }
        if prefix < target.len() {
            let op = if suffix > 0 && shift != 0 { Op::Move } else { Op::Keep };
            out.copy_exactly(op, target.len() - suffix, suffix, zigzag(shift))?;
        }
        debug_assert_eq!(capacity - out.room(), self.script_len());
        Ok(capacity - out.room())
    }
}
