//! The delta codec: properties of every delta, the size bounds, damage, and the stored format.

mod agreement;
mod damage;
mod format;
mod large;
mod properties;
mod redo;
mod rows;
mod scripts;
mod sizes;
mod spec;
