//! The ways in which a server can store a page image.

use crate::postgres;
use pglzx::Level;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Off,
    /// The server's own code.
    Pglz,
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
        let server = [Self::Off].into_iter().chain(postgres::IS_LINKED.then_some(Self::Pglz));
        server.chain(levels).chain(columnar).chain([Self::Lz4, Self::Zstd])
    }

    /// Those that compress.
    pub fn codecs() -> impl Iterator<Item = Self> {
        Self::all().filter(|&method| method != Self::Off)
    }

    /// The methods to measure. The first is always `Off`, which the others are compared with.
    pub fn chosen(named: &[Self]) -> Vec<Self> {
        let is_chosen = |m: &Self| named.is_empty() || *m == Self::Off || named.contains(m);
        Self::all().filter(is_chosen).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Pglz => "pglz",
            Self::Pglzx(level) => level.name(),
            Self::Columnar(Level::Fast) => "columnar-fast",
            Self::Columnar(_) => "columnar-balanced",
            Self::Lz4 => "lz4",
            Self::Zstd => "zstd",
        }
    }
}
