//! What each technique and each backend buys.

use crate::peers::{COMPRESSIBLE, NOTHING_COMPRESSIBLE};
use pglzx::{Backend, Level, Strategy};
use pglzx_benches::codec::Codec;
use pglzx_benches::data::Set;
use pglzx_benches::table::Table;
use pglzx_benches::task::Packed;
use pglzx_benches::timer::{mean, race};
use std::time::Duration;

/// The size of table matters most to short input, so the sets are also cut to this length.
const SHORT: usize = 256;

pub fn techniques(sets: &[Set], caption: &str) -> Result<String, String> {
    let whole = compressible(sets)?;
    let shorten = |set: &&Set| {
        let bytes = set.records.concat();
        Set::cut(&set.name, &bytes[..bytes.len().min(2000 * SHORT)], SHORT)
    };
    let short: Vec<_> = whole.iter().map(shorten).collect();
    let short: Vec<_> = short.iter().collect();

    let mut tables = vec![format!("Measured on {caption}.\n")];
    for level in [Level::Fast, Level::Balanced] {
        let codecs = Codec::techniques(level);
        let columns = [
            mean_speeds(&codecs, &whole, Direction::Compress),
            mean_ratios(&codecs, &whole),
            mean_speeds(&codecs, &short, Direction::Compress),
            mean_ratios(&codecs, &short),
        ];
        let (speed, size) = (format!("speed at {SHORT} B"), format!("size at {SHORT} B"));
        let mut table = Table::new(level.name(), ["speed", "size", &speed, &size]);
        for (index, codec) in codecs.iter().enumerate().skip(1) {
            table.row(&codec.name, columns.iter().map(|of| format!("{:.2}x", of[index] / of[0])));
        }
        tables.push(table.to_string());
    }
    Ok(tables.join("\n"))
}

pub fn backends(sets: &[Set], caption: &str) -> Result<String, String> {
    let sets = compressible(sets)?;
    let mut table = Table::new("speed / PostgreSQL", Backend::available());
    let levels = Level::ALL.iter().map(|&level| (level.name(), level, Direction::Compress));
    for (label, level, direction) in levels.chain([("decode", Level::Stock, Direction::Decode)]) {
        let mut codecs = vec![Codec::postgresql(Strategy::DEFAULT)];
        codecs.extend(Backend::available().map(|backend| Codec::on_backend(level, backend)));
        let speeds = mean_speeds(&codecs, &sets, direction);
        table.row(label, speeds[1..].iter().map(|speed| format!("{:.2}x", speed / speeds[0])));
    }
    Ok(format!("Measured on {caption}.\n\n{table}"))
}

#[derive(Clone, Copy)]
enum Direction {
    Compress,
    Decode,
}

fn compressible(sets: &[Set]) -> Result<Vec<&Set>, String> {
    let postgresql = Codec::postgresql(Strategy::DEFAULT);
    let shrinks = |set: &&Set| Packed::new(&postgresql, set).ratio() < COMPRESSIBLE;
    let sets: Vec<_> = sets.iter().filter(shrinks).collect();
    if sets.is_empty() { Err(NOTHING_COMPRESSIBLE.into()) } else { Ok(sets) }
}

fn mean_ratios(codecs: &[Codec], sets: &[&Set]) -> Vec<f64> {
    let ratio = |codec| mean(sets.iter().map(|set| Packed::new(codec, set).ratio()));
    codecs.iter().map(ratio).collect()
}

fn mean_speeds(codecs: &[Codec], sets: &[&Set], direction: Direction) -> Vec<f64> {
    let speeds = |set: &&Set| {
        let packed: Vec<_> = codecs.iter().map(|codec| Packed::new(codec, set)).collect();
        let tasks = packed.iter().map(|one| match direction {
            Direction::Compress => one.compression(),
            Direction::Decode => one.decoding(&packed[0]).expect("the set is compressible"),
        });
        race(&mut tasks.collect::<Vec<_>>(), Duration::from_millis(200))
    };
    let speeds: Vec<_> = sets.iter().map(speeds).collect();
    (0..codecs.len()).map(|index| mean(speeds.iter().map(|row| row[index]))).collect()
}
