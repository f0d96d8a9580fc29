//! Runs a method on a block as the server runs it, for `bench` and `wal`.

use crate::postgres::{self, Tables};
use crate::wal::method::Method;
use anyhow::{Context, Result, bail};
use pglzx::{Compressor, columnar};
use pglzx_cli::wal::BLOCK_SIZE;
use std::mem::MaybeUninit;

/// Room for what any method makes of a block, so that a failure to compress is a refusal.
pub const OUTPUT_SIZE: usize = columnar::bound(BLOCK_SIZE);
/// `ZSTD_CLEVEL_DEFAULT`, which the server always uses, with a new context for each image.
const ZSTD_LEVEL: i32 = 3;

pub struct Codec {
    method: Method,
    workspace: Vec<MaybeUninit<u8>>,
    tables: Option<Tables>,
}

impl Codec {
    /// Only one codec at a time can be for PostgreSQL's pglz. Another waits here, and not in each
    /// call, where the waiting would be timed with the work.
    pub fn new(method: Method) -> Self {
        let workspace = match method {
            Method::Pglzx(level) => Compressor::new(level).workspace_size(BLOCK_SIZE),
            _ => 0,
        };
        // It is written once here, to keep page faults out of the timings.
        let workspace = vec![MaybeUninit::new(1); workspace];
        Self { method, workspace, tables: (method == Method::Pglz).then(Tables::take) }
    }

    /// The length of what it wrote to `dst`, or `None` if `src` is to be stored as it is.
    pub fn compress(&mut self, src: &[u8], dst: &mut [u8; OUTPUT_SIZE]) -> Option<usize> {
        let len = match self.method {
            Method::Off => None,
            Method::Pglz => self.tables.as_mut()?.compress(src, dst),
            Method::Pglzx(level) => {
                // SAFETY: the layouts are the same, and the compressor writes only initialised
                // bytes.
                let dst = unsafe { &mut *(&raw mut dst[..] as *mut [MaybeUninit<u8>]) };
                let stream =
                    Compressor::new(level).compress_with_workspace(src, dst, &mut self.workspace);
                stream.ok().map(|stream| stream.len())
            }
            Method::Columnar(level) => columnar::encode_into(src, dst, level).ok(),
            Method::Lz4 => lz4::block::compress_to_buffer(src, None, false, dst).ok(),
            Method::Zstd => zstd::zstd_safe::compress(&mut dst[..], src, ZSTD_LEVEL).ok(),
        };
        len.filter(|&len| len < src.len())
    }

    /// Decodes what [`Self::compress`] wrote into `dst`, which has the raw size.
    pub fn decompress(&self, src: &[u8], dst: &mut [u8]) -> Result<usize> {
        Ok(match self.method {
            Method::Off => bail!("nothing was compressed"),
            Method::Pglz => postgres::decompress(src, dst).context("a bad stream")?,
            Method::Pglzx(_) => pglzx::decompress_into(src, dst)?,
            Method::Columnar(_) => columnar::decode_into(src, dst)?,
            Method::Lz4 => lz4::block::decompress_to_buffer(src, Some(dst.len() as i32), dst)?,
            Method::Zstd => zstd::zstd_safe::decompress(dst, src).ok().context("a bad frame")?,
        })
    }
}
