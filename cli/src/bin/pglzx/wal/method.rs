//! The ways in which a server can store a page image, each done as the server does it.

use pglzx::page::{self, Page};
use pglzx::{Compressor, Level, columnar};
use pglzx_cli::wal::BLOCK_SIZE;
use std::mem::MaybeUninit;

/// What a record spends on a hole's length, which it holds only beside a compressed image.
pub const HOLE_LEN_COST: usize = 2;
/// `ZSTD_CLEVEL_DEFAULT`, which the server always uses.
const ZSTD_LEVEL: i32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Off,
    Pglzx(Level),
    /// At `fast` or `balanced`. A stock server cannot replay these images.
    Columnar(Level),
    Lz4,
    Zstd,
}

impl Method {
    pub fn all() -> impl Iterator<Item = Self> {
        let levels = Level::ALL.iter().map(|&level| Self::Pglzx(level));
        let columnar = [Level::Fast, Level::Balanced].map(Self::Columnar);
        [Self::Off].into_iter().chain(levels).chain(columnar).chain([Self::Lz4, Self::Zstd])
    }

    /// The methods to measure. The first is always `Off`, which the others are compared with.
    pub fn chosen(named: &[Self]) -> Vec<Self> {
        let is_chosen = |m: &Self| named.is_empty() || *m == Self::Off || named.contains(m);
        Self::all().filter(is_chosen).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Pglzx(level) => level.name(),
            Self::Columnar(Level::Fast) => "columnar-fast",
            Self::Columnar(_) => "columnar-balanced",
            Self::Lz4 => "lz4",
            Self::Zstd => "zstd",
        }
    }
}

/// One thread's buffers.
pub struct Packer {
    joined: Vec<u8>,
    image: Vec<u8>,
    workspace: Box<[MaybeUninit<u8>]>,
}

impl Packer {
    pub fn new() -> Self {
        let workspace = page::workspace_size(&Compressor::new(Level::Max), 1, BLOCK_SIZE);
        Self {
            joined: Vec::with_capacity(BLOCK_SIZE),
            image: vec![0; pglzx::compress_bound(BLOCK_SIZE)],
            workspace: Box::new_uninit_slice(workspace.unwrap_or(0)),
        }
    }

    /// The length of the image that `method` makes of a page, and what else it adds to the record.
    pub fn pack(&mut self, method: Method, page: Page, bytes: &[u8]) -> (usize, usize) {
        let hole = page.hole();
        let plain = bytes.len() - usize::from(hole.len);
        let extra = if hole.len > 0 { HOLE_LEN_COST } else { 0 };
        let Self { joined, image, workspace } = self;
        if hole.len > 0 && matches!(method, Method::Columnar(_) | Method::Lz4 | Method::Zstd) {
            let (before, rest) = bytes.split_at(hole.offset.into());
            joined.clear();
            joined.extend_from_slice(before);
            joined.extend_from_slice(&rest[hole.len.into()..]);
        }
        let source = if hole.len > 0 { &joined[..] } else { bytes };

        let packed = match method {
            Method::Off => None,
            Method::Pglzx(level) => {
                let image = page::compress_many(&Compressor::new(level), &[page], image, workspace);
                image.ok().filter(|image| image.compressed).map(|image| image.bytes.len())
            }
            Method::Columnar(level) => columnar::encode_into(source, image, level).ok(),
            Method::Lz4 => lz4::block::compress_to_buffer(source, None, false, image).ok(),
            Method::Zstd => zstd::zstd_safe::compress(&mut image[..], source, ZSTD_LEVEL).ok(),
        };
        packed.filter(|len| len + extra < plain).map_or((plain, 0), |len| (len, extra))
    }
}
