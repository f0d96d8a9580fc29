//! Segments that an archive has compressed. The format is told by content, never by name.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

const BUFFER: usize = 1 << 17;

/// The uncompressed bytes of `file`.
pub(super) fn open(file: &File) -> io::Result<Box<dyn Read + '_>> {
    let mut source = BufReader::with_capacity(BUFFER, file);
    let unknown = |tool| io::Error::other(format!("compressed with {tool}: unpack it first"));
    Ok(match source.fill_buf()? {
        [0x1f, 0x8b, ..] => buffered(flate2::bufread::MultiGzDecoder::new(source)),
        [0x04, 0x22, 0x4d, 0x18, ..] => buffered(Lz4(Some(lz4::Decoder::new(source)?))),
        // A frame, or the skippable frame with which parallel compressors start.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            buffered(zstd::Decoder::with_buffer(source)?)
        }
        [b'B', b'Z', b'h', ..] => return Err(unknown("bzip2")),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => return Err(unknown("xz")),
        [0x02, 0x21, 0x4c, 0x18, ..] => return Err(unknown("lz4's legacy format")),
        _ => Box::new(source),
    })
}

fn buffered<'a>(decoder: impl Read + 'a) -> Box<dyn Read + 'a> {
    Box::new(BufReader::with_capacity(BUFFER, decoder))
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
            whole.map_err(|_| io::ErrorKind::UnexpectedEof)?;
            if !source.fill_buf()?.is_empty() {
                self.0 = Some(lz4::Decoder::new(source)?);
            }
        }
        Ok(0)
    }
}
