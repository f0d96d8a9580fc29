//! The C ABI. `include/pglzx.h` is generated from these files, so their comments are the C manual.
//!
//! One safety contract holds for every function: a pointer is NULL, or aligned for its type and
//! valid for the length that its comment gives, and no other thread uses a buffer that is written.
//! Each function checks that its byte buffers do not overlap; the caller keeps its structs clear of
//! those that are written.
//!
//! The functions that return `isize` give a cause for each failure, and share their [`options`].
//! Those that return `i32` have PostgreSQL's conventions, and give -1.

#![allow(non_camel_case_types, non_upper_case_globals)]

mod args;
mod codec;
mod columnar;
mod delta;
mod diff;
mod error;
mod image;
mod options;
mod page;
mod span;
mod stream;
mod value;
mod version;
