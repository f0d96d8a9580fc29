//! The streaming decoder as a [`Read`].

use super::{DecompressError, Decompressor, StreamDecoder};
use std::io::{self, BufRead, Read};

/// Reads the raw bytes of the stream that `R` holds.
///
/// The stream ends where the source does, so give it [`Read::take`] of a source that goes on. Wrap
/// a plain [`Read`] in a [`BufReader`](io::BufReader).
///
/// A stream that is corrupt or cut short gives every byte before the fault, and then an error of
/// kind [`InvalidData`](io::ErrorKind::InvalidData) that holds the [`DecompressError`]. Only a read
/// that returns 0 shows that the whole stream was good.
///
/// ```
/// use pglzx::{DecompressError, Reader};
/// use std::io::read_to_string;
///
/// let stream: &[u8] = &[0x04, b'a', b'b', 0x03, 0x02];
/// assert_eq!(read_to_string(Reader::new(stream, 8))?, "abababab");
///
/// let error = read_to_string(Reader::new(&stream[..4], 8)).unwrap_err();
/// assert_eq!(error.downcast().ok(), Some(DecompressError::TruncatedTag { stream_pos: 3 }));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Reader<R> {
    source: R,
    decoder: StreamDecoder,
}

impl<R: BufRead> Reader<R> {
    /// A reader of a whole stream of exactly `raw_size` bytes.
    pub fn new(source: R, raw_size: usize) -> Self {
        Self::with_decoder(source, Decompressor::new().stream(raw_size))
    }

    /// A reader with other settings. With a [partial](Decompressor::partial) decoder it asks the
    /// source for nothing more once the raw size is reached, and may end before that.
    pub fn with_decoder(source: R, decoder: StreamDecoder) -> Self {
        Self { source, decoder }
    }
}

impl<R> Reader<R> {
    /// The source.
    pub fn get_ref(&self) -> &R {
        &self.source
    }

    /// The source. Bytes that are read from it are lost to the stream.
    pub fn get_mut(&mut self) -> &mut R {
        &mut self.source
    }

    /// Gives the source back.
    pub fn into_inner(self) -> R {
        self.source
    }
}

impl<R: BufRead> Read for Reader<R> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        // Not `UnexpectedEof` for a cut stream: callers of `read_exact` take that for the end.
        let invalid = |error: DecompressError| io::Error::new(io::ErrorKind::InvalidData, error);
        if buf.is_empty() {
            return Ok(0);
        }
        while !self.decoder.is_settled() {
            let input = self.source.fill_buf()?;
            if input.is_empty() {
                break;
            }
            let progress = self.decoder.decode(input, buf).map_err(invalid)?;
            self.source.consume(progress.read);
            if progress.written > 0 {
                return Ok(progress.written);
            }
        }
        self.decoder.finish().map(|_| 0).map_err(invalid)
    }
}
