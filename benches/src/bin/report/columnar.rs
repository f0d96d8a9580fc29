//! Both levels of the columnar codec beside LZ4 and zstd, on the sets of pages.

use crate::peers::{self, Figures, Results};
use pglzx_benches::codec::Codec;
use pglzx_benches::data::Set;
use pglzx_benches::table::{Table, times};

/// `None` if there is no such set. LZ4 is first and refuses nothing, so every page is decoded.
pub fn measure(sets: &[Set]) -> Option<Results> {
    let pages: Vec<_> = sets.iter().filter(|set| set.is_pages()).collect();
    let codecs = [Codec::lz4(), Codec::zstd()].into_iter().chain(Codec::columnar()).collect();
    (!pages.is_empty()).then(|| peers::measure_with(codecs, pages))
}

/// Each set's sizes, then its speeds in each direction.
pub fn tables(results: &Results) -> String {
    let means = results.means_of(|_| true);
    let table =
        |corner, decimals: usize, of: fn(&Figures) -> Option<f64>, over: fn(f64) -> String| {
            let mut table = Table::new(corner, means.iter().map(|(name, _)| name));
            for (name, row) in &results.rows {
                let cell = |figures| of(figures).map_or("-".into(), |x| format!("{x:.decimals$}"));
                table.row(name, row.iter().map(cell));
            }
            for (peer, theirs) in &means[..2] {
                let ratio = |ours| Some(over(of(ours)? / of(theirs)?));
                let cells = means.iter().map(|(_, ours)| ratio(ours).unwrap_or("-".into()));
                table.row(&format!("mean / {peer}"), cells);
            }
            table.to_string()
        };
    [
        table("size, % of raw", 1, |figures| Some(100.0 * figures.ratio), |x| format!("{x:.2}x")),
        table("encoding, MB/s", 0, |figures| Some(figures.compress), |x| times(Some(x))),
        table("decoding, MB/s", 0, |figures| figures.decode, |x| times(Some(x))),
    ]
    .join("\n")
}
