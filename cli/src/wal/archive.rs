//! Files that an archive has compressed. The format is told by content, where it has a signature.

use super::header::PageHeader;
use super::{name, unreadable};
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

const BUFFER: usize = 1 << 16;
/// The largest window that a decoder is given, as zstd's own tool has it. `xz -9` needs half.
const MAX_WINDOW_LOG: u32 = 27;
/// That window and the decoder's tables, in KiB.
const MAX_LZMA_MEMORY: u32 = (1 << (MAX_WINDOW_LOG - 10)) + 8192;
/// The first byte of a brotli stream with a window of up to 1 GB. Standard ones have 16 MB at most.
const BROTLI_LARGE_WINDOW: u8 = 0x11;
/// A tar's first header.
pub(super) const TAR_BLOCK: usize = 512;

pub(super) type Bytes<'a> = Box<dyn Read + 'a>;

#[derive(Clone, Copy)]
enum Format {
    Gzip,
    Lz4,
    Zstd,
    Bzip2,
    Xz,
    Lzma,
    Brotli,
}

/// The uncompressed bytes of the file at `path`, and whether it was compressed.
pub(super) fn open<'a>(source: Bytes<'a>, path: &str) -> io::Result<(Bytes<'a>, bool)> {
    let (head, source) = peek(source, BUFFER)?;
    let format = Format::of(&head, path)?;
    let decoded = match format {
        Some(format) => format.decode(source, &head)?,
        None => source,
    };
    Ok((Box::new(BufReader::with_capacity(BUFFER, decoded)), format.is_some()))
}

/// Up to `len` bytes from the start of `source`, and all of its bytes.
pub(super) fn peek(mut source: Bytes, len: usize) -> io::Result<(Vec<u8>, Bytes)> {
    let mut head = Vec::with_capacity(len);
    source.by_ref().take(len as u64).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(source))))
}

pub(super) fn is_tar(head: &[u8]) -> bool {
    head.get(257..262) == Some(b"ustar")
}

/// Whether this is how a segment, used or not, or a tar starts.
fn is_content(head: &[u8]) -> bool {
    PageHeader::recognize(head).is_some() || head.starts_with(&[0; 40]) || is_tar(head)
}

impl Format {
    fn of(head: &[u8], path: &str) -> io::Result<Option<Self>> {
        Ok(Some(match head {
            [0x1f, 0x8b, 8, ..] => Self::Gzip,
            [0x04, 0x22, 0x4d, 0x18, ..] => Self::Lz4,
            // A frame, or the skippable frame with which parallel compressors start.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Self::Bzip2,
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Self::Xz,
            _ if head.is_empty() || is_content(head) => return Ok(None),
            // The usual properties, and a length that is left open.
            [0x5d, _, _, _, _, rest @ ..] if rest.starts_with(&[0xff; 8]) => Self::Lzma,
            _ => return Self::without_signature(head, path),
        }))
    }

    /// lzma and brotli have no signature, so they go by name, or by what they make of `head`.
    fn without_signature(head: &[u8], path: &str) -> io::Result<Option<Self>> {
        if let Some(cause) = unreadable::by_signature(head) {
            return Err(io::Error::other(cause));
        }
        let decodes = |format: Self| {
            let start = format.decode(Box::new(head), head).and_then(|all| peek(all, TAR_BLOCK));
            start.is_ok_and(|(start, _)| is_content(&start) && start[0] != 0)
        };
        for (format, extension) in [(Self::Lzma, "lzma"), (Self::Brotli, "br")] {
            if name::has_extension(path, extension) || decodes(format) {
                return Ok(Some(format));
            }
        }
        // A file that has just been begun may end within its signature.
        let kind = if head.len() < 6 { ErrorKind::UnexpectedEof } else { ErrorKind::Other };
        unreadable::by_extension(head, path).map_or(Ok(None), |why| Err(io::Error::new(kind, why)))
    }

    fn decode<'a>(self, source: Bytes<'a>, head: &[u8]) -> io::Result<Bytes<'a>> {
        let source = BufReader::with_capacity(BUFFER, source);
        let decoder: Bytes = match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(source)),
            Self::Lz4 => Box::new(Lz4(Some(lz4::Decoder::new(source)?))),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(source)?;
                decoder.window_log_max(MAX_WINDOW_LOG)?;
                Box::new(decoder)
            }
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(source)),
            Self::Xz => {
                Box::new(lzma_rust2::XzReader::new_mem_limit(source, true, MAX_LZMA_MEMORY))
            }
            Self::Lzma => {
                let decoder = lzma_rust2::LzmaReader::new_mem_limit(source, MAX_LZMA_MEMORY, None);
                Box::new(decoder.map_err(|error| self.explain(error))?)
            }
            Self::Brotli if head.first() == Some(&BROTLI_LARGE_WINDOW) => {
                return Err(self.explain(ErrorKind::OutOfMemory.into()));
            }
            Self::Brotli => Box::new(brotli_decompressor::Decompressor::new(source, BUFFER)),
        };
        Ok(Box::new(Explained(self, decoder)))
    }

    /// A decoder's own errors do not even name its format.
    fn explain(self, error: io::Error) -> io::Error {
        let name = ["gzip", "lz4", "zstd", "bzip2", "xz", "lzma", "brotli"][self as usize];
        // zstd's errors differ only in their text.
        let is_greedy =
            error.kind() == ErrorKind::OutOfMemory || error.to_string().contains("too much memory");
        let cause = match error.kind() {
            _ if error.raw_os_error().is_some() => return error,
            _ if is_greedy => format!("its {name} window takes too much memory: unpack it first"),
            ErrorKind::UnexpectedEof => format!("its {name} data is cut short"),
            _ => format!("its {name} data is damaged or encrypted ({error})"),
        };
        io::Error::new(error.kind(), cause)
    }
}

struct Explained<'a>(Format, Bytes<'a>);

impl Read for Explained<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(format, decoder) = self;
        // Brotli complains of bytes after its stream only when it is asked once more.
        let len = decoder
            .read(buffer)
            .and_then(|len| if len == 0 { decoder.read(buffer) } else { Ok(len) });
        len.map_err(|error| format.explain(error))
    }
}

/// An LZ4 decoder that reads every frame, and fails if the last is cut short.
struct Lz4<R>(Option<lz4::Decoder<R>>);

impl<R: BufRead> Read for Lz4<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(mut decoder) = self.0.take() {
            let len = decoder.read(buffer)?;
            if len > 0 || buffer.is_empty() {
                self.0 = Some(decoder);
                return Ok(len);
            }
            let (mut source, whole) = decoder.finish();
            whole.map_err(|_| ErrorKind::UnexpectedEof)?;
            if !source.fill_buf()?.is_empty() {
                self.0 = Some(lz4::Decoder::new(source)?);
            }
        }
        Ok(0)
    }
}
