//! The C ABI. `include/pglzx.h` is generated from these files, so their comments are the C manual.
//!
//! One safety contract holds for every function: a pointer is NULL, or aligned for its type and
//! valid for the length that its comment gives, and a buffer that is written overlaps no other
//! argument.

#![allow(non_camel_case_types, non_upper_case_globals)]

mod args;
mod codec;
mod delta;
mod page;
mod version;
