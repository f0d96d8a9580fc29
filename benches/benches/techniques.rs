//! The levels with one technique switched off or swapped, and on each backend.

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use pglzx::{Backend, Level};
use pglzx_benches::codec::Codec;
use pglzx_benches::data::{self, Set};
use pglzx_benches::task::{Packed, Task};
use std::time::Duration;

fn compare(
    criterion: &mut Criterion,
    name: &str,
    codecs: &[Codec],
    set: &Set,
    task: for<'a> fn(&'a Packed) -> Option<Task<'a>>,
) {
    let mut group = criterion.benchmark_group(format!("{name}/{}", set.name));
    group.sampling_mode(SamplingMode::Flat);
    for codec in codecs {
        let packed = Packed::new(codec, set);
        let Some(mut task) = task(&packed) else { continue };
        group.throughput(Throughput::BytesDecimal(task.bytes as u64));
        group.bench_function(&codec.name, |bencher| bencher.iter(&mut task.run));
    }
}

fn variants(criterion: &mut Criterion) {
    let mut sets = data::from_environment().unwrap_or_else(|error| panic!("{error}"));
    sets.push(data::sized(256));
    let on_backends = |level| -> Vec<_> {
        Backend::available().map(|backend| Codec::on_backend(level, backend)).collect()
    };
    for set in &sets {
        for level in [Level::Fast, Level::Balanced] {
            let (name, codecs) = (format!("technique/{level}"), Codec::techniques(level));
            compare(criterion, &name, &codecs, set, |packed| Some(packed.compression()));
        }
        for &level in Level::ALL {
            let (name, codecs) = (format!("backend/{level}"), on_backends(level));
            compare(criterion, &name, &codecs, set, |packed| Some(packed.compression()));
        }
        let codecs = on_backends(Level::Stock);
        compare(criterion, "backend/decode", &codecs, set, |packed| packed.decoding(packed));
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = variants
}
criterion_main!(benches);
