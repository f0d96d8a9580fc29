//! What pglzx's tests, fuzz targets and benchmarks share.

pub mod check;
pub mod columnar;
pub mod data;
pub mod digest;
pub mod guard;
pub mod oracle;
pub mod stream;

pub use pglzx_datagen::updates;
