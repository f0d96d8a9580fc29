//! What each technique and each backend buys.

use crate::peers::{COMPRESSIBLE, NOTHING_COMPRESSIBLE};
use pglzx::{Backend, Level, Strategy};
use pglzx_benches::codec::Codec;
use pglzx_benches::data::Set;
use pglzx_benches::table::{Table, times};
use pglzx_benches::task::Packed;
use pglzx_benches::timer::{mean, race};
use std::time::Duration;

/// The size of table matters most to short input, so the sets are also cut to this length.
const SHORT: usize = 256;

/// The speed and size of `fast` and `balanced` under each change, over theirs as they ship.
pub fn techniques(sets: &[Set]) -> Result<String, String> {
    let whole = compressible(sets)?;
    let shorten = |set: &&Set| {
        let bytes = set.records.concat();
        Set::cut(&set.name, &bytes[..bytes.len().min(2000 * SHORT)], SHORT)
    };
    let short: Vec<_> = whole.iter().map(shorten).collect();
    let short: Vec<_> = short.iter().collect();

    let codecs = [Level::Fast, Level::Balanced].map(Codec::techniques);
    let mut cells = vec![Vec::new(); codecs[0].len()];
    for codecs in &codecs {
        let speeds = [&whole, &short].map(|sets| mean_speeds(codecs, sets, Direction::Compress));
        let sizes = mean_ratios(codecs, &whole);
        for (index, row) in cells.iter_mut().enumerate() {
            row.extend(speeds.iter().map(|speeds| times(Some(speeds[index] / speeds[0]))));
            row.push(format!("{:.2}x", sizes[index] / sizes[0]));
        }
    }
    let at_short = &format!("at {SHORT} B");
    let columns = ["fast: speed", at_short, "size", "balanced: speed", at_short, "size"];
    let mut table = Table::new("changed / as shipped", columns);
    for (codec, row) in codecs[0].iter().zip(cells).skip(1) {
        table.row(&codec.name, row);
    }
    Ok(table.to_string())
}

/// The speed of each other backend over that of the one in use.
pub fn backends(sets: &[Set]) -> Result<String, String> {
    let sets = compressible(sets)?;
    let speeds = |level, direction| {
        let codecs: Vec<_> = Backend::available().map(|on| Codec::on_backend(level, on)).collect();
        mean_speeds(&codecs, &sets, direction)
    };
    let compress = Level::ALL.iter().map(|&level| speeds(level, Direction::Compress));
    let columns: Vec<_> = compress.chain([speeds(Level::Stock, Direction::Decode)]).collect();

    let names = Level::ALL.iter().map(|level| level.name()).chain(["decode"]);
    let mut table = Table::new(&format!("speed / {}", Backend::detect()), names);
    for (index, backend) in Backend::available().enumerate().skip(1) {
        table.row(backend.name(), columns.iter().map(|of| times(Some(of[index] / of[0]))));
    }
    Ok(table.to_string())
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
        race(&mut tasks.collect::<Vec<_>>(), Duration::from_millis(700))
    };
    let speeds: Vec<_> = sets.iter().map(speeds).collect();
    (0..codecs.len()).map(|index| mean(speeds.iter().map(|row| row[index]))).collect()
}
