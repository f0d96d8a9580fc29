//! A new row against the old one: pglzx's delta beside prefix and suffix, LZ4 with the old row as
//! its dictionary, and zstd with the old row as its prefix.
//!
//! An iteration is one row, so criterion's times are per row. Sizes are printed beside them.

use criterion::{Criterion, criterion_group, criterion_main};
use lz4::liblz4::{LZ4_createStream, LZ4_freeStream, LZ4StreamEncode};
use pglzx::delta;
use pglzx_testkit::data;
use pglzx_testkit::updates::{Update, WORKLOADS, scattered_edits};
use std::time::Duration;
use zstd::zstd_safe::{CCtx, CParameter, DCtx};

/// Enough pairs that the branch predictor cannot learn them.
const ROWS: usize = 512;
/// Room for any row, and for any codec's form of it.
const ROOM: usize = 16 << 10;

/// Both calls return the bytes that they wrote. A codec keeps its context from row to row, but
/// each call has another old row, and loads it.
trait Codec<'rows> {
    fn encode(&mut self, old: &'rows [u8], new: &[u8], dst: &mut [u8]) -> usize;
    fn decode(&mut self, old: &'rows [u8], delta: &[u8], dst: &mut [u8]) -> usize;
}

struct Pglzx;

impl Codec<'_> for Pglzx {
    fn encode(&mut self, old: &[u8], new: &[u8], dst: &mut [u8]) -> usize {
        delta::encode_into(old, new, dst).unwrap()
    }

    fn decode(&mut self, old: &[u8], delta: &[u8], dst: &mut [u8]) -> usize {
        delta::decode_into(old, delta, dst).unwrap()
    }
}

/// Prefix and suffix as PostgreSQL logs them, except that both lengths are always written.
struct Trim;

impl Codec<'_> for Trim {
    fn encode(&mut self, old: &[u8], new: &[u8], dst: &mut [u8]) -> usize {
        let prefix = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let backwards = old[prefix..].iter().rev().zip(new[prefix..].iter().rev());
        let suffix = backwards.take_while(|(a, b)| a == b).count();
        let [kept_before, kept_after] = [prefix, suffix].map(|len| (len as u16).to_le_bytes());
        join([&kept_before, &kept_after, &new[prefix..new.len() - suffix]], dst)
    }

    fn decode(&mut self, old: &[u8], delta: &[u8], dst: &mut [u8]) -> usize {
        let kept = |at: usize| usize::from(u16::from_le_bytes([delta[at], delta[at + 1]]));
        join([&old[..kept(0)], &delta[4..], &old[old.len() - kept(2)..]], dst)
    }
}

fn join(parts: [&[u8]; 3], dst: &mut [u8]) -> usize {
    parts.into_iter().fold(0, |len, part| {
        dst[len..len + part.len()].copy_from_slice(part);
        len + part.len()
    })
}

// The `lz4` crate builds these, and has no bindings for them.
unsafe extern "C" {
    fn LZ4_loadDict(stream: *mut LZ4StreamEncode, dictionary: *const u8, len: i32) -> i32;
    fn LZ4_compress_fast_continue(
        stream: *mut LZ4StreamEncode,
        src: *const u8,
        dst: *mut u8,
        len: i32,
        capacity: i32,
        acceleration: i32,
    ) -> i32;
    fn LZ4_decompress_safe_usingDict(
        src: *const u8,
        dst: *mut u8,
        len: i32,
        capacity: i32,
        dictionary: *const u8,
        dictionary_len: i32,
    ) -> i32;
}

struct Lz4(*mut LZ4StreamEncode);

impl Lz4 {
    fn new() -> Self {
        // SAFETY: the call has no conditions.
        let stream = unsafe { LZ4_createStream() };
        assert!(!stream.is_null());
        Self(stream)
    }
}

impl Drop for Lz4 {
    fn drop(&mut self) {
        // SAFETY: `new` made the stream, and nothing else frees it.
        unsafe { LZ4_freeStream(self.0) };
    }
}

impl Codec<'_> for Lz4 {
    fn encode(&mut self, old: &[u8], new: &[u8], dst: &mut [u8]) -> usize {
        let (len, capacity) = (new.len() as i32, dst.len() as i32);
        // SAFETY: the stream is live, and each pointer comes with its slice's length.
        let written = unsafe {
            LZ4_loadDict(self.0, old.as_ptr(), old.len() as i32);
            LZ4_compress_fast_continue(self.0, new.as_ptr(), dst.as_mut_ptr(), len, capacity, 1)
        };
        written.try_into().unwrap()
    }

    fn decode(&mut self, old: &[u8], delta: &[u8], dst: &mut [u8]) -> usize {
        let [len, capacity, old_len] = [delta.len(), dst.len(), old.len()].map(|len| len as i32);
        let (src, dst) = (delta.as_ptr(), dst.as_mut_ptr());
        // SAFETY: each pointer comes with its slice's length.
        let written = unsafe {
            LZ4_decompress_safe_usingDict(src, dst, len, capacity, old.as_ptr(), old_len)
        };
        written.try_into().unwrap()
    }
}

struct Zstd<'rows>(CCtx<'rows>, DCtx<'rows>);

impl Zstd<'_> {
    fn new() -> Self {
        let mut encoder = CCtx::create();
        encoder.set_parameter(CParameter::CompressionLevel(1)).unwrap();
        Self(encoder, DCtx::create())
    }
}

impl<'rows> Codec<'rows> for Zstd<'rows> {
    fn encode(&mut self, old: &'rows [u8], new: &[u8], dst: &mut [u8]) -> usize {
        self.0.ref_prefix(old).unwrap();
        self.0.compress2(dst, new).unwrap()
    }

    fn decode(&mut self, old: &'rows [u8], delta: &[u8], dst: &mut [u8]) -> usize {
        self.1.ref_prefix(old).unwrap();
        self.1.decompress(dst, delta).unwrap()
    }
}

/// Checks that `codec` restores every row, then times both directions.
fn measure<'rows>(
    criterion: &mut Criterion,
    name: &str,
    rows: &'rows [Update],
    mut codec: impl Codec<'rows>,
) {
    let (mut dst, mut deltas) = (vec![0; ROOM], Vec::new());
    for (old, new) in rows {
        let len = codec.encode(old, new, &mut dst);
        let delta = dst[..len].to_vec();
        let len = codec.decode(old, &delta, &mut dst);
        assert_eq!(dst[..len], *new, "{name}");
        deltas.push(delta);
    }
    let size = deltas.iter().map(Vec::len).sum::<usize>() as f64 / rows.len() as f64;
    eprintln!("{name}: {size:.1} bytes a row");

    let mut turns = rows.iter().zip(&deltas).cycle();
    criterion.bench_function(&format!("delta-encode/{name}"), |bencher| {
        bencher.iter(|| turns.next().map(|((old, new), _)| codec.encode(old, new, &mut dst)));
    });
    criterion.bench_function(&format!("delta-decode/{name}"), |bencher| {
        bencher.iter(|| turns.next().map(|((old, _), delta)| codec.decode(old, delta, &mut dst)));
    });
}

fn updates(criterion: &mut Criterion) {
    let mut sets: Vec<_> = WORKLOADS.iter().map(|kind| (kind.name, kind.updates(ROWS))).collect();
    // Every workload in turn, which gives their mean.
    let all = (0..ROWS / 4).flat_map(|i| sets.iter().map(move |set| set.1[i].clone())).collect();
    let rng = &mut data::rng(1);
    sets.extend([("all", all), ("scattered", (0..ROWS).map(|_| scattered_edits(rng)).collect())]);

    for (name, rows) in &sets {
        measure(criterion, &format!("{name}/pglzx"), rows, Pglzx);
        measure(criterion, &format!("{name}/trim"), rows, Trim);
        measure(criterion, &format!("{name}/lz4"), rows, Lz4::new());
        measure(criterion, &format!("{name}/zstd"), rows, Zstd::new());
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(400));
    targets = updates
}
criterion_main!(benches);
