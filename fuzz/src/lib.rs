//! How the fuzzer's bytes become a call. `examples/seeds.rs` writes the same layouts.

use pglzx::{Level, Strategy};
use pglzx_testkit::check::decodable;
use pglzx_testkit::data::{self, Kind};
use pglzx_testkit::stream::Builder;

/// A recipe stops here, after positions have wrapped around 16 bits twice.
const MAX_COOKED: usize = 140_000;

/// A call of the compressor.
pub struct Encode {
    pub level: Level,
    pub strategy: Strategy,
    pub src: Vec<u8>,
}

impl Encode {
    /// Reads a level, a mode, a strategy's seed in two bytes, and then the input or its recipe.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (&[level, mode, low, high], body) = bytes.split_first_chunk()?;
        let src = if mode & 1 == 0 { body.to_vec() } else { cook(body) };
        let always = Strategy::ALWAYS;
        let strategy = match mode >> 1 & 3 {
            0 => always,
            1 => Strategy::DEFAULT,
            2 => data::strategy(&mut data::rng(u16::from_le_bytes([low, high]).into()), src.len()),
            _ => Strategy {
                match_size_good: i32::from(low) + 17,
                match_size_drop: i32::from(high) % 101,
                ..always
            },
        };
        Some(Self { level: Level::ALL[usize::from(level) % Level::ALL.len()], strategy, src })
    }
}

/// Expands four-byte steps, so that a short recipe makes an input longer than any window.
pub fn cook(mut recipe: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    while let Some((&[step, byte, low, high], rest)) = recipe.split_first_chunk() {
        recipe = rest;
        let (extra, small) = (usize::from(step >> 3), usize::from(byte));
        let wide = usize::from(u16::from_le_bytes([low, high]));
        let mut copy = |offset: usize, len: usize| {
            let start = out.len().saturating_sub(offset + 1);
            (start..start + len).for_each(|at| out.push(out.get(at).copied().unwrap_or(0)));
        };
        match step & 7 {
            0 | 1 => out.extend(recipe.split_off(..extra.min(recipe.len())).unwrap_or_default()),
            2 | 3 => copy(wide % 4200, small + extra),
            4 => copy(wide + extra % 2 * 65_536, small),
            5 => copy(small, wide >> (extra % 8)),
            6 => out.resize(out.len() + (wide >> (extra % 8)), byte),
            _ => {
                let kind = Kind::ALL[extra % Kind::ALL.len()];
                out.extend(kind.generate(&mut data::rng(byte.into()), wide % 9000));
            }
        }
        if out.len() >= MAX_COOKED {
            out.truncate(MAX_COOKED);
            break;
        }
    }
    out
}

/// A call of the decoder.
pub struct Decode {
    pub stream: Vec<u8>,
    pub raw_len: usize,
}

impl Decode {
    /// Reads a mode, a raw size or its distance from the true one in two bytes, and a stream.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (&[mode, low, high], body) = bytes.split_first_chunk()?;
        let stream = if mode & 1 == 0 { body.to_vec() } else { [&full_window(), body].concat() };
        let raw_len = match mode >> 1 & 3 {
            0 => usize::from(u16::from_le_bytes([low, high])),
            1 => decodable(&stream).saturating_add_signed(isize::from(low as i8)),
            2 => decodable(&stream) + usize::from(high) * 16,
            _ => decodable(&stream),
        };
        Some(Self { stream, raw_len })
    }
}

/// Whole groups that decode to more than a window, after which only offset 0 is an error.
fn full_window() -> Vec<u8> {
    let mut built = Builder::default();
    built.literals(&std::array::from_fn::<u8, 56, _>(|index| index as u8));
    (0..16).for_each(|step| _ = built.tag(56 - step, 273));
    built.stream
}
