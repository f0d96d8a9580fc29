//! The WAL reader of the `pglzx` command.
//!
//! **This is not a stable API.** It is a library only so that tests and the fuzzer can reach it,
//! and any release may change it. The crate to depend on is `pglzx`.

pub mod wal;
