//! Times tasks against each other, on a machine whose speed drifts.

use crate::task::Task;
use pglzx_cli::clock::cpu_time;
use std::time::Duration;

/// The tasks take turns, for two rounds and then until `budget` of CPU time is spent. Returns
/// each one's best round, in millions of raw bytes a second.
pub fn race(tasks: &mut [Task], budget: Duration) -> Vec<f64> {
    let mut best = vec![Duration::MAX; tasks.len()];
    let (mut spent, mut rounds) = (Duration::ZERO, 0);
    while rounds < 2 || (!tasks.is_empty() && spent < budget) {
        for (task, best) in tasks.iter_mut().zip(&mut best) {
            let time = cpu_time(&mut task.run);
            (*best, spent) = (time.min(*best), spent + time);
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
