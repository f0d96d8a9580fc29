//! What pglzx's tests, fuzz targets and benchmarks share.

pub mod oracle;
