//! Generated WAL, for the tests of the reader and of the command.

pub mod workload;
pub mod writer;
