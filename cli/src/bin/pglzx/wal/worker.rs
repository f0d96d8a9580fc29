//! Restores a batch of images, and works out what each method would have made of their records.

use super::extract::Extractor;
use super::method::Method;
use super::survey::{self, Counts, Images, Survey};
use crate::codec::{Codec, OUTPUT_SIZE};
use anyhow::Result;
use pglzx::page::Page;
use pglzx_cli::clock::cpu_time;
use pglzx_cli::wal::{BLOCK_SIZE, Compression, Image, Lsn, Problem, Record};
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};

/// The images in a batch: enough that timing and locking cost nothing, and half a megabyte.
const BATCH_IMAGES: usize = 64;
/// What a record spends on a hole's length, which it holds only beside a compressed image.
const HOLE_LEN_COST: usize = 2;

/// A run of records. Those without an image are only counted.
#[derive(Default)]
pub struct Batch {
    counts: Counts,
    records: Vec<Holder>,
    /// Each image, with the index of its record.
    images: Vec<(usize, Image<Vec<u8>>)>,
}

/// A record that holds images.
struct Holder {
    file: Arc<str>,
    timeline: u32,
    lsn: Lsn,
    len: usize,
}

impl Batch {
    pub fn add(&mut self, record: &Record) {
        self.counts.add(record);
        if !record.images.is_empty() {
            let Record { file, timeline, lsn, len, .. } = *record;
            let index = self.records.len();
            self.images.extend(record.images.iter().map(|image| (index, image.to_owned())));
            self.records.push(Holder { file: file.clone(), timeline, lsn, len });
        }
    }

    pub fn is_full(&self) -> bool {
        self.images.len() >= BATCH_IMAGES
    }
}

/// An image that has been restored.
struct Restored<'a> {
    record: usize,
    image: &'a Image<Vec<u8>>,
    bytes: &'a [u8],
    page: Page<'a>,
}

pub struct Worker<'a> {
    methods: &'a [Method],
    extractor: Option<&'a Extractor>,
    survey: &'a Mutex<Survey>,
    joined: Vec<u8>,
    output: [u8; OUTPUT_SIZE],
}

impl<'a> Worker<'a> {
    pub fn new(
        methods: &'a [Method],
        extractor: Option<&'a Extractor>,
        survey: &'a Mutex<Survey>,
    ) -> Self {
        Self { methods, extractor, survey, joined: Vec::new(), output: [0; OUTPUT_SIZE] }
    }

    /// Takes batches until there are no more, or until one fails.
    pub fn serve(mut self, batches: &Mutex<Receiver<Batch>>) {
        let mut pages = Vec::new();
        while let Some(batch) = batches.lock().ok().and_then(|batches| batches.recv().ok()) {
            pages.resize(batch.images.len(), [0; BLOCK_SIZE]);
            match self.restore(&batch, &mut pages) {
                Ok(restored) => self.measure(&batch, restored),
                Err(error) => return survey::lock(self.survey).fail(error),
            }
        }
    }

    fn restore<'b>(
        &self,
        batch: &'b Batch,
        pages: &'b mut [[u8; BLOCK_SIZE]],
    ) -> Result<Vec<Restored<'b>>> {
        let mut restored = Vec::new();
        for (&(record, ref image), bytes) in batch.images.iter().zip(pages) {
            let Holder { ref file, timeline, lsn, .. } = batch.records[record];
            if let Err(cause) = image.restore(bytes) {
                let cause =
                    format!("block {} of {}: {cause}", image.block, image.relation.filenode);
                let problem = Problem { file: file.clone(), lsn: Some(lsn), cause };
                survey::lock(self.survey).add_problem(problem);
                continue;
            }
            if let Some(extractor) = self.extractor {
                extractor.write(timeline, lsn, image, bytes)?;
            }
            // Only the record tells whether the server took the page for a standard one.
            let page =
                if image.hole.len > 0 { Page::standard(bytes) } else { Page::opaque(bytes) }?;
            restored.push(Restored { record, image, bytes, page });
        }
        Ok(restored)
    }

    fn measure(&mut self, batch: &Batch, mut restored: Vec<Restored>) {
        restored.sort_by_key(|each| each.image.relation);
        let groups = || restored.chunk_by(|a, b| a.image.relation == b.image.relation);
        let mut totals: Vec<Images> = groups().map(|_| Images::new(self.methods.len())).collect();
        for (group, total) in groups().zip(&mut totals) {
            total.count = group.len() as u64;
            total.bytes = group.iter().map(|each| each.image.bytes.len() as u64).sum();
        }

        // A method goes through the whole batch before the next starts, as it would in a server.
        let mut growth = Vec::new();
        for (index, &method) in self.methods.iter().enumerate() {
            let mut lens: Vec<usize> = batch.records.iter().map(|record| record.len).collect();
            let mut codec = Codec::new(method);
            for (group, total) in groups().zip(&mut totals) {
                let cost = &mut total.costs[index];
                let cpu = cpu_time(|| {
                    for each in group {
                        let (len, extra) = self.pack(&mut codec, each);
                        cost.bytes += len as u64;
                        lens[each.record] = lens[each.record] + len + extra - footprint(each.image);
                    }
                });
                if method != Method::Off {
                    cost.cpu = cpu;
                }
            }
            let change = |(len, record): (&usize, &Holder)| {
                survey::padded(*len) as i64 - survey::padded(record.len) as i64
            };
            growth.push(lens.iter().zip(&batch.records).map(change).sum());
        }

        let relations = groups().map(|group| group[0].image.relation).zip(totals);
        survey::lock(self.survey).add_batch(&batch.counts, &growth, relations);
    }

    /// The length of the image that `codec` makes of a page, and what else it adds to the record.
    fn pack(&mut self, codec: &mut Codec, restored: &Restored) -> (usize, usize) {
        let (hole, mut source, mut extra) = (restored.page.hole(), restored.bytes, 0);
        if hole.len > 0 {
            let (before, rest) = source.split_at(hole.offset.into());
            self.joined.clear();
            self.joined.extend_from_slice(before);
            self.joined.extend_from_slice(&rest[hole.len.into()..]);
            (source, extra) = (&self.joined, HOLE_LEN_COST);
        }
        let packed = codec.compress(source, &mut self.output);
        let plain = source.len();
        packed.filter(|len| len + extra < plain).map_or((plain, 0), |len| (len, extra))
    }
}

/// The bytes of a record that depend on how `image` is stored.
fn footprint(image: &Image<Vec<u8>>) -> usize {
    let has_hole_len = image.hole.len > 0 && image.compression != Compression::Plain;
    image.bytes.len() + if has_hole_len { HOLE_LEN_COST } else { 0 }
}
