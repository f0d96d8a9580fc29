//! What pglzx's tests, fuzz targets and benchmarks share.

pub mod check;
pub mod data;
pub mod guard;
pub mod oracle;
pub mod stream;

pub use pglzx_datagen::updates;
