//! Looks for input on which pglzx is slower than PostgreSQL, or slows down as input grows.

use pglzx::{Level, Strategy};
use pglzx_benches::codec::Codec;
use pglzx_benches::data::{Set, size_name};
use pglzx_benches::hostile::{self, Generator};
use pglzx_benches::table::{Table, times};
use pglzx_benches::task::{Packed, Task};
use pglzx_benches::timer::race;
use pglzx_testkit::data::{self, Kind};
use std::time::Duration;

/// A page, and a value that is long enough for the steady state to dominate.
const RECORD_SIZES: [usize; 2] = [8 << 10, 128 << 10];
/// The most that time per byte may grow from 1 MB to 10 MB.
const MAX_GROWTH: f64 = 1.3;

/// The speed of each level and of the decoder over PostgreSQL's, on each family's worst member.
pub fn against_postgresql(found: &mut Vec<String>) -> String {
    let mut table = Table::new("least speed / PostgreSQL", columns());
    for family in hostile::families() {
        let mut least = vec![f64::INFINITY; columns().count()];
        let budget = Duration::from_millis(1000) / family.members.len() as u32;
        for (member, generate) in &family.members {
            for size in RECORD_SIZES {
                let set = generate_set(generate, size);
                for (column, speedup) in speedups(&set, budget) {
                    least[column] = least[column].min(speedup);
                    if is_cliff(column, speedup) {
                        let who = columns().nth(column).unwrap_or_default();
                        let input = [family.name, member, &set.name].join(" ");
                        found.push(format!("{who} runs at {speedup:.2}x PostgreSQL on {input}"));
                    }
                }
            }
        }
        // What is still infinite left no stream to decode.
        table.row(family.name, least.iter().map(|&x| times(x.is_finite().then_some(x))));
    }
    table.to_string()
}

/// The worst time per byte on one value of 10 MB, over that on the same bytes as ten values.
pub fn scaling(found: &mut Vec<String>) -> String {
    use Kind::*;
    let mut worst = 0.0;
    let codecs = levels(Strategy::ALWAYS);
    for kind in [Heap, Text, Runs, Periods, TwoLetters, SortedIntegers, Colliding] {
        let bytes = kind.generate(&mut data::rng(5), 10 << 20);
        let sets = [1 << 20, 10 << 20].map(|size| Set::cut(kind.name(), &bytes, size));
        let packed: Vec<_> =
            codecs.iter().map(|codec| sets.each_ref().map(|set| Packed::new(codec, set))).collect();

        let compress = packed.iter().map(|pair| pair.iter().map(Packed::compression).collect());
        let decode: Vec<_> = packed[0].iter().filter_map(|one| one.decoding(one)).collect();
        for (who, mut pair) in columns().zip(compress.chain([decode])) {
            // Input that is refused leaves nothing to decode.
            let [_, _] = pair[..] else { continue };
            let growth = |speeds: &[f64]| speeds[0] / speeds[1];
            let budget = Duration::from_millis(200);
            let growth = growth(&confirmed(&mut pair, budget, |both| growth(both) > MAX_GROWTH));
            worst = growth.max(worst);
            if growth > MAX_GROWTH {
                found.push(format!("{who} takes {growth:.2}x as long at 10 MB of {}", kind.name()));
            }
        }
    }
    format!("A byte of a 10 MB value takes at most {worst:.1}x the time of one of 1 MB.\n")
}

fn columns() -> impl Iterator<Item = &'static str> {
    Level::ALL.iter().map(|level| level.name()).chain(["decode"])
}

/// The codec of each column but the last. The first is level `stock`.
fn levels(strategy: Strategy) -> Vec<Codec> {
    Level::ALL.iter().map(|&level| Codec::level(level, strategy)).collect()
}

/// Level `max` makes no promise to keep up with PostgreSQL.
fn is_cliff(column: usize, speedup: f64) -> bool {
    speedup < 1.0 && Level::ALL.get(column) != Some(&Level::Max)
}

fn generate_set(generate: &Generator, size: usize) -> Set {
    let rng = &mut data::rng(4);
    let records = (0..RECORD_SIZES[1] / size).map(|_| generate(rng, size)).collect();
    Set { name: format!("in records of {}", size_name(size)), records }
}

/// Speeds over PostgreSQL's, by column. Input that the default strategy refuses is measured again
/// under the one that gives up on nothing, which also leaves streams to decode.
fn speedups(set: &Set, budget: Duration) -> Vec<(usize, f64)> {
    let mut speedups = Vec::new();
    for strategy in [Strategy::DEFAULT, Strategy::ALWAYS] {
        let (postgresql, levels) = (Codec::postgresql(strategy), levels(strategy));
        let baseline = Packed::new(&postgresql, set);
        let packed: Vec<_> = levels.iter().map(|codec| Packed::new(codec, set)).collect();

        let mut compare = |mut tasks: Vec<Task>, first_column: usize| {
            let relative = |speeds: &[f64]| -> Vec<(usize, f64)> {
                (first_column..).zip(speeds[1..].iter().map(|speed| speed / speeds[0])).collect()
            };
            let suspect = |speeds: &[f64]| relative(speeds).iter().any(|&(c, x)| is_cliff(c, x));
            speedups.extend(relative(&confirmed(&mut tasks, budget, suspect)));
        };
        compare([&baseline].into_iter().chain(&packed).map(Packed::compression).collect(), 0);
        if let Some((theirs, ours)) =
            baseline.decoding(&baseline).zip(packed[0].decoding(&baseline))
        {
            compare(vec![theirs, ours], levels.len());
            break;
        }
    }
    speedups
}

/// Races the tasks, and once more for longer if the result is suspect, since one interruption can
/// spoil a short race. The second result stands, whichever way it goes.
fn confirmed(tasks: &mut [Task], budget: Duration, suspect: impl Fn(&[f64]) -> bool) -> Vec<f64> {
    let speeds = race(tasks, budget);
    if suspect(&speeds) { race(tasks, budget * 2 + Duration::from_millis(20)) } else { speeds }
}
