//! What a file's name says about it.

use super::Lsn;

/// The hex digits of a segment's name.
const DIGITS: usize = 24;
/// The extensions of files that are named after a segment or a timeline, and are not segments: the
/// server's, checksums, backup tools' notes, and copies that are still under way.
const SIDE_EXTENSIONS: &str = "backup done history ready summary md5 sha1 sha256 sha512 sig \
                               error json lock metadata ok part tmp";
/// The last extensions that promise WAL or a tar, whatever the file holds.
const WAL_EXTENSIONS: &str = "partial tar tgz tbz2 txz tzst br bz2 gz lz4 lzma lzo xz zst zstd";
/// The other files that come in with `pg_wal/*`, or with the same for a backup tool's folder.
const SIDE_NAMES: &str = "RECOVERYHISTORY archive.info archive.info.copy backup_manifest xlog.db";

/// The numbers in a segment's name.
#[derive(Clone, Copy)]
pub(super) struct Name {
    pub timeline: u32,
    high: u32,
    index: u32,
}

impl Name {
    /// Takes 24 hex digits, then any extensions or a checksum after a dash.
    pub fn of(path: &str) -> Option<Self> {
        let digits = stem(path).split('-').next().filter(|s| s.len() == DIGITS && is_hex(s))?;
        let number = |at: usize| u32::from_str_radix(&digits[at..at + 8], 16).ok();
        Some(Self { timeline: number(0)?, high: number(8)?, index: number(16)? })
    }

    pub fn start(self, segment_size: usize) -> Lsn {
        let offset = u64::from(self.index) * segment_size as u64;
        Lsn((u64::from(self.high) << 32).saturating_add(offset))
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The file's name up to its first dot.
pub(super) fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

/// pgBackRest puts a dash and a checksum after `.partial`.
pub(super) fn has_extension(path: &str, extension: &str) -> bool {
    file_name(path).split('.').skip(1).any(|part| part.split('-').next() == Some(extension))
}

pub(super) fn is_partial(path: &str) -> bool {
    has_extension(path, "partial")
}

pub(super) fn is_tar(path: &str) -> bool {
    ["tar", "tgz", "tbz2", "txz", "tzst"].into_iter().any(|each| has_extension(path, each))
        && !SIDE_EXTENSIONS.split(' ').any(|side| path.rsplit('.').next() == Some(side))
}

pub(super) fn is_side_file(path: &str) -> bool {
    let digits = stem(path).split('-').next().unwrap_or_default();
    let is_numbered = digits.len() >= 8 && is_hex(digits) && !is_tar(path);
    is_numbered && SIDE_EXTENSIONS.split(' ').any(|extension| has_extension(path, extension))
        || SIDE_NAMES.split(' ').any(|side| side == file_name(path))
        || file_name(path).starts_with("xlogtemp.")
}

/// Whether the name ends in an extension that no format of WAL has.
pub(super) fn has_foreign_extension(path: &str) -> bool {
    let last = file_name(path).rsplit_once('.').and_then(|(_, last)| last.split('-').next());
    last.is_some_and(|last| WAL_EXTENSIONS.split(' ').all(|known| known != last))
}

/// Whether a file that nobody named on the command line is to be read as a segment.
pub(super) fn is_segment(path: &str) -> bool {
    Name::of(path).is_some() && !is_side_file(path) && !is_tar(path)
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
