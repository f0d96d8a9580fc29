//! The section "Segments".

use super::{Decoder, Feature, require};

impl Decoder<'_> {
    pub(super) fn segment(&mut self, len: usize) -> Option<Vec<u8>> {
        if !self.bits.flag()? {
            self.note(Feature::SegmentStored);
            return self.bits.bytes(len).map(<[u8]>::to_vec);
        }
        let (mut matches, m) = (self.bits.boxed()?, self.bits.n(8)?);
        let literals = if self.bits.flag()? {
            self.huffman(m)?
        } else {
            self.note(Feature::LiteralsStored);
            self.bits.bytes(m)?.to_vec()
        };
        let (mut text, mut literals) = (Vec::new(), &literals[..]);
        loop {
            text.extend(literals.split_off(..matches.n(1)?)?);
            if text.len() >= len {
                break;
            }
            let (length, distance) = (matches.n(2)? + 4, matches.n(7)? + 1);
            require(distance <= text.len() && text.len() + length <= len)?;
            self.note(if distance < length { Feature::MatchOverlaps } else { Feature::Match });
            (0..length).for_each(|_| text.push(text[text.len() - distance]));
        }
        matches.finish()?;
        (text.len() == len && literals.is_empty()).then_some(text)
    }

    fn huffman(&mut self, m: usize) -> Option<Vec<u8>> {
        self.note(Feature::Huffman);
        // `share` is the part of all strings of 11 bits that start with a code.
        let (mut lengths, mut length, mut share) = (Vec::new(), 12_usize, 0);
        for byte in 0..=255_u8 {
            let x = self.bits.n(0)?;
            length = if x % 2 == 0 { length + x / 2 } else { length.checked_sub(x.div_ceil(2))? };
            require((1..=12).contains(&length))?;
            if length < 12 {
                self.note_if(length == 1, Feature::ShortestCode);
                self.note_if(length == 11, Feature::LongestCode);
                lengths.push((length, byte));
                share += 1 << (11 - length);
            }
            if share >= 1 << 11 {
                break;
            }
        }
        require(share == 1 << 11)?;

        // A code is kept behind a one, which tells `01` from `001`.
        let (mut bytes, mut next) = (vec![None; 1 << 12], 0);
        lengths.sort();
        for (length, byte) in lengths {
            bytes[1 << length | next >> (11 - length)] = Some(byte);
            next += 1 << (11 - length);
        }
        let mut literals = Vec::new();
        for count in [m / 4, m / 4, m / 4, m - m / 4 * 3] {
            let mut codes = self.bits.boxed()?;
            for _ in 0..count {
                let mut code = 1;
                while bytes[code].is_none() {
                    code = code << 1 | codes.u(1)?;
                }
                literals.extend(bytes[code]);
            }
            codes.finish()?;
        }
        Some(literals)
    }
}
