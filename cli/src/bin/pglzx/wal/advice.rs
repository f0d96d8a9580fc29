//! The recommendations.

use super::method::Method;
use super::survey::{Prediction, Survey};
use crate::text::{percent, seconds};
use pglzx::Level;

/// The bytes of WAL that are taken to be worth a second of a backend's CPU, since WAL is flushed,
/// shipped, archived and read again.
const BYTES_PER_CPU_SECOND: f64 = 50e6;
/// Below this saving, in percent, a change of setting is not worth advising.
const LEAST_SAVING: f64 = 3.0;

/// The best choice whose WAL a stock server can replay.
pub fn recommend(survey: &Survey) -> String {
    if survey.counts.image_count() == 0 {
        return "none: this WAL has no page images, so try a stretch that follows a checkpoint"
            .into();
    }
    let cheapest = |of: fn(Method) -> bool| cheapest(survey, of);
    let Some(best) = cheapest(|method| !matches!(method, Method::Columnar(_))) else {
        return "none: no method that a server can use for WAL, and stock can replay, was measured"
            .into();
    };
    if !is_worthwhile(survey, best) {
        return format!(
            "wal_compression = off: compression saves under {LEAST_SAVING}% of this WAL"
        );
    }

    // Beside the winner goes the method in use, or else the best of the other camp: one camp needs
    // a patched server, and one does not.
    let [_, _, lz4, zstd, _] =
        survey.counts.images.map(|count| 2 * count > survey.counts.image_count());
    let rival = match best.method {
        method if zstd && method != Method::Zstd => cheapest(|method| method == Method::Zstd),
        method if lz4 && method != Method::Lz4 => cheapest(|method| method == Method::Lz4),
        Method::Pglzx(_) => cheapest(|method| matches!(method, Method::Lz4 | Method::Zstd)),
        _ => cheapest(|method| matches!(method, Method::Pglzx(_))),
    };
    describe(survey, best, rival)
}

/// A level of the columnar codec and what it needs, if that beats every other method.
pub fn recommend_columnar(survey: &Survey) -> Option<String> {
    let is_columnar = |method| matches!(method, Method::Columnar(_));
    let best = cheapest(survey, |_| true)?;
    (is_columnar(best.method) && is_worthwhile(survey, best)).then(|| {
        let other_level = cheapest(survey, |method| is_columnar(method) && method != best.method);
        format!(
            "{}\nStock PostgreSQL cannot replay that WAL. First put the patched server on the \
             primary,\non every standby, and wherever backups are restored.",
            describe(survey, best, other_level)
        )
    })
}

/// Of the ways to compress that were measured and that `is_wanted`, the one that costs least.
fn cheapest(survey: &Survey, is_wanted: impl Fn(Method) -> bool) -> Option<Prediction> {
    let cost = |p: &Prediction| p.wal_bytes as f64 / BYTES_PER_CPU_SECOND + p.cpu.as_secs_f64();
    // The server cannot use `max` for WAL, since it allocates.
    let is_usable = |method| !matches!(method, Method::Off | Method::Pglzx(Level::Max));
    (survey.predictions().into_iter())
        .filter(|p| is_usable(p.method) && is_wanted(p.method))
        .min_by(|a, b| cost(a).total_cmp(&cost(b)))
}

fn is_worthwhile(survey: &Survey, choice: Prediction) -> bool {
    let off = survey.predictions()[0];
    survey.counts.image_count() > 0
        && 100.0 - percent(choice.wal_bytes, off.wal_bytes) >= LEAST_SAVING
}

/// The settings for `best`, and what it and its rival would do.
fn describe(survey: &Survey, best: Prediction, rival: Option<Prediction>) -> String {
    let outcome = |p: Prediction| {
        let change = percent(p.wal_bytes, survey.wal_bytes()) - 100.0;
        let size = match change {
            ..-0.5 => format!("{:.0}% less WAL", -change),
            0.5.. => format!("{change:.0}% more WAL"),
            _ => "the same WAL".into(),
        };
        format!("{size} for {} of CPU", seconds(p.cpu))
    };
    let pglz = |columnar, level| format!("pglz, {columnar}pglzx.wal_compression_level = {level}");
    let setting = match best.method {
        Method::Columnar(level) => pglz("pglzx.wal_columnar = on, ", level),
        Method::Pglzx(level) if survey.counts.columnar_count() > 0 => {
            pglz("pglzx.wal_columnar = off, ", level)
        }
        Method::Pglzx(level) => pglz("", level),
        method => method.name().into(),
    };
    let rival = rival.map(|rival| format!(" ({}: {})", rival.method.name(), outcome(rival)));
    format!("wal_compression = {setting}: {}{}", outcome(best), rival.unwrap_or_default())
}
