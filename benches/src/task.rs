//! Work to be timed, whose results have been verified first.

use crate::codec::Codec;
use crate::data::Set;
use pglzx_testkit::oracle;
use std::hint::black_box;

/// One pass of a codec over a set.
pub struct Task<'a> {
    /// The raw bytes that a pass covers.
    pub bytes: usize,
    /// Makes one pass.
    pub run: Box<dyn FnMut() + 'a>,
}

/// What a codec makes of a set.
pub struct Packed<'a> {
    codec: &'a Codec,
    set: &'a Set,
    /// `None` where the codec refuses the record.
    streams: Vec<Option<Vec<u8>>>,
}

impl<'a> Packed<'a> {
    /// Compresses every record, and checks it with the codec's decoder and, if it is pglz, with
    /// PostgreSQL's.
    ///
    /// # Panics
    ///
    /// If a stream does not decode to its record.
    pub fn new(codec: &'a Codec, set: &'a Set) -> Self {
        let mut buffer = buffer_for(set);
        let mut pack = |(index, raw): (usize, &Vec<u8>)| {
            let len = (codec.compress)(raw, &mut buffer)?;
            let stream = buffer[..len].to_vec();
            let mut decoded: Vec<u8> = raw.iter().map(|byte| !byte).collect();
            let right = (codec.decompress)(&stream, &mut decoded) == Some(raw.len())
                && decoded == *raw
                && (!codec.writes_pglz
                    || oracle::decompress(&stream, raw.len(), true).as_ref() == Some(raw));
            assert!(right, "{} is wrong on record {index} of {}", codec.name, set.name);
            Some(stream)
        };
        Self { codec, set, streams: set.records.iter().enumerate().map(&mut pack).collect() }
    }

    /// The stored size over the raw size. A record that is refused or grows is stored as it is.
    pub fn ratio(&self) -> f64 {
        let stored = |(raw, stream): (&Vec<u8>, &Option<Vec<u8>>)| {
            stream.as_ref().map_or(raw.len(), |stream| stream.len().min(raw.len()))
        };
        let stored: usize = self.set.records.iter().zip(&self.streams).map(stored).sum();
        stored as f64 / self.set.bytes() as f64
    }

    /// Compresses every record.
    pub fn compression(&self) -> Task<'_> {
        let mut buffer = buffer_for(self.set);
        let run = move || {
            for raw in &self.set.records {
                black_box((self.codec.compress)(black_box(raw), &mut buffer));
            }
        };
        Task { bytes: self.set.bytes(), run: Box::new(run) }
    }

    /// Decodes the records that `baseline` compresses too, so that every codec has the same work.
    /// `None` if there are no such records.
    pub fn decoding(&self, baseline: &Packed) -> Option<Task<'_>> {
        let streams: Vec<(&[u8], usize)> = (0..self.streams.len())
            .filter(|&index| baseline.streams[index].is_some())
            .filter_map(|i| Some((self.streams[i].as_deref()?, self.set.records[i].len())))
            .collect();
        let bytes = streams.iter().map(|(_, len)| len).sum();
        let mut buffer = buffer_for(self.set);
        let run = move || {
            for &(stream, len) in &streams {
                black_box((self.codec.decompress)(black_box(stream), &mut buffer[..len]));
            }
        };
        (bytes > 0).then(|| Task { bytes, run: Box::new(run) })
    }
}

fn buffer_for(set: &Set) -> Vec<u8> {
    // Not zeros, which would leave the pages to be faulted in while the clock runs.
    vec![1; Codec::bound(set.records.iter().map(Vec::len).max().unwrap_or(0))]
}

#[cfg(test)]
mod tests {
    use super::*;
    use pglzx::{Level, Strategy};

    #[test]
    fn every_codec_shrinks_a_run() {
        let set = Set::cut("run", &[7; 4000], 2000);
        for codec in Codec::all().into_iter().chain(Codec::columnar()) {
            let packed = Packed::new(&codec, &set);
            assert!(packed.ratio() < 0.1, "{}", codec.name);
            assert_eq!(packed.decoding(&packed).unwrap().bytes, 4000);
        }
    }

    #[test]
    #[should_panic(expected = "fast is wrong on record 0 of run")]
    fn a_decoder_that_does_nothing_is_caught() {
        let mut codec = Codec::level(Level::Fast, Strategy::DEFAULT);
        codec.decompress = Box::new(|_, dst| Some(dst.len()));
        Packed::new(&codec, &Set::cut("run", &[0; 100], 100));
    }
}
