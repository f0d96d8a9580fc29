//! Times one method on an input, and verifies each round trip.

use crate::codec::{Codec, OUTPUT_SIZE};
use crate::wal::method::Method;
use anyhow::{Result, ensure};
use pglzx_cli::clock::cpu_time;
use pglzx_cli::wal::BLOCK_SIZE;
use std::time::Duration;

/// The first batch is repeated for this long, so that a small file gets a steady figure.
const STEADY: Duration = Duration::from_millis(100);

/// One method's totals over one input.
pub struct Tally {
    pub method: Method,
    pub raw: u64,
    pub stored: u64,
    pub refused: u64,
    /// The raw bytes of the blocks that were compressed, and so had to be decoded.
    decoded: u64,
    compress: Duration,
    decode: Duration,
}

impl Tally {
    pub fn new(method: Method) -> Self {
        let (compress, decode) = (Duration::ZERO, Duration::ZERO);
        Self { method, raw: 0, stored: 0, refused: 0, decoded: 0, compress, decode }
    }

    /// Compresses, decodes and compares every block of `batch`.
    pub fn add(&mut self, batch: &[u8]) -> Result<()> {
        let least = if self.raw == 0 { STEADY } else { Duration::ZERO };
        let (mut codec, blocks) = (Codec::new(self.method), batch.chunks(BLOCK_SIZE));
        // Both buffers are written once here, to keep page faults out of the timings.
        let mut slots = vec![[1; OUTPUT_SIZE]; blocks.len()];
        let mut decoded: Vec<u8> = batch.iter().map(|byte| !byte).collect();

        let mut lengths = Vec::new();
        self.compress += best_time(least, || {
            lengths.clear();
            let each = blocks.clone().zip(&mut slots);
            lengths.extend(each.map(|(block, slot)| codec.compress(block, slot)));
        });
        let streams = lengths.iter().zip(&slots).map(|(len, slot)| len.map(|len| &slot[..len]));

        let mut failure = None;
        self.decode += best_time(least, || {
            for (stream, block) in streams.clone().zip(decoded.chunks_mut(BLOCK_SIZE)) {
                if let Some(stream) = stream {
                    failure = failure.take().or(codec.decompress(stream, block).err());
                }
            }
        });

        for ((stream, block), back) in streams.zip(blocks).zip(decoded.chunks(BLOCK_SIZE)) {
            match stream {
                Some(stream) => {
                    ensure!(block == back, "the block at byte {} came back changed", self.raw);
                    self.stored += stream.len() as u64;
                    self.decoded += block.len() as u64;
                }
                None => {
                    self.stored += block.len() as u64;
                    self.refused += 1;
                }
            }
            self.raw += block.len() as u64;
        }
        failure.map_or(Ok(()), Err)
    }

    /// Raw megabytes a second, to compress and to decode, or `None` if nothing was timed.
    pub fn speeds(&self) -> [Option<f64>; 2] {
        [(self.raw, self.compress), (self.decoded, self.decode)].map(|(bytes, time)| {
            (bytes > 0 && !time.is_zero()).then(|| bytes as f64 / 1e6 / time.as_secs_f64())
        })
    }
}

/// The shortest of as many runs of `work` as fill `least`, and of one at least.
fn best_time(least: Duration, mut work: impl FnMut()) -> Duration {
    let (mut best, mut spent) = (Duration::MAX, Duration::ZERO);
    for _ in 0..1000 {
        let time = cpu_time(&mut work);
        (best, spent) = (best.min(time), spent + time);
        if spent >= least {
            break;
        }
    }
    best
}
