//! The shell that turns the `pglzx` crate into libpglzx: its C functions, on libc alone.
//!
//! The Makefile builds this as a static library, in the profile `capi`. In any other profile it is
//! an empty crate, because the rest of the workspace links `std`, which has a runtime of its own.

#![no_std]

extern crate pglzx;

#[cfg(panic = "abort")]
mod runtime;
