//! Chooses among the copies of a segment.

use super::SegmentFile;
use super::probe::tally;
use super::unpack::MAX_LEN;
use std::cmp::Reverse;
use std::io::{self, Read};

/// Keeps the best copy of each segment. `files` are in reading order, with whole copies first.
pub(super) fn keep_best(files: Vec<SegmentFile>) -> Vec<SegmentFile> {
    let mut chosen: Vec<SegmentFile> = Vec::new();
    let mut files = files.into_iter().peekable();
    while let Some(first) = files.next() {
        let mut copies = vec![first];
        while let Some(copy) = files.next_if(|file| file.place() == copies[0].place()) {
            copies.push(copy);
        }
        let best = best(&copies, chosen.last(), files.peek());
        chosen.push(copies.swap_remove(best));
    }
    chosen
}

/// The one with the most sound records. Records cross its ends, so it is read between its
/// neighbours.
fn best(
    copies: &[SegmentFile],
    before: Option<&SegmentFile>,
    after: Option<&SegmentFile>,
) -> usize {
    if copies.len() == 1 {
        return 0;
    }
    let digests: Vec<_> = copies.iter().map(|copy| digest(copy).ok()).collect();
    if digests.iter().all(|digest| digest.is_some() && *digest == digests[0]) {
        return 0;
    }
    let score = |&index: &usize| {
        let files = [before, Some(&copies[index]), after].into_iter().flatten();
        let (records, problems) = tally(files.map(|file| (&file.source, &file.segment)));
        (Reverse(records), problems)
    };
    (0..copies.len()).min_by_key(score).unwrap_or(0)
}

fn digest(file: &SegmentFile) -> io::Result<(u64, u32)> {
    let mut crc = crc32c::Crc32cWriter::new(io::sink());
    let len = io::copy(&mut file.source.open()?.take(MAX_LEN), &mut crc)?;
    Ok((len, crc.crc32c()))
}
