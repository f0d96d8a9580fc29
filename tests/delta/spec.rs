//! A second decoder, written from `docs/delta.md` and sharing nothing with the crate's.

type Bytes<'a> = std::slice::Iter<'a, u8>;

/// The target, or `None` where the document calls for an error.
pub fn decode(base: &[u8], delta: &[u8]) -> Option<Vec<u8>> {
    decode_large(base, delta).filter(|target| base.len() <= 65535 && target.len() <= 65535)
}

/// The same for a decoder that takes large pages.
pub fn decode_large(base: &[u8], delta: &[u8]) -> Option<Vec<u8>> {
    if *delta.first()? != 0x12 {
        return plain(base, delta);
    }
    let target = plain(base, delta.get(9..)?)?;
    (delta[1..5] == crc32c(base) && delta[5..9] == crc32c(&target)).then_some(target)
}

fn plain(base: &[u8], delta: &[u8]) -> Option<Vec<u8>> {
    let (target, most) = match *delta.first()? {
        0x10 | 0x11 => (script(base, delta)?, 65536),
        0x80.. => (splice(base, delta)?, 65535),
        _ => return None,
    };
    (base.len() <= most && target.len() <= most).then_some(target)
}

fn splice(base: &[u8], delta: &[u8]) -> Option<Vec<u8>> {
    let changed = delta.get(6..)?;
    let word = |at: usize| usize::from(delta[at]) * 256 + usize::from(delta[at + 1]);
    let (mut prefix, mut suffix) = (word(0) - 0x8000, word(2));
    if prefix + suffix > 65535 {
        (prefix, suffix) = (65535 - prefix, 65535 - suffix);
    }
    if prefix + suffix > base.len() {
        return None;
    }
    let target = [&base[..prefix], changed, &base[base.len() - suffix..]].concat();
    ((base.len() + target.len()) % 65536 == word(4)).then_some(target)
}

fn script(base: &[u8], delta: &[u8]) -> Option<Vec<u8>> {
    let input = &mut delta[1..].iter();
    let target_len = number(input)?;
    let base_len = if delta[0] == 0x11 { number(input)? } else { target_len };
    if base_len != base.len() || target_len > 65536 {
        return None;
    }
    let (mut out, mut shift) = (Vec::new(), 0i64);
    while out.len() < target_len {
        let token = usize::from(*input.next()?);
        let op = token >> 6;
        for _ in 0..field(token >> 3 & 7, input)? {
            out.push(*input.next()?);
        }
        let rest = target_len.checked_sub(out.len())?;
        let len = match field(token & 7, input)? {
            0 => rest,
            value => value + 2,
        };
        if len > rest || (len == 0 && op != 0) {
            return None;
        }
        if op == 2 {
            let distance = number(input)? + 1;
            for _ in 0..len {
                out.push(out[out.len().checked_sub(distance)?]);
            }
            continue;
        }
        if op == 1 {
            let n = number(input)? as i64;
            shift += if n % 2 == 0 { n / 2 } else { -(n + 1) / 2 };
        }
        let start = out.len();
        for at in start..start + len {
            out.push(*base.get(usize::try_from(at as i64 + shift).ok()?)?);
        }
        if op == 3 {
            let bitmap: Vec<u8> =
                (0..len.div_ceil(8)).map(|_| input.next().copied()).collect::<Option<_>>()?;
            for bit in (0..8 * bitmap.len()).filter(|bit| bitmap[bit / 8] >> (bit % 8) & 1 == 1) {
                *out.get_mut(start + bit)? = *input.next()?;
            }
        }
    }
    input.next().is_none().then_some(out)
}

fn field(value: usize, input: &mut Bytes) -> Option<usize> {
    Some(if value == 7 { 7 + number(input)? } else { value })
}

fn number(input: &mut Bytes) -> Option<usize> {
    let mut value = 0;
    for place in 0..3 {
        let byte = usize::from(*input.next()?);
        value += byte % 128 * 128usize.pow(place);
        if byte < 128 {
            return Some(value);
        }
    }
    None
}

pub fn crc32c(bytes: &[u8]) -> [u8; 4] {
    let mut crc = u32::MAX;
    for &byte in bytes {
        crc ^= u32::from(byte);
        for _ in 0..8 {
            crc = (crc >> 1) ^ ((crc & 1) * 0x82f6_3b78);
        }
    }
    (!crc).to_be_bytes()
}
