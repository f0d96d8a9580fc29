//! pglzx and its peers behind one interface.

use pglzx::ablation::{self, Variant};
use pglzx::{Backend, Compressor, Decompressor, Level, Strategy, columnar};
use pglzx_testkit::oracle;
use std::cell::RefCell;

/// Reads one buffer and writes another. `None` is a refusal, or a stream that did not decode.
type Step = Box<dyn Fn(&[u8], &mut [u8]) -> Option<usize>>;

/// A compressor and its decoder.
pub struct Codec {
    /// Its name in tables and plots.
    pub name: String,
    /// Whether it writes pglz, so that PostgreSQL's decoder can check it.
    pub writes_pglz: bool,
    /// Takes an output buffer of at least [`Codec::bound`] bytes.
    pub compress: Step,
    /// Takes an output buffer of exactly the raw size.
    pub decompress: Step,
}

impl Codec {
    /// Output room that is enough for any codec here.
    pub const fn bound(len: usize) -> usize {
        len + len / 4 + 1024
    }

    /// Every level and every peer, with PostgreSQL first.
    pub fn all() -> Vec<Codec> {
        let mut all = vec![Self::postgresql(Strategy::DEFAULT), Self::pglz_crate()];
        all.extend(Level::ALL.iter().map(|&level| Self::level(level, Strategy::DEFAULT)));
        all.push(Self::lz4());
        #[cfg(feature = "snappy")]
        all.push(Self::snappy());
        all.push(Self::zstd());
        all
    }

    /// PostgreSQL's own C code.
    pub fn postgresql(strategy: Strategy) -> Codec {
        Codec {
            name: "PostgreSQL".into(),
            writes_pglz: true,
            compress: Box::new(move |src, dst| oracle::compress_into(src, dst, &strategy)),
            decompress: Box::new(|src, dst| oracle::decompress_into(src, dst, true)),
        }
    }

    /// A level of pglzx, on the backend that it chooses.
    pub fn level(level: Level, strategy: Strategy) -> Codec {
        Self::pglzx(level.name(), Compressor::new(level).strategy(strategy), Decompressor::new())
    }

    /// Both levels of the columnar codec, which is for pages. Stock cannot read what it writes.
    pub fn columnar() -> [Codec; 2] {
        [Level::Fast, Level::Balanced].map(|level| Codec {
            name: format!("columnar {level}"),
            writes_pglz: false,
            compress: Box::new(move |src, dst| columnar::encode_into(src, dst, level).ok()),
            decompress: Box::new(|src, dst| columnar::decode_into(src, dst).ok()),
        })
    }

    /// A level of pglzx, held to one backend.
    pub fn on_backend(level: Level, backend: Backend) -> Codec {
        let compressor = Compressor::new(level).backend(backend);
        Self::pglzx(backend.name(), compressor, Decompressor::new().backend(backend))
    }

    /// `fast` or `balanced` as it ships, and then with each technique switched off or swapped.
    pub fn techniques(level: Level) -> Vec<Codec> {
        let variants = [
            ("table of 256 buckets", Variant::TableBits(8)),
            ("table of 4096 buckets", Variant::TableBits(12)),
            ("rolling hash", Variant::RollingHash),
            ("bytewise extension", Variant::ScalarExtension),
            ("no row shortcut", Variant::NoStride),
        ];
        let named = |name: &str| Self::pglzx(name, Compressor::new(level), Decompressor::new());
        let varied = variants.map(|(name, variant)| Codec {
            compress: Box::new(move |src, dst| {
                ablation::compress_into(src, dst, level, variant).ok()
            }),
            ..named(name)
        });
        [named("as shipped")].into_iter().chain(varied).collect()
    }

    fn pglzx(name: &str, compressor: Compressor, decompressor: Decompressor) -> Codec {
        Codec {
            name: name.into(),
            writes_pglz: true,
            compress: Box::new(move |src, dst| compressor.compress_into(src, dst).ok()),
            decompress: Box::new(move |src, dst| decompressor.decompress_into(src, dst).ok()),
        }
    }

    fn pglz_crate() -> Codec {
        Codec {
            name: "pglz crate".into(),
            writes_pglz: true,
            compress: Box::new(|src, dst| pglz::compress_into(src, dst, &pglz::Strategy::DEFAULT)),
            decompress: Box::new(|src, dst| pglz::decompress_into(src, dst, true)),
        }
    }

    /// liblz4's block format at its default speed, as PostgreSQL uses it.
    pub fn lz4() -> Codec {
        Codec {
            name: "LZ4".into(),
            writes_pglz: false,
            compress: Box::new(|src, dst| {
                lz4::block::compress_to_buffer(src, None, false, dst).ok()
            }),
            decompress: Box::new(|src, dst| {
                lz4::block::decompress_to_buffer(src, Some(dst.len().try_into().ok()?), dst).ok()
            }),
        }
    }

    /// libzstd at its default level. It keeps its contexts between calls, which favours it.
    pub fn zstd() -> Codec {
        let compressor = RefCell::new(zstd::bulk::Compressor::new(3).expect("a zstd context"));
        let decompressor = RefCell::new(zstd::bulk::Decompressor::new().expect("a zstd context"));
        Codec {
            name: "zstd".into(),
            writes_pglz: false,
            compress: Box::new(move |src, dst| {
                compressor.borrow_mut().compress_to_buffer(src, dst).ok()
            }),
            decompress: Box::new(move |src, dst| {
                decompressor.borrow_mut().decompress_to_buffer(src, dst).ok()
            }),
        }
    }

    #[cfg(feature = "snappy")]
    fn snappy() -> Codec {
        type Call = unsafe extern "C" fn(*const u8, usize, *mut u8, *mut usize) -> i32;
        #[link(name = "snappy")]
        unsafe extern "C" {
            fn snappy_compress(src: *const u8, len: usize, dst: *mut u8, room: *mut usize) -> i32;
            fn snappy_uncompress(src: *const u8, len: usize, dst: *mut u8, room: *mut usize)
            -> i32;
        }
        let step = |call: Call| -> Step {
            Box::new(move |src, dst| {
                let mut len = dst.len();
                // SAFETY: both lengths are those of the slices.
                let status = unsafe { call(src.as_ptr(), src.len(), dst.as_mut_ptr(), &mut len) };
                (status == 0).then_some(len)
            })
        };
        Codec {
            name: "Snappy".into(),
            writes_pglz: false,
            compress: step(snappy_compress),
            decompress: step(snappy_uncompress),
        }
    }
}
