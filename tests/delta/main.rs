//! The delta codec: properties of every delta, the size bounds, damage, and the stored format.

mod damage;
mod format;
mod properties;
mod rows;
mod sizes;
mod spec;
