//! Says what a file probably is, when it is not WAL that can be read.

use super::name;

const UNPACK: &str = "unpack it first";
const DECRYPT: &str = "decrypt it first";

/// What backup tools may wrap a segment in: its first bytes, what it is, and what to do.
const SIGNATURES: [(&[u8], &str, &str); 10] = [
    (b"Salted__", "encrypted by pgBackRest or OpenSSL", DECRYPT),
    (b"-----BEGIN PGP MESSAGE", "encrypted by PGP", DECRYPT),
    (b"-----BEGIN AGE", "encrypted by age", DECRYPT),
    (b"age-encryption.org/", "encrypted by age", DECRYPT),
    (b"\x02\x21\x4c\x18", "compressed in lz4's legacy format", UNPACK),
    (b"\x89LZO", "compressed with lzop", UNPACK),
    (b"\xff\x06\x00\x00sNaPpY", "compressed with Snappy", UNPACK),
    (b"LZIP", "compressed with lzip", UNPACK),
    (b"PK\x03\x04", "a zip archive", UNPACK),
    (b"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", UNPACK),
];

pub(super) fn by_signature(head: &[u8]) -> Option<String> {
    let (_, what, remedy) = SIGNATURES.iter().find(|(start, ..)| head.starts_with(start))?;
    Some(format!("it is {what}: {remedy}"))
}

/// For a file whose name promises a format that it does not start with.
pub(super) fn by_extension(head: &[u8], path: &str) -> Option<String> {
    let has = |extension: &&str| name::has_extension(path, extension);
    if ["gpg", "pgp", "enc", "aes"].iter().any(has) {
        return Some(format!("it is probably encrypted: {DECRYPT}"));
    }
    let extension = ["gz", "lz4", "zst", "zstd", "bz2", "xz"].into_iter().find(has)?;
    let guess = match extension {
        _ if is_noise(head) => "encrypted",
        _ if is_text(head) => "text",
        "lz4" => "a bare LZ4 block, with no frame",
        _ => "damaged, or in another format",
    };
    Some(format!("it does not start as a .{extension} file does: it is probably {guess}"))
}

/// For a file in which no page header was found.
pub(super) fn by_content(head: &[u8]) -> String {
    let guess = match head {
        [] => return "the file is empty".into(),
        _ if is_noise(head) => "it is probably encrypted, or compressed in an unknown format",
        _ if is_text(head) => "it is text",
        _ => "it holds no WAL page header",
    };
    format!("not a WAL segment: {guess}")
}

/// Whether the bytes are as evenly spread as a cipher leaves them, and a fast compressor does not.
fn is_noise(bytes: &[u8]) -> bool {
    let mut counts = [0.0_f64; 256];
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1.0);
    let mean = bytes.len() as f64 / 256.0;
    // For random bytes this chi-squared statistic is 255, give or take 23.
    let spread: f64 = counts.iter().map(|count| (count - mean).powi(2) / mean).sum();
    bytes.len() >= 256 && spread < 400.0
}

pub(super) fn is_text(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
}
