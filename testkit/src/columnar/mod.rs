//! Columnar images, from `docs/columnar-format.md` alone, and pages to make them of.

mod bits;
mod feature;
pub mod pages;
pub mod spec;
mod synthesis;

pub use bits::Writer;
pub use feature::{Feature, Features};
pub use synthesis::synthesise;
