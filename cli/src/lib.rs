//! The WAL reader and the clock of the `pglzx` command.
//!
//! **This is not a stable API.** It is a library only so that tests, benchmarks and the fuzzer can
//! reach it, and any release may change it. The crate to depend on is `pglzx`.

#[cfg(feature = "clock")]
pub mod clock;
pub mod wal;
