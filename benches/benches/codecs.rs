//! Every level and peer, on each data set and at each size of record. Sets of pages get the
//! columnar codec too.

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use pglzx_benches::codec::Codec;
use pglzx_benches::data::{self, Set};
use pglzx_benches::task::Packed;
use std::time::Duration;

fn compare(criterion: &mut Criterion, set: &Set) {
    let mut codecs = Codec::all();
    if set.is_pages() {
        codecs.extend(Codec::columnar());
    }
    let packed: Vec<_> = codecs.iter().map(|codec| Packed::new(codec, set)).collect();
    let compress: Vec<_> = packed.iter().map(|one| Some(one.compression())).collect();
    let decode = packed.iter().map(|one| one.decoding(&packed[0])).collect();

    for (direction, tasks) in [("compress", compress), ("decode", decode)] {
        let mut group = criterion.benchmark_group(format!("{direction}/{}", set.name));
        group.sampling_mode(SamplingMode::Flat);
        for (codec, task) in codecs.iter().zip(tasks) {
            let Some(mut task) = task else { continue };
            group.throughput(Throughput::BytesDecimal(task.bytes as u64));
            group.bench_function(&codec.name, |bencher| bencher.iter(&mut task.run));
        }
    }
}

fn kinds(criterion: &mut Criterion) {
    let sets = data::from_environment().unwrap_or_else(|error| panic!("{error}"));
    sets.iter().for_each(|set| compare(criterion, set));
}

fn sizes(criterion: &mut Criterion) {
    data::SIZES.into_iter().for_each(|size| compare(criterion, &data::sized(size)));
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = kinds, sizes
}
criterion_main!(benches);
