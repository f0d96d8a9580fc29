//! The settings and the working memory of the calls that give a cause.

use super::codec::{compressor, pglzx_strategy};
use super::error::{length_or_cause, pglzx_error, pglzx_error::*};
use super::span::Span;
use crate::delta::{Decoder, Encoder};
use crate::{Compressor, Decompressor, Level, page};
use core::ffi::{c_int, c_void};
use core::ptr;

/// A flag: pglzx_diff adds the CRC-32C of the base and of the target, and pglzx_patch refuses a
/// delta that has none. Checksums that are there are always verified.
///
/// CRC-32C cannot see a change to a page or a sector that ends in its own CRC-32C. If yours do, make
/// the delta before you fill those fields in.
pub const PGLZX_CHECKED: u32 = 1;
/// A flag: in pglzx_decode and pglzx_stream_init, either the stream or the output may end first.
/// That is how a prefix of a value is read.
pub const PGLZX_PARTIAL: u32 = 2;

/// The settings of a call. Start from PGLZX_OPTIONS_INIT, which NULL also stands for. Every call
/// checks all the fields and uses those that concern it, so one set can serve a whole thread.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct pglzx_options {
    /// sizeof(pglzx_options), so that later versions can add fields.
    pub size: usize,
    /// One of PGLZX_LEVEL_*. At first it is PGLZX_LEVEL_BALANCED.
    pub level: c_int,
    /// Any of PGLZX_CHECKED and PGLZX_PARTIAL.
    pub flags: u32,
    /// NULL is pglzx_strategy_default, which stores input whole unless it shrinks by 25%. Outside
    /// PostgreSQL, pglzx_strategy_always is mostly the better one.
    pub strategy: *const pglzx_strategy,
    /// NULL, or working memory of pglzx_workspace_bound() bytes, with which a call takes at most
    /// 12 KiB of stack. It needs no alignment and no clearing, and serves one call at a time.
    /// PGLZX_LEVEL_MAX, the image of a page of over 8 KiB, and redo in place in over 32 KiB need
    /// one. One that is too short is an error, even where none would do.
    pub workspace: *mut c_void,
    /// The bytes at `workspace`: 0 if that is NULL.
    pub workspace_size: usize,
}

/// Options that have been checked.
pub(super) struct Options {
    pub compressor: Compressor,
    pub decompressor: Decompressor,
    pub checked: bool,
    pub workspace: Span,
}

impl Options {
    /// # Safety
    ///
    /// `options` is NULL, or points to as many bytes as its first field says. The pointers in it
    /// keep the module's contract.
    #[inline(always)]
    pub unsafe fn read(options: *const pglzx_options) -> Result<Self, pglzx_error> {
        const INIT: pglzx_options = pglzx_options {
            size: size_of::<pglzx_options>(),
            level: Level::Balanced as c_int,
            flags: 0,
            strategy: ptr::null(),
            workspace: ptr::null_mut(),
            workspace_size: 0,
        };
        let options = if options.is_null() { &INIT } else { options };
        // SAFETY: the caller's promise. The size is read before anything else.
        let (options, strategy) = unsafe {
            if (*options).size != INIT.size {
                return Err(PGLZX_ERROR_BAD_OPTIONS);
            }
            (*options, (*options).strategy.as_ref())
        };
        if options.flags & !(PGLZX_CHECKED | PGLZX_PARTIAL) != 0 {
            return Err(PGLZX_ERROR_BAD_OPTIONS);
        }
        // A forgotten size must not pass for no workspace, or the call would overrun a small stack.
        if !options.workspace.is_null() && options.workspace_size == 0 {
            return Err(PGLZX_ERROR_WORKSPACE_TOO_SMALL);
        }
        Ok(Self {
            compressor: compressor(strategy, options.level).ok_or(PGLZX_ERROR_BAD_OPTIONS)?,
            decompressor: Decompressor::new().partial(options.flags & PGLZX_PARTIAL != 0),
            checked: options.flags & PGLZX_CHECKED != 0,
            workspace: Span::new(options.workspace, options.workspace_size)?,
        })
    }
}

/// The size of a workspace that is enough for every call at `level`, on values or pages of up to
/// `len` bytes. It is 64 to 128 KiB, or up to 16 MiB at PGLZX_LEVEL_MAX. It can change
/// between versions.
#[unsafe(no_mangle)]
pub extern "C" fn pglzx_workspace_bound(len: usize, level: c_int) -> isize {
    length_or_cause(|| {
        let compressor = compressor(None, level).ok_or(PGLZX_ERROR_BAD_OPTIONS)?;
        let page_size = len.min(page::MAX_PAGE_SIZE);
        Ok(compressor
            .small_stack_workspace_size(len)
            .max(page::small_stack_workspace_size(&compressor, page_size))
            .max(Encoder::WORKSPACE_SIZE)
            // Redo in place goes by the buffer's size, which may be more than the page's.
            .max(Decoder::workspace_size(page::MAX_PAGE_SIZE)))
    })
}
