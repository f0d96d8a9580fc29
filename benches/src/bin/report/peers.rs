//! Every level and peer over some data sets.

use pglzx_benches::codec::Codec;
use pglzx_benches::data::Set;
use pglzx_benches::table::{Table, times};
use pglzx_benches::task::Packed;
use pglzx_benches::timer::{mean, race};
use std::time::Duration;

/// Means leave out a set that PostgreSQL shrinks by less than it asks of a single value.
pub const COMPRESSIBLE: f64 = 0.75;
pub const NOTHING_COMPRESSIBLE: &str = "PostgreSQL shrinks no data set by a quarter";
/// Decoding fewer bytes than this would mostly time the clock.
const MEASURABLE: usize = 4096;

/// One codec's figures: stored size over raw size, and speeds in MB/s.
#[derive(Clone, Copy)]
pub struct Figures {
    pub ratio: f64,
    pub compress: f64,
    /// `None` if there was too little to decode.
    pub decode: Option<f64>,
}

impl Figures {
    fn decode_over(&self, other: &Figures) -> Option<f64> {
        Some(self.decode? / other.decode?)
    }
}

pub struct Results {
    /// The first is the baseline: only the records that it compresses are decoded.
    codecs: Vec<String>,
    /// Each set's name, and the figures of each codec.
    pub rows: Vec<(String, Vec<Figures>)>,
}

/// Every level and peer, with PostgreSQL first.
pub fn measure(sets: &[Set]) -> Results {
    measure_with(Codec::all(), sets)
}

pub fn measure_with<'a>(codecs: Vec<Codec>, sets: impl IntoIterator<Item = &'a Set>) -> Results {
    let rows = sets.into_iter().map(|set| (set.name.clone(), measure_set(&codecs, set))).collect();
    Results { codecs: codecs.into_iter().map(|codec| codec.name).collect(), rows }
}

fn measure_set(codecs: &[Codec], set: &Set) -> Vec<Figures> {
    let packed: Vec<_> = codecs.iter().map(|codec| Packed::new(codec, set)).collect();
    let mut tasks: Vec<_> = packed.iter().map(Packed::compression).collect();
    let compress = race(&mut tasks, Duration::from_secs(5));

    let decoding = |one| Packed::decoding(one, &packed[0]).filter(|task| task.bytes >= MEASURABLE);
    let (decoders, mut tasks): (Vec<_>, Vec<_>) =
        packed.iter().enumerate().filter_map(|(index, one)| Some((index, decoding(one)?))).unzip();
    let decode = race(&mut tasks, Duration::from_secs(1));

    let figures = |index: usize| Figures {
        ratio: packed[index].ratio(),
        compress: compress[index],
        decode: decoders.binary_search(&index).ok().map(|at| decode[at]),
    };
    (0..codecs.len()).map(figures).collect()
}

impl Results {
    /// The means over the sets that PostgreSQL compresses.
    pub fn means(&self) -> Result<Vec<(&str, Figures)>, String> {
        let counts = |baseline: &Figures| baseline.ratio < COMPRESSIBLE;
        self.rows.iter().find(|(_, row)| counts(&row[0])).ok_or(NOTHING_COMPRESSIBLE)?;
        Ok(self.means_of(counts))
    }

    /// Each codec's name and geometric means, over the sets on which the baseline `counts`.
    pub fn means_of(&self, counts: fn(&Figures) -> bool) -> Vec<(&str, Figures)> {
        let rows = || self.rows.iter().map(|(_, row)| row).filter(|row| counts(&row[0]));
        let figures = |index: usize| Figures {
            ratio: mean(rows().map(|row| row[index].ratio)),
            compress: mean(rows().map(|row| row[index].compress)),
            decode: rows().map(|row| row[index].decode).collect::<Option<Vec<_>>>().map(mean),
        };
        self.codecs.iter().enumerate().map(|(index, name)| (&**name, figures(index))).collect()
    }

    /// The means, if any set is compressible, and then each set's sizes and speeds.
    pub fn tables(&self, caption: &str) -> String {
        let means = self.means().ok().map(|means| headline(&means, caption));
        means.into_iter().chain([self.sizes(), self.speeds()]).collect::<Vec<_>>().join("\n")
    }

    fn sizes(&self) -> String {
        let shown = self.all_but(&["pglz crate", "stock"]);
        let mut table = Table::new("size, % of raw", shown.iter().map(|&i| &self.codecs[i]));
        for (name, row) in &self.rows {
            table.row(name, shown.iter().map(|&i| format!("{:.1}", 100.0 * row[i].ratio)));
        }
        table.to_string()
    }

    /// Each set's speeds over PostgreSQL's. The last column is pglzx decoding PostgreSQL's streams.
    pub fn speeds(&self) -> String {
        let shown = self.all_but(&["PostgreSQL", "pglz crate"]);
        let stock = self.codecs.iter().position(|name| name == "stock").expect("a level");
        let columns = shown.iter().map(|&i| &*self.codecs[i]).chain(["decode"]);
        let mut table = Table::new("speed / PostgreSQL", columns);
        for (name, row) in &self.rows {
            let compress = shown.iter().map(|&i| Some(row[i].compress / row[0].compress));
            table.row(name, compress.chain([row[stock].decode_over(&row[0])]).map(times));
        }
        table.to_string()
    }

    /// The index of each codec that is not named.
    fn all_but(&self, names: &[&str]) -> Vec<usize> {
        (0..self.codecs.len()).filter(|&i| !names.contains(&&*self.codecs[i])).collect()
    }
}

/// Each codec's means over PostgreSQL's, under a line with PostgreSQL's own.
fn headline(means: &[(&str, Figures)], caption: &str) -> String {
    let base = means[0].1;
    let mut table =
        Table::new("mean / PostgreSQL", ["size", "compression speed", "decoding speed"]);
    for (name, own) in &means[1..] {
        let speeds = [Some(own.compress / base.compress), own.decode_over(&base)].map(times);
        table.row(name, [format!("{:.2}x", own.ratio / base.ratio)].iter().chain(&speeds));
    }
    let decode = base.decode.map_or(String::new(), |x| format!(" and decodes at {x:.0}"));
    format!(
        "On {caption} PostgreSQL leaves {:.1}% of the bytes, compresses at {:.0} MB/s{decode}.\n\n{table}",
        100.0 * base.ratio,
        base.compress
    )
}
