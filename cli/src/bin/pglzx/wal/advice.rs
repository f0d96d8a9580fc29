//! The two recommendations: what a server can use, what that needs, and how to say it.

mod rule;
#[cfg(test)]
mod tests;

use super::method::Method::{self, Columnar, Lz4, Off, Pglz, Pglzx, Zstd};
use super::survey::Survey;
use crate::text::{count, percent};
use pglzx::Level;
use rule::Outcome;

/// Fewer images than this say nothing of a workload.
const LEAST_IMAGES: u64 = 10;
/// The first major with lz4 and zstd for WAL, and the first that pglzx is built into. Before it,
/// `wal_compression` is a Boolean.
const FIRST_WITH_METHODS: u8 = 15;
/// The majors that `postgres/patches` has patches for.
const PATCHED_MAJORS: [u8; 3] = [15, 17, 18];

/// Each is one line, and the same on every run.
pub struct Advice {
    pub as_it_is: String,
    pub with_pglzx: String,
}

/// All that the advice rests on.
struct Figures {
    major: u8,
    wal_bytes: u64,
    /// The images of each kind in `STORED_AS`.
    images: [u64; 5],
    /// The images' share of the WAL without compression, in percent.
    image_share: f64,
    measured: Vec<Outcome>,
}

pub fn advise(survey: &Survey) -> Advice {
    let predictions = survey.predictions();
    let figures = Figures {
        // In an archive that spans an upgrade, the newest is today's server.
        major: survey.versions.last().copied().unwrap_or_default(),
        wal_bytes: survey.wal_bytes(),
        images: survey.counts.images,
        image_share: predictions.first().map_or(0.0, |off| percent(off.image_bytes, off.wal_bytes)),
        measured: (predictions.iter())
            .map(|each| Outcome { method: each.method, bytes: each.wal_bytes })
            .collect(),
    };
    figures.advise()
}

impl Figures {
    fn advise(&self) -> Advice {
        if let images @ ..LEAST_IMAGES = self.images.iter().sum() {
            let images = count(images, "page image");
            let none =
                format!("none: this WAL has {images}, so try a stretch that follows a checkpoint");
            return Advice { as_it_is: none.clone(), with_pglzx: none };
        }
        let now = Outcome { method: self.method_in_use(), bytes: self.wal_bytes };
        let choice = self.stock_choice(now, &[]);
        let as_it_is = match choice {
            Some(choice) => self.as_it_is(now, choice),
            None => "none: --method left out all that this server can compress with".into(),
        };
        Advice { as_it_is, with_pglzx: self.with_pglzx(now, choice.unwrap_or(now)) }
    }

    /// The method that wrote most of this WAL. The drop-in cannot be told from PostgreSQL's pglz.
    fn method_in_use(&self) -> Method {
        let [_, pglz, lz4, zstd, columnar] = self.images;
        // A level's own WAL is predicted to the byte.
        let is_exact = |&m: &Method| self.outcome(m).is_some_and(|it| it.bytes == self.wal_bytes);
        let level = match rule::PGLZX.into_iter().find(is_exact) {
            Some(Columnar(level)) if columnar > 0 => Columnar(level),
            _ if columnar > 0 => Columnar(Level::Balanced),
            Some(Pglzx(level)) if level != Level::Stock => Pglzx(level),
            _ => Pglz,
        };
        // Every method leaves some images plain, so their number does not show `off`. The size does.
        let distance = |method| self.outcome(method).map(|it| it.bytes.abs_diff(self.wal_bytes));
        let kinds = [(pglz + columnar, level), (lz4, Lz4), (zstd, Zstd)];
        match kinds.into_iter().max_by_key(|&(images, _)| images) {
            Some((1.., method)) if distance(method) <= distance(Off) => method,
            _ => Off,
        }
    }

    fn outcome(&self, method: Method) -> Option<Outcome> {
        // Level `stock` writes PostgreSQL's bytes, so either one gives the size of both.
        let same = |method| if method == Pglz { Pglzx(Level::Stock) } else { method };
        let measured = self.measured.iter().find(|each| same(each.method) == same(method))?;
        Some(Outcome { method, ..*measured })
    }

    /// What a server that lacks some methods should use, which may be `now`. `None` if no way to
    /// compress is left.
    fn stock_choice(&self, now: Outcome, lacking: &[Method]) -> Option<Outcome> {
        let is_offered = |method: &Method| match method {
            Lz4 | Zstd => self.major >= FIRST_WITH_METHODS && !lacking.contains(method),
            _ => true,
        };
        let offered = rule::STOCK.into_iter().filter(is_offered);
        let options: Vec<_> = offered.filter_map(|method| self.outcome(method)).collect();
        let best = rule::best(&options).filter(|_| options.len() > 1)?;
        // On a patched server, `wal_compression = pglz` is what writes today's WAL.
        let is_set = best.method == Pglz && matches!(now.method, Pglzx(_) | Columnar(_));
        Some(if !is_set && best.is_worth_leaving(now, self.image_share) { best } else { now })
    }

    fn as_it_is(&self, now: Outcome, mut choice: Outcome) -> String {
        let setting = self.setting(choice.method);
        if choice == now {
            return format!("wal_compression = {setting}: keep it, since no change gains enough");
        }
        let mut advice = format!("wal_compression = {setting}: {}", gain(choice, now, now));

        // lz4 and zstd are options of the build, and only an image proves that one is there.
        let [_, _, lz4, zstd, _] = self.images;
        let mut lacking = Vec::new();
        while matches!((choice.method, lz4, zstd), (Lz4, 0, _) | (Zstd, _, 0)) {
            let absent = choice.method.name();
            lacking.push(choice.method);
            let Some(next) = self.stock_choice(now, &lacking) else {
                return advice + &format!(". The server must be built with {absent}");
            };
            let condition = match lacking.len() {
                1 => format!("If the server is built without {absent}"),
                _ => format!("If without {absent} too"),
            };
            choice = next;
            let keep = if choice == now { "keep " } else { "" };
            advice += &format!(". {condition}: {keep}{}", self.setting(choice.method));
        }
        advice
    }

    /// `rival` is the best that the server can do as it is.
    fn with_pglzx(&self, now: Outcome, rival: Outcome) -> String {
        if self.major < FIRST_WITH_METHODS {
            return format!("none: it needs PostgreSQL {FIRST_WITH_METHODS} or later");
        }
        let has_patches = PATCHED_MAJORS.contains(&self.major);
        let offered = rule::PGLZX.into_iter().filter(|&m| has_patches || m == Pglzx(Level::Stock));
        let options: Vec<_> = offered.filter_map(|method| self.outcome(method)).collect();
        let Some(best) = rule::best(&options) else {
            return "none: --method left out all that this server could use with it".into();
        };

        let (settings, needs) = match best.method {
            Columnar(level) => (
                format!(", pglzx.wal_columnar = on, pglzx.wal_compression_level = {level}"),
                "the patched server. Stock PostgreSQL cannot replay that WAL, so first patch \
                 every standby, and wherever backups are restored",
            ),
            Pglzx(level)
                if level != Level::Stock || matches!(now.method, Pglzx(_) | Columnar(_)) =>
            {
                let is_on = matches!(now.method, Columnar(_));
                let columnar = if is_on { ", pglzx.wal_columnar = off" } else { "" };
                (
                    format!("{columnar}, pglzx.wal_compression_level = {level}"),
                    "the patched server. Standbys can stay stock",
                )
            }
            _ if has_patches => (String::new(), "the drop-in. Standbys can stay stock"),
            _ => (String::new(), "the drop-in, as this major has no patches"),
        };
        let gain = gain(best, rival, now);
        match best.is_worth_leaving(rival, self.image_share) {
            true => format!("wal_compression = pglz{settings}: {gain}. It needs {needs}"),
            false => {
                format!("no change is worth it. Its best, {}, writes {gain}", best.method.name())
            }
        }
    }

    /// The value of `wal_compression`. Not `on` where `pglz` is known: later it means other methods.
    fn setting(&self, method: Method) -> &'static str {
        match method {
            Off | Lz4 | Zstd => method.name(),
            _ if self.major < FIRST_WITH_METHODS => "on",
            _ => "pglz",
        }
    }
}

/// How `choice` compares with `other`.
fn gain(choice: Outcome, other: Outcome, now: Outcome) -> String {
    let name = if other == now { "now" } else { other.method.name() };
    let size = match percent(choice.bytes, other.bytes) - 100.0 {
        change @ ..-0.5 => format!("{:.0}% less WAL than {name}", -change),
        change @ 0.5.. => format!("{change:.0}% more WAL than {name}"),
        _ => format!("the same WAL as {name}"),
    };
    let saves_cpu = other.method == Pglz && choice.method != Pglz;
    size + if saves_cpu { ", for less CPU" } else { "" }
}
