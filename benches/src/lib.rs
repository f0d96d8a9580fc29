//! What the benchmarks share: the codecs, the data, verified work, and a timer.

pub mod codec;
pub mod data;
pub mod hostile;
pub mod table;
pub mod task;
pub mod timer;
