//! Segments whose headers name another cluster than their neighbours'. Recovery would reach one and
//! stop, so it is read as theirs, and is damage.

use super::probe::Start;
use super::source::Source;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

/// Changes the layouts of the strays among `starts`, of which there is one for each source.
pub(super) fn overrule(sources: &[Source], starts: &mut [Option<Start>]) {
    by_both_neighbours(sources, starts);
    by_majority(sources, starts);
}

/// For a single file, whatever its header says.
fn by_both_neighbours(sources: &[Source], starts: &mut [Option<Start>]) {
    for index in 2..starts.len() {
        if let [Some(before), Some(stray), Some(after)] = &mut starts[index - 2..=index]
            && before.layout == after.layout
            && let Some(name) = sources[index - 1].name()
        {
            let size = before.layout.segment_size();
            let start = name.start(size);
            if before.header.address.after(size) == start
                && start.after(size) == after.header.address
            {
                stray.layout = before.layout;
            }
        }
    }
}

/// For any files in a folder's unbroken run of segments. A new major version or segment size
/// starts a new run, since `pg_upgrade` and `pg_resetwal` carry on the numbering.
fn by_majority(sources: &[Source], starts: &mut [Option<Start>]) {
    let mut files: Vec<_> = sources
        .iter()
        .zip(starts)
        .filter_map(|(source, start)| {
            Some((Path::new(&*source.path).parent(), source.name()?, start.as_mut()?))
        })
        .collect();
    let runs = files.chunk_by_mut(|(folder, name, start), (next_folder, next_name, next)| {
        let size = start.layout.segment_size();
        (folder, start.layout.version(), size)
            == (next_folder, next.layout.version(), next.layout.segment_size())
            && name.start(size).after(size) == next_name.start(size)
    });
    for run in runs {
        // On a tie, the earlier cluster is the one that recovery would start from.
        let mut votes = BTreeMap::new();
        for (index, (.., start)) in run.iter().enumerate() {
            votes.entry(start.layout).or_insert((0, Reverse(index))).0 += 1;
        }
        if let Some((&layout, _)) = votes.iter().max_by_key(|&(_, votes)| votes) {
            run.iter_mut().for_each(|(.., start)| start.layout = layout);
        }
    }
}
