//! CRC-32C, by the CPU's instruction where there is one, and by tables elsewhere.
//!
//! No crate fits: `crc32c` needs `std`, `crc` has no instruction and keeps bounds checks, and
//! `crc-fast` is larger than this library and can panic.

/// Castagnoli's polynomial, with its bits reversed.
const POLYNOMIAL: u32 = 0x82f6_3b78;

/// The instruction can start once a cycle, but its result takes three. So neighbouring pieces of
/// this length each get a remainder of their own, side by side, and those are joined afterwards.
const PIECE: usize = 128;
/// How many pieces go side by side. A page of 512 bytes or more is then a whole number of rounds.
const CHAINS: usize = 4;

/// Takes a remainder past a byte.
static PAST_BYTE: [[u32; 256]; 1] = tables(1);
/// Takes a remainder past eight bytes.
static PAST_WORD: [[u32; 256]; 8] = tables(8);
/// Takes a remainder past a piece of zeros.
static PAST_PIECE: [[u32; 256]; 4] = tables(PIECE);

/// The checksum as a checked delta stores it.
#[inline]
pub(super) fn checksum(bytes: &[u8]) -> [u8; 4] {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    if cpu::get() {
        // SAFETY: the CPU has the instruction.
        return unsafe { by_instruction(bytes) };
    }
    if cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) {
        by_byte_table(bytes)
    } else {
        by_word_tables(bytes)
    }
}

#[cfg(target_arch = "x86_64")]
cpufeatures::new!(cpu, "sse4.2");

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "sse4.2")]
fn by_instruction(bytes: &[u8]) -> [u8; 4] {
    use core::arch::x86_64::{_mm_crc32_u8, _mm_crc32_u64};
    let add_word = |crc: u32, word| _mm_crc32_u64(crc.into(), word) as u32;
    in_chains(bytes, add_word, |crc, byte| _mm_crc32_u8(crc, byte))
}

#[cfg(target_arch = "aarch64")]
cpufeatures::new!(cpu, "crc");

#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "crc")]
fn by_instruction(bytes: &[u8]) -> [u8; 4] {
    use core::arch::aarch64::{__crc32cb, __crc32cd};
    in_chains(bytes, |crc, word| __crc32cd(crc, word), |crc, byte| __crc32cb(crc, byte))
}

/// For a kind of CPU that has no instruction.
fn by_word_tables(bytes: &[u8]) -> [u8; 4] {
    let add_word = |crc, word: u64| look_up(&PAST_WORD, (word ^ u64::from(crc)).to_le_bytes());
    in_chains(bytes, add_word, add_byte_by_table)
}

/// For the few CPUs that lack the instruction of their kind. It spares all the others 7 KiB.
#[inline(never)]
fn by_byte_table(bytes: &[u8]) -> [u8; 4] {
    let add_word = |crc, word: u64| word.to_le_bytes().into_iter().fold(crc, add_byte_by_table);
    in_chains(bytes, add_word, add_byte_by_table)
}

#[inline(always)]
fn add_byte_by_table(crc: u32, byte: u8) -> u32 {
    (crc >> 8) ^ look_up(&PAST_BYTE, [crc as u8 ^ byte])
}

/// The checksum, given how to add a little-endian word and a byte to a remainder.
#[inline(always)]
fn in_chains(
    bytes: &[u8],
    add_word: impl Fn(u32, u64) -> u32,
    add_byte: impl Fn(u32, u8) -> u32,
) -> [u8; 4] {
    let mut crc = u32::MAX;
    let (words, last_bytes) = bytes.as_chunks();
    let (rounds, last_words) = words.as_chunks::<{ CHAINS * PIECE / 8 }>();
    for round in rounds {
        let mut chains = [0; CHAINS];
        for i in 0..PIECE / 8 {
            for (chain, piece) in chains.iter_mut().zip(round.as_chunks::<{ PIECE / 8 }>().0) {
                *chain = add_word(*chain, u64::from_le_bytes(piece[i]));
            }
        }
        // A CRC is linear: that of `a` and then `b` is that of `a` and then zeros, plus that of `b`.
        for chain in chains {
            crc = look_up(&PAST_PIECE, crc.to_le_bytes()) ^ chain;
        }
    }
    for word in last_words {
        crc = add_word(crc, u64::from_le_bytes(*word));
    }
    for byte in last_bytes {
        crc = add_byte(crc, *byte);
    }
    (!crc).to_be_bytes()
}

#[inline(always)]
fn look_up<const N: usize>(tables: &[[u32; 256]; N], bytes: [u8; N]) -> u32 {
    bytes.iter().zip(tables).fold(0, |sum, (&byte, table)| sum ^ table[usize::from(byte)])
}

/// Entry `[n][byte]` is the remainder of `len` bytes that are zero but for `byte` at position `n`.
const fn tables<const N: usize>(len: usize) -> [[u32; 256]; N] {
    let mut tables = [[0; 256]; N];
    let mut byte = 0;
    while byte < 256 {
        let (mut remainder, mut bits) = (byte as u32, 0);
        while bits < 8 * len {
            remainder = (remainder >> 1) ^ ((remainder & 1) * POLYNOMIAL);
            let position = len - 1 - bits / 8;
            if position < N {
                tables[position][byte] = remainder;
            }
            bits += 1;
        }
        byte += 1;
    }
    tables
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    type Path = fn(&[u8]) -> [u8; 4];

    /// The choice for this CPU, and the code for CPUs without the instruction.
    const PATHS: [Path; 3] = [checksum, by_word_tables, by_byte_table];

    #[test]
    fn each_path_gives_the_published_check_value() {
        for path in PATHS {
            assert_eq!(path(b"123456789"), [0xe3, 0x06, 0x92, 0x83]);
        }
    }

    #[test]
    fn each_path_agrees_with_division_bit_by_bit() {
        let mut bytes = [0; 65536 + 8];
        SmallRng::seed_from_u64(1).fill(&mut bytes[..]);
        for start in 0..8 {
            let mut crc = u32::MAX;
            for (len, &next) in bytes[start..].iter().enumerate() {
                // Every rest after none to two rounds, and the lengths around each size of page.
                if len <= 3 * CHAINS * PIECE || (len - 1..=len + 1).any(usize::is_power_of_two) {
                    let sums = PATHS.map(|path| path(&bytes[start..][..len]));
                    assert_eq!(sums, [(!crc).to_be_bytes(); 3], "{len} bytes from {start}");
                }
                crc ^= u32::from(next);
                for _ in 0..8 {
                    crc = if crc & 1 == 1 { (crc >> 1) ^ POLYNOMIAL } else { crc >> 1 };
                }
            }
        }
    }
}
