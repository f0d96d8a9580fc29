//! CPU time, which other processes on a busy machine do not inflate.

use rustix::time::{ClockId, clock_gettime};
use std::time::Duration;

/// Runs `work`, and returns the CPU time that this thread spent on it.
pub fn cpu_time(work: impl FnOnce()) -> Duration {
    let start = clock_gettime(ClockId::ThreadCPUTime);
    work();
    (clock_gettime(ClockId::ThreadCPUTime) - start).try_into().expect("CPU time only grows")
}
