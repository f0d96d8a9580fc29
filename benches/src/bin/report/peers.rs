//! Every level and peer over some data sets.

use pglzx_benches::codec::Codec;
use pglzx_benches::data::Set;
use pglzx_benches::table::Table;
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

pub struct Results {
    /// PostgreSQL is the first.
    codecs: Vec<String>,
    /// Each set's name, and the figures of each codec.
    rows: Vec<(String, Vec<Figures>)>,
}

pub fn measure(sets: &[Set]) -> Results {
    let codecs = Codec::all();
    let rows = sets.iter().map(|set| (set.name.clone(), measure_set(&codecs, set))).collect();
    Results { codecs: codecs.into_iter().map(|codec| codec.name).collect(), rows }
}

fn measure_set(codecs: &[Codec], set: &Set) -> Vec<Figures> {
    let packed: Vec<_> = codecs.iter().map(|codec| Packed::new(codec, set)).collect();
    let mut tasks: Vec<_> = packed.iter().map(Packed::compression).collect();
    let compress = race(&mut tasks, Duration::from_millis(1400));

    let decoding = |one| Packed::decoding(one, &packed[0]).filter(|task| task.bytes >= MEASURABLE);
    let (decoders, mut tasks): (Vec<_>, Vec<_>) =
        packed.iter().enumerate().filter_map(|(index, one)| Some((index, decoding(one)?))).unzip();
    let decode = race(&mut tasks, Duration::from_millis(400));

    let figures = |index: usize| Figures {
        ratio: packed[index].ratio(),
        compress: compress[index],
        decode: decoders.binary_search(&index).ok().map(|at| decode[at]),
    };
    (0..codecs.len()).map(figures).collect()
}

impl Results {
    /// Each codec's name and geometric means.
    pub fn means(&self) -> Result<Vec<(&str, Figures)>, String> {
        let rows =
            || self.rows.iter().map(|(_, row)| row).filter(|row| row[0].ratio < COMPRESSIBLE);
        rows().next().ok_or(NOTHING_COMPRESSIBLE)?;
        let figures = |index: usize| Figures {
            ratio: mean(rows().map(|row| row[index].ratio)),
            compress: mean(rows().map(|row| row[index].compress)),
            decode: rows().map(|row| row[index].decode).collect::<Option<Vec<_>>>().map(mean),
        };
        Ok(self.codecs.iter().enumerate().map(|(index, name)| (&**name, figures(index))).collect())
    }

    /// Size, compression and decoding, each with its mean.
    pub fn tables(&self) -> String {
        self.render(self.means().ok())
    }

    /// The same tables without means.
    pub fn rows_only(&self) -> String {
        self.render(None)
    }

    fn render(&self, means: Option<Vec<(&str, Figures)>>) -> String {
        let table = |title, decimals: usize, pick: fn(&Figures) -> Option<f64>| {
            let show = |value: Option<f64>| value.map_or("-".into(), |x| format!("{x:.decimals$}"));
            let mut table = Table::new(title, &self.codecs);
            for (name, row) in &self.rows {
                table.row(name, row.iter().map(pick).map(show));
            }
            if let Some(means) = &means {
                let relative = |figures| Some(pick(figures)? / pick(&means[0].1)?);
                let cells = means.iter().map(|(_, figures)| relative(figures));
                let cells = cells.map(|cell| cell.map_or("-".into(), |x| format!("{x:.2}x")));
                table.row("mean / PostgreSQL", cells);
            }
            table.to_string()
        };
        let tables = [
            table("size, % of raw", 1, |figures| Some(100.0 * figures.ratio)),
            table("compress, MB/s", 0, |figures| Some(figures.compress)),
            table("decode, MB/s", 0, |figures| figures.decode),
        ];
        tables.join("\n")
    }
}
