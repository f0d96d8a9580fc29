//! The plot of size against speed, as SVG.

use crate::peers::Figures;
use pglzx::Level;
use std::ops::Range;

const OURS: &str = "#0b62c4";
const COLUMNAR: &str = "#9333ea";
const SAME_FORMAT: &str = "#c2410c";
const OTHER_FORMAT: &str = "#6b7280";

const LETTER_WIDTH: f64 = 7.2;
const ROW_HEIGHT: usize = 440;
const PANEL_WIDTH: f64 = 370.0;
/// The panels' top and bottom.
const ROWS: Range<f64> = 78.0..388.0;

struct Point<'a> {
    name: &'a str,
    percent: f64,
    speed: f64,
}

/// A row of two panels for each caption, from each codec's means.
pub fn draw(rows: &[(&str, Vec<(&str, Figures)>)]) -> String {
    let height = ROW_HEIGHT * rows.len();
    let mut svg = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 {height}" width="900" height="{height}" font-family="sans-serif" font-size="13" fill="#1f2937">"##
        ),
        "<title>Size against speed</title>".into(),
        format!(r##"<rect width="900" height="{height}" fill="#fff"/>"##),
    ];
    for (index, (caption, means)) in rows.iter().enumerate() {
        svg.push(format!(r#"<g transform="translate(0 {})">"#, ROW_HEIGHT * index));
        svg.extend(row(means, caption));
        svg.push("</g>".into());
    }
    svg.push("</svg>\n".into());
    svg.join("\n")
}

/// Compression and decoding side by side, under a title and a legend.
fn row(means: &[(&str, Figures)], caption: &str) -> Vec<String> {
    let points = |speed: fn(&Figures) -> Option<f64>| -> Vec<Point> {
        let point = |&(name, figures)| {
            Some(Point { name, speed: speed(&figures)?, percent: 100.0 * figures.ratio })
        };
        means.iter().filter_map(point).collect()
    };
    let title = format!("Size against speed on {caption}");
    let mut svg = vec![text(60.0, 28.0, r#"font-size="15" font-weight="bold""#, &title)];
    let legend = [
        (OURS, "pglzx"),
        (COLUMNAR, "stock PostgreSQL cannot read"),
        (SAME_FORMAT, "other pglz"),
        (OTHER_FORMAT, "other formats"),
    ];
    let mut x = 515.0;
    for (shade, name) in legend {
        if means.iter().any(|(codec, _)| colour(codec) == shade) {
            svg.extend([dot(x, 24.0, shade), text(x + 10.0, 28.0, "", name)]);
            x += LETTER_WIDTH * name.len() as f64 + 35.0;
        }
    }
    svg.extend(panel(60.0, "Compression, MB/s", &points(|figures| Some(figures.compress))));
    svg.extend(panel(510.0, "Decoding, MB/s", &points(|figures| figures.decode)));
    svg
}

fn panel(left: f64, title: &str, points: &[Point]) -> Vec<String> {
    let extent = |of: fn(&Point) -> f64| {
        let values = || points.iter().map(of);
        (values().fold(f64::INFINITY, f64::min), values().fold(0.0, f64::max))
    };
    let (smallest, largest) = extent(|point| point.percent);
    let step = if largest - smallest > 8.0 { 5.0 } else { 2.0 };
    let (first, last) = ((smallest / step - 0.2).floor(), (largest / step + 0.7).ceil());
    let x = |percent: f64| left + PANEL_WIDTH * (percent / step - first) / (last - first);
    let (slowest, fastest) = extent(|point| point.speed);
    let (low, high) = (slowest / 1.35, fastest * 1.35);
    let y =
        |speed: f64| ROWS.end - (ROWS.end - ROWS.start) * (speed / low).ln() / (high / low).ln();

    let (middle, right) = (r#"text-anchor="middle""#, left + PANEL_WIDTH);
    let mut svg = vec![
        text(left, ROWS.start - 12.0, r#"font-weight="bold""#, &format!("{title} (log scale)")),
        text(left + PANEL_WIDTH / 2.0, ROWS.end + 38.0, middle, "size, % of raw (less is better)"),
    ];
    for percent in (first as i32..=last as i32).map(|tick| f64::from(tick) * step) {
        svg.push(rule(x(percent), ROWS.start, x(percent), ROWS.end));
        svg.push(text(x(percent), ROWS.end + 18.0, middle, &percent.to_string()));
    }
    svg.extend([ROWS.start, ROWS.end].map(|y| rule(left, y, right, y)));
    let ticks = (0..6).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)));
    for speed in ticks.filter(|speed| (low..high).contains(speed)) {
        svg.push(rule(left, y(speed), right, y(speed)));
        svg.push(text(left - 6.0, y(speed) + 4.0, r#"text-anchor="end""#, &speed.to_string()));
    }

    let dots = points.iter().map(|point| (x(point.percent), y(point.speed)));
    let mut taken: Vec<_> = dots.clone().map(|(x, y)| Area::around(x, y, 10.0)).collect();
    for (point, (x, y)) in points.iter().zip(dots) {
        let colour = colour(point.name);
        let label = place_label(x, y, LETTER_WIDTH * point.name.len() as f64 + 7.0, &taken);
        let style = format!(r#"{middle} fill="{colour}""#);
        svg.extend([dot(x, y, colour), text(label.x, label.y + 4.0, &style, point.name)]);
        taken.push(label);
    }
    svg
}

/// A box of one line's height, by its centre.
#[derive(Clone, Copy)]
struct Area {
    x: f64,
    y: f64,
    width: f64,
}

impl Area {
    const HEIGHT: f64 = 13.0;

    fn around(x: f64, y: f64, width: f64) -> Area {
        Area { x, y, width }
    }

    fn overlaps(&self, other: &Area) -> bool {
        (self.x - other.x).abs() < (self.width + other.width) / 2.0
            && (self.y - other.y).abs() < Self::HEIGHT
    }
}

/// The first free place beside a dot: right, left, above, below, then the corners.
fn place_label(x: f64, y: f64, width: f64, taken: &[Area]) -> Area {
    let (aside, apart) = (width / 2.0 + 8.0, Area::HEIGHT + 2.0);
    let places = [(1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1)]
        .map(|(dx, dy)| Area::around(x + f64::from(dx) * aside, y + f64::from(dy) * apart, width));
    *places
        .iter()
        .find(|place| !taken.iter().any(|area| area.overlaps(place)))
        .unwrap_or(&places[0])
}

fn colour(codec: &str) -> &'static str {
    match codec {
        "PostgreSQL" | "pglz crate" => SAME_FORMAT,
        _ if codec.parse::<Level>().is_ok() => OURS,
        _ if codec.starts_with("columnar") => COLUMNAR,
        _ => OTHER_FORMAT,
    }
}

fn text(x: f64, y: f64, style: &str, words: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" {style}>{words}</text>"#)
}

fn dot(x: f64, y: f64, colour: &str) -> String {
    format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="5" fill="{colour}"/>"#)
}

fn rule(x1: f64, y1: f64, x2: f64, y2: f64) -> String {
    format!(r##"<path d="M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}" stroke="#e5e7eb"/>"##)
}
