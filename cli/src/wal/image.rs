//! A page image, and the way back to its page.

use super::Fields;
use pglzx::columnar;
use pglzx::page::{self, Hole};

/// The size of a data page, unless the server was built with another `--with-blocksize`.
pub const BLOCK_SIZE: usize = 8192;
const OTHER_BLOCK_SIZES: [usize; 5] = [1 << 10, 1 << 11, 1 << 12, 1 << 14, 1 << 15];
/// Where a page's header has `pd_lower`, `pd_upper`, `pd_special` and `pd_pagesize_version`.
const PAGE_BOUNDS_AT: usize = 12;
const PAGE_VERSION: usize = 4;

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
        let restored = self.expand(page, &mut [0; BLOCK_SIZE]);
        // A plain image does not give its hole's length, so it would fill a page of any size.
        if restored.is_err() || self.compression == Compression::Plain {
            self.check_block_size()?;
        }
        restored
    }

    /// Names the size of the page, if that is not [`BLOCK_SIZE`].
    pub fn check_block_size(&self) -> Result<(), String> {
        let Some(kb) = self.other_block_size().map(|size| size / 1024) else { return Ok(()) };
        Err(format!("the server was built with a block size of {kb} KB, and only 8 KB is read"))
    }

    /// The WAL does not state the size of a page. Its own header does, and the image has to agree.
    fn other_block_size(&self) -> Option<usize> {
        let stored = self.bytes.as_ref();
        OTHER_BLOCK_SIZES.into_iter().find(|&size| {
            if self.compression == Compression::Plain {
                let hole = |len| if self.hole.offset > 0 { len } else { 0 };
                return free_space(stored, size)
                    .is_some_and(|len| stored.len() + hole(len) == size);
            }
            let mut page = vec![0; size];
            self.expand(&mut page, &mut vec![0; size]).is_ok() && free_space(&page, size).is_some()
        })
    }

    /// Restores a page of any size, with a buffer that is as long.
    fn expand(&self, page: &mut [u8], buffer: &mut [u8]) -> Result<(), String> {
        let stored = self.bytes.as_ref();
        let bytes = match self.compression {
            Compression::Pglz if self.is_columnar() => {
                let joined = &mut buffer[..page.len().saturating_sub(self.hole.len.into())];
                columnar::decode_into(stored, joined).map_err(|error| error.to_string())?;
                joined
            }
            Compression::Plain | Compression::Pglz => stored,
            Compression::Lz4 => {
                let len = lz4::block::decompress_to_buffer(stored, Some(page.len() as i32), buffer);
                &buffer[..len.map_err(|_| "corrupt page image: lz4 cannot decode it")?]
            }
            Compression::Zstd => {
                let len = zstd::zstd_safe::decompress(buffer, stored);
                &buffer[..len.map_err(|_| "corrupt page image: zstd cannot decode it")?]
            }
        };
        let compressed = self.compression == Compression::Pglz && !self.is_columnar();
        page::restore(page::Image { bytes, compressed }, self.hole, page)
            .map_err(|error| error.to_string())
    }
}

/// The bytes from `pd_lower` to `pd_upper`, if the page's header says that it has `size` bytes.
fn free_space(page: &[u8], size: usize) -> Option<usize> {
    let mut fields = Fields(page.get(PAGE_BOUNDS_AT..)?);
    let [lower, upper, _, stated] = [(); 4].map(|()| fields.u16().map(usize::from));
    upper?.checked_sub(lower?).filter(|_| stated == Some(size | PAGE_VERSION))
}
