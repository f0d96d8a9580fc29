//! A page image, and the way back to its page.

use pglzx::columnar;
use pglzx::page::{self, Hole};

/// The size of a data page. The WAL does not state it, and this is the default of every build.
pub const BLOCK_SIZE: usize = 8192;

/// A relation's storage, as its file's path gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Relation {
    /// The tablespace's OID.
    pub tablespace: u32,
    /// The database's OID, or 0 for a shared catalog.
    pub database: u32,
    /// The name of the relation's file.
    pub filenode: u32,
}

/// How an image is stored: the `wal_compression` that wrote it, if that paid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Compression {
    /// Not compressed.
    Plain,
    /// A pglz stream, or a columnar image under the same flag.
    Pglz,
    /// An LZ4 block.
    Lz4,
    /// A zstd frame.
    Zstd,
}

/// A full-page image in a record. `B` holds its bytes, borrowed or owned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image<B> {
    /// The relation that the page is of.
    pub relation: Relation,
    /// The fork's name: `main`, `fsm`, `vm` or `init`.
    pub fork: &'static str,
    /// The page's number in the fork.
    pub block: u32,
    /// How `bytes` is stored.
    pub compression: Compression,
    /// What was left out of the page.
    pub hole: Hole,
    /// The image as it is stored.
    pub bytes: B,
}

impl<B: AsRef<[u8]>> Image<B> {
    /// A copy that outlives its record.
    pub fn to_owned(&self) -> Image<Vec<u8>> {
        let Self { relation, fork, block, compression, hole, .. } = *self;
        Image { relation, fork, block, compression, hole, bytes: self.bytes.as_ref().to_vec() }
    }

    /// Whether it is a columnar image, which a stock server cannot replay.
    pub fn is_columnar(&self) -> bool {
        self.compression == Compression::Pglz && columnar::is_columnar(self.bytes.as_ref())
    }

    /// Writes the page, with its hole zeroed.
    pub fn restore(&self, page: &mut [u8; BLOCK_SIZE]) -> Result<(), String> {
        let (stored, mut buffer) = (self.bytes.as_ref(), [0; BLOCK_SIZE]);
        let bytes = match self.compression {
            Compression::Pglz if self.is_columnar() => {
                let joined = &mut buffer[..BLOCK_SIZE.saturating_sub(self.hole.len.into())];
                columnar::decode_into(stored, joined).map_err(|error| error.to_string())?;
                joined
            }
            Compression::Plain | Compression::Pglz => stored,
            Compression::Lz4 => {
                let len =
                    lz4::block::decompress_to_buffer(stored, Some(BLOCK_SIZE as i32), &mut buffer);
                &buffer[..len.map_err(|_| "corrupt page image: lz4 cannot decode it")?]
            }
            Compression::Zstd => {
                let len = zstd::zstd_safe::decompress(&mut buffer[..], stored);
                &buffer[..len.map_err(|_| "corrupt page image: zstd cannot decode it")?]
            }
        };
        let compressed = self.compression == Compression::Pglz && !self.is_columnar();
        page::restore(page::Image { bytes, compressed }, self.hole, page)
            .map_err(|error| error.to_string())
    }
}
