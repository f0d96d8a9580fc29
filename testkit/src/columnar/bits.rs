//! The fields of a columnar image, a bit at a time.

/// The number of bits in `x`.
pub fn width(x: usize) -> usize {
    (usize::BITS - x.leading_zeros()) as usize
}

/// `None` unless `condition` holds.
pub(super) fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

pub(super) struct Reader<'a> {
    bytes: &'a [u8],
    /// In bits.
    at: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    pub fn flag(&mut self) -> Option<bool> {
        let bit = self.bytes.get(self.at / 8)? >> (7 - self.at % 8) & 1;
        self.at += 1;
        Some(bit == 1)
    }

    pub fn u(&mut self, bits: usize) -> Option<usize> {
        (0..bits).try_fold(0, |number, _| Some(number << 1 | usize::from(self.flag()?)))
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.u(8).map(|number| number as u8)
    }

    pub fn n(&mut self, k: usize) -> Option<usize> {
        let mut zeros = 0;
        while !self.flag()? {
            zeros += 1;
            require(zeros < 16)?;
        }
        Some((1 << (zeros + k) | self.u(zeros + k)?) - (1 << k))
    }

    pub fn small(&mut self) -> Option<u8> {
        if self.flag()? { self.u8() } else { Some(0) }
    }

    pub fn bytes(&mut self, len: usize) -> Option<&'a [u8]> {
        let start = self.at.div_ceil(8);
        self.at = 8 * (start + len);
        self.bytes.get(start..start + len)
    }

    pub fn boxed(&mut self) -> Option<Self> {
        let len = self.bytes(2)?;
        self.bytes(256 * usize::from(len[0]) + usize::from(len[1])).map(Self::new)
    }

    /// The bits end in the last byte.
    pub fn finish(&self) -> Option<()> {
        require(self.at.div_ceil(8) == self.bytes.len())
    }
}

/// Writes the fields that the format's page names.
#[derive(Default)]
pub struct Writer {
    /// What it has written.
    pub bytes: Vec<u8>,
    /// The bits of the last byte that are still free.
    spare: usize,
}

impl Writer {
    /// A flag. Returns `flag`, for the caller to branch on.
    pub fn flag(&mut self, flag: bool) -> bool {
        if self.spare == 0 {
            self.bytes.push(0);
            self.spare = 8;
        }
        self.spare -= 1;
        *self.bytes.last_mut().unwrap() |= u8::from(flag) << self.spare;
        flag
    }

    /// A `uN`.
    pub fn u(&mut self, bits: usize, number: usize) {
        assert!(width(number) <= bits);
        (0..bits).rev().for_each(|bit| _ = self.flag(number >> bit & 1 == 1));
    }

    /// An `nK`.
    pub fn n(&mut self, k: usize, number: usize) {
        let number = number + (1 << k);
        self.u(width(number) - k - 1, 0);
        self.u(width(number), number);
    }

    /// A *small*.
    pub fn small(&mut self, byte: u8) {
        if self.flag(byte != 0) {
            self.u(8, byte.into());
        }
    }

    /// *Bytes*.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        self.spare = 0;
    }

    /// A *box*.
    pub fn boxed(&mut self, contents: &Self) {
        self.bytes(&u16::try_from(contents.bytes.len()).unwrap().to_be_bytes());
        self.bytes(&contents.bytes);
    }
}
