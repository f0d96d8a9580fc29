//! CRC-32C, eight bytes at a time. The `crc` crate's fast tables keep bounds checks, and the C
//! library must have no path to a panic.

/// Castagnoli's polynomial, with its bits reversed.
const POLYNOMIAL: u32 = 0x82f6_3b78;

/// `TABLES[n][byte]` is the remainder of `byte` followed by `n` zero bytes.
static TABLES: [[u32; 256]; 8] = {
    let mut tables = [[0; 256]; 8];
    let mut byte = 0;
    while byte < 256 {
        let (mut remainder, mut bits) = (byte as u32, 0);
        while bits < 64 {
            remainder = (remainder >> 1) ^ ((remainder & 1) * POLYNOMIAL);
            tables[bits / 8][byte] = remainder;
            bits += 1;
        }
        byte += 1;
    }
    tables
};

/// The checksum as a checked delta stores it.
pub(super) fn checksum(bytes: &[u8]) -> [u8; 4] {
    let (words, tail) = bytes.as_chunks();
    let crc = words.iter().fold(u32::MAX, |crc, word| {
        let word = (u64::from_le_bytes(*word) ^ u64::from(crc)).to_be_bytes();
        word.iter().zip(&TABLES).fold(0, |sum, (&byte, table)| sum ^ table[usize::from(byte)])
    });
    let crc =
        tail.iter().fold(crc, |crc, byte| (crc >> 8) ^ TABLES[0][usize::from(crc as u8 ^ byte)]);
    (!crc).to_be_bytes()
}
