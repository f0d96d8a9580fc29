//! The compressor's API. It applies the strategy and hands a [`Job`] to the level's module.

mod balanced;
mod emit;
mod fast;
mod links;
mod max;
mod stock;
mod stride;

pub(crate) use links::Technique;

use crate::buffer::{as_uninit, written};
use crate::strategy::Limits;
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
}

impl Compressor {
    /// A compressor with [`Strategy::DEFAULT`], on the fastest backend.
    pub const fn new(level: Level) -> Self {
        Self { level, strategy: Strategy::DEFAULT, backend: None }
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
        #[cfg(feature = "alloc")]
        if self.level == Level::Max {
            self.strategy.admit(src.len())?;
            let mut workspace = reserve(self.workspace_size(src.len()))?;
            return self.compress_with_workspace(src, dst, workspace.spare_capacity_mut());
        }
        self.compress_with_workspace(src, dst, &mut [])
    }

    /// The working memory that an input of `input_len` bytes, or any shorter one, needs: under
    /// 16 MiB at [`Level::Max`], and none at the other levels.
    pub const fn workspace_size(&self, input_len: usize) -> usize {
        match self.level {
            Level::Max => max::workspace_size(input_len),
            _ => 0,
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
        self.compress_using(src, dst, workspace, links::Tuned)
    }

    #[inline]
    pub(crate) fn compress_using<'a>(
        &self,
        src: &[u8],
        dst: &'a mut [MaybeUninit<u8>],
        workspace: &mut [MaybeUninit<u8>],
        technique: impl Technique,
    ) -> Result<&'a mut [u8], CompressError> {
        let limits = self.strategy.admit(src.len())?;
        let needed = self.workspace_size(src.len());
        if workspace.len() < needed {
            return Err(CompressError::WorkspaceTooSmall { needed });
        }
        let needed = limits.max_output;
        let out = dst.get_mut(..needed).ok_or(CompressError::OutputTooSmall { needed })?;

        let backend = self.backend.unwrap_or_else(Backend::detect);
        let job = Job { src, out, limits };
        let len = match self.level {
            Level::Stock => stock::compress(backend, job),
            Level::Fast => fast::compress(backend, job, technique),
            Level::Balanced => balanced::compress(backend, job, technique),
            Level::Max => max::compress(backend, job, workspace),
        };
        let len = len.map_err(|emit::Refused| CompressError::Incompressible)?;
        // SAFETY: each level returns the emitter's count of the bytes that it wrote to `dst`.
        Ok(unsafe { written(dst, len) })
    }
}

/// One input that the strategy has admitted.
struct Job<'a> {
    /// From 1 to `i32::MAX` bytes.
    src: &'a [u8],
    /// Exactly `limits.max_output` bytes.
    out: &'a mut [MaybeUninit<u8>],
    limits: Limits,
}

#[cfg(feature = "alloc")]
fn reserve(capacity: usize) -> Result<Vec<u8>, CompressError> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(capacity).map_err(|_| CompressError::OutOfMemory)?;
    Ok(buffer)
}
