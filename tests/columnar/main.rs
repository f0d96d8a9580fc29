//! Columnar page images. `docs/testing.md` has the map.

mod damage;
mod format;
mod golden;
mod limits;
mod platform;
mod properties;
mod sizes;

use pglzx_testkit::check::columnar::{LEVELS, encoder};

/// Checks `page` at both levels, and counts the images that are columnar.
fn both_levels(page: &[u8]) -> usize {
    LEVELS.iter().filter(|&&level| !encoder(page, level).1.is_empty()).count()
}
