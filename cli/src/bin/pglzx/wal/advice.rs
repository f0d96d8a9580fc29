//! The one-line recommendation.

use super::method::Method;
use super::survey::{Prediction, Survey};
use crate::text::{percent, seconds};
use pglzx::Level;

/// The bytes of WAL that are taken to be worth a second of a backend's CPU, since WAL is flushed,
/// shipped, archived and read again.
const BYTES_PER_CPU_SECOND: f64 = 50e6;
/// Below this saving, in percent, a change of setting is not worth advising.
const LEAST_SAVING: f64 = 3.0;

pub fn recommend(survey: &Survey) -> String {
    let predictions = survey.predictions();
    let off = predictions[0];
    if survey.counts.image_count() == 0 {
        return "none: this WAL has no page images, so try a stretch that follows a checkpoint"
            .into();
    }
    let cost = |p: &&Prediction| p.wal_bytes as f64 / BYTES_PER_CPU_SECOND + p.cpu.as_secs_f64();
    let cheapest = |of: fn(Method) -> bool| {
        // The server cannot use `max` for WAL, since it allocates.
        let usable = predictions.iter().filter(|p| p.method != Method::Pglzx(Level::Max));
        usable.filter(|p| of(p.method)).min_by(|a, b| cost(a).total_cmp(&cost(b)))
    };
    let Some(best) = cheapest(|method| method != Method::Off) else {
        return "none: no method that a server can use for WAL was measured".into();
    };
    if 100.0 - percent(best.wal_bytes, off.wal_bytes) < LEAST_SAVING {
        return format!(
            "wal_compression = off: compression saves under {LEAST_SAVING}% of this WAL"
        );
    }

    let outcome = |p: &Prediction| {
        let change = percent(p.wal_bytes, survey.wal_bytes()) - 100.0;
        let size = match change {
            ..-0.5 => format!("{:.0}% less WAL", -change),
            0.5.. => format!("{change:.0}% more WAL"),
            _ => "the same WAL".into(),
        };
        format!("{size} for {} of CPU", seconds(p.cpu))
    };
    // Beside the winner goes the method in use, or else the best of the other camp: one camp needs
    // a patched server, and one does not.
    let [.., lz4, zstd] = survey.counts.images.map(|count| 2 * count > survey.counts.image_count());
    let rival = match best.method {
        method if zstd && method != Method::Zstd => cheapest(|method| method == Method::Zstd),
        method if lz4 && method != Method::Lz4 => cheapest(|method| method == Method::Lz4),
        Method::Pglzx(_) => cheapest(|method| matches!(method, Method::Lz4 | Method::Zstd)),
        _ => cheapest(|method| matches!(method, Method::Pglzx(_))),
    };
    let rival = rival.map(|rival| format!(" ({}: {})", rival.method.name(), outcome(rival)));
    let setting = match best.method {
        Method::Pglzx(level) => format!("pglz, pglzx.wal_compression_level = {level}"),
        method => method.name().into(),
    };
    format!("wal_compression = {setting}: {}{}", outcome(best), rival.unwrap_or_default())
}
