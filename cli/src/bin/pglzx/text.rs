//! Numbers as people read them.

/// A size in decimal units, such as `16.8 MB`.
pub fn size(bytes: u64) -> String {
    let mut scaled = bytes as f64;
    for unit in ["kB", "MB", "GB", "TB"] {
        scaled /= 1000.0;
        if bytes >= 1000 && (scaled < 999.95 || unit == "TB") {
            return format!("{scaled:.1} {unit}");
        }
    }
    format!("{bytes} B")
}

/// `part` as a percentage of `whole`, or 0 if there is no whole.
pub fn percent(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { 100.0 * part as f64 / whole as f64 }
}

/// A count with its noun, such as `1 block` or `2 blocks`.
pub fn count(number: u64, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// A time, such as `12.3 ms` or `4.56 s`.
pub fn seconds(time: std::time::Duration) -> String {
    match time.as_secs_f64() {
        time @ ..0.9995 => format!("{:.1} ms", time * 1e3),
        time => format!("{time:.2} s"),
    }
}
