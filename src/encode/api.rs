//! The compressor's API: settings, buffers and errors.

use super::{Job, Scratch, emit::Refused, max};
use crate::buffer::{as_uninit, written};
use crate::simd::Dispatch;
use crate::{Backend, CompressError, Level, Strategy};
#[cfg(feature = "alloc")]
use alloc::vec::Vec;
use core::mem::MaybeUninit;

/// Compresses `src` with PostgreSQL's default strategy.
///
/// ```
/// use pglzx::{CompressError, Level};
///
/// assert_eq!(pglzx::compress(&[b'a'; 100], Level::Stock)?, [0x02, b'a', 0x0f, 0x01, 81]);
///
/// let distinct: Vec<u8> = (0..=255).collect();
/// assert_eq!(pglzx::compress(&distinct, Level::Stock), Err(CompressError::Incompressible));
/// # Ok::<(), CompressError>(())
/// ```
#[cfg(feature = "alloc")]
pub fn compress(src: &[u8], level: Level) -> Result<Vec<u8>, CompressError> {
    Compressor::new(level).compress(src)
}

/// Compresses `src` into `dst` with PostgreSQL's default strategy, and returns the stream's length.
///
/// [`compress_bound`](crate::compress_bound) gives a size for `dst`. The bytes of `dst` after the
/// stream, and all of them after an error, may have been overwritten.
///
/// ```
/// let page = [0; 8192];
/// let mut stream = [0; pglzx::compress_bound(8192)];
/// let len = pglzx::compress_into(&page, &mut stream, pglzx::Level::Fast)?;
/// assert!(len < 120);
/// # Ok::<(), pglzx::CompressError>(())
/// ```
pub fn compress_into(src: &[u8], dst: &mut [u8], level: Level) -> Result<usize, CompressError> {
    Compressor::new(level).compress_into(src, dst)
}

/// A level, a strategy and a backend. It holds no state, and costs nothing to make or to share.
///
/// ```
/// use pglzx::{Compressor, Level, Strategy};
/// use std::mem::MaybeUninit;
///
/// let compressor = Compressor::new(Level::Balanced).strategy(Strategy::ALWAYS);
/// let mut buffer = [MaybeUninit::uninit(); pglzx::compress_bound(12)];
/// let stream = compressor.compress_into_uninit(b"abababababab", &mut buffer)?;
/// assert_eq!(stream, [0x04, b'a', b'b', 0x07, 0x02]);
/// # Ok::<(), pglzx::CompressError>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Compressor {
    level: Level,
    strategy: Strategy,
    backend: Option<Backend>,
    fit_output: bool,
}

impl Compressor {
    /// A compressor with [`Strategy::DEFAULT`], on the fastest backend.
    pub const fn new(level: Level) -> Self {
        Self { level, strategy: Strategy::DEFAULT, backend: None, fit_output: false }
    }

    /// Sets the strategy.
    #[must_use]
    pub const fn strategy(mut self, strategy: Strategy) -> Self {
        self.strategy = strategy;
        self
    }

    /// Forces a backend, for a test or a benchmark. The output is the same on each.
    #[must_use]
    pub const fn backend(mut self, backend: Backend) -> Self {
        self.backend = Some(backend);
        self
    }

    /// Takes an output buffer of any size, and fails with [`CompressError::OutputTooSmall`] only if
    /// the stream does not fit. The stream is the same as in a larger buffer.
    ///
    /// Without this, the buffer must hold the longest stream that the strategy accepts, so that a
    /// short one shows on the first call and not on the first input that shrinks too little.
    ///
    /// ```
    /// use pglzx::{CompressError, Compressor, Level};
    ///
    /// let compressor = Compressor::new(Level::Stock).fit_output(true);
    /// assert_eq!(compressor.compress_into(&[0; 2000], &mut [0; 200]), Ok(27));
    /// let too_small = CompressError::OutputTooSmall { needed: 27 };
    /// assert_eq!(compressor.compress_into(&[0; 2000], &mut [0; 26]), Err(too_small));
    /// ```
    #[must_use]
    pub const fn fit_output(mut self, fit: bool) -> Self {
        self.fit_output = fit;
        self
    }

    /// Like [`compress`], with these settings.
    #[cfg(feature = "alloc")]
    pub fn compress(&self, src: &[u8]) -> Result<Vec<u8>, CompressError> {
        let mut stream = reserve(self.strategy.admit(src.len())?.max_output)?;
        let len = self.compress_into_uninit(src, stream.spare_capacity_mut())?.len();
        // SAFETY: the first `len` bytes have just been written.
        unsafe { stream.set_len(len) };
        Ok(stream)
    }

    /// Like [`compress_into`], with these settings.
    #[inline]
    pub fn compress_into(&self, src: &[u8], dst: &mut [u8]) -> Result<usize, CompressError> {
        // SAFETY: the emitter writes only initialised bytes.
        let dst = unsafe { as_uninit(dst) };
        self.compress_into_uninit(src, dst).map(|stream| stream.len())
    }

    /// Compresses into uninitialised memory, and returns the part of it that holds the stream.
    #[inline]
    pub fn compress_into_uninit<'a>(
        &self,
        src: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
    ) -> Result<&'a mut [u8], CompressError> {
        self.compress_on(self.chosen_backend(), src, dst, None)
    }

    /// The working memory that an input of `input_len` bytes, or any shorter one, needs: under
    /// 16 MiB at [`Level::Max`], and none at the other levels.
    pub const fn workspace_size(&self, input_len: usize) -> usize {
        match self.level {
            Level::Max => max::workspace_size(input_len),
            _ => 0,
        }
    }

    /// A workspace of this size also holds the tables that would otherwise take 50 KiB of stack.
    /// With it, a call in an optimised build takes at most 12 KiB of stack.
    pub const fn small_stack_workspace_size(&self, input_len: usize) -> usize {
        match self.level {
            Level::Max => max::workspace_size(input_len),
            _ => Scratch::SIZE,
        }
    }

    /// Compresses in the caller's working memory, so that no level allocates. The workspace needs
    /// no alignment, and what it holds has no effect on the result.
    ///
    /// ```
    /// use pglzx::{Compressor, Level};
    ///
    /// let compressor = Compressor::new(Level::Max);
    /// let mut workspace = Box::new_uninit_slice(compressor.workspace_size(8192));
    /// let mut buffer = Box::new_uninit_slice(pglzx::compress_bound(8192));
    /// for page in [[1; 8192], [2; 8192]] {
    ///     let stream = compressor.compress_with_workspace(&page, &mut buffer, &mut workspace)?;
    ///     assert_eq!(pglzx::decompress(stream, 8192)?, page);
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn compress_with_workspace<'a>(
        &self,
        src: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
        workspace: &mut [MaybeUninit<u8>],
    ) -> Result<&'a mut [u8], CompressError> {
        self.compress_on(self.chosen_backend(), src, dst, Some(workspace))
    }

    #[inline]
    pub(crate) fn chosen_backend(&self) -> Backend {
        self.backend.unwrap_or_else(Backend::detect)
    }

    /// Compresses on `backend`. Without a `workspace`, a level that needs one allocates it.
    #[inline]
    pub(crate) fn compress_on<'a>(
        &self,
        backend: impl Dispatch,
        src: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
        workspace: Option<&mut [MaybeUninit<u8>]>,
    ) -> Result<&'a mut [u8], CompressError> {
        let longest = self.strategy.admit(src.len())?.max_output;
        let needed = self.workspace_size(src.len());
        #[cfg(feature = "alloc")]
        let mut allocated;
        let workspace = match workspace {
            #[cfg(feature = "alloc")]
            None if needed > 0 => {
                allocated = reserve(needed)?;
                allocated.spare_capacity_mut()
            }
            given => given.unwrap_or_default(),
        };
        if workspace.len() < needed {
            return Err(CompressError::WorkspaceTooSmall { needed });
        }
        if dst.len() < longest && !self.fit_output {
            return Err(CompressError::OutputTooSmall { needed: longest });
        }
        let len = super::run(self.level, backend, Job::new(src, dst, &self.strategy)?, workspace);
        let len = len.map_err(|Refused| CompressError::Incompressible)?;
        if len > dst.len() {
            return Err(CompressError::OutputTooSmall { needed: len });
        }
        // SAFETY: each level returns the emitter's count of the stream's bytes, and it has written
        // them to `dst` if they fit.
        Ok(unsafe { written(dst, len) })
    }
}

#[cfg(feature = "alloc")]
fn reserve(capacity: usize) -> Result<Vec<u8>, CompressError> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(capacity).map_err(|_| CompressError::OutOfMemory)?;
    Ok(buffer)
}
