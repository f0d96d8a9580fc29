//! Times tasks against each other, on a machine whose speed drifts.

use crate::task::Task;
use std::time::Duration;

/// The tasks take turns, for two rounds and then until `budget` of CPU time is spent. Returns
/// each one's best round, in millions of raw bytes a second.
pub fn race(tasks: &mut [Task], budget: Duration) -> Vec<f64> {
    let mut best = vec![Duration::MAX; tasks.len()];
    let (deadline, mut rounds) = (cpu_time() + budget, 0);
    while rounds < 2 || (!tasks.is_empty() && cpu_time() < deadline) {
        for (task, best) in tasks.iter_mut().zip(&mut best) {
            let start = cpu_time();
            (task.run)();
            *best = (cpu_time() - start).min(*best);
        }
        rounds += 1;
    }
    tasks
        .iter()
        .zip(best)
        .map(|(task, best)| task.bytes as f64 / best.as_secs_f64() / 1e6)
        .collect()
}

/// The geometric mean.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, n), x| (sum + x.ln(), n + 1.0));
    (sum / count).exp()
}

fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    let status = unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    assert_eq!(status, 0, "no clock of a thread's CPU time");
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
